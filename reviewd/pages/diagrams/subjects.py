"""Finds the code that a change is about."""

import re
from collections.abc import Sequence

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.graph import MapGraph, is_changed, lines
from reviewd.pages.diagrams.noise import is_detail, is_noise
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.contract import ContractKind
from reviewd.records.diff import FileStatus
from reviewd.records.review import Review

_MIGRATION = re.compile(r"(?i)migrat|alembic|schema")
_NUMBERED_FILE = re.compile(r"/versions/|\d{3}[^/]*$")


def find_subjects(graph: MapGraph, review: Review, tables: Sequence[Node]) -> list[Node]:
    """Returns the code that the change is about, with the handlers of routes that come or go."""
    old_names = {contract.old_name for contract in review.contracts if contract.kind is ContractKind.API}
    renamed = {node.id for node in graph.changed if node.change is Mark.REMOVED and node.name in old_names}
    code = [node for node in graph.changed if node.id not in renamed and not declares_table(node, tables, review)]
    skipped = review.skipped_or_generated_paths
    code = [node for node in code if node.path not in skipped and not is_detail(graph, node)] or code
    noise = list(filter(is_noise, code))
    if 2 * lines(*noise) < lines(*code):
        code = [node for node in code if not is_noise(node)]
    handler_ids = {contract.node for contract in review.contracts if contract.kind is ContractKind.ROUTE}
    return code + [node for node in graph.nodes.values() if node.id in handler_ids and not is_changed(node)]


def declares_table(node: Node, tables: Sequence[Node], review: Review) -> bool:
    """Whether a node is the model or the migration of a changed table, for which the table's box stands."""
    is_model = node.kind is not NodeKind.FUNCTION and any(
        table.path == node.path and (node.kind is NodeKind.FILE or node.line <= table.line <= node.end_line)
        for table in tables
    )
    is_migration = _MIGRATION.search(node.path + node.name) and (_NUMBERED_FILE.search(node.path) or lines(node) <= 3)
    # An edit of an old migration may do much that the table's box does not show.
    is_rewritten = _NUMBERED_FILE.search(node.path) and any(
        file.path == node.path and file.status is FileStatus.MODIFIED for file in review.files
    )
    return is_model or bool(tables and is_migration and not is_rewritten)


def is_migration_file(path: str) -> bool:
    return bool(_MIGRATION.search(path) and _NUMBERED_FILE.search(path))


def product_if_most(subjects: list[Node]) -> list[Node]:
    """Leaves out examples and tools, unless the change is mainly to them."""
    product = [node for node in subjects if is_product(node.path)]
    return product if 4 * lines(*product) > lines(*subjects) else subjects
