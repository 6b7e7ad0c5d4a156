"""The stored places of a repository's components. A new one is fitted in, and no other moves."""

from collections import Counter
from collections.abc import Collection
from itertools import count, product

from reviewd.changemap.components import SUPPORT_GROUP, Components, group_label
from reviewd.records.base import Record
from reviewd.records.system import MAP_COLUMNS, FolderSplit, MapCell, MapGroup

_NARROWEST_GROUP = 2


class GroupPlace(Record):
    """Where a group lies. It never widens: further components add rows within it."""

    row: int
    column: int
    width: int


class ComponentPlace(Record):
    group: str
    index: int


class StoredLayout(Record):
    """`layout.json`. Places are by key, and stay reserved, since pages show older and newer commits alike."""

    format: int = 1
    splits: dict[str, FolderSplit] = {}
    groups: dict[str, GroupPlace] = {}
    components: dict[str, ComponentPlace] = {}

    def fitted(self, components: Components) -> "StoredLayout":
        """Returns this layout with a place for each of the components."""
        places = dict(self.components)
        occupied: set[ComponentPlace] = set()
        unplaced = []
        # Those with a place of their own come first, so that a newly named one cannot take it.
        for key in sorted(components.files, key=lambda key: (key not in places, components.label(key).lower(), key)):
            place = places.get(key) or self._inherited_place(key, components)
            if place is None or place in occupied:
                unplaced.append(key)
            else:
                places[key] = place
                occupied.add(place)

        groups = dict(self.groups)
        sizes = Counter(map(components.group, unplaced))
        for group in sorted(sizes.keys() - groups.keys(), key=lambda group: (group == SUPPORT_GROUP, not group, group)):
            groups[group] = _free_group_place(groups.values(), sizes[group])
        for key in unplaced:
            group = components.group(key)
            reserved = {place.index for place in places.values() if place.group == group}
            places[key] = ComponentPlace(group=group, index=next(index for index in count() if index not in reserved))
        return self.but(splits=components.splits, groups=groups, components=places)

    def groups_of(self, components: Components) -> list[MapGroup]:
        """Returns the map of these components, row by row. All must have been fitted in."""
        cells: dict[str, list[MapCell]] = {}
        for key in sorted(components.files, key=lambda key: self.components[key].index):
            place = self.components[key]
            cell = MapCell(name=components.name(key), label=components.label(key), index=place.index)
            cells.setdefault(place.group, []).append(cell.but(is_rest=components.is_rest(key)))
        cells = {group: _with_distinct_labels(members) for group, members in cells.items()}
        groups = [
            MapGroup(label=group_label(key), row=place.row, column=place.column, width=place.width, cells=cells[key])
            for key, place in self.groups.items()
            if key in cells
        ]
        return sorted(groups, key=lambda group: (group.row, group.column))

    def _inherited_place(self, key: str, components: Components) -> ComponentPlace | None:
        """Returns, for a newly named component, the place of the one that had most of its files."""
        if not components.is_named(key):
            return None
        [(former, _)] = Counter(map(components.by_folder, components.files[key])).most_common(1)
        return self.components.get(former)


def _with_distinct_labels(cells: list[MapCell]) -> list[MapCell]:
    """Labels the cells that share a label by their names, which are unique."""
    uses = Counter(cell.label for cell in cells)
    return [cell.but(label=cell.name) if uses[cell.label] > 1 else cell for cell in cells]


def _free_group_place(taken: Collection[GroupPlace], size: int) -> GroupPlace:
    """Returns the first gap that is wide enough for a group of this many components."""
    # A single column would be too narrow for a label, so no group leaves one over.
    width = max(size, _NARROWEST_GROUP) if size <= MAP_COLUMNS - _NARROWEST_GROUP else MAP_COLUMNS
    used = {(place.row, place.column + offset) for place in taken for offset in range(place.width)}
    rows = range(max((place.row for place in taken), default=0) + 2)
    row, column = next(
        (row, column)
        for row, column in product(rows, range(MAP_COLUMNS - width + 1))
        if not any((row, column + offset) in used for offset in range(width))
    )
    if column + width == MAP_COLUMNS - 1:
        width += 1
    return GroupPlace(row=row, column=column, width=width)
