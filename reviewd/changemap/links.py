"""The edges that a file's sites make."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from reviewd.changemap.conformance import satisfied
from reviewd.changemap.facts import CALLED, UNKNOWN, Expr, Site, is_name
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition, Instance, Value
from reviewd.records.changemap import EdgeKind, NodeKind


class Link(NamedTuple):
    source: Definition
    target: Definition
    kind: EdgeKind
    line: int
    """In the source's file; for a dispatch, in the target's."""
    named: Expr = UNKNOWN
    """How the source names the target."""
    entry: str | None = None


class Linker:
    """`focus` holds the ids of the symbols that matter: a call of a type goes to its constructor if that is one."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    def out_of(self, file: SourceFile, symbols: Container[int], focus: Container[str]) -> Iterator[Link]:
        for site in file.facts.sites:
            if site.symbol in symbols:
                yield from self.at(file, site, focus)

    def at(self, file: SourceFile, site: Site, focus: Container[str]) -> Iterator[Link]:
        source = Definition(file, site.symbol)
        values = self.resolver.trace(file, site.expr)
        last = len(site.expr) - 1 - (site.kind is EdgeKind.CALL)
        for position, value in enumerate(values[: last + 1]):
            named = site.expr[: position + 1]
            if position == last and site.kind is EdgeKind.CALL:
                if target := self._callee(value, focus):
                    yield Link(source, target, site.kind, site.line, named)
            elif isinstance(value, Definition) and position == last:
                yield Link(source, value, site.kind, site.line, named, site.entry)
            elif isinstance(value, Definition) and is_name(named[-1]) and _is_read(value):
                yield Link(source, value, EdgeKind.REFERENCE, site.line, named)

    def overridden(self, method: Definition) -> Link | None:
        """The dispatch from the nearest method that this one overrides."""
        symbol = method.symbol
        if symbol.kind is not NodeKind.FUNCTION or symbol.bare in method.file.language.constructors:
            return None
        owner = self.resolver.owner(method)
        if owner and symbol.contract:
            wanted = satisfied(self.resolver, owner, method)
            return Link(wanted, method, EdgeKind.DISPATCH, symbol.line) if wanted else None
        call = CALLED + (str(symbol.arity[0]) if symbol.arity else "")
        base = self.resolver.member(Instance(owner, inherited=True), symbol.bare, call) if owner else None
        if isinstance(base, Definition) and base.symbol.kind is NodeKind.FUNCTION and _fits(base, method):
            return Link(base, method, EdgeKind.DISPATCH, symbol.line)
        return None

    def _callee(self, named: Value, focus: Container[str]) -> Definition | None:
        """A call of an alias goes to the function; a call of an object, to the variable that holds it."""
        held = self.resolver.settle(named)
        choices: list[Value | None] = [held, named]
        if isinstance(held, Instance):
            choices.append(self.resolver.member(held, held.type.file.language.call_member or "", CALLED))
        options = [each for each in choices if isinstance(each, Definition)]
        if not options:
            return None
        constructors = self.resolver.constructors(options[0]) if options[0].symbol.kind is NodeKind.TYPE else ()
        return next((each for each in (*constructors, *options) if each.id in focus), options[0])


def _fits(base: Definition, method: Definition) -> bool:
    """Whether the method takes the same types as one of the base's overloads."""
    given = method.symbol.takes
    overloads = (each.takes for each in base.file.facts.symbols if each.name == base.symbol.name)
    alike = (zip(takes, given, strict=True) for takes in overloads if len(takes) == len(given))
    return any(all(wanted in ("", own) for wanted, own in pairs) for pairs in alike)


def _is_read(definition: Definition) -> bool:
    return definition.symbol.getter or definition.symbol.kind is NodeKind.VALUE
