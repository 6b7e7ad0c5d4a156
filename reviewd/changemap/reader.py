"""The walk over a syntax tree that every language's reader shares: scopes, locals, and the recording of facts."""

import re
from collections import ChainMap, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node

from reviewd.changemap.facts import (
    CALLED,
    FILE,
    MODULE,
    SHAPE,
    SYMBOL,
    UNKNOWN,
    WITHIN,
    Expr,
    FileFacts,
    Import,
    Site,
    Symbol,
    is_name,
    then,
)
from reviewd.records.changemap import EdgeKind, NodeKind

_TOKEN = re.compile(r"(?=[\w-]*[\dA-Z])[\w-]{20,}")


class Scope(NamedTuple):
    locals: ChainMap[str, Expr]
    symbol: int = FILE
    """The symbol that sites here belong to."""
    prefix: str = ""
    """The qualified name that new symbols go under."""
    local: bool = False
    """Whether new names are locals, and not members of the file or of a type."""
    type: Expr = UNKNOWN
    """The nearest type around."""
    type_name: str = ""
    test: bool = False


class SyntaxReader:
    """A language's reader adds a method `on_<node type>(node)` for each kind of node that means something.

    One for an expression returns its `Expr`. Each sees to its own children; other nodes are walked through.
    """

    _handlers: ClassVar[dict[str, Callable[["SyntaxReader", Node], Expr | None]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {name.removeprefix("on_"): getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.facts = FileFacts([], [], [], {}, {}, {})
        self.scope = Scope(ChainMap())
        self._seen: set[tuple[int, Expr, str | None]] = set()
        self._shapes = 0
        self._later: deque[tuple[Scope, Callable[[], object]]] = deque()

    def read(self, root: Node) -> FileFacts:
        broken = root.has_error
        self.later(lambda: self.visit(root))
        while self._later:
            self.scope, work = self._later.popleft()
            try:
                work()
            except RecursionError:
                broken = True
        return self.facts._replace(broken=broken)

    # Walking

    def visit(self, *nodes: Node | None) -> None:
        """Record all that these nodes hold."""
        stack, handlers = [node for node in reversed(nodes) if node], self._handlers
        while stack:
            node = stack.pop()
            if handler := handlers.get(node.type):
                if expr := handler(self, node):
                    self.refer(expr, node)
            else:
                stack += node.named_children[::-1]

    def value(self, node: Node | None) -> Expr:
        """Visit an expression that is part of a longer one, and return what it stands for."""
        if node is None:
            return UNKNOWN
        if handler := self._handlers.get(node.type):
            return handler(self, node) or UNKNOWN
        self.visit(*node.named_children)
        return UNKNOWN

    def use(self, node: Node | None) -> Expr:
        """Visit a whole expression, and return what it stands for."""
        expr = self.value(node)
        if node and expr:
            self.refer(expr, node)
        return expr

    def later(self, work: Callable[[], object]) -> None:
        """Do this in the present scope once the code around it has been read: a body sees names declared below it."""
        self._later.append((self.scope, work))

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def header(self, node: Node, body: Node | None) -> str:
        """A declaration up to its body, on one line and without comments: its signature."""
        end = body.start_byte if body else node.end_byte
        pieces, position = [], node.start_byte
        for comment in _comments(node, end):
            pieces.append(self.source[position : comment.start_byte])
            position = comment.end_byte
        text = " ".join(b" ".join([*pieces, self.source[position:end]]).decode(errors="replace").split())
        return text.replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" :;{=")

    # Scopes

    def inside(self, index: int) -> AbstractContextManager[None]:
        """Read a symbol's parameters, bases and body."""
        symbol = self.facts.symbols[index]
        scope = self.scope._replace(
            locals=self.scope.locals.new_child(), symbol=index, prefix=symbol.name, local=True, test=symbol.test
        )
        if symbol.kind is NodeKind.TYPE:
            scope = scope._replace(local=False, type=(f"{SYMBOL}{index}",), type_name=symbol.name)
        return self.entering(scope)

    def extending(self, name: str, target: Expr) -> AbstractContextManager[None]:
        """Read members and bases that are added to the type `target` from outside its declaration."""
        name = self._qualified(name)
        self.facts.extensions[name] = target
        return self.entering(self.scope._replace(prefix=name, local=False, type=target, type_name=name))

    def block(self) -> AbstractContextManager[None]:
        """Read code whose locals end with it."""
        return self.entering(self.scope._replace(locals=self.scope.locals.new_child(), local=True))

    @contextmanager
    def entering(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    # Names

    def lookup(self, name: str) -> Expr:
        for names in self.scope.locals.maps:
            if name in names:
                return names[name]
        return (name,)

    def within(self, name: str) -> Expr:
        """A bare name that may be a member of a type around it."""
        return (WITHIN + self.scope.type_name, name) if self.scope.type_name else (name,)

    def bind(self, name: str, expr: Expr) -> None:
        """Give a name a meaning in the present scope."""
        if self.scope.local:
            self.scope.locals[name] = expr
        else:
            self._member(self.scope.prefix, name, expr, first=False)

    def field(self, name: str, expr: Expr, *, declared: bool = True) -> None:
        """Give the nearest type a field. A declared type goes before one that is only evident from an assignment."""
        self._member(self.scope.type_name, name, expr, first=declared)

    def define(self, name: str, kind: NodeKind, node: Node, **details: Any) -> int:
        """Add a symbol that spans `node`, bind its name, and return its index. `details` are fields of `Symbol`."""
        index = len(self.facts.symbols)
        last_row, last_column = node.end_point
        details["test"] = details.get("test") or self.scope.test
        symbol = Symbol(self._qualified(name), kind, line_of(node), last_row + (last_column > 0), **details)
        self.facts.symbols.append(symbol)
        self.bind(name, (f"{SYMBOL}{index}",))
        return index

    def handler(self, entry: str, node: Node) -> int:
        """Add a symbol for a function that has no name but the entry point which it serves."""
        with self.block():
            # A dot would read as the end of an owner's name. A token must not get into an id, which is never redacted.
            name = _TOKEN.sub("…", entry).replace(".", "·")
            return self.define(name, NodeKind.FUNCTION, node, entry=entry, private=True)

    def amend(self, index: int, **details: Any) -> None:
        """Set fields of a symbol that are known only once its body has been read."""
        self.facts.symbols[index] = self.facts.symbols[index]._replace(**details)

    def imports(self, specifier: str, node: Node, names: tuple[str, ...] = (), *, types_only: bool = False) -> str:
        """Record a dependency, and return the root that stands for its module."""
        self.facts.imports.append(Import(specifier, line_of(node), names, types_only, self.scope.test))
        return MODULE + specifier

    def wildcard(self, source: Expr) -> None:
        self.facts.bases.setdefault("", []).append(source)

    def shape(self, *bases: Expr) -> Expr:
        """A new value without a named type. It has the members that it is given, and those its bases agree on."""
        self._shapes += 1
        shape = (f"{SHAPE}#{self._shapes}",)
        for base in bases:
            self.merge(shape, base)
        return shape

    def tuple_of(self, items: list[Expr]) -> Expr:
        """Its members are its positions. Only one that holds something known is worth a shape."""
        shape = self.shape() if any(items) else UNKNOWN
        for position, item in enumerate(items):
            if item:
                self.give(shape, str(position), item)
        return shape

    def give(self, shape: Expr, name: str, expr: Expr) -> None:
        self._member(shape[0].removeprefix(SHAPE), name, expr, first=False)

    def merge(self, shape: Expr, base: Expr) -> None:
        if base:
            self.facts.bases.setdefault(shape[0].removeprefix(SHAPE), []).append(base)

    # Sites

    def call(self, callee: Expr, node: Node, arguments: int | None = None) -> Expr:
        """Record a call, on the line where `node` (the callee) ends, and return its result."""
        result = then(callee, CALLED if arguments is None else f"{CALLED}{arguments}")
        self._site(EdgeKind.CALL, result, node)
        return result

    def refer(self, expr: Expr, node: Node, entry: str | None = None) -> None:
        if expr and (is_name(expr[-1]) or expr[-1].startswith(SYMBOL)):
            self._site(EdgeKind.REFERENCE, expr, node, entry)

    def inherit(self, base: Expr, node: Node) -> None:
        if base:
            self.facts.bases.setdefault(self.scope.type_name, []).append(base)
            self._site(EdgeKind.INHERIT, base, node)

    def _site(self, kind: EdgeKind, expr: Expr, node: Node, entry: str | None = None) -> None:
        if expr and (key := (self.scope.symbol, expr, entry)) not in self._seen:
            self._seen.add(key)
            self.facts.sites.append(Site(self.scope.symbol, kind, expr, node.end_point[0] + 1, entry))

    def _member(self, owner: str, name: str, expr: Expr, *, first: bool) -> None:
        meanings = self.facts.members.setdefault(owner, {}).setdefault(name, [])
        if expr and expr not in meanings:
            meanings.insert(0 if first else len(meanings), expr)

    def _qualified(self, name: str) -> str:
        return f"{self.scope.prefix}.{name}" if self.scope.prefix else name


def parts(node: Node | None) -> list[Node]:
    """Its named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def _comments(node: Node, end: int) -> Iterator[Node]:
    """Those among a declaration's parameters, and between it and its body."""
    for child in node.named_children:
        if child.start_byte >= end:
            return
        yield from (part for part in (child, *child.named_children) if part.is_extra and part.end_byte <= end)
