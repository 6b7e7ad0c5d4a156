"""Resolves the imports of files to the files and folders that they lead to."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from reviewd.changemap.batches import digest
from reviewd.changemap.facts import Import
from reviewd.changemap.language import Language, parents
from reviewd.changemap.languages import suffix_of
from reviewd.changemap.skims import Skim
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.diff import FileDiff, FileStatus

ResolvedImports = list[tuple[Import, Sequence[str]]]
"""Each of a file's imports that stays within the repository, with the paths that it leads to."""

_DYNAMIC_IMPORT = re.compile(rb"""import_module|import_string|__import__|\b(?:import|require)\(\s*[^\s"']""")
_MODULE_STRING = re.compile(
    rb"""(?x) import_module\( \s* ["'] (\w+) ["'] | ["'`] ( [\w@-]*+ [./] [\w@./-]* \w ) [./]? (?= ["'`:{$] )"""
)


def resolve_file_imports(file: SourceFile) -> ResolvedImports:
    """Imports in tests are left out."""
    layout = file.layout
    resolved = []
    for imported in file.skim.imports:
        if not imported.test and (paths := layout.imported_paths(imported, file.path)):
            resolved.append((imported, paths))
    return resolved


def imported_only_in(file: SourceFile, other_version: SourceFile | None) -> list[str]:
    """Returns the paths that a file imports by statements which its other version lacks.

    Statements are compared, not lines: one may span several lines, or only move within its file.
    """
    shared = {imported._replace(line=0) for imported in other_version.skim.imports} if other_version else set()
    resolved = resolve_file_imports(file)
    return [path for imported, paths in resolved if imported._replace(line=0) not in shared for path in paths]


def new_unresolved_imports(file: SourceFile, old_version: SourceFile | None) -> list[str]:
    """Returns the specifiers that a file newly imports and that may mean a file here, though they lead to none."""
    layout = file.layout
    known = {imported.specifier for imported in old_version.skim.imports} if old_version else set()
    new = (imported for imported in file.skim.imports if not imported.test and imported.specifier not in known)
    without_path = (imported for imported in new if not layout.imported_paths(imported, file.path))
    return [imported.specifier for imported in without_path if layout.may_be_unresolved(imported, file.path)]


def modules_in_strings(file: SourceFile) -> list[str]:
    """Returns the paths of the modules that a file names in strings, if it imports anything by a computed name."""
    content = file.snapshot.blobs.content(file)
    if not _DYNAMIC_IMPORT.search(content):
        return []
    names = {(word or dotted).decode() for word, dotted in _MODULE_STRING.findall(content)}
    return [path for name in names for path in file.layout.imported_paths(Import(name, 0), file.path)]


class ChangeImports:
    """Resolves one language's imports at both commits of a change."""

    def __init__(self, base: Snapshot, language: Language, diffs: Sequence[FileDiff]) -> None:
        self._base = base
        self._changed = {diff.path for diff in diffs}
        self._adds_files = any(diff.status is FileStatus.ADDED for diff in diffs)
        self._redirects = any(_may_redirect_imports(diff, language) for diff in diffs)
        self._at_head: dict[str, ResolvedImports] = {}

    def at_head(self, file: SourceFile) -> ResolvedImports:
        self._at_head[file.path] = resolve_file_imports(file)
        return self._at_head[file.path]

    def at_base(self, file: SourceFile) -> ResolvedImports:
        """Returns what `at_head` has found for the file, if the change cannot have affected that."""
        resolved = None if self._redirects or file.path in self._changed else self._at_head.get(file.path)
        if resolved is None or (self._adds_files and _leads_to_new_path(resolved, self._base)):
            return resolve_file_imports(file)
        return resolved


def import_contexts(snapshot: Snapshot, language: Language) -> list[str]:
    """Returns for each batch of a language's files a digest of what decides, outside it, where its imports lead."""
    rows = snapshot.paths.rows
    layout_files = digest([row for path, row in rows.items() if path.endswith(language.layout_files or "")])
    spelled = snapshot.summaries("imported names", language, _imported_names)
    if not language.imports_spell_targets:
        return [digest([layout_files, *rows])] * len(spelled)
    targets = _targets_by_name(snapshot)
    return [digest([layout_files, *filter(None, map(targets.get, names))]) for names in spelled]


def _imported_names(skims: Mapping[SourceFile, Skim]) -> list[str]:
    imports = (imported for skimmed in skims.values() for imported in skimmed.imports)
    return sorted({name for each in imports for name in (*re.split("[./]", each.specifier), *each.names)})


def _targets_by_name(snapshot: Snapshot) -> dict[str, str]:
    """Describes the files and folders that have each name. A folder's kinds of file decide whether it is a module."""
    targets: defaultdict[str, list[str]] = defaultdict(list)
    suffixes: defaultdict[str, set[str]] = defaultdict(set)
    for folder, paths in snapshot.folders.items():
        for path in paths:
            targets[_stem(path)].append(path)
        own_suffixes = set(map(suffix_of, paths))
        for outer in (folder, *parents(folder)):
            suffixes[outer] |= own_suffixes
    for folder in filter(None, suffixes):
        targets[_stem(folder)].append(f"{folder}/{sorted(suffixes[folder])}")
    # A common name stands in the context of many batches, so a long list is shortened here, once.
    return {name: digest(paths) if len(paths) > 1 else paths[0] for name, paths in targets.items()}


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]


def _may_redirect_imports(diff: FileDiff, language: Language) -> bool:
    """Whether a changed file may alter where the imports of others lead, other than by becoming their target."""
    if not language.layout_files or diff.status in (FileStatus.DELETED, FileStatus.RENAMED):
        return True
    return diff.path.endswith(language.layout_files) or diff.note is not None


def _leads_to_new_path(resolved: ResolvedImports, base: Snapshot) -> bool:
    return any(path not in base.paths and path not in base.folders for _, paths in resolved for path in paths)
