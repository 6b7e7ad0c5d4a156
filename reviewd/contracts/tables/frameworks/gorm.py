"""GORM's models."""

import re
from collections.abc import Iterator

from inflection import pluralize, underscore
from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import calls_in, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, field_text, text_of
from reviewd.contracts.tables.code_types import stored_as
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, ModelMapping, TableColumn

_STRUCT = "(type_spec name: (_) @name type: (struct_type (field_declaration_list) @fields))"
_TABLE_NAME = """(method_declaration receiver: (_ (parameter_declaration type: (_) @type))
                   name: (_) @method (#eq? @method "TableName")
                   body: (_ (_ (return_statement (expression_list (_) @table)))))"""
_CONSTANT = "(const_spec name: (_) @name value: (expression_list (_) @value))"
_GORM_MODEL = {"ID": "uint", "CreatedAt": "time.Time", "UpdatedAt": "time.Time", "DeletedAt": "gorm.DeletedAt"}
_LIBRARY_TYPE = re.compile(r"\*?(time|sql|json|url|net|big|gorm|datatypes|uuid|decimal|null|pq|pgtype)\.")
"""Such a type is no relation, even if a model has its name, as with `time.Duration`."""
_RELATION_TAGS = {"foreignkey", "references", "many2many", "polymorphic"}


def _read_models(source: SourceText) -> Iterator[ModelDeclaration | ModelMapping]:
    for match in source.matches(_STRUCT):
        model = ModelClass(text_of(match["name"]), source.path, line_of(match["name"]))
        fields = child_nodes(match["fields"])
        columns = [column for field in fields for column in _columns(field, source.path)]
        embedded = [_type_name(field) for field in fields if _is_embedded(field)]
        # A struct with only `column:` tags may be the result of a query. One with a key is a table.
        has_key = any(_tags(field).keys() & {"primarykey", "primary_key"} for field in fields)
        is_base = re.fullmatch(r"\w*(Base|Common)\w*|Model", model.name) is not None
        yield ModelDeclaration(
            model=model,
            table="" if is_base else pluralize(underscore(model.name)),
            columns=tuple(columns),
            bases=tuple(embedded),
            confirmed=has_key or any(field_text(field, "type") == "gorm.Model" for field in fields),
            inheritance=Inheritance.EMBED,
        )
    constants = {text_of(match["name"]): match["value"] for match in source.matches(_CONSTANT)}
    for match in source.matches(_TABLE_NAME):
        if table := string_of(constants.get(text_of(match["table"]), match["table"])):
            yield ModelMapping(text_of(match["type"]).lstrip("*"), table)
    if b"AutoMigrate" in source.content:
        arguments = [each for call in calls_in(source.root) if call.name == "AutoMigrate" for each in call.arguments]
        for argument in arguments:
            if struct := re.fullmatch(r"(?:&|new\()?(?:\w+\.)?(\w+)(?:\{\}|\))", text_of(argument)):
                yield ModelMapping(struct[1])


def _columns(field: Node, path: str) -> Iterator[TableColumn]:
    tags, go_type, line = _tags(field), field_text(field, "type"), line_of(field)
    if go_type == "gorm.Model":
        for name, type_ in _GORM_MODEL.items():
            yield TableColumn(underscore(name), type_, stored_as=stored_as(type_), attribute=name, path=path, line=line)
        return
    is_stored_list = go_type == "[]byte" or bool(tags.keys() & {"type", "serializer"})
    is_relation = bool(tags.keys() & _RELATION_TAGS) or (go_type.startswith("[]") and not is_stored_list)
    if "-" in tags or is_relation or _is_embedded(field):
        return
    # A serializer stores any Go type in the same kind of column.
    type_ = tags.get("type") or tags.get("serializer") or go_type.lstrip("*")
    sized_type = "int64" if type_ == "int" else type_
    default = tags.get("default", "")
    for name in map(text_of, field.children_by_field_name("name")):
        if name[0].isupper():
            yield TableColumn(
                name=tags.get("column") or underscore(name.replace("IDs", "Ids")),
                type=f"{type_}({tags['size']})" if "size" in tags else type_,
                nullable=not tags.keys() & {"not null", "primarykey", "primary_key"},
                default=None if default.lower() == "null" else default,
                attribute=name,
                stored_as=None if tags.keys() & {"type", "serializer"} else stored_as(sized_type, tags.get("size", "")),
                related="" if is_stored_list or _LIBRARY_TYPE.match(go_type) else _type_name(field),
                path=path,
                line=line,
            )


def _tags(field: Node) -> dict[str, str]:
    tag = re.search(r'gorm:"([^"]*)"', field_text(field, "tag"))
    settings = (setting.partition(":") for setting in (tag[1].split(";") if tag else ()))
    return {name.strip().lower(): value.strip() for name, _, value in settings}


def _is_embedded(field: Node) -> bool:
    return not field_text(field, "name") or "embedded" in _tags(field)


def _type_name(field: Node) -> str:
    return field_text(field, "type").lstrip("*").rpartition(".")[2]


MODELS = FileReader("gorm", r"\.go$", _read_models, rb'gorm:"|gorm\.Model|TableName\(\) string|AutoMigrate\(')
