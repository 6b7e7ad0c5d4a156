"""Tells an import that only moves with its code from one that comes or goes."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from posixpath import dirname, splitext
from typing import NamedTuple

from reviewd.changemap.components import Components
from reviewd.changemap.imports import resolve_file_imports
from reviewd.changemap.languages import language_of
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.diff import FileDiff, FileStatus, Side

Pair = tuple[str, str]
"""The keys of an importing and an imported component."""

_FOLDER_MODULES = ("mod", "index", "__init__")


class CodeMove(NamedTuple):
    """A symbol's paths and names at two commits. Without names, it stands for all the code in the file."""

    path: str
    other_path: str
    name: str = ""
    other_name: str = ""

    def reversed(self) -> "CodeMove":
        return CodeMove(self.other_path, self.path, self.other_name, self.name)


class Relocation:
    """Where the code of one commit is at the other. `key_of` gives the component or the folder of a path."""

    def __init__(self, moves: Iterable[CodeMove], own: Snapshot, other: Snapshot, key_of: Callable[[str], str]) -> None:
        self._own = own
        self._other = other
        self._key_of = key_of
        self._other_paths: dict[str, set[str]] = defaultdict(set)
        self._symbol_moves: dict[str, dict[str, CodeMove]] = defaultdict(dict)
        self._other_keys: dict[str, set[str]] = defaultdict(set)
        for move in moves:
            self._other_keys[key_of(move.path)].add(key_of(move.other_path))
            if move.name:
                self._symbol_moves[move.path][move.name] = move
            else:
                self._other_paths[move.path].add(move.other_path)

    def other_keys(self, key: str) -> set[str]:
        """Returns a component, and those that hold some of its code at the other commit."""
        return {key, *self._other_keys.get(key, ())}

    def carried(self, pairs: set[Pair], changed_paths: Iterable[str]) -> set[Pair]:
        """Returns the pairs whose imports in the changed files all join the same code at the other commit."""
        sources = {source for source, _ in pairs} if self._other_keys else set()
        paths = (path for path in changed_paths if self._key_of(path) in sources)
        verdicts: dict[Pair, bool] = {}
        for file in filter(None, map(self._own.files.get, paths)):
            for target in set(_targets(file)):
                if (pair := (self._key_of(file.path), self._key_of(target))) in pairs:
                    verdicts[pair] = verdicts.get(pair, True) and self._is_carried(file, target)
        return {pair for pair, is_carried in verdicts.items() if is_carried}

    def _is_carried(self, file: SourceFile, target: str) -> bool:
        """Whether the file imports the target's code at the other commit too, or else each name that it uses."""
        imported = self._imported_by(self._paths_at_other(file.path))
        homes = [set(map(self._key_of, self._paths_at_other(path))) for path in self._files_of(target)]
        if homes and all(imported & keys for keys in homes):
            return True
        uses = list(self._names_used(file, target)) or [(target, _module_name(target))]
        return all(self._is_use_carried(file, path, name) for path, name in uses)

    def _is_use_carried(self, file: SourceFile, path: str, name: str) -> bool:
        """Whether the file's code also imports and uses, at the other commit, what `path` declares as `name`."""
        move = self._symbol_moves[path].get(name)
        homes = {move.other_path} if move else self._paths_at_other(path)
        other_name = move.other_name if move else name
        users = self._users_at_other(file, other_name.rpartition(".")[2])
        return not self._imported_by(users).isdisjoint(map(self._key_of, homes))

    def _users_at_other(self, file: SourceFile, name: str) -> Iterator[str]:
        """Yields the paths at the other commit where code of this file has the name in it."""
        for other in filter(None, map(self._other.files.get, self._paths_at_other(file.path))):
            if other.mentions(name):
                yield other.path
        for move in self._symbol_moves[file.path].values():
            origin = self._other.files.get(move.other_path)
            if origin and _symbol_mentions(origin, move.other_name, name):
                yield origin.path

    def _names_used(self, file: SourceFile, target: str) -> Iterator[tuple[str, str]]:
        """Yields the path and the name of each top-level symbol of the target that the file mentions."""
        for declaring in filter(None, map(self._own.files.get, self._files_of(target))):
            for symbol in declaring.facts.symbols:
                if not symbol.owner and not symbol.test and file.mentions(symbol.name):
                    yield declaring.path, symbol.name

    def _files_of(self, target: str) -> list[str]:
        """Returns the source files of an imported file or folder. An index file stands for its folder."""
        folder = dirname(target) if PurePosixPath(target).stem in _FOLDER_MODULES else target
        files = map(self._own.files.get, self._own.folders.get(folder, [target]))
        return [file.path for file in files if file and not file.test]

    def _paths_at_other(self, path: str) -> set[str]:
        return {path, *self._other_paths.get(path, ())}

    def _imported_by(self, paths: Iterable[str]) -> set[str]:
        """Returns the components that some files of the other commit import, each apart from its own."""
        keys: set[str] = set()
        for file in filter(None, map(self._other.files.get, set(paths))):
            keys |= set(map(self._key_of, _targets(file))) - {self._key_of(file.path)}
        return keys


class SameModules:
    """Gives one key to the two components of a module whose file becomes a folder, or whose folder becomes a file."""

    def __init__(self, diffs: Sequence[FileDiff], base: Snapshot, head: Snapshot, components: Components) -> None:
        paths = {diff.path_on(side) for diff in diffs for side in Side}
        gone = [path for path in paths if path not in head.paths]
        new = [path for path in paths if path not in base.paths]
        self._folders = _folders_of_files(gone, new, components) | _folders_of_files(new, gone, components)

    def ends(self, pair: Pair) -> Pair:
        """Returns the pair with the folder's key in place of the file's."""
        source, target = pair
        return self._folders.get(source, source), self._folders.get(target, target)

    def among(self, pairs: Iterable[Pair], others: Iterable[Pair]) -> set[Pair]:
        """Returns the pairs that join the same modules as one of `others`, or that lie within one module."""
        joined = set(map(self.ends, others))
        return {pair for pair in pairs if self.ends(pair) in joined or len(set(self.ends(pair))) == 1}


def _folders_of_files(paths: Iterable[str], other_paths: Iterable[str], components: Components) -> dict[str, str]:
    """Maps each of `paths` to the folder of its name whose index file is in `other_paths`, if both are components."""
    indexes = (path for path in other_paths if PurePosixPath(path).stem in _FOLDER_MODULES)
    modules = {(dirname(path), language_of(path)) for path in indexes if components.of(path) == dirname(path)}
    folders = {path: splitext(path)[0] for path in paths if components.of(path) == path}
    return {path: folder for path, folder in folders.items() if (folder, language_of(path)) in modules}


def _module_name(target: str) -> str:
    module = PurePosixPath(target)
    return module.parent.name if module.stem in _FOLDER_MODULES else module.stem


def _symbol_mentions(file: SourceFile, symbol_name: str, name: str) -> bool:
    if not file.mentions(name):
        return False
    word = re.compile(rb"(?<!\w)%s(?!\w)" % re.escape(name.encode()))
    spans = (file.lines[each.line - 1 : each.end_line] for each in file.facts.symbols if each.name == symbol_name)
    return any(word.search(line) for lines in spans for line in lines)


def _targets(file: SourceFile) -> Iterator[str]:
    return (path for _, paths in resolve_file_imports(file) for path in paths)


def moved_files(diffs: Sequence[FileDiff]) -> Iterator[CodeMove]:
    """Yields the old and the new path of each renamed file, and of each part of a file that becomes a folder."""
    gone = (diff.path_on(Side.OLD) for diff in diffs if diff.status in (FileStatus.DELETED, FileStatus.RENAMED))
    by_module = {path.rpartition(".")[0]: path for path in gone}
    for diff in diffs:
        if diff.status is FileStatus.RENAMED:
            yield CodeMove(diff.path_on(Side.OLD), diff.path)
        if (
            diff.status is FileStatus.ADDED
            and "/" in diff.path
            and (old := by_module.get(diff.path.rpartition("/")[0]))
        ):
            yield CodeMove(old, diff.path)
