"""Builds the graph of the symbols that a change touches, what they use, and the ways in which they are reached."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from reviewd.changemap.certainty import Certainty
from reviewd.changemap.cosmetic import describe_edits
from reviewd.changemap.dangling import find_dangling
from reviewd.changemap.edits import SymbolEdit, SymbolVersion
from reviewd.changemap.entry_points import EntryPoints, RouteLookup
from reviewd.changemap.facts import FILE, Expr
from reviewd.changemap.graphs import Graph
from reviewd.changemap.index import CodeIndex, edge_of
from reviewd.changemap.links import Link
from reviewd.changemap.old_text import UnresolvedUses
from reviewd.changemap.overload_calls import calls_of_unedited_overloads
from reviewd.changemap.overrides import overridable_links, unlikely_dispatches
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.values import Definition
from reviewd.changemap.verdicts import CallerVerdicts, reached_by_tests
from reviewd.changemap.words import join_some
from reviewd.records.changemap import Edge, EdgeKind, Mark, Node, NodeKind
from reviewd.records.diff import Side

MAP_BYTES = 3_000_000
"""The search for the users of changed symbols stops once the map has parsed this much source in all."""
SEARCH_BYTES = 800_000
"""That search may always parse this much, however large the change is."""
CLIMB_BYTES = 100_000
"""Each step from those users towards entry points may parse this much more."""
CLIMB_STEPS = 5
CLIMB_WIDTH = 12
"""How many callers each step follows."""
MAX_TRACED = 1000
"""Changed symbols past this number get no edges."""
MAX_SYMBOLS = 5000
"""Changed symbols past this number get no node, unless an edge leads to them."""


EdgeKey = tuple[str, str, EdgeKind]


class FlowBuilder:
    """Finds all the edges when it is created. `nodes`, `edges` and `limits` then give the parts of the map."""

    def __init__(self, index: CodeIndex, route_of: RouteLookup) -> None:
        self._index = index
        self._entries = EntryPoints(index, route_of)
        self._linker = index.linker
        self._search = UsageSearch(index.head, index.linker)
        self._certainty = Certainty(index.head, index.linker.resolver)
        self._edges: dict[EdgeKey, Edge] = {}
        self._links: dict[EdgeKey, list[Link]] = {}
        self._searched: set[str] = set()
        """The ids of the symbols whose users have been sought."""
        self._old_places: dict[str, Definition] = {}
        """By their old ids, the moved symbols that some code still looks for in their old place."""

        changed = sorted(filter(_deserves_node, index.edits), key=lambda edit: edit.definition.test)
        self._changed = {edit.definition.id: edit for edit in changed}
        self._listed = dict(islice(self._changed.items(), MAX_SYMBOLS))
        self._definitions = {id_: edit.definition for id_, edit in self._listed.items()}
        self._functions = {id_ for id_, edit in self._listed.items() if _is_product_function(edit)}
        self._traced = changed[:MAX_TRACED]
        self._focus = {version.main.id for edit in changed for version in (edit.old, edit.new) if version}

        self._add_uses()
        self._add_users_of_removed()
        self._climb(self._add_users_of_changed())
        self._mark_uncertain()

    def nodes(self) -> list[Node]:
        entries = {id_: entry for id_, symbol in self._definitions.items() if (entry := self._entries.of(symbol))}
        verdicts = CallerVerdicts(
            self.edges(), self._definitions, entries, self._fully_searched(), self._search, self._certainty
        )
        tested = verdicts.tested(self._functions)
        complete = verdicts.with_all_callers(id_ for id_, edit in self._listed.items() if edit.new)
        nodes = [
            self._entries.node(definition).but(tested=tested.get(id_), callers_complete=id_ in complete)
            for id_, definition in self._definitions.items()
        ]
        nodes += [self._index.old_place_node(definition) for definition in self._old_places.values()]
        covered = {edit.diff.path for edit in self._listed.values()} | self._definitions.keys()
        other_files = [diff.path for diff in self._index.workspace.files if diff.path not in covered]
        nodes += [self._index.file_node(path) for path in other_files]
        return describe_edits(self._index, nodes)

    def edges(self) -> list[Edge]:
        return list(self._edges.values())

    def limits(self) -> Iterator[str]:
        """Yields a sentence for each limit that the search reached."""
        if len(self._listed) < len(self._changed):
            yield f"The map has the first {MAX_SYMBOLS:,} of the {len(self._changed):,} changed symbols."
        if untraced := len(self._changed) - len(self._traced):
            yield f"Calls were followed for {MAX_TRACED:,} changed symbols, and not for the other {untraced:,}."
        cut_short = [symbol.symbol.name for id_, symbol in self._search.cut_short.items() if id_ in self._changed]
        if cut_short:
            yield f"Only the likeliest files were searched for callers of {join_some(cut_short)}: there may be more."
        elif any(self._may_have_callers(self._definitions[id_]) for id_ in self._unfinished_callers()):
            yield "Not every chain of callers was followed to its entry point."

    def _fully_searched(self) -> set[str]:
        return self._searched - self._search.cut_short.keys()

    def _unfinished_callers(self) -> set[str]:
        """Returns the direct and indirect callers of changed functions whose own callers were not all sought."""
        upwards = Graph((edge.target, edge.source) for edge in self.edges() if edge.kind is not EdgeKind.REFERENCE)
        callers = upwards.reachable_from(self._functions) - self._changed.keys()
        return callers - self._fully_searched()

    def _add_uses(self) -> None:
        """Adds the edges to what changed symbols use, at both commits."""
        before = list(self._links_out_of(edit.old for edit in self._traced))
        after = list(self._links_out_of(edit.new for edit in self._traced))
        existed = {self._key(link) for link in before if not link.is_idle}
        unresolved = UnresolvedUses(self._index, Side.OLD, before)
        # A method of a new interface existed if old code implements it: the same call ran the same code.
        implemented = {link.source.id for link in after if self._is_dispatch_to_old_method(link)}
        for link in after:
            is_old = self._key(link) in existed or self._is_unseen_at_other_commit(link)
            had_target = not self._has_mark(link.target, Mark.ADDED) or link.target.id in implemented
            self._add(link, Mark.UNCHANGED if is_old or (had_target and unresolved.may_include(link)) else Mark.ADDED)
        self._mark_edited(after)
        unresolved = UnresolvedUses(self._index, Side.NEW, after)
        for link in before:
            if not self._is_unseen_at_other_commit(link) and not self._may_remain_unseen(link, unresolved):
                self._add_former(link)

    def _mark_edited(self, links: Iterable[Link]) -> None:
        """Marks the edges of the calls that stand on an edited line."""
        edited = {diff.path: diff.changed(Side.NEW) for diff in self._index.workspace.files}
        for link in links:
            key = self._key(link)
            if link.kind is EdgeKind.CALL and key in self._edges and link.line in edited.get(link.source.file.path, ()):
                self._edges[key] = self._edges[key].but(meets_edit=True)

    def _mark_uncertain(self) -> None:
        """Gives an edge each of these marks that holds for all of its uses."""
        every = list(chain(*self._links.values()))
        overridable = overridable_links(every, self._linker.resolver, self._index.head.blobs)
        unlikely = unlikely_dispatches(every, self._linker.resolver)
        to_unedited = calls_of_unedited_overloads(self._index, every)
        for key in self._links.keys() & self._edges.keys():
            links = [link for link in self._links[key] if link.source.file.snapshot is self._index.head]
            self._edges[key] = self._edges[key].but(
                may_run_override=overridable.issuperset(self._links[key]),
                has_unlikely_dispatch=bool(links) and unlikely.issuperset(links),
                calls_unedited_overload=bool(links) and to_unedited.issuperset(links),
                is_in_anonymous_class=bool(links) and all(link.is_in_anonymous_class for link in links),
            )

    def _links_out_of(self, versions: Iterable[SymbolVersion | None]) -> Iterator[Link]:
        definitions = (definition for version in versions if version for definition in version.definitions)
        for file, group in groupby(definitions, key=lambda definition: definition.file):
            in_file = list(group)
            yield from self._linker.out_of(file, {definition.number for definition in in_file}, self._focus)
            for definition in in_file:
                yield from self._linker.dispatches_to(definition)

    def _is_unseen_at_other_commit(self, link: Link) -> bool:
        """Whether the target is a promoted local at the other commit. Readers record no use of a local."""
        edit = self._index.edit_of(link.target)
        if edit is None or not edit.old or not edit.new:
            return False
        other = (edit.old if link.target.file.snapshot is self._index.head else edit.new).main.symbol
        return other.promoted and (other.kind is NodeKind.FUNCTION or not other.owner)

    def _may_remain_unseen(self, former: Link, at_head: UnresolvedUses) -> bool:
        """Whether the source still names the target, or one of them is in a file that is compared as a whole."""
        if self._has_mark(former.target, Mark.REMOVED):
            return False
        return at_head.may_include(former) or any(map(self._index.whole_file_edit, (former.source, former.target)))

    def _is_dispatch_to_old_method(self, link: Link) -> bool:
        return link.kind is EdgeKind.DISPATCH and not self._has_mark(link.target, Mark.ADDED)

    def _add_users_of_removed(self) -> None:
        """Adds the edges that led to removed symbols, and those that still lead to the old place of a moved one."""
        removed = [edit.definition for edit in self._traced if not edit.new and edit.definition.number != FILE]
        moved = [edit.old.main for edit in self._index.edits if edit.old and edit.has_moved][:MAX_TRACED]
        removed_ids = {definition.id for definition in removed}
        search = UsageSearch(self._index.base, self._linker)
        for link in search.users([*removed, *moved], self._budget(), self._focus):
            if link.target.id in removed_ids or link.source.id in removed_ids:
                self._add_former(link)
            elif leftover := self._leftover_use(link):
                self._add_edge_to_old_place(leftover)
        self._search.cut_short |= {id_: symbol for id_, symbol in search.cut_short.items() if id_ in removed_ids}

    def _add_former(self, link: Link) -> None:
        """Adds a link of the base as removed, unless its target is gone and its source still names that."""
        if self._has_mark(self._index.at_head(link.target), Mark.REMOVED) and (leftover := self._leftover_use(link)):
            self._add(leftover, Mark.UNCHANGED)
        self._add(link, Mark.REMOVED)

    def _leftover_use(self, former: Link) -> Link | None:
        source = self._index.at_head(former.source)
        if source.file.snapshot is not self._index.head:
            return None
        leftover = find_dangling(former, source, self._linker.resolver)
        return leftover if leftover and self._certainty.understands_files_with(former.target) else None

    def _add_edge_to_old_place(self, link: Link) -> None:
        self._edges.setdefault((link.source.id, link.target.id, link.kind), edge_of(link, Mark.UNCHANGED))
        self._definitions.setdefault(link.source.id, link.source)
        self._old_places[link.target.id] = link.target

    def _add_users_of_changed(self) -> list[Definition]:
        """Adds the users of added and changed symbols, and of the methods that they override. Returns the callers."""
        symbols = [edit.definition for edit in self._traced if edit.new and edit.definition.number != FILE]
        targets = [symbol for symbol in symbols if not _is_test_case(symbol)]
        overridden = self._add_overridden([target for target in targets if not target.test])
        callers = self._add_users(targets, self._budget())
        # These get a budget of their own: a method that is only called through an interface has no other callers.
        return callers + self._add_users(overridden, SEARCH_BYTES, tests=self._has_untested())

    def _has_untested(self) -> bool:
        return bool(self._functions - reached_by_tests(self.edges(), self._definitions))

    def _add_overridden(self, methods: list[Definition]) -> list[Definition]:
        """Adds the dispatches that lead to these methods, through any number of bases. Returns their sources."""
        seen = set(methods)
        pending = list(methods)
        for method in pending:
            for link in self._linker.dispatches_to(method):
                self._add(link, Mark.UNCHANGED)
                if link.source not in seen:
                    seen.add(link.source)
                    pending.append(link.source)
        return pending[len(methods) :]

    def _budget(self) -> int:
        return max(MAP_BYTES - self._index.head.blobs.bytes_parsed, SEARCH_BYTES)

    def _climb(self, callers: list[Definition]) -> None:
        """Follows callers towards their entry points."""
        for _ in range(CLIMB_STEPS):
            unsearched = {caller.id: caller for caller in callers if caller.id not in self._searched}
            targets = list(filter(self._may_have_callers, unsearched.values()))[:CLIMB_WIDTH]
            overridden = self._add_overridden(targets)
            callers = self._add_users(targets, CLIMB_BYTES, tests=self._has_untested()) + overridden

    def _may_have_callers(self, definition: Definition) -> bool:
        runs = definition.symbol.kind in (NodeKind.FUNCTION, NodeKind.VALUE)
        return runs and not definition.test and not self._entries.of(definition)

    def _add_users(self, targets: list[Definition], budget: int, *, tests: bool = True) -> list[Definition]:
        """Adds the edges into these symbols, and returns their callers."""
        ids = {target.id for target in targets}
        self._searched |= ids
        callers = []
        for link in self._search.users(targets, budget, self._focus, tests=tests):
            leads_to_target = link.target.id in ids and not link.is_idle
            if leads_to_target or link.source.id in self._changed:
                is_new = self._has_mark(link.source, Mark.ADDED) or self._has_mark(link.target, Mark.ADDED)
                self._add(link, Mark.ADDED if is_new else Mark.UNCHANGED)
            if leads_to_target and (link.target.symbol.kind is not NodeKind.TYPE or link.kind is EdgeKind.CALL):
                callers.append(link.source)
        return callers

    def _has_mark(self, definition: Definition, mark: Mark) -> bool:
        edit = self._changed.get(definition.id)
        return edit is not None and edit.mark is mark

    def _is_leftover(self, link: Link) -> bool:
        """Whether code at the head names a symbol that only the base has."""
        return link.source.file.snapshot is self._index.head and link.target.file.snapshot is self._index.base

    def _key(self, link: Link) -> EdgeKey:
        return self._index.at_head(link.source).id, self._index.at_head(link.target).id, link.kind

    def _add(self, link: Link, change: Mark) -> None:
        """Adds a link as an edge, unless that edge is there already: its first mark is kept."""
        if link.is_idle and not self._is_leftover(link):
            return
        key = self._key(link)
        source, target, _ = key
        self._links.setdefault(key, []).append(link)
        if change is not Mark.REMOVED:
            self._entries.note(link, target)
        if source != target and key not in self._edges:
            self._edges[key] = edge_of(link, change).but(source=source, target=target)
            self._definitions.setdefault(source, link.source)
            self._definitions.setdefault(target, link.target)
        elif key in self._edges and self._edges[key].is_through_super and change is not Mark.REMOVED:
            self._edges[key] = self._edges[key].but(is_through_super=link.is_through_super)


def _is_product_function(edit: SymbolEdit) -> bool:
    """Whether it is a function that exists at the head and is no test."""
    return edit.new is not None and edit.definition.symbol.kind is NodeKind.FUNCTION and not edit.definition.test


def _deserves_node(edit: SymbolEdit) -> bool:
    """Outside symbols, only an edit to code that runs gets a node. Imports and comments do not."""
    if edit.mark is Mark.UNCHANGED:
        return False
    return edit.definition.number != FILE or _top_level_uses(edit.old) != _top_level_uses(edit.new)


def _top_level_uses(version: SymbolVersion | None) -> list[Expr]:
    if version is None:
        return []
    file = version.main.file
    return [file.spelling(site.expr) for site in file.facts.sites if site.symbol == FILE]


def _is_test_case(definition: Definition) -> bool:
    """Whether only the test runner calls it."""
    return definition.test and definition.symbol.bare.lower().startswith("test")
