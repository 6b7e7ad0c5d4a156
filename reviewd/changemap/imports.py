"""Resolves the imports of files to the files and folders that they lead to."""

from collections.abc import Sequence

from reviewd.changemap.batches import digest
from reviewd.changemap.facts import Import
from reviewd.changemap.language import Language
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.records.diff import FileDiff, FileStatus

ResolvedImports = list[tuple[Import, Sequence[str]]]
"""Each of a file's imports that stays within the repository, with the paths that it leads to."""


def resolve_file_imports(file: SourceFile) -> ResolvedImports:
    """Imports in tests are left out."""
    layout = file.layout
    resolved = []
    for imported in file.skim.imports:
        if not imported.test and (paths := layout.imported_paths(imported, file.path)):
            resolved.append((imported, paths))
    return resolved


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


def layout_digest(snapshot: Snapshot, language: Language) -> str:
    """Returns a digest of all that decides where a file's imports lead, apart from the file itself."""
    rows = snapshot.paths.rows
    if not language.layout_files:
        return digest(rows.values())
    return digest([row if path.endswith(language.layout_files) else path for path, row in rows.items()])


def _may_redirect_imports(diff: FileDiff, language: Language) -> bool:
    """Whether a changed file may alter where the imports of others lead, other than by becoming their target."""
    if not language.layout_files or diff.status in (FileStatus.DELETED, FileStatus.RENAMED):
        return True
    return diff.path.endswith(language.layout_files) or diff.note is not None


def _leads_to_new_path(resolved: ResolvedImports, base: Snapshot) -> bool:
    return any(path not in base.paths and path not in base.folders for _, paths in resolved for path in paths)
