"""A repository's components and boundaries, with their stored places."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from pydantic import ValidationError

from reviewd.atlas.boundaries import Boundaries
from reviewd.atlas.layout import StoredLayout
from reviewd.atlas.system_file import SystemFile, find_source
from reviewd.changemap import CodeIndex
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.components import Components
from reviewd.changemap.words import join_some
from reviewd.errors import Misuse
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.change import Repo
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import Side
from reviewd.records.system import SystemMap
from reviewd.storage import locked, slug, write_atomically


class RepositorySystem:
    """Divides `paths` as the system file of `tree` says, and stores the places of the components that are new.

    A faulty system file is reported and not applied. It must not stop the review of the change that repairs it.
    """

    def __init__(
        self, home: Home, repo: Repo, tree: Tree, paths: Collection[str], *, store_places: bool = True
    ) -> None:
        self.source = find_source(home, repo, tree)
        problems = []
        try:
            system_file = self.source.parse()
        except Misuse as error:
            system_file = SystemFile()
            problems.append(f"{error} Its components were not used, and no boundary was checked.")

        folder = atlas_folder(home, repo)
        with locked(folder), closing(ParseCache(home.cache)) as cache:
            stored = _read_layout(folder / "layout.json")
            self.components = Components(paths, system_file.components, stored.splits, cache)
            layout = stored.fitted(self.components)
            if store_places and layout != stored:
                write_atomically(folder / "layout.json", layout.model_dump_json())
        self.boundaries = Boundaries(system_file.boundaries, self.components)
        self.map = SystemMap(groups=layout.groups_of(self.components), problems=problems + self.boundaries.problems)

    @classmethod
    def of_change(cls, home: Home, repo: Repo, workspace: Workspace) -> "RepositorySystem":
        """The system file is the base's, so that a change cannot lift the boundary that it crosses."""
        return cls(home, repo, workspace.tree(Side.OLD), workspace.paths)

    def added_to(self, change_map: ChangeMap, index: CodeIndex) -> ChangeMap:
        """Returns a change's map with the system's map in it, and the boundaries that the change crosses."""
        problems = list(self.map.problems)
        if unchecked := self.boundaries.unchecked(change_map.unparsed_paths):
            problems.append(f"Boundaries were not checked in {join_some(unchecked, 3)}, whose code was not parsed.")
        return change_map.but(system=self.map.but(crossings=self.boundaries.added_by(index), problems=problems))


def atlas_folder(home: Home, repo: Repo) -> Path:
    """Returns the folder with a repository's layout, and with what the person has seen of its history."""
    return home.atlas / slug(repo.key)


def _read_layout(path: Path) -> StoredLayout:
    """A damaged layout is made afresh: it holds nothing that the person wrote."""
    try:
        return StoredLayout.model_validate_json(path.read_bytes())
    except (FileNotFoundError, ValidationError):
        return StoredLayout()
