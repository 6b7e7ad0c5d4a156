"""What it touches: the changed components, their neighbours, and the dependencies that come or go."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from reviewd.pages.diagrams import files
from reviewd.pages.diagrams.graph import is_changed, lines
from reviewd.pages.diagrams.picture import MAX_BOXES, Arrow, Box, BoxShape, Diagram, Picture
from reviewd.pages.diagrams.turns import alternating
from reviewd.pages.words import code, count, names, noted, sentence, series, size
from reviewd.records.changemap import ChangeMap, Component, Dependency, Mark, Node, NodeKind

TITLE = "What it touches"
MAX_CHANGED = 7
MAX_NEWS = 9
QUIET_BOXES = 8
"""What is as it was fills the picture only up to here."""
QUIET_ARROWS = 7
PER_SIDE = 2

_WORDS = {Mark.ADDED: "new", Mark.REMOVED: "removed", Mark.UNCHANGED: "unchanged"}


def what_it_touches(map: ChangeMap) -> Diagram:
    touched = [each for each in map.components if each.change is not Mark.UNCHANGED]
    if not touched:
        return Diagram(TITLE, "No component changed.")
    only_tests = all(each.test for each in touched)
    known = {each.name for each in map.components if not each.test or (only_tests and each in touched)}
    links = [each for each in map.dependencies if each.source in known and each.target in known]
    linked = {name for each in links for name in (each.source, each.target)}
    changed = sorted(touched, key=lambda each: (each.test, each.name not in linked, -each.added - each.removed))
    news = _news(links)
    shown, drawn = _choose([each.name for each in changed], news, links)
    components = {each.name: each for each in map.components}
    boxes = [_box(components[name], map, drawn) for name in shown]
    if folded := [each for each in changed if each.name not in shown]:
        boxes.append(_remainder(folded, map))
    notes = [noted("Folded", [names((each.name for each in folded), 6)]), _left_out(changed, links, drawn)]
    picture = Picture(boxes, list(_arrows(drawn, news))) if drawn else _opened(boxes, changed[0], map)
    return Diagram(TITLE, _caption(changed, links), [picture], [note for note in notes if note])


def _opened(boxes: Sequence[Box], main: Component, map: ChangeMap) -> Picture:
    """With no dependency to draw, the folders inside the main component say more than its name."""
    inside = files.folders(files.as_files([n for n in map.nodes if is_changed(n) and n.component == main.name]))
    parts = [files.folder_box(folder, main.path) for folder in inside] if len(inside) > 1 else []
    return Picture([*boxes, *parts], [Arrow(main.name, part.id, holds=True) for part in parts])


def _news(links: Sequence[Dependency]) -> list[Dependency]:
    """The shortest new cycle, all the way round; then new and removed dependencies by turns."""
    by_weight = sorted(links, key=lambda each: (not each.new_cycle, each.types_only, -each.imports))
    added, removed = ([each for each in by_weight if each.change is mark] for mark in (Mark.ADDED, Mark.REMOVED))
    closing = [each for each in added if each.new_cycle] or [each for each in links if each.new_cycle]
    cycle = min(([each, *_way_back(each, links)] for each in closing[:MAX_NEWS]), key=len, default=[])
    return list(dict.fromkeys(cycle + alternating(added, removed)))


def _way_back(link: Dependency, links: Sequence[Dependency]) -> list[Dependency]:
    onward = defaultdict(list)
    for each in links:
        if each.change is not Mark.REMOVED and not each.types_only:
            onward[each.source].append(each)
    ways: dict[str, list[Dependency]] = {link.target: []}
    waiting = deque(ways)
    while waiting and link.source not in ways:
        for step in onward[waiting.popleft()]:
            if step.target not in ways:
                ways[step.target] = [*ways[step.source], step]
                waiting.append(step.target)
    return ways.get(link.source, [])


def _choose(
    changed: Sequence[str], news: Sequence[Dependency], links: Sequence[Dependency]
) -> tuple[list[str], list[Dependency]]:
    shown = dict.fromkeys(changed[:3])
    drawn: list[Dependency] = []
    for link in news:
        if len(shown.keys() | {link.source, link.target}) < MAX_BOXES - 1 and len(drawn) < MAX_NEWS:
            shown |= dict.fromkeys((link.source, link.target))
            drawn.append(link)
    rest = [name for name in changed if name not in shown]
    room = max(MAX_CHANGED - len(shown), 0)
    shown |= dict.fromkeys(rest if len(rest) == room + 1 else rest[:room])
    quiet = [each for each in links if each.change is Mark.UNCHANGED and each not in drawn]
    quiet.sort(key=lambda each: (each.types_only, -each.imports))
    drawn += _among(shown, quiet, drawn)
    for name, link in _neighbours({name for name in changed if name in shown}, {*changed, *shown}, quiet):
        if len(shown) < QUIET_BOXES and len(drawn) < QUIET_ARROWS:
            shown[name] = None
            drawn.append(link)
    return list(shown), drawn


def _among(shown: Collection[str], quiet: Sequence[Dependency], drawn: Sequence[Dependency]) -> list[Dependency]:
    """The strongest link of each box that would stand alone, and then a few more."""
    inner = [each for each in quiet if each.source in shown and each.target in shown]
    attached = {name for each in drawn for name in (each.source, each.target)}
    chosen = []
    for link in inner:
        if not attached >= {link.source, link.target}:
            attached |= {link.source, link.target}
            chosen.append(link)
    chosen += [each for each in inner if each not in chosen][: max(QUIET_ARROWS - 2 - len(drawn) - len(chosen), 0)]
    opposite = {(each.target, each.source) for each in chosen}
    return chosen + [each for each in inner if (each.source, each.target) in opposite and each not in chosen]


def _neighbours(changed: set[str], taken: set[str], links: Sequence[Dependency]) -> list[tuple[str, Dependency]]:
    """Those that import the changed components most, and those that they import most, each by its strongest link."""
    users: dict[str, Dependency] = {}
    used: dict[str, Dependency] = {}
    per_side = PER_SIDE + (len(changed) <= 2)
    for link in links:
        for side, near, far in ((users, link.target, link.source), (used, link.source, link.target)):
            if near in changed and far not in taken and far not in users | used and len(side) < per_side:
                side[far] = link
    return alternating(list(users.items()), list(used.items()))


def _arrows(drawn: Sequence[Dependency], news: Sequence[Dependency]) -> Iterator[Arrow]:
    """Two components that have always imported each other share one arrow, laid the way of most imports."""
    quiet = {(link.source, link.target): link for link in drawn if link not in news}
    for link in drawn:
        arrow = Arrow(link.source, link.target, link.change)
        if link in news:
            yield replace(arrow, label=_label(link, crowded=len(news) > 4), alarming=link.new_cycle)
        elif not (back := quiet.get((link.target, link.source))):
            yield arrow
        elif (link.imports, link.target) > (back.imports, back.target):
            yield replace(arrow, both_ways=True)


def _label(link: Dependency, *, crowded: bool) -> str:
    """In a crowd, the sign on the arrow says enough."""
    if link.new_cycle:
        return "new, cyclic" if link.change is Mark.ADDED else "now cyclic"
    if crowded or link.change is Mark.UNCHANGED:
        return ""
    return _WORDS[link.change] + (", for types" if link.types_only else "")


def _box(component: Component, map: ChangeMap, drawn: Sequence[Dependency]) -> Box:
    below = _extent([component]) if component.files else ""
    code = _largest_edit([component], map) or _import_site(component.name, drawn)
    return Box(component.name, component.name, component.change, BoxShape.COMPONENT, below=below, code=code)


def _remainder(folded: Sequence[Component], map: ChangeMap) -> Box:
    label = f"{len(folded):,} more"
    return Box("fold:", label, Mark.CHANGED, BoxShape.FOLDED, below=_extent(folded), code=_largest_edit(folded, map))


def _extent(components: Sequence[Component]) -> str:
    edits = size(sum(each.added for each in components), sum(each.removed for each in components))
    return f"{count(sum(each.files for each in components), 'file')} {edits}".strip()


def _largest_edit(components: Sequence[Component], map: ChangeMap) -> Node | None:
    wanted = {each.name for each in components}
    inside = (node for node in map.nodes if is_changed(node) and node.component in wanted)
    return max(inside, key=lambda node: (not node.test, lines(node)), default=None)


def _import_site(name: str, drawn: Sequence[Dependency]) -> Node | None:
    """An unchanged component leads to the import that puts it in the picture."""
    for link in drawn:
        if name in (link.source, link.target):
            path, line = link.path, link.line
            return Node(id=path, path=path, name=path, line=line, end_line=line, change=link.change, kind=NodeKind.FILE)
    return None


def _caption(changed: Sequence[Component], links: Sequence[Dependency]) -> str:
    added, removed = ([each for each in links if each.change is mark] for mark in (Mark.ADDED, Mark.REMOVED))
    cycle = "there is a new cycle" if any(each.new_cycle for each in links) else ""
    if added or removed or cycle:
        return sentence([_clause(added, "now depends on"), cycle, _clause(removed, "no longer depends on")])
    main = [each.name for each in changed if not each.test] or [each.name for each in changed]
    tests = " and tests" if len(main) < len(changed) else ""
    extent = f"stays within {code(main[0])}{tests}" if len(main) == 1 else f"spans {names(main, 2, 'component')}"
    return sentence([f"the change {extent}", "no dependency comes or goes" if links else ""])


def _clause(links: Sequence[Dependency], verb: str) -> str:
    sources = list(dict.fromkeys(each.source for each in links))
    if len(sources) > 2:
        return f"{len(links):,} dependencies are {_WORDS[links[0].change]}"
    return series(f"{code(name)} {verb} {names((e.target for e in links if e.source == name), 2)}" for name in sources)


def _left_out(changed: Sequence[Component], links: Sequence[Dependency], drawn: Sequence[Dependency]) -> str:
    touched = {each.name for each in changed}
    rest = [each for each in links if touched & {each.source, each.target} and each not in drawn]
    numbers = {word: sum(each.change is mark for each in rest) for mark, word in _WORDS.items()}
    parts = series(f"{number:,} {word}" for word, number in numbers.items() if number)
    return f"Not drawn: {parts} {'dependency' if len(rest) == 1 else 'dependencies'}." if parts else ""
