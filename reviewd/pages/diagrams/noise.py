"""Recognises the code that nearly every function uses, and that says nothing about a change."""

import re

from reviewd.pages.diagrams.graph import MapGraph, is_changed, is_way_in, lines
from reviewd.pages.diagrams.groups import NodeGroup
from reviewd.records.changemap import CallSite, EdgeKind, Mark, Node, NodeKind

SMALL_HELPER_LINES = 5
MAX_CONSTANT_LINES = 2
MAX_USERS_OF_DECLARATION = 12
MIN_DATA_LINES = 20
COMPONENT_SUFFIXES = (".tsx", ".jsx", ".vue", ".svelte")

_LOGGING = re.compile(
    r"(?i:(^|[._])(s?log(ger|ging)?|console|tracing)([._(]|$))|Logger|(^|\.)(Metrics|Tracer|Span)\.|(^|\.)log[A-Z]"
)
_ERROR_VALUE = re.compile(r"(^|\.)[eE]rr[A-Z]\w*$|(^|\.)[A-Z]\w*(Error|Exception)(\.(__init__|constructor))?$")
_HELPER_PATH = re.compile(r"(?i)(^|[/_.-])(utils?|helpers?|constants?|decorators?|i18n|icons?|errors?|ui)([/_.-]|$)")
_BASIC_PACKAGE = re.compile(
    r"(fmt|errors|time|context|strings|strconv|bytes|slices|maps|math|typing|collections|itertools|logging|log|log/slog|clsx"
    r"|react|lucide-react|react-i18next|java\.(util|lang)\b.*|std\b.*)"
)


def is_noise(node: Node) -> bool:
    """Whether a node is part of a logger, or an error value."""
    return node.kind is not NodeKind.TABLE and bool(_LOGGING.search(node.name) or _ERROR_VALUE.search(node.name))


def is_helper(node: Node) -> bool:
    """Whether a node is very short, or lies among general utilities."""
    return node.end_line - node.line < SMALL_HELPER_LINES or bool(_HELPER_PATH.search(node.path))


def is_detail(graph: MapGraph, node: Node) -> bool:
    """Whether a node is a local type, a component's new props, or a new constant that only changed code names."""
    if _is_new_props(node) or (node.kind is NodeKind.TYPE and _is_local(graph, node)):
        return True
    is_constant = node.kind is NodeKind.VALUE and lines(node) <= MAX_CONSTANT_LINES
    if node.change is not Mark.ADDED or is_way_in(node) or not is_constant:
        return False
    uses = graph.into[node.id]
    is_only_named = all(edge.kind is EdgeKind.REFERENCE and is_changed(graph.nodes[edge.source]) for edge in uses)
    runs_new_code = any(
        is_changed(graph.nodes[edge.target]) and graph.passes_control(edge) for edge in graph.out[node.id]
    )
    return bool(uses) and is_only_named and not runs_new_code


def _is_new_props(node: Node) -> bool:
    """Whether a node is a new type of props, or a member of one."""
    owner, dot, _ = node.name.partition(".")
    return node.change is Mark.ADDED and owner.endswith("Props") and (bool(dot) or node.kind is NodeKind.TYPE)


def _is_local(graph: MapGraph, node: Node) -> bool:
    functions = (other for other in graph.changed if other.path == node.path and other.kind is NodeKind.FUNCTION)
    same_side = (other for other in functions if (other.change is Mark.REMOVED) == (node.change is Mark.REMOVED))
    return any(other.line < node.line and node.end_line < other.end_line for other in same_side)


def is_widely_used(graph: MapGraph, node: Node) -> bool:
    """Whether a node is a type with many users, or a value, such as the settings, that much code reads."""
    uses = graph.into[node.id]
    if node.kind is NodeKind.VALUE:
        uses = [edge for edge in uses if not graph.passes_control(edge)]
    return node.kind in (NodeKind.TYPE, NodeKind.VALUE) and len(uses) > MAX_USERS_OF_DECLARATION


def is_data(graph: MapGraph, node: Node) -> bool:
    """Whether a node is a long value that neither calls nor is called, such as a table of translations."""
    is_long = node.kind is NodeKind.VALUE and node.end_line - node.line >= MIN_DATA_LINES
    edges = (*graph.into[node.id], *graph.out[node.id])
    return is_long and not node.path.endswith(COMPONENT_SUFFIXES) and not any(map(graph.passes_control, edges))


def is_minor_group(group: NodeGroup) -> bool:
    """Whether a group is only a few edited lines of constants and types, or a very short new function."""
    if any(map(is_way_in, group.members)):
        return False
    is_declaration = all(node.kind in (NodeKind.VALUE, NodeKind.TYPE) for node in group.members)
    is_new = all(node.change is Mark.ADDED for node in group.members)
    return (is_declaration or is_new) and lines(*group.members) < SMALL_HELPER_LINES


def is_noisy_call(call: CallSite) -> bool:
    """Whether a call logs, makes an error value, or goes to the basic part of a standard library."""
    return bool(
        _LOGGING.search(call.name) or _ERROR_VALUE.search(call.name) or _BASIC_PACKAGE.fullmatch(call.package or "")
    )
