"""The tables of a Drizzle schema. Its migrations are SQL files."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.calls import call_chain, call_of, descendants, named_values
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, field_text, text_of
from reviewd.contracts.tables.schema import ModelClass, ModelDeclaration, TableColumn

_SIZES = ("length", "precision", "scale")


def _read_models(source: SourceText) -> Iterator[ModelDeclaration]:
    for match in source.matches("(variable_declarator name: (identifier) @name value: (_) @value)"):
        name = text_of(match["name"])
        model = ModelClass(name, source.path, line_of(match["name"]), accessor=name)
        chain = call_chain(match["value"])
        if match["value"].type == "object":
            # Columns that several tables share are kept in an object, and spread into each.
            yield _declaration(source, model, "", match["value"])
        elif chain and re.fullmatch(r"\w*[tT]able", chain[0].name) and (table := chain[0].string(0)):
            definition = chain[0].argument(1)
            objects = (each for each in descendants(definition) if each.type == "object") if definition else iter(())
            if columns := next(objects, None):
                yield _declaration(source, model, table, columns)


def _declaration(source: SourceText, model: ModelClass, table: str, definition: Node) -> ModelDeclaration:
    columns = [_column(source, name, value) for name, value in named_values(definition).items()]
    spreads = [text_of(each).strip(".()") for each in child_nodes(definition) if each.type == "spread_element"]
    return ModelDeclaration(model, table, tuple(filter(None, columns)), tuple(spreads))


def _column(source: SourceText, attribute: str, value: Node) -> TableColumn | None:
    written = call_chain(value)
    if not written:
        return None
    chain = (call_chain(_returned_by(source, written[0].name)) or written[:1]) + written[1:]
    builder, modifiers = chain[0], {call.name: call for call in chain[1:]}
    options = named_values(builder.arguments[-1]) if builder.arguments else {}
    sizes = ", ".join(text_of(options[name]) for name in _SIZES if name in options)
    default = text_of(modifiers["default"].argument(0)).replace('"', "'") if "default" in modifiers else None
    return TableColumn(
        name=written[0].string(0) or builder.string(0) or attribute,
        type=(f"{builder.name}({sizes})" if sizes else builder.name) + "[]" * ("array" in modifiers),
        nullable=modifiers.keys().isdisjoint({"notNull", "primaryKey"}),
        default="now()" if "defaultNow" in modifiers else default,
        attribute=attribute,
        path=source.path,
        line=line_of(value),
    )


def _returned_by(source: SourceText, name: str) -> Node | None:
    """Returns the call that a function of this file returns, as in `const createdAt = () => timestamp("created")`."""
    query = """[(function_declaration body: (_ (return_statement (_) @result)))
                (variable_declarator value: (arrow_function body: [(_ (return_statement (_) @result)) (_) @result]))]
               @function"""
    results = (match["result"] for match in source.matches(query) if field_text(match["function"], "name") == name)
    return next(filter(call_of, results), None)


MODELS = FileReader("drizzle", r"\.[cm]?[jt]s$", _read_models, rb"drizzle-orm/\w+-core")
