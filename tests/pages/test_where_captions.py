"""Whatever the caption of "Where it sits" names is drawn."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewd.pages.diagrams import of_change
from reviewd.records.changemap import NodeKind
from reviewd.records.review import Captions, FileSummary
from tests.pages.samples import file_node, node, review_of
from tests.pages.test_any_map import member_ids, reviews
from tests.pages.test_where import boxes, draw, rows, undrawn


def all_boxes(diagram):
    return [*boxes(diagram).values(), *diagram.loose_boxes]


def names_without_box(diagram):
    text = " ".join(part for box in all_boxes(diagram) for part in (box.label, *rows(box), *box.details))
    return [name for name in re.findall("`([^`]+)`", diagram.caption) if re.split("[./]", name)[-1] not in text]


def specs(number):
    return [node(f"~test_{n}", f"tests/t{n}/test_{n}.py", test=True, added=20) for n in range(number)]


@given(reviews())
def test_the_computed_caption_names_only_what_has_a_box(review):
    diagram = of_change(review).where
    assert diagram.is_one_line or not names_without_box(diagram)


@given(reviews(), st.data())
def test_the_reviewers_caption_is_used_only_if_what_it_names_has_a_box(review, data):
    named = data.draw(st.sampled_from(review.map.nodes)).name
    caption = f"Look at `{named}`."
    diagram = of_change(review.but(captions=Captions(where=caption))).where
    drawn = {id_ for flow in diagram.flows for box in flow.boxes for id_ in member_ids(box)}
    drawn |= {id_ for box in diagram.loose_boxes for id_ in member_ids(box)}
    assert diagram.is_one_line or (diagram.caption == caption) == (named in drawn)


def test_a_change_to_tests_does_not_name_the_file_that_has_no_box():
    diagram = draw([*specs(12), file_node("~.lint_todo.yml")])
    assert diagram.caption == "Part of the change is to tests, in `test_0`, `test_1`, `test_2` and more."
    assert ".lint_todo.yml" in undrawn(diagram)["other edits"]


@pytest.mark.parametrize("name", ["`lib/small.py`", "`small.py`", "lib/small.py"])
def test_a_file_that_the_reviewer_names_gets_a_box(name):
    large = [node(f"~large{n}", f"app{n}/large.py", added=50) for n in range(12)]
    diagram = draw([*large, node("~tweak", "lib/small.py")], captions=Captions(where=f"The risk is in {name}."))
    assert diagram.caption == f"The risk is in {name}."
    assert "tweak" in [box.label for box in all_boxes(diagram)]


def test_a_symbol_that_the_reviewer_names_is_not_folded_away():
    nodes = [node(f"~step{n}", added=50 - 9 * n) for n in range(6)]
    diagram = draw([*nodes, node("~other", "lib/o.py")], captions=Captions(where="`step5` is new."))
    assert diagram.caption == "`step5` is new."
    assert not names_without_box(diagram)


def test_a_reviewers_caption_that_names_what_cannot_be_drawn_gives_way():
    review = review_of(["~save", "~load", *specs(1)], ["save>load"], captions=Captions(where="See `test_0`."))
    assert of_change(review).where.caption == "The change is to `save` (`core.py`) and `load` (`core.py`)."


def test_a_table_in_a_generated_schema_is_drawn_and_leads_the_caption():
    migration = "db/migrate/20240314_add_labels.rb"
    nodes = [
        node("~jobs", "db/schema.rb", kind=NodeKind.TABLE, added=0),
        node("+AddLabels.change", migration, added=11),
        file_node("~.lint_todo.yml", added=59),
    ]
    schema = FileSummary(path="db/schema.rb", status="modified", added=6, removed=4, skipped="generated")
    diagram = of_change(review_of(nodes).but(files=[schema])).where
    assert diagram.caption == "The change is to the table `jobs`, and to `.lint_todo.yml`."
    assert [box.label for box in diagram.loose_boxes] == ["jobs", ".lint_todo.yml"]
    assert undrawn(diagram) == {"1 migration file": [migration]}
