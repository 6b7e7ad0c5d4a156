"""The imports between files, in a form that does not depend on how the files are divided into components."""

from typing import NamedTuple

from reviewd.changemap.imports import resolve_file_imports
from reviewd.changemap.paths import is_vendored
from reviewd.changemap.snapshot import Snapshot


class FileImport(NamedTuple):
    target: str
    """The file or folder that is imported."""
    line: int
    types_only: bool = False


def imports_of(snapshot: Snapshot, path: str) -> list[FileImport]:
    """Returns what a file imports within the repository. A test, and a file that is not source, import nothing."""
    file = None if is_vendored(path) else snapshot.files.get(path)
    resolved = resolve_file_imports(file) if file else []
    return [FileImport(target, found.line, found.types_only) for found, targets in resolved for target in targets]
