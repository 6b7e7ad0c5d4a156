"""Pairs the old and the new version of each function, type and value in the changed files."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

from reviewd.changemap.edits import SymbolEdit, SymbolVersion, has_same_name
from reviewd.changemap.facts import FILE
from reviewd.changemap.flow import MAX_SYMBOLS
from reviewd.changemap.values import Definition
from reviewd.contracts.api.parts import Part, as_one_part, is_overload_signature, parts_of
from reviewd.contracts.api.visibility import is_private, source_of
from reviewd.contracts.index import ContractIndex
from reviewd.records.changemap import Mark, NodeKind

_RENAME_SIMILARITY = 0.8
_NAME_SIMILARITY = 0.7
_MAX_RENAME_CANDIDATES = 30


class DeclarationEdit(NamedTuple):
    """A symbol at the base and at the head. Its two versions may have different names and files."""

    old: Definition | None
    new: Definition | None
    old_parts: list[Part]
    new_parts: list[Part]
    """Of a symbol that comes or goes, only a type's fields are listed."""

    @property
    def is_renamed(self) -> bool:
        return bool(self.old and self.new and not has_same_name(self.old, self.new))


def declaration_edits(index: ContractIndex) -> list[DeclarationEdit]:
    """Returns one for each symbol that is added, removed, renamed or edited, up to `MAX_SYMBOLS`."""
    edits = [edit for edit in index.code.edits if edit.definition.number != FILE]
    # A type's own lines are unchanged if a property, which is a symbol of its own, comes or goes.
    owners = {(edit.diff.path, edit.definition.symbol.owner) for edit in edits if edit.mark is not Mark.UNCHANGED}
    edited = [
        edit
        for edit in edits
        if edit.mark is not Mark.UNCHANGED
        or not (edit.old and edit.new)
        or (edit.diff.path, edit.definition.symbol.name) in owners
    ]
    return [_with_parts(index, old, new) for old, new in islice(_pairs(edited), MAX_SYMBOLS)]


def _pairs(edits: list[SymbolEdit]) -> Iterator[tuple[SymbolVersion | None, SymbolVersion | None]]:
    added: dict[tuple[str, str], list[SymbolVersion]] = defaultdict(list)
    by_name: dict[str, list[SymbolVersion]] = defaultdict(list)
    for edit in edits:
        if edit.new and not edit.old:
            added[edit.diff.path, edit.new.main.symbol.owner].append(edit.new)
            by_name[edit.new.main.symbol.name].append(edit.new)

    paired: set[int] = set()
    for edit in edits:
        if edit.old and edit.new:
            yield edit.old, edit.new
        elif edit.old:
            old = edit.old.main
            # A private symbol was no API, so a namesake elsewhere is new. Any file may have a default export.
            is_unnamed = old.symbol.name.partition(".")[0] == "default"
            namesakes = [] if old.symbol.private or is_unnamed else by_name[old.symbol.name]
            moved = [new for new in namesakes if new.main.file.language is old.file.language]
            beside = added[edit.diff.path, old.symbol.owner][:_MAX_RENAME_CANDIDATES]
            candidates = moved or [new for new in beside if _is_renamed(edit.old, new)]
            new = candidates[0] if len(candidates) == 1 and id(candidates[0]) not in paired else None
            paired.add(id(new))
            yield edit.old, new
    yield from ((None, edit.new) for edit in edits if not edit.old and id(edit.new) not in paired)


def _is_renamed(old: SymbolVersion, new: SymbolVersion) -> bool:
    before, after = old.main.symbol, new.main.symbol
    if before.kind is not after.kind:
        return False
    # A function with the same signature and much the same name may have any body.
    is_same_signature = before.signature and before.signature.replace(before.bare, after.bare) == after.signature
    if is_same_signature and "," in before.signature and _similarity(before.bare, after.bare) >= _NAME_SIMILARITY:
        return True
    old_name, new_name = before.bare.encode(), after.bare.encode()
    lines = [line.replace(old_name, new_name) for line in old.text]
    new_lines = set(new.text)
    if 2 * sum(line in new_lines for line in lines) < _RENAME_SIMILARITY * (len(lines) + len(new.text)):
        return False  # Too few lines are shared, in whatever order. That is much cheaper to see.
    return _similarity(lines, new.text) >= _RENAME_SIMILARITY


def _similarity(one: Sequence[Hashable], other: Sequence[Hashable]) -> float:
    return SequenceMatcher(None, one, other).ratio()


def _with_parts(index: ContractIndex, old: SymbolVersion | None, new: SymbolVersion | None) -> DeclarationEdit:
    if not old or not new:
        old_fields, new_fields = _fields(index, old), _fields(index, new)
        return DeclarationEdit(old.main if old else None, new.main if new else None, old_fields, new_fields)
    kinds = {old.main.symbol.kind, new.main.symbol.kind}
    if kinds == {NodeKind.VALUE, NodeKind.FUNCTION} and not new.main.symbol.owner:
        before, after = ([as_one_part(source_of(index, each.main), each.main.symbol)] for each in (old, new))
        return DeclarationEdit(old.main, new.main, before, after)
    if len(kinds) > 1 or NodeKind.VALUE in kinds:
        return DeclarationEdit(old.main, new.main, [], [])
    if all(each.symbol.kind is NodeKind.FUNCTION for each in (*old.definitions, *new.definitions)):
        return _function_edit(index, old, new)
    return DeclarationEdit(old.main, new.main, _parts(index, old), _parts(index, new))


def _function_edit(index: ContractIndex, old: SymbolVersion, new: SymbolVersion) -> DeclarationEdit:
    """Compares the overloads that only one commit has. Unless they pair up, each is one part."""
    before, after = _overloads(index, old), _overloads(index, new)
    gone = [definition for key, definition in before.items() if key not in after]
    come = [definition for key, definition in after.items() if key not in before]
    old_parts, new_parts = (
        [part for each in overloads for part in _parts_of_overload(index, each, is_paired=len(gone) == len(come))]
        for overloads in (gone, come)
    )
    return DeclarationEdit([*gone, *before.values()][0], [*come, *after.values()][0], old_parts, new_parts)


def _overloads(index: ContractIndex, version: SymbolVersion) -> dict[tuple[str, ...], Definition]:
    """Returns a function's definitions by their parts. Those that no caller sees are left out, if it has others."""
    offered = [each for each in version.definitions if not is_private(index, each)] or version.definitions
    # TypeScript's overloads hide the signature of their implementation.
    offered = [each for each in offered if is_overload_signature(source_of(index, each), each.symbol)] or offered
    return {tuple(part.key for part in parts_of(source_of(index, each), each.symbol)): each for each in offered}


def _parts_of_overload(index: ContractIndex, overload: Definition, *, is_paired: bool) -> list[Part]:
    source = source_of(index, overload)
    return parts_of(source, overload.symbol) if is_paired else [as_one_part(source, overload.symbol)]


def _fields(index: ContractIndex, version: SymbolVersion | None) -> list[Part]:
    is_type = version and version.main.symbol.kind is NodeKind.TYPE
    return [part for part in _parts(index, version) if part.is_field] if version and is_type else []


def _parts(index: ContractIndex, version: SymbolVersion) -> list[Part]:
    """Declarations that share a name, as a component and its props may, pool their parts. The fullest text counts."""
    source = source_of(index, version.main)
    fullest: dict[str, Part] = {}
    for definition in version.definitions:
        for part in parts_of(source, definition.symbol):
            fullest[part.name] = max(fullest.get(part.name, part), part, key=lambda each: len(each.text))
    return list(fullest.values())
