"""What each landed commit does to contracts and imports. It is computed once, and cached.

A summary speaks of files and not of components, so it stays valid when the person regroups those.
Whether a dependency is new, or only moves with its code, depends on the components. So that is cached apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from reviewd.atlas.history import BranchHistory, LandedCommit
from reviewd.atlas.imports import FileImport, imports_of
from reviewd.changemap import CodeIndex
from reviewd.changemap.batches import digest
from reviewd.changemap.cache import source_checksum
from reviewd.changemap.components import Components
from reviewd.changemap.maps import altered_dependencies
from reviewd.changemap.relocation import Pair
from reviewd.contracts import ContractIndex, find_contracts
from reviewd.errors import Failure
from reviewd.git.workspace import Workspace
from reviewd.records.base import Record
from reviewd.records.changemap import Dependency, Mark
from reviewd.records.contract import Contract
from reviewd.records.diff import Side
from reviewd.signals import redact
from reviewd.storage import slug, write_atomically

Cached = TypeVar("Cached", bound=Record)

_SOURCE = Path(__file__).parent.parent


class ImportEdit(Record):
    """A file that moves, or whose imports change."""

    old_path: str
    path: str
    before: list[FileImport]
    after: list[FileImport]

    def ends(self) -> Iterator[tuple[str, str]]:
        """Yields the importing and the imported path of each import, at both commits."""
        yield from ((self.old_path, found.target) for found in self.before)
        yield from ((self.path, found.target) for found in self.after)


class CommitSummary(Record):
    contracts: list[Contract] = []
    import_edits: list[ImportEdit] = []
    not_examined: list[str] = []
    """What could not be read, each as a phrase."""


class ImportChange(NamedTuple):
    """What a commit does to the imports between components."""

    commit: LandedCommit
    edits: Sequence[ImportEdit]
    marks: Mapping[Pair, Mark]
    """The names of each two components between which it makes the first import, or removes the last."""


class CommitDependencies(Record):
    """What a commit's page says of the dependencies between components."""

    altered: list[Dependency] = []
    not_examined: list[str] = []


class TipImports(Record):
    """The imports of every file at one commit."""

    commit: str
    by_path: dict[str, list[FileImport]]


class Summaries:
    """The cached summaries of one repository."""

    def __init__(self, history: BranchHistory) -> None:
        self._history = history
        self._folder = _own_folder(history.home.cache) / slug(history.repo.key)

    def of(self, commit: LandedCommit) -> CommitSummary | None:
        """Returns a commit's summary, or None if it has not been computed yet."""
        if not commit.paths:
            return CommitSummary()
        return _load(CommitSummary, self._folder / f"{commit.id}.json")

    def tip_imports(self) -> TipImports | None:
        stored = _load(TipImports, self._folder / "imports.json")
        return stored if stored and stored.commit == self._history.state.tip else None

    def missing(self, commits: Sequence[LandedCommit]) -> list[LandedCommit]:
        return [commit for commit in commits if self.of(commit) is None]

    def dependencies(self, change: ImportChange, components: Components) -> CommitDependencies | None:
        """Returns None if they have not been computed for these components yet."""
        return _load(CommitDependencies, self._dependencies_path(change, components))

    def compute_tip_imports(self, tip: str) -> TipImports:
        index = self._index(tip, tip)
        with index.locked():
            paths = [file.path for language in index.head.languages for file in index.head.skims(language)]
            by_path = {path: imports for path in paths if (imports := imports_of(index.head, path))}
        return _store(TipImports(commit=tip, by_path=by_path), self._folder / "imports.json")

    def compute(self, commit: LandedCommit) -> CommitSummary:
        return _store(self._summarise(commit), self._folder / f"{commit.id}.json")

    def compute_dependencies(self, change: ImportChange, components: Components) -> None:
        try:
            found = CommitDependencies(altered=altered_dependencies(self._index_of(change.commit, components)))
        except (Failure, OSError):
            raise
        except Exception as error:  # As for a summary.
            found = CommitDependencies(not_examined=[f"its dependencies ({type(error).__name__})"])
        _store(found, self._dependencies_path(change, components))

    def _dependencies_path(self, change: ImportChange, components: Components) -> Path:
        """The name changes with the components of the commit's imports, and with the pairs that those alter.

        The pairs also depend on where the files are that the commit leaves alone.
        """
        paths = sorted({path for edit in change.edits for ends in edit.ends() for path in ends})
        places = [f"{components.of(path)} {components.name_of(path)}" for path in paths]
        pairs = [f"{source} {target} {mark}" for (source, target), mark in change.marks.items()]
        return self._folder / f"{change.commit.id}-{digest([*places, *pairs])}.json"

    def _summarise(self, commit: LandedCommit) -> CommitSummary:
        index = self._index_of(commit)
        contract_index = ContractIndex(index, self._history.home.cache)
        try:
            with index.locked():
                import_edits = list(_import_edits(index))
            contracts = find_contracts(contract_index)
        except (Failure, OSError):
            raise
        except Exception as error:  # A fault in reading one commit must not hold back all the older ones.
            return CommitSummary(not_examined=[f"its code ({type(error).__name__})"])
        unread = [f"{entry.subject} in {entry.path or 'all files'}" for entry in contract_index.not_examined]
        return CommitSummary(contracts=contracts, import_edits=import_edits, not_examined=unread)

    def _index_of(self, commit: LandedCommit, components: Components | None = None) -> CodeIndex:
        base = commit.parents[0] if commit.parents else self._history.mirror.empty_commit()
        return self._index(base, commit.id, components)

    def _index(self, base: str, head: str, components: Components | None = None) -> CodeIndex:
        workspace = Workspace(self._history.mirror, base, head, redact)
        # A summary names no component, so the repository need not be divided for each commit.
        return CodeIndex(workspace, self._history.home.cache, components or Components(()))


def folders_of_other_versions(cache_folder: Path) -> list[Path]:
    """Returns the folders of summaries that other versions of reviewd have made."""
    return [path for path in cache_folder.glob("atlas-*") if path.is_dir() and path != _own_folder(cache_folder)]


def _own_folder(cache_folder: Path) -> Path:
    return cache_folder / f"atlas-{code_version()}"


def _import_edits(index: CodeIndex) -> Iterator[ImportEdit]:
    diffs = index.workspace.files
    for snapshot, side in ((index.base, Side.OLD), (index.head, Side.NEW)):
        # Reading the changed files together saves a git process for each.
        snapshot.blobs.skims([file for diff in diffs if (file := snapshot.files.get(diff.path_on(side)))])
    for diff in diffs:
        old_path = diff.path_on(Side.OLD)
        before = imports_of(index.base, old_path)
        after = imports_of(index.head, diff.path)
        is_altered = sorted(old._replace(line=0) for old in before) != sorted(new._replace(line=0) for new in after)
        if is_altered or (after and old_path != diff.path):
            yield ImportEdit(old_path=old_path, path=diff.path, before=before, after=after)


def _store(value: Cached, path: Path) -> Cached:
    write_atomically(path, value.model_dump_json(exclude_defaults=True))
    return value


def _load(kind: type[Cached], path: Path) -> Cached | None:
    with suppress(FileNotFoundError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return None


@cache
def code_version() -> int:
    """Returns a checksum of reviewd's code. Other code may find more, so it makes its own summaries."""
    return source_checksum(_SOURCE)
