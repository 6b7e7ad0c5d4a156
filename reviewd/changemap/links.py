"""Turns the sites in a file into links between symbols."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from reviewd.changemap.conformance import implemented_methods
from reviewd.changemap.facts import CALLED, SUPER, UNKNOWN, WITHIN, Expr, Site, is_name
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition, Instance, Value
from reviewd.records.changemap import EdgeKind, NodeKind


class Link(NamedTuple):
    """An edge between two definitions, at one commit."""

    source: Definition
    target: Definition
    kind: EdgeKind
    line: int
    """In the source's file; for a dispatch, in the target's."""
    named: Expr = UNKNOWN
    """How the source names the target."""
    entry: str | None = None
    is_idle: bool = False
    """It names a function and cannot make it run, as an export does."""
    receiver: Definition | None = None
    """The declared type of the object whose member it names, if the object may be of a subclass."""
    is_in_anonymous_class: bool = False

    @property
    def is_through_super(self) -> bool:
        return self.named[-2:-1] == (SUPER,)


class Linker:
    """Finds links. `focus` holds the ids of the symbols of interest: a call of a type goes to a constructor in it."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver

    def out_of(self, file: SourceFile, symbols: Iterable[int], focus: Container[str]) -> Iterator[Link]:
        """Yields the links from the symbols with these indexes."""
        for site in file.lookup.sites_in(symbols):
            yield from self.at(file, site, focus)

    def at(self, file: SourceFile, site: Site, focus: Container[str]) -> Iterator[Link]:
        """Yields the link to a site's target, and to each variable or getter that is read on the way to it."""
        source = Definition(file, site.symbol)
        is_call = site.kind is EdgeKind.CALL
        path_to_target = site.expr[:-1] if is_call else site.expr
        values = self.resolver.trace(file, site.expr)
        for length, value in enumerate(values[: len(path_to_target)], 1):
            named = site.expr[:length]
            is_target = length == len(path_to_target)
            receiver = self._receiver(source, named, values[:length])
            if is_target and is_call:
                if callee := self._callee(value, focus):
                    link = Link(source, callee, site.kind, site.line, named, receiver=receiver)
                    yield link._replace(is_in_anonymous_class=True) if site.is_in_anonymous_class else link
            elif isinstance(value, Definition) and is_target:
                is_idle = site.is_inert and value.symbol.kind is NodeKind.FUNCTION and not value.symbol.getter
                yield Link(source, value, site.kind, site.line, named, site.entry, is_idle, receiver)
            elif isinstance(value, Definition) and is_name(named[-1]) and _is_read(value):
                yield Link(source, value, EdgeKind.REFERENCE, site.line, named, receiver=receiver)

    def _receiver(self, source: Definition, named: Expr, values: Sequence[Value]) -> Definition | None:
        """Returns the type of the object whose member is the last value, unless that is `super` or newly made."""
        way = values[:-1]
        if not way or not is_name(named[-1]):
            return None
        if len(way) == 1 and named[0].startswith(WITHIN):
            return self.resolver.owner(source)
        held = self.resolver.dereference(way[-1])
        if not isinstance(held, Instance) or held.inherited:
            return None
        is_constructed = named[-2].startswith(CALLED) and way[-2] == held.type
        return None if is_constructed else held.type

    def dispatches_to(self, method: Definition) -> list[Link]:
        """Returns a link from each method that this one directly overrides or implements."""
        symbol = method.symbol
        is_method = symbol.kind is NodeKind.FUNCTION or symbol.promoted
        if not is_method or symbol.bare in method.file.language.constructors:
            return []
        owner = self.resolver.owner(method)
        if owner is None:
            return []
        if symbol.method_types:
            overridden = implemented_methods(self.resolver, owner, method)
        else:
            overridden = list(dict.fromkeys(self._overridden(owner, method)))
        return [Link(base, method, EdgeKind.DISPATCH, symbol.line) for base in overridden]

    def _overridden(self, owner: Definition, method: Definition) -> Iterator[Definition]:
        symbol = method.symbol
        call = CALLED + (str(symbol.arity[0]) if symbol.arity else "")
        for base_type in self.resolver.bases(owner):
            base = self.resolver.member(base_type if symbol.on_class else Instance(base_type), symbol.bare, call)
            if not isinstance(base, Definition) or base == method:
                continue
            if base.symbol.kind is NodeKind.FUNCTION and _has_overload_like(base, method):
                yield base

    def _callee(self, named: Value, focus: Container[str]) -> Definition | None:
        """Returns what a call runs. For an alias that is the function; for an object, the variable that holds it."""
        if isinstance(named, Definition) and named.symbol.promoted:
            return named  # It is a function at the other commit, where the same call leads to it.
        held = self.resolver.dereference(named)
        choices: list[Value | None] = [held, named]
        if isinstance(held, Instance):
            choices.append(self.resolver.member(held, held.type.file.language.call_member or "", CALLED))
        options = [choice for choice in choices if isinstance(choice, Definition)]
        if not options:
            return None
        constructors = self.resolver.constructors(options[0]) if options[0].symbol.kind is NodeKind.TYPE else ()
        return next((option for option in (*constructors, *options) if option.id in focus), options[0])


def _has_overload_like(base: Definition, method: Definition) -> bool:
    """Whether one of the base's overloads takes the same types as the method."""
    own_types = method.symbol.parameter_types
    if not own_types and not base.symbol.arity:
        return True
    for number in base.file.lookup.symbols_named(base.symbol.name):
        overload = base.file.facts.symbols[number]
        if len(overload.parameter_types) == len(own_types):
            pairs = zip(overload.parameter_types, own_types, strict=True)
            if all(declared in ("", own) for declared, own in pairs):
                return True
    return False


def _is_read(definition: Definition) -> bool:
    return definition.symbol.getter or definition.symbol.kind is NodeKind.VALUE
