"""Divides a repository into components, and those into groups."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from posixpath import basename, commonpath, dirname, splitext

from pathspec import PathSpec

from reviewd.changemap.batches import digest
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.folders import UNINFORMATIVE_NAMES, split_folders
from reviewd.changemap.language import parents
from reviewd.changemap.languages import is_code, language_of
from reviewd.changemap.paths import is_product, is_test
from reviewd.records.system import FolderSplit, Split

ROOT_NAME = "(root)"
SUPPORT_GROUP = "/support"
"""The group of the top-level components that hold no code of the product."""

_NAMED = "/named/"
"""Starts the key of a component that the system file names. No path starts with a slash."""
_GROUP_LABELS = {"": "Top level", SUPPORT_GROUP: "Everything else"}
_FOLDER_FILES = {"__init__", "index", "mod", "lib"}


class Components:
    """The components of a set of files. Each has a key: the path of its folder or file, unless it is a named one.

    `named` has the patterns of the system file, and `splits` the decisions that were stored for the repository.
    """

    def __init__(
        self,
        paths: Collection[str],
        named: Mapping[str, Sequence[str]] | None = None,
        splits: Mapping[str, FolderSplit] | None = None,
        cache: ParseCache | None = None,
    ) -> None:
        self._paths = paths
        self._named = {name: PathSpec.from_lines("gitignore", lines) for name, lines in (named or {}).items()}
        self.splits = split_folders(paths, splits or {}, cache)
        self._patterns = named or {}
        self._by_folder: dict[str, tuple[str, bool]] = {}
        self._keys: dict[str, str] = {}
        self.files: dict[str, list[str]] = {}
        """The files of each component, by its key."""
        for path in paths:
            self.files.setdefault(self.of(path) if named else self._key_of_file(path), []).append(path)
        self._names = self._choose_names()

    def of(self, path: str) -> str:
        """Returns the key of the component that holds this file or folder."""
        if path not in self._keys:
            name = self._matching_name(path)
            self._keys[path] = named_key(name) if name else self.by_folder(path)
        return self._keys[path]

    def by_folder(self, path: str) -> str:
        """Returns the key of the component that would hold this file or folder if none were named."""
        return self._key_of_file(path) if path in self._paths else self._place_of(path)[0]

    @cached_property
    def digest(self) -> str:
        """A digest of all that decides which component a path belongs to."""
        splits = [f"{folder} {decision.split}" for folder, decision in self.splits.items()]
        return digest([*splits, repr(self._patterns), *(self._paths if self._named else ())])

    def name(self, key: str) -> str:
        """Returns a component's name, which no other component has."""
        return self._names.get(key, key.removeprefix(_NAMED))

    def key_named(self, name: str) -> str | None:
        return next((key for key in self.files if self.name(key) == name), None)

    def name_of(self, path: str) -> str:
        return self.name(self.of(path))

    def label(self, key: str) -> str:
        """Returns the name that is enough within the component's group."""
        name = self.name(key)
        if self.is_named(key):
            return name
        if self._has_name_of_outer_folder(key):
            # The name stays, since boundaries in the system file use it.
            return name + key.removeprefix(_without_uninformative_end(key))
        last_word = name.rpartition("/")[2]
        neighbours = (other for other in self.files if other != key and self.group(other) == self.group(key))
        is_taken = name != last_word and any(self.name(other).rpartition("/")[2] == last_word for other in neighbours)
        return name.removeprefix(f"{self.group(key)}/") if is_taken else last_word

    def path(self, key: str) -> str:
        """Returns the folder or file that holds all of a component."""
        return commonpath(self.files.get(key, [""])) if self.is_named(key) else key

    def is_named(self, key: str) -> bool:
        return key.startswith(_NAMED)

    def is_rest(self, key: str) -> bool:
        """Whether a component is what remains of a folder below the root that holds other components."""
        return key in self._folders_with_components

    def is_test(self, key: str) -> bool:
        return key in self.files and all(map(is_test, self.files[key]))

    def group(self, key: str) -> str:
        """Returns the key of a component's group: a folder, or `SUPPORT_GROUP`."""
        return self._groups.get(key, "")

    @cached_property
    def _folders_with_components(self) -> set[str]:
        return {folder for key in self.files if not self.is_named(key) for folder in parents(key) if folder}

    @cached_property
    def _groups(self) -> dict[str, str]:
        members = defaultdict(list)
        for key in self.files:
            members[self._divided_folder_around(self.path(key))].append(key)
        # A component that would be alone in its group joins the group around that one. Inner folders come first.
        for folder in sorted(self.splits, reverse=True):
            if folder and len(members[folder]) == 1:
                members[self._divided_folder_around(dirname(folder))] += members.pop(folder)
        groups = {key: folder for folder, keys in members.items() for key in keys}
        for key in members[""]:
            if not self.is_named(key) and not any(is_code(path) and is_product(path) for path in self.files[key]):
                groups[key] = SUPPORT_GROUP
        return groups

    def _key_of_file(self, path: str) -> str:
        key, is_split_into_files = self._place_of(path.rpartition("/")[0])
        return path if is_split_into_files and _is_module(path) else key

    def _place_of(self, folder: str) -> tuple[str, bool]:
        """Returns the key of a folder's component, and whether each module in it is a component by itself."""
        if folder not in self._by_folder:
            self._by_folder[folder] = self._find_place(folder)
        return self._by_folder[folder]

    def _find_place(self, innermost: str) -> tuple[str, bool]:
        outer = ""
        for folder in filter(None, reversed([innermost, *parents(innermost)])):
            if folder not in self.splits and self._split_of(outer) is Split.FOLDERS:
                break  # It is too minor to be a component.
            if self._split_of(folder) is Split.WHOLE:
                return folder, False
            outer = folder
        # `core/src/index.ts` belongs with `core/package.json`.
        return _without_uninformative_end(outer) or outer, self._split_of(outer) is Split.FILES

    def _divided_folder_around(self, path: str) -> str:
        folder = next(folder for folder in [path, *parents(path)] if self._split_of(folder) is not Split.WHOLE)
        return _without_uninformative_end(folder)

    def _split_of(self, folder: str) -> Split:
        return self.splits[folder].split if folder in self.splits else Split.WHOLE

    def _matching_name(self, path: str) -> str | None:
        """Returns the named component whose pattern matches. Of several, the one with the longest pattern wins."""
        if not self._named:
            return None
        if path not in self._paths:  # Go and Java import folders. One belongs where its source does.
            path = self._source_in_folder.get(path, f"{path}/")
        best_name, best_length = None, 0
        for name, spec in self._named.items():
            result = spec.check_file(path)
            if result.include and result.index is not None:
                length = len(str(spec.patterns[result.index].pattern))
                if length >= best_length:
                    best_name, best_length = name, length
        return best_name

    @cached_property
    def _source_in_folder(self) -> dict[str, str]:
        return {dirname(path): path for path in self._paths if is_code(path) and not is_test(path)}

    def _choose_names(self) -> dict[str, str]:
        """Names each unnamed component by the shortest ending of its path that no other shares."""
        unnamed = [key for key in self.files if not self.is_named(key)]
        words = {key: _informative_words(splitext(key)[0] if key in self._paths else key) for key in unnamed}
        endings = {
            key: ["/".join(parts[start:]) for start in reversed(range(len(parts)))] for key, parts in words.items()
        }
        uses = Counter(ending for options in endings.values() for ending in options)
        uses.update(self._named.keys())
        names = {}
        for key, options in endings.items():
            whole_path = f"{key}/" if key in self._named else key
            names[key] = next((ending for ending in options if uses[ending] == 1), whole_path) or ROOT_NAME
        return names

    def _has_name_of_outer_folder(self, key: str) -> bool:
        """Whether it is like `packages/lib`, whose name is `packages` though that folder holds others too."""
        folder = _without_uninformative_end(key)
        is_shared = folder != key and any(other != key and other.startswith(f"{folder}/") for other in self.files)
        return is_shared and basename(self.name(key)) == basename(folder)


def named_key(name: str) -> str:
    """Returns the key of a component that the system file names."""
    return _NAMED + name


def group_label(group: str) -> str:
    return _GROUP_LABELS.get(group) or "/".join(_informative_words(group)[-2:])


def _is_module(path: str) -> bool:
    """Whether a file is product code that others import by its own name."""
    language = language_of(path)
    if language is None or language.folder_modules or language.outlined or path.endswith(".d.ts"):
        return False
    return is_product(path) and splitext(basename(path))[0] not in _FOLDER_FILES


def _without_uninformative_end(folder: str) -> str:
    while basename(folder) in UNINFORMATIVE_NAMES:
        folder = dirname(folder)
    return folder


def _informative_words(path: str) -> list[str]:
    words = path.split("/")
    return [word for word in words if word not in UNINFORMATIVE_NAMES] or words
