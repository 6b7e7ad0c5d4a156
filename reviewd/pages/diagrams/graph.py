"""A change's map, indexed for choosing what to draw."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from math import log2
from posixpath import basename, dirname, splitext

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.dispatches import stops_at_base, without_unlikely_callers
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, EdgeOrigin, Mark, Node, NodeKind
from reviewd.records.diff import Side

PUBLIC_API = "public API"
MAIN = "main"
SHORT_VALUE = 5
MAX_STEPS = 7
"""Paths are followed for this many edges."""

_MOCK = re.compile(r"(^|/)(mocks?/|mock_[^/]*$|[^/]*_mock\.\w+$)|\.stories\.")
_DEFAULT_EXPORT = re.compile(r"(?:default|class)(?:\.methods|\.computed)?(\..+)?")
_REPOSITORY_METHOD = re.compile(r"\.java::\w*Repository\.\w+$")
_UNIVERSAL_METHOD = re.compile(
    r"\.((?i:to_?string|to_?json|equals|(get)?hashcode|compareto|valueof|clone|close|dispose)"
    r"|String|Error|to_s|fmt|eq|hash|__(str|repr|eq|hash)__)$"
)
_SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".vue", ".svelte")
_JAVA_LIKE_SUFFIXES = (".java", ".cs", ".kt")

Path = list[Edge]


class MapGraph:
    """The nodes that may be drawn, with one edge for each pair of them.

    Imports are left out, and so are tests and examples unless the change is about them.
    """

    def __init__(self, change_map: ChangeMap) -> None:
        self.touched = [node for node in change_map.nodes if is_changed(node)]
        self.is_about_tests = _is_about_tests(self.touched)
        self.nodes = {node.id: _with_readable_name(node) for node in self._relevant(change_map.nodes)}
        edges = _one_per_pair(filter(self._is_relevant_edge, change_map.edges))
        self.edges = without_unlikely_callers(edges, self.nodes)
        self.into: dict[str, list[Edge]] = defaultdict(list)
        self.out: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            self.into[edge.target].append(edge)
            self.out[edge.source].append(edge)
        self._add_queries_of_repositories()
        self._owners = {(node.path, node.name.rpartition(".")[0]) for node in self.touched}
        self.changed = sorted(filter(self._is_changed_code, self.nodes.values()), key=self.weight, reverse=True)
        """The changed symbols, and the files whose top level calls differently. The most important come first."""

    def repository_methods(self, query: Edge) -> list[str]:
        """Returns the methods of a Spring Data repository whose call is all that a query consists of."""
        if query.kind is not EdgeKind.DATA:
            return []
        calls = (edge for edge in self.out[query.source] if edge.kind is EdgeKind.CALL and edge.line == query.line)
        return [edge.target for edge in calls if _REPOSITORY_METHOD.search(edge.target)]

    def _add_queries_of_repositories(self) -> None:
        """The map gives such a query to the caller, since the method has no body."""
        for query in list(filter(exists_at_head, self.edges)):
            for method in (self.nodes[id_] for id_ in self.repository_methods(query)):
                if all(edge.target != query.target for edge in self.out[method.id]):
                    mark = Mark.ADDED if method.change is Mark.ADDED else Mark.UNCHANGED
                    edge = query.but(source=method.id, path=method.path, line=method.line, change=mark)
                    self.edges.append(edge)
                    self.out[edge.source].append(edge)
                    self.into[edge.target].append(edge)

    def weight(self, node: Node) -> float:
        """Returns how important a changed node is to a reader. One more point is worth twice as many edited lines."""
        edges = [edge for edge in self.into[node.id] + self.out[node.id] if self.passes_control(edge)]
        rewired = sum(edge.change is not Mark.UNCHANGED for edge in edges)
        edited = min(lines(node), 8) if node.kind is NodeKind.FILE else lines(node)
        role = 2 * (node.kind is NodeKind.FUNCTION) + is_way_in(node) + 3 * is_product(node.path)
        role += 5 * self._registers_new_callback(node)
        return log2(1 + edited) + log2(1 + rewired) / 2 + log2(1 + len(edges)) / 2 + role

    def _registers_new_callback(self, node: Node) -> bool:
        """Whether a node is a new value, such as a command-line option, that is the way into a new function."""
        if node.kind is not NodeKind.VALUE or node.change is not Mark.ADDED:
            return False
        named = (self.nodes[edge.target] for edge in self.out[node.id] if edge.kind is EdgeKind.REFERENCE)
        return any(target.kind is NodeKind.FUNCTION and target.change is Mark.ADDED for target in named)

    def passes_control(self, edge: Edge) -> bool:
        """Whether an edge is a call, a request, a query or a callback, and not the mere use of a type or a value."""
        if edge.kind is EdgeKind.REFERENCE and not is_cited(edge):
            source, target = self.nodes[edge.source], self.nodes[edge.target]
            return target.kind is NodeKind.FUNCTION and source.kind is not NodeKind.TYPE
        return edge.kind is not EdgeKind.INHERIT

    def is_plain_step(self, edge: Edge) -> bool:
        """Whether a longer path may rest on an edge.

        A function that is only named may never run, and a call of a method such as `toString` may go to any type.
        """
        if is_cited(edge) or self._is_wrapped_function(edge):
            return True
        is_universal = _UNIVERSAL_METHOD.search(self.nodes[edge.target].name)
        return edge.kind not in (EdgeKind.REFERENCE, EdgeKind.INHERIT) and not is_universal

    def _is_wrapped_function(self, edge: Edge) -> bool:
        """Whether an edge leads from a value that is called, such as `memo(View)`, to the one function in it."""
        if self.nodes[edge.source].kind is not NodeKind.VALUE:
            return False
        named = [use for use in self.out[edge.source] if use.kind is EdgeKind.REFERENCE and self.passes_control(use)]
        return named == [edge] and any(use.kind is EdgeKind.CALL for use in self.into[edge.source])

    def is_interface(self, node: Node) -> bool:
        """Whether a node is an unchanged method that is on the map because another one implements it."""
        return not is_changed(node) and any(edge.kind is EdgeKind.DISPATCH for edge in self.out[node.id])

    def called_in_own_file(self) -> set[str]:
        """Returns the nodes that other code of their file calls at the head."""
        calls = (edge for edge in self.edges if edge.kind is EdgeKind.CALL and exists_at_head(edge))
        return {edge.target for edge in calls if self.nodes[edge.source].path == self.nodes[edge.target].path}

    def paths_from(self, starts: Iterable[str], stops: Collection[str] = ()) -> dict[str, Path]:
        """Returns a shortest path at the head to each node that the starts lead to. No path goes on from a stop."""
        paths: dict[str, Path] = {start: [] for start in starts}
        waiting = deque(paths)
        while waiting:
            source = waiting.popleft()
            for edge in self._steps_after(paths[source][-1]) if paths[source] else self.out[source]:
                if edge.target not in paths and exists_at_head(edge) and self.passes_control(edge):
                    paths[edge.target] = [*paths[source], edge]
                    if edge.target not in stops and len(paths[edge.target]) < MAX_STEPS:
                        waiting.append(edge.target)
        return paths

    def reached_through(self, edges: Iterable[Edge], *, only_calls: bool = False) -> set[str]:
        """Returns all the nodes that these edges lead to, however far away: by any kind of use, or only by calls."""
        waiting = list(edges)
        seen: set[tuple[str, tuple[int, ...], bool]] = set()
        for edge in waiting:
            if (arrival := (edge.target, edge.skipped_lines, stops_at_base(edge))) not in seen:
                seen.add(arrival)
                waiting += self._steps_after(edge) if only_calls else self._edges_after(edge)
        return {target for target, _, _ in seen}

    def _steps_after(self, edge: Edge) -> list[Edge]:
        """Returns the edges by which a path goes on. An override's call of its base does not go on to the others."""
        following = list(filter(self.is_plain_step, self._edges_after(edge))) if self.is_plain_step(edge) else []
        if _may_hold_actions(self.nodes[edge.target]):
            return [step for step in following if step.kind is not EdgeKind.HTTP]
        if any(step.kind is EdgeKind.DISPATCH and step.target == edge.source for step in following):
            return [step for step in following if step.kind is not EdgeKind.DISPATCH]
        return following

    def _edges_after(self, edge: Edge) -> list[Edge]:
        """A request goes on only through the lines of its handler that run for its method."""
        after = (following for following in self.out[edge.target] if following.line not in edge.skipped_lines)
        return [following for following in after if not (stops_at_base(edge) and following.kind is EdgeKind.DISPATCH)]

    def uses_of(self, node: Node) -> list[Edge]:
        """Returns the edges at the head that lead to a node, with those into its interfaces in place of dispatches."""
        uses = []
        targets = [node.id]
        for target in targets:
            for edge in filter(exists_at_head, self.into[target]):
                if stops_at_base(edge) and target != node.id:
                    continue
                if edge.kind is not EdgeKind.DISPATCH:
                    uses.append(edge)
                elif edge.source not in targets:
                    targets.append(edge.source)
        return uses

    def _relevant(self, nodes: Sequence[Node]) -> Iterable[Node]:
        changes_product = any(is_product(node.path) and node.kind is not NodeKind.FILE for node in self.touched)
        for node in nodes:
            if is_test(node):
                is_relevant = self.is_about_tests and is_changed(node)
            else:
                is_relevant = is_changed(node) or bool(node.repo) or is_product(node.path) or not changes_product
            if is_relevant or node.kind is NodeKind.TABLE:
                yield node

    def _is_relevant_edge(self, edge: Edge) -> bool:
        if edge.source not in self.nodes or edge.target not in self.nodes or edge.source == edge.target:
            return False
        if is_cited(edge):
            return True
        if edge.calls_unedited_overload and edge.change is Mark.UNCHANGED and not edge.meets_edit:
            return False
        source, target = self.nodes[edge.source], self.nodes[edge.target]
        # The code that registers a handler is not on the way of a request, and `a.b = function` is no use of `a.b`.
        is_definition = source.kind is NodeKind.FILE and (edge.path, edge.line) == (target.path, target.line)
        if edge.kind is EdgeKind.REFERENCE and (is_way_in(target) or is_definition):
            return False
        return edge.kind is not EdgeKind.IMPORT and not _is_in_unedited_overload(edge, source)

    def _is_changed_code(self, node: Node) -> bool:
        if not is_changed(node) or node.kind is NodeKind.TABLE:
            return False
        edges = self.into[node.id] + self.out[node.id]
        if node.kind is NodeKind.TYPE and (node.path, node.name) in self._owners and _is_bare_declaration(node):
            return bool(self.into[node.id])
        is_rewired = any(edge.change is not Mark.UNCHANGED and self.passes_control(edge) for edge in edges)
        edits_call = any(edge.meets_edit and is_changed(self.nodes[edge.target]) for edge in self.out[node.id])
        return node.kind is not NodeKind.FILE or is_rewired or edits_call or any(map(is_cited, edges))


def _may_hold_actions(node: Node) -> bool:
    """Whether a node is a value such as a store, whose user need not call the member that makes a request."""
    return node.kind is NodeKind.VALUE and node.end_line - node.line >= SHORT_VALUE


def is_changed(node: Node) -> bool:
    return node.change is not Mark.UNCHANGED


def is_test(node: Node) -> bool:
    """A workflow that runs the tests is not one of them, whatever its name."""
    return (node.test or bool(_MOCK.search(node.path))) and not node.path.startswith(".github/workflows/")


def is_cited(edge: Edge) -> bool:
    """Whether the reviewer supplied the edge, and not the parser."""
    return edge.origin is EdgeOrigin.MODEL


def exists_at_head(edge: Edge) -> bool:
    return edge.change is not Mark.REMOVED


def is_edited(edge: Edge) -> bool:
    """Whether a call or a query is new, or is one that the edit concerns."""
    return edge.change is Mark.ADDED or edge.meets_edit


def has_new_step(path: Path) -> bool:
    return any(edge.change is Mark.ADDED for edge in path)


def steps(path: Path) -> Path:
    """Returns a path without its dispatches, which are no calls of their own."""
    return [edge for edge in path if edge.kind is not EdgeKind.DISPATCH] or path


def is_way_in(node: Node) -> bool:
    """Whether a node is a route, a command or a job. Public API is not counted: in a library nearly everything is."""
    return node.entry not in (None, PUBLIC_API)


def shown_entry(node: Node) -> str:
    """Returns a node's route or command. A route whose prefix is not known starts with an ellipsis.

    One that is registered for any method is shown without one, since its handler may refuse most.
    """
    entry = node.entry or ""
    if node.may_have_old_entry:
        return f"{entry} (may not be new)"
    return (entry.replace(" /", " …/", 1) if node.has_unknown_prefix else entry).removeprefix("ANY ")


def edits(nodes: Sequence[Node]) -> tuple[int, int]:
    """Returns the number of added lines and the number of removed ones."""
    return sum(node.added for node in nodes), sum(node.removed for node in nodes)


def lines(*nodes: Node) -> int:
    return sum(edits(nodes))


def common_mark(marks: Iterable[Mark], otherwise: Mark) -> Mark:
    distinct = set(marks)
    return distinct.pop() if len(distinct) == 1 else otherwise


def _is_in_unedited_overload(edge: Edge, source: Node) -> bool:
    """Overloads share one node, whose box stands for those that are edited."""
    is_edited_function = source.kind is NodeKind.FUNCTION and source.change is Mark.CHANGED
    is_own_line = edge.path == source.path and exists_at_head(edge) and edge.kind is not EdgeKind.DISPATCH
    if not (is_edited_function and is_own_line and source.path.endswith(_JAVA_LIKE_SUFFIXES)):
        return False
    edited = [(Side.NEW, source.line, source.end_line), *source.other_definitions]
    return not any(side is Side.NEW and first <= edge.line <= last for side, first, last in edited)


def _is_bare_declaration(node: Node) -> bool:
    """Whether a type comes or goes with no lines but its first and its last, as a module around a class does."""
    return node.change is not Mark.CHANGED and lines(node) <= 2


def _is_about_tests(touched: Sequence[Node]) -> bool:
    tests = [node for node in touched if is_test(node)]
    others = [node for node in touched if not is_test(node)]
    return bool(tests) and all(node.kind is NodeKind.FILE for node in others) and lines(*tests) >= lines(*others)


def _with_readable_name(node: Node) -> Node:
    """A default export is named after its file, and so are its members. `new` is the map's name for a constructor."""
    if node.name.endswith(".new") and node.path.endswith(_JAVA_LIKE_SUFFIXES):
        return node.but(name=node.name.removesuffix("new") + "constructor")
    if node.name == node.entry:
        return node.but(name=shown_entry(node))
    default = _DEFAULT_EXPORT.fullmatch(node.name)
    if not default or not node.path.endswith(_SCRIPT_SUFFIXES):
        return node
    stem = splitext(basename(node.path))[0]
    owner = basename(dirname(node.path)) if stem == "index" else stem
    return node.but(name=(owner or stem) + (default[1] or ""))


def _one_per_pair(edges: Iterable[Edge]) -> list[Edge]:
    """Returns the strongest edge of each pair of nodes. It counts as new only if all the pair's edges are."""
    pairs = defaultdict(list)
    for edge in edges:
        pairs[edge.source, edge.target].append(edge)
    merged = []
    for same in pairs.values():
        strongest = min(
            same, key=lambda edge: (not exists_at_head(edge), not is_cited(edge), edge.kind is EdgeKind.REFERENCE)
        )
        mark = common_mark((edge.change for edge in same), Mark.UNCHANGED)
        merged.append(strongest if mark is strongest.change else strongest.but(change=mark))
    return merged
