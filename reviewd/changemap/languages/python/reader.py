"""Reads Python's statements: what they declare and bind."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from reviewd.changemap.facts import CALLED, FILE, INSTANCE, ITEM, MANY, MODULE, RECEIVER, UNKNOWN, Expr, then
from reviewd.changemap.languages.python.entries import decorated_entry
from reviewd.changemap.languages.python.expressions import PythonExpressionReader
from reviewd.changemap.languages.python.layout import FIXTURES
from reviewd.changemap.reader import child_nodes
from reviewd.records.changemap import NodeKind

_GETTER = re.compile(r"@[\w.]*(property|\.setter|\.getter|\.deleter)\b")
_FIXTURE = re.compile(r"@[\w.]*fixture\b")
_MAIN = re.compile(r"""__name__\s*==\s*["']__main__["']""")
_CLASS_METHODS = {"__new__", "__init_subclass__", "__class_getitem__"}


class PythonReader(PythonExpressionReader):
    """Reads a Python file."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self._types_only = False
        self._returned: set[Expr] = set()
        self._yielded: set[Expr] = set()
        self._declared: set[tuple[int, str]] = set()

    # Imports

    def on_import_statement(self, node: Node) -> None:
        for name, alias in self._imported(node):
            root = self.add_import(name, node, types_only=self._types_only)
            package = name.partition(".")[0]
            self.bind(alias or package, (root if alias else MODULE + package,))

    def on_import_from_statement(self, node: Node) -> None:
        imported = self._imported(node)
        specifier = self.text(node.child_by_field_name("module_name")).replace(" ", "")
        names = tuple(name for name, _ in imported) or ("*",)
        root = self.add_import(specifier, node, names, types_only=self._types_only)
        for name, alias in imported:
            self.bind(alias or name, (root, name))
        if not imported:
            self.add_wildcard((root,))

    def _imported(self, node: Node) -> list[tuple[str, str]]:
        """Returns each imported name with its alias, which may be empty."""
        parts = (self.text(child).split() for child in node.children_by_field_name("name"))
        return [(words[0], words[-1] if len(words) > 1 else "") for words in parts if words]

    # Definitions

    def on_decorated_definition(self, node: Node) -> None:
        decorators = [child for child in node.named_children if child.type == "decorator"]
        if definition := node.child_by_field_name("definition"):
            read = self.on_class_definition if definition.type == "class_definition" else self.on_function_definition
            read(definition, node, decorators)

    def on_class_definition(self, node: Node, whole: Node | None = None, decorators: Sequence[Node] = ()) -> None:
        listed = node.child_by_field_name("superclasses")
        bases = [
            (self.value(base.child(0) if base.type == "subscript" else base), base)
            for base in (listed.named_children if listed else ())
            if base.type != "keyword_argument"
        ]
        with self.inside(self._define(NodeKind.TYPE, node, whole or node, decorators)):
            for expr, base in bases:
                self.add_supertype(expr, base)
            self.visit(node.child_by_field_name("body"))

    def on_function_definition(self, node: Node, whole: Node | None = None, decorators: Sequence[Node] = ()) -> None:
        name = self.text(node.child_by_field_name("name"))
        decorator_text = "\n".join(map(self.text, decorators))
        receiver = UNKNOWN
        if not self.scope.local and "@staticmethod" not in decorator_text:
            on_class = "@classmethod" in decorator_text or name in _CLASS_METHODS
            receiver = self.scope.type if on_class else then(self.scope.type, INSTANCE)
        fixture = bool(_FIXTURE.search(decorator_text))
        index = self._define(NodeKind.FUNCTION, node, whole or node, decorators)
        with self.inside(index):
            self._parameters(node, receiver, fixtures=fixture or name.startswith("test"))
            self.update_symbol(index, getter=bool(_GETTER.search(decorator_text)))
            self.defer(lambda: self._body(node, receiver, fixture=fixture))

    def _define(self, kind: NodeKind, node: Node, whole: Node, decorators: Sequence[Node]) -> int:
        name = self.text(node.child_by_field_name("name"))
        found = (decorated_entry(self.text(decorator), name, self.facts.imports) for decorator in decorators)
        entries = list(filter(None, found))
        if name == "main" and self.scope.symbol == FILE:
            entries.append("main")
        private = self.scope.local or (name.startswith("_") and name not in ("__init__", "__new__", "__call__"))
        signature = self.header(node, node.child_by_field_name("body"))
        index = self.define(name, kind, whole, signature=signature, entry=next(iter(entries), None), private=private)
        with self.entering(self.scope._replace(symbol=index)):
            for decorator in decorators:
                for expression in child_nodes(decorator):
                    if (applied := self.value(expression)) and expression.type != "call":
                        self.add_call(applied, expression)
        return index

    def _parameters(self, function: Node, receiver: Expr, *, fixtures: bool = False) -> None:
        """Binds the parameters. With `fixtures`, one without an annotation is a pytest fixture."""
        bound = {}
        for position, node in enumerate(child_nodes(function.child_by_field_name("parameters"))):
            name = self.text(node.named_child(0) if node.type.endswith("parameter") else node)
            self.visit(node.child_by_field_name("value"))
            expr = self.annotated(annotation := node.child_by_field_name("type"))
            if name.startswith("*"):
                expr = then(expr, MANY)
            elif position == 0 and receiver:
                expr = receiver
            elif annotation:
                self._declared.add((self.scope.symbol, name))
            elif fixtures:
                expr = (MODULE + FIXTURES, name, CALLED)
            bound[name.lstrip("*")] = then(self.scope.type, INSTANCE) if expr == (RECEIVER,) else expr
        self.scope.locals.update(bound)

    def _body(self, function: Node, receiver: Expr, *, fixture: bool) -> None:
        """Reads a function's body. Without an annotation, its type is known only if all its returns agree."""
        declared = self.annotated(annotation := function.child_by_field_name("return_type"))
        self._returned = set()
        self._yielded = set()
        self.visit(function.child_by_field_name("body"))
        results = {then(item, MANY) for item in self._yielded} or self._returned
        evident = results.pop() if len(results) == 1 else UNKNOWN
        result = declared if annotation else evident
        if receiver and evident == receiver:
            result = (RECEIVER,)
        self.update_symbol(self.scope.symbol, type=then(result, ITEM) if fixture and self._yielded else result)

    def on_return_statement(self, node: Node) -> None:
        self._returned.update(self.use(child) for child in node.named_children if child.type != "none")

    def on_yield(self, node: Node) -> None:
        self._yielded.update([self.use(child) for child in node.named_children] or [UNKNOWN])

    def on_lambda(self, node: Node) -> None:
        with self.block():
            self._parameters(node, UNKNOWN)
            self.visit(node.child_by_field_name("body"))

    # Bindings

    def on_assignment(self, node: Node) -> Expr:
        target = node.child(0)
        if self.scope.symbol != FILE or self.scope.local or target.type != "identifier":
            return self._assignment(node, target)
        if (name := self.text(target)).endswith("__"):
            return UNKNOWN
        index = self.define(name, NodeKind.VALUE, node, private=name.startswith("_"))
        with self.entering(self.scope._replace(symbol=index)):
            value = self.use(node.child_by_field_name("right"))
            annotation = node.child_by_field_name("type")
            declared = UNKNOWN if self.text(annotation).endswith(("TypeAlias", "Final")) else self.annotated(annotation)
        self.update_symbol(index, type=declared or value)
        return UNKNOWN

    def _assignment(self, node: Node, target: Node) -> Expr:
        value = self.use(node.child_by_field_name("right"))
        declared = self.annotated(node.child_by_field_name("type"))
        self._assign(target, declared or value, declared=bool(declared))
        return value

    def _assign(self, target: Node | None, value: Expr, *, declared: bool = False) -> None:
        if target is None:
            return
        if target.type == "identifier":
            self._assign_name(self.text(target), value, declared=declared)
        elif target.type == "attribute":
            owner = self.use(target.child(0))
            if owner and owner in (self.scope.type, then(self.scope.type, INSTANCE)):
                self.add_field(self.text(target.child_by_field_name("attribute")), value, declared=declared)
        elif target.type == "subscript":
            self.visit(target)
        elif target.type == "as_pattern_target":
            self._assign(target.named_child(0), value)
        else:
            starred = "*" in self.text(target)
            for position, part in enumerate(child_nodes(target)):
                self._assign(part, UNKNOWN if starred else then(value, str(position)))

    def _assign_name(self, name: str, value: Expr, *, declared: bool) -> None:
        """A name keeps its declared type when it is given a value of which nothing is known."""
        if declared:
            self._declared.add((self.scope.symbol, name))
        if value or (self.scope.symbol, name) not in self._declared:
            self.bind(name, value)

    def on_named_expression(self, node: Node) -> Expr:
        value = self.use(node.child_by_field_name("value"))
        self._assign(node.child_by_field_name("name"), value)
        return value

    def on_for_statement(self, node: Node) -> None:
        self._assign(node.child_by_field_name("left"), then(self.use(node.child_by_field_name("right")), ITEM))
        self.visit(node.child_by_field_name("body"), node.child_by_field_name("alternative"))

    on_for_in_clause = on_for_statement

    def on_list_comprehension(self, node: Node) -> Expr:
        body = node.child_by_field_name("body")
        with self.block():
            self.visit(*(clause for clause in node.named_children if clause != body))
            return then(self.use(body), MANY)

    on_set_comprehension = on_dictionary_comprehension = on_generator_expression = on_list_comprehension

    def on_as_pattern(self, node: Node) -> None:
        value = self.use(node.child(0))
        place = node.parent.type if node.parent else ""
        steps = (INSTANCE,) if place == "except_clause" else ("__enter__", CALLED)
        self._assign(node.child_by_field_name("alias") or node.children[-1], then(value, *steps))

    def on_dotted_name(self, node: Node) -> Expr:
        """In a `case`, a lone name captures, unless it names a class."""
        first, *rest = self.text(node).split(".")
        if rest or (node.parent and node.parent.type == "class_pattern"):
            return then(self.lookup(first), *rest)
        self.bind(first, UNKNOWN)
        return UNKNOWN

    def on_if_statement(self, node: Node) -> None:
        condition = node.child_by_field_name("condition")
        test = self.text(condition)
        if self.scope.symbol == FILE and _MAIN.fullmatch(test):
            self.facts = self.facts._replace(entry="main")
        self.visit(condition)
        outer = self._types_only
        self._types_only = self._types_only or test.split(".")[-1] == "TYPE_CHECKING"
        self._narrowed(test, node.child_by_field_name("consequence"))
        self._types_only = outer
        self.visit(*node.children_by_field_name("alternative"))

    on_elif_clause = on_if_statement

    def _narrowed(self, test: str, block: Node | None) -> None:
        """Reads a block in which `isinstance` may have shown a local's class."""
        check = re.match(r"isinstance\((\w+), ([\w.]+)\)(?!.*\bor\b)", test)
        if not check or not self.scope.local:
            return self.visit(block)
        name = check[1]
        first, *rest = check[2].split(".")
        before = self.lookup(name)
        self.bind(name, then(self.lookup(first), *rest, INSTANCE))
        self.visit(block)
        return self.bind(name, before)
