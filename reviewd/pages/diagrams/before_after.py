"""Builds "Before and after" in the form that fits: contracts, moves, the reviewer's steps, calls or edits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewd.pages.diagrams.calls import CallComparer
from reviewd.pages.diagrams.contracts import KIND_NAMES, contract_groups, signature_fact, whole_tables, without_doubles
from reviewd.pages.diagrams.entries import find_main_function, rank_by_reach
from reviewd.pages.diagrams.facts import Fact, FactGroup, StepComparison, WholeTable
from reviewd.pages.diagrams.graph import MapGraph, is_test, lines
from reviewd.pages.diagrams.moves import is_mostly_repeated, move_facts, repeated_facts, whole_file_facts
from reviewd.pages.diagrams.noise import is_noise
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.diagrams.steps import compare_steps, refuted_steps
from reviewd.pages.words import count, names, sentence, series
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.review import Review

TITLE = "Before and after"
GENERATED_LINES = 600
MAX_SECTIONS = 3
"""How many functions have their calls or their edit shown, if there is nothing else to show."""
ROWS_PER_SECTION = 5
"""This many rows of facts take the room of one such function."""


@dataclass(frozen=True)
class BeforeAfterDiagram(Diagram):
    tables: Sequence[WholeTable] = ()
    groups: Sequence[FactGroup] = ()
    comparisons: Sequence[StepComparison] = ()
    edits: Sequence[Node] = ()
    """The symbols or files whose longest edit is shown."""

    @property
    def is_one_line(self) -> bool:
        return not (self.tables or self.groups or self.comparisons or self.edits)

    def targets(self) -> Iterator[CodePlace]:
        yield from (table.place for table in self.tables)
        yield from (place for group in self.groups for fact in group.facts for place in fact.places())
        yield from (place for comparison in self.comparisons for place in comparison.places())


def before_and_after(review: Review) -> BeforeAfterDiagram:
    review = review.but(contracts=without_doubles(review.contracts))
    graph = MapGraph(review.map)
    tables = whole_tables(review.contracts)
    moves = FactGroup("moved", move_facts(review))
    files = FactGroup("file", list(whole_file_facts(graph)))
    repeats = FactGroup("repeated", list(repeated_facts(review)))
    signatures = FactGroup("signature", _signature_facts(graph, review.contracts))
    groups = [group for group in (*contract_groups(review), moves, files, repeats, signatures) if group.facts]
    rows = ROWS_PER_SECTION * len(tables) + sum(group.open_lines for group in groups)
    room = max(MAX_SECTIONS - (rows + 2) // ROWS_PER_SECTION, 0)

    if steps := compare_steps(review):
        comparisons, edits = [steps], list[Node]()
    else:
        comparisons, edits = _code_sections(graph, review, room)

    clauses = [_contracts_clause(review.contracts), "code moves" if moves.facts else ""]
    if is_mostly_repeated(review):
        clauses.append("most lines repeat one edit" if len(repeats.facts) == 1 else "most lines repeat a few edits")
    caption = sentence(clauses) or _code_caption(comparisons, edits) or _other_caption(review, groups)
    return BeforeAfterDiagram(
        TITLE,
        caption,
        notes=list(_notes(review)),
        tables=tables,
        groups=groups,
        comparisons=comparisons,
        edits=edits,
    )


def _code_sections(graph: MapGraph, review: Review, room: int) -> tuple[list[StepComparison], list[Node]]:
    """Returns the calls of the main changed functions where they differ, and the nodes whose edit is shown."""
    comparer = CallComparer(graph, review)
    comparisons: list[StepComparison] = []
    edits: list[Node] = []
    compared = []
    for node in [*_main_symbols(graph), *_main_files(graph, review)]:
        if len(comparisons) + len(edits) == room:
            break
        if node.id in comparer.nested_ids:
            continue
        if comparison := comparer.compare(node):
            comparisons.append(comparison)
            compared.append(node)
        elif not is_mostly_repeated(review):
            edits.append(node)
    # Calls show no conditions or arguments, so room that is left goes to the edits behind them.
    return comparisons, compared[: room - len(comparisons) - len(edits)] + edits


def _signature_facts(graph: MapGraph, contracts: Sequence[Contract]) -> list[Fact]:
    """Returns the changed signatures, unless there is public API to show instead."""
    if any(contract.kind is ContractKind.API for contract in contracts):
        return []
    return [signature_fact(node) for node in graph.changed if node.old_signature and node.kind is NodeKind.FUNCTION]


def _main_symbols(graph: MapGraph) -> list[Node]:
    """Returns the changed symbols, first those whose edit says the most."""
    code = [node for node in graph.changed if not is_noise(node)] or graph.changed
    main_function = find_main_function(graph)
    # Code that existed has a before and an after, so it precedes new code of up to eight times its size.
    code = sorted(code, key=lambda node: graph.weight(node) + 3 * (node.change is Mark.CHANGED), reverse=True)
    code.sort(key=lambda node: node is not main_function)
    # Of the functions that come or go whole, only the one that leads to most of the others is shown.
    whole = [node for node in code if node.change is not Mark.CHANGED and node.kind is NodeKind.FUNCTION]
    surplus = {node.id for node in whole} - {node.id for node in rank_by_reach(graph, whole)[:1]}
    return _without_namesakes([node for node in code if node.id not in surplus])


def _main_files(graph: MapGraph, review: Review) -> list[Node]:
    """Returns the files without changed symbols, the most edited first, unless something else describes the edit.

    If no other function changes, those of tests follow.
    """
    described = {node.path for node in graph.changed} | {file.path for file in review.files if file.skipped}
    packages = Counter(contract.path for contract in review.contracts if contract.kind is ContractKind.PACKAGE)
    files = []
    for node in graph.touched:
        # What else changes in a go.mod are indirect requirements.
        has_only_packages = packages[node.path] >= max(node.added, 1) or (packages and node.path.endswith("go.mod"))
        is_shown = node.change is not Mark.REMOVED and (graph.is_about_tests or not is_test(node))
        if node.kind is NodeKind.FILE and is_shown and not has_only_packages and node.path not in described:
            files.append(node)
    # An edit of many hundred lines to a file without code is mostly generated, so it comes last.
    files.sort(key=lambda node: (lines(node) > GENERATED_LINES, -lines(node)))
    test_code = [node for node in graph.touched if node.kind is NodeKind.FUNCTION and not graph.changed]
    return [*filter(lines, files), *test_code]


def _without_namesakes(nodes: Sequence[Node]) -> list[Node]:
    """Keeps the first of the methods that share a name, since their edits tend to be alike."""
    firsts: dict[str, Node] = {}
    for node in nodes:
        owner, _, name = node.name.rpartition(".")
        firsts.setdefault(name if owner and node.kind is NodeKind.FUNCTION else node.id, node)
    return list(firsts.values())


def _contracts_clause(contracts: Sequence[Contract]) -> str:
    """Returns, for example, "2 tables and 25 routes are added, and 1 column is renamed"."""
    # A package counts once, however many manifests name it.
    distinct = {(one.change, one.kind, one.name, one.kind is ContractKind.PACKAGE or one.path) for one in contracts}
    numbers = Counter((change, kind) for change, kind, *_ in distinct)
    clauses = []
    for change in ContractChange:
        kinds = [kind for kind in KIND_NAMES if numbers[change, kind]]
        things = (count(numbers[change, kind], _noun(kind)) for kind in kinds)
        if kinds:
            verb = "is" if sum(numbers[change, kind] for kind in kinds) == 1 else "are"
            clauses.append(f"{series(things)} {verb} {change}")
    return "; ".join(clauses)


def _noun(kind: ContractKind) -> str:
    return "public symbol" if kind is ContractKind.API else KIND_NAMES[kind]


def _code_caption(comparisons: Sequence[StepComparison], edits: Sequence[Node]) -> str:
    if comparisons and not comparisons[0].are_calls:
        return "The steps of the logic that changes."
    if comparisons:
        return "The main edits, with the calls in order where they differ."
    if edits:
        return "The main edit, from its start." if len(edits) == 1 else "The main edits, from their start."
    return ""


def _other_caption(review: Review, groups: Sequence[FactGroup]) -> str:
    if groups:
        return "What comes and goes."
    if reasons := dict.fromkeys(file.skipped for file in review.files if file.skipped):
        return f"Not compared: {series(reasons)}."
    return "There is no contract, call or text to compare."


def _notes(review: Review) -> Iterator[str]:
    if refuted := refuted_steps(review.steps):
        yield f"The reviewer's steps are not shown: the critic refuted {len(refuted)} of them."
    paths = defaultdict(list)
    for entry in review.not_examined:
        paths[entry.subject].append(entry.path)
    for subject, unread in paths.items():
        yield f"**Not examined** for {subject}: {names(unread) if all(unread) else 'the whole change'}."
