"""The first-parent history of a repository's default branch, as its mirror has it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from reviewd.atlas.system import atlas_folder
from reviewd.git.command import decode_path
from reviewd.git.mirror import Mirror, Remote, is_intact, private_ref
from reviewd.home import Home
from reviewd.records.base import Record
from reviewd.records.change import Repo
from reviewd.signals import redact
from reviewd.storage import write_atomically

_STATE_FILE = "branch.json"
_LOG_FLAGS = ("-z", "--first-parent", "--diff-merges=first-parent", "--root", "--raw", "--no-renames")
_LOG_FORMAT = "--format=%H%x00%P%x00%ct%x00%an%x00%s"


class BranchState(Record):
    """`branch.json`: what the last attempts to fetch the default branch found."""

    format: int = 1
    repo: Repo
    tip: str | None = None
    tried_at: datetime | None = None
    fetched_at: datetime | None = None
    moved_at: datetime | None = None
    """When a fetch last found that the tip had changed."""
    rewritten_at: datetime | None = None
    """When a fetch last found a tip that does not contain the one before."""
    failure: str = ""
    """Why the last attempt failed."""


class LandedCommit(NamedTuple):
    id: str
    parents: list[str]
    at: datetime
    author: str
    title: str
    paths: list[str]
    """The files that differ from the first parent's."""


class BranchHistory:
    """Reads one repository's default branch. It holds the state as it was when it was created or last fetched."""

    def __init__(self, home: Home, repo: Repo) -> None:
        self.home = home
        self.repo = repo
        self.mirror = Mirror(Mirror.path_of(home.repos, repo.url))
        self._path = atlas_folder(home, repo) / _STATE_FILE
        self.state = _read_state(self._path) or BranchState(repo=repo)
        # Housekeeping deletes a mirror that has not been used for a month.
        if self.state.tip and not (is_intact(self.mirror.path) and self.mirror.commit(self.state.tip)):
            self.state = self.state.but(tip=None, tried_at=None, fetched_at=None)

    def fetch(self, remote: Remote, revision: str | None, now: datetime) -> None:
        """Fetches the default branch, which `revision` names at the remote. It is None if there is no branch yet."""
        old_tip = self.state.tip
        tip = None
        if revision and revision == old_tip and not self.is_shallow:
            tip = old_tip
        elif revision:
            self.mirror = Mirror.of(self.home.repos, self.repo.url)
            ref = private_ref(self.repo.key, "default-branch")
            self.mirror.fetch(remote, {revision: ref})
            tip = self.mirror.commit(ref)
        state = self.state.but(tip=tip, tried_at=now, fetched_at=now, failure="")
        if tip and old_tip and tip != old_tip:
            is_rewritten = not (self.mirror.commit(old_tip) and self.mirror.contains(tip, old_tip))
            state = state.but(moved_at=now, rewritten_at=now if is_rewritten else state.rewritten_at)
        self._store(state)

    def note_failure(self, failure: str, now: datetime) -> None:
        self._store(self.state.but(tried_at=now, failure=redact("", failure)))

    @property
    def is_shallow(self) -> bool:
        return (self.mirror.path / "shallow").exists()

    def since(self, time: datetime) -> list[LandedCommit]:
        """Returns the commits that `git log --first-parent --since` lists, newest first."""
        return self._log(f"--max-age={max(int(time.timestamp()), 0)}")

    def after(self, commit: str) -> list[LandedCommit] | None:
        """Returns the commits that `commit` does not contain, whatever their dates. None if the mirror lacks it."""
        return self._log(f"^{commit}") if self.mirror.commit(commit) else None

    def count_after(self, commit: str) -> int | None:
        if not self.state.tip or not self.mirror.commit(commit):
            return None
        return int(self.mirror.text("rev-list", "--first-parent", "--count", self.state.tip, f"^{commit}", "--"))

    def find(self, commit: str) -> LandedCommit | None:
        """Returns a commit of the branch, given its full id."""
        if self.state.tip and self.mirror.commit(commit) == commit and self.mirror.contains(self.state.tip, commit):
            return self._log("-1", start=commit)[0]
        return None

    def _log(self, limit: str, start: str | None = None) -> list[LandedCommit]:
        if not self.state.tip:
            return []
        flags = (*_LOG_FLAGS, _LOG_FORMAT, "--no-show-signature", "--encoding=UTF-8")
        commits = list(_parse_log(self.mirror.run("log", *flags, limit, start or self.state.tip, "--")))
        if commits and self.is_cut_at(commits[-1]):
            # Git shows the oldest commit of a shallow clone as if it added every file.
            commits[-1] = commits[-1]._replace(paths=[])
        return commits

    def is_cut_at(self, commit: LandedCommit) -> bool:
        """Whether the history before a commit is missing, so that what it changed is not known."""
        return not commit.parents and self.is_shallow

    def _store(self, state: BranchState) -> None:
        self.state = state
        write_atomically(self._path, state.model_dump_json())


def branch_states(home: Home) -> list[BranchState]:
    return list(filter(None, map(_read_state, sorted(home.atlas.glob(f"*/{_STATE_FILE}")))))


def fetched_repositories(home: Home) -> list[Repo]:
    return [state.repo for state in branch_states(home)]


def _read_state(path: Path) -> BranchState | None:
    with suppress(FileNotFoundError, ValidationError):
        return BranchState.model_validate_json(path.read_bytes())
    return None


def _parse_log(log: bytes) -> Iterator[LandedCommit]:
    """Each commit has five fields, and then two for each file: its modes, which start with a colon, and its path."""
    fields = log.split(b"\0")[:-1]
    position = 0
    while position < len(fields):
        header = fields[position : position + 5]
        id, parents, seconds, author, title = (field.decode(errors="replace") for field in header)
        position += 5
        paths = []
        while position < len(fields) and fields[position].lstrip().startswith(b":"):
            paths.append(decode_path(fields[position + 1]))
            position += 2
        at = datetime.fromtimestamp(int(seconds or 0), UTC)
        yield LandedCommit(id.strip(), parents.split(), at, author, redact("", title), paths)
