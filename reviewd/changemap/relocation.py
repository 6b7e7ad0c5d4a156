"""Tells an import that only moves with its code from one that comes or goes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from reviewd.changemap.imports import resolve_file_imports
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.diff import FileDiff, FileStatus, Side

Pair = tuple[str, str]
"""The keys of an importing and an imported component."""

_FOLDER_MODULES = ("mod", "index", "__init__")


class Relocation:
    """Where the code of one commit is at the other. `key_of` gives the component or the folder of a path."""

    def __init__(self, moves: Iterable[Pair], own: Snapshot, other: Snapshot, key_of: Callable[[str], str]) -> None:
        self._own = own
        self._other = other
        self._key_of = key_of
        self._other_paths: dict[str, set[str]] = defaultdict(set)
        self._other_keys: dict[str, set[str]] = defaultdict(set)
        for path, other_path in moves:
            self._other_paths[path].add(other_path)
            self._other_keys[key_of(path)].add(key_of(other_path))

    def other_keys(self, key: str) -> set[str]:
        """Returns a component, and those that hold some of its code at the other commit."""
        return {key, *self._other_keys.get(key, ())}

    def carried(self, pairs: set[Pair], changed_paths: Iterable[str]) -> set[Pair]:
        """Returns the pairs whose imports in the changed files all join the same code at the other commit."""
        sources = {source for source, _ in pairs} if self._other_paths else set()
        paths = (path for path in changed_paths if self._key_of(path) in sources)
        verdicts: dict[Pair, bool] = {}
        for file in filter(None, map(self._own.files.get, paths)):
            imported_there = self._imported_at_other(file.path)
            for target in _targets(file):
                if (pair := (self._key_of(file.path), self._key_of(target))) in pairs:
                    verdicts[pair] = verdicts.get(pair, True) and bool(imported_there & self._keys_at_other(target))
        return {pair for pair, is_carried in verdicts.items() if is_carried}

    def _imported_at_other(self, path: str) -> set[str]:
        """Returns the components that a file's code imports at the other commit, apart from its own."""
        keys: set[str] = set()
        for file in filter(None, map(self._other.files.get, {path, *self._other_paths.get(path, ())})):
            keys |= set(map(self._key_of, _targets(file))) - {self._key_of(file.path)}
        return keys

    def _keys_at_other(self, target: str) -> set[str]:
        """Returns the components with the code of an imported file or folder. An index file stands for its folder."""
        module = PurePosixPath(target)
        folder = f"{module.parent if module.stem in _FOLDER_MODULES else module}/"
        inside = (paths for path, paths in self._other_paths.items() if path == target or path.startswith(folder))
        return {self._key_of(target), *(self._key_of(path) for paths in inside for path in paths)}


def _targets(file: SourceFile) -> Iterator[str]:
    return (path for _, paths in resolve_file_imports(file) for path in paths)


def moved_files(diffs: Sequence[FileDiff]) -> Iterator[Pair]:
    """Yields the old and the new path of each renamed file, and of each part of a file that becomes a folder."""
    gone = (diff.path_on(Side.OLD) for diff in diffs if diff.status in (FileStatus.DELETED, FileStatus.RENAMED))
    by_module = {path.rpartition(".")[0]: path for path in gone}
    for diff in diffs:
        if diff.status is FileStatus.RENAMED:
            yield diff.path_on(Side.OLD), diff.path
        if (
            diff.status is FileStatus.ADDED
            and "/" in diff.path
            and (old := by_module.get(diff.path.rpartition("/")[0]))
        ):
            yield old, diff.path
