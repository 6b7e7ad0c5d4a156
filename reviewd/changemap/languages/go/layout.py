"""Resolves Go's imports."""

import re
from functools import cached_property
from posixpath import dirname, join

from reviewd.changemap.language import Layout, parents

OWN_PACKAGE = "."
OUTSIDE_TESTS = ":tests"
"""The specifier of the package `x_test`, which shares a folder with `x` but none of its names."""

_MODULE = re.compile(r"""^\s*module\s+["`]?([^\s"`]+)""", re.MULTILINE)


class GoLayout(Layout):
    """A package is known by its folder."""

    def module(self, specifier: str, importer: str) -> str | None:
        if specifier in (OWN_PACKAGE, OUTSIDE_TESTS):
            return dirname(importer) + specifier.removeprefix(OWN_PACKAGE)
        if not specifier.startswith(self._module_names):
            return None
        for name in (specifier, *parents(specifier)):
            if roots := self._roots.get(name):
                # Examples and fixtures often share a module's name.
                root = next((folder for folder in parents(importer) if folder in roots), min(roots, key=len))
                folder = join(root, specifier[len(name) + 1 :]).rstrip("/")
                return folder if folder in self.files.folders else None
        return None

    def sources(self, module: str, name: str) -> list[str]:
        paths = [path for path in self.files.folders[module.removesuffix(OUTSIDE_TESTS)] if path.endswith(".go")]
        tests = [path for path in paths if path.endswith("_test.go")]
        return tests if module.endswith(OUTSIDE_TESTS) else sorted(paths, key=lambda path: path.endswith("_test.go"))

    def public_modules(self, path: str) -> list[str]:
        return [] if "internal" in path.split("/") else [dirname(path)]

    def may_extend(self, path: str, other: str) -> bool:
        return dirname(path) == dirname(other)

    @cached_property
    def _module_names(self) -> tuple[str, ...]:
        return tuple(self._roots)

    @cached_property
    def _roots(self) -> dict[str, list[str]]:
        """For each module's name, the folders with a `go.mod` that declares it."""
        roots: dict[str, list[str]] = {}
        for path, text in self.files.texts_named("go.mod").items():
            if declared := _MODULE.search(text):
                roots.setdefault(declared[1], []).append(dirname(path))
        return roots
