"""The order in which a change's files are best read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from reviewd.pages.diagrams.graph import MapGraph
from reviewd.records.changemap import ChangeMap, NodeKind


def reading_order(paths: Iterable[str], map: ChangeMap, flow: Sequence[str], skipped: Collection[str]) -> list[str]:
    """The reviewer's flow; other code, callers before what they call; other files; tests; what was not reviewed."""
    graph = MapGraph(map)
    tests = {node.path for node in graph.touched if node.test} - {node.path for node in graph.changed}
    code = {node.path for node in graph.touched if node.kind is not NodeKind.FILE}
    first = [graph.nodes[id].path for id in flow if id in graph.nodes and not graph.nodes[id].repo]
    ranks = {path: rank for rank, path in enumerate(dict.fromkeys([*first, *_callers_first(graph)]))}
    return sorted(
        paths, key=lambda path: (path in skipped, path in tests, ranks.get(path, len(ranks)), path not in code, path)
    )


def _callers_first(graph: MapGraph) -> Iterator[str]:
    """Depth first, from the weightiest files that no other changed file calls."""
    callees: dict[str, dict[str, None]] = {node.path: {} for node in graph.changed}
    callers = defaultdict(set)
    for edge in graph.edges:
        source, target = graph.nodes[edge.source].path, graph.nodes[edge.target].path
        if source != target and source in callees and target in callees:
            callees[source][target] = None
            callers[target].add(source)
    waiting = sorted(callees, key=lambda path: bool(callers[path]))[::-1]
    seen = set()
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            yield path
            waiting += reversed([callee for callee in callees[path] if callers[callee] <= seen])
