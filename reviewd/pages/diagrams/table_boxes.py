"""Writes the box of a table, with its changed columns."""

from collections.abc import Iterator, Sequence

from reviewd.pages.diagrams.flow import FlowBox
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Line, Span, replaced, signed
from reviewd.pages.words import count
from reviewd.records.changemap import Mark, Node
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.review import Review

MAX_COLUMNS = 4
MAX_NEW_COLUMNS = 3
CONTRACT_MARKS = {ContractChange.ADDED: Mark.ADDED, ContractChange.REMOVED: Mark.REMOVED}


def table_box(table: Node, review: Review) -> FlowBox:
    contracts = [contract for contract in review.contracts if contract.node == table.id]
    place = place_of(table)
    if contracts:
        side = place_of(table.but(change=CONTRACT_MARKS.get(contracts[0].change, Mark.CHANGED))).side
        place = CodePlace(contracts[0].path, contracts[0].line, table.name, side)
    kind, rows = _column_rows(table, list(_changed_columns(contracts)))
    if contracts and all(contract.is_model_only for contract in contracts):
        kind = kind.replace("table", "table's model")
    return FlowBox(table.id, table.name, place, table.change, details=[kind], columns=rows)


def _changed_columns(contracts: Sequence[Contract]) -> Iterator[Line]:
    for contract in contracts:
        if contract.kind is ContractKind.COLUMN:
            name = contract.name.rpartition(".")[2]
            if contract.old_name:
                yield replaced(contract.old_name.rpartition(".")[2], name)
            else:
                yield [signed(CONTRACT_MARKS.get(contract.change, Mark.CHANGED), name)]


def _column_rows(table: Node, changed: Sequence[Line]) -> tuple[str, list[Line]]:
    """Returns the words under a table's name, and its rows. The map may lack unchanged columns, so none is counted."""
    if table.change is Mark.ADDED and table.columns:
        rows: list[Line] = [[signed(Mark.ADDED, column.name)] for column in table.columns[:MAX_NEW_COLUMNS]]
        return "table, with columns such as:", rows
    if not changed:
        return "table", []
    hidden = len(changed) - MAX_COLUMNS
    more = [[Span(f"and {count(hidden, 'more changed column')}")]] if hidden > 0 else []
    return f"table, changed column{'s' * (len(changed) > 1)}:", [*changed[:MAX_COLUMNS], *more]
