"""Ruby, outlined. A `require` names a file, and so does a constant: `Admin::UserLog` is in `admin/user_log.rb`."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import dirname, join, normpath
from typing import Any

import tree_sitter_ruby
from tree_sitter import Node

from reviewd.changemap.facts import CALLED, INSTANCE, MODULE, SHAPE, UNKNOWN, Expr, symbol_expr, then
from reviewd.changemap.language import Language, Layout, parents
from reviewd.changemap.outlines import Capture, OutlineReader
from reviewd.changemap.reader import first_child

# Constants are kept as statements of their own, because code that is autoloaded has no other imports.
_SKIM = rb"""(?x)
      \# (?! \{ ) .* (?P<prose>) | \n =begin [\s\S]*? (?: \n =end | \Z )
    | " (?: [^"\\\n]++ | \\. )*+ " | ' [^'\n]*+ '
    | << [~-] ['"]? ([A-Z_]++) [\s\S]*? (?: \n [ \t]*+ \2 \b | \Z )
    | \n [ \t]*+ (?: class | module ) [ ] [\w:]++
    | (?= [rA-Z] ) (?<! [\w:.@$] ) (?P<keep>
          require (?: _relative )? [ ] ["'] [\w./-]++ ["'] | [A-Z] \w*+ (?: :: [A-Z] \w*+ )*+ (?! : )
      )
"""
_ROOT = re.compile(r"(.*/)?(app/\w+(/concerns)?|lib)")
"""The folders from which Rails and RubyGems load files."""
_WORD_BOUNDARY = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class RubyReader(OutlineReader):
    query_file = "ruby.scm"
    self_words = ("self",)

    def read_import(self, node: Node) -> None:
        if node.type != "call":
            self.add_import(self.text(node), node)
            return
        path = self.text(first_child(node.child_by_field_name("arguments"))).strip("\"'")
        is_relative = self.text(node.child_by_field_name("method")) == "require_relative"
        self.add_wildcard((self.add_import(f"./{path}" if is_relative else path, node),))

    def define(self, name: str, *arguments: Any, **details: Any) -> int:
        """A file is found by the whole name of a constant, so it exports a nested one under its last name."""
        index = super().define(name, *arguments, **details)
        if name[:1].isupper():
            self.add_member((SHAPE,), name, symbol_expr(index))
        return index

    def meaning_of(self, names: Sequence[str]) -> Expr:
        """A constant is one that this file declares or requires, or else the one in the file with its name."""
        names = [name for name in names if name]
        choice = self.new_shape()
        self.add_member(choice, names[-1], super().meaning_of(names))
        self.add_member(choice, names[-1], (MODULE + "::".join(names), names[-1]))
        return then(choice, names[-1])

    def bare_callee(self, names: Sequence[str], capture: Capture) -> Expr:
        if names[0] in self.scope.locals:
            return UNKNOWN
        return then(self.own_object(), *names) if self.scope.type else tuple(names)

    def add_call(self, callee: Expr, node: Node, arguments: int | None = None) -> Expr:
        """`Story.new` is a call of the type."""
        creates_object = callee[-1:] == ("new",) and callee[-2:-1] not in ((INSTANCE,), (CALLED,))
        return super().add_call(callee[:-1] if creates_object else callee, node, arguments)

    def own_object(self) -> Expr:
        in_instance_method = self.scope.local and self.facts.symbols[self.scope.symbol].on_class is not True
        return then(self.scope.type, INSTANCE) if in_instance_method else self.scope.type

    def symbol_details(self, capture: Capture) -> dict[str, Any]:
        if capture.role != "function":
            return {}
        block = capture.node.parent and capture.node.parent.parent
        # After `module_function` or `extend self`, a module's method is called both on it and on objects.
        if block is not None and block.type == "module" and capture.node.type == "method":
            return {}
        in_singleton_class = block is not None and block.type == "singleton_class"
        return {"on_class": capture.node.type == "singleton_method" or in_singleton_class}


class RubyLayout(Layout):
    """A module is always a file."""

    def module(self, specifier: str, importer: str) -> str | None:
        if specifier.startswith("./"):
            path = normpath(join(dirname(importer), specifier)).removesuffix(".rb") + ".rb"
            return path if path in self.files.paths else None
        if not specifier[:1].isupper():
            return self._only([path for path in self._loadable.get(specifier, ()) if "/lib/" in f"/{path}"])
        name = _WORD_BOUNDARY.sub("_", specifier).replace("::", "/").lower()
        # Inside `module Admin`, `User` means `Admin::User` if there is one.
        own_name = self._load_name(importer) or ""
        for namespace in (own_name, *parents(own_name)):
            if paths := self._loadable.get(join(namespace, name)):
                return self._only(paths)
        return None

    def _only(self, paths: Sequence[str]) -> str | None:
        return paths[0] if len(paths) == 1 else None

    def _load_name(self, path: str) -> str | None:
        """Returns a file's path below the nearest root, without its suffix."""
        root = next(filter(_ROOT.fullmatch, parents(path)), None)
        return None if root is None else path.removeprefix(f"{root}/").removesuffix(".rb")

    @cached_property
    def _loadable(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.files.paths:
            if path.endswith(".rb") and (name := self._load_name(path)):
                paths.setdefault(name, []).append(path)
        return paths


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_ruby.language(),
    reader=RubyReader,
    layout=RubyLayout,
    skim=re.compile(_SKIM),
    outlined=True,
    constructors=("initialize",),
)
