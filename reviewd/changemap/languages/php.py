"""PHP, outlined. A `use` names a member of a namespace, which files declare, and a `require` names a file."""

import re
from collections.abc import Sequence
from posixpath import dirname, join, normpath

import tree_sitter_php
from tree_sitter import Node

from reviewd.changemap.facts import MODULE, Expr, Import
from reviewd.changemap.language import Language
from reviewd.changemap.outlines import NamespaceLayout, OutlineReader
from reviewd.changemap.reader import first_child

# An indented `use` is left out: in a class it names a trait.
_SKIM = rb"""(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) (?P<prose>) | // .*
    | (?: \n | <\?php [ ]++ ) (?P<keep>
          namespace [ ] [\w\\]++ ; | use [ ] [\w\\{},\s]++ ;
        | [ \t]*+ (?: require | include ) (?: _once )? \b [^;\n]*+ ;
      )
"""
_REQUIRED_FILE = re.compile(r"""\w+[\s(]*(?:__DIR__\s*\.\s*["']/|["'])([\w./-]+\.php)["'][\s)]*""")
_FILE = "./"
"""Starts the specifier of a required file."""


class PhpReader(OutlineReader):
    query_file = "php.scm"
    self_words = ("$this", "self", "static")
    super_words = ("parent",)

    def read_import(self, node: Node) -> None:
        if node.type != "namespace_use_clause":
            if required := _REQUIRED_FILE.fullmatch(self.text(node)):
                self.add_wildcard((self.add_import(_FILE + required[1], node),))
            return
        names = self.names_in(first_child(node))
        if node.parent and node.parent.type == "namespace_use_group":
            names = self.names_in(first_child(node.parent.parent)) + names
        if not names:
            return
        *namespace, name = filter(None, names)
        module = self.add_import(".".join(namespace), node, (name,))
        self.bind(self.text(node.child_by_field_name("alias")) or name, (module, name))

    def meaning_of(self, names: Sequence[str]) -> Expr:
        """A bare name never means a member of the enclosing class. One that starts with a backslash is absolute."""
        *namespace, name = names
        if not namespace:
            return (name,)
        if namespace[0]:
            namespace.insert(0, self.facts.namespace)
        return (MODULE + ".".join(filter(None, namespace)), name)


class PhpLayout(NamespaceLayout):
    """A required file is known by its path."""

    def module(self, specifier: str, importer: str) -> str | None:
        if not specifier.startswith(_FILE):
            return super().module(specifier, importer)
        path = normpath(join(dirname(importer), specifier))
        return path if path in self.files.paths else None

    def sources(self, module: str, name: str) -> Sequence[str]:
        return [module] if module in self.files.paths else super().sources(module, name)

    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        if not imported.specifier.startswith(_FILE):
            return super().imported_paths(imported, importer)
        path = self.module(imported.specifier, importer)
        return [path] if path else []


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_php.language_php(),
    reader=PhpReader,
    layout=PhpLayout,
    skim=re.compile(_SKIM),
    preamble=b"<?php ",
    outlined=True,
    constructors=("__construct",),
    folder_modules=True,
)
