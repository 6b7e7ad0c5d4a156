"""Builds "Before and after" in the form that fits: contracts, moves, the reviewer's steps, calls or edits."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import log2
from posixpath import basename

from reviewd.pages.diagrams.calls import SHORT_EDIT, CallComparer
from reviewd.pages.diagrams.contract_caption import contracts_clause
from reviewd.pages.diagrams.contract_notes import list_notes
from reviewd.pages.diagrams.contracts import (
    contract_groups,
    has_only_packages,
    shown_contracts,
    signature_facts,
    whole_tables,
)
from reviewd.pages.diagrams.entries import find_main_function
from reviewd.pages.diagrams.facts import Fact, FactGroup, StepComparison, WholeTable
from reviewd.pages.diagrams.graph import MapGraph, is_test, lines
from reviewd.pages.diagrams.groups import MIN_NAMESAKES
from reviewd.pages.diagrams.moves import (
    is_mostly_repeated,
    move_facts,
    repeated_facts,
    stated_repeats,
    whole_file_facts,
)
from reviewd.pages.diagrams.noise import is_noise
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.diagrams.remainders import remainder_nodes
from reviewd.pages.diagrams.renames import with_renames
from reviewd.pages.diagrams.steps import compare_steps, refuted_steps
from reviewd.pages.diagrams.whole_edits import WholeEdits
from reviewd.pages.words import names, sentence, series
from reviewd.records.changemap import Coverage, Mark, Node, NodeKind
from reviewd.records.contract import Contract, ContractKind
from reviewd.records.review import FileSummary, Review

TITLE = "Before and after"
GENERATED_LINES = 600
"""A longer edit to a file without symbols is mostly generated."""
PANEL_ROWS = 50
"""About how many rows the facts, the calls and the edits have together."""
MIN_EDIT_ROWS = 24
"""The edits have this many rows even beside many facts."""
SECOND_COLUMN_ROWS = 16
"""Long edits continue in two columns, which gives them this many more rows."""
HELPER_PENALTY = 2.5
OPEN_FOLDERS = 3
ROWS_PER_TABLE = 6
ROWS_FOR_CALLS = 24
"""A function's calls are compared only if so many rows are free. They take about half of them."""

_PROSE_OR_OUTPUT = re.compile(
    r"(?i)\.(mdx?|rst|txt|adoc|po|svg|out|log|snap|map)$|(^|/)(docs?|locales?|i18n|langs?|translations|messages|coverage|fixtures)/"
    r"|(openapi|swagger)[^/]*\.(json|ya?ml)$"
)


@dataclass(frozen=True)
class BeforeAfterDiagram(Diagram):
    tables: Sequence[WholeTable] = ()
    groups: Sequence[FactGroup] = ()
    comparisons: Sequence[StepComparison] = ()
    edits: Sequence[Node] = ()
    """The edited symbols and files, the most important first. The page shows as many as fit in `edit_rows`."""
    edit_rows: int = 0
    fact_rows: int = 0
    """About how many rows stand above the edits."""
    changed_nodes: Sequence[Node] = ()
    """All that the edited lines belong to, tests included."""
    replacements: Collection[tuple[str, str]] = ()
    """The old and the new text of the repeated edits that are stated as facts, and so need no example."""

    @property
    def is_one_line(self) -> bool:
        return not (self.tables or self.groups or self.comparisons or self.edits)

    def targets(self) -> Iterator[CodePlace]:
        yield from (table.place for table in self.tables)
        yield from (place for group in self.groups for fact in group.facts for place in fact.places())
        yield from (place for comparison in self.comparisons for place in comparison.places())


def before_and_after(review: Review) -> BeforeAfterDiagram:
    notes = list_notes(review)
    review = review.but(contracts=shown_contracts(review), map=with_renames(review))
    graph = MapGraph(review.map)
    tables = whole_tables(review.contracts)
    moves = FactGroup("moved", move_facts(review))
    files = FactGroup("file", list(whole_file_facts(_shown_files(graph, review))), OPEN_FOLDERS)
    repeats = FactGroup("repeated", list(repeated_facts(review)))
    signatures = FactGroup("signature", _signature_facts(graph, review.contracts))
    groups = [group for group in (*contract_groups(review, notes), moves, files, repeats, signatures) if group.facts]
    room = PANEL_ROWS - ROWS_PER_TABLE * len(tables) - sum(group.open_lines + 1 for group in groups)

    if steps := compare_steps(review):
        comparisons, edits = [steps], list[Node]()
    else:
        edits = _edited_nodes(graph, review)
        # Calls show no conditions or arguments, so they are shown only if there is no room for all the edits.
        needs_summary = lines(*edits) > room >= ROWS_FOR_CALLS and not is_mostly_repeated(review)
        comparisons = _call_comparisons(graph, review) if needs_summary else []
    comparison_rows = sum(len(comparison.pairs) + 2 for comparison in comparisons)

    clauses = [contracts_clause(review), "code moves" if moves.facts else ""]
    if is_mostly_repeated(review):
        clauses.append("most added lines repeat " + ("one edit" if len(repeats.facts) == 1 else "a few edits"))
    elif any(clauses) and edits:
        clauses.append("the edits follow")
    caption = sentence(clauses) or _code_caption(graph, comparisons, edits, repeats) or _other_caption(review, groups)
    whole_edits = WholeEdits(graph.touched, review.files)
    return BeforeAfterDiagram(
        TITLE,
        caption,
        notes=[*_notes(review), *(_skipped_notes(review) if edits or groups else ())],
        tables=tables,
        groups=groups,
        comparisons=comparisons,
        edits=whole_edits.of(edits),
        edit_rows=max(room - comparison_rows, MIN_EDIT_ROWS) + SECOND_COLUMN_ROWS,
        fact_rows=PANEL_ROWS - room + comparison_rows,
        changed_nodes=whole_edits.of(graph.touched),
        replacements={(edit.old, edit.new) for edit in stated_repeats(review)},
    )


def _call_comparisons(graph: MapGraph, review: Review) -> list[StepComparison]:
    """Returns the calls of the first of the two main symbols in which they differ, if they do in either."""
    comparer = CallComparer(graph, review)
    nodes = (node for node in _main_symbols(graph)[:2] if node.change is Mark.CHANGED)
    return list(islice(filter(None, map(comparer.compare, nodes)), 1))


def _edited_nodes(graph: MapGraph, review: Review) -> list[Node]:
    """Returns all that is edited outside tests and generated files, the most important first."""
    skipped = review.skipped_or_generated_paths
    main_symbols = _main_symbols(graph)
    files = _edited_files(graph, review)
    # A file without symbols, such as a template, may hold more of the change than any function does.
    with_symbols = {node.path for node in graph.touched if node.kind is not NodeKind.FILE}
    with_symbols -= review.map.paths_with_markup
    largest = max(map(lines, main_symbols), default=0)
    large_files = [
        node for node in files if node.path not in with_symbols and lines(node) > largest and not is_secondary(node)
    ]
    test_code = [node for node in graph.touched if node.kind is NodeKind.FUNCTION and not graph.changed]
    ordered = (*main_symbols[:1], *large_files[:1], *main_symbols, *graph.changed, *files, *test_code)
    return list({node.id: node for node in ordered if node.path not in skipped and lines(node)}.values())


def _shown_files(graph: MapGraph, review: Review) -> list[FileSummary]:
    """Returns the changed files, without those that hold only tests unless the change is about them."""
    paths = {node.path for node in graph.touched if graph.is_about_tests or not is_test(node)}
    return [file for file in review.files if file.path in paths]


def _signature_facts(graph: MapGraph, contracts: Sequence[Contract]) -> list[Fact]:
    """Returns the changed signatures, unless there is public API to show instead."""
    if any(contract.kind is ContractKind.API for contract in contracts):
        return []
    return list(signature_facts(node for node in graph.changed if node.kind is NodeKind.FUNCTION))


def _main_symbols(graph: MapGraph) -> list[Node]:
    """Returns the changed symbols, first those whose edit says the most."""
    code = [node for node in graph.changed if not (is_noise(node) or node.is_cosmetic)] or graph.changed
    main_function = find_main_function(graph)
    # Code that existed has a before and an after, and what is added matters more than what is removed.
    bonus = {Mark.CHANGED: 1, Mark.REMOVED: -1}
    weights = {node.id: graph.weight(node) + bonus.get(node.change, 0) for node in code}
    for node in code:
        weights[node.id] -= HELPER_PENALTY * _is_helper_of_new_code(graph, node)
    # A method that is edited in many types is a large part of the change, and one of them shows how.
    namesakes = defaultdict(list)
    for node in code:
        if node.change is Mark.CHANGED and node.kind is NodeKind.FUNCTION and "." in node.name:
            namesakes[node.name.rpartition(".")[2]].append(node)
    for first, *others in namesakes.values():
        if len(others) + 1 >= MIN_NAMESAKES:
            weights[first.id] += log2(1 + len(others))
    code = sorted(code, key=lambda node: weights[node.id], reverse=True)
    # Where new code joins the old comes first, unless showing it would displace an edit several times its size.
    largest = max((node for node in code if node.change is Mark.CHANGED), key=lines, default=None)
    if largest and main_function and SHORT_EDIT < lines(main_function) < lines(largest) / 2:
        main_function = largest
    return sorted(code, key=lambda node: node is not main_function)


def _is_helper_of_new_code(graph: MapGraph, node: Node) -> bool:
    """Whether only new code in its own file uses a new symbol. That code says what it is for."""
    users = [graph.nodes[edge.source] for edge in graph.into[node.id] if edge.source != node.id]
    return bool(users) and all(user.change is Mark.ADDED and user.path == node.path for user in (node, *users))


def _edited_files(graph: MapGraph, review: Review) -> list[Node]:
    """Returns the files with edits outside any symbol, the most edited first, unless their packages say it all."""
    files = []
    for node in (*graph.touched, *remainder_nodes(review)):
        is_shown = node.change is not Mark.REMOVED and (graph.is_about_tests or not is_test(node))
        if node.kind is NodeKind.FILE and is_shown and not has_only_packages(node, review):
            files.append(node)
    return sorted(files, key=lambda node: (is_secondary(node), -lines(node)))


def is_secondary(node: Node) -> bool:
    """Whether a node is a file to show last: its edit is very long, or it is prose or a tool's output."""
    return node.kind is NodeKind.FILE and (lines(node) > GENERATED_LINES or bool(_PROSE_OR_OUTPUT.search(node.path)))


def _code_caption(
    graph: MapGraph, comparisons: Sequence[StepComparison], edits: Sequence[Node], repeats: FactGroup
) -> str:
    if comparisons and not comparisons[0].are_calls:
        return "The steps of the logic that changes."
    if comparisons:
        return "The calls that differ, and the edits."
    if edits:
        # A repeated edit is counted in tests too.
        lacks_tests = any(map(is_test, graph.touched)) and not any(map(is_test, edits)) and not repeats.facts
        return "The edits outside tests." if lacks_tests else "The edits."
    return ""


def _other_caption(review: Review, groups: Sequence[FactGroup]) -> str:
    if groups:
        return "What comes and goes."
    if reasons := dict.fromkeys(file.skipped for file in review.files if file.skipped):
        return f"Not compared: {series(reasons)}."
    if review.files and not any(file.added or file.removed for file in review.files):
        return "No line of text is edited. Each file below says what else differs, such as its mode or line endings."
    return "There is no contract, call or text to compare."


def _skipped_notes(review: Review) -> Iterator[str]:
    cited = {path for contract in review.contracts for path in (contract.path, *contract.other_paths)}
    edited = [file for file in review.files if file.added or file.removed]
    if skipped := [file for file in edited if file.skipped and file.path not in cited]:
        reasons = series(dict.fromkeys(file.skipped or "" for file in skipped))
        yield f"Not compared ({reasons}): {_file_names(skipped)}."
    of_packages = {contract.path for contract in review.contracts if contract.kind is ContractKind.PACKAGE}
    if locks := [file for file in edited if file.skipped and file.path in of_packages]:
        yield f"Only versions were compared in {_file_names(locks)}."
    if generated := [file for file in edited if file.has_generated_header and not file.skipped]:
        yield f"Not shown (generated, it seems): {_file_names(generated)}."


def _file_names(files: Sequence[FileSummary]) -> str:
    return names(basename(file.path) for file in files)


def _notes(review: Review) -> Iterator[str]:
    if refuted := refuted_steps(review.steps):
        yield f"The reviewer's steps are not shown: the critic refuted {len(refuted)} of them."
    paths = defaultdict(list)
    # The legend says that minified files are not read.
    minified = {file.path for file in review.map.partly_read if file.coverage is Coverage.MINIFIED}
    for entry in review.not_examined:
        if entry.path not in minified:
            paths[entry.subject].append(entry.path)
    for subject, unread in paths.items():
        yield f"**Not examined** for {subject}: {names(unread) if all(unread) else 'the whole change'}."
