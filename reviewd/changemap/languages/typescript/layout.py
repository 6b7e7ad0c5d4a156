"""Resolves the imports of TypeScript and JavaScript."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from pydantic import JsonValue

from reviewd.changemap.facts import Import
from reviewd.changemap.language import Files, Language, Layout, parents
from reviewd.changemap.languages.typescript.manifests import PackageJson, TsConfig, matches, parsed, strings
from reviewd.changemap.paths import is_product

DEFAULT = "default"
WHOLE = "module.exports"
"""The name under which a file offers what `require` returns."""

_MANIFESTS = ("package.json", "tsconfig.json", "jsconfig.json")
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs", ".d.ts")
_SUFFIX = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_TYPESCRIPT = re.compile(r"(?:\.d)?\.([cm]?)ts$")
_COMPILED = {".js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_PACKAGE = re.compile(r"((?:@[^/]*/)?[^/]*)(.*)", re.DOTALL)
_YAML_LIST_ITEM = re.compile(r"""^\s*-\s*["']?([^\s"'#]+)""", re.MULTILINE)
_LONGEST_EXTENDS = 8
_FRAMEWORK_ALIASES: Mapping[str, JsonValue] = {
    "@/*": ["src/*", "app/*", "*"],
    "~/*": ["src/*", "app/*", "*"],
    "@@/*": "*",
    "~~/*": "*",
    "$lib": "src/lib",
    "$lib/*": "src/lib/*",
}
"""Vue CLI, Vite's templates, Nuxt and SvelteKit set these in code, or in a tsconfig that is generated."""
_BUILT_IN = """
    assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain events
    fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
    string_decoder timers tls tty url util v8 vm wasi worker_threads zlib bun vscode $app $env
"""
"""The modules that Node, Bun, VS Code and SvelteKit supply."""
_SCHEME_OR_SIBLING = re.compile(r"[a-z-]+:.*|\./[^/]*")


class Aliases(NamedTuple):
    """What a tsconfig and those it extends say. Folders are relative to the repository's root."""

    base: str | None = None
    paths: Mapping[str, JsonValue] = {}
    home: str = ""
    """The folder of the file that gave `paths`."""

    def candidates(self, specifier: str) -> list[str]:
        start = self.home if self.base is None else self.base
        mapped = [join(start, target) for target in matches(self.paths, specifier)]
        return mapped if self.base is None else [*mapped, join(self.base, specifier)]


class TypeScriptLayout(Layout):
    """A module is always a file."""

    def __init__(self, files: Files, language: Language) -> None:
        super().__init__(files, language)
        self._found: dict[tuple[str, str], str | None] = {}
        self._manifest_folders: dict[str, str] = {}
        self._aliases: dict[str, list[Aliases]] = {}
        self._entry_files: dict[str, list[str]] = {}

    def module(self, specifier: str, importer: str) -> str | None:
        if not importer:
            return self._in_workspace(specifier)
        folder = importer.rpartition("/")[0]
        is_relative = specifier.startswith(".")
        # A bare specifier means the same everywhere below the nearest manifest, so it is resolved once for them all.
        key = specifier, folder if is_relative else self._nearest_manifest_folder(folder)
        if key not in self._found:
            self._found[key] = self._file(join(folder, specifier)) if is_relative else self._bare(specifier, importer)
        found = self._found[key]
        return self._compiled(found) if found and is_relative and importer.endswith(_JAVASCRIPT) else found

    def may_be_unresolved(self, imported: Import, importer: str) -> bool:
        """A built-in module, a listed package, a name like `node:fs` and a missing `./name` are not files here."""
        package, _ = _PACKAGE.findall(imported.specifier)[0]
        return package not in self._external_packages and not _SCHEME_OR_SIBLING.fullmatch(imported.specifier)

    def public_modules(self, path: str) -> list[str]:
        """Returns those of the package's entry files that lie in a folder around this file."""
        folder = self._package_around(path)
        if folder is None or self._packages[folder].private:
            return []
        if folder not in self._entry_files:
            entries = (self._built(folder, strings(target)) for target in self._packages[folder].subpaths.values())
            self._entry_files[folder] = list(dict.fromkeys(filter(None, entries)))
        around = parents(path)
        return [entry for entry in self._entry_files[folder] if dirname(entry) in around]

    def mention(self, path: str, name: str) -> str:
        """An importer may call a default export anything, but has to name its file."""
        if name not in (DEFAULT, WHOLE):
            return name
        stem = _SUFFIX.sub("", basename(path))
        return (basename(dirname(path)) or "require") if stem == "index" else stem

    def _nearest_manifest_folder(self, folder: str) -> str:
        if folder not in self._manifest_folders:
            has_manifest = any(join(folder, name) in self.files.paths for name in _MANIFESTS)
            is_nearest = has_manifest or not folder
            self._manifest_folders[folder] = folder if is_nearest else self._nearest_manifest_folder(dirname(folder))
        return self._manifest_folders[folder]

    def _bare(self, specifier: str, importer: str) -> str | None:
        """Resolves a specifier that is not relative: by tsconfig, `imports` or a usual alias, or as a package here."""
        configured = next(
            (found_aliases for folder in parents(importer) if (found_aliases := self._aliases_in(folder))), []
        )
        if found := self._first(path for aliases in configured for path in aliases.candidates(specifier)):
            # A declaration file with the name of an installed package only adds to that package's types.
            return None if found.endswith(".d.ts") and self._is_installed(specifier, importer) else found
        if specifier.startswith("#") and (folder := self._package_around(importer)) is not None:
            return self._built(folder, matches(self._packages[folder].imports, specifier))
        if targets := matches(_FRAMEWORK_ALIASES, specifier):
            return self._first(join(self._package_around(importer) or "", target) for target in targets)
        return self._in_workspace(specifier)

    # Files

    def _first(self, paths: Iterable[str]) -> str | None:
        return next(filter(None, map(self._file, paths)), None)

    def _file(self, path: str) -> str | None:
        return next((candidate for candidate in _spellings(normpath(path)) if candidate in self.files.paths), None)

    def _compiled(self, path: str) -> str:
        """JavaScript loads `util.js` if there is one, and not the `util.ts` beside it."""
        compiled = _TYPESCRIPT.sub(r".\1js", path)
        return compiled if compiled in self.files.paths else path

    def _built(self, folder: str, targets: Iterable[str]) -> str | None:
        """Returns the source of a file that a manifest names, which often exists only after a build."""
        for target in targets:
            parts = _SUFFIX.sub("", normpath(target)).split("/")
            tails = ["/".join(parts[start:]) for start in range(len(parts))]
            sources = [join(folder, root, tail) for tail in tails for root in ("src", "source", "lib", "")]
            if found := self._first(sources if parts[0] in ("dist", "build") else [join(folder, target), *sources]):
                return found
        return None

    # Packages

    @cached_property
    def _packages(self) -> dict[str, PackageJson]:
        return {
            dirname(path): parsed(PackageJson, text) for path, text in self.files.texts_named("package.json").items()
        }

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        """The folder of each importable package. Fixtures and examples often take the names of other people's."""
        linked = {name for package in self._packages.values() for name in package.linked_names}
        folders = {}
        for folder, package in self._packages.items():
            if package.name.startswith("@") or self._is_importable(folder, is_linked=package.name in linked):
                folders[package.name] = folder
        folders.pop("", None)
        return folders

    @cached_property
    def _external_packages(self) -> set[str]:
        listed = {name for package in self._packages.values() for name in package.dependency_names}
        typed = {name.removeprefix("@types/") for name in listed}
        return {*_BUILT_IN.split(), *listed, *typed} - self._workspaces.keys()

    def _is_importable(self, folder: str, *, is_linked: bool) -> bool:
        """Whether importing the name of the package in this folder means this package, and not an installed one."""
        if not is_product(f"{folder}/"):
            return False
        enclosing = [root for root in parents(folder) if root in self._member_patterns] if folder else []
        if is_linked or not enclosing:
            return True
        relative_paths = {root: folder.removeprefix(root).lstrip("/") for root in enclosing}
        return any(self._member_patterns[root].fullmatch(path) for root, path in relative_paths.items())

    @cached_property
    def _member_patterns(self) -> dict[str, re.Pattern[str]]:
        """For the root folder of each workspace, a pattern that matches the folders of its members."""
        globs = {folder: list(strings(package.workspaces)) for folder, package in self._packages.items()}
        for path, text in self.files.texts_named("pnpm-workspace.yaml").items():
            globs[dirname(path)] = _YAML_LIST_ITEM.findall(text)
        return {folder: _folder_pattern(members) for folder, members in globs.items() if members}

    def _is_installed(self, name: str, importer: str) -> bool:
        packages = (self._packages[folder] for folder in parents(importer) if folder in self._packages)
        is_listed = any(name in dict(package.versions) for package in packages)
        return is_listed and name not in self._workspaces

    def _package_around(self, path: str) -> str | None:
        return next((folder for folder in parents(path) if folder in self._packages), None)

    def _in_package(self, specifier: str) -> tuple[str, str] | None:
        """Returns the folder of the package that a specifier starts with, and the rest as `.` or `./name`."""
        name, rest = _PACKAGE.findall(specifier)[0]
        return (self._workspaces[name], f".{rest}") if name in self._workspaces else None

    def _in_workspace(self, specifier: str) -> str | None:
        if not (place := self._in_package(specifier)):
            return None
        folder, subpath = place
        return self._built(folder, matches(self._packages[folder].subpaths, subpath) or [subpath])

    # tsconfig

    @cached_property
    def _configs(self) -> dict[str, TsConfig]:
        texts = {**self.files.texts_named("jsconfig.json"), **self.files.texts_named("tsconfig.json")}
        return {path: parsed(TsConfig, text) for path, text in texts.items()}

    def _config(self, path: str) -> TsConfig:
        if path not in self._configs:
            self._configs[path] = parsed(TsConfig, self.files.text(path))
        return self._configs[path]

    def _aliases_in(self, folder: str) -> list[Aliases]:
        """Returns the aliases of the folder's own config, and of the ones beside it that it refers to."""
        if folder not in self._aliases:
            own = [path for name in ("ts", "js") if (path := join(folder, f"{name}config.json")) in self.files.paths]
            referred = [
                normpath(join(folder, reference.path)) for path in own for reference in self._config(path).references
            ]
            beside = [path for path in referred if dirname(path) == folder and path in self.files.paths]
            self._aliases[folder] = [self._extended(path, Aliases(), [path]) for path in own + beside]
        return self._aliases[folder]

    def _extended(self, path: str, aliases: Aliases, seen: list[str]) -> Aliases:
        config = self._config(path)
        folder = dirname(path)
        for specifier in strings(config.extends):
            if (parent := self._parent(specifier, folder)) and parent not in seen and len(seen) < _LONGEST_EXTENDS:
                seen.append(parent)
                aliases = self._extended(parent, aliases, seen)
        if config.options.base_url is not None:
            aliases = aliases._replace(base=join(folder, config.options.base_url))
        return aliases if config.options.paths is None else aliases._replace(paths=config.options.paths, home=folder)

    def _parent(self, specifier: str, folder: str) -> str | None:
        place = (folder, specifier) if specifier.startswith(".") else self._in_package(specifier)
        options = (normpath(join(*place) + ending) for ending in ("", ".json", "/tsconfig.json") if place)
        return next((path for path in options if path in self.files.paths), None)


def _folder_pattern(globs: Iterable[str]) -> re.Pattern[str]:
    escaped = (re.escape(normpath(glob)) for glob in globs)
    return re.compile("|".join(glob.replace(r"\*\*", ".*").replace(r"\*", "[^/]*") for glob in escaped))


def _spellings(path: str) -> Iterator[str]:
    """Yields the files that an import of this path may mean, in the order in which they are tried."""
    stem, dot, ending = path.rpartition(".")
    yield from (stem + suffix for suffix in _COMPILED.get(dot + ending, ()))
    yield path
    yield from (path + suffix for suffix in _SUFFIXES)
    yield from (f"{path}/index{suffix}".removeprefix("./") for suffix in _SUFFIXES)
    yield from (f"{path}.vue", f"{path}/index.vue")
