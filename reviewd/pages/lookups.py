"""What a page's script knows about the symbols in a file: where its functions end, and where its names lead."""

from collections import defaultdict
from typing import NamedTuple

from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, Mark, Node, NodeKind

MAX_CALLERS = 12
"""How many callers of one symbol are opened. The rest are counted."""

_USES = (EdgeKind.CALL, EdgeKind.REFERENCE, EdgeKind.INHERIT, EdgeKind.HTTP)


class LookupPlace(NamedTuple):
    """A line at the head, in the symbol `name` that runs from `first` to `last`."""

    name: str
    path: str
    line: int
    first: int
    last: int


class Lookup(NamedTuple):
    """A name on a line, and the definition or the callers that it opens."""

    line: int
    word: str
    is_definition: bool
    places: list[LookupPlace]
    more: int = 0


class SymbolLookups:
    """The functions and the lookups of each file, from the map. Code in other repositories is left out."""

    def __init__(self, change_map: ChangeMap) -> None:
        nodes = {node.id: node for node in change_map.nodes if not node.repo and node.change is not Mark.REMOVED}
        self._functions: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for node in nodes.values():
            if node.kind is NodeKind.FUNCTION:
                self._functions[node.path].append((node.line, node.end_line))

        self._lookups: dict[str, list[Lookup]] = defaultdict(list)
        callers: dict[str, list[LookupPlace]] = defaultdict(list)
        for edge in change_map.edges:
            is_known = edge.source in nodes and edge.target in nodes and edge.change is not Mark.REMOVED
            if is_known and edge.kind in _USES and nodes[edge.target].kind is not NodeKind.FILE:
                target = nodes[edge.target]
                definition = LookupPlace(target.name, target.path, target.line, target.line, target.end_line)
                self._lookups[edge.path].append(Lookup(edge.line, _last_word(target), True, [definition]))
                callers[target.id].append(_call_site(edge, nodes[edge.source]))
        test_paths = {node.path for node in nodes.values() if node.test}
        for id, places in callers.items():
            node = nodes[id]
            places.sort(key=lambda place: place.path in test_paths)
            more = max(len(places) - MAX_CALLERS, 0)
            self._lookups[node.path].append(Lookup(node.line, _last_word(node), False, places[:MAX_CALLERS], more))

    def paths_from(self, path: str) -> list[str]:
        """Returns the files that the lookups of one file lead to."""
        return [place.path for lookup in self._lookups.get(path, ()) for place in lookup.places]

    def for_script(self, path: str) -> dict[str, object]:
        """Returns a file's functions and lookups, ready for JSON."""
        lookups = [
            lookup._asdict() | {"places": [place._asdict() for place in lookup.places]}
            for lookup in self._lookups.get(path, ())
        ]
        return {"functions": self._functions.get(path, []), "lookups": lookups}


def _last_word(node: Node) -> str:
    return node.name.rpartition(".")[2]


def _call_site(edge: Edge, caller: Node) -> LookupPlace:
    first, last = (caller.line, caller.end_line) if caller.kind is NodeKind.FUNCTION else (edge.line, edge.line)
    return LookupPlace(caller.name, edge.path, edge.line, first, last)
