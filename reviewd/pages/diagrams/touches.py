"""What it touches: the system's map, with the change's components lit and its new dependencies drawn."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from posixpath import basename

from reviewd.changemap.dependencies import first_new_cycle
from reviewd.changemap.graphs import Graph
from reviewd.changemap.languages import is_code
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import CodePlace, PlaceList, list_nodes, place_of
from reviewd.pages.system_map import DrawnMap, Highlight, MapArrow, Tone, draw_map, shortened, without_gaps
from reviewd.pages.words import code, count, names, sentence, series
from reviewd.records.changemap import ChangeMap, Component, Coverage, Dependency, EdgeKind, Mark, Node
from reviewd.records.contract import LeftBehind
from reviewd.records.diff import Side
from reviewd.records.system import MAP_COLUMNS, MapCell, MapGroup

TITLE = "What it touches"
MAX_NEWS = 10
"""The most arrows for what the change adds, removes or breaks."""
MAX_REQUESTS = 3
MAX_TIES = 3
"""The unchanged imports between the lit components are all drawn if they are this few, and otherwise none is."""
MAX_ARROWS_WITH_TIES = 6
MAX_FOLDER_IMPORTS = 3
OPEN_UP_TO = 20

_VERBS = {Mark.ADDED: "now imports", Mark.REMOVED: "no longer imports", Mark.UNCHANGED: "imports"}
_LEGEND = {
    Tone.HTTP: "A blue dashed arrow is an HTTP request.",
    Tone.CYCLE: "A violet arrow joins components that now depend on each other. "
    "Whether their modules or packages form an import cycle was not examined.",
}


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

    news = _distinct([*_alarms(change_map, stale, nodes), *_altered_dependencies(change_map)], known)
    lit = {component.name for component in touched if not component.test}
    context = [*_way_back(change_map), *_requests(change_map, lit, nodes)]
    arrows = _distinct([*news, *context], known)
    ties = _distinct([*arrows, *_unchanged_ties(change_map, lit)], known)[len(arrows) :]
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

    folder_imports = _folder_imports(change_map)
    not_drawn = len(news[MAX_NEWS:]) + len(folder_imports[MAX_FOLDER_IMPORTS:])
    return TouchesDiagram(
        TITLE,
        _caption(change_map, touched, groups, [node.component for _, node in stale], folder_imports),
        notes=list(_notes(change_map, not_drawn, has_more_ties=bool(ties))),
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


def _alarms(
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


def _altered_dependencies(change_map: ChangeMap) -> Iterator[MapArrow]:
    altered = [link for link in _product_dependencies(change_map) if link.change is not Mark.UNCHANGED]
    altered.sort(key=lambda link: (not link.new_cycle, link.change is Mark.REMOVED, link.types_only, -link.imports))
    for link in altered:
        yield _import_arrow(link, Tone.CYCLE if link.new_cycle else Tone(link.change))


def _by_ends(change_map: ChangeMap) -> dict[tuple[str, str], Dependency]:
    return {(link.source, link.target): link for link in _product_dependencies(change_map)}


def _way_back(change_map: ChangeMap) -> Iterator[MapArrow]:
    """Yields the unchanged imports along the new cycle that the caption names."""
    links = _by_ends(change_map)
    for ends in pairwise(first_new_cycle(links)):
        if links[ends].change is Mark.UNCHANGED:
            yield _import_arrow(links[ends], Tone.UNCHANGED)


def _requests(change_map: ChangeMap, lit: set[str], nodes: dict[str, Node]) -> list[MapArrow]:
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
    return _distinct(needed, {node.component for node in nodes.values()})[:MAX_REQUESTS]


def _unchanged_ties(change_map: ChangeMap, lit: set[str]) -> Iterator[MapArrow]:
    for link in _product_dependencies(change_map):
        if link.change is Mark.UNCHANGED and {link.source, link.target} <= lit:
            yield _import_arrow(link, Tone.UNCHANGED)


def _import_arrow(link: Dependency, tone: Tone) -> MapArrow:
    purpose = ", for types" if link.types_only else ""
    description = f"{link.source} {_VERBS[link.change]} {link.target}{purpose} ({link.path}:{link.line})"
    return MapArrow(link.source, link.target, tone, description, _place_of_import(link))


def _place_of_import(link: Dependency) -> CodePlace:
    return CodePlace(link.path, link.line, side=Side.OLD if link.change is Mark.REMOVED else Side.NEW)


def _distinct(arrows: Sequence[MapArrow], known: set[str]) -> list[MapArrow]:
    """Returns the first arrow between each two components on the map."""
    by_ends: dict[tuple[str, str], MapArrow] = {}
    for arrow in arrows:
        if arrow.source != arrow.target and {arrow.source, arrow.target} <= known:
            by_ends.setdefault((arrow.source, arrow.target), arrow)
    return list(by_ends.values())


def _product_dependencies(change_map: ChangeMap) -> list[Dependency]:
    """A dependency that moves with its code counts as an unchanged one, at its new place."""
    tests = {component.name for component in change_map.components if component.test}
    links = (link for link in change_map.dependencies if not tests & {link.source, link.target})
    return [
        link.but(change=Mark.UNCHANGED) if link.is_carried else link
        for link in links
        if not (link.is_carried and link.change is Mark.REMOVED)
    ]


def _folder_imports(change_map: ChangeMap) -> list[FolderImport]:
    """Returns the imports inside components that come or go. Those between components matter more, if there are any."""
    if any(link.change is not Mark.UNCHANGED for link in _product_dependencies(change_map)):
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


def _caption(
    change_map: ChangeMap,
    touched: Sequence[Component],
    groups: Sequence[MapGroup],
    stale: Sequence[str],
    folder_imports: Sequence[FolderImport],
) -> str:
    extent = count(len(touched), "component")
    if change_map.system:
        total = sum(len(group.cells) for group in groups)
        extent = f"{len(touched):,} of {count(total, 'component')}"
    links = _product_dependencies(change_map)
    cells = [cell for group in groups for cell in group.cells]
    rests = {cell.name for cell in cells if cell.is_rest}
    longer_names = {cell.name: cell.label for cell in cells if cell.label.startswith(cell.name)}

    def shown(name: str) -> str:
        return f"the rest of {code(name)}" if name in rests else code(longer_names.get(name, name))

    clauses = []
    for mark in (Mark.ADDED, Mark.REMOVED):
        pairs = [(link.source, link.target) for link in links if link.change is mark]
        inner_pairs = [(found.source, found.target) for found in folder_imports if found.dependency.change is mark]
        clauses += _dependency_clauses(pairs, mark, "components", shown)
        clauses += _dependency_clauses(inner_pairs, mark, "folders of the same component", code)
    if any(link.new_cycle for link in links):
        cycle = " → ".join(map(shown, first_new_cycle(_by_ends(change_map))))
        clauses.append(f"some components now depend on each other{': ' * bool(cycle)}{cycle}")
    if not clauses and any(link.is_carried for link in change_map.dependencies):
        clauses.append("some imports move with their code")
    if not clauses and change_map.system and _knows_new_dependencies(change_map) and _edits_code(change_map):
        extent += f", and no new import between components{' outside tests' * _edits_tests(change_map)}"

    sentences = [
        sentence([extent]),
        sentence(clauses),
        f"Left behind: code in {names(stale)}." if stale else "",
    ]
    return " ".join(filter(None, sentences))


def _knows_new_dependencies(change_map: ChangeMap) -> bool:
    # A new component may use the others, or be used by them, by full paths and without an import, as Rust allows.
    has_new_component = any(component.change is Mark.ADDED for component in change_map.components)
    return _has_all_imports(change_map) and not (has_new_component or _has_new_use_without_import(change_map))


def _has_all_imports(change_map: ChangeMap) -> bool:
    """Whether the changed code was parsed whole, in languages whose imports are all resolved.

    An outlined language can use another component without an import, as Ruby and C# do.
    """
    return all(file.coverage is Coverage.SCRIPTS_ONLY for file in change_map.partly_read)


def _edits_code(change_map: ChangeMap) -> bool:
    """Whether any changed file could have an import. Templates, styles and prose are not examined for any."""
    return any(is_code(node.path) for node in change_map.nodes if node.change is not Mark.UNCHANGED)


def _edits_tests(change_map: ChangeMap) -> bool:
    parts: list[Node | Component] = [*change_map.nodes, *change_map.components]
    return any(part.test and part.change is not Mark.UNCHANGED for part in parts)


def _has_new_use_without_import(change_map: ChangeMap) -> bool:
    """Whether a new call joins two components that no import joins, as a call by a full path may."""
    component_of = {node.id: node.component for node in change_map.nodes if not node.test}
    imported = {(link.source, link.target) for link in change_map.dependencies}
    calls = (edge for edge in change_map.edges if edge.change is Mark.ADDED and edge.kind is EdgeKind.CALL)
    pairs = {(component_of.get(edge.source), component_of.get(edge.target)) for edge in calls}
    return any(source and target and source != target for source, target in pairs - imported)


def _dependency_clauses(
    pairs: Sequence[tuple[str, str]], mark: Mark, between: str, shown: Callable[[str], str]
) -> list[str]:
    """A dependency that may have been there in another form is not among the pairs, so they are a lower bound."""
    targets: dict[str, list[str]] = {}
    for source, target in pairs:
        targets.setdefault(source, []).append(shown(target))
    if len(targets) > 2:
        return [
            f"at least {len(pairs):,} dependencies between {between} are {'new' if mark is Mark.ADDED else 'removed'}"
        ]
    lists = {source: [*found[:2], "more"] if len(found) > 3 else found for source, found in targets.items()}
    return [f"{shown(source)} {_VERBS[mark]} {series(imported)}" for source, imported in lists.items()]


def _notes(change_map: ChangeMap, news_left_out: int, *, has_more_ties: bool) -> Iterator[str]:
    """The reviewer may replace the caption, so all that must not be lost is said here."""
    crossings = change_map.system.crossings if change_map.system else []
    broken = dict.fromkeys(f"{code(crossing.source)} never imports {code(crossing.target)}" for crossing in crossings)
    if broken:
        yield f"**It breaks a boundary:** {series(broken)}."
    news = f"at least {count(news_left_out, 'more dependency', 'more dependencies')} that the change adds or removes"
    ties = "unchanged dependencies between the changed components"
    if left_out := series([news if news_left_out else "", ties if has_more_ties else ""]):
        yield f"Not drawn: {left_out}."
    unread = [file.path for file in change_map.partly_read if file.coverage in (Coverage.OVER_LIMIT, Coverage.UNPARSED)]
    if unread:
        yield f"The imports of {names(map(basename, unread), 2, 'file')} were not examined."
    for problem in change_map.system.problems if change_map.system else ():
        yield f"**System file:** {code(problem)}"
