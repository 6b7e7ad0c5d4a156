"""Decides which table a query names. Where that is not certain, it is none."""

import re
from collections.abc import Iterable
from posixpath import basename, dirname

from reviewd.changemap.values import Definition
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.queries import NamedBy, TableQuery
from reviewd.contracts.tables.registry import MODEL_FRAMEWORKS
from reviewd.contracts.tables.schema import ModelClass, Table
from reviewd.records.changemap import NodeKind
from reviewd.records.diff import Side

# These name a model without importing it, so it is found by its name alone.
_WITHOUT_IMPORTS = (".rb", ".cs")
_MODEL_ATTRIBUTE = re.compile(r"(?m)^[ \t]+model = ([\w.]+)\s*$")
_MANAGER = r"[\w.]*(?:Manager|Manager\.from_queryset\(\w+\)|\.as_manager)\(\)"
_MODEL_USE = re.compile(r"\b(?:cls|self)\.model\b")
_REPOSITORY_MODEL = re.compile(r"\binterface\s+\w+\s+extends\s+[\w.]*Repository<\s*(\w+)\s*,")


class QueryResolver:
    def __init__(self, index: ContractIndex, catalog: TableCatalog) -> None:
        self._index = index
        self._catalog = catalog

    def table(self, query: TableQuery, path: str, side: Side) -> Table | None:
        if query.named_by is NamedBy.TABLE:
            return self._catalog.tables(side).get(query.name.lower())
        if query.named_by is NamedBy.ACCESSOR:
            return _only(table for model, table in self._models(path, side) if model.accessor == query.name)
        if path.endswith(_WITHOUT_IMPORTS):
            return _only(table for model, table in self._models(path, side) if model.name == query.name)
        if path.endswith(".go"):
            return _only(table for model, table in self._models(path, side) if _go_name(model, path) == query.name)

        if query.named_by is NamedBy.INHERITED_METHOD:
            return self._table_of_service(query.name, path, side)
        if query.named_by is NamedBy.MANAGER:
            return self._table_of_manager(query.name, path, side)

        definition = self._definition(query.name, path, side)
        if definition and query.named_by is NamedBy.REPOSITORY:
            repository = definition.file
            model_name = _REPOSITORY_MODEL.search(repository.snapshot.text(repository.path))
            definition = self._definition(model_name[1], repository.path, side) if model_name else None
        return self._table_of(definition, side) if definition else None

    def _table_of_service(self, name: str, path: str, side: Side) -> Table | None:
        service = self._definition(name.partition(".")[0], path, side)
        model_name = _MODEL_ATTRIBUTE.search(_source_of(service)) if service else None
        method = self._definition(name, path, side) if model_name else None
        if not (service and model_name and method) or method.symbol.owner == service.symbol.name:
            return None
        model = self._definition(model_name[1], service.file.path, side)
        return self._table_of(model, side) if model and _MODEL_USE.search(_source_of(method)) else None

    def _table_of_manager(self, name: str, path: str, side: Side) -> Table | None:
        model_name, _, attribute = name.rpartition(".")
        model = self._definition(model_name, path, side)
        if model is None or model.symbol.kind is not NodeKind.TYPE:
            return None
        assignment = re.compile(rf"(?m)^[ \t]+{re.escape(attribute)} = {_MANAGER}")
        lineage = self._index.code.linker.resolver.lineage(model)
        return self._table_of(model, side) if any(assignment.search(_source_of(each)) for each in lineage) else None

    def _definition(self, name: str, path: str, side: Side) -> Definition | None:
        file = self._index.commit(side).snapshot.files.get(path)
        value = self._index.code.linker.resolver.evaluate(file, tuple(name.split("."))) if file else None
        return value if isinstance(value, Definition) else None

    def _table_of(self, definition: Definition, side: Side) -> Table | None:
        path, commit = definition.file.path, self._index.commit(side)
        # The whole schema is read only if the class's own file has models.
        frameworks = [framework for framework in MODEL_FRAMEWORKS if commit.read(framework.reader, [path])]
        wanted = ModelClass(definition.symbol.bare, path, 0)
        tables = (table for framework in frameworks for table in self._catalog.models(framework, side).values())
        return _only(table for table in tables if wanted in table.models)

    def _models(self, path: str, side: Side) -> list[tuple[ModelClass, Table]]:
        """Returns the models that a file can name without importing them."""
        frameworks = [framework for framework in MODEL_FRAMEWORKS if path.endswith(framework.named_in)]
        tables = [table for framework in frameworks for table in self._catalog.models(framework, side).values()]
        return [(model, table) for table in tables for model in table.models]


def _source_of(definition: Definition) -> str:
    lines = definition.file.snapshot.text(definition.file.path).split("\n")
    return "\n".join(lines[definition.symbol.line - 1 : definition.symbol.end_line])


def _go_name(model: ModelClass, path: str) -> str:
    """Returns what a Go file calls a struct, unless it imports the package under another name."""
    folder = dirname(model.path)
    return model.name if folder == dirname(path) else f"{basename(folder)}.{model.name}"


def _only(tables: Iterable[Table]) -> Table | None:
    distinct = {table.name.lower(): table for table in tables}
    return next(iter(distinct.values())) if len(distinct) == 1 else None
