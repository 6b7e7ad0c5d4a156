"""Gathers the left-behind lines of a change from the map, from its imports, and from a search for each old name."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from reviewd.changemap.paths import is_test
from reviewd.contracts.extraction import failure_listed
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.builtin_names import is_builtin_name, means_builtin
from reviewd.contracts.left_behind.environment import old_package_names, old_setting_names
from reviewd.contracts.left_behind.generated import GeneratedFiles
from reviewd.contracts.left_behind.imports import broken_imports
from reviewd.contracts.left_behind.occurrences import NameSearch
from reviewd.contracts.left_behind.old_names import OldName
from reviewd.contracts.left_behind.routes import old_route_names
from reviewd.contracts.left_behind.symbols import old_symbol_names
from reviewd.contracts.left_behind.tables import old_table_names
from reviewd.records.changemap import ChangeMap, EdgeKind, Mark, Node
from reviewd.records.contract import Contract, LeftBehind, NotExamined
from reviewd.records.diff import FileStatus, Side

SUBJECT = "uses of old names"
MAX_NAMES = 400
MAX_LINES = 200
MAX_TEXT_LENGTH = 200

_SOURCES: tuple[Callable[[ContractIndex, Sequence[Contract]], Iterable[OldName]], ...] = (
    old_table_names,
    old_route_names,
    old_setting_names,
    old_package_names,
    old_symbol_names,
)
_CONSTRUCTORS = ("__init__", "__new__", "constructor")
_CODE_EDGES = (EdgeKind.CALL, EdgeKind.REFERENCE, EdgeKind.INHERIT)


class LeftBehindResult(NamedTuple):
    places: list[LeftBehind]
    map: ChangeMap
    """The change's map, with a node for the code around each place."""


def find_left_behind(
    index: ContractIndex, contracts: Sequence[Contract], change_map: ChangeMap, related: Mapping[str, ContractIndex]
) -> LeftBehindResult:
    """A search that fails is listed in `index.not_examined`, and never fails the review."""
    found: list[LeftBehind] = []
    with index.working():
        old_names = _old_names(index, contracts)
        with failure_listed(index, SUBJECT):
            found += _search(index, old_names)
        for repo, other in related.items():
            with other.working(), failure_listed(index, f"{SUBJECT} in {repo}"):
                found += [place.but(repo=repo) for place in _search(other, old_names, is_related=True)]
        found += _still_called(change_map)
        with failure_listed(index, "imports"):
            found += broken_imports(index)
        found = [place for place in found if not _is_of_generated_file(index, place)]
        found = [place for place in found if not _is_of_builtin(related[place.repo] if place.repo else index, place)]
        return _placed_on_map(index, _distinct(index, found, old_names), change_map, related)


def _old_names(index: ContractIndex, contracts: Sequence[Contract]) -> list[OldName]:
    names: list[OldName] = []
    for source in _SOURCES:
        with failure_listed(index, SUBJECT):
            names += islice(source(index, contracts), MAX_NAMES + 1 - len(names))
    if len(names) > MAX_NAMES:
        reason = f"only the first {MAX_NAMES} names were searched for"
        index.not_examined.append(NotExamined(path="", subject=SUBJECT, reason=reason))
    return names[:MAX_NAMES]


def _search(index: ContractIndex, old_names: Sequence[OldName], *, is_related: bool = False) -> Iterator[LeftBehind]:
    search = NameSearch(index, {old.word or old.name for old in old_names}, is_related=is_related)
    for old in old_names:
        yield from (old.at(use.path, use.line) for use in old.find_uses(search))


def _still_called(change_map: ChangeMap) -> Iterator[LeftBehind]:
    """The map keeps an edge into a removed symbol where the code at the head still names it."""
    nodes = {node.id: node for node in change_map.nodes}
    for edge in change_map.edges:
        source, target = nodes.get(edge.source), nodes.get(edge.target)
        is_by_name = edge.kind in _CODE_EDGES and not edge.label
        if not (source and target and is_by_name) or target.change is not Mark.REMOVED or edge.change is Mark.REMOVED:
            continue
        if target.name.rpartition(".")[2] in _CONSTRUCTORS:
            # A call of a constructor spells its type's name, and a type that only loses its constructor has a default.
            target = nodes.get(target.id.rpartition(".")[0])
        if target and target.change is Mark.REMOVED:
            name = target.name.rpartition(".")[2]
            yield LeftBehind(
                name=name, path=edge.path, line=edge.line, repo=source.repo, owner=target.name, owner_node=target.id
            )


def _is_of_generated_file(index: ContractIndex, place: LeftBehind) -> bool:
    """Whether the name's file is deleted and ignored, as a generated client is that the build makes from here on."""
    diff = index.workspace.file((place.owner_node or "").partition("::")[0])
    if diff is None or diff.status is not FileStatus.DELETED:
        return False
    return index.computed(GeneratedFiles, Side.NEW).may_include(diff.path)


def _is_of_builtin(index: ContractIndex, place: LeftBehind) -> bool:
    return is_builtin_name(place) and means_builtin(place, index.head.source(place.path))


def _distinct(index: ContractIndex, found: Sequence[LeftBehind], old_names: Sequence[OldName]) -> list[LeftBehind]:
    """Keeps the first report of each name on each line. Tests come last."""
    by_node = {(old.owner_node, old.name): old for old in old_names}
    places: dict[tuple[str | None, str, int, str], LeftBehind] = {}
    for place in found:
        if old := by_node.get((place.owner_node, place.name)):
            place = place.but(owner=old.owner, new_name=old.new_name)
        key = (place.repo, place.path, place.line, place.name)
        first = places.setdefault(key, place)
        if first.kind is place.kind and first.owner.rpartition(".")[0] != place.owner.rpartition(".")[0] and old:
            places[key] = first.but(owner=first.name, owner_node=None)  # Several types lose a member of this name.
    ordered = sorted(places.values(), key=lambda each: (each.repo or "", is_test(each.path), each.path, each.line))
    if len(ordered) > MAX_LINES:
        reason = f"only the first {MAX_LINES} of {len(ordered):,} lines are listed"
        index.not_examined.append(NotExamined(path="", subject=SUBJECT, reason=reason))
    return ordered[:MAX_LINES]


def _placed_on_map(
    index: ContractIndex, places: Sequence[LeftBehind], change_map: ChangeMap, related: Mapping[str, ContractIndex]
) -> LeftBehindResult:
    """Adds each place's text, with its secrets masked, and its node."""
    nodes: dict[str, Node] = {node.id: node for node in change_map.nodes}
    completed = []
    for place in places:
        home = related[place.repo] if place.repo else index
        node = home.code.node_at(place.path, place.line)
        if place.repo:
            node = node.but(id=f"{place.repo}:{node.id}", repo=place.repo, component=place.repo, change=Mark.UNCHANGED)
        nodes.setdefault(node.id, node)
        lines = home.workspace.lines(place.path) or []
        text = "".join(lines[place.line - 1 : place.line]).strip()[:MAX_TEXT_LENGTH]
        name, owner = (index.workspace.redact(place.path, words) for words in (place.name, place.owner))
        owner_node = place.owner_node if place.owner_node in nodes else None
        completed.append(place.but(name=name, owner=owner, text=text, node=node.id, owner_node=owner_node))
    return LeftBehindResult(completed, change_map.but(nodes=list(nodes.values())))
