"""Tells a symbol that comes or goes from one whose name the other commit has in another way."""

import re

from tree_sitter import Node

from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition
from reviewd.contracts.api.parts import parts_of
from reviewd.contracts.api.visibility import source_of
from reviewd.contracts.calls import code_matches
from reviewd.contracts.doubts import Doubt, path_at
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import ancestors, text_of
from reviewd.records.changemap import NodeKind
from reviewd.records.diff import Side

_UNREAD_BASE = "a type loses a method and has a new base from a library, which may supply it"
_INNER_SCOPE = re.compile(r"function|method|class|lambda|arrow|closure|struct|impl|interface|object_type")
_BINDING = re.compile(r"\w*_pattern|pattern_list|export_specifier|namespace_export|aliased_import")
_BINDING_FIELDS = ("name", "left")
_DECLARATION = re.compile(r"assignment|\w+_(declarator|spec|item)")
_OVERRIDE = re.compile(r"\b[oO]verride\b")


def is_bound_at(index: ContractIndex, definition: Definition, side: Side) -> bool:
    """Whether the symbol's file declares, imports or passes on its name, at a commit that has no such symbol."""
    file = _file_at(index, definition, side)
    name = definition.symbol.name
    if file is None or definition.symbol.owner or name == "default":
        return False
    matches = code_matches(index.commit(side).source(file.path), rf"(?<![\w$.]){re.escape(name)}(?![\w$])")
    return any(text_of(match.node) == name and _binds_at_top_level(match.node) for match in matches)


def _binds_at_top_level(name: Node) -> bool:
    """JavaScript's `import` and Rust's plain `use` offer nothing to other files, and so do not count."""
    around = list(ancestors(name))
    if any(_INNER_SCOPE.search(node.type) for node in around):
        return False
    if any(map(_passes_on_names, around)):
        return True
    parent = around[0]
    is_declared = _DECLARATION.fullmatch(parent.type) and name in map(parent.child_by_field_name, _BINDING_FIELDS)
    return bool(is_declared or _BINDING.fullmatch(parent.type))


def _passes_on_names(node: Node) -> bool:
    return node.type == "import_from_statement" or (node.type == "use_declaration" and text_of(node).startswith("pub"))


def is_still_inherited(index: ContractIndex, removed: Definition) -> bool:
    """Whether a removed method's type has it from a base at the head."""
    type_ = _owner_at_head(index, removed)
    if type_ is None or removed.symbol.bare in removed.file.language.constructors:
        return False
    if index.code.linker.resolver.member(type_, removed.symbol.bare) is not None:
        return True
    has_same_bases = _bases(index, type_) == _bases(index, index.code.linker.resolver.owner(removed))
    return has_same_bases and bool(_OVERRIDE.search(removed.symbol.signature))


def doubt_about_base(index: ContractIndex, removed: Definition) -> Doubt | None:
    """Returns a doubt if a removed method's type has a new base whose members are not known."""
    resolver = index.code.linker.resolver
    type_ = _owner_at_head(index, removed)
    if type_ is None or not resolver.has_unknown_base(type_):
        return None
    is_new = _bases(index, type_) - _bases(index, resolver.owner(removed))
    return Doubt(type_.file.path, _UNREAD_BASE) if is_new else None


def _bases(index: ContractIndex, type_: Definition | None) -> set[str]:
    parts = parts_of(source_of(index, type_), type_.symbol) if type_ else []
    return {part.text for part in parts if not part.is_field}


def _owner_at_head(index: ContractIndex, method: Definition) -> Definition | None:
    file = _file_at(index, method, Side.NEW)
    if file is None or method.symbol.kind is not NodeKind.FUNCTION or method.symbol.owner not in file.types:
        return None
    return Definition(file, file.types[method.symbol.owner])


def _file_at(index: ContractIndex, definition: Definition, side: Side) -> SourceFile | None:
    return index.commit(side).snapshot.files.get(path_at(index, side, definition.file.path))
