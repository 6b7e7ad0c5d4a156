"""The arrows of "What it touches": alarms, imports and requests between components, and imports between folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from reviewd.changemap.dependencies import first_new_cycle
from reviewd.changemap.graphs import Graph
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.system_map import MapArrow, Tone
from reviewd.records.changemap import ChangeMap, Dependency, EdgeKind, Mark, Node
from reviewd.records.contract import LeftBehind
from reviewd.records.diff import Side

MAX_REQUESTS = 3
VERBS = {Mark.ADDED: "now imports", Mark.REMOVED: "no longer imports", Mark.UNCHANGED: "imports"}


@dataclass(frozen=True)
class FolderImport:
    """An import between two folders of one component that the change adds or removes."""

    component: str
    source: str
    target: str
    source_tone: Tone
    target_tone: Tone
    dependency: Dependency

    @property
    def place(self) -> CodePlace:
        return _place_of_import(self.dependency)


def alarm_arrows(
    change_map: ChangeMap, stale: Sequence[tuple[LeftBehind, Node]], nodes: dict[str, Node]
) -> Iterator[MapArrow]:
    """Yields an arrow for each broken boundary, and from the code that is left behind to the owner of the name."""
    for crossing in change_map.system.crossings if change_map.system else ():
        description = f"{crossing.path} imports {crossing.imported}, across a boundary"
        yield MapArrow(
            crossing.source_component,
            crossing.target_component,
            Tone.ALARM,
            description,
            CodePlace(crossing.path, crossing.line),
        )
    for place, node in stale:
        if owner := nodes.get(place.owner_node or ""):
            description = f"{node.component} still uses {place.name}"
            yield MapArrow(node.component, owner.component, Tone.ALARM, description, place_of(node, place.line))


def altered_arrows(change_map: ChangeMap) -> Iterator[MapArrow]:
    altered = change_map.altered_dependencies
    altered.sort(key=lambda link: (not link.new_cycle, link.change is Mark.REMOVED, link.types_only, -link.imports))
    for link in altered:
        yield _import_arrow(link, Tone.CYCLE if link.new_cycle else Tone(link.change))


def dependencies_by_ends(change_map: ChangeMap) -> dict[tuple[str, str], Dependency]:
    return {(link.source, link.target): link for link in change_map.product_dependencies}


def way_back_arrows(change_map: ChangeMap) -> Iterator[MapArrow]:
    """Yields the unchanged imports along the new cycle that the caption names."""
    links = dependencies_by_ends(change_map)
    for ends in pairwise(first_new_cycle(links)):
        if links[ends].change is Mark.UNCHANGED:
            yield _import_arrow(links[ends], Tone.UNCHANGED)


def request_arrows(change_map: ChangeMap, lit: set[str], nodes: dict[str, Node]) -> list[MapArrow]:
    """Returns the first requests that changed code leads to and a lit component serves, each from where it is made."""
    edges = [
        edge
        for edge in change_map.edges
        if edge.change is not Mark.REMOVED and {edge.source, edge.target} <= nodes.keys()
    ]
    uses = Graph((edge.source, edge.target) for edge in edges if edge.kind in (EdgeKind.CALL, EdgeKind.REFERENCE))
    reached = uses.reachable_from(
        id_ for id_, node in nodes.items() if node.change is not Mark.UNCHANGED and not node.test
    )
    arrows = []
    for edge in edges:
        sender, target = nodes[edge.source], nodes[edge.target].component
        if edge.kind is EdgeKind.HTTP and edge.source in reached and target in lit - {sender.component}:
            description = f"{sender.component} reaches {target} over HTTP"
            arrows.append(MapArrow(sender.component, target, Tone.HTTP, description, place_of(sender, edge.line)))
    # An unchanged client library is drawn only where no lit component makes a request itself.
    served = {arrow.target for arrow in arrows if arrow.source in lit}
    needed = [arrow for arrow in arrows if arrow.source in lit or arrow.target not in served]
    return distinct_arrows(needed, {node.component for node in nodes.values()})[:MAX_REQUESTS]


def tie_arrows(change_map: ChangeMap, lit: set[str]) -> Iterator[MapArrow]:
    for link in change_map.product_dependencies:
        if link.change is Mark.UNCHANGED and {link.source, link.target} <= lit:
            yield _import_arrow(link, Tone.UNCHANGED)


def _import_arrow(link: Dependency, tone: Tone) -> MapArrow:
    purpose = ", for types" if link.types_only else ""
    description = f"{link.source} {VERBS[link.change]} {link.target}{purpose} ({link.path}:{link.line})"
    return MapArrow(link.source, link.target, tone, description, _place_of_import(link))


def _place_of_import(link: Dependency) -> CodePlace:
    return CodePlace(link.path, link.line, side=Side.OLD if link.change is Mark.REMOVED else Side.NEW)


def distinct_arrows(arrows: Sequence[MapArrow], known: set[str]) -> list[MapArrow]:
    """Returns the first arrow between each two components on the map."""
    by_ends: dict[tuple[str, str], MapArrow] = {}
    for arrow in arrows:
        if arrow.source != arrow.target and {arrow.source, arrow.target} <= known:
            by_ends.setdefault((arrow.source, arrow.target), arrow)
    return list(by_ends.values())


def altered_folder_imports(change_map: ChangeMap) -> list[FolderImport]:
    """Returns the imports inside components that come or go. Those between components matter more, if there are any."""
    if change_map.altered_dependencies:
        return []
    component_of = {node.path: node.component for node in change_map.nodes}
    found = []
    for link in sorted(change_map.folder_dependencies, key=lambda link: (link.change is Mark.REMOVED, -link.imports)):
        source, target = (_folder_name(folder) for folder in (link.source, link.target))
        if source == target:
            source, target = link.source, link.target
        source_tone = Tone(change_map.folder_changes.get(link.source, Mark.CHANGED))
        target_tone = Tone(change_map.folder_changes.get(link.target, Mark.UNCHANGED))
        found.append(FolderImport(component_of.get(link.path, source), source, target, source_tone, target_tone, link))
    return found


def _folder_name(folder: str) -> str:
    """Names a folder with its parent, so that `models/lib` is not taken for a component called `lib`."""
    return "/".join(folder.split("/")[-2:]) or "/"
