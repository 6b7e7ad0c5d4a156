"""The prompts, as Jinja files in this folder. An undefined variable is an error."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from reviewd.agents.prompting import PromptTemplates, one_line
from reviewd.records.changemap import ChangeMap, EdgeKind, Mark, Node

MAX_SYMBOLS = 60
MAX_NEIGHBOURS = 6


def render(name: str, **values: object) -> str:
    return _TEMPLATES.render(name, **values)


def outline(graph: ChangeMap, terse: bool = False) -> list[str]:
    """One line for each changed symbol, with its neighbours. A terse one leaves out the calls that are as before."""
    nodes = {node.id: node for node in graph.nodes}
    callers, callees = defaultdict(list), defaultdict(list)
    for edge in sorted(graph.edges, key=lambda edge: edge.change is Mark.UNCHANGED):
        source, target = nodes[edge.source], nodes[edge.target]
        if edge.kind is not EdgeKind.IMPORT and not source.test:
            note = "" if edge.change is Mark.UNCHANGED else f" ({edge.change})"
            callers[target.id].append(_name(source, target) + _entry(source) + note)
            if edge.kind in (EdgeKind.CALL, EdgeKind.DISPATCH) and (note or not terse):
                callees[source.id].append(_name(target, source) + note)
    changed = [
        each for each in graph.nodes if each.change is not Mark.UNCHANGED and each.id != each.path and not each.test
    ]
    changed.sort(key=lambda node: -len(callers[node.id]))
    most = MAX_SYMBOLS // 3 if terse else MAX_SYMBOLS
    rows = [one_line(_row(node, callers[node.id], callees[node.id])) for node in changed[:most]]
    return rows + [f"and {len(changed) - most} more"] * (len(changed) > most)


def _row(node: Node, callers: Iterable[str], callees: Iterable[str]) -> str:
    facts = [
        f"{node.id}{_entry(node)} {node.change}",
        node.old_signature and f"was `{node.old_signature}`",
        _some("used by", callers),
        _some("calls", callees),
        node.tested is False and "no test calls it",
    ]
    return "; ".join(fact for fact in facts if fact)


def _name(node: Node, beside: Node) -> str:
    return f"::{node.name}" if (node.repo, node.path) == (beside.repo, beside.path) else node.id


def _entry(node: Node) -> str:
    return f" [{node.entry}]" if node.entry else ""


def _some(verb: str, names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = f" and {len(unique) - MAX_NEIGHBOURS} more" if len(unique) > MAX_NEIGHBOURS else ""
    return f"{verb} {', '.join(unique[:MAX_NEIGHBOURS])}{more}" if unique else ""


_TEMPLATES = PromptTemplates(Path(__file__).parent, {"outline": outline})
