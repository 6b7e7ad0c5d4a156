"""Writes the caption and the notes of "Where it sits"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams.flow import Flow, FlowBox, Lane
from reviewd.pages.diagrams.graph import MAIN, PUBLIC_API, MapGraph, lines, shown_entry
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.pages.diagrams.selection import BoxSelection
from reviewd.pages.words import code, names, series
from reviewd.records.changemap import Coverage, Mark, Node, NodeKind
from reviewd.records.review import Review

INIT = "init"
FLOW_BONUS = 3
"""In the caption, a box in a flow goes before one that stands apart, unless that has this many times its lines."""

_PROSE = re.compile(r"(?i)\.(mdx?|rst|txt|adoc)$|(^|/)(changelog|changes|news|license)$")


def untested_notes(graph: MapGraph, review: Review) -> Iterator[str]:
    """Without a run of the tests, only their calls are known. That none calls `main` or a single line is no news."""
    untested = [node for node in graph.changed if node.tested is False and node.change is not Mark.REMOVED]
    if measured := [node.name for node in untested if node.is_measured]:
        yield f"**The tests that were run did not reach** {names(measured, 4)}."
    searched = (node for node in untested if not node.is_measured and node.end_line > node.line)
    uncalled = (node for node in searched if node.entry != MAIN and node.name != INIT)
    has_tests = review.map.has_tests or any(node.test for node in review.map.nodes)
    if has_tests and (listed := names((node.name for node in uncalled), 4)):
        yield f"**No call from a test was found** for {listed}."


def parse_notes(review: Review) -> Iterator[str]:
    if paths := [file.path for file in review.map.partly_read if file.coverage is Coverage.SYNTAX_ERRORS]:
        yield f"**Not fully parsed:** {names(map(basename, paths), 3, 'file')}."


def describe_files(nodes: Sequence[Node]) -> str:
    paths = list(dict.fromkeys(node.path for node in nodes))
    if len(paths) <= 2:
        return names(paths)
    folders = [f"{folder}/" for folder, _ in Counter(map(dirname, paths)).most_common() if folder]
    in_folders = f"in {names(folders, 2, 'folder')}" if folders else ""
    at_root = "at the root" if any("/" not in path for path in paths) else ""
    return f"{len(paths):,} files {series([at_root, in_folders])}"


def caption_without_code(graph: MapGraph, review: Review, cosmetic: Sequence[Node]) -> str:
    nodes = [*graph.touched, *cosmetic]
    where = describe_files(nodes)
    if unparsed := review.map.unparsed_paths:
        is_all = {node.path for node in nodes} <= set(unparsed)
        return f"In {where}. {'Its code' if is_all else f'The code in {names(unparsed)}'} was not read."
    if cosmetic:
        edited = names(node.name for node in cosmetic)
        return f"In {where}. The edits of {edited} are only to comments, imports or formatting."
    has_test_code = any(node.kind is not NodeKind.FILE for node in graph.touched)
    return f"In {where}. No changed function was found{' outside tests' if has_test_code else ''}."


def caption_of_boxes(
    graph: MapGraph,
    selection: BoxSelection,
    flows: Sequence[Flow],
    loose: Sequence[FlowBox],
    groups: dict[str, NodeGroup],
    *,
    is_partial: bool,
) -> str:
    """Returns a caption that names nothing but boxes of the picture."""
    boxes = [box for flow in flows for box in flow.boxes] + list(loose)
    changed = [box for box in boxes if box.mark is not Mark.UNCHANGED] or boxes
    changed.sort(key=lambda box: _caption_rank(groups[box.id], is_loose=box in loose))
    if graph.is_about_tests:
        return f"The change is to tests, in {_largest(changed)}."
    tables = [box.label for box in changed if box.columns is not None]
    code_boxes = [box for box in changed if box.columns is None]
    subjects = [f"the table{'s' * (len(tables) > 1)} {names(tables)}" if tables else "", _largest(code_boxes)]
    opening = "Part of the change is" if is_partial else "The change is"
    # One name alone may be `Migration` or `Page`, which says nothing without its file.
    nodes = [node for box in changed for node in groups[box.id].members]
    is_one_name = len({node.name for node in nodes}) == 1 and not flows and not tables
    place = f" in {describe_files(nodes)}" if is_one_name and nodes[0].kind is not NodeKind.FILE else ""
    sentences = [f"{opening} to {', and to '.join(filter(None, subjects))}{place}."]
    if flows:
        # A sentence that names some of many entry points would be read as naming all.
        has_all_entries = len(flows) == 1 and not selection.undrawn_entry_points() and not selection.undrawn_uses()
        sentences.append(_describe_flow(graph, flows[0]) if has_all_entries and not graph.is_cut_short else "")
    elif len(changed) == 1 and not changed[0].entry and not selection.undrawn_uses():
        sentences.append(_describe_callers(graph, groups[changed[0].id].members))
    if stale := [box.label for box in boxes if box.alarm]:
        sentences.append(f"{names(stale)} {'is' if len(stale) == 1 else 'are'} left behind.")
    return " ".join(filter(None, sentences))


def _caption_rank(group: NodeGroup, *, is_loose: bool) -> tuple[bool, bool, int]:
    """Prose comes last, and before it the boxes that merely collect what is left over in several files."""
    is_prose = all(_PROSE.search(node.path) for node in group.members)
    is_leftover = is_loose and len({node.path for node in group.members}) > 1
    return is_prose, is_leftover, -lines(*group.members) * (1 if is_loose else FLOW_BONUS)


def _describe_callers(graph: MapGraph, nodes: Sequence[Node]) -> str:
    """Only a function is expected to have a caller, and a migration's is run by a tool."""
    if any(node.kind is not NodeKind.FUNCTION or graph.into[node.id] or "migrat" in node.path for node in nodes):
        return ""
    is_certain = all(node.callers_complete for node in nodes)
    return "Nothing else in the repository calls it." if is_certain else "No caller was found."


def _largest(boxes: Sequence[FlowBox]) -> str:
    labels = list(dict.fromkeys(box.label for box in boxes))
    return names(labels) if len(labels) <= 3 else f"{code(labels[0])}, {code(labels[1])} and more"


def _describe_flow(graph: MapGraph, flow: Flow) -> str:
    """Says which routes or commands lead to the changed code, if they are few, and which changed tables it uses."""
    arrows = Graph((arrow.source, arrow.target) for arrow in flow.arrows if not arrow.is_alarm)
    changed_ids = {box.id for box in flow.boxes if box.mark in (Mark.ADDED, Mark.CHANGED)}
    entries = [box for box in flow.boxes if box.lane is Lane.ENTRY and changed_ids & arrows.reachable_from([box.id])]
    starts = [shown_entry(graph.nodes[box.id]) for box in entries]
    if not 0 < len(entries) <= 2 or any(box.is_folded for box in entries) or {MAIN, INIT, PUBLIC_API} & set(starts):
        return ""
    reached = arrows.reachable_from([box.id for box in entries])
    has_other_entry = any(box.entry and box not in entries and box.lane is not Lane.CLIENT for box in flow.boxes)
    if has_other_entry or any(box.lane is Lane.CODE and box.id in changed_ids - reached for box in flow.boxes):
        return ""
    stores = [box for box in flow.boxes if box.lane is Lane.DATA and box.id in reached & changed_ids]
    ends = series(code(box.label) for box in stores)
    return f"The flow runs through {names(starts)}" + (f" to {ends}." if ends else ".")
