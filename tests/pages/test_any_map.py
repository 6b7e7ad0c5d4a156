"""What holds for every map: pictures are small and true, and can be laid out."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from reviewd.pages.diagrams import of_map
from reviewd.pages.diagrams.picture import MAX_ARROWS, MAX_BOXES, BoxShape
from reviewd.pages.layout import fitted
from reviewd.records.changemap import ChangeMap, EdgeKind, EdgeOrigin, Mark, NodeKind
from tests.pages.samples import component, dependency, edge, node

SIGNS = ["", "", "", "+", "~", "~", "-"]


@st.composite
def maps(draw):
    random = draw(st.randoms(use_true_random=True))
    parts = [f"c{n}" for n in range(random.randint(1, 20))]
    names = [f"T{n // 4}" + (f".m{n}" if n % 4 else "") for n in range(random.choice([1, 3, 8, 20, 60]))]
    nodes = [
        node(
            random.choice(SIGNS) + name,
            f"{random.choice(parts)}/f{random.randint(0, 1)}.py",
            kind=random.choice([NodeKind.FUNCTION, *NodeKind]),
            entry=random.choice([None] * 6 + ["public API", "GET /"]),
            test=random.random() < 0.1,
            repo=random.choice([None] * 20 + ["other"]),
        )
        for name in names
    ]

    def pairs(ends):
        found = {f"{random.choice(ends)}>{random.choice(ends)}": None for _ in range(random.randint(0, 3 * len(ends)))}
        return [random.choice(["", "", "+", "-"]) + pair for pair in found if len(set(pair.split(">"))) == 2]

    origins = [EdgeOrigin.PARSER] * 8 + [EdgeOrigin.MODEL]
    edges = [
        edge(pair, kind=random.choice([*EdgeKind, "call"]), origin=random.choice(origins)) for pair in pairs(names)
    ]
    links = [dependency(pair, new_cycle=random.random() < 0.1) for pair in pairs(parts)]
    components = [component(random.choice(SIGNS) + name) for name in parts]
    flow = random.sample(names, random.randint(0, min(len(names), 14)))
    return ChangeMap(nodes=nodes, edges=edges, components=components, dependencies=links), flow


def pictures(sample):
    return [picture for diagram in of_map(*sample) for picture in diagram.pictures if picture.boxes]


@given(maps())
def test_every_picture_is_small_and_whole(sample):
    for picture in pictures(sample):
        ids = {box.id for box in picture.boxes}
        assert len(ids) == len(picture.boxes) <= MAX_BOXES
        assert len(picture.arrows) <= MAX_ARROWS
        assert all(arrow.source in ids and arrow.target in ids for arrow in picture.arrows)


@given(maps())
def test_no_arrow_between_two_symbols_is_invented(sample):
    known = {(each.source, each.target) for each in sample[0].edges}
    diagrams = of_map(*sample)
    for picture in (*diagrams.where.pictures, *diagrams.before_after.pictures):
        symbols = {box.id for box in picture.boxes if box.shape is BoxShape.SYMBOL and "member" not in box.below}
        for arrow in picture.arrows:
            if {arrow.source, arrow.target} <= symbols and not arrow.label.startswith("via "):
                assert (arrow.source, arrow.target) in known
                assert not arrow.both_ways or (arrow.target, arrow.source) in known


@given(maps())
def test_nothing_new_is_in_before_and_nothing_removed_in_after(sample):
    for picture, absent in zip(of_map(*sample).before_after.pictures, (Mark.ADDED, Mark.REMOVED), strict=False):
        assert absent not in {each.mark for each in (*picture.boxes, *picture.arrows)}


@given(maps())
def test_boxes_lie_inside_the_drawing_and_apart(sample):
    for picture in pictures(sample):
        drawing = fitted(picture, 1100)
        areas = [
            (*each.corner, each.corner.x + each.face.width, each.corner.y + each.face.height) for each in drawing.boxes
        ]
        assert len(areas) == len(picture.boxes)
        assert all(
            0 <= left < right <= drawing.width and 0 <= top < bottom <= drawing.height
            for left, top, right, bottom in areas
        )
        assert not any(a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3] for a, b in combinations(areas, 2))
