"""Finds the users of symbols, among the files that hold their names."""

from collections.abc import Collection, Container, Iterator, Sequence
from itertools import chain, zip_longest

from reviewd.changemap.facts import EXPORTS, SYMBOL, Expr
from reviewd.changemap.links import Link, Linker
from reviewd.changemap.paths import nearness
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition
from reviewd.records.changemap import NodeKind

_FIRST_TESTS = 3


class UsageSearch:
    """Each search has a budget: the bytes of source that it may parse, for its candidates and for what they import."""

    def __init__(self, snapshot: Snapshot, linker: Linker) -> None:
        self._snapshot = snapshot
        self._linker = linker
        self.cut_short: dict[str, Definition] = {}
        """The symbols of which some possible users were not read."""

    def users(
        self, targets: Collection[Definition], budget: int, focus: Collection[str] = (), *, tests: bool = True
    ) -> Iterator[Link]:
        """The links into these symbols, and the dispatches out of them."""
        ids = {target.id for target in targets}
        focus = {*ids, *focus}
        queues = {target: self._candidates(target, tests=tests) for target in targets}
        sought = {name for target in targets for name in (target.symbol.bare, *_names(target))}
        renamed: dict[Definition, list[SourceFile]] = {}
        aliases = set()
        for file in self._affordable(queues, budget):
            yield from self._touching(file, sought, ids, focus)
            for target, alias in self._renamed(file, sought, ids):
                aliases.add(alias)
                renamed.setdefault(target, []).extend(self._mentioning(file, alias))
        for file in self._affordable(renamed, budget // 2):
            yield from self._touching(file, aliases, ids, focus)

    def _touching(self, file: SourceFile, sought: set[str], ids: set[str], focus: Container[str]) -> Iterator[Link]:
        yield from (link for link in self._links(file, sought, focus) if link.target.id in ids)
        yield from (link for link in self._dispatches(file, sought) if link.source.id in ids)

    def _renamed(self, file: SourceFile, sought: set[str], ids: set[str]) -> Iterator[tuple[Definition, str]]:
        """The new names under which a file passes a symbol on."""
        for alias, meanings in _offered(file).items():
            for expr in meanings:
                if alias not in sought and len(expr) > 1 and expr[-1] in sought:
                    found = self._linker.resolver.evaluate(file, expr)
                    if isinstance(found, Definition) and found.id in ids:
                        yield found, alias

    def _mentioning(self, home: SourceFile, name: str) -> Sequence[SourceFile]:
        return self._snapshot.files_mentioning(home.language, home.layout.mention(home.path, name))

    def _candidates(self, target: Definition, *, tests: bool) -> list[SourceFile]:
        """Likeliest first. A few tests show that a symbol is tested; the others matter less than its real users."""
        home, owner = target.file, _owner(target)
        files = dict.fromkeys(file for name in _names(target) for file in self._mentioning(home, name))
        if home.snapshot is self._snapshot:
            files[home] = None
        familiar = set(self._snapshot.files_mentioning(home.language, owner)) if owner else set()
        ranked = sorted(
            (file for file in files if tests or not file.test),
            key=lambda file: ((file not in familiar) + file.test, -nearness(file.path, home.path)),
        )
        return _in_turn(ranked, [file for file in ranked if file.test][:_FIRST_TESTS])

    def _affordable(self, queues: dict[Definition, list[SourceFile]], budget: int) -> Iterator[SourceFile]:
        """Symbols take turns, so that a common name cannot use up the share of a rare one."""
        blobs = self._snapshot.blobs
        limit, unread = blobs.bytes_parsed + budget, set()
        for file in _in_turn(*queues.values()):
            if blobs.bytes_parsed < limit or blobs.is_parsed(file):
                yield file
            else:
                unread.add(file)
        self.cut_short |= {target.id: target for target, files in queues.items() if not unread.isdisjoint(files)}

    def _links(self, file: SourceFile, sought: set[str], focus: Container[str]) -> Iterator[Link]:
        steps = sought | _aliases(file, sought)
        for site in file.facts.sites:
            if not steps.isdisjoint(site.expr):
                yield from self._linker.at(file, site, focus)

    def _dispatches(self, file: SourceFile, sought: set[str]) -> Iterator[Link]:
        for index, symbol in enumerate(file.facts.symbols):
            if symbol.bare in sought and (link := self._linker.overridden(Definition(file, index))):
                yield link


def _owner(target: Definition) -> str:
    return target.symbol.owner.rpartition(".")[2]


def _offered(file: SourceFile) -> dict[str, list[Expr]]:
    members = file.facts.members
    return members.get(EXPORTS, members.get("", {}))


def _names(target: Definition) -> list[str]:
    """What other files call a symbol: a constructor by its type, and anything by the aliases that its file gives."""
    facts, name = target.file.facts, target.symbol.bare
    itself = (f"{SYMBOL}{target.number}",)
    if name in target.file.language.constructors:
        name = _owner(target)
    elif not any(itself in meanings for members in facts.members.values() for meanings in members.values()):
        return []  # It is local to a function.
    own = {itself, (name,)}
    exported = [alias for alias, meanings in _offered(target.file).items() if own.intersection(meanings)]
    assigned = [other.bare for other in facts.symbols if other.kind is NodeKind.VALUE and other.type in own]
    return list(dict.fromkeys([name, *exported, *assigned]))


def _aliases(file: SourceFile, names: set[str]) -> set[str]:
    """The other steps by which a file may reach these names."""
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


def _in_turn(*queues: list[SourceFile]) -> list[SourceFile]:
    return [file for file in dict.fromkeys(chain.from_iterable(zip_longest(*queues))) if file]
