"""Describes the map in text, for a prompt."""

from collections import defaultdict
from collections.abc import Iterable

from reviewd.agents.prompting import one_line
from reviewd.records.changemap import ChangeMap, EdgeKind, Mark, Node

MAX_SYMBOLS = 60
MAX_NEIGHBOURS = 6


def outline(graph: ChangeMap, terse: bool = False) -> list[str]:
    """Returns a line for each changed symbol, with its neighbours. `terse` leaves out the calls that are as before."""
    nodes = {node.id: node for node in graph.nodes}
    callers = defaultdict(list)
    callees = defaultdict(list)
    for edge in sorted(graph.edges, key=lambda edge: edge.change is Mark.UNCHANGED):
        source = nodes[edge.source]
        target = nodes[edge.target]
        if edge.kind is EdgeKind.IMPORT or source.test:
            continue
        note = "" if edge.change is Mark.UNCHANGED else f" ({edge.change})"
        callers[target.id].append(_short_name(source, target) + _entry_note(source) + note)
        if edge.kind in (EdgeKind.CALL, EdgeKind.DISPATCH) and (note or not terse):
            callees[source.id].append(_short_name(target, source) + note)
    symbols = [node for node in graph.nodes if node.id != node.path and not node.test]
    changed = [node for node in symbols if node.change is not Mark.UNCHANGED]
    changed.sort(key=lambda node: -len(callers[node.id]))
    limit = MAX_SYMBOLS // 3 if terse else MAX_SYMBOLS
    rows = [one_line(_row(node, callers[node.id], callees[node.id])) for node in changed[:limit]]
    if len(changed) > limit:
        rows.append(f"and {len(changed) - limit} more")
    return rows


def _row(node: Node, callers: Iterable[str], callees: Iterable[str]) -> str:
    facts = [
        f"{node.id}{_entry_note(node)} {node.change}",
        f"was `{node.old_signature}`" if node.old_signature else "",
        _first_few("used by", callers),
        _first_few("calls", callees),
        "no test calls it" if node.tested is False else "",
    ]
    return "; ".join(filter(None, facts))


def _short_name(node: Node, beside: Node) -> str:
    """Leaves out the path of a node that is in the same file as `beside`."""
    return f"::{node.name}" if (node.repo, node.path) == (beside.repo, beside.path) else node.id


def _entry_note(node: Node) -> str:
    return f" [{node.entry}]" if node.entry else ""


def _first_few(verb: str, names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - MAX_NEIGHBOURS} more" if len(unique) > MAX_NEIGHBOURS else ""
    return f"{verb} {', '.join(unique[:MAX_NEIGHBOURS])}{more}" if unique else ""
