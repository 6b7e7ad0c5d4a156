"""Finds the environment variables that a change starts to read, or stops reading everywhere."""

from collections.abc import Collection, Iterator

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import MAX_DIFFERENCES, TOO_MANY, Doubt
from reviewd.contracts.files import CommitFiles
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.settings.doubts import SettingDoubts
from reviewd.contracts.settings.pydantic_settings import SETTINGS_CLASSES, settings_fields
from reviewd.contracts.settings.reads import CODE_READS, TEXT_READS, VariableRead
from reviewd.contracts.word_search import files_holding, words_at
from reviewd.records.contract import Contract, ContractKind
from reviewd.records.diff import Side

_READERS = (CODE_READS, TEXT_READS)


def find_setting_changes(index: ContractIndex) -> Iterator[Contract | Doubt]:
    before, after = _reads(index.base, index.changed_paths), _reads(index.head, index.changed_paths)
    if before.keys() == after.keys() and not index.is_touched(SETTINGS_CLASSES):
        return
    # A settings class need not spell its variables out, so all of them are read.
    before |= _fields(index, Side.OLD)
    after |= _fields(index, Side.NEW)
    differing = [name for name in after | before if (name in before) != (name in after)]
    if not differing:
        return
    names = differing[:MAX_DIFFERENCES]
    unchanged_paths = set(files_holding(index, _READERS, names)) - set(index.changed_paths)
    elsewhere = _reads(index.head, unchanged_paths)
    at_base, at_head = SettingDoubts(index, Side.OLD, names), SettingDoubts(index, Side.NEW, names)
    already_named = words_at(index, Side.OLD, [name for name in names if name in after])
    still_named = words_at(index, Side.NEW, [name for name in names if name in before])
    for name in (name for name in names if name not in elsewhere):
        read = after.get(name) or before[name]
        declaration = Declaration(ContractKind.SETTING, name, read.path, read.line)
        contract = contract_of(None, declaration) if name in after else contract_of(declaration, None)
        is_in_one_commit = name not in already_named and name not in still_named
        doubt = (at_base if name in after else at_head).about(name)
        yield doubt or contract.but(is_still_named=name in still_named, is_in_one_commit=is_in_one_commit)
    if len(names) < len(differing):
        yield TOO_MANY


def _fields(index: ContractIndex, side: Side) -> dict[str, VariableRead]:
    uses_pydantic = files_holding(index, [SETTINGS_CLASSES], ["BaseSettings"], side)
    return {read.name: read for read in settings_fields(index.commit(side))} if uses_pydantic else {}


def _reads(commit: CommitFiles, paths: Collection[str]) -> dict[str, VariableRead]:
    """Returns the first read of each variable in these files."""
    reads = [read for reader in _READERS for found in commit.read(reader, paths).values() for read in found]
    first: dict[str, VariableRead] = {}
    for read in sorted(reads, key=lambda read: (read.path, read.line)):
        first.setdefault(read.name, read)
    return first
