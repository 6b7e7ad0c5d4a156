"""C#, outlined. A `using` names a namespace, which files declare."""

import re
from collections.abc import Sequence

import tree_sitter_c_sharp
from tree_sitter import Node

from reviewd.changemap.facts import MODULE, Import
from reviewd.changemap.language import Language
from reviewd.changemap.outlines import CONSTRUCTOR, NamespaceLayout, OutlineReader
from reviewd.changemap.reader import child_nodes

_SKIM = rb"""(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) | /// .* (?P<prose>) | // .* | " (?: [^"\\\n]++ | \\. )*+ "
    | \n [ \t]*+ (?P<keep> (?: global [ ] )? using [ ] [\w. =]++ ; | namespace [ ] [\w.]++ (?: ; | \s*+ \{ ) )
"""
_FRAMEWORK_NAMESPACE = re.compile(r"(System|Microsoft\.(Extensions|AspNetCore|EntityFrameworkCore))\b")


class CSharpReader(OutlineReader):
    query_file = "csharp.scm"
    super_words = ("base",)

    def read_import(self, node: Node) -> None:
        names = self.names_in(child_nodes(node)[-1])
        if not names:
            return
        alias = node.child_by_field_name("name")
        is_static = any(child.type == "static" for child in node.children)
        if not alias and not is_static:
            self.add_wildcard((self.add_import(".".join(names), node),))
            return
        *namespace, type_name = names
        type_ = (self.add_import(".".join(namespace), node, (type_name,)), type_name)
        if alias:
            self.bind(self.text(alias), type_)
        else:
            self.add_wildcard(type_)

    def enter_namespace(self, namespace: str) -> None:
        """Code sees the names of its own namespace and of those around it, before any that it imports."""
        names = namespace.split(".")
        enclosing = [(MODULE + ".".join(names[:length]),) for length in range(len(names), 0, -1)]
        self.facts.bases[""] = [*enclosing, *self.facts.bases.get("", [])]


class CSharpLayout(NamespaceLayout):
    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        """Applications put extension methods in the framework's namespaces, but `using` one means the framework."""
        return [] if _FRAMEWORK_NAMESPACE.match(imported.specifier) else super().imported_paths(imported, importer)


def _close_namespaces(source: bytes) -> bytes:
    """Skimming keeps the first line of a namespace's block and drops the rest."""
    return re.sub(rb"(namespace [\w.]+)(\s*)\{(?![\s\S]*\})", rb"\1;\2", source)


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_c_sharp.language(),
    reader=CSharpReader,
    layout=CSharpLayout,
    skim=re.compile(_SKIM),
    respell=_close_namespaces,
    outlined=True,
    constructors=(CONSTRUCTOR,),
    folder_modules=True,
)
