"""Reads an outlined language from one tree-sitter query, and finds its files by their namespaces.

An outline has a file's symbols and imports, and the calls whose target is certain without knowing any variable's type.
Each pattern of the query has one of the captures on the left, and may have those on the right.

| Capture | Marks | With |
|---|---|---|
| `@type`, `@function`, `@value` | A declaration | `@name`; `@body`, where its signature ends; `@owner`, in `A::f` |
| `@extension` | A block that adds to a type | `@name` |
| `@base` | A name that the enclosing type inherits from | |
| `@call` | A call, or the creation of an object | `@name`; `@receiver`, if there is one |
| `@reference` | A name that is used, and not called | |
| `@variable` | The name of a parameter, a local or a field, which hides symbols with that name | |
| `@namespace` | The name of the file's namespace | |
| `@import` | An import, which the language's `read_import` takes apart | |
"""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from posixpath import basename, dirname, splitext
from typing import Any, ClassVar, NamedTuple

import tree_sitter
from tree_sitter import Node, Tree

from reviewd.changemap.facts import INSTANCE, MODULE, SUPER, UNKNOWN, Expr, FileFacts, Import, then
from reviewd.changemap.language import Layout
from reviewd.changemap.paths import nearness
from reviewd.changemap.reader import SyntaxReader
from reviewd.records.changemap import NodeKind

CONSTRUCTOR = "constructor"
"""The name of a constructor, in a language that names it after its type."""

_KINDS = {"type": NodeKind.TYPE, "function": NodeKind.FUNCTION, "value": NodeKind.VALUE}
_ROLES = (*_KINDS, "extension", "namespace", "import", "base", "variable", "call", "reference")
_SEPARATOR = re.compile(r"::|[.\\]")
_TYPE_ARGUMENTS = re.compile(r"<.*>", re.DOTALL)
_MAX_NAME_BYTES = 200
_MAX_FILES_SEARCHED = 40


class Capture(NamedTuple):
    """One match of the query."""

    role: str
    node: Node
    parts: dict[str, Node]
    """The nodes of its other captures, by name."""


class OutlineReader(SyntaxReader):
    """Reads a file by a query. A language names its query file, and says how its imports bind names."""

    query_file: ClassVar[str]
    """The name of a file in `languages/`."""
    self_words: ClassVar[tuple[str, ...]] = ("this",)
    super_words: ClassVar[tuple[str, ...]] = ("super",)

    def read(self, tree: Tree) -> FileFacts:
        # Matches come in the order of the source. Each declaration's scope stays open until a match lies past its end.
        open_scopes: list[tuple[int, ExitStack]] = []
        for capture in self._captures(tree):
            while open_scopes and open_scopes[-1][0] <= capture.node.start_byte:
                open_scopes.pop()[1].close()
            if capture.role in _KINDS or capture.role == "extension":
                open_scopes.append((capture.node.end_byte, self._enter_declaration(capture)))
            else:
                self._read_use(capture)
        for _, scope in reversed(open_scopes):
            scope.close()
        return self.facts._replace(broken=tree.root_node.has_error)

    # What a language may override

    def query_files(self, grammar: tree_sitter.Language) -> tuple[str, ...]:
        return (self.query_file,)

    def read_import(self, node: Node) -> None:
        """Records an import, and binds the names that it brings in."""
        raise NotImplementedError

    def enter_namespace(self, namespace: str) -> None:
        """Makes the names that other files declare in this namespace visible."""
        self.add_wildcard((MODULE + namespace,))

    def meaning_of(self, names: Sequence[str]) -> Expr:
        """Returns what a name stands for. A qualified name is given as its parts."""
        first, *rest = names
        return then(self.scope.locals.get(first, self.within(first)), *rest)

    def bare_callee(self, names: Sequence[str], capture: Capture) -> Expr:
        """Returns what a call without a receiver calls."""
        return self.meaning_of(names)

    def symbol_details(self, capture: Capture) -> dict[str, Any]:
        """Returns more fields for the `Symbol` of a declaration."""
        return {}

    def names_in(self, node: Node | None) -> list[str]:
        """Returns the parts of a qualified name, without type arguments. It is empty for any other expression."""
        if node is None or node.end_byte - node.start_byte > _MAX_NAME_BYTES:
            return []
        names = _SEPARATOR.split(_TYPE_ARGUMENTS.sub("", self.text(node)))
        is_name = all(name.rstrip("?!").isidentifier() for name in names if name)
        return names if is_name and names[-1] else []

    # Reading

    def _captures(self, tree: Tree) -> list[Capture]:
        """Returns the matches, outermost first. Of two with one role and one node, the later pattern's is kept."""
        query = _compile(tree.language, self.query_files(tree.language))
        matches = tree_sitter.QueryCursor(query).matches(tree.root_node)
        captures = {}
        for _, nodes in sorted(matches, key=lambda match: match[0]):
            parts = {name: found[0] for name, found in nodes.items()}
            role = next(role for role in _ROLES if role in parts)
            captures[role, parts[role].id] = Capture(role, parts[role], parts)
        return sorted(captures.values(), key=_source_order)

    def _enter_declaration(self, capture: Capture) -> ExitStack:
        scopes = ExitStack()
        *owners, name = self.names_in(capture.parts["name"]) or [self.text(capture.parts["name"]).replace(".", "·")]
        owners = [*self.names_in(capture.parts.get("owner")), *owners]
        if capture.role == "extension":
            owners.append(name)
        if capture.role != "type" and any(owners):
            scopes.enter_context(self.extending(owners[-1], self.meaning_of(owners)))
        if capture.role == "extension":
            return scopes
        if capture.role == "value" and self.scope.local:
            self.bind(name, UNKNOWN)
            return scopes
        kind = _KINDS[capture.role]
        if kind is NodeKind.FUNCTION and name == self.scope.prefix.rpartition(".")[2] and not self.scope.local:
            name = CONSTRUCTOR  # Under its own name it would hide its type.
        signature = "" if kind is NodeKind.VALUE else self._signature(capture)
        index = self.define(name, kind, capture.node, signature=signature, **self.symbol_details(capture))
        if name in ("main", "Main") and kind is NodeKind.FUNCTION:
            self.update_symbol(index, entry="main")
        scopes.enter_context(self.inside(index))
        return scopes

    def _signature(self, capture: Capture) -> str:
        body = capture.parts.get("body") or capture.node.child_by_field_name("body")
        return self.header(capture.node, body)

    def _read_use(self, capture: Capture) -> None:
        node = capture.node
        names = self.names_in(capture.parts.get("name", node))
        match capture.role:
            case "import":
                self.read_import(node)
            case "namespace":
                self.facts = self.facts._replace(namespace=self.facts.namespace or ".".join(names))
                self.enter_namespace(".".join(names))
            case "variable":
                self.bind(self.text(node), UNKNOWN)
            case "base" if names and self.scope.type_name:
                self.add_supertype(self._base_named(names), node)
            case "call" if names:
                self.add_call(self._callee(names, capture), capture.parts["name"])
            case "reference" if names:
                self.add_reference(self.meaning_of(names), node)

    def _base_named(self, names: Sequence[str]) -> Expr:
        """A base is named in the scope around the type, not among the type's own members."""
        with self.entering(self.scope._replace(type_name=self.scope.type_name.rpartition(".")[0])):
            return self.meaning_of(names)

    def _callee(self, names: Sequence[str], capture: Capture) -> Expr:
        receiver = capture.parts.get("receiver")
        if receiver is None:
            return self.bare_callee(names, capture)
        # In a chain of calls the receiver is long, and it is no name.
        word = self.text(receiver) if receiver.end_byte - receiver.start_byte < _MAX_NAME_BYTES else ""
        if word in self.self_words:
            return then(self.own_object(), *names)
        if word in self.super_words:
            return then(self.scope.type, INSTANCE, SUPER, *names)
        owner = self.names_in(receiver)
        return then(self.meaning_of(owner), *names) if owner else UNKNOWN

    def own_object(self) -> Expr:
        """Returns what `this` or `self` stands for."""
        return then(self.scope.type, INSTANCE)


class NamespaceLayout(Layout):
    """For a language whose files declare a namespace that imports name. A module is known by that namespace."""

    def module(self, specifier: str, importer: str) -> str | None:
        return specifier if specifier in self.files.namespaces(self.language) else None

    def sources(self, module: str, name: str) -> Sequence[str]:
        return files_declaring(name, self.files.namespaces(self.language)[module])

    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        """A namespace that is spread over several folders does not show which of them the importer uses."""
        paths = self.files.namespaces(self.language).get(imported.specifier, ())
        if named := [path for path in paths if _stem(path) in imported.names]:
            return [max(named, key=lambda path: nearness(path, importer))]
        folders = {dirname(path) for path in paths}
        return list(folders) if len(folders) == 1 else []

    def usable_unimported(self, imported: Import, importer: str) -> Sequence[str]:
        """A type is also reached by its full name, from an inner namespace, or through a `global using`."""
        paths = self.files.namespaces(self.language).get(imported.specifier, ())
        return [path for path in paths if _stem(path) in imported.names] or paths


def files_declaring(name: str, paths: Sequence[str]) -> Sequence[str]:
    """Returns the one file that is named after a type, or else all the files if they are few enough to search."""
    if named := [path for path in paths if _stem(path) == name]:
        return named if len(named) == 1 else []
    return paths if len(paths) <= _MAX_FILES_SEARCHED else []


def _stem(path: str) -> str:
    return splitext(basename(path))[0]


def _source_order(capture: Capture) -> tuple[int, int, int]:
    return capture.node.start_byte, -capture.node.end_byte, _ROLES.index(capture.role)


@cache
def _compile(grammar: tree_sitter.Language, files: tuple[str, ...]) -> tree_sitter.Query:
    folder = Path(__file__).with_name("languages")
    return tree_sitter.Query(grammar, "\n".join((folder / name).read_text() for name in files))
