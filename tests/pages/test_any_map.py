"""What holds for every map: flows are small and true, and can be laid out."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams import of_change
from reviewd.pages.diagrams.layout import lay_out
from reviewd.pages.diagrams.selection import MAX_BOXES
from reviewd.records.changemap import EdgeKind, EdgeOrigin, NodeKind
from tests.pages.samples import edge, node, review_of

SIGNS = ["", "", "", "+", "~", "~", "-"]


@st.composite
def reviews(draw):
    random = draw(st.randoms(use_true_random=True))
    parts = [f"c{n}" for n in range(random.randint(1, 20))]
    names = [f"T{n // 4}" + (f".m{n}" if n % 4 else "") for n in range(random.choice([1, 3, 8, 20, 60]))]
    nodes = [
        node(
            random.choice(SIGNS) + name,
            f"{random.choice(parts)}/f{random.randint(0, 1)}.py",
            kind=random.choice([NodeKind.FUNCTION] * 4 + [*NodeKind]),
            entry=random.choice([None] * 6 + ["public API", "GET /"]),
            test=random.random() < 0.1,
            repo=random.choice([None] * 20 + ["other"]),
        )
        for name in names
    ]
    pairs = {(random.choice(names), random.choice(names)): None for _ in range(random.randint(0, 3 * len(names)))}
    edges = [
        edge(
            f"{random.choice(['', '', '+', '-'])}{source}>{target}",
            kind=random.choice([*EdgeKind, "call", "call"]),
            origin=random.choice([EdgeOrigin.PARSER] * 8 + [EdgeOrigin.MODEL]),
        )
        for source, target in pairs
    ]
    return review_of(nodes, edges, flow=random.sample(names, random.randint(0, min(len(names), 14))))


def member_ids(box):
    """In these maps a node's id is its name, which a route's line in a list ends with."""
    return [item.label.rpartition(" ")[2] for item in box.target.items] if box.is_folded else [box.id]


@given(reviews())
def test_flows_are_small_and_imply_no_path_that_the_code_lacks(review):
    code = Graph((link.source, link.target) for link in review.map.edges)
    components = {symbol.id: symbol.component for symbol in review.map.nodes}
    flows = of_change(review).where.flows
    assert sum(len(flow.boxes) for flow in flows) <= MAX_BOXES
    for flow in flows:
        members = {box.id: member_ids(box) for box in flow.boxes}
        drawn = Graph((arrow.source, arrow.target) for arrow in flow.arrows)
        for box_id, own in members.items():
            assert len({components[member] for member in own}) == 1
            reached = code.reachable_from(own)
            assert all(reached.intersection(members[other]) for other in drawn.reachable_from([box_id]))


@given(reviews(), st.sampled_from([610, 1136]))
def test_boxes_lie_inside_the_drawing_and_apart(review, room):
    for flow in of_change(review).where.flows:
        drawing = lay_out(flow, room)
        areas = [(*box.corner, box.corner.x + box.size.x, box.corner.y + box.size.y) for box in drawing.boxes]
        assert all(0 <= left < right <= drawing.size.x for left, _, right, _ in areas)
        assert all(0 <= top < bottom <= drawing.size.y for _, top, _, bottom in areas)
        assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(areas, 2))
