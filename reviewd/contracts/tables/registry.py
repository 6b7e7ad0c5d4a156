"""The frameworks whose models and migrations are read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.tables.frameworks import (
    alembic,
    django,
    drizzle,
    entity_classes,
    entity_framework,
    gorm,
    jpa,
    knex,
    peewee,
    prisma,
    rails,
    sql,
    sqlalchemy,
)
from reviewd.contracts.tables.schema import ModelDeclaration, ModelMapping
from reviewd.contracts.tables.steps import MigrationFact

ModelFact = ModelDeclaration | ModelMapping

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


@dataclass(frozen=True)
class ModelFramework:
    reader: FileReader[Any]
    named_in: tuple[str, ...] = ()
    """The suffixes of the files that can query its models without importing them."""
    collect: Callable[[CommitFiles, Sequence[str]], list[ModelFact]] | None = None
    """Given the changed paths, picks the files to read where the reader's marker would let too many through."""
    migrator: str = ""
    """The function that adds a model's new tables and columns to the database without a migration."""

    def facts(self, commit: CommitFiles, changed_paths: Sequence[str]) -> list[ModelFact]:
        return self.collect(commit, changed_paths) if self.collect else commit.facts(self.reader)


MODEL_FRAMEWORKS = (
    ModelFramework(django.MODELS),
    ModelFramework(sqlalchemy.MODELS),
    ModelFramework(peewee.MODELS),
    ModelFramework(prisma.MODELS, _SCRIPTS),
    ModelFramework(drizzle.MODELS, _SCRIPTS),
    ModelFramework(gorm.MODELS, (".go",), migrator="AutoMigrate"),
    ModelFramework(jpa.MODELS),
    ModelFramework(rails.MODELS, (".rb",)),
    ModelFramework(entity_classes.MODELS, (".cs",), entity_classes.entity_facts),
)

MIGRATION_READERS: tuple[FileReader[MigrationFact], ...] = (
    sql.SQL_FILES,
    sql.SQL_STRINGS,
    django.MIGRATIONS,
    alembic.MIGRATIONS,
    peewee.MIGRATIONS,
    knex.MIGRATIONS,
    rails.MIGRATIONS,
    entity_framework.MIGRATIONS,
)
