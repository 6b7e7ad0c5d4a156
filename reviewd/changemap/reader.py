"""The walk over a syntax tree that every language's reader shares: scopes, locals, and the recording of facts."""

import re
from collections import ChainMap, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, NamedTuple

from tree_sitter import Node, Tree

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
    symbol_expr,
    then,
)
from reviewd.records.changemap import EdgeKind, NodeKind

_POSSIBLE_TOKEN = re.compile(r"(?=[\w-]*[\dA-Z])[\w-]{20,}")


class Scope(NamedTuple):
    """The place in a file that is being read."""

    locals: ChainMap[str, Expr]
    symbol: int = FILE
    """The symbol that sites here belong to."""
    prefix: str = ""
    """The qualified name that new symbols go under."""
    local: bool = False
    """Whether new names are locals, and not members of the file or of a type."""
    type: Expr = UNKNOWN
    """The nearest enclosing type."""
    type_name: str = ""
    test: bool = False
    is_anonymous_class: bool = False


class SyntaxReader:
    """Reads one file's syntax tree into facts.

    A language's reader adds a method `on_<node type>(node)` for each kind of node that means something. The method
    for an expression returns its `Expr`. Each method visits its own children. Other nodes are walked through.
    """

    _handlers: ClassVar[dict[str, Callable[["SyntaxReader", Node], Expr | None]]]

    def __init_subclass__(cls) -> None:
        cls._handlers = {name.removeprefix("on_"): getattr(cls, name) for name in dir(cls) if name.startswith("on_")}

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.facts = FileFacts([], [], [], {}, {}, {})
        self.scope = Scope(ChainMap())
        self._shape_count = 0
        self._deferred: deque[tuple[Scope, Callable[[], object]]] = deque()

    def read(self, tree: Tree) -> FileFacts:
        """Returns the file's facts. Code that is nested too deeply to read counts as a syntax error."""
        broken = tree.root_node.has_error
        self.defer(lambda: self.visit(tree.root_node))
        while self._deferred:
            self.scope, work = self._deferred.popleft()
            try:
                work()
            except RecursionError:
                broken = True
        return self.facts._replace(broken=broken)

    # Walking

    def visit(self, *nodes: Node | None) -> None:
        """Records the facts in these nodes."""
        handlers = self._handlers
        stack = [node for node in reversed(nodes) if node]
        while stack:
            node = stack.pop()
            if handler := handlers.get(node.type):
                if expr := handler(self, node):
                    self.add_reference(expr, node)
            else:
                stack += node.named_children[::-1]

    def value(self, node: Node | None) -> Expr:
        """Visits an expression that is part of a longer one, and returns what it stands for."""
        if node is None:
            return UNKNOWN
        if handler := self._handlers.get(node.type):
            return handler(self, node) or UNKNOWN
        self.visit(*node.named_children)
        return UNKNOWN

    def use(self, node: Node | None) -> Expr:
        """Visits a whole expression, records a reference to what it stands for, and returns that."""
        expr = self.value(node)
        if node and expr:
            self.add_reference(expr, node)
        return expr

    def defer(self, work: Callable[[], object]) -> None:
        """Runs `work` in the present scope once the code around it is read, so a body sees names declared below it."""
        self._deferred.append((self.scope, work))

    def text(self, node: Node | None) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace") if node else ""

    def header(self, node: Node, body: Node | None) -> str:
        """Returns a declaration's signature: its text up to the body, on one line and without comments."""
        end = body.start_byte if body else node.end_byte
        pieces = []
        position = node.start_byte
        for comment in _comments_in_header(node, end):
            pieces.append(self.source[position : comment.start_byte])
            position = comment.end_byte
        pieces.append(self.source[position:end])
        words = b" ".join(pieces).decode(errors="replace").split()
        return " ".join(words).replace("( ", "(").replace(", )", ")").replace(" )", ")").rstrip(" :;{=")

    # Scopes

    def inside(self, index: int) -> AbstractContextManager[None]:
        """Enters the scope of a symbol's parameters, bases and body."""
        symbol = self.facts.symbols[index]
        scope = self.scope._replace(
            locals=self.scope.locals.new_child(), symbol=index, prefix=symbol.name, local=True, test=symbol.test
        )
        if symbol.kind is NodeKind.TYPE:
            scope = scope._replace(local=False, type=symbol_expr(index), type_name=symbol.name)
        return self.entering(scope._replace(is_anonymous_class=False))

    def extending(self, name: str, target: Expr) -> AbstractContextManager[None]:
        """Enters a scope whose members and bases are added to the type `target` from outside its declaration."""
        name = self._qualified(name)
        self.facts.extensions[name] = target
        return self.entering(self.scope._replace(prefix=name, local=False, type=target, type_name=name))

    def block(self) -> AbstractContextManager[None]:
        """Enters a scope whose locals end with it."""
        return self.entering(self.scope._replace(locals=self.scope.locals.new_child(), local=True))

    @contextmanager
    def entering(self, scope: Scope) -> Iterator[None]:
        outer = self.scope
        self.scope = scope
        try:
            yield
        finally:
            self.scope = outer

    # Names

    def lookup(self, name: str) -> Expr:
        """Returns the value of the local with this name, or else the name at the top of the file."""
        for names in self.scope.locals.maps:
            if name in names:
                return names[name]
        return (name,)

    def within(self, name: str) -> Expr:
        """Returns the expression for a bare name that may be a member of an enclosing type."""
        return (WITHIN + self.scope.type_name, name) if self.scope.type_name else (name,)

    def bind(self, name: str, expr: Expr) -> None:
        """Gives a name a meaning in the present scope."""
        if self.scope.local:
            self.scope.locals[name] = expr
        else:
            self._add_meaning(self.scope.prefix, name, expr, first=False)

    def add_field(self, name: str, expr: Expr, *, declared: bool = True) -> None:
        """Gives the nearest type a field. A declared type is preferred to one that only an assignment shows."""
        self._add_meaning(self.scope.type_name, name, expr, first=declared)

    def define(self, name: str, kind: NodeKind, node: Node, **details: Any) -> int:
        """Adds a symbol that spans `node`, binds its name, and returns its index. `details` are fields of `Symbol`."""
        index = len(self.facts.symbols)
        details["test"] = details.get("test") or self.scope.test
        self.facts.symbols.append(Symbol(self._qualified(name), kind, line_of(node), last_line_of(node), **details))
        self.bind(name, symbol_expr(index))
        return index

    def define_handler(self, entry: str, node: Node) -> int:
        """Adds a symbol for an anonymous function that serves an entry point, and names it after that."""
        with self.block():
            # A dot would read as the end of an owner's name. A token must not get into an id, which is never redacted.
            name = _POSSIBLE_TOKEN.sub("…", entry).replace(".", "·")
            return self.define(name, NodeKind.FUNCTION, node, entry=entry, private=True)

    def update_symbol(self, index: int, **details: Any) -> None:
        """Sets fields of a symbol that are known only once its body has been read."""
        self.facts.symbols[index] = self.facts.symbols[index]._replace(**details)

    def add_import(self, specifier: str, node: Node, names: tuple[str, ...] = (), *, types_only: bool = False) -> str:
        """Records an import, and returns the root that stands for its module."""
        self.facts.imports.append(Import(specifier, line_of(node), names, types_only, self.scope.test))
        return MODULE + specifier

    def add_wildcard(self, source: Expr) -> None:
        """Makes every name of a module or a type visible in this file."""
        self.facts.bases.setdefault("", []).append(source)

    def new_shape(self, *bases: Expr) -> Expr:
        """Returns a new value without a named type. It has the members added to it, and those its bases agree on."""
        self._shape_count += 1
        shape = (f"{SHAPE}#{self._shape_count}",)
        for base in bases:
            self.add_base(shape, base)
        return shape

    def tuple_of(self, items: list[Expr]) -> Expr:
        """Returns a shape whose members are the items' positions, or UNKNOWN if no item is known."""
        shape = self.new_shape() if any(items) else UNKNOWN
        for position, item in enumerate(items):
            if item:
                self.add_member(shape, str(position), item)
        return shape

    def add_member(self, shape: Expr, name: str, expr: Expr) -> None:
        self._add_meaning(shape[0].removeprefix(SHAPE), name, expr, first=False)

    def add_base(self, shape: Expr, base: Expr) -> None:
        """Lets a shape have the members of another value."""
        if base:
            self.facts.bases.setdefault(shape[0].removeprefix(SHAPE), []).append(base)

    # Sites

    def add_call(self, callee: Expr, node: Node, arguments: int | None = None) -> Expr:
        """Records a call, on the line where `node` (the callee) ends, and returns its result."""
        result = then(callee, CALLED if arguments is None else f"{CALLED}{arguments}")
        self._add_site(EdgeKind.CALL, result, node)
        return result

    def add_literal(self, type_: Expr, node: Node) -> Expr:
        """Records the making of a value as a call of its type that runs no code, and returns the value."""
        result = then(type_, CALLED)
        self._add_site(EdgeKind.CALL, result, node, is_inert=True)
        return result

    def add_reference(self, expr: Expr, node: Node, entry: str | None = None, *, is_inert: bool = False) -> None:
        """Records a use that is not a call, if the expression ends in a name."""
        if expr and (is_name(expr[-1]) or expr[-1].startswith(SYMBOL)):
            self._add_site(EdgeKind.REFERENCE, expr, node, entry, is_inert=is_inert)

    def add_supertype(self, base: Expr, node: Node) -> None:
        """Records that the nearest type extends or implements `base`."""
        if base:
            self.facts.bases.setdefault(self.scope.type_name, []).append(base)
            self._add_site(EdgeKind.INHERIT, base, node)

    def _add_site(
        self, kind: EdgeKind, expr: Expr, node: Node, entry: str | None = None, *, is_inert: bool = False
    ) -> None:
        if expr:
            line = node.end_point[0] + 1
            site = Site(self.scope.symbol, kind, expr, line, entry, (), is_inert, self.scope.is_anonymous_class)
            self.facts.sites.append(site)

    def _add_meaning(self, owner: str, name: str, expr: Expr, *, first: bool) -> None:
        meanings = self.facts.members.setdefault(owner, {}).setdefault(name, [])
        if expr and expr not in meanings:
            meanings.insert(0 if first else len(meanings), expr)

    def _qualified(self, name: str) -> str:
        return f"{self.scope.prefix}.{name}" if self.scope.prefix else name


def child_nodes(node: Node | None) -> list[Node]:
    """Returns a node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_child(node: Node | None) -> Node | None:
    """Returns a node's first named child that is not a comment."""
    return next(iter(child_nodes(node)), None)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def last_line_of(node: Node) -> int:
    """Returns the last line that has some of the node's text. A node may end with a line feed."""
    row, column = node.end_point
    return row + 1 if column else row


def _comments_in_header(node: Node, end: int) -> Iterator[Node]:
    """Yields the comments among a declaration's parameters, and between it and its body."""
    for child in node.named_children:
        if child.start_byte >= end:
            return
        yield from (part for part in (child, *child.named_children) if part.is_extra and part.end_byte <= end)
