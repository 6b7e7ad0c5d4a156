"""The models and tables of SQLAlchemy, Flask-SQLAlchemy and SQLModel."""

import re
from collections.abc import Iterator
from dataclasses import replace

from inflection import underscore
from tree_sitter import Node

from reviewd.contracts.calls import CallSyntax, call_of, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.python_classes import ClassAttribute, PythonClass, assignments, python_classes
from reviewd.contracts.syntax import SourceText, text_of
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, TableColumn

_COLUMN_CALLS = ("Column", "mapped_column")
_COLUMN_WRAPPERS = ("column_property", "deferred")
_OPTIONAL = re.compile(r"Optional\[(.*)\]|(.*?)\s*\|\s*None|None\s*\|\s*(.*)", re.DOTALL)
_TYPES_OF_ANNOTATIONS = {
    "bool": "Boolean",
    "bytes": "LargeBinary",
    "date": "Date",
    "datetime": "DateTime",
    "Decimal": "Numeric",
    "float": "Float",
    "int": "Integer",
    "str": "String",
    "time": "Time",
    "timedelta": "Interval",
    "UUID": "Uuid",
}


def column_of(call: CallSyntax, path: str, attribute: str = "") -> TableColumn:
    """Returns the column that a call of `Column` or `mapped_column` defines."""
    types = [each for each in call.arguments if string_of(each) is None and "ForeignKey" not in text_of(each)]
    nullable = call.flag("nullable")
    return TableColumn(
        name=call.string(0, "name") or attribute,
        type=type_text(types[0] if types else call.options.get("type_")),
        nullable=not call.flag("primary_key") if nullable is None else nullable,
        default=default_text(call.options.get("server_default")),
        attribute=attribute,
        path=path,
        line=call.line,
    )


def type_text(node: Node | None) -> str:
    """Returns a type in one spelling: `String(50)` for `sa.String(length=50)`."""
    text = re.sub(r"\b(?:[a-z_]+\.)+|length=|\(\)|\s+", "", text_of(node))
    return text.replace("'", '"').replace(",)", ")").replace(",", ", ")


def default_text(node: Node | None) -> str:
    return "" if text_of(node) == "None" else string_of(node) or type_text(node)


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    is_sqlmodel = b"sqlmodel" in source.content
    for class_ in python_classes(source):
        columns = [_attribute_column(each, source.path, is_sqlmodel) for each in class_.attributes.values()]
        yield ModelDeclaration(
            model=ModelClass(class_.name, source.path, class_.line),
            table=_table_name(class_),
            columns=tuple(filter(None, columns)),
            bases=class_.bases,
            inheritance=Inheritance.JOIN if _has_own_table(class_) else Inheritance.SHARE,
        )
    for variable in assignments(source.root).values():
        call = variable.call
        if call and call.name == "Table" and (name := call.string(0)):
            calls = filter(None, map(call_of, call.arguments))
            table_columns = tuple(column_of(each, source.path) for each in calls if each.name == "Column")
            yield ModelDeclaration(ModelClass(variable.name, source.path, variable.line), name, table_columns)


def _has_own_table(class_: PythonClass) -> bool:
    """A subclass needs a key to join its parent's table. Without one, Flask-SQLAlchemy ignores its `__tablename__`."""
    text = text_of(class_.node)
    has_key = re.search(r"primary_key|PrimaryKeyConstraint|inherit_condition|concrete", text) is not None
    return _joins_parent(class_) or ("__tablename__" in class_.attributes and (has_key or len(class_.bases) > 1))


def _joins_parent(class_: PythonClass) -> bool:
    """Whether a subclass has a key that refers to another table. A class in its parent's table cannot have one."""
    calls = [each.call for each in class_.attributes.values() if each.call and each.call.flag("primary_key")]
    is_subclass = any(base != "object" for base in class_.bases)
    return is_subclass and any("ForeignKey" in text_of(each) for call in calls for each in call.arguments)


def _table_name(class_: PythonClass) -> str:
    attributes = class_.attributes
    if "__abstract__" in attributes and text_of(attributes["__abstract__"].value) == "True":
        return ""
    if "__tablename__" in attributes:
        return string_of(attributes["__tablename__"].value) or ""
    if "def __tablename__" in text_of(class_.node):
        return ""
    if text_of(class_.keywords.get("table")) == "True":
        return class_.name.lower()
    is_named_by_flask = "db.Model" in class_.qualified_bases or (
        _joins_parent(class_) and "db.Column" in text_of(class_.node)
    )
    return underscore(class_.name) if is_named_by_flask else ""


def _attribute_column(attribute: ClassAttribute, path: str, is_sqlmodel: bool) -> TableColumn | None:
    call = attribute.call
    mapped = re.fullmatch(r"(?:\w+\.)?Mapped\[(.*)\]", attribute.annotation, re.DOTALL)
    if call and call.name == "Field" and is_sqlmodel:
        call = call_of(call.options.get("sa_column")) or call
    if call and call.name in _COLUMN_WRAPPERS and call.arguments:
        call = call_of(call.arguments[0])
    if call and call.name in _COLUMN_CALLS:
        column = column_of(call, path, attribute.name)
        annotation = mapped[1] if mapped and call.name == "mapped_column" else ""
    elif mapped and attribute.value is None:
        column, annotation = TableColumn(attribute.name), mapped[1]
    elif is_sqlmodel and _is_sqlmodel_field(attribute):
        column, annotation = TableColumn(attribute.name), attribute.annotation
    else:
        return None
    column = replace(column, attribute=attribute.name, path=path, line=attribute.line)
    return _with_annotation(column, annotation, call) if annotation else column


def _is_sqlmodel_field(attribute: ClassAttribute) -> bool:
    is_relation = attribute.call is not None and attribute.call.name.lower() == "relationship"
    is_setting = attribute.name.startswith(("_", "model_config")) or "ClassVar" in attribute.annotation
    return bool(attribute.annotation) and not is_relation and not is_setting


def _with_annotation(column: TableColumn, annotation: str, call: CallSyntax | None) -> TableColumn:
    """Returns the column with the type and the nullability that its call leaves to its annotation."""
    annotation = annotation.strip().strip("\"'")
    optional = _OPTIONAL.fullmatch(annotation)
    annotated = next(filter(None, optional.groups())) if optional else annotation
    type_ = _TYPES_OF_ANNOTATIONS.get(annotated.strip("\"'").rpartition(".")[2], annotated)
    is_stated = column.type or (call and "sa_type" in call.options)
    stored_as = None if is_stated or type_ in _TYPES_OF_ANNOTATIONS.values() else ""
    nullable = optional is not None
    if call:
        length = text_of(call.options.get("max_length"))
        type_ = type_text(call.options.get("sa_type")) or (f"{type_}({length})" if length else type_)
        stated = call.flag("nullable")
        nullable = (nullable and not call.flag("primary_key")) if stated is None else stated
        if any("ForeignKey" in text_of(each) for each in call.arguments):
            type_ = ""  # It has the type of the column that it refers to.
    return replace(column, type=column.type or type_, nullable=nullable, stored_as=stored_as)


MODELS = FileReader(
    "sqlalchemy models",
    r"^(?!.*(?:migrations|alembic|versions)/).*\.py$",
    _read_models,
    rb"sqlmodel|__tablename__|mapped_column|Column\(",
)
