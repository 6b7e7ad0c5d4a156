"""Finds the environment variables that a change starts to read, or stops reading everywhere."""

from collections.abc import Collection, Iterator

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.files import CommitFiles
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.settings.pydantic_settings import SETTINGS_CLASSES
from reviewd.contracts.settings.reads import CODE_READS, TEXT_READS, VariableRead
from reviewd.git.command import decode_path
from reviewd.records.contract import Contract, ContractKind
from reviewd.records.diff import Side

_READERS = (CODE_READS, TEXT_READS, SETTINGS_CLASSES)


def find_setting_changes(index: ContractIndex) -> Iterator[Contract]:
    before, after = _reads(index.base, index.changed_paths), _reads(index.head, index.changed_paths)
    differing = before.keys() ^ after.keys()
    if not differing:
        return
    unchanged_paths = _files_holding(index, differing) - set(index.changed_paths)
    elsewhere = _reads(index.head, unchanged_paths)
    for name, read in (after | before).items():
        if name in differing and name not in elsewhere:
            declaration = Declaration(ContractKind.SETTING, name, read.path, read.line)
            yield contract_of(None, declaration) if name in after else contract_of(declaration, None)


def _reads(commit: CommitFiles, paths: Collection[str]) -> dict[str, VariableRead]:
    """Returns the first read of each variable in these files."""
    reads = [read for reader in _READERS for found in commit.read(reader, paths).values() for read in found]
    first: dict[str, VariableRead] = {}
    for read in sorted(reads, key=lambda read: (read.path, read.line)):
        first.setdefault(read.name, read)
    return first


def _files_holding(index: ContractIndex, names: Collection[str]) -> set[str]:
    """Returns the files at the head that may read one of these variables. A settings class need not spell them out."""
    commit = index.workspace.tree(Side.NEW).commit
    words = "\n".join([*names, "BaseSettings"]).encode()
    listing = index.workspace.git.run("grep", "-lIFz", "--no-color", "-f", "-", commit, stdin=words, ok=(0, 1))
    return {decode_path(entry[len(commit) + 1 :]) for entry in listing.split(b"\0") if entry}
