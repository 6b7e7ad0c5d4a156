"""Kotlin, outlined. An import names a package, which files declare, and one of its members."""

import re

import tree_sitter_kotlin
from tree_sitter import Node

from reviewd.changemap.language import Language
from reviewd.changemap.outlines import NamespaceLayout, OutlineReader
from reviewd.changemap.reader import child_nodes

_SKIM = rb'''(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) (?P<prose>)
    | // .* | """ [\s\S]*? (?: """ | \Z ) | " (?: [^"\\\n]++ | \\. )*+ "
    | \n (?P<keep> (?: package | import ) [ ] [\w.* ]++ )
'''


class KotlinReader(OutlineReader):
    query_file = "kotlin.scm"

    def read_import(self, node: Node) -> None:
        path, *alias = child_nodes(node) or [node]
        names = self.names_in(path)
        if not names:
            return
        is_wildcard = self.text(node).rstrip("; \r\n").endswith("*")
        # Only convention says where the package ends: at the first name with a capital, or else before the last.
        default_end = len(names) if is_wildcard else len(names) - 1
        end = next((position for position, name in enumerate(names) if name[:1].isupper()), default_end)
        module = self.add_import(".".join(names[:end]), node, tuple(names[end : end + 1]))
        if is_wildcard:
            self.add_wildcard((module, *names[end:]))
        else:
            self.bind(self.text(alias[0]) if alias else names[-1], (module, *names[end:]))


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_kotlin.language(),
    reader=KotlinReader,
    layout=NamespaceLayout,
    skim=re.compile(_SKIM),
    outlined=True,
    constructors=("constructor",),
    folder_modules=True,
)
