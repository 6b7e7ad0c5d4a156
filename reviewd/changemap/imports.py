"""Resolves the imports of every file in a commit to the files and folders that they lead to."""

from collections.abc import Mapping, Sequence

from reviewd.changemap.facts import Import
from reviewd.changemap.language import Language
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.diff import FileDiff, FileStatus

ResolvedImports = list[tuple[Import, Sequence[str]]]
"""Each of a file's imports that stays within the repository, with the paths that it leads to."""
ImportsByPath = Mapping[str, ResolvedImports]


def resolve_imports(snapshot: Snapshot, language: Language) -> ImportsByPath:
    return {file.path: resolve_file_imports(file) for file in snapshot.skims(language)}


def resolve_file_imports(file: SourceFile) -> ResolvedImports:
    """Imports in tests are left out."""
    layout = file.layout
    resolved = []
    for imported in file.skim.imports:
        if not imported.test and (paths := layout.imported_paths(imported, file.path)):
            resolved.append((imported, paths))
    return resolved


def resolve_base_imports(
    base: Snapshot, language: Language, at_head: ImportsByPath, diffs: Sequence[FileDiff]
) -> ImportsByPath:
    """Resolves the base's imports, taking from the head all that the change cannot have affected."""
    if any(_may_redirect_imports(diff, language) for diff in diffs):
        return resolve_imports(base, language)
    changed = {diff.path for diff in diffs}
    adds_files = any(diff.status is FileStatus.ADDED for diff in diffs)
    at_base = {}
    for path, resolved in at_head.items():
        if path not in changed and not (adds_files and _leads_to_new_path(resolved, base)):
            at_base[path] = resolved
        elif file := base.files.get(path):
            at_base[path] = resolve_file_imports(file)
    return at_base


def _may_redirect_imports(diff: FileDiff, language: Language) -> bool:
    """Whether a changed file may alter where the imports of others lead, other than by becoming their target."""
    if not language.layout_files or diff.status in (FileStatus.DELETED, FileStatus.RENAMED):
        return True
    return diff.path.endswith(language.layout_files) or diff.note is not None


def _leads_to_new_path(resolved: ResolvedImports, base: Snapshot) -> bool:
    return any(path not in base.paths and path not in base.folders for _, paths in resolved for path in paths)
