"""Finds the interfaces that a method implements, in a language where a type satisfies one without saying so."""

import re
from collections.abc import Iterator
from posixpath import dirname

from reviewd.changemap.facts import CALLED, MODULE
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
            required = Definition(embedded.file, number)
            if required.symbol.kind is NodeKind.FUNCTION:
                found = resolver.member(type_, required.symbol.bare, CALLED)
                if not isinstance(found, Definition) or not _have_same_types(resolver, found, required):
                    return False
    return True


def _have_same_types(resolver: Resolver, one: Definition, other: Definition) -> bool:
    """Whether two methods' types are spelled alike, and no two of one name are known to be of different packages."""
    if one.symbol.method_types != other.symbol.method_types:
        return False
    pairs = zip(_packages_of_types(resolver, one), _packages_of_types(resolver, other), strict=False)
    return all(mine == theirs or None in (mine, theirs) for mine, theirs in pairs)


def _packages_of_types(resolver: Resolver, method: Definition) -> Iterator[str | None]:
    """Yields the folder or the import path of each type in a signature, or None where neither is known."""
    for expr in method.symbol.named_types:
        type_ = resolver.dereference(resolver.evaluate(method.file, expr))
        if isinstance(type_, Definition):
            yield dirname(type_.file.path)
        else:
            is_library = expr and expr[0].startswith(MODULE) and not resolver.trace(method.file, expr)
            yield expr[0] if is_library else None
