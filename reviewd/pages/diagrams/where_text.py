"""Writes the caption and the notes of "Where it sits"."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from posixpath import basename, dirname

from reviewd.changemap.paths import is_product
from reviewd.pages.diagrams.box_names import BoxNames, stem
from reviewd.pages.diagrams.boxes import IMPORTS
from reviewd.pages.diagrams.flow import Flow, FlowBox
from reviewd.pages.diagrams.graph import MAIN, MapGraph, is_changed, is_test, lines
from reviewd.pages.diagrams.groups import NodeGroup, is_prose
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.words import code, names, series
from reviewd.records.changemap import ChangeMap, Coverage, EdgeKind, Mark, Node, NodeKind
from reviewd.records.contract import ContractKind
from reviewd.records.review import Review

INIT = "init"
MAX_CAPTION_NAMES = 3
MIN_UNTESTED_LINES = 3
MANY_TEST_LINES = 200
TEST_SHARE = 0.8
"""With that many lines in tests, and this share of all, the caption starts with the tests."""
LOGIC_BONUS = 3
"""In the caption, a function or a box in a flow goes before any other, unless that has this many times its lines."""

_SHORT_WORD = re.compile(r"_*[A-Za-z][a-z]{0,7}")
_DATA = re.compile(r"(^|/)\.[^/]*$|\.(json|lock|sum|snap|svg|csv|po|map)$|\.(dist|bundle|min)\.\w+$")

_TEMPLATE_SUFFIXES = (".html", ".tmpl", ".gohtml", ".erb", ".ejs", ".hbs", ".jinja", ".j2", ".twig", ".cshtml")


def untested_notes(
    graph: MapGraph, review: Review, boxes: Sequence[FlowBox], groups: Mapping[str, NodeGroup]
) -> Iterator[str]:
    """Without a run of the tests only their calls are known, which are told for the functions that a box names."""
    untested = [node for node in graph.changed if node.tested is False and node.change is not Mark.REMOVED]
    if measured := [node.name for node in untested if node.is_measured]:
        yield f"**The tests that were run did not reach** {names(measured, 4)}."
    named = {node.id for box in boxes for node in groups[box.id].members if _is_named_in(box, node)}
    uncalled = (node for node in untested if node.id in named and not node.is_measured and _deserves_test(node))
    has_tests = review.map.has_tests or any(node.test for node in review.map.nodes)
    if has_tests and (listed := names((node.name for node in uncalled), 4)):
        yield f"**No call from a test was found** for {listed}."
    yield from islice(_tested_through_values(review.map, named), 1)


def _tested_through_values(change_map: ChangeMap, named: set[str]) -> Iterator[str]:
    """A test reaches a new function without naming it if it calls a field or a constant that now holds it."""
    nodes = {node.id: node for node in change_map.nodes}
    edges = [edge for edge in change_map.edges if {edge.source, edge.target} <= nodes.keys()]
    calls = (edge for edge in edges if edge.kind is EdgeKind.CALL and edge.change is not Mark.REMOVED)
    called = {edge.target for edge in calls if nodes[edge.source].test}
    for edge in edges:
        value, function = nodes[edge.source], nodes[edge.target]
        is_edited_value = value.kind is NodeKind.VALUE and value.change is Mark.CHANGED
        is_new_function = function.kind is NodeKind.FUNCTION and function.change is Mark.ADDED
        if is_edited_value and is_new_function and value.id in called and {value.id, function.id} <= named:
            yield f"Tests call {code(value.name)}, which now uses the new {code(function.name)}."


def parse_notes(review: Review) -> Iterator[str]:
    if paths := [file.path for file in review.map.partly_read if file.coverage is Coverage.SYNTAX_ERRORS]:
        yield f"**Not fully parsed:** {names(map(basename, paths), 3, 'file')}."


def _is_named_in(box: FlowBox, node: Node) -> bool:
    texts = [box.label * box.has_heading, *(span.text for row in box.members for span in row)]
    words = re.split(r"[\s,.()]+", " ".join(texts))
    return node.name.rpartition(".")[2] in words


def _deserves_test(node: Node) -> bool:
    is_function = node.kind is NodeKind.FUNCTION and node.entry != MAIN and node.name != INIT
    return is_function and is_product(node.path) and lines(node) >= MIN_UNTESTED_LINES


def describe_files(nodes: Sequence[Node]) -> str:
    paths = list(dict.fromkeys(node.path for node in nodes))
    if len(paths) <= MAX_CAPTION_NAMES:
        return names(paths)
    folders = [f"{folder}/" for folder, _ in Counter(map(dirname, paths)).most_common() if folder]
    at_root = any("/" not in path for path in paths)
    if not folders:
        return f"{len(paths):,} files at the root"
    in_folders = f"in {names(folders, 2, 'folder')}"
    if not at_root:
        return f"{len(paths):,} files {in_folders}"
    return f"{len(paths):,} files, at the root and {in_folders}"


def caption_without_code(graph: MapGraph, review: Review, cosmetic: Sequence[Node]) -> str:
    nodes = [*graph.touched, *cosmetic]
    where = describe_files(nodes)
    if unparsed := review.map.unparsed_paths:
        is_all = {node.path for node in nodes} <= set(unparsed)
        return f"In {where}. {'Its code' if is_all else f'The code in {names(unparsed)}'} was not read."
    others = [node for node in graph.touched if not is_test(node)]
    if others and lines(*cosmetic) > lines(*others):
        return f"{_mostly_cosmetic(graph)} The rest, which may be so too, is in {describe_files(others)}."
    if cosmetic:
        edited = names(node.name for node in cosmetic)
        return f"In {where}. The edits of {edited} are only to comments, imports or formatting."
    if any(node.path.endswith(_TEMPLATE_SUFFIXES) and lines(node) for node in others):
        return f"In {where}. Code in templates and HTML is not read."
    has_test_code = any(node.kind is not NodeKind.FILE for node in graph.touched)
    return f"In {where}. No changed function was found{' outside tests' if has_test_code else ''}."


def caption_of_boxes(
    graph: MapGraph,
    review: Review,
    selection: BoxSelection,
    flows: Sequence[Flow],
    loose: Sequence[FlowBox],
    box_names: BoxNames,
    *,
    is_partial: bool,
    is_mostly_cosmetic: bool,
) -> str:
    """Returns a caption that names no symbol or file without a box in the picture."""
    groups = {group.id: group for group in box_names.groups}
    boxes = [box for flow in flows for box in flow.boxes] + list(loose)
    changed = [box for box in boxes if box.mark is not Mark.UNCHANGED] or boxes
    changed.sort(key=lambda box: _caption_rank(groups[box.id], is_loose=box in loose))
    if graph.is_about_tests:
        return _caption_of_tests(review, box_names, [groups[box.id] for box in changed])
    tables = [box.label for box in changed if box.columns is not None]
    code_groups = [groups[box.id] for box in changed if box.columns is None]
    subjects = [_largest(box_names, code_groups), _describe_tables(graph, tables, review)]
    in_code = source_lines(node for group in code_groups for node in group.members)
    if source_lines(selection.table_declarations()) >= in_code:
        subjects.reverse()
    opening = "Part of the change is to" if is_partial else "The change is to"
    if is_mostly_cosmetic:
        opening = f"{_mostly_cosmetic(graph)} The rest, which may be so too, includes edits to"
    if _is_mostly_tests(graph):
        opening = "Most of the change is to tests. It also includes edits to"
    # Without a flow, one name has no box that would tell its file.
    nodes = [node for box in changed for node in groups[box.id].members]
    if len({node.name for node in nodes}) == 1 and not flows and not tables and nodes[0].kind is not NodeKind.FILE:
        subjects = [f"{code(box_names.lead(groups[changed[0].id]))} in {describe_files(nodes)}"]
    sentences = [f"{opening} {', and to '.join(filter(None, subjects))}."]
    if not flows and len(changed) == 1 and not changed[0].entry and not selection.undrawn_uses():
        sentences.append(_describe_callers(graph, groups[changed[0].id].members))
    sentences += _describe_left_behind(review, boxes, groups)
    return " ".join(filter(None, sentences))


def _caption_of_tests(review: Review, box_names: BoxNames, groups: Sequence[NodeGroup]) -> str:
    if others := [group for group in groups if not _is_aside(group) and not is_test(group.members[0])]:
        return f"The change is to {_largest(box_names, others)}, and to tests."
    tests = [group for group in groups if is_test(group.members[0])]
    is_partial = any(is_changed(node) and not is_test(node) for node in review.map.nodes)
    opening = "Part of the change" if is_partial else "The change"
    return f"{opening} is to tests, in {_largest(box_names, tests)}." if tests else f"{opening} is to tests."


def _describe_left_behind(review: Review, boxes: Sequence[FlowBox], groups: Mapping[str, NodeGroup]) -> Iterator[str]:
    stale = [box for box in boxes if box.alarm]
    drawn = {node.id for box in stale for node in groups[box.id].members}
    undrawn = [use for use in review.left_behind if use.node not in drawn]
    for is_import, one, several in (
        (True, "imports what is missing", "import what is missing"),
        (False, "is left behind", "are left behind"),
    ):
        labels = [box.label for box in stale if box.alarm.startswith(IMPORTS) == is_import]
        if labels and any(use.is_new_import == is_import for use in undrawn):
            yield f"{', '.join(map(code, labels[:MAX_CAPTION_NAMES]))} and more {several}."
        elif labels:
            yield f"{names(labels)} {one if len(labels) == 1 else several}."


def _is_mostly_tests(graph: MapGraph) -> bool:
    in_tests = lines(*filter(is_test, graph.touched))
    return in_tests >= max(MANY_TEST_LINES, TEST_SHARE * lines(*graph.touched))


def _mostly_cosmetic(graph: MapGraph) -> str:
    scope = " outside tests" if any(map(is_test, graph.touched)) else ""
    return f"Most of the change{scope} is only to comments, imports or formatting."


def _describe_tables(graph: MapGraph, drawn: Sequence[str], review: Review) -> str:
    if not drawn:
        return ""
    in_tables = [each for each in review.contracts if each.kind in (ContractKind.TABLE, ContractKind.COLUMN)]
    if in_tables and all(each.is_model_only for each in in_tables):
        return f"the model{'s' * (len(drawn) > 1)} of {names(drawn)}"
    if any(node.kind is NodeKind.TABLE and node.name not in drawn for node in graph.touched):
        return f"tables such as {names(drawn[:MAX_CAPTION_NAMES])}"
    return f"the table{'s' * (len(drawn) > 1)} {names(drawn)}"


def _caption_rank(group: NodeGroup, *, is_loose: bool) -> tuple[bool, int]:
    has_logic = not is_loose or any(node.kind is NodeKind.FUNCTION for node in group.members)
    return _is_aside(group), -lines(*group.members) * (LOGIC_BONUS if has_logic else 1)


def is_aside(node: Node) -> bool:
    """Whether a node is prose, data, a bundle, a fixture, an example or a tool."""
    return is_prose(node.path) or bool(_DATA.search(node.path)) or not is_product(node.path)


def source_lines(nodes: Iterable[Node]) -> int:
    """Returns the number of edited lines outside tests and what is aside."""
    return lines(*(node for node in nodes if not is_test(node) and not is_aside(node)))


def _is_aside(group: NodeGroup) -> bool:
    return all(map(is_aside, group.members))


def _describe_callers(graph: MapGraph, nodes: Sequence[Node]) -> str:
    """Only a function is expected to have a caller, and a migration's is run by a tool."""
    if any(node.kind is not NodeKind.FUNCTION or graph.into[node.id] or "migrat" in node.path for node in nodes):
        return ""
    is_certain = all(node.callers_complete for node in nodes)
    return "Nothing else in the repository calls it, tests aside." if is_certain else ""


def _largest(box_names: BoxNames, groups: Sequence[NodeGroup]) -> str:
    """Names the first groups, and none that is aside if another is not."""
    main = [group for group in groups if not _is_aside(group)] or groups
    leads = list(dict.fromkeys(_telling_name(box_names, group) for group in main))
    is_all = len(leads) == len(groups) and all(group.is_one_thing for group in groups)
    if is_all and len(leads) <= MAX_CAPTION_NAMES:
        return series(leads)
    return f"{', '.join(leads[:MAX_CAPTION_NAMES])} and more"


def _telling_name(box_names: BoxNames, group: NodeGroup) -> str:
    """One short word, such as `up` or `Index`, says nothing without its file."""
    name = box_names.lead(group)
    if len(group.paths) > 1 or not _SHORT_WORD.fullmatch(name) or name == basename(group.paths[0]):
        return code(name)
    file = box_names.file(group.paths[0])
    return code(file) if stem(file).lower() == name.lower() else f"{code(name)} ({code(file)})"
