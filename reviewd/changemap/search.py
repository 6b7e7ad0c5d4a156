"""Finds the users of symbols, among the files that mention their names."""

from collections.abc import Collection, Container, Iterator, Sequence
from itertools import chain, zip_longest

from reviewd.changemap.facts import EXPORTS, SYMBOL, Expr, symbol_expr
from reviewd.changemap.links import Link, Linker
from reviewd.changemap.paths import is_product, nearness
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition
from reviewd.records.changemap import NodeKind

_TESTS_READ_FIRST = 3
_LARGE_FILE_BYTES = 100_000


class UsageSearch:
    """Searches one commit. A search's budget is the bytes that it may parse, for candidates and what they import."""

    def __init__(self, snapshot: Snapshot, linker: Linker) -> None:
        self._snapshot = snapshot
        self._linker = linker
        self._names: dict[SourceFile, OutsideNames] = {}
        self.cut_short: dict[str, Definition] = {}
        """By id, the symbols of which some possible users were not read."""

    def users(
        self, targets: Collection[Definition], budget: int, focus: Collection[str] = (), *, tests: bool = True
    ) -> Iterator[Link]:
        """Yields the links into these symbols, and the dispatches out of those in `focus` (of all, if it is empty)."""
        overridable = {target.symbol.bare for target in targets if not focus or target.id in focus}
        ids = {target.id for target in targets}
        focus = {*ids, *focus}
        candidates = {target: self._candidates(target, tests=tests) for target in targets}
        names = {name for target in targets for name in (target.symbol.bare, *self.names_of(target))}
        alias_candidates: dict[Definition, list[SourceFile]] = {}
        aliases = set()
        for file in self._within_budget(candidates, budget):
            yield from self._links_in(file, names, ids, focus)
            yield from self._dispatches_in(file, overridable, ids)
            for target, alias in self._exported_aliases(file, names, ids):
                aliases.add(alias)
                alias_candidates.setdefault(target, []).extend(self._files_using(file, alias))
        for file in self._within_budget(alias_candidates, budget // 2):
            yield from self._links_in(file, aliases, ids, focus)

    def names_of(self, target: Definition) -> list[str]:
        """Returns the names by which other files can use a symbol. There are none if it is local to a function."""
        if target.file not in self._names:
            self._names[target.file] = OutsideNames(target.file)
        return self._names[target.file].of(target)

    def _links_in(self, file: SourceFile, names: set[str], ids: set[str], focus: Container[str]) -> Iterator[Link]:
        """Yields a file's links into the symbols with these ids."""
        local_steps = _local_aliases(file, names)
        for site in file.facts.sites:
            if not (names.isdisjoint(site.expr) and local_steps.isdisjoint(site.expr)):
                yield from (link for link in self._linker.at(file, site, focus) if link.target.id in ids)

    def _dispatches_in(self, file: SourceFile, names: set[str], ids: set[str]) -> Iterator[Link]:
        """Yields the dispatches from the symbols with these ids to a file's methods."""
        for index, symbol in enumerate(file.facts.symbols):
            if symbol.bare in names:
                dispatches = self._linker.dispatches_to(Definition(file, index))
                yield from (link for link in dispatches if link.source.id in ids)

    def _exported_aliases(self, file: SourceFile, names: set[str], ids: set[str]) -> Iterator[tuple[Definition, str]]:
        """Yields each sought symbol that a file exports again under another name, with that name."""
        for alias, meanings in _exports(file).items():
            for expr in meanings:
                if alias not in names and len(expr) > 1 and expr[-1] in names:
                    found = self._linker.resolver.evaluate(file, expr)
                    if isinstance(found, Definition) and found.id in ids:
                        yield found, alias

    def _files_using(self, exporter: SourceFile, name: str) -> Sequence[SourceFile]:
        return self._snapshot.files_mentioning(exporter.language, exporter.layout.mention(exporter.path, name))

    def _candidates(self, target: Definition, *, tests: bool) -> list[SourceFile]:
        """Returns the files that may use a symbol, likeliest first."""
        home = target.file
        files = dict.fromkeys(file for name in self.names_of(target) for file in self._files_using(home, name))
        if home.snapshot is self._snapshot:
            files[home] = None
        owner = _bare_owner(target)

        def rank(file: SourceFile) -> tuple[bool, bool, int, int]:
            # One generated file, such as a file of mocks, could use up the whole budget.
            is_large = file.skim.size > _LARGE_FILE_BYTES
            lacks_owner = bool(owner) and not file.mentions(owner)
            return (
                file is not home,
                is_large,
                lacks_owner + (not is_product(file.path)),
                -nearness(file.path, home.path),
            )

        ranked = sorted((file for file in files if tests or not file.test), key=rank)
        # A few tests show that a symbol is tested. The others matter less than its real users.
        first_tests = [file for file in ranked if file.test][:_TESTS_READ_FIRST]
        return _interleave(sorted(ranked, key=lambda file: file.test), first_tests)

    def _within_budget(self, candidates: dict[Definition, list[SourceFile]], budget: int) -> Iterator[SourceFile]:
        """Yields the files that the budget allows. Symbols take turns, so that a common name cannot use it all up."""
        blobs = self._snapshot.blobs
        limit = blobs.bytes_parsed + budget
        unread = set()
        in_turn = _interleave(*candidates.values())
        blobs.expect(in_turn)
        for file in in_turn:
            if blobs.bytes_parsed < limit or blobs.is_parsed(file):
                yield file
            else:
                unread.add(file)
        self.cut_short |= {target.id: target for target, files in candidates.items() if not unread.isdisjoint(files)}


class OutsideNames:
    """The names by which other files can use the symbols of one file. The file is scanned once for all of them."""

    def __init__(self, file: SourceFile) -> None:
        facts = file.facts
        self._members = {expr for members in facts.members.values() for exprs in members.values() for expr in exprs}
        self._aliases: dict[Expr, list[str]] = {}
        for alias, meanings in _exports(file).items():
            for expr in meanings:
                self._aliases.setdefault(expr, []).append(alias)
        for symbol in facts.symbols:
            if symbol.kind is NodeKind.VALUE:
                self._aliases.setdefault(symbol.type, []).append(symbol.bare)

    def of(self, target: Definition) -> list[str]:
        """Returns a symbol's name and the aliases that its file gives it. A constructor goes by its type's name."""
        name = target.symbol.bare
        itself = symbol_expr(target.number)
        if name in target.file.language.constructors:
            name = _bare_owner(target)
        elif itself not in self._members:
            return []
        return list(dict.fromkeys([name, *self._aliases.get(itself, ()), *self._aliases.get((name,), ())]))


def _bare_owner(target: Definition) -> str:
    return target.symbol.owner.rpartition(".")[2]


def _exports(file: SourceFile) -> dict[str, list[Expr]]:
    members = file.facts.members
    return members.get(EXPORTS, members.get("", {}))


def _local_aliases(file: SourceFile, names: set[str]) -> set[str]:
    """Returns the other steps by which a file's expressions may reach these names."""
    aliases = {
        alias
        for members in file.facts.members.values()
        for alias, meanings in members.items()
        if any(expr[-1] in names for expr in meanings)
    }
    for index, symbol in enumerate(file.facts.symbols):
        if symbol.bare in names:
            aliases.add(f"{SYMBOL}{index}")
        elif symbol.kind is NodeKind.VALUE and symbol.type and symbol.type[-1] in names:
            aliases.add(symbol.bare)
    return aliases


def _interleave(*queues: list[SourceFile]) -> list[SourceFile]:
    """Returns the first file of each list, then the second of each, and so on, without repeats."""
    return [file for file in dict.fromkeys(chain.from_iterable(zip_longest(*queues))) if file]
