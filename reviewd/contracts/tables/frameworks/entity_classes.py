"""Entity Framework's entity classes, and the contexts, configurations and snapshots that map them to tables."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import CallSyntax, annotations_of, call_chain, call_of, calls_in
from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.contracts.tables.code_types import stored_as
from reviewd.contracts.tables.schema import Inheritance, ModelClass, ModelDeclaration, ModelMapping, TableColumn

_COLLECTION = re.compile(r"\w*(?:List|Collection|Enumerable|Set|Dictionary)<(?!string|int|Guid|long)")
_MAPPING_PATHS = re.compile(r"(?:Context\w*|Config(?:uration)?s?|Map(?:ping)?s?|ModelSnapshot)\.cs$")


def entity_facts(commit: CommitFiles, changed_paths: Sequence[str]) -> list[ModelDeclaration | ModelMapping]:
    """Returns the facts of the mappings and of the classes that they name.

    Any class with properties could be an entity, so only files that are named after a mapped class are parsed.
    """
    paths = MODELS.select(commit.snapshot.paths)
    by_class: dict[str, list[str]] = {}
    for path in paths:
        by_class.setdefault(basename(path).partition(".")[0], []).append(path)
    wanted = [*filter(_MAPPING_PATHS.search, paths), *changed_paths]
    files: dict[str, Sequence[ModelDeclaration | ModelMapping]] = {}
    names: set[str] = set()
    while wanted:
        files |= dict.fromkeys(wanted, ()) | commit.read(MODELS, wanted)
        facts = [fact for found in files.values() for fact in found]
        names |= {fact.model for fact in facts if isinstance(fact, ModelMapping)}
        for fact in facts:
            if isinstance(fact, ModelDeclaration) and (fact.confirmed or fact.model.name in names):
                names |= {*fact.bases, *(column.related for column in fact.columns)}
        wanted = [path for name in sorted(names) for path in by_class.get(name, ()) if path not in files]
    return [fact for path in sorted(files) for fact in files[path]]


def _read_models(source: SourceText) -> Iterator[ModelDeclaration | ModelMapping]:
    for match in source.matches("[(class_declaration) (record_declaration)] @class"):
        yield from _class_facts(match["class"], source.path)
    if re.search(rb"ModelBuilder|EntityTypeBuilder", source.content):
        for call in calls_in(source.root):
            yield from _mappings(call)


def _class_facts(node: Node, path: str) -> Iterator[ModelDeclaration | ModelMapping]:
    name = field_text(node, "name")
    properties = [each for each in child_nodes(node.child_by_field_name("body")) if each.type == "property_declaration"]
    for each in properties:
        if entity := re.fullmatch(r"DbSet<(?:\w+\.)*(\w+)>\??", field_text(each, "type")):
            yield ModelMapping(entity[1], accessor=field_text(each, "name"))
    attribute = annotations_of(node).get("Table")
    if attribute and (table := attribute.string(0)):
        yield ModelMapping(name, table)
    bases = [base for child in node.named_children if child.type == "base_list" for base in child_nodes(child)]
    yield ModelDeclaration(
        model=ModelClass(name, path, line_of(node.child_by_field_name("name") or node)),
        table="",
        columns=tuple(_column(each, path) for each in (*_record_parameters(node), *properties) if _is_column(each)),
        bases=tuple(text_of(base).partition("<")[0].rpartition(".")[2] for base in bases),
        confirmed=False,
        inheritance=Inheritance.JOIN,
    )


def _record_parameters(node: Node) -> list[Node]:
    """A record has a public property for each parameter. A class has none."""
    lists = (child for child in node.named_children if child.type == "parameter_list")
    parameters = [each for found in lists for each in child_nodes(found) if each.type == "parameter"]
    return parameters if node.type == "record_declaration" else []


def _is_column(node: Node) -> bool:
    if "NotMapped" in annotations_of(node) or _COLLECTION.match(field_text(node, "type")):
        return False
    modifiers = {text_of(child) for child in node.children if child.type == "modifier"}
    is_settable = re.search(r"\b(?:set|init)\b", field_text(node, "accessors")) is not None
    return node.type == "parameter" or (is_settable and "public" in modifiers and "static" not in modifiers)


def _column(node: Node, path: str) -> TableColumn:
    attributes, type_ = annotations_of(node), field_text(node, "type")
    name = field_text(node, "name")
    stated = attributes["Column"].string(0) if "Column" in attributes else None
    bare_type = type_.removesuffix("?")
    # Whether `string` may be null depends on a project setting, so only value types say it.
    nullable = None if bare_type == "string" else type_.endswith("?")
    return TableColumn(
        stated or name,
        bare_type,
        nullable,
        attribute=name,
        related=bare_type,
        stored_as=stored_as(bare_type),
        path=path,
        line=line_of(node),
    )


def _mappings(call: CallSyntax) -> Iterator[ModelMapping]:
    entity = _configured_entity(call) if call.name in ("ToTable", "HasColumnName", "Ignore") else None
    if entity is None:
        return
    if call.name == "ToTable" and (table := call.string(0, "name")):
        yield ModelMapping(entity, table)
    elif call.name == "Ignore":
        yield ModelMapping(entity, columns=((_property_name(call), ""),))
    elif call.name == "HasColumnName" and (column := call.string(0)):
        for each in call_chain(call.node):
            if each.name == "Property":
                yield ModelMapping(entity, columns=((_property_name(each), column),))


def _configured_entity(call: CallSyntax) -> str | None:
    """Returns the class that a call configures: that of `Entity<T>()` before or around it, or the builder's."""
    for node in (call.node, *ancestors(call.node)):
        for each in reversed(call_chain(node) if call_of(node) else ()):
            if each.name.startswith("Owns") or each.name == "UsingEntity":
                return None
            if each.name == "Entity":
                return (each.type_argument or each.string(0) or "").rpartition(".")[2]
        if builder := re.search(r"EntityTypeBuilder<(?:\w+\.)*(\w+)>", field_text(node, "parameters")):
            return builder[1]
    return None


def _property_name(call: CallSyntax) -> str:
    return call.string(0) or text_of(call.argument(0)).rpartition(".")[2]


MODELS = FileReader(
    "ef models", r"(?<!\.Designer)\.cs$", _read_models, rb"\bget;|\brecord\b|DbSet<|ModelBuilder|EntityTypeBuilder"
)
