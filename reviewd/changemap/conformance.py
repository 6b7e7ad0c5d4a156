"""Which interface a method implements, in a language where a type satisfies one without saying so."""

from collections.abc import Iterator

from reviewd.changemap.facts import CALLED
from reviewd.changemap.paths import nearness
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.values import Definition
from reviewd.records.changemap import NodeKind

_FILES = 12


def satisfied(resolver: Resolver, owner: Definition, method: Definition) -> Definition | None:
    """The same method in the nearest interface of which `owner` has every one."""
    if owner.symbol.structural:
        return None
    for wanted in _alike(method):
        interface = resolver.owner(wanted)
        if interface and interface.symbol.structural:
            required = (each for type_ in resolver.lineage(interface) for each in _methods(type_))
            if all(_provides(resolver, owner, each) for each in required):
                return wanted
    return None


def _alike(method: Definition) -> Iterator[Definition]:
    home, symbol = method.file, method.symbol
    files = [file for file in home.snapshot.files_mentioning(home.language, symbol.bare) if file.mentions("interface")]
    files.sort(key=lambda file: (file is not home, -nearness(file.path, home.path)))
    for file in [file for file in files if home.test or not file.test][:_FILES]:
        for number, other in enumerate(file.facts.symbols):
            if (other.bare, other.contract) == (symbol.bare, symbol.contract):
                yield Definition(file, number)


def _methods(interface: Definition) -> Iterator[Definition]:
    for number, symbol in enumerate(interface.file.facts.symbols):
        if symbol.owner == interface.symbol.name and symbol.kind is NodeKind.FUNCTION:
            yield Definition(interface.file, number)


def _provides(resolver: Resolver, type_: Definition, wanted: Definition) -> bool:
    found = resolver.member(type_, wanted.symbol.bare, CALLED)
    return isinstance(found, Definition) and found.symbol.contract == wanted.symbol.contract
