"""Divides a repository into components, by its folders alone."""

from collections import Counter
from collections.abc import Collection, Iterable
from posixpath import basename, dirname, splitext

from reviewd.changemap.language import parents
from reviewd.changemap.languages import is_code, language_of
from reviewd.changemap.paths import is_product, is_test

ROOT_NAME = "(root)"

_MANIFESTS = {"package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"}
_CONTAINERS = {
    "src",
    "app",
    "lib",
    "libs",
    "pkg",
    "internal",
    "cmd",
    "apps",
    "packages",
    "crates",
    "services",
    "modules",
    "Sources",
}
_UNINFORMATIVE_NAMES = {"src", "main", "java", "lib"}
_FOLDER_FILES = {"__init__", "index", "mod", "lib"}
_SMALL = 8
"""A folder with no more source files than this stays whole, if it has neighbours."""


class Components:
    """Starting at the root, a folder is opened if it merely holds projects, or holds most of a language's code.

    Each folder and source file directly in an opened folder is a component, and the rest of its files make one more.
    """

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._code = {path for path in paths if is_code(path)}
        self._opened = self._open([path for path in self._code if is_product(path)])
        self._of: dict[str, str] = {}
        self._names = _short_names({self.of(path) for path in paths}, self._code)
        self._tests = self._only_tests()

    def of(self, path: str) -> str:
        """Returns the path of the component that holds this file or folder."""
        if path not in self._of:
            self._of[path] = self._find(path)
        return self._of[path]

    def name(self, component: str) -> str:
        return self._names.get(component, component)

    def is_test(self, component: str) -> bool:
        return component in self._tests

    def _find(self, path: str) -> str:
        if closed := [folder for folder in parents(path) if folder not in self._opened]:
            return closed[-1]
        if path not in self._paths:
            return path
        language = language_of(path)
        alone = (
            language
            and not language.folder_modules
            and not language.outlined
            and splitext(basename(path))[0] not in _FOLDER_FILES
        )
        return path if alone and is_product(path) else dirname(path)

    def _open(self, code: list[str]) -> set[str]:
        """Returns the folders whose subfolders and source files are components."""
        sizes = Counter(folder for path in code for folder in parents(path))
        children = Counter(dirname(folder) for folder in sizes if folder)
        projects = Counter(dirname(dirname(path)) for path in self._paths if basename(path) in _MANIFESTS)
        dominant = _dominant_folders(code)
        opened = {""}
        for folder in sorted(filter(None, sizes)):
            holds_projects = children[folder] and (basename(folder) in _CONTAINERS or projects[folder] > 1)
            alone = children[dirname(folder)] == 1 and 2 * sizes[folder] >= len(code)
            if dirname(folder) in opened and (holds_projects or alone or folder in dominant):
                opened.add(folder)
        return opened

    def _only_tests(self) -> set[str]:
        """Returns the components that hold nothing but tests."""
        tests = {self.of(path) for path in self._paths if is_test(path)}
        return tests - {self.of(path) for path in self._paths if not is_test(path)}


def _dominant_folders(code: list[str]) -> set[str]:
    """Returns the folders with most of some language's files, so a small back end is split too."""
    kinds = {path: language_of(path) or splitext(path)[1] for path in code}
    sizes = Counter((kinds[path], folder) for path in code for folder in parents(path))
    return {folder for (kind, folder), size in sizes.items() if size > _SMALL and 2 * size > sizes[kind, ""]}


def _short_names(components: Iterable[str], code: Collection[str]) -> dict[str, str]:
    """Returns the shortest ending of each path that no other shares."""
    parts = {path: _words(splitext(path)[0] if path in code else path) for path in components}
    endings = Counter("/".join(words[start:]) for words in parts.values() for start in range(len(words)))
    names = {}
    for path, words in parts.items():
        options = ("/".join(words[start:]) for start in reversed(range(len(words))))
        names[path] = next((name for name in options if endings[name] == 1), path) or ROOT_NAME
    return names


def _words(path: str) -> list[str]:
    words = path.split("/")
    return [word for word in words if word not in _UNINFORMATIVE_NAMES] or words
