"""What holds for every map: flows are small and true."""

from hypothesis import given
from hypothesis import strategies as st

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams import of_change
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
