"""A change's map, indexed for choosing from it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import log2
from posixpath import basename, dirname, splitext

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.picture import Arrow, Box, BoxShape
from reviewd.pages.words import count, ending, size
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, EdgeOrigin, Mark, Node, NodeKind

PUBLIC_API = "public API"
EXCERPT_LINES = 24
HUB = 15
FEW = 5
"""With no more changed symbols than this, each member of a new type has a box of its own."""

_KIND_LABELS = {EdgeKind.INHERIT: "extends", EdgeKind.DISPATCH: "dispatch"}


class MapGraph:
    """Has one edge for each pair of nodes, and no imports: those are left to the diagram of components.

    Tests and examples are left out, unless they are what the change is about. With `fold_types`, a type that comes or
    goes whole stands for its members, but for those in `keep`.
    """

    def __init__(self, map: ChangeMap, *, fold_types: bool = False, keep: Collection[str] = ()) -> None:
        self.touched = [node for node in map.nodes if is_changed(node)]
        self.about_tests = _about_tests(self.touched)
        nodes = [_named(node) for node in self._relevant(map.nodes)]
        edges = [edge for edge in map.edges if edge.kind is not EdgeKind.IMPORT or is_cited(edge)]
        cited = {id for edge in edges if is_cited(edge) for id in (edge.source, edge.target)}
        self.members = _members(list(filter(is_changed, nodes)), {*keep, *cited}) if fold_types else {}
        owner = {member.id: id for id, members in self.members.items() for member in members}
        self.nodes = {node.id: _grown(node, self.members.get(node.id, [])) for node in nodes if node.id not in owner}
        self.edges = _one_per_pair(edges, {id: id for id in self.nodes} | owner)
        self.into: dict[str, list[Edge]] = defaultdict(list)
        self.out: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self.into[edge.target].append(edge)
            self.out[edge.source].append(edge)
        code = (node for node in self.nodes.values() if is_changed(node) and self._is_code(node, cited))
        self.changed = sorted(code, key=self.weight, reverse=True)
        """The changed symbols, and the files whose top level calls differently; the weightiest first."""

    def at(self, id: str) -> list[Edge]:
        return self.into[id] + self.out[id]

    def weight(self, node: Node) -> float:
        """How much a reader would miss a changed node."""
        edges = self.at(node.id)
        rewired = sum(edge.change is not Mark.UNCHANGED for edge in edges)
        acts = node.kind is NodeKind.FUNCTION or node.id in self.members
        standing = 2 * acts + is_door(node) + bool(node.old_signature) + 3 * is_product(node.path)
        gone = 2 * (node.change is Mark.REMOVED)
        bulk = 0 if node.kind is NodeKind.FILE else log2(1 + lines(node))
        return bulk + log2(1 + rewired) + log2(1 + len(edges)) / 2 + standing - gone

    def is_hub(self, id: str) -> bool:
        """It uses so much that any few of the things it always used would be an arbitrary sample."""
        return len(self.out[id]) > HUB or self.nodes[id].kind is NodeKind.FILE

    def unfolded(self, nodes: Iterable[Node]) -> list[Node]:
        """With the members that each stands for."""
        return [each for node in nodes for each in (node, *self.members.get(node.id, []))]

    def dangles(self, edge: Edge) -> bool:
        """Code at the head still names what the change removes."""
        return edge.change is not Mark.REMOVED and self.nodes[edge.target].change is Mark.REMOVED

    def box(self, node: Node) -> Box:
        is_file, members = node.kind is NodeKind.FILE, self.members.get(node.id)
        home = dirname(node.path) if is_file else count(len(members), "member") if members else ending(node.path)
        return Box(
            node.id,
            basename(node.path) if is_file else node.name,
            node.change,
            BoxShape.ENTRY
            if node.entry
            else BoxShape.FILE
            if is_file
            else BoxShape.FOLDED
            if members
            else BoxShape.SYMBOL,
            above=f"in {node.repo}" if node.repo else node.entry or "",
            below=f"{home} {size(node.added, node.removed)}".strip(),
            code=node if is_changed(node) else self._window(node),
        )

    def arrow(self, edge: Edge) -> Arrow:
        if self.dangles(edge):
            return Arrow(edge.source, edge.target, label="still uses", cited=is_cited(edge), alarming=True)
        label = edge.label or _KIND_LABELS.get(edge.kind, "")
        return Arrow(edge.source, edge.target, edge.change, label, is_cited(edge))

    def _relevant(self, nodes: Sequence[Node]) -> list[Node]:
        in_product = any(is_product(node.path) and node.kind is not NodeKind.FILE for node in self.touched)
        return [
            node
            for node in nodes
            if (self.about_tests and is_changed(node))
            or (not node.test and (is_changed(node) or node.repo or not in_product or is_product(node.path)))
        ]

    def _is_code(self, node: Node, cited: Collection[str]) -> bool:
        rewired = (edge.change is not Mark.UNCHANGED and edge.kind is EdgeKind.CALL for edge in self.at(node.id))
        return node.kind is not NodeKind.FILE or node.id in cited or any(rewired)

    def _window(self, node: Node) -> Node:
        """All of a short symbol; of a long one, the part that leads to the change."""
        if node.end_line - node.line < EXCERPT_LINES:
            return node
        sites = [edge for edge in self.out[node.id] if edge.path == node.path and edge.change is not Mark.REMOVED]
        site = max(sites, key=lambda edge: is_changed(self.nodes[edge.target]), default=None)
        start = node.line if site is None or site.line < node.line + EXCERPT_LINES - 3 else site.line - 10
        return node.but(line=start, end_line=min(node.end_line, start + EXCERPT_LINES - 1))


def is_changed(node: Node) -> bool:
    return node.change is not Mark.UNCHANGED


def is_cited(edge: Edge) -> bool:
    return edge.origin is EdgeOrigin.MODEL


def is_door(node: Node) -> bool:
    """A route, a command or a job. In a library nearly everything is public API, so that says less."""
    return node.entry not in (None, PUBLIC_API)


def edits(nodes: Sequence[Node]) -> tuple[int, int]:
    """Lines added and lines removed. A file's numbers already include those of its symbols."""
    whole = {node.path for node in nodes if node.kind is NodeKind.FILE}
    counted = [node for node in nodes if node.kind is NodeKind.FILE or node.path not in whole]
    return sum(node.added for node in counted), sum(node.removed for node in counted)


def lines(*nodes: Node) -> int:
    return sum(edits(nodes))


def common_mark(marks: Iterable[Mark], otherwise: Mark) -> Mark:
    distinct = set(marks)
    return distinct.pop() if len(distinct) == 1 else otherwise


def _about_tests(touched: Sequence[Node]) -> bool:
    tests = [node for node in touched if node.test]
    others = [node for node in touched if not node.test]
    return bool(tests) and all(node.kind is NodeKind.FILE for node in others) and lines(*tests) >= lines(*others)


def _members(changed: Sequence[Node], keep: Collection[str]) -> dict[str, list[Node]]:
    """By the id of each type that is added or removed. If such a type is all there is, its inside is the picture."""
    symbols = [node for node in changed if node.kind is not NodeKind.FILE]
    types = {(node.path, node.name): node for node in symbols if node.kind is NodeKind.TYPE}
    members = defaultdict(list)
    for node in symbols:
        owner = types.get((node.path, node.name.partition(".")[0]))
        shares_fate = owner and owner is not node and owner.change is node.change is not Mark.CHANGED
        if owner and shares_fate and node.id not in keep and not is_door(node):
            members[owner.id].append(node)
    return dict(members) if len(symbols) > FEW and len(symbols) - sum(map(len, members.values())) > 1 else {}


def _named(node: Node) -> Node:
    """A default export is known by its file."""
    return node.but(name=f"{splitext(basename(node.path))[0]}.default") if node.name == "default" else node


def _grown(node: Node, members: Sequence[Node]) -> Node:
    added, removed = edits([node, *members])
    return node.but(added=added, removed=removed) if members else node


def _one_per_pair(edges: Iterable[Edge], shown_as: dict[str, str]) -> list[Edge]:
    """A pair is new only if all its edges are. It is shown by the firmest edge that still exists."""
    pairs = defaultdict(list)
    for edge in edges:
        source, target = shown_as.get(edge.source), shown_as.get(edge.target)
        if source and target and source != target:
            pairs[source, target].append(edge)
    # An override that calls the method it overrides would otherwise make a loop of two.
    overrides = [pair for pair, same in pairs.items() if same[0].kind is EdgeKind.DISPATCH and pair[::-1] in pairs]
    for pair in overrides:
        del pairs[pair]
    return [
        min(same, key=_firmness).but(
            source=source, target=target, change=common_mark((edge.change for edge in same), Mark.UNCHANGED)
        )
        for (source, target), same in pairs.items()
    ]


def _firmness(edge: Edge) -> tuple[bool, bool, bool]:
    return edge.change is Mark.REMOVED, not is_cited(edge), edge.kind is EdgeKind.REFERENCE
