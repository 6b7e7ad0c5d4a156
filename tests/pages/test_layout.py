"""The geometry of flows: whatever the map, nothing is cut, covered or struck through."""

from dataclasses import replace
from itertools import combinations, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewd.pages.diagrams import of_change
from reviewd.pages.diagrams.box_text import ROOMS, mono_width, wrapped
from reviewd.pages.diagrams.flow import Flow, FlowArrow, FlowBox, Lane
from reviewd.pages.diagrams.layout import lay_out
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.words import name_parts
from tests.pages.test_any_map import reviews

LABELS = ["", "", "HTTP", "via interface", "HTTP, maybe, via 12 more", "still uses FileNotFoundError"]
PLACE = CodePlace("a.py", 1)


def area(placed):
    return (*placed.corner, placed.corner.x + placed.size.x, placed.corner.y + placed.size.y)


def area_around(points):
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def overlap(a, b):
    """Positions are rounded, so a fraction of a pixel does not count."""
    return a[0] + 0.2 < b[2] and b[0] + 0.2 < a[2] and a[1] + 0.2 < b[3] and b[1] + 0.2 < a[3]


@given(reviews(), st.sampled_from([610, 1136]), st.randoms(use_true_random=True))
def test_boxes_labels_titles_and_arrowheads_lie_apart_and_an_arrow_crosses_only_its_label(review, room, random):
    for flow in of_change(review).where.flows:
        arrows = [replace(arrow, label=random.choice(LABELS)) for arrow in flow.arrows]
        drawing = lay_out(replace(flow, arrows=arrows), room)
        texts = [lane.title for lane in drawing.lanes] + [arrow.label for arrow in drawing.arrows if arrow.label.lines]
        areas = [*map(area, [*drawing.boxes, *texts]), *(area_around(arrow.head_corners) for arrow in drawing.arrows)]
        assert all(0 <= left < right <= drawing.size.x for left, _, right, _ in areas)
        assert all(0 <= top < bottom <= drawing.size.y for _, top, _, bottom in areas)
        assert not any(overlap(a, b) for a, b in combinations(areas, 2))
        # Each curve lies within the rectangle between its ends.
        for arrow in drawing.arrows:
            curves = [area_around(ends) for ends in pairwise(arrow.course[::3])]
            crossed = {other for other in areas for curve in curves if overlap(curve, other)}
            assert crossed == ({area(arrow.label)} if arrow.label.lines else set())
        assert all(any(lies_in(area(text), area(lane)) for lane in drawing.lanes) for text in texts)


def lies_in(inner, outer):
    return outer[0] <= inner[0] and outer[1] <= inner[1] and inner[2] <= outer[2] and inner[3] <= outer[3]


def chain(names):
    boxes = [FlowBox(name, name, PLACE) for name in names]
    return Flow(boxes, [FlowArrow(*ends, PLACE) for ends in pairwise(names)], {Lane.CODE: "Code"})


def test_a_long_flow_breaks_its_names_to_run_from_left_to_right():
    drawing = lay_out(chain([f"ChatChannelService{number}.update_channel" for number in range(6)]), 1136)
    assert len({box.corner.y for box in drawing.boxes}) == 1
    assert drawing.scale_in(1136) == 1


def test_a_flow_that_has_to_run_downward_fills_the_panel():
    drawing = lay_out(chain([f"update_channel_{number}" for number in range(12)]), 1136)
    assert drawing.size.x == 1136
    assert {box.corner.x + box.size.x / 2 for box in drawing.boxes} == {568}


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("~ sendChangeEmailVerificationRequest", ["~ sendChangeEmailVerificationRequest"]),
        ("was HomeController.user_token_link", ["was HomeController.", "user_token_link"]),
        ("cloudflare-workers/serve-static.ts", ["cloudflare-workers/", "serve-static.ts"]),
    ],
)
def test_a_text_is_broken_between_names_if_there_is_room(text, lines):
    assert wrapped(text, ROOMS[0], mono_width) == lines


@given(st.text("aaabbW_./: ", max_size=80), st.sampled_from(ROOMS))
def test_a_text_of_ordinary_length_loses_nothing(text, room):
    lines = wrapped(text, room, mono_width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_a_files_name_is_broken_between_its_words_and_keeps_its_suffix():
    assert name_parts("email_templates.py") == ["email_", "templates.py"]
    lines = wrapped("Create.CreateItemRequest.java", ROOMS[0], mono_width)
    assert lines == ["Create.CreateItemRequest.java"]
