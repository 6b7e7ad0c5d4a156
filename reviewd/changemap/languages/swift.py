"""Swift, outlined. An import names a target, and a file sees every name of its own target."""

import re
from collections.abc import Sequence
from functools import cached_property
from posixpath import basename

import tree_sitter_swift
from tree_sitter import Node, Tree

from reviewd.changemap.facts import MODULE, FileFacts
from reviewd.changemap.language import Language, Layout
from reviewd.changemap.outlines import OutlineReader, files_declaring
from reviewd.changemap.paths import nearness

_SKIM = rb'''(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) | /// .* (?P<prose>) | // .* | """ [\s\S]*? (?: """ | \Z )
    | \n [ \t]*+ (?: @\w+ [ ] | public [ ] | internal [ ] )? (?P<keep> import [ ] [\w. ]++ )
'''
_OWN_TARGET = "."
_PACKAGE_TARGET = re.compile(r"(.*/)?(Sources|Tests)/[^/]+(?=/)")


class SwiftReader(OutlineReader):
    query_file = "swift.scm"
    self_words = ("self", "Self")

    def read(self, tree: Tree) -> FileFacts:
        self.add_wildcard((MODULE + _OWN_TARGET,))
        return super().read(tree)

    def read_import(self, node: Node) -> None:
        self.add_wildcard((self.add_import(self.text(node), node),))


class SwiftLayout(Layout):
    """A target is known by its folder: one in a package's `Sources` or `Tests`, or else one at the root."""

    def module(self, specifier: str, importer: str) -> str | None:
        if specifier == _OWN_TARGET:
            return _target_of(importer)
        folders = [folder for folder in self._targets if basename(folder) == specifier]
        return max(folders, key=lambda folder: nearness(folder, importer), default=None)

    def sources(self, module: str, name: str) -> Sequence[str]:
        return files_declaring(name, self._targets.get(module, ()))

    def may_extend(self, path: str, other: str) -> bool:
        return _target_of(path) == _target_of(other)

    @cached_property
    def _targets(self) -> dict[str, list[str]]:
        targets: dict[str, list[str]] = {}
        for path in self.files.paths:
            if path.endswith(".swift"):
                targets.setdefault(_target_of(path), []).append(path)
        return targets


def _target_of(path: str) -> str:
    if target := _PACKAGE_TARGET.match(path):
        return target[0]
    return path.partition("/")[0] if "/" in path else ""


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_swift.language(),
    reader=SwiftReader,
    layout=SwiftLayout,
    skim=re.compile(_SKIM),
    outlined=True,
    constructors=("init",),
    folder_modules=True,
)
