"""The symbols that a change touches, what they use, and the ways in which they are reached."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from reviewd.changemap.dangling import dangling
from reviewd.changemap.edits import SymbolEdit, SymbolVersion
from reviewd.changemap.facts import FILE, Expr
from reviewd.changemap.graphs import Graph
from reviewd.changemap.index import PUBLIC, CodeIndex, edge_of
from reviewd.changemap.links import Link
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.tested import in_doubt, reached_by_tests
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind

MAP_BYTES = 3_000_000
"""The search for the users of changed symbols stops once the map has parsed this much source in all."""
SEARCH_BYTES = 800_000
"""But it gets this much, however large the change."""
CLIMB_BYTES = 100_000
"""And each step from there towards entry points gets this much more."""
CLIMB_STEPS = 5
CLIMB_WIDTH = 12
MAX_TRACED = 1000
"""Changed symbols past this number get no edges."""


class FlowBuilder:
    def __init__(self, index: CodeIndex) -> None:
        self._index = index
        self._linker = index.linker
        self._search = UsageSearch(index.head, index.linker)
        self._routed: dict[str, str] = {}
        self._edges: dict[tuple[str, str, EdgeKind], Edge] = {}
        self._searched: set[str] = set()

        changed = sorted(filter(_matters, index.edits), key=lambda edit: edit.definition.test)
        self._changed = {edit.definition.id: edit for edit in changed}
        self._definitions = {id_: edit.definition for id_, edit in self._changed.items()}
        self._functions = {id_ for id_, edit in self._changed.items() if _is_live_function(edit)}
        self._traced = changed[:MAX_TRACED]
        self._focus = {version.main.id for edit in changed for version in (edit.old, edit.new) if version}

        self._follow_uses()
        self._follow_removed()
        self._climb(self._follow_users())

    def nodes(self) -> list[Node]:
        verdicts = self._verdicts()
        nodes = [self._node(definition, verdicts) for definition in self._definitions.values()]
        covered = {edit.diff.path for edit in self._changed.values()} | self._definitions.keys()
        rest = [diff.path for diff in self._index.workspace.files if diff.path not in covered]
        return nodes + [self._index.file_node(path) for path in rest]

    def edges(self) -> list[Edge]:
        return list(self._edges.values())

    def limits(self) -> Iterator[str]:
        if untraced := len(self._changed) - len(self._traced):
            yield f"Calls were followed for {MAX_TRACED:,} changed symbols, and not for the other {untraced:,}."
        if names := [each.symbol.name for id_, each in self._search.cut_short.items() if id_ in self._changed]:
            yield f"Only the likeliest files were searched for callers of {listed(names)}: there may be more."
        elif any(self._leads_up(self._definitions[id_]) for id_ in self._unfinished()):
            yield "Not every chain of callers was followed to its entry point."

    def _unfinished(self) -> set[str]:
        """The direct and indirect callers of changed symbols whose own callers were not all found."""
        upwards = Graph((edge.target, edge.source) for edge in self.edges() if edge.kind is not EdgeKind.REFERENCE)
        callers = upwards.reachable_from(self._functions) - self._changed.keys()
        return callers - (self._searched - self._search.cut_short.keys())

    # Finding edges

    def _follow_uses(self) -> None:
        """What changed symbols use, before and after."""
        before = list(self._out_of(edit.old for edit in self._traced))
        after = list(self._out_of(edit.new for edit in self._traced))
        known = {self._key(link) for link in before}
        for link in after:
            self._add(link, Mark.UNCHANGED if self._key(link) in known else Mark.ADDED)
        for link in before:
            self._add_former(link)

    def _out_of(self, versions: Iterable[SymbolVersion | None]) -> Iterator[Link]:
        definitions = (definition for version in versions if version for definition in version.definitions)
        for file, group in groupby(definitions, key=lambda definition: definition.file):
            own = list(group)
            yield from self._linker.out_of(file, {definition.number for definition in own}, self._focus)
            yield from filter(None, map(self._linker.overridden, own))

    def _follow_removed(self) -> None:
        gone = [edit.definition for edit in self._traced if not edit.new and edit.definition.number != FILE]
        search = UsageSearch(self._index.base, self._linker)
        for link in search.users(gone, self._budget(), self._focus):
            self._add_former(link)
        self._search.cut_short |= search.cut_short

    def _add_former(self, link: Link) -> None:
        """A link that was there at the base. If its target is gone and its source still names that, it stays."""
        source, target = self._index.at_head(link.source), self._index.at_head(link.target)
        orphaned = source.file.snapshot is self._index.head and self._marked(target, Mark.REMOVED)
        if orphaned and (remnant := dangling(link, source, self._linker.resolver)):
            self._add(remnant, Mark.UNCHANGED)
        self._add(link, Mark.REMOVED)

    def _follow_users(self) -> list[Definition]:
        targets = [edit.definition for edit in self._traced if edit.new and edit.definition.number != FILE]
        overridden = [link.source for link in map(self._linker.overridden, targets) if link]
        return self._add_users([each for each in targets if not _is_test_case(each)], self._budget()) + overridden

    def _budget(self) -> int:
        return max(MAP_BYTES - self._index.head.blobs.bytes_parsed, SEARCH_BYTES)

    def _climb(self, callers: list[Definition]) -> None:
        for _ in range(CLIMB_STEPS):
            fresh = {each.id: each for each in callers if each.id not in self._searched and self._leads_up(each)}
            targets = list(fresh.values())[:CLIMB_WIDTH]
            dispatches = [link for link in map(self._linker.overridden, targets) if link]
            for link in dispatches:
                self._add(link, Mark.UNCHANGED)
            callers = self._add_users(targets, CLIMB_BYTES, tests=bool(self._untested()))
            callers += [link.source for link in dispatches]

    def _leads_up(self, definition: Definition) -> bool:
        runs = definition.symbol.kind in (NodeKind.FUNCTION, NodeKind.VALUE)
        return runs and not definition.test and not self._entry(definition)

    def _add_users(self, targets: list[Definition], budget: int, *, tests: bool = True) -> list[Definition]:
        ids = {target.id for target in targets}
        self._searched |= ids
        callers = []
        for link in self._search.users(targets, budget, self._focus, tests=tests):
            if link.target.id in ids or link.source.id in self._changed:
                new = any(self._marked(end, Mark.ADDED) for end in (link.source, link.target))
                self._add(link, Mark.ADDED if new else Mark.UNCHANGED)
            if link.target.id in ids and (link.target.symbol.kind is not NodeKind.TYPE or link.kind is EdgeKind.CALL):
                callers.append(link.source)
        return callers

    def _marked(self, definition: Definition, mark: Mark) -> bool:
        return definition.id in self._changed and self._changed[definition.id].mark is mark

    def _key(self, link: Link) -> tuple[str, str, EdgeKind]:
        return self._index.at_head(link.source).id, self._index.at_head(link.target).id, link.kind

    def _add(self, link: Link, change: Mark) -> None:
        """The first word on an edge stands."""
        source, target, _ = key = self._key(link)
        if link.entry and change is not Mark.REMOVED and not link.source.test:
            self._routed.setdefault(target, link.entry)
        if source != target and key not in self._edges:
            self._edges[key] = edge_of(link, change).but(source=source, target=target)
            self._definitions.setdefault(source, link.source)
            self._definitions.setdefault(target, link.target)

    # Describing nodes

    def _verdicts(self) -> dict[str, bool]:
        """Whether each changed function is tested, where that can be told."""
        entries = {id_: entry for id_, each in self._definitions.items() if (entry := self._entry(each))}
        searched = self._searched - self._search.cut_short.keys()
        doubtful = in_doubt(self.edges(), self._definitions, entries, searched, self._linker.resolver)
        untested = self._untested()
        return {id_: id_ not in untested for id_ in self._functions if id_ not in untested & doubtful}

    def _untested(self) -> set[str]:
        return self._functions - reached_by_tests(self.edges(), self._definitions)

    def _entry(self, definition: Definition) -> str | None:
        return definition.symbol.entry or self._routed.get(definition.id)

    def _node(self, definition: Definition, verdicts: Mapping[str, bool]) -> Node:
        node = self._index.node(definition)
        entry = self._index.redacted(node.path, self._routed.get(node.id)) if node.entry in (None, PUBLIC) else None
        return node.but(entry=entry or node.entry, tested=verdicts.get(node.id))


def _is_live_function(edit: SymbolEdit) -> bool:
    return edit.new is not None and edit.definition.symbol.kind is NodeKind.FUNCTION and not edit.definition.test


def _matters(edit: SymbolEdit) -> bool:
    """Outside symbols, only an edit to running code is worth a node: imports and comments go with what uses them."""
    if edit.mark is Mark.UNCHANGED:
        return False
    return edit.definition.number != FILE or _top_level_uses(edit.old) != _top_level_uses(edit.new)


def _top_level_uses(version: SymbolVersion | None) -> list[Expr]:
    if version is None:
        return []
    file = version.main.file
    return [file.spelling(site.expr) for site in file.facts.sites if site.symbol == FILE]


def _is_test_case(definition: Definition) -> bool:
    """Only the test runner calls these."""
    return definition.test and definition.symbol.bare.lower().startswith("test")


def listed(names: list[str], most: int = 5) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
