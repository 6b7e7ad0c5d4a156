"""What it touches: the system's map, with the change's components lit and its new dependencies drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace, PlaceList, list_nodes, place_of
from reviewd.pages.diagrams.touches_arrows import (
    FolderImport,
    alarm_arrows,
    altered_arrows,
    altered_folder_imports,
    distinct_arrows,
    request_arrows,
    tie_arrows,
    way_back_arrows,
)
from reviewd.pages.diagrams.touches_caption import touches_caption, touches_notes
from reviewd.pages.system_map import DrawnMap, Highlight, Tone, draw_map, shortened, without_gaps
from reviewd.pages.words import count
from reviewd.records.changemap import ChangeMap, Component, Mark
from reviewd.records.contract import LeftBehind
from reviewd.records.system import MAP_COLUMNS, MapCell, MapGroup

TITLE = "What it touches"
MAX_NEWS = 10
"""The most arrows for what the change adds, removes or breaks."""
MAX_TIES = 3
"""The unchanged imports between the lit components are all drawn if they are this few, and otherwise none is."""
MAX_ARROWS_WITH_TIES = 6
MAX_FOLDER_IMPORTS = 3
OPEN_UP_TO = 20

_LEGEND = {
    Tone.HTTP: "A blue dashed arrow is an HTTP request.",
    Tone.CYCLE: "A violet arrow joins components that now depend on each other. "
    "Whether their modules or packages form an import cycle was not examined.",
}


@dataclass(frozen=True)
class TouchesDiagram(Diagram):
    map: DrawnMap | None = None
    folder_imports: Sequence[FolderImport] = ()

    @property
    def is_one_line(self) -> bool:
        return self.map is None

    def legend(self) -> Iterator[str]:
        """Explains the marks on the map that the caption does not."""
        tones = {arrow.tone for arrow in self.map.arrows} if self.map else set()
        yield from (text for tone, text in _LEGEND.items() if tone in tones)

    def targets(self) -> Iterator[CodePlace | PlaceList]:
        yield from (found.place for found in self.folder_imports)
        if self.map:
            targets = [
                *(highlight.target for highlight in self.map.highlights),
                *(arrow.place for arrow in self.map.arrows),
            ]
            yield from (target for target in targets if isinstance(target, CodePlace | PlaceList))


def what_it_touches(change_map: ChangeMap, left_behind: Sequence[LeftBehind] = ()) -> TouchesDiagram:
    touched = [component for component in change_map.components if component.change is not Mark.UNCHANGED]
    if not touched:
        return TouchesDiagram(TITLE, "No component changed.")
    groups = change_map.system.groups if change_map.system else [_group_of_stored(change_map.components)]
    known = {cell.name for group in groups for cell in group.cells}
    nodes = {node.id: node for node in change_map.nodes if not node.repo}
    stale = [(place, nodes[place.node]) for place in left_behind if place.node in nodes]

    news = distinct_arrows([*alarm_arrows(change_map, stale, nodes), *altered_arrows(change_map)], known)
    lit = {component.name for component in touched if not component.test}
    context = [*way_back_arrows(change_map), *request_arrows(change_map, lit, nodes)]
    arrows = distinct_arrows([*news, *context], known)
    ties = distinct_arrows([*arrows, *tie_arrows(change_map, lit)], known)[len(arrows) :]
    arrows = [*news[:MAX_NEWS], *arrows[len(news) :]]
    if len(ties) <= MAX_TIES and len(arrows) + len(ties) <= MAX_ARROWS_WITH_TIES:
        arrows += ties
        ties = []

    highlights = {end: Highlight(Tone.UNCHANGED) for arrow in arrows for end in (arrow.source, arrow.target)}
    highlights |= {component.name: _highlight(component, change_map) for component in touched}
    for place, node in reversed(stale):
        # A component that the change edits can still hold a line that it has missed.
        detail = "partly updated" if node.component in lit else "not updated"
        highlights[node.component] = Highlight(Tone.ALARM, detail, place_of(node, place.line))

    folder_imports = altered_folder_imports(change_map)
    not_drawn = len(news[MAX_NEWS:]) + len(folder_imports[MAX_FOLDER_IMPORTS:])
    return TouchesDiagram(
        TITLE,
        touches_caption(change_map, touched, groups, [node.component for _, node in stale], folder_imports),
        notes=list(touches_notes(change_map, not_drawn, has_more_ties=bool(ties))),
        map=shortened(draw_map(list(map(without_gaps, groups)), highlights, arrows, OPEN_UP_TO)),
        folder_imports=folder_imports[:MAX_FOLDER_IMPORTS],
    )


def _group_of_stored(components: Sequence[Component]) -> MapGroup:
    """Returns a map for a round that was stored with only the components around its change."""
    ordered = sorted(component.name for component in components)
    cells = [MapCell(name=name, label=name, index=index) for index, name in enumerate(ordered)]
    return MapGroup(label="Around the change", row=0, column=0, width=MAP_COLUMNS, cells=cells)


def _highlight(component: Component, change_map: ChangeMap) -> Highlight:
    """A click opens the component's one edit, or a list of its edits with the largest first."""
    inside = (node for node in change_map.nodes if node.component == component.name and not node.repo)
    edited = [node for node in inside if node.change is not Mark.UNCHANGED]
    edited.sort(key=lambda node: (node.test, -node.added - node.removed))
    tone, detail = _tone_and_detail(component)
    if len(edited) > 1:
        return Highlight(tone, detail, list_nodes(f"Changed in {component.name}", edited))
    return Highlight(tone, detail, place_of(edited[0]) if edited else None)


def _tone_and_detail(component: Component) -> tuple[Tone, str]:
    files, moved = count(component.files, "file"), count(component.moved_files, "file")
    is_all_moved = 0 < component.moved_files == component.files
    if component.change is Mark.ADDED:
        return (Tone.CHANGED, f"{moved} moved here") if is_all_moved else (Tone.ADDED, f"new, {files}")
    if component.change is not Mark.REMOVED:
        return Tone.CHANGED, files
    if is_all_moved:
        return Tone.MOVED, "moved away"
    return Tone.REMOVED, f"{moved} moved, the rest removed" if component.moved_files else "removed"
