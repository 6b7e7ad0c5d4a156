"""Finds the imports that a change breaks, and those it adds, of what the repository does not define or export."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from functools import cached_property
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from reviewd.changemap.facts import EXPORTS, MODULE, Expr
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition, Module
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import ancestors, text_of
from reviewd.records.contract import LeftBehind
from reviewd.records.diff import FileStatus, Side

_GENERATED = re.compile(r"generated|(^|[./_-])(gen|pb2?|proto|dist|build|out|_?version)([./_-]|$)|[?+$!]", re.I)
_UNLISTED_EXPORTS = re.compile(
    r"__getattr__|globals\(\)|\bglobal |sys\.modules|\bexports\b|export =|declare |\w!\s*[({]"
)
_SCRIPT_SUFFIXES = re.compile(r"(\.[cm]?[jt]sx?|\.vue|\.svelte)?")
_MAX_IMPORTERS = 400


class _ImportedName(NamedTuple):
    specifier: str
    name: str
    """Empty for the module itself."""
    line: int
    """Where the statement starts."""


def broken_imports(index: ContractIndex) -> Iterator[LeftBehind]:
    checker = _ImportChecker(index)
    for file in checker.candidates():
        yield from checker.broken_in(file)


class _ImportChecker:
    def __init__(self, index: ContractIndex) -> None:
        self._index = index
        self._base, self._head = index.code.base, index.code.head
        self._resolver = index.code.linker.resolver

    def candidates(self) -> list[SourceFile]:
        """Returns the changed files, and those that mention a name or a module which a changed file had."""
        changed: list[SourceFile] = []
        importers: list[SourceFile] = []
        for diff in self._index.code.parsed_diffs:
            old = None if diff.status is FileStatus.ADDED else self._base.files.get(diff.path_on(Side.OLD))
            if new := self._head.files.get(diff.path):
                changed.append(new)
            if old and not old.language.outlined:
                for word in self._lost_words(old):
                    importers += self._head.files_mentioning(old.language, word)
        importers = sorted(set(importers) - set(changed), key=lambda file: (file.test, file.path))
        near = [file for file in importers if file.test or self._imports_changed_module(file)]
        return [file for file in (*changed, *near[:_MAX_IMPORTERS]) if not file.language.outlined]

    def broken_in(self, file: SourceFile) -> Iterator[LeftBehind]:
        diff = self._index.workspace.file(file.path)
        old_file = self._base.files.get(diff.path_on(Side.OLD) if diff else file.path)
        earlier = {each[:2] for each in _imported_names(old_file)} if old_file else set()
        for imported in _imported_names(file):
            is_new = imported[:2] not in earlier
            existed = self._exists(old_file or file, imported, self._base)
            if (existed or is_new) and self._is_missing(file, imported, existed=existed):
                line = self._line_of(file, imported)
                if not self._is_guarded(file, line):
                    name = imported.name or imported.specifier
                    owner = imported.specifier
                    yield LeftBehind(
                        name=name,
                        path=file.path,
                        line=line,
                        owner=owner,
                        owner_node=self._old_node(old_file or file, imported) if existed else None,
                        is_new_import=is_new and not existed,
                    )

    def _lost_words(self, old: SourceFile) -> set[str]:
        new = self._head.files.get(old.path)
        lost = _offered(old) - (_offered(new) if new else set())
        words = {old.layout.mention(old.path, name) for name in lost}
        if new is None:
            stem = splitext(basename(old.path))[0]
            is_folder = stem in ("__init__", "index", "mod") or old.language.folder_modules
            words.add(basename(dirname(old.path)) if is_folder else stem)
        return words - {""}

    def _imports_changed_module(self, file: SourceFile) -> bool:
        """Reads only the skim. A module counts if it is changed, or is a package's or a folder's front for one."""
        layout = self._base.layout(file.language)
        for imported in self._head.skims(file.language)[file].imports:
            for path in layout.imported_paths(imported, file.path):
                folder = dirname(path) if splitext(basename(path))[0] in ("index", "mod", "lib") else path
                if any(changed.startswith(folder) for changed in self._index.changed_paths):
                    return True
        return False

    def _exists(self, file: SourceFile, imported: _ImportedName, snapshot: Snapshot) -> bool:
        path = snapshot.layout(file.language).module(imported.specifier, file.path)
        if path is None or not imported.name:
            return path is not None
        module = Module(snapshot, file.language, path)
        is_listed = any(imported.name in _offered(source) for source in self._sources(module, imported.name))
        return is_listed or self._resolver.member(module, imported.name) is not None

    def _is_missing(self, file: SourceFile, imported: _ImportedName, *, existed: bool) -> bool:
        if self._exists(file, imported, self._head) or self._may_be_generated(imported.specifier):
            return False
        path = file.layout.module(imported.specifier, file.path)
        if path is None:
            return not imported.name and self._should_be_here(file, imported.specifier, existed=existed)
        if not existed and file.suffix in (".java", ".rs") and self._is_named_elsewhere(file, imported.name):
            return False  # An annotation processor or a macro may make it.
        return self._lacks(Module(self._head, file.language, path), imported.name, set())

    def _is_named_elsewhere(self, file: SourceFile, name: str) -> bool:
        return file.suffix == ".java" or len(self._head.files_mentioning(file.language, name)) > 1

    def _should_be_here(self, file: SourceFile, specifier: str, *, existed: bool) -> bool:
        """Whether a module that was not found is meant to be in this repository, and not in a package."""
        if file.suffix in (".java", ".rs"):
            return existed and specifier.count("." if file.suffix == ".java" else "::") > 0
        if file.suffix == ".go":
            parents = (specifier.rsplit("/", count)[0] for count in range(1, specifier.count("/")))
            is_required = any(specifier in text for text in self._head.texts_named("go.mod").values())
            is_own = any(file.layout.module(parent, file.path) is not None for parent in parents)
            return is_own and not is_required and (existed or not self._is_other_go_module(specifier))
        if file.suffix in (".py", ".pyi"):
            return specifier.startswith(".") or self._is_own_python_package(file, specifier.rpartition(".")[0])
        if existed:
            package = re.sub(r"^((@[^/]+/)?[^/]*).*", r"\1", specifier)
            return not any(
                f'"{package}":' in text and package[0] != "."
                for text in self._head.texts_named("package.json").values()
            )
        is_aliased = specifier.startswith(("@/", "~/")) and self._has_working_alias(file, specifier[:2])
        is_script = _SCRIPT_SUFFIXES.fullmatch(splitext(specifier)[1])
        return bool(is_script) and (specifier.startswith(("./", "../")) or is_aliased)

    def _is_other_go_module(self, specifier: str) -> bool:
        required = re.findall(r"(?m)^(?:require)?\s+(\S+) v\d", "\n".join(self._head.texts_named("go.mod").values()))
        return any(specifier.startswith(f"{module}/") for module in required)

    def _is_own_python_package(self, file: SourceFile, package: str) -> bool:
        """A folder without `__init__.py` may only share its name with an installed package."""
        top = package.partition(".")[0]
        folder = file.layout.module(top, file.path) if top else None
        return f"{folder}/__init__.py" in self._head.paths and not self._is_requirement(top)

    def _is_requirement(self, name: str) -> bool:
        texts = [self._head.text(path) for path in ("pyproject.toml", "requirements.txt")]
        return any(re.search(rf"""(?m)^\s*["']?{re.escape(name)}\s*[\[=><~]=?\s*\w""", text) for text in texts)

    def _has_working_alias(self, file: SourceFile, prefix: str) -> bool:
        specifiers = (each.specifier for each in file.facts.imports if each.specifier.startswith(prefix))
        return any(file.layout.module(specifier, file.path) for specifier in specifiers)

    def _lacks(self, module: Module, name: str, seen: set[str]) -> bool:
        """Whether every file of a module is understood, and none offers the name."""
        seen.add(module.path)
        sources = self._sources(module, name)
        if not sources or name.startswith("__") or name in ("default", "module.exports", "self"):
            return False
        if any(splitext(basename(path))[0] == name for path in self._head.folders.get(module.path, ())):
            return False  # A compiled extension, say.
        for source in sources:
            text = self._index.head.source(source.path).text
            if name in _offered(source) or _UNLISTED_EXPORTS.search(text) or self._may_be_generated(source.path):
                return False
            is_mentioned = re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text)
            if is_mentioned and (source.facts.broken or _may_bind(name, text, source)):
                return False
            for wildcard in _wildcards(source):
                inner = self._resolver.evaluate(source, wildcard)
                if not isinstance(inner, Module) or (inner.path not in seen and not self._lacks(inner, name, seen)):
                    return False
        return True

    def _sources(self, module: Module, name: str) -> list[SourceFile]:
        paths = module.snapshot.layout(module.language).sources(module.path, name)
        files = (module.snapshot.files.get(path) for path in paths)
        return [file for file in files if file and file.language is module.language]

    def _may_be_generated(self, specifier: str) -> bool:
        names = [name for name in re.split(r"[./]", specifier) if name]
        spellings = [name + suffix for name in names for suffix in ("", ".py", ".ts", ".js", ".go")]
        is_ignored = any(fnmatch(spelling, pattern) for pattern in self._ignored for spelling in spellings)
        return is_ignored or bool(_GENERATED.search(specifier))

    @cached_property
    def _ignored(self) -> set[str]:
        """The last name in each pattern of the ignore files, and in each submodule's path."""
        lines = "\n".join([*self._head.texts_named(".gitignore").values(), self._head.text(".gitmodules")]).splitlines()
        names = {basename(line.strip().removeprefix("path = ").rstrip("/*")) for line in lines if line[:1] not in "#!"}
        # A pattern such as `lib/` or `*.js` is often there for other folders than those that are checked in.
        tracked = {basename(folder) for folder in self._head.folders}
        return {name for name in names - tracked if re.search(r"\w", splitext(name)[0])}

    def _line_of(self, file: SourceFile, imported: _ImportedName) -> int:
        """A long statement has each name on a line of its own."""
        word = re.compile(rb"(?<![\w$])%b(?![\w$])" % re.escape(imported.name.encode()))
        lines = self._index.head.source(file.path).lines[imported.line - 1 :]
        return next((number for number, line in enumerate(lines, imported.line) if word.search(line)), imported.line)

    def _is_guarded(self, file: SourceFile, line: int) -> bool:
        """Whether the code expects that the import may fail."""
        source = self._index.head.source(file.path)
        if line > 1 and re.search(rb"@ts-(ignore|expect-error)", source.lines[line - 2]):
            return True
        point = (line - 1, len(source.lines[line - 1].rstrip()) - 1)
        node = source.root.descendant_for_point_range(point, point)
        for around in ancestors(node) if node else ():
            if around.type in ("try_statement", "with_statement"):
                handlers = "".join(text_of(child) for child in around.children if child.type != "block")
                if re.search(r"ImportError|ModuleNotFoundError|except:|except Exception|catch", handlers):
                    return True
        return False

    def _old_node(self, file: SourceFile, imported: _ImportedName) -> str | None:
        path = self._base.layout(file.language).module(imported.specifier, file.path)
        if path is None:
            return None
        found = self._resolver.member(Module(self._base, file.language, path), imported.name)
        return self._index.code.at_head(found).id if isinstance(found, Definition) else path


def _imported_names(file: SourceFile) -> list[_ImportedName]:
    """Returns each module that a file imports, and each name that it takes from one."""
    lines = {each.specifier: each.line for each in reversed(file.facts.imports)}
    found: dict[tuple[str, str], int] = {}
    for each in file.facts.imports:
        found |= {(each.specifier, name): each.line for name in ("", *each.names) if name != "*"}
    tables = (file.facts.members.get(key, {}) for key in ("", EXPORTS))
    bound = [(expr, 0) for table in tables for meanings in table.values() for expr in meanings]
    # Go names a package's member where it uses it.
    used = [(_qualified(file, site.expr), site.line) for site in file.facts.sites if file.suffix == ".go"]
    for expr, line in (*bound, *used):
        is_from_import = len(expr) > 1 and expr[0].startswith(MODULE) and expr[0][1:] in lines
        if is_from_import and expr[1].isidentifier() and (line or len(expr) == 2):
            found.setdefault((expr[0][1:], expr[1]), line or lines[expr[0][1:]])
    return [_ImportedName(specifier, name, line) for (specifier, name), line in found.items()]


def _qualified(file: SourceFile, expr: Expr) -> Expr:
    meanings = file.facts.members.get("", {}).get(expr[0], [])
    return (*meanings[0], *expr[1:]) if len(meanings) == 1 and len(meanings[0]) == 1 else expr


def _offered(file: SourceFile) -> set[str]:
    members = file.facts.members
    return set(members.get(EXPORTS, members.get("", {})))


def _wildcards(file: SourceFile) -> list[Expr]:
    """Returns the modules whose every name a file passes on."""
    if file.language.folder_modules:
        return []
    return file.facts.bases.get(EXPORTS if EXPORTS in file.facts.members else "", [])


def _may_bind(name: str, text: str, file: SourceFile) -> bool:
    """Whether a module's text may offer the name in a way that its reader does not record."""
    if EXPORTS in file.facts.members:
        return bool(re.search(rf"\bexport\b[^=(;]*\b{re.escape(name)}\b", text))
    return bool(
        re.search(rf"(?m)(^[^\s#/]|^\t{name}|\b(as|import|type|fn) ).*\b{name}\b|^\s*{name}\b\s*([:=,]|$)", text)
    )
