"""Recognises renames that no migration states."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reviewd.contracts.tables.differences import SchemaDifference
from reviewd.contracts.tables.schema import Schema

_FEWEST_TELLING_COLUMNS = 3


def guess_table_renames(before: Schema, after: Schema) -> dict[str, str]:
    """Pairs each table that goes with the one that comes, if that has the same class or the same columns."""
    by_class: dict[str, set[str]] = defaultdict(set)
    by_columns: dict[frozenset[str], set[str]] = defaultdict(set)
    for key in after.keys() - before.keys():
        by_columns[frozenset(after[key].columns)].add(key)
        for model in after[key].models:
            by_class[model.name].add(key)
    renames = {}
    for old_key, old in before.items():
        if old_key in after:
            continue
        candidates = {key for model in old.models for key in by_class[model.name]}
        if not candidates and len(old.columns) >= _FEWEST_TELLING_COLUMNS:
            candidates = by_columns[frozenset(old.columns)]
        if len(candidates) == 1:
            renames[old_key] = min(candidates)
    return renames


def guess_column_renames(differences: Sequence[SchemaDifference]) -> list[SchemaDifference]:
    """Joins a removed and an added column that are one field, or that have one definition and one position."""
    remaining = list(differences)
    for removed in differences:
        if removed.old_column and not removed.new_column:
            matches = [each for each in remaining if _replaces(each, removed, differences)]
            if len(matches) == 1:
                remaining.remove(matches[0])
                remaining[remaining.index(removed)] = replace(removed, new_column=matches[0].new_column)
    return remaining


def _replaces(added: SchemaDifference, removed: SchemaDifference, differences: Sequence[SchemaDifference]) -> bool:
    old, new, old_table = removed.old_column, added.new_column, removed.old_table
    if not (old and new and old_table) or added.old_column or added.new_table is not removed.new_table:
        return False
    if old.attribute and old.attribute == new.attribute:
        return True
    old_position = list(old_table.columns).index(old.name.lower())
    new_position = list(added.table.columns).index(new.name.lower())
    return old_position == new_position and old.detail == new.detail and _keeps_its_size(added, differences)


def _keeps_its_size(added: SchemaDifference, differences: Sequence[SchemaDifference]) -> bool:
    """Whether as many of a table's columns go as come. In a table that is reshaped, a position says nothing."""
    in_table = [each for each in differences if each.new_table is added.new_table]
    return sum(bool(each.new_column) - bool(each.old_column) for each in in_table) == 0
