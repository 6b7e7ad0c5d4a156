"""Resolves Python's imports."""

from collections.abc import Sequence
from functools import cached_property
from posixpath import basename, dirname, join

from reviewd.changemap.facts import Import
from reviewd.changemap.language import Files, Language, Layout, parents

FIXTURES = ":fixtures"
"""The specifier of a module that holds the pytest fixtures which a file can see."""


class PythonLayout(Layout):
    """A package is known by its folder, and any other module by its file."""

    def __init__(self, files: Files, language: Language) -> None:
        super().__init__(files, language)
        self._modules: dict[tuple[str, str], str | None] = {}
        self._roots: dict[str, list[str]] = {}

    def module(self, specifier: str, importer: str) -> str | None:
        if specifier == FIXTURES:
            return importer + FIXTURES
        key = specifier, importer.rpartition("/")[0]
        if key not in self._modules:
            self._modules[key] = self._relative(specifier, importer) if specifier[:1] == "." else self._absolute(*key)
        return self._modules[key]

    def submodule(self, module: str, name: str) -> str | None:
        """A package wins over a file, a file over a stub or a plain folder."""
        path = f"{module}/{name}" if module else name
        if path in self._packages:
            return path
        for file in (f"{path}.py", f"{path}.pyi"):
            if file in self.files.paths:
                return file
        return path if path in self._code_folders else None

    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        """A folder without `__init__.py` has no names of its own, so importing it alone means an installed package."""
        paths = super().imported_paths(imported, importer)
        is_top_level = "." not in imported.specifier
        if is_top_level and (module := self.module(imported.specifier, importer)) and self._is_plain_folder(module):
            return [path for path in paths if path != module]
        return paths

    def sources(self, module: str, name: str) -> list[str]:
        if module.endswith(FIXTURES):
            return [module.removesuffix(FIXTURES), *(join(folder, "conftest.py") for folder in parents(module))]
        return [join(module, "__init__.py") if module in self.files.folders else module]

    def public_modules(self, path: str) -> list[str]:
        return [folder for folder in parents(path) if folder in self._packages][-1:]

    def _relative(self, specifier: str, importer: str) -> str | None:
        dotted = specifier.lstrip(".")
        folders = parents(importer)[len(specifier) - len(dotted) - 1 :]
        return self._descend(folders[0], dotted) if folders else None

    def _absolute(self, specifier: str, folder: str) -> str | None:
        """Tries the folders that may be on the path: those around the importer, the usual ones, another project's."""
        if folder not in self._roots:
            around = [root for root in (folder, *parents(folder)) if self._may_be_on_path(root)]
            self._roots[folder] = [*dict.fromkeys([*around, *(join(root, "src") for root in around), "lib"])]
        projects = self._projects.get(specifier.partition(".")[0], [])
        roots = self._roots[folder] + (projects if len(projects) == 1 else [])
        found = [module for root in roots if (module := self._descend(root, specifier))]
        return min(found, key=self._is_plain_folder, default=None)

    def _descend(self, folder: str, dotted: str) -> str | None:
        """Returns the module at a dotted path below a folder."""
        module: str | None = folder
        for name in filter(None, dotted.split(".")):
            module = None if module is None else self.submodule(module, name)
        return module

    def _is_plain_folder(self, module: str) -> bool:
        """Whether it is a folder without `__init__.py`, which Python takes as its last choice."""
        return module in self.files.folders and module not in self._packages

    @cached_property
    def _packages(self) -> set[str]:
        return {folder for folder in self.files.folders if join(folder, "__init__.py") in self.files.paths}

    @cached_property
    def _code_folders(self) -> set[str]:
        """The folders with Python files, at any depth."""
        direct = [folder for folder, paths in self.files.folders.items() if any(path.endswith(".py") for path in paths)]
        return {outer for folder in direct for outer in (folder, *parents(folder)) if outer}

    def _may_be_on_path(self, folder: str) -> bool:
        """Django's `manage.py` puts its folder on the path, even if that has an `__init__.py`."""
        return not self._in_package(folder) or join(folder, "manage.py") in self.files.paths

    def _in_package(self, folder: str) -> bool:
        return any(outer in self._packages for outer in (folder, *parents(folder)) if outer)

    @cached_property
    def _projects(self) -> dict[str, list[str]]:
        """For the name of each top-level package, the folders that hold one."""
        roots: dict[str, list[str]] = {}
        for folder in self._packages:
            if not self._in_package(dirname(folder)):
                roots.setdefault(basename(folder), []).append(dirname(folder))
        return roots
