"""Finds what a change does to public functions, types and constants.

A symbol is public if its language lets other files use it, and either its package publishes it or another file
names it. A type in the signature of a public function, such as a component's props, is public too.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from reviewd.changemap.facts import EXPORTS
from reviewd.changemap.flow import MAX_SYMBOLS
from reviewd.changemap.index import PUBLIC
from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import DeclarationEdit, declaration_edits
from reviewd.contracts.api.parts import MAX_PART_LENGTH, Part, find_declaration
from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import Doubt
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.handlers import routes_of
from reviewd.contracts.syntax import SourceText, text_of
from reviewd.records.changemap import NodeKind
from reviewd.records.contract import Contract, ContractKind
from reviewd.records.diff import Side

_SHORTEST_NAME = 2
"""A single letter, such as a type variable, is in every file."""
_LEADING_ANNOTATIONS = re.compile(r"^(\[.*?\]\s+|@\w+(\(.*?\))?\s+)+")
_INSTANCE_ATTRIBUTE = re.compile(r"\bself\.(\w+)(?::[^=\n]+)? = ")
_MIGRATION = re.compile(r"(^|/)((migrations|migrate|alembic)/|migration/.*\d{3})", re.IGNORECASE)


def find_api_changes(index: ContractIndex) -> Iterator[Contract | Doubt]:
    compared = declaration_edits(index)
    if len(compared) == MAX_SYMBOLS:
        yield Doubt("", f"only the first {MAX_SYMBOLS:,} changed symbols were compared")
    edits = [edit for edit in compared if not _is_namespace(edit.new or edit.old)]
    # The members of a type that comes, goes or is renamed are part of that type's entry.
    whole = {each.id for edit in edits if _is_whole(edit) for each in (edit.old, edit.new) if each}
    for edit in edits:
        versions = [each for each in (edit.old, edit.new) if each]
        if any(_is_part_of_type(each, whole) for each in versions):
            continue
        contract = _contract(index, edit)
        if contract and any(_is_public(index, each) for each in versions):
            yield contract.but(node=index.code.at_head(versions[-1]).id)


def _is_namespace(definition: Definition | None) -> bool:
    """Whether it is a Ruby module that this file only opens again, to put a class into it."""
    if definition is None or definition.file.suffix != ".rb":
        return False
    file, symbol = definition.file, definition.symbol
    is_named_after_it = PurePosixPath(file.path).stem.replace("_", "") == symbol.bare.lower()
    return not is_named_after_it and any(name.startswith(f"{symbol.name}.") for name in file.types)


def _is_whole(edit: DeclarationEdit) -> bool:
    return not edit.old or not edit.new or edit.is_renamed


def _is_part_of_type(definition: Definition, whole: set[str]) -> bool:
    symbol = definition.symbol
    is_field = symbol.kind is NodeKind.VALUE and symbol.owner in definition.file.types
    return is_field or (bool(symbol.owner) and f"{definition.file.path}::{symbol.owner}" in whole)


def _contract(index: ContractIndex, edit: DeclarationEdit) -> Contract | None:
    contract = contract_of(_declaration(edit.old), _declaration(edit.new))
    before, after = _shown(edit.old_parts), _shown(edit.new_parts)
    if not edit.old or not edit.new:
        return contract.but(parts_removed=before, parts_added=after)
    old_parts = _unless_kept(index, edit.old_parts, edit.new_parts, edit.new)
    new_parts = _unless_kept(index, edit.new_parts, edit.old_parts, edit.old)
    removed = [text for text in _shown(old_parts) if text not in after]
    added = [text for text in _shown(new_parts) if text not in before]
    is_reordered = edit.new.symbol.kind is NodeKind.FUNCTION and before != after and "{" not in (contract.after or "")
    if removed or added:
        before, after = removed, added
    elif not is_reordered:
        return contract.but(before=None, after=None) if edit.is_renamed else None
    return contract.but(
        before=", ".join(before) or None, after=", ".join(after) or None, parts_removed=removed, parts_added=added
    )


def _unless_kept(
    index: ContractIndex, parts: Sequence[Part], other_parts: Sequence[Part], other: Definition
) -> list[Part]:
    """Leaves out fields that are a method, a getter, inherited or set on `self` at the other commit."""
    members = (other.file.facts.symbols[number] for number in other.file.lookup.symbols_in(other.symbol.name))
    methods = {symbol.bare for symbol in members if symbol.kind is NodeKind.FUNCTION}
    if other.file.suffix == ".py":
        lines = other.file.snapshot.text(other.file.path).split("\n")[other.symbol.line - 1 : other.symbol.end_line]
        methods.update(_INSTANCE_ATTRIBUTE.findall("\n".join(lines)))
    if other.symbol.kind is NodeKind.TYPE:
        for ancestor in index.code.linker.resolver.lineage(other)[1:]:
            methods.update(ancestor.file.facts.members.get(ancestor.symbol.name, ()))
    methods -= {part.name for part in other_parts}
    return [part for part in parts if not (part.is_field and part.name in methods)]


def _shown(parts: Sequence[Part]) -> list[str]:
    return [part.text for part in parts if not part.is_private]


def _declaration(definition: Definition | None) -> Declaration | None:
    if definition is None:
        return None
    symbol = definition.symbol
    signature = _LEADING_ANNOTATIONS.sub("", symbol.signature)
    if len(signature) > MAX_PART_LENGTH:
        signature = f"{signature[:MAX_PART_LENGTH]}…"
    return Declaration(ContractKind.API, symbol.name, definition.file.path, symbol.line, signature or None)


def _is_public(index: ContractIndex, definition: Definition) -> bool:
    file, symbol = definition.file, definition.symbol
    if (
        symbol.private
        or symbol.entry
        or definition.test
        or _MIGRATION.search(file.path)
        or _is_hidden(index, definition)
        or routes_of(index, definition)
    ):
        return False
    if index.code.node(definition).entry == PUBLIC:
        return True
    if symbol.owner:
        owner = index.code.linker.resolver.owner(definition)
        is_used = symbol.bare in file.language.constructors or _is_named_elsewhere(definition)
        return is_used and (owner in (None, definition) or _is_public(index, owner or definition))
    is_used = _is_exported(index, definition) and _is_named_elsewhere(definition)
    return is_used or _is_in_public_signature(index, definition)


def _is_exported(index: ContractIndex, definition: Definition) -> bool:
    """A file without a list of exports offers all its names."""
    exports = definition.file.facts.members.get(EXPORTS)
    if exports is None or definition.symbol.name in exports:
        return True
    # A default export may wrap the symbol, as in `export default memo(Chart)`. In `connect(select)(Chart)`, the
    # first argument only configures the wrapper.
    default = rf"(export default|module\.exports =)[^{{;\n]*\b{re.escape(definition.symbol.name)}\b(?!.*\)\()"
    return bool(re.search(default, _source_of(index, definition).text))


def _source_of(index: ContractIndex, definition: Definition) -> SourceText:
    side = Side.NEW if definition.file.snapshot is index.code.head else Side.OLD
    return index.commit(side).source(definition.file.path)


def _is_hidden(index: ContractIndex, definition: Definition) -> bool:
    """Whether a symbol of an outlined language is declared private. The other languages' readers say so themselves."""
    file = definition.file
    if not file.language.outlined:
        return False
    declaration = find_declaration(_source_of(index, definition), definition.symbol)
    keywords = text_of(declaration).partition(definition.symbol.bare)[0]
    return bool(re.search(r"\b(private|fileprivate)\b", keywords))


def _is_named_elsewhere(definition: Definition) -> bool:
    file = definition.file
    if len(definition.symbol.bare) < _SHORTEST_NAME:
        return False
    word = file.layout.mention(file.path, definition.symbol.bare)
    others = [other for other in file.snapshot.files_mentioning(file.language, word) if other is not file]
    if file.suffix == ".py" and not definition.symbol.owner:
        # Every module has its own `logger`. A user also names the module, or for a class its package.
        folder, module = PurePosixPath(file.path).parent.name, PurePosixPath(file.path).stem
        homes = [module, folder] if module == "__init__" or definition.symbol.kind is NodeKind.TYPE else [module]
        others = [other for other in others if any(map(other.mentions, homes))]
    return any(not other.test for other in others)


def _is_in_public_signature(index: ContractIndex, type_: Definition) -> bool:
    if type_.symbol.kind is not NodeKind.TYPE:
        return False
    word = re.compile(rf"\b{re.escape(type_.symbol.name)}\b")
    functions = (Definition(type_.file, number) for number in type_.file.lookup.functions_naming(type_.symbol.bare))
    return any(word.search(function.symbol.signature) and _is_public(index, function) for function in functions)
