"""Finds the environment variables that a change starts to read, or stops reading everywhere."""

from collections.abc import Collection, Iterator

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.files import CommitFiles
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.settings.pydantic_settings import SETTINGS_CLASSES
from reviewd.contracts.settings.reads import CODE_READS, TEXT_READS, VariableRead
from reviewd.contracts.word_search import files_holding
from reviewd.records.contract import Contract, ContractKind

_READERS = (CODE_READS, TEXT_READS, SETTINGS_CLASSES)


def find_setting_changes(index: ContractIndex) -> Iterator[Contract]:
    before, after = _reads(index.base, index.changed_paths), _reads(index.head, index.changed_paths)
    differing = {name for name in before.keys() ^ after.keys() if (after.get(name) or before[name]).is_certain}
    if not differing:
        return
    # A settings class need not spell its variables out.
    unchanged_paths = set(files_holding(index, _READERS, {*differing, "BaseSettings"})) - set(index.changed_paths)
    elsewhere = _reads(index.head, unchanged_paths)
    for name, read in (after | before).items():
        if name in differing and name not in elsewhere:
            declaration = Declaration(ContractKind.SETTING, name, read.path, read.line)
            yield contract_of(None, declaration) if name in after else contract_of(declaration, None)


def _reads(commit: CommitFiles, paths: Collection[str]) -> dict[str, VariableRead]:
    """Returns the first read of each variable in these files, or else a possible one."""
    reads = [read for reader in _READERS for found in commit.read(reader, paths).values() for read in found]
    first: dict[str, VariableRead] = {}
    for read in sorted(reads, key=lambda read: (not read.is_certain, read.path, read.line)):
        first.setdefault(read.name, read)
    return first
