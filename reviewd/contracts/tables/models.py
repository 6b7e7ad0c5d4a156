"""Builds a schema from one framework's model classes, following inheritance from file to file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reviewd.changemap.paths import nearness
from reviewd.contracts.tables.schema import (
    Inheritance,
    ModelDeclaration,
    ModelMapping,
    Schema,
    Table,
    TableColumn,
)

_BASES_WITHOUT_COLUMNS = {"", "object", "Model", "Base", "DeclarativeBase", "SQLModel", "ApplicationRecord"}


def schema_of_models(facts: Sequence[ModelDeclaration | ModelMapping]) -> Schema:
    """Returns the tables of the models. One without columns only says which class owns a table of that name."""
    return with_join_tables(_ModelHierarchy(facts).schema())


def with_join_tables(schema: Schema) -> Schema:
    """Returns the tables by their SQL names, with each of Django's many-to-many fields turned into its table."""
    tables = []
    for table in schema.values():
        stored = {key: column for key, column in table.columns.items() if not column.joins}
        tables.append(replace(table, columns=stored))
        owner = table.models[0].name.lower() if table.models else table.name.partition("_")[2]
        for field in table.columns.values():
            if field.joins:
                ends = [f"from_{owner}", f"to_{owner}"] if field.joins in (owner, "self") else [owner, field.joins]
                names = ["id", *(f"{end}_id" for end in ends)]
                columns = {name: TableColumn(name, path=field.path, line=field.line) for name in names}
                tables.append(Table(f"{table.name}_{field.name}", field.path, field.line, columns))
    return {table.name.lower(): table for table in tables}


class _ModelHierarchy:
    def __init__(self, facts: Sequence[ModelDeclaration | ModelMapping]) -> None:
        self._declarations = [fact for fact in facts if isinstance(fact, ModelDeclaration)]
        self._by_name: dict[str, list[ModelDeclaration]] = defaultdict(list)
        for declaration in self._declarations:
            self._by_name[declaration.model.name].append(declaration)
        self._mappings: dict[str, list[ModelMapping]] = defaultdict(list)
        for fact in facts:
            if isinstance(fact, ModelMapping):
                self._mappings[fact.model].append(fact)

    def schema(self) -> Schema:
        schema: Schema = {}
        for declaration in self._declarations:
            ancestors = self._ancestors(declaration)
            owner = self._table_owner(declaration, ancestors)
            if owner is None:
                continue
            name, place = self._table_name(owner), owner.model
            table = schema.setdefault(name.lower(), Table(name, place.path, place.line))
            if not table.columns and declaration.columns:
                table.path, table.line = place.path, place.line
            if declaration.model.name:
                model = replace(declaration.model, accessor=declaration.model.accessor or self._accessor(declaration))
                table.models.insert(0 if owner is declaration else len(table.models), model)
            bases = {base for each in (declaration, *ancestors) for base in each.bases}
            table.unread_bases |= bases - self._by_name.keys() - _BASES_WITHOUT_COLUMNS
            for column in self._columns(declaration, ancestors):
                table.put(column)
        return schema

    def _ancestors(self, declaration: ModelDeclaration) -> list[ModelDeclaration]:
        """Returns the known base classes, nearest first. Of several with one name, the nearest file's counts."""
        found = [declaration]
        for child in found:
            for name in filter(None, child.bases):
                candidates = [each for each in self._by_name.get(name, ()) if each is not child]
                parent = max(candidates, key=lambda each: nearness(each.model.path, child.model.path), default=None)
                if parent and not any(parent is each for each in found):
                    found.append(parent)
        return found[1:]

    def _table_owner(self, declaration: ModelDeclaration, ancestors: list[ModelDeclaration]) -> ModelDeclaration | None:
        """Returns the class whose table holds this one's columns, or None if it is not a model with a table."""
        lineage = [declaration, *ancestors]
        if not any(map(self._is_confirmed, lineage)):
            return None
        stored_parents = [each for each in ancestors if self._table_name(each)]
        if declaration.inheritance is Inheritance.EMBED and stored_parents and not self._is_confirmed(declaration):
            return None
        if self._inheritance(declaration, ancestors) is Inheritance.SHARE and stored_parents:
            return self._table_owner(stored_parents[0], self._ancestors(stored_parents[0])[: len(ancestors) - 1])
        return declaration if self._table_name(declaration) else None

    def _inheritance(self, declaration: ModelDeclaration, ancestors: list[ModelDeclaration]) -> Inheritance:
        # In Entity Framework, a `DbSet` of a subclass gives it no table.
        mappings = self._mappings.get(declaration.model.name, ())
        if self._accessor(declaration) and not any(mapping.table for mapping in mappings):
            return Inheritance.SHARE
        return next(filter(None, (each.subclass_inheritance for each in ancestors)), declaration.inheritance)

    def _is_confirmed(self, declaration: ModelDeclaration) -> bool:
        return declaration.confirmed or declaration.model.name in self._mappings

    def _table_name(self, declaration: ModelDeclaration) -> str:
        stated = (mapping.table for mapping in self._mappings.get(declaration.model.name, ()))
        return next(filter(None, stated), declaration.table or self._accessor(declaration))

    def _accessor(self, declaration: ModelDeclaration) -> str:
        accessors = (mapping.accessor for mapping in self._mappings.get(declaration.model.name, ()))
        return next(filter(None, accessors), "")

    def _columns(self, declaration: ModelDeclaration, ancestors: list[ModelDeclaration]) -> Iterator[TableColumn]:
        lenders = ancestors
        stored_parents = [each for each in ancestors if self._table_name(each)]
        if self._inheritance(declaration, ancestors) in (Inheritance.JOIN, Inheritance.SHARE) and stored_parents:
            in_other_tables = [each for parent in stored_parents for each in (parent, *self._ancestors(parent))]
            lenders = [each for each in ancestors if each not in in_other_tables]
        elif declaration.implicit_key and all(each.implicit_key for each in ancestors):
            yield declaration.implicit_key

        mappings = self._mappings.get(declaration.model.name, ())
        stated_names = dict(pair for mapping in mappings for pair in mapping.columns)
        by_field = {
            each.attribute or each.name: each for class_ in (*lenders[::-1], declaration) for each in class_.columns
        }
        for column in by_field.values():
            name = stated_names.get(column.attribute, column.name)
            if name and not (column.related and column.related in self._by_name):
                yield replace(column, name=name)
