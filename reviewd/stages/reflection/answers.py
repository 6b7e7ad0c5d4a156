"""The schemas of the models' answers. No field names a file, because code chooses where a lesson goes."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field

from reviewd.records.proposal import ProposalKind


class _Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Effect(StrEnum):
    MORE_CARE = "more_care"
    QUIETER = "quieter"
    UNCLEAR = "unclear"


class Lesson(_Answer):
    evidence: list[str] = Field(description="The ids of the cases that show it, such as C3.")
    reason: str = Field(description="What those cases have in common, in a sentence to the engineer.")
    kind: ProposalKind
    rule: str | None = Field(None, description="For reword and remove: the rule, as `file § heading`.")
    title: str = Field(description="A heading of a few plain words.")
    text: str = Field("", description="The lesson, the rule's whole new wording, or the paragraph. Empty for remove.")
    paths: list[str] = Field([], description="For add: .gitignore patterns, if it holds only for some files.")
    effect: Effect


class Lessons(_Answer):
    lessons: list[Lesson]


class Appraisal(_Answer):
    id: str
    reason: str = Field(description="Your strongest objection, in a sentence or two to the engineer.")
    supported: bool
    repeats: bool
    weakens_safeguard: bool
    effect: Effect


class Appraisals(_Answer):
    appraisals: list[Appraisal]
