import sys
from enum import StrEnum
from typing import Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field

from reviewd.agents.answers import strict_schema
from tests.standins.model_wires import Rejected, check_strict


class Side(StrEnum):
    NEW = "new"
    OLD = "old"


class Quote(BaseModel):
    """Code, copied exactly."""

    line: int = Field(1, ge=1, description="Where it is.")
    side: Side = Side.NEW


class Report(BaseModel):
    # Fields with the names of a schema's own keywords.
    title: str = Field(max_length=80)
    default: Literal["yes"]
    properties: list[Quote] = Field([], max_length=3)
    description: Quote | None = None


def test_the_schema_meets_both_providers_rules_and_puts_the_rest_in_words():
    with pytest.raises(Rejected):
        check_strict([Report.model_json_schema()])
    schema = strict_schema(Report)
    check_strict([schema])
    assert schema["required"] == ["title", "default", "properties", "description"]
    quote = schema["properties"]["properties"]["items"]
    assert quote["description"] == "Code, copied exactly."
    assert quote["properties"] == {
        "line": {"type": "integer", "description": "Where it is. (default: 1, minimum: 1)"},
        "side": {"type": "string", "enum": ["new", "old"], "description": '(default: "new")'},
    }


def test_a_dictionary_cannot_be_asked_for():
    class Counts(BaseModel):
        counts: dict[str, int]

    with pytest.raises(TypeError, match="list of records"):
        strict_schema(Counts)


def test_a_schema_is_made_though_another_review_builds_the_type_at_the_same_moment():
    class Answer(BaseModel):
        model_config = ConfigDict(defer_build=True)
        title: str

    def build_after_pydantic_has_checked(frame, event, function):
        if event == "c_return" and function is isinstance and frame.f_code.co_name == "model_json_schema":
            Answer.model_rebuild()

    sys.setprofile(build_after_pydantic_has_checked)
    try:
        schema = strict_schema(Answer)
    finally:
        sys.setprofile(None)
    assert schema["properties"] == {"title": {"type": "string"}}
