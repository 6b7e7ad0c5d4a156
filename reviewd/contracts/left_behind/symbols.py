"""Finds the uses of removed functions, types and fields that the map's calls do not show.

Those are in templates, in strings, in outlined languages, and on values whose type is not evident.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import splitext

from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import declaration_edits
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import OldName
from reviewd.contracts.left_behind.type_members import method_uses, old_field_names
from reviewd.contracts.left_behind.uses import module_name, undefined_reads
from reviewd.records.changemap import NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind


def old_symbol_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    # A new package may supply what the change removes, under the same name.
    adds_package = any(each.kind is ContractKind.PACKAGE and each.change is ContractChange.ADDED for each in contracts)
    for edit in declaration_edits(index):
        if edit.old is None or edit.old.test:
            continue
        yield from old_field_names(index, edit)
        if edit.new is None or edit.new.symbol.bare != edit.old.symbol.bare:
            symbol = edit.old.symbol
            if symbol.owner:
                find_uses = partial(method_uses, index, edit.old)
            else:
                find_uses = partial(_top_level_uses, index, edit.old, trusts_absence=not adds_package)
            new_name = edit.new.symbol.bare if edit.new else None
            node = index.code.at_head(edit.old).id
            yield OldName(symbol.bare, ContractKind.API, symbol.name, node, find_uses, new_name)


def _top_level_uses(
    index: ContractIndex, removed: Definition, search: NameSearch, *, trusts_absence: bool
) -> Iterator[Occurrence]:
    file, symbol = removed.file, removed.symbol
    home = index.code.head.files.get(file.path)
    if not home or not re.search(rf"\b{re.escape(symbol.name)}\b", index.head.source(file.path).text):
        yield from _dotted_path_uses(search, file.path, symbol.name)
    for occurrence in undefined_reads(search, removed):
        if occurrence.node is None:
            # A template calls a function, or applies it as a filter or a tag. Its variables come from elsewhere.
            is_applied = occurrence.after.startswith(b"(") or re.search(rb"(\||\{%)\s*$", occurrence.before)
            if is_applied and symbol.kind is NodeKind.FUNCTION:
                yield occurrence
        elif trusts_absence and (occurrence.role is Role.NAME or occurrence.receiver == module_name(file.path)):
            yield occurrence


def _dotted_path_uses(search: NameSearch, path: str, name: str) -> Iterator[Occurrence]:
    """Yields strings such as `"shop.billing.charge"`, which name a Python symbol for a mock, a task or a setting."""
    if not path.endswith(".py"):
        return
    module = "." + splitext(path)[0].removesuffix("/__init__").replace("/", ".")
    for occurrence in search.occurrences(name):
        spelt = re.search(rb"""["']([\w.]+\.\w+)[.:]$""", occurrence.before)
        if spelt and module.endswith(f".{spelt[1].decode()}") and occurrence.role and not search.is_added(occurrence):
            yield occurrence
