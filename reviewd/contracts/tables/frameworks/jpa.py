"""JPA's entities, with the names that Spring Boot's naming strategy gives them."""

from collections.abc import Iterator

from inflection import underscore
from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import CallSyntax, annotations_of, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, field_text, text_of
from reviewd.contracts.tables.code_types import stored_as
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, TableColumn

_NO_COLUMN = {"Transient", "OneToMany", "ManyToMany", "ElementCollection", "Formula", "JoinTable", "MapsId"}
_EMBEDDED = {"Embedded", "EmbeddedId"}
_STRATEGIES = {"JOINED": Inheritance.JOIN, "TABLE_PER_CLASS": Inheritance.COPY}


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    for match in source.matches("(class_declaration) @class"):
        node = match["class"]
        annotations = annotations_of(node)
        if annotations.keys().isdisjoint({"Entity", "MappedSuperclass", "Embeddable"}):
            continue
        model = ModelClass(field_text(node, "name"), source.path, line_of(node.child_by_field_name("name") or node))
        members = child_nodes(node.child_by_field_name("body"))
        fields = [member for member in members if _is_persistent(member)]
        parent = field_text(node, "superclass").removeprefix("extends").strip().partition("<")[0]
        embedded = [field_text(field, "type") for field in fields if annotations_of(field).keys() & _EMBEDDED]
        table = _name(annotations, "Table") or underscore(_name(annotations, "Entity") or model.name)
        stated = annotations["Table"].argument(None, "name") if "Table" in annotations else None
        is_computed = stated is not None and string_of(stated) is None
        strategy = annotations["Inheritance"].argument(None, "strategy") if "Inheritance" in annotations else None
        yield ModelDeclaration(
            model=model,
            table=table if "Entity" in annotations and not is_computed else "",
            columns=tuple(column for field in fields for column in _columns(field, members, source.path)),
            bases=(parent, *embedded),
            inheritance=Inheritance.SHARE,
            subclass_inheritance=_STRATEGIES.get(text_of(strategy).rpartition(".")[2]),
        )
        for field in fields:
            yield from _join_table(field, source.path)


def _is_persistent(member: Node) -> bool:
    modifiers = {word.type for child in member.children if child.type == "modifiers" for word in child.children}
    return member.type == "field_declaration" and modifiers.isdisjoint({"static", "transient"})


def _columns(field: Node, members: list[Node], path: str) -> Iterator[TableColumn]:
    java_type = field_text(field, "type")
    for declarator in field.children_by_field_name("declarator"):
        attribute = field_text(declarator, "name")
        getters = [member for member in members if field_text(member, "name").lower() == f"get{attribute.lower()}"]
        annotations = {name: each for node in (*getters, field) for name, each in annotations_of(node).items()}
        relation = annotations.get("ManyToOne") or annotations.get("OneToOne")
        if annotations.keys() & (_NO_COLUMN | _EMBEDDED) or (relation and "mappedBy" in relation.options):
            continue
        stated = annotations.get("JoinColumn" if relation else "Column")
        length = text_of(stated.options.get("length")) if stated else ""
        is_required = "Id" in annotations or (stated and stated.flag("nullable") is False)
        definition = stated.string(None, "columnDefinition") if stated else None
        yield TableColumn(
            name=_name(annotations, "JoinColumn", "Column") or underscore(attribute) + "_id" * bool(relation),
            type=definition or (f"{java_type}({length})" if length else java_type),
            stored_as=None if definition else stored_as(java_type, length),
            nullable=not is_required,
            attribute=attribute,
            path=path,
            line=line_of(declarator),
        )


def _join_table(field: Node, path: str) -> Iterator[ModelDeclaration]:
    annotations = annotations_of(field)
    if table := _name(annotations, "JoinTable", "CollectionTable"):
        annotation = annotations.get("JoinTable") or annotations["CollectionTable"]
        sides = [text_of(annotation.options.get(side)) for side in ("joinColumns", "inverseJoinColumns")]
        columns = [TableColumn(side.split('"')[1], path=path, line=annotation.line) for side in sides if '"' in side]
        yield ModelDeclaration(ModelClass("", path, annotation.line), table, tuple(columns))


def _name(annotations: dict[str, CallSyntax], *kinds: str) -> str:
    """Returns the `name` of the first of these annotations that has one, without SQL's quotes."""
    names = (annotations[kind].string(None, "name") for kind in kinds if kind in annotations)
    return next(filter(None, names), "").strip('`\\"')


MODELS = FileReader("jpa", r"\.java$", _read_models, rb"@(?:[\w.]+\.)?(?:Entity|MappedSuperclass|Embeddable)\b")
