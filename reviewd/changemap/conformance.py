"""Finds the interfaces that a method implements, in a language where a type satisfies one without saying so."""

import re
from collections.abc import Iterator

from reviewd.changemap.facts import CALLED
from reviewd.changemap.paths import nearness
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.values import Definition
from reviewd.records.changemap import NodeKind

_INTERFACE = re.compile(rb"interface(?<!\winterface)\s*\{\s*[^\s}]")
"""Most files with that word only have the type `interface{}`. A leading `\\b` would be far slower."""
_MAX_FILES_READ = 60
_MAX_FILES = 12
_MAX_INTERFACES = 4


def implemented_methods(resolver: Resolver, owner: Definition, method: Definition) -> list[Definition]:
    """Returns the same method in each of the nearest interfaces whose methods `owner` all has."""
    if owner.symbol.structural:
        return []
    found = []
    for declared in _with_same_signature(method):
        interface = resolver.owner(declared)
        if interface and interface.symbol.structural and _satisfies(resolver, owner, interface):
            found.append(declared)
        if len(found) == _MAX_INTERFACES:
            break
    return found


def _with_same_signature(method: Definition) -> Iterator[Definition]:
    """Yields the methods with this name and these types in the nearest files that declare an interface."""
    home, symbol = method.file, method.symbol
    mentioning = home.snapshot.files_mentioning(home.language, symbol.bare)
    files = [file for file in mentioning if file.mentions("interface") and (home.test or not file.test)]
    files.sort(key=lambda file: (file is not home, -nearness(file.path, home.path)))
    files = files[:_MAX_FILES_READ]
    contents = home.snapshot.blobs.contents([file.blob for file in files])
    declaring = [file for file, content in zip(files, contents, strict=True) if _INTERFACE.search(content)]
    for file in declaring[:_MAX_FILES]:
        for number in file.lookup.interface_members(symbol.bare):
            if file.facts.symbols[number].method_types == symbol.method_types:
                yield Definition(file, number)


def _satisfies(resolver: Resolver, type_: Definition, interface: Definition) -> bool:
    for embedded in resolver.lineage(interface):
        for number in embedded.file.lookup.symbols_in(embedded.symbol.name):
            required = embedded.file.facts.symbols[number]
            if required.kind is NodeKind.FUNCTION:
                found = resolver.member(type_, required.bare, CALLED)
                if not isinstance(found, Definition) or found.symbol.method_types != required.method_types:
                    return False
    return True
