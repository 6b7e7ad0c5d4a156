"""Finds what a change does to public functions, types and constants."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from reviewd.changemap.flow import MAX_SYMBOLS
from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import DeclarationEdit, declaration_edits
from reviewd.contracts.api.kept import doubt_about_method, extends_inherited, is_bound_at, is_still_inherited
from reviewd.contracts.api.parts import Part, find_declaration, missing_from
from reviewd.contracts.api.sameness import without_same_parts, without_unknown_parts
from reviewd.contracts.api.visibility import functions_taking, is_exported, is_private, is_public, source_of
from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import Doubt
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import field_text
from reviewd.records.changemap import NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.diff import Side

_MAX_SIGNATURE_LENGTH = 120
_LEADING_ANNOTATIONS = re.compile(r"^(\[.*?\]\s+|@\w+(\(.*?\))?\s+)+")
_MAY_BE_IN_OTHER_TYPE = "fields or props seem to come or go, but a type that is not read may supply them"


def find_api_changes(index: ContractIndex) -> Iterator[Contract | Doubt]:
    unparsed = (edit.diff.path for edit in index.code.edits if edit.is_whole_file and not edit.definition.test)
    yield from (Doubt(path, "its symbols could not be compared") for path in unparsed)
    compared = declaration_edits(index)
    if len(compared) == MAX_SYMBOLS:
        yield Doubt("", f"only the first {MAX_SYMBOLS:,} changed symbols were compared")
    edits = [_as_seen_from_outside(index, edit) for edit in compared if not _is_namespace(edit.new or edit.old)]
    # The members of a type that comes, goes or is renamed are part of that type's entry.
    whole = {each.id for edit in edits if _is_whole(edit) for each in (edit.old, edit.new) if each}
    for edit in edits:
        versions = [each for each in (edit.old, edit.new) if each]
        if any(_is_part_of_type(each, whole) for each in versions):
            continue
        yield from _differences(index, without_same_parts(index, edit), versions)


def _differences(
    index: ContractIndex, edit: DeclarationEdit, versions: Sequence[Definition]
) -> Iterator[Contract | Doubt]:
    known = without_unknown_parts(index, edit)
    contract = _contract(index, known)
    if contract is None and known == edit:
        return
    needs_user = contract is not None and contract.change is not ContractChange.CHANGED
    if not any(is_public(index, each, needs_user=needs_user) for each in versions):
        function = None if needs_user else _function_with_props(index, edit)
        if function is None:
            return
        contract = contract and contract.but(name=function)
    if known != edit:
        yield Doubt(versions[-1].file.path, _MAY_BE_IN_OTHER_TYPE)
    if contract and not _is_kept(index, edit):
        yield _doubt(index, edit) or contract.but(node=index.code.at_head(versions[-1]).id)


def _function_with_props(index: ContractIndex, edit: DeclarationEdit) -> str | None:
    """Returns the name of a public function that, at both commits, takes a type which its file does not export."""
    if not edit.old or not edit.new or is_private(index, edit.new):
        return None
    return min(functions_taking(index, edit.old) & functions_taking(index, edit.new), default=None)


def _as_seen_from_outside(index: ContractIndex, edit: DeclarationEdit) -> DeclarationEdit:
    """A symbol that is renamed or moved from a private one is new to other files. In the reverse case it is gone."""
    if not (edit.old and edit.new and (edit.is_renamed or edit.old.file.path != edit.new.file.path)):
        return edit
    was_offered, is_offered = _is_offered(index, edit.old), _is_offered(index, edit.new)
    if was_offered == is_offered:
        return edit
    if is_offered:
        return DeclarationEdit(None, edit.new, [], [part for part in edit.new_parts if part.is_field])
    return DeclarationEdit(edit.old, None, [part for part in edit.old_parts if part.is_field], [])


def _is_offered(index: ContractIndex, definition: Definition) -> bool:
    return not is_private(index, definition) and (bool(definition.symbol.owner) or is_exported(index, definition))


def _is_kept(index: ContractIndex, edit: DeclarationEdit) -> bool:
    """Whether a symbol only seems to come or go."""
    if edit.old and not edit.new:
        return is_bound_at(index, edit.old, Side.NEW) or is_still_inherited(index, edit.old)
    if edit.new and not edit.old:
        return is_bound_at(index, edit.new, Side.OLD) or extends_inherited(index, edit.new)
    return False


def _doubt(index: ContractIndex, edit: DeclarationEdit) -> Doubt | None:
    if edit.old and not edit.new:
        return doubt_about_method(index, edit.old, Side.NEW)
    return doubt_about_method(index, edit.new, Side.OLD) if edit.new and not edit.old else None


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
    contract = contract_of(_declaration(index, edit.old), _declaration(index, edit.new))
    if edit.old and edit.new and edit.old.symbol.name != edit.new.symbol.name and not edit.is_renamed:
        # An inline Rust module has become a file, or the reverse.
        contract = contract.but(change=ContractChange.CHANGED, old_name=None)
    before, after = _shown(edit.old_parts), _shown(edit.new_parts)
    if not edit.old or not edit.new:
        return contract.but(parts_removed=before, parts_added=after)
    old_parts, new_parts = edit.old_parts, edit.new_parts
    opened, closed = _made_public(old_parts, new_parts), _made_public(new_parts, old_parts)
    old_parts, new_parts = (
        [part for part in parts if part.name not in opened + closed] for parts in (old_parts, new_parts)
    )
    removed, added = _shown(missing_from(new_parts, old_parts)), _shown(missing_from(old_parts, new_parts))
    was_private, is_now_private = is_private(index, edit.old), is_private(index, edit.new)
    if was_private != is_now_private:
        (opened if was_private else closed).append(edit.new.symbol.bare)
    for names, old_word, new_word in ((opened, "non-public", "public"), (closed, "public", "non-public")):
        if names:
            removed.append(f"{old_word} {', '.join(names)}")
            added.append(f"{new_word} {', '.join(names)}")
    is_in_other_order = [part.key for part in old_parts] != [part.key for part in new_parts]
    is_reordered = is_in_other_order and edit.new.symbol.kind is NodeKind.FUNCTION and "{" not in (contract.after or "")
    if removed or added:
        before, after = removed, added
    elif not is_reordered:
        return contract.but(before=None, after=None) if edit.is_renamed else None
    return contract.but(
        before=", ".join(before) or None, after=", ".join(after) or None, parts_removed=removed, parts_added=added
    )


def _made_public(before: Sequence[Part], after: Sequence[Part]) -> list[str]:
    private = {part.name for part in before if part.is_private} - {part.name for part in before if not part.is_private}
    return [part.name for part in after if part.name in private and not part.is_private]


def _shown(parts: Sequence[Part]) -> list[str]:
    return list(dict.fromkeys(part.text for part in parts if not part.is_private))


def _declaration(index: ContractIndex, definition: Definition | None) -> Declaration | None:
    if definition is None:
        return None
    symbol = definition.symbol
    signature = _LEADING_ANNOTATIONS.sub("", symbol.signature)
    if len(signature) > _MAX_SIGNATURE_LENGTH:
        signature = f"{signature[:_MAX_SIGNATURE_LENGTH]}…"
    return Declaration(ContractKind.API, _name(index, definition), definition.file.path, symbol.line, signature or None)


def _name(index: ContractIndex, definition: Definition) -> str:
    """Ruby's `class Admin::Users` is another class than `Users`, though the map calls it so."""
    symbol = definition.symbol
    if definition.file.suffix != ".rb" or symbol.kind is not NodeKind.TYPE or symbol.owner:
        return symbol.name
    declaration = find_declaration(source_of(index, definition), symbol)
    return (declaration and field_text(declaration, "name").replace("::", ".").lstrip(".")) or symbol.name
