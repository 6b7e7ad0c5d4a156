"""Rust's expressions. Routers are built by chains of methods, so a method's call stands for its receiver."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.languages.evaluator import Evaluator
from reviewd.contracts.routes.values import INHERITED, THIS_FILE, Binding, ImportedModule, Member, SourceSite, Value
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of

PATHS = r"\.rs$"

_TEST_ATTRIBUTE = re.compile(r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*test\b)")


class RustEvaluator(Evaluator):
    DECLARATIONS = """
    (let_declaration pattern: (identifier) @variable value: (_) @value)
    (const_item name: (_) @variable value: (_) @value)
    (static_item name: (_) @variable value: (_) @value)
    (function_item name: (_) @definition)
    (mod_item name: (_) @definition body: (_))
    (parameter pattern: (identifier) @parameter type: (_) @value)
    (closure_parameters (identifier) @parameter)
    (use_list [(identifier) @imported (scoped_identifier name: (_) @imported)])
    (use_declaration argument: (scoped_identifier name: (_) @imported))
    (scoped_use_list path: [(identifier) @imported (scoped_identifier name: (_) @imported)] list: (use_list (self)))
    (use_as_clause alias: (_) @imported)
    """
    CALLS = "(call_expression) @call"
    RETURNS = """
    (function_item body: (block (_expression) @value .))
    (closure_expression body: (_) @value)
    (return_expression (_) @value)
    """
    FUNCTIONS = frozenset({"function_item", "closure_expression"})
    CLASSES = frozenset({"mod_item"})
    BLOCKS = frozenset({"block", "impl_item"})
    WRAPPERS = frozenset({"parenthesized_expression", "reference_expression", "try_expression", "await_expression"})

    def bindings(self) -> Iterator[Binding]:
        yield from super().bindings()
        for match in self.source.matches("(use_wildcard (_) @path)"):
            if self.enclosing(match["path"], self.CLASSES) is None:
                yield Binding("", INHERITED, ImportedModule("::".join(_used_path(match["path"]))))

    def imported(self, name: Node, source: Node | None) -> Value:
        return _item(_used_path(name))

    def undeclared(self, name: str) -> Value:
        return Member(THIS_FILE, name)

    def on_string_literal(self, node: Node) -> Value:
        return "".join(map(text_of, child_nodes(node)))

    on_raw_string_literal = on_string_literal

    def on_block(self, node: Node) -> Value:
        return self.value(child_nodes(node)[-1]) if child_nodes(node) else None

    def on_generic_function(self, node: Node) -> Value:
        return self.field(node, "function")

    def on_scoped_identifier(self, node: Node) -> Value:
        start = node
        while outer := start.child_by_field_name("path") or start.child_by_field_name("type"):
            start = outer
        first, *others = text_of(node).split("::")
        head = self.value(start) if start.type == "identifier" else None
        if isinstance(head, SourceSite) and len(others) == 1 and f"mod {first} {{".encode() in self.source.content:
            return Member(head, others[0])
        if isinstance(head, Member) and isinstance(head.owner, ImportedModule):
            return _item([*head.owner.specifier.split("::"), head.name, *others])
        return _item([first, *others])

    def on_macro_invocation(self, node: Node) -> Value:
        text, *arguments = [self.value(token) for token in child_nodes(child_nodes(node)[-1])] or [None]
        if field_text(node, "macro") == "format" and isinstance(text, str) and "{" not in text.replace("{}", ""):
            return self.formatted(text.split("{}"), arguments)
        return None

    def on_call_expression(self, node: Node) -> Value:
        # A chain of routes may be too long for recursion.
        start = node
        while method := method_of(start):
            start = method.children[0]
        return self.call(node, self.field(node, "function")) if start == node else self.value(start)


def without_tests(source: SourceText) -> SourceText:
    """Returns the file with spaces in place of its inline tests, so that all other code keeps its position."""
    content = bytearray(source.content)
    for match in source.matches("(attribute_item) @attribute"):
        item = match["attribute"]
        if not _TEST_ATTRIBUTE.match(text_of(item)):
            continue
        start = item.start_byte
        while item.type in ("attribute_item", "line_comment", "block_comment") and item.next_named_sibling:
            item = item.next_named_sibling
        if item.type in ("mod_item", "function_item"):
            content[start : item.end_byte] = re.sub(rb"[^\n]", b" ", content[start : item.end_byte])
    return source if content == source.content else SourceText(source.path, bytes(content))


def method_of(call: Node) -> Node | None:
    """Returns the `receiver.method` of a method's call, and None for any other node."""
    function = call.child_by_field_name("function") if call.type == "call_expression" else None
    if function and function.type == "generic_function":
        function = function.child_by_field_name("function")
    return function if function and function.type == "field_expression" else None


def _used_path(name: Node) -> list[str]:
    """Returns the whole path of a name in a `use` declaration."""
    node = name
    if name.parent and name.parent.type == "use_as_clause":
        node = name.parent.children[0]
    elif name.parent and name.parent.type == "scoped_identifier":
        node = name.parent
    lists = [ancestor for ancestor in ancestors(node) if ancestor.type == "use_list"]
    prefixes = [field_text(listed.parent, "path") for listed in reversed(lists) if listed.parent]
    return "::".join(filter(None, [*prefixes, text_of(node)])).split("::")


def _item(path: list[str]) -> Value:
    return Member(ImportedModule("::".join(path[:-1])), path[-1]) if len(path) > 1 else ImportedModule(path[0])


BINDINGS = FileReader("rust bindings", PATHS, lambda source: RustEvaluator(source).bindings())
