"""C and C++, outlined. They include each other's headers, and so are one language here."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import basename, dirname, join, normpath, splitext

import tree_sitter
import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Node

from reviewd.changemap.language import Language, Layout
from reviewd.changemap.outlines import CONSTRUCTOR, OutlineReader

_SKIM = rb"""(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) (?P<prose>) | // .* | " (?: [^"\\\n]++ | \\. )*+ "
    | \n [ \t]*+ (?P<keep> \# [ \t]*+ include [ \t]*+ (?: "[^"\n]++" | <[^>\n]++> ) )
"""
_PREPROCESSED = re.compile(
    rb"""(?mx)
      ^ [ \t]*+ \# [ \t]*+ (?: (?P<definition> define ) | if | el | endif ) (?: \\\r?\n | [^\n] )*+
    | \b [A-Z][A-Z0-9_]*? _ (?: EXPORT | API ) \b (?= [ \t]++ \w )
    | \b [A-Z_]*? (?: GUARDED_BY | LOCKS_REQUIRED | LOCKS_EXCLUDED | LOCK_FUNCTION ) \( [^()\n]*+ \)
    """
)
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


class CReader(OutlineReader):
    query_file = "c.scm"

    def query_files(self, grammar: tree_sitter.Language) -> tuple[str, ...]:
        is_cpp = grammar.id_for_node_kind("class_specifier", True) is not None
        return (self.query_file, "cpp.scm") if is_cpp else (self.query_file,)

    def read_import(self, node: Node) -> None:
        """The specifier keeps its quotes or angle brackets, which decide where the header is sought."""
        self.add_wildcard((self.add_import(self.text(node), node),))


class CLayout(Layout):
    """A module is a header. What it declares may be defined in the source file with the same name."""

    def module(self, specifier: str, importer: str) -> str | None:
        """The build's include path is not known, so a header elsewhere counts only if no other has its name."""
        name = specifier.strip('"<>')
        is_quoted = specifier.startswith('"')
        beside = normpath(join(dirname(importer), name))
        if is_quoted and beside in self.files.paths:
            return beside
        # `<time.h>` is the system's, unless the repository has one in an `include` folder.
        ending = f"/{name}" if is_quoted or "/" in name else f"/include/{name}"
        paths = [path for path in self._by_name.get(basename(name), ()) if f"/{path}".endswith(ending)]
        return paths[0] if len(paths) == 1 else None

    def sources(self, module: str, name: str) -> Sequence[str]:
        definitions = self._definitions_of(module)
        # A name that the header does not mention is private to the source file.
        return [module, *definitions] if definitions and name in self.files.text(module) else [module]

    def may_extend(self, path: str, other: str) -> bool:
        return path == other or other in self._definitions_of(path)

    def _definitions_of(self, header: str) -> list[str]:
        stem = splitext(basename(header))[0]
        paths = [path for suffix in _SOURCE_SUFFIXES for path in self._by_name.get(stem + suffix, ())]
        if len(paths) > 1:
            return [path for path in paths if dirname(path) == dirname(header)]
        return paths

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self.files.paths:
            paths.setdefault(basename(path), []).append(path)
        return paths


def _respell(source: bytes) -> bytes:
    """Blanks `#if` lines and the usual macros that annotate a declaration. The grammar cannot place them."""
    return _PREPROCESSED.sub(lambda match: match[0] if match["definition"] else re.sub(rb"\S", b" ", match[0]), source)


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_c.language() if suffix == ".c" else tree_sitter_cpp.language(),
    reader=CReader,
    layout=CLayout,
    skim=re.compile(_SKIM),
    respell=_respell,
    outlined=True,
    constructors=(CONSTRUCTOR,),
    folder_modules=True,
)
