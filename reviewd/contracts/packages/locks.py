"""Finds the packages that come, go or get another version in a change that edits only lock files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename

from reviewd.contracts.compare import Declaration, compare_sets
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import SourceText, UnreadableFile
from reviewd.records.contract import Contract, ContractKind

_NPM_NAME = r"(?:@[\w.-]+/)?[\w.-]+"
_JSON_VERSION = r'\{\r?\n(?:[ \t]+"\w+": [^{}\[\n]*\n){0,8}?\s*"version": "(.+)"'
_TOML = r'^name = "(.+)"\r?\nversion = "(.+)"'
_ENTRIES = {
    "package-lock.json": rf'^[ \t]+"(?:[^"\n]*node_modules/)?({_NPM_NAME})": {_JSON_VERSION}',
    "yarn.lock": rf'^"?({_NPM_NAME})@.*:\r?\n +version:? "?([^"\s]+)',
    "pnpm-lock.yaml": rf"^  '?/?({_NPM_NAME})[@/](\d[^(:'_\s]*)",
    "composer.lock": r'^ +"name": "(.+)",\r?\n +"version": "(.+)"',
    "Cargo.lock": _TOML,
    "poetry.lock": _TOML,
    "pdm.lock": _TOML,
    "uv.lock": _TOML,
}
"""For each file's name, what matches a package's name and version. Tools write these files, always in one layout."""


def find_locked_changes(index: ContractIndex) -> list[Contract]:
    """Beside other edits, the manifests say what is meant, and the indirect packages would crowd that out."""
    paths = index.changed_paths
    has_moved_file = any(diff.old_path for diff in index.workspace.files)
    if has_moved_file or any(basename(path) not in _ENTRIES for path in paths):
        return []
    before, after = (commit.read(LOCK_FILES, paths).values() for commit in (index.base, index.head))
    return compare_sets((each for found in before for each in found), (each for found in after for each in found))


def _read(source: SourceText) -> Iterator[Declaration]:
    """Yields each package once, with all its versions."""
    versions, lines = defaultdict(set), dict[str, int]()
    line, position = 1, 0
    for entry in re.finditer(_ENTRIES[basename(source.path)], source.text, re.MULTILINE):
        line += source.text.count("\n", position, entry.start())
        position = entry.start()
        versions[entry[1]].add(entry[2])
        lines.setdefault(entry[1], line)
    if not versions:
        raise UnreadableFile("no package was found in it")
    for name, found in versions.items():
        detail = ", ".join(sorted(found))
        yield Declaration(ContractKind.PACKAGE, name, source.path, lines[name], detail, scope=source.path)


LOCK_FILES = FileReader("locked packages", rf"(?:^|/)(?:{'|'.join(map(re.escape, _ENTRIES))})$", _read)
