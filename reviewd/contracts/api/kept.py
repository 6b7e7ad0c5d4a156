"""Tells a symbol that comes or goes from one whose name the other commit has in another way."""

import re

from tree_sitter import Node

from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition
from reviewd.contracts.api.parts import find_declaration, parts_of
from reviewd.contracts.api.visibility import source_of
from reviewd.contracts.calls import code_matches
from reviewd.contracts.doubts import Doubt, opposite, path_at
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import ancestors, text_of
from reviewd.records.changemap import NodeKind
from reviewd.records.diff import Side

_MAY_BE_SUPPLIED = "a method seems to come or go, but a library's base class or annotation may supply it"

_INNER_SCOPE = re.compile(r"function|method|class|lambda|arrow|closure|struct|impl|interface|object_type")
_BINDING = re.compile(r"\w*_pattern|pattern_list|export_specifier|namespace_export|aliased_import")
_BINDING_FIELDS = ("name", "left")
_DECLARATION = re.compile(r"assignment|\w+_(declarator|spec|item)")
_RUBY_MACROS = r"attr_\w+|attribute|delegate|alias_method|alias_attribute|scope|has_one|has_many|belongs_to"
_GENERATED = re.compile(r"(get|set|is)[A-Z]\w*|equals|hashCode|toString|builder|new|__\w+__|default|clone|fmt|eq|hash")
"""The methods that Lombok, a dataclass or Rust's `derive` can make."""
_OVERRIDE = re.compile(r"\b[oO]verride\b")


def is_bound_at(index: ContractIndex, definition: Definition, side: Side) -> bool:
    """Whether the symbol's file declares, imports or passes on its name, at a commit that has no such symbol."""
    file = _file_at(index, definition, side)
    name = definition.symbol.name
    if definition.symbol.owner:
        return _is_made_by_macro(index, definition, side)
    if file is None or name == "default":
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


def _is_made_by_macro(index: ContractIndex, method: Definition, side: Side) -> bool:
    """Whether a Ruby class gives the method's name to `attr_reader`, `delegate` or their like."""
    type_ = _owner_at(index, method, side)
    if type_ is None or type_.file.suffix != ".rb":
        return False
    body = text_of(find_declaration(source_of(index, type_), type_.symbol))
    name = re.escape(method.symbol.bare.removesuffix("="))
    return bool(re.search(rf"(?m)^\s*({_RUBY_MACROS})[ (](:\w+[?!]?,\s*)*:{name}(?![\w?!])", body))


def is_still_inherited(index: ContractIndex, removed: Definition) -> bool:
    """Whether a removed method's type has it from a base at the head."""
    type_ = _owner_at(index, removed, Side.NEW)
    if type_ is None or removed.symbol.bare in removed.file.language.constructors:
        return False
    if index.code.linker.resolver.member(type_, removed.symbol.bare) is not None:
        return True
    has_same_bases = bases_of(index, type_) == bases_of(index, _owner_at(index, removed, Side.OLD))
    return has_same_bases and bool(_OVERRIDE.search(removed.symbol.signature))


def extends_inherited(index: ContractIndex, method: Definition) -> bool:
    """Whether a method calls the one of its name in a base class, so that its type has that name without it."""
    symbol = method.symbol
    if not symbol.owner or symbol.kind is not NodeKind.FUNCTION or symbol.bare in method.file.language.constructors:
        return False
    body = text_of(find_declaration(source_of(index, method), symbol))
    return bool(re.search(rf"(?<![\w.])super(?:\([^()]*\))?\.{re.escape(symbol.bare)}\(", body))


def doubt_about_method(index: ContractIndex, method: Definition, side: Side) -> Doubt | None:
    """Returns a doubt if, at the commit that lacks a method, its type may have it from a library."""
    type_, own_type = _owner_at(index, method, side), _owner_at(index, method, opposite(side))
    if type_ is None or own_type is None:
        return None
    may_be_inherited = side is Side.NEW and _gains_library_base(index, own_type, type_)
    is_generated = _GENERATED.fullmatch(method.symbol.bare) and markers_of(index, type_) - markers_of(index, own_type)
    return Doubt(type_.file.path, _MAY_BE_SUPPLIED) if may_be_inherited or is_generated else None


def _gains_library_base(index: ContractIndex, old: Definition, new: Definition) -> bool:
    if not index.code.linker.resolver.has_unknown_base(new):
        return False
    return bool(bases_of(index, new) - bases_of(index, old))


def bases_of(index: ContractIndex, type_: Definition | None) -> set[str]:
    parts = parts_of(source_of(index, type_), type_.symbol) if type_ else []
    return {part.text for part in parts if not part.is_field}


def markers_of(index: ContractIndex, definition: Definition) -> set[str]:
    """Returns the words of a symbol's annotations, decorators and attributes."""
    declaration = find_declaration(source_of(index, definition), definition.symbol)
    if declaration is None:
        return set()
    lists = [child for child in declaration.children if child.type in ("modifiers", "attribute_list")]
    nodes = [each for child in lists for each in child.named_children]
    sibling = declaration.prev_named_sibling
    while sibling and sibling.type in ("decorator", "attribute_item"):
        nodes.append(sibling)
        sibling = sibling.prev_named_sibling
    return {word for node in nodes for word in re.findall(r"\w+", text_of(node))}


def _owner_at(index: ContractIndex, method: Definition, side: Side) -> Definition | None:
    file = _file_at(index, method, side)
    if file is None or method.symbol.kind is not NodeKind.FUNCTION or method.symbol.owner not in file.types:
        return None
    return Definition(file, file.types[method.symbol.owner])


def _file_at(index: ContractIndex, definition: Definition, side: Side) -> SourceFile | None:
    return index.commit(side).snapshot.files.get(path_at(index, side, definition.file.path))
