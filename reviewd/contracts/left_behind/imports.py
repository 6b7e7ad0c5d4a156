"""Finds the imports that a change breaks, and those it adds, of what the repository does not define or export."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename, dirname, join, normpath, splitext
from typing import NamedTuple

from reviewd.changemap.facts import EXPORTS, MODULE, Expr
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition, Module
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.exports import files_of, is_own_module, lacks_name, offered_names
from reviewd.contracts.left_behind.generated import GeneratedFiles
from reviewd.contracts.syntax import ancestors, text_of
from reviewd.records.contract import LeftBehind
from reviewd.records.diff import FileStatus, Side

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
        changed = [file for diff in self._index.code.parsed_diffs if (file := self._head.files.get(diff.path))]
        importers = {file for old, names in self._lost_names.items() for file in self._possible_importers(old, names)}
        in_order = sorted(importers - set(changed), key=lambda file: (file.test, file.path))
        near = [file for file in in_order if file.test or self._imports_changed_module(file)]
        return [file for file in (*changed, *near[:_MAX_IMPORTERS]) if not file.language.outlined]

    def broken_in(self, file: SourceFile) -> Iterator[LeftBehind]:
        diff = self._index.workspace.file(file.path)
        old_file = self._base.files.get(diff.path_on(Side.OLD) if diff else file.path)
        earlier = {each[:2] for each in _imported_names(old_file)} if old_file else set()
        for imported in _imported_names(file):
            is_new = imported[:2] not in earlier
            is_in_place = old_file is not None and old_file.path == file.path
            if not is_new and is_in_place and not self._may_have_broken(file, imported):
                continue
            existed = old_file is not None and self._exists(old_file, imported, self._base)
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

    @cached_property
    def _lost_names(self) -> dict[SourceFile, set[str]]:
        """The names that each changed file offered at the base, and does not at the head."""
        lost = {}
        for diff in self._index.code.parsed_diffs:
            old = None if diff.status is FileStatus.ADDED else self._base.files.get(diff.path_on(Side.OLD))
            if old and not old.language.outlined:
                new = self._head.files.get(old.path)
                lost[old] = offered_names(old) - offered_names(new) if new else offered_names(old) | {_module_word(old)}
        return lost

    def _possible_importers(self, old: SourceFile, lost_names: set[str]) -> Iterator[SourceFile]:
        for name in lost_names:
            word = old.layout.mention(old.path, name)
            files = self._head.files_mentioning(old.language, word) if word else []
            if _is_only_imported(old, name):
                # Many tests take such a name from where it is defined. Parsing them all would find nothing.
                naming_module = set(self._head.files_mentioning(old.language, _module_word(old)))
                files = [file for file in files if not file.test or file in naming_module]
            yield from files

    def _may_have_broken(self, file: SourceFile, imported: _ImportedName) -> bool:
        """Whether the change can bear on an import that the file had before. It parses no imported module."""
        if not imported.name or any(imported.name in names for names in self._lost_names.values()):
            return True
        old_module = self._base.layout(file.language).module(imported.specifier, file.path)
        module = file.layout.module(imported.specifier, file.path)
        return module != old_module or module in self._index.changed_paths

    def _imports_changed_module(self, file: SourceFile) -> bool:
        """Reads only the skim. A module counts if it is changed, or is a package's or a folder's front for one."""
        layout = self._base.layout(file.language)
        for imported in file.skim.imports:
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
        is_listed = any(imported.name in offered_names(source) for source in files_of(module, imported.name))
        return is_listed or self._resolver.member(module, imported.name) is not None

    def _keeps_its_package(self, imported: _ImportedName) -> bool:
        """A Java file that moves to another folder is still found under the package that it declares."""
        package, _, name = ".".join(filter(None, imported[:2])).rpartition(".")
        moved = (diff.path for diff in self._index.workspace.files if diff.old_path)
        texts = (self._head.text(path) for path in moved if basename(path) == f"{name}.java")
        return any(f"package {package};" in text for text in texts)

    def _is_missing(self, file: SourceFile, imported: _ImportedName, *, existed: bool) -> bool:
        if self._exists(file, imported, self._head):
            return False
        if self._keeps_its_package(imported):
            return False
        if self._index.computed(GeneratedFiles, Side.NEW).may_include(imported.specifier):
            return False
        path = file.layout.module(imported.specifier, file.path)
        if path is None:
            if self._names_other_kind_of_file(file, imported.specifier):
                return False
            return not imported.name and is_own_module(file, imported.specifier, existed=existed)
        # In Java an annotation processor may make a class, and in Rust a macro that is given the name.
        is_named_elsewhere = len(self._head.files_mentioning(file.language, imported.name)) > 1
        if not existed and (file.suffix == ".java" or (file.suffix == ".rs" and is_named_elsewhere)):
            return False
        return lacks_name(self._index, Module(self._head, file.language, path), imported.name)

    def _names_other_kind_of_file(self, file: SourceFile, specifier: str) -> bool:
        """A bundler may be set up to add any suffix, such as `.vue`, to a relative import."""
        stem = normpath(join(dirname(file.path), specifier))
        siblings = (*self._head.folders.get(dirname(stem), ()), *self._head.folders.get(stem, ()))
        is_relative = specifier.startswith(("./", "../"))
        return is_relative and any(splitext(path)[0] in (stem, f"{stem}/index") for path in siblings)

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


def _module_word(file: SourceFile) -> str:
    """Returns the word by which an import names a file: its own name, or that of the folder that it stands for."""
    stem = splitext(basename(file.path))[0]
    is_folder = stem in ("__init__", "index", "mod") or file.language.folder_modules
    return basename(dirname(file.path)) if is_folder else stem


def _is_only_imported(file: SourceFile, name: str) -> bool:
    """Whether a Python module that is not a package's front has a name only because it imports it."""
    if file.suffix != ".py" or basename(file.path) == "__init__.py":
        return False
    meanings = file.facts.members.get("", {}).get(name, [])
    return bool(meanings) and all(expr and expr[0].startswith(MODULE) for expr in meanings)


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
