"""Resolves Java's imports."""

import re
from functools import cached_property
from posixpath import dirname, join

from reviewd.changemap.language import Layout, parents
from reviewd.changemap.paths import is_test, nearness

OWN_PACKAGE = "."

_USUAL_ROOT = re.compile(r"(.*/)?src/\w+/java\d*(?=/|$)")
_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)
_EXPORTS = re.compile(r"^\s*exports\s+([\w.]+)\s*;", re.MULTILINE)


class JavaLayout(Layout):
    """A class is known by its file. A package is known by one of its folders, and has the classes of them all."""

    def module(self, specifier: str, importer: str) -> str | None:
        if specifier == OWN_PACKAGE:
            return dirname(importer)
        if folders := self._folders.get(specifier):
            return max(folders, key=lambda folder: _closeness(folder, importer))
        package, _, name = specifier.rpartition(".")
        return self._class(package, name, importer)

    def sources(self, module: str, name: str) -> list[str]:
        if module not in self._packages:
            return [module]
        path = self._class(self._packages[module], name, join(module, ""))
        return [path] if path else []

    def public_modules(self, path: str) -> list[str]:
        """Applications make nearly everything `public`, so only what a module exports counts."""
        return [path] if self._packages.get(dirname(path)) in self._exported else []

    def _class(self, package: str, name: str, importer: str) -> str | None:
        """Returns the file of a class. Of several with one name it is the nearest, or none if two are equally near."""
        paths = (join(folder, f"{name}.java") for folder in self._folders.get(package, ()))
        ranks = {path: _closeness(path, importer) for path in paths if path in self.files.paths}
        best = [path for path, rank in ranks.items() if rank == max(ranks.values())]
        return best[0] if len(best) == 1 else None

    @cached_property
    def _packages(self) -> dict[str, str]:
        """Each folder's package. Only outside the usual source roots is a file read, and then once for each root."""
        packages: dict[str, str] = {}
        roots: set[str] = set()
        for folder, path in {dirname(path): path for path in self.files.paths if _is_class(path)}.items():
            usual = _USUAL_ROOT.match(folder)
            root = usual[0] if usual else next((candidate for candidate in parents(path) if candidate in roots), None)
            if root is not None:
                packages[folder] = folder.removeprefix(root).strip("/").replace("/", ".")
            elif declared := _PACKAGE.search(self.files.text(path)):
                packages[folder] = declared[1]
                if folder.endswith(tail := "/" + declared[1].replace(".", "/")):
                    roots.add(folder.removesuffix(tail))
            else:
                packages[folder] = ""
        return packages

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder, package in self._packages.items():
            folders.setdefault(package, []).append(folder)
        return folders

    @cached_property
    def _exported(self) -> set[str]:
        return {name for text in self.files.texts_named("module-info.java").values() for name in _EXPORTS.findall(text)}


def _is_class(path: str) -> bool:
    return path.endswith(".java") and not path.endswith("module-info.java")


def _closeness(path: str, importer: str) -> tuple[int, bool]:
    return nearness(path, importer), not is_test(path)
