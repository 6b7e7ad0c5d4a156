"""Replays the migrations of each folder, at the base and at the head."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from posixpath import dirname

from reviewd.changemap.graphs import Graph
from reviewd.contracts.files import CommitFiles
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.differences import loose_name
from reviewd.contracts.tables.models import with_join_tables
from reviewd.contracts.tables.registry import MIGRATION_READERS
from reviewd.contracts.tables.schema import Schema, Table, TableColumn
from reviewd.contracts.tables.steps import (
    AddColumn,
    CreateTable,
    MigrationFact,
    MigrationRevision,
    MigrationStep,
    RenameColumn,
    RenameTable,
    find_column,
)

_MIGRATION_PATH = re.compile(r"migrat|alembic|/versions/|\.sql$", re.IGNORECASE)
_NUMBERED_FOLDER = re.compile(r"/[vV]?\d[^/]*$")
_MAX_INSERTED = 10
"""A branch can bring a few migrations that sort before others. More than this are old ones, put back."""

MigrationFiles = Mapping[str, Sequence[MigrationFact]]


@dataclass(frozen=True)
class MigrationHistory:
    """The migrations in one folder, which are taken to build one database."""

    before: Schema
    after: Schema
    new_steps: list[MigrationStep]
    """The steps that the head has and the base lacks."""
    is_new: bool
    """The folder has no steps at the base."""
    is_rewritten: bool
    """Old files are squashed, deleted or restored, which changes no database."""

    def touches(self, table: Table) -> bool:
        """Whether one of the new steps is about this table."""
        return loose_name(table.name) in self._touched_names

    @cached_property
    def _touched_names(self) -> set[str]:
        return {loose_name(step.table) for step in self.new_steps}


def migration_histories(index: ContractIndex) -> list[MigrationHistory]:
    """Returns the histories of the changed files' folders, and of the folders whose paths suggest migrations."""
    changed = [path for commit in (index.base, index.head) for path in migration_files(commit, index.changed_paths)]
    changed_folders = set(map(_history_folder, changed))
    folders: dict[str, tuple[dict[str, Sequence[MigrationFact]], ...]] = defaultdict(lambda: ({}, {}))
    for position, commit in enumerate((index.base, index.head)):
        paths = commit.snapshot.paths
        wanted = [path for path in paths if _MIGRATION_PATH.search(path) or _history_folder(path) in changed_folders]
        for path, facts in migration_files(commit, wanted).items():
            folders[_history_folder(path)][position][path] = facts
    existing = {diff.path for diff in index.workspace.files if diff.old_path}
    return [_history(old, new, existing | old.keys()) for _, (old, new) in sorted(folders.items())]


def migration_files(commit: CommitFiles, paths: Sequence[str]) -> MigrationFiles:
    """Returns what every reader finds in these files, in the order of each file's lines."""
    files: dict[str, list[MigrationFact]] = defaultdict(list)
    for reader in MIGRATION_READERS:
        for path, facts in commit.read(reader, paths).items():
            files[path] += facts
    for facts in files.values():
        facts.sort(key=lambda fact: fact.line if isinstance(fact, MigrationStep) else 0)
    return files


def _history_folder(path: str) -> str:
    """Returns a file's folder. Numbered folders, one for each migration or release, count as one."""
    return _NUMBERED_FOLDER.sub("/*", dirname(path))


def _history(old_files: MigrationFiles, new_files: MigrationFiles, existing_paths: set[str]) -> MigrationHistory:
    old_steps, new_steps = _ordered(old_files, existing_paths), _ordered(new_files, existing_paths)
    start = _assumed_schema(old_steps)
    if new_steps != old_steps:
        for key, table in _assumed_schema(new_steps).items():
            start.setdefault(key, table).columns.update(table.columns)
    before, old_steps = _replay(start, old_steps)
    after, new_steps = _replay(start, new_steps)
    added = list((Counter(new_steps) - Counter(old_steps)).keys())
    last_existing = max(map(_natural_order, old_files), default=[])
    inserted = [path for path in new_files if path not in old_files and _natural_order(path) < last_existing]
    return MigrationHistory(
        before=before,
        after=after,
        new_steps=added,
        is_new=not old_steps,
        is_rewritten=len(inserted) > _MAX_INSERTED or len(old_files.keys() - new_files.keys()) > 1,
    )


def _ordered(files: MigrationFiles, existing_paths: set[str]) -> list[MigrationStep]:
    """Returns the steps in the order in which they run. New files come last: databases have run the others."""
    revisions = {path: fact for path, facts in files.items() for fact in facts if isinstance(fact, MigrationRevision)}
    parents = Graph((revision.id, parent) for revision in revisions.values() for parent in revision.parents)

    def order(path: str) -> tuple[bool, int, list[str]]:
        depth = len(parents.reachable_from([revisions[path].id])) if path in revisions else 0
        return path not in existing_paths, depth, _natural_order(path)

    return [fact for path in sorted(files, key=order) for fact in files[path] if isinstance(fact, MigrationStep)]


def _natural_order(path: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path)]


def _assumed_schema(steps: Sequence[MigrationStep]) -> Schema:
    """Returns the tables and columns that the steps alter or drop without creating them, and so must find in place."""
    created = {step.table.lower() for step in steps if isinstance(step, CreateTable)}
    created |= {step.sql_name.lower() for step in steps if isinstance(step, CreateTable)}
    assumed: Schema = {}
    known_columns: set[tuple[str, str]] = set()
    for step in steps:
        key = step.table.lower()
        if key not in created:
            table = assumed.setdefault(key, Table(step.table, step.path, step.line, complete=False))
            name = step.required_column()
            if name and (key, name.lower()) not in known_columns and not find_column(table, name):
                table.put(TableColumn(name, path=step.path, line=step.line))
        if isinstance(step, RenameTable):
            created.add(step.new_name.lower())
        elif isinstance(step, RenameColumn):
            known_columns.add((key, step.new_name.lower()))
        elif isinstance(step, AddColumn):
            known_columns |= {(key, step.column.name.lower()), (key, step.column.attribute.lower())}
    return assumed


def _replay(start: Schema, steps: Iterable[MigrationStep]) -> tuple[Schema, list[MigrationStep]]:
    """Returns the resulting schema, and the steps with the SQL name that each one's table had at the time."""
    schema = deepcopy(start)
    named_steps = []
    for step in steps:
        table = schema.get(step.table.lower())
        named_steps.append(replace(step, table=table.name) if table else step)
        step.apply(schema)
    return with_join_tables(schema), named_steps
