"""A repository's system: its components, their places on the map, and the boundaries between them."""

from enum import StrEnum

from pydantic import Field

from reviewd.records.base import Record

MAP_COLUMNS = 5
"""The width of the map, in components."""


class Split(StrEnum):
    """How a folder is divided into components."""

    WHOLE = "whole"
    FOLDERS = "folders"
    """Each subfolder is divided on its own, and the files directly in the folder make one component."""
    FILES = "files"
    """As `FOLDERS`, but each source file directly in the folder is a component too."""


class FolderSplit(Record):
    """How a folder was divided, and how many source files it had when that was decided."""

    split: Split
    files: int


class MapCell(Record):
    """A component's place in its group. Cells are numbered from 0, row by row."""

    name: str
    label: str
    """The name without what the group's label says already."""
    index: int
    is_rest: bool = False
    """It has only those files of its folder that belong to no other component."""


class MapGroup(Record):
    """A group of components, and its place on the map."""

    label: str
    row: int
    column: int
    width: int
    cells: list[MapCell] = []


class Crossing(Record):
    """An import that a boundary forbids."""

    source: str = Field(serialization_alias="from", validation_alias="from")
    target: str = Field(serialization_alias="to", validation_alias="to")
    """The two ends, as the boundary names them."""
    because: str = ""
    source_component: str
    target_component: str
    """The components of the two files. A boundary may name a folder that holds several."""
    path: str
    line: int
    imported: str
    """The file or folder that is imported."""


class SystemMap(Record):
    """All the components of a repository, at their stored places."""

    groups: list[MapGroup] = []
    crossings: list[Crossing] = []
    """The forbidden imports that the change adds."""
    problems: list[str] = []
    """Why the system file, or a boundary in it, could not be applied."""
