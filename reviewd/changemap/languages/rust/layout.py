"""Resolves Rust's crates and modules."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from posixpath import basename, dirname, join, normpath
from typing import Any, NamedTuple

from reviewd.changemap.facts import Import
from reviewd.changemap.language import Files, Language, Layout, parents
from reviewd.changemap.languages.rust.paths import used_names
from reviewd.changemap.paths import nearness

CHILD = ".mod "
AT_PATH = ".path "
"""These start the specifier of a `mod` item's file, without and with a `#[path]`."""

_RELATIVE_STEPS = ("crate", "self", "super")
_ROOT_FILES = {"lib.rs", "main.rs"}
_ROOT_FOLDERS = {"autobins": "src/bin", "autotests": "tests", "autoexamples": "examples", "autobenches": "benches"}
"""Each file in these is a crate, unless the manifest turns that off."""


class CargoPackage(NamedTuple):
    """What a `Cargo.toml` says."""

    name: str
    library: str
    roots: set[str]
    """The files that are the roots of its crates, and the folders in which every file is."""
    renamed: dict[str, str]
    """The real names of the dependencies that go by another."""


class RustLayout(Layout):
    """A module is known by its file. The reader handles inline modules."""

    def __init__(self, files: Files, language: Language) -> None:
        super().__init__(files, language)
        self._parents: dict[str, str | None] = {}
        self._used_names: dict[str, dict[str, str]] = {}

    def module(self, specifier: str, importer: str) -> str | None:
        """Returns the last file along the path, whose later steps may be items."""
        if specifier.startswith(AT_PATH):
            return self._existing(normpath(join(dirname(importer), specifier.removeprefix(AT_PATH))))
        if specifier.startswith(CHILD):
            return self._step(importer, specifier.removeprefix(CHILD))
        first, *steps = specifier.split("::")
        module = self._start(first, importer) if importer else self._crate(first, "")
        for step in steps if module else ():
            if (inner := module and self._step(module, step)) is None:
                return None if step == "super" else module
            module = inner
        return module

    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        """A name that the crate's root only has from a `use` is followed to where it comes from."""
        paths = super().imported_paths(imported, importer)
        root = self._ancestry(importer)[-1]
        if root == importer or list(paths) != [root]:
            return paths
        name, *rest = [step for step in imported.specifier.split("::") if step not in _RELATIVE_STEPS] or [""]
        if root not in self._used_names:
            self._used_names[root] = used_names(self.files.text(root))
        if name not in self._used_names[root]:
            return paths
        module = self.module("::".join([self._used_names[root][name], *rest]), root)
        return [module] if module else []

    def usable_unimported(self, imported: Import, importer: str) -> list[str]:
        """A `mod` item brings a child module into scope."""
        return [path for path in self.imported_paths(imported, importer) if self._parent(path) == importer]

    def public_modules(self, path: str) -> list[str]:
        """Returns a library's root, and the modules from there to this file as far as they are `pub`."""
        root, *inner = reversed(self._ancestry(path))
        if not any(package.library == root for package in self._packages.values()):
            return []
        public = [root]
        for module in inner:
            if not self._declares(public[-1], module, "pub +"):
                break
            public.append(module)
        return public

    def may_extend(self, path: str, other: str) -> bool:
        """Any crate may implement a trait of its own for the type."""
        return True

    # The tree of modules

    def _start(self, name: str, importer: str) -> str | None:
        if name == "crate":
            return self._ancestry(importer)[-1]
        return self._step(importer, name) or self._crate(name, importer)

    def _step(self, module: str, name: str) -> str | None:
        if name in ("self", "super"):
            return module if name == "self" else self._parent(module)
        beside = basename(module) == "mod.rs" or self._is_root(module)
        child = self._file_of(join(dirname(module) if beside else module.removesuffix(".rs"), name))
        return None if child is None or (beside and basename(child) in _ROOT_FILES) else child

    def _ancestry(self, path: str) -> list[str]:
        parent = self._parent(path)
        return [path, *self._ancestry(parent)] if parent else [path]

    def _parent(self, path: str) -> str | None:
        if path not in self._parents:
            self._parents[path] = None if self._is_root(path) else self._find_parent(path)
        return self._parents[path]

    def _find_parent(self, path: str) -> str | None:
        """Returns the file of the parent module. Where crates share a folder, it is the one that declares it."""
        folder = dirname(_stem(path))
        if folder and (parent := self._file_of(folder)):
            return parent
        roots = [
            candidate
            for candidate in self.files.folders[folder]
            if candidate.endswith(".rs") and self._is_root(candidate)
        ]
        return next((root for root in roots if len(roots) == 1 or self._declares(root, path)), None)

    def _declares(self, parent: str, child: str, visibility: str = "") -> bool:
        return bool(re.search(rf"\b{visibility}mod +{re.escape(basename(_stem(child)))} *;", self.files.text(parent)))

    def _file_of(self, stem: str) -> str | None:
        return self._existing(f"{stem}.rs") or self._existing(f"{stem}/mod.rs")

    def _existing(self, path: str) -> str | None:
        return path if path in self.files.paths else None

    # Crates

    def _is_root(self, path: str) -> bool:
        package = self._packages.get(self._home(path))
        return basename(path) in _ROOT_FILES or bool(package and package.roots & {path, dirname(path)})

    def _crate(self, name: str, importer: str) -> str | None:
        if own := self._packages.get(self._home(importer)):
            name = own.renamed.get(name, name)
        libraries = [package.library for package in self._packages.values() if package.name == name]
        return max(filter(self._existing, libraries), key=lambda path: nearness(path, importer), default=None)

    def _home(self, path: str) -> str:
        """Returns the folder of the package around a file."""
        return next((folder for folder in parents(path) if folder in self._packages), "")

    @cached_property
    def _packages(self) -> dict[str, CargoPackage]:
        packages = {}
        for path, text in self.files.texts_named("Cargo.toml").items():
            # A workspace's manifest has no package, and a template's or a fixture's may be anything.
            with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
                packages[dirname(path)] = _package(dirname(path), tomllib.loads(text))
        return packages


def _package(folder: str, manifest: dict[str, Any]) -> CargoPackage:
    library = {"name": manifest["package"]["name"], "path": "src/lib.rs"} | manifest.get("lib", {})
    targets = [
        library,
        *(target_table for kind in ("bin", "test", "example", "bench") for target_table in manifest.get(kind, ())),
    ]
    roots = [normpath(join(folder, target["path"])) for target in targets if "path" in target]
    roots += [join(folder, usual) for key, usual in _ROOT_FOLDERS.items() if manifest["package"].get(key, True)]
    renamed = {
        alias.replace("-", "_"): dependency["package"].replace("-", "_")
        for alias, dependency in manifest.get("dependencies", {}).items()
        if isinstance(dependency, dict) and "package" in dependency
    }
    return CargoPackage(library["name"].replace("-", "_"), roots[0], {*roots, join(folder, "build.rs")}, renamed)


def _stem(path: str) -> str:
    return dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")
