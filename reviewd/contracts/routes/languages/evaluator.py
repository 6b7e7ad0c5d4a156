"""The part of reading expressions that all languages share: variables, scopes, calls and bindings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.routes.facts import Fact, Invocation, Mount, Prefix, Route
from reviewd.contracts.routes.values import (
    CALLED_AT_ONCE,
    RETURNED,
    Binding,
    CallValue,
    Choice,
    Concat,
    Parameter,
    SourceSite,
    Value,
)
from reviewd.contracts.syntax import SourceText, ancestors, text_of

_BRANCHES = frozenset({"if_statement"})
_RETURNS = frozenset({"return_statement"})


class _Declaration(NamedTuple):
    kind: str
    """The name of its capture in `Evaluator.DECLARATIONS`."""
    name: Node
    value: Node | None


class Evaluator:
    """Gives the value of any expression in one file. A subclass has a method `on_TYPE` for each node that it knows."""

    DECLARATIONS: ClassVar[str]
    """A query. It captures a name as @variable, @definition, @parameter, @item (of a loop) or @imported, and may
    capture a @value: what is assigned, the parameter's default or type, or what the loop goes over."""
    CALLS: ClassVar[str] = ""
    """A query that captures each call as @call."""
    RETURNS: ClassVar[str] = ""
    """A query that captures what functions return as @value."""
    FUNCTIONS: ClassVar[frozenset[str]]
    CLASSES: ClassVar[frozenset[str]] = frozenset()
    """The nodes whose declarations are their members."""
    BLOCKS: ClassVar[frozenset[str]] = frozenset()
    """The other nodes that a variable may be local to."""
    LISTS: ClassVar[frozenset[str]] = frozenset()
    ROW_PATTERN: ClassVar[str] = ""
    """The node that takes a loop's item apart by position."""
    WRAPPERS: ClassVar[frozenset[str]] = frozenset()
    """The nodes that have the value of their first child, such as parentheses."""

    def __init__(self, source: SourceText) -> None:
        self.source = source
        self._values: dict[int, Value] = {}
        self._scopes: dict[int, Node] = {}
        self._functions_with_used_parameters: list[SourceSite] = []

    def value(self, node: Node | None) -> Value:
        if node is None:
            return None
        if node.id not in self._values:
            self._values[node.id] = None  # The value of a variable that is defined by itself.
            self._values[node.id] = self._evaluate(node)
        return self._values[node.id]

    def site(self, node: Node) -> SourceSite:
        is_code = node.type in self.FUNCTIONS or node.type in self.CLASSES
        return SourceSite(
            f"{node.start_byte}-{node.end_byte}", line_of(node.child_by_field_name("name") or node), is_code
        )

    def elements(self, node: Node | None) -> list[Node]:
        """Returns the items of a literal list, or of the list that a variable holds. Anything else is one item."""
        literal = self.assigned(node)
        if literal and literal.type in self.LISTS:
            return child_nodes(literal)
        return [node] if node else []

    def assigned(self, node: Node | None) -> Node | None:
        """Returns the expression that was assigned to a variable. Any other node is returned as it is."""
        declaration = self._declaration_of(node) if node and node.type == "identifier" else None
        found = declaration.value if declaration and declaration.kind == "variable" else node
        while found and found.type in self.WRAPPERS:
            found = self._unwrap(found)
        return found

    def arguments(self, call: Node) -> Mapping[int | str, Node]:
        """Returns a call's arguments, by position or keyword."""
        return dict(enumerate(child_nodes(call.child_by_field_name("arguments"))))

    def bindings(self) -> Iterator[Binding]:
        """Yields the names that other files can reach. Of two assignments or returns, the later comes first."""
        for name, declarations in self._declarations.items():
            for declaration in reversed(declarations):
                scope = self._scope_of(declaration)
                if scope.parent is None or scope.type in self.CLASSES:
                    yield Binding(self.site(scope).key if scope.parent else "", name, self._declared(declaration))
                defined = declaration.name.parent
                if declaration.kind == "definition" and defined and defined.type in self.CLASSES:
                    yield Binding(self.site(defined).key, RETURNED, self.site(defined))
        for match in reversed([*self.source.matches(self.RETURNS)] if self.RETURNS else []):
            if function := self.enclosing(match["value"], self.FUNCTIONS):
                yield Binding(self.site(function).key, RETURNED, self.value(match["value"]))
        for parameter in self._parameters_called_at_once():
            for key in (parameter.position, parameter.name):
                yield Binding(parameter.function.key, CALLED_AT_ONCE.format(key), parameter.name)

    def with_invocations(self, facts: Iterable[Fact], is_router: Callable[[Parameter], bool]) -> list[Fact]:
        """Adds the calls that pass on one of the facts' routers, or that supply a parameter which the facts use."""
        found = list(facts)
        # Values are not hashable, but the routes of one router share one object.
        routers = {id(router): router for fact in found for router in _routers_of(fact) if router}.values()
        functions = list(dict.fromkeys(self._functions_with_used_parameters))

        def carries_router(argument: Value) -> bool:
            return argument in routers or (isinstance(argument, Parameter) and is_router(argument))

        for match in self.source.matches(self.CALLS):
            call = self.value(match["call"])
            # The value of a method that returns its receiver is the receiver's call, which has its own match.
            if not isinstance(call, CallValue) or call.site != self.site(match["call"]):
                continue
            if call.callee in functions or any(map(carries_router, call.arguments.values())):
                found.append(Invocation(call))
        return found

    # What subclasses supply

    def imported(self, name: Node, source: Node | None) -> Value:
        """Returns what a name that was captured as @imported stands for."""
        raise NotImplementedError

    def undeclared(self, name: str) -> Value:
        """Returns what a name stands for that this file does not declare."""
        return None

    def parameter(self, name: Node, function: Node, fallback: Value) -> Value:
        listed = child_nodes(function.child_by_field_name("parameters"))
        position = sum(other.end_byte <= name.start_byte for other in listed)
        return Parameter(self.site(function), position, text_of(name), fallback)

    # What subclasses use

    def on_identifier(self, node: Node) -> Value:
        declaration = self._declaration_of(node)
        return self._declared(declaration) if declaration else self.undeclared(text_of(node))

    def on_binary_expression(self, node: Node) -> Value:
        if text_of(node.child_by_field_name("operator")) != "+":
            return None
        return Concat((self.field(node, "left"), self.field(node, "right")), self.site(node))

    def field(self, node: Node, name: str) -> Value:
        return self.value(node.child_by_field_name(name))

    def call(self, node: Node, callee: Value) -> CallValue:
        arguments = {key: self.value(argument) for key, argument in self.arguments(node).items()}
        return CallValue(callee, arguments, self.site(node))

    def choice(self, node: Node, options: Iterable[Node | None]) -> Value:
        values = tuple(map(self.value, options))
        return Choice(values, self.site(node)) if values else None

    def item(self, loop: Node, iterated: Node | None) -> Value:
        """Returns the value of a loop's variable. It is known only if the loop goes over a literal list."""
        items = self.elements(iterated)
        if (pattern := loop.parent) and pattern.type == self.ROW_PATTERN:
            # The names of `for prefix, router in ...` share one choice, so that they come from the same row.
            names, rows = child_nodes(pattern), map(self.elements, items)
            return self.choice(pattern, [row[names.index(loop)] for row in rows if len(row) == len(names)])
        return None if items == [iterated] else self.choice(loop, items)

    def formatted(self, texts: list[str], arguments: Iterable[Value]) -> Value:
        """Returns a format string's value, from the texts around its placeholders and the arguments for those."""
        values = iter(arguments)
        return Concat((texts[0], *(piece for text in texts[1:] for piece in (next(values, None), text))))

    def enclosing(self, node: Node, types: frozenset[str]) -> Node | None:
        return next((ancestor for ancestor in ancestors(node) if ancestor.type in types), None)

    def _parameters_called_at_once(self) -> Iterator[Parameter]:
        """Yields each parameter that its function calls in its own body, and neither returns, stores nor passes on."""
        calls: Counter[_Declaration] = Counter()
        for match in self.source.matches(self.CALLS) if self.CALLS else ():
            callee = match["call"].child_by_field_name("function")
            declaration = self._declaration_of(callee) if callee and callee.type == "identifier" else None
            if callee and declaration and declaration.kind == "parameter":
                is_direct = self.enclosing(callee, self.FUNCTIONS | _RETURNS) == self._scope_of(declaration)
                calls[declaration] += is_direct
        for declaration, count in calls.items():
            body = text_of(self._scope_of(declaration).child_by_field_name("body"))
            mentions = re.findall(rf"(?<![\w$]){re.escape(text_of(declaration.name))}(?![\w$])", body)
            if count == len(mentions) and isinstance(parameter := self._declared(declaration), Parameter):
                yield parameter

    def _evaluate(self, node: Node) -> Value:
        if node.type in self.WRAPPERS:
            return self.value(self._unwrap(node))
        if node.type in self.FUNCTIONS or node.type in self.CLASSES or node.type in self.LISTS:
            return self.site(node)
        method: Callable[[Node], Value] | None = getattr(self, f"on_{node.type}", None)
        return method(node) if method else None

    def _unwrap(self, node: Node) -> Node | None:
        return node.child_by_field_name("value") or next(iter(child_nodes(node)), None)

    def _declared(self, declaration: _Declaration) -> Value:
        kind, name, value = declaration
        match kind:
            case "definition" if name.parent:
                return self.site(name.parent)
            case "imported":
                return self.imported(name, value)
            case "item":
                return self.item(name, value)
            case "parameter" if function := self.enclosing(name, self.FUNCTIONS):
                self._functions_with_used_parameters.append(self.site(function))
                return self.parameter(name, function, self.value(value))
        return self.value(value)

    def _declaration_of(self, use: Node) -> _Declaration | None:
        """Returns the last declaration before a use, in the innermost scope that has one; or else a later one.

        An assignment in a branch that the use is not in counts only if there is no other: the other is the default.
        """
        visible = []
        for declaration in self._declarations.get(text_of(use), ()):
            scope = self._scope_of(declaration)
            is_own_value = declaration.value is not None and _contains(declaration.value, use)
            if _contains(scope, use) and not is_own_value:
                precedes = declaration.name.start_byte <= use.start_byte
                branch = self.enclosing(declaration.name, _BRANCHES)
                is_certain = branch is None or _contains(branch, use)
                visible.append(((precedes, is_certain, scope.start_byte, declaration.name.start_byte), declaration))
        return max(visible, key=lambda ranked: ranked[0])[1] if visible else None

    def _scope_of(self, declaration: _Declaration) -> Node:
        name = declaration.name
        if name.id not in self._scopes:
            start = name.parent if declaration.kind == "definition" and name.parent else name
            self._scopes[name.id] = (
                self.enclosing(start, self.FUNCTIONS | self.CLASSES | self.BLOCKS) or self.source.root
            )
        return self._scopes[name.id]

    @cached_property
    def _declarations(self) -> Mapping[str, list[_Declaration]]:
        found = defaultdict(list)
        for match in self.source.matches(self.DECLARATIONS):
            value = match.pop("value", None)
            for kind, name in match.items():
                found[self.declared_name(name)].append(_Declaration(kind, name, value))
        return found

    def declared_name(self, name: Node) -> str:
        return text_of(name)


def _contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _routers_of(fact: Fact) -> tuple[Value, ...]:
    if isinstance(fact, Mount):
        return fact.parent, fact.child
    return (fact.router,) if isinstance(fact, Route | Prefix) else ()
