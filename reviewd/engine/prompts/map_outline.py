"""The rows in which a prompt shows the map: one for each changed symbol, or for each run of symbols that are alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewd.agents.prompting import one_line
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind

MAX_ROWS = 60
MAX_NEIGHBOURS = 6
MAX_FOLDED_NAMES = 20
FEWEST_FOLDED = 3

_OUTGOING = (EdgeKind.CALL, EdgeKind.DISPATCH, EdgeKind.HTTP, EdgeKind.DATA)
_EDGE_NOUNS = {EdgeKind.CALL: "call", EdgeKind.HTTP: "request", EdgeKind.DATA: "query"}


class _Row(NamedTuple):
    node: Node
    callers: list[str]
    callees: list[str]


def outline(graph: ChangeMap, terse: bool = False) -> list[str]:
    """Returns the rows, most used symbol first. Terse rows leave out the calls that are as before."""
    groups: dict[object, list[_Row]] = defaultdict(list)
    for row in sorted(_rows(graph, terse), key=lambda row: -len(row.callers)):
        groups[_likeness(row)].append(row)
    folded = [part for rows in groups.values() for part in ([rows] if len(rows) >= FEWEST_FOLDED else zip(rows))]
    folded.sort(key=lambda rows: -len(rows[0].callers))
    most = MAX_ROWS // 3 if terse else MAX_ROWS
    lines = [one_line(_describe(rows)) for rows in folded[:most]]
    hidden = sum(map(len, folded[most:]))
    return [*lines, f"and {hidden} more"] if hidden else lines


def _rows(graph: ChangeMap, terse: bool) -> list[_Row]:
    nodes = {node.id: node for node in graph.nodes}
    rows = {
        node.id: _Row(node, [], [])
        for node in graph.nodes
        if node.change is not Mark.UNCHANGED and node.kind not in (NodeKind.FILE, NodeKind.TABLE) and not node.test
    }
    for edge in sorted(graph.edges, key=lambda edge: edge.change is Mark.UNCHANGED):
        source, target = nodes[edge.source], nodes[edge.target]
        if edge.kind is EdgeKind.IMPORT or source.test:
            continue
        if target.id in rows:
            rows[target.id].callers.append(_name(source, target) + _entry(source) + _note(edge, target))
        is_shown = edge.kind in _OUTGOING and (edge.change is not Mark.UNCHANGED or not terse)
        if source.id in rows and is_shown:
            rows[source.id].callees.append(_name(target, source) + _note(edge, source))
    return list(rows.values())


def _note(edge: Edge, subject: Node) -> str:
    """Says that the edge comes or goes. That goes without saying in the row of a symbol that does the same."""
    if edge.change in (Mark.UNCHANGED, subject.change):
        return ""
    return f" ({_EDGE_NOUNS.get(edge.kind, 'use')} {edge.change})"


def _likeness(row: _Row) -> object:
    """Rows fold if they are of one file and say the same about what is called. Their callers are pooled."""
    node = row.node
    is_notable = node.old_signature or (node.entry and " /" in node.entry) or len(set(row.callers)) > MAX_NEIGHBOURS
    return node.id if is_notable else (node.path, node.change, node.entry, node.tested, tuple(row.callees))


def _describe(rows: Sequence[_Row]) -> str:
    node, _, callees = rows[0]
    if len(rows) == 1:
        subject, pronoun = f"{node.id}{_entry(node)} {node.change}", "it"
    else:
        names = _listed([row.node.name for row in rows], MAX_FOLDED_NAMES)
        subject, pronoun = f"{len(rows)} in {node.path}{_entry(node)} {node.change} alike: {names}", "them"
    callers = [caller for row in rows for caller in row.callers]
    facts = [
        subject,
        node.old_signature and f"was `{node.old_signature}`",
        callers and f"used by {_listed(callers, MAX_NEIGHBOURS)}",
        callees and f"{'calls' if len(rows) == 1 else 'each calls'} {_listed(callees, MAX_NEIGHBOURS)}",
        node.tested is False and f"no test calls {pronoun}",
    ]
    return "; ".join(fact for fact in facts if isinstance(fact, str) and fact)


def _name(node: Node, beside: Node) -> str:
    is_beside = (node.repo, node.path) == (beside.repo, beside.path) and node.kind is not NodeKind.TABLE
    return f"::{node.name}" if is_beside else node.id


def _entry(node: Node) -> str:
    return f" [{node.entry}]" if node.entry else ""


def _listed(names: Iterable[str], most: int) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(unique[:most]) + more
