"""Reads the user's own clone: its name, its branches, and what a branch is based on. It never writes to it."""

import hashlib
import os
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from reviewd.errors import Cause, Misuse
from reviewd.git.command import Git, decode_path, require_recent_git
from reviewd.git.failures import NotARepository
from reviewd.git.partial import NO_DOWNLOADS
from reviewd.records.change import Change, ForgeKind, Repo

_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_HIDDEN_GIT_FOLDERS = (".bare", "bare", ".repo", ".gitdir")
"""Usual names for a bare repository that lies beside its worktrees, in a folder that has the project's name."""
_MAX_BASES = 20
_MAX_SUBJECTS = 50


class Branch(NamedTuple):
    name: str
    """Without the remote's name."""
    ref: str
    commit: str


class Commit(NamedTuple):
    id: str
    tree: str
    parents: list[str]
    author: str
    email: str
    at: datetime
    subject: str
    body: str


class BranchBase(NamedTuple):
    """A branch that a head may be based on."""

    branch: Branch
    fork_point: str
    ahead: int
    """How many commits the head has that the branch lacks."""


class Clone(Git):
    """Runs git in the worktree that was named. `repo` is the same for all worktrees of one clone."""

    def __init__(self, path: Path, git_folder: Path) -> None:
        super().__init__(path)
        self.git_folder = git_folder
        if git_folder.name == ".git":
            root = identity = git_folder.parent
        else:
            root = self._main_worktree() or git_folder
            identity = git_folder
        # The path's hash stands where a forge has the owner, so that two clones called `shop` stay apart.
        owner = hashlib.sha256(os.fsencode(identity)).hexdigest()[:6]
        is_hidden = root == git_folder and root.name in _HIDDEN_GIT_FOLDERS
        folder = root.parent if is_hidden else root
        name = decode_path(os.fsencode(folder.name)).removesuffix(".git")
        self.repo = Repo(forge=ForgeKind.LOCAL, host="local", name=f"{owner}/{name}", url=str(root))

    @classmethod
    def at(cls, place: str | Path) -> Self:
        """Returns the clone that `place` is in. That may be a subfolder, a linked worktree or a bare repository."""
        require_recent_git()
        path = expanded(place)
        if not path.is_dir():
            raise Misuse(f"There is no folder {path}.", fix="Name a git repository.", cause=Cause.NOT_FOUND)
        try:
            return cls(path, _resolved(Git(path), "--git-common-dir"))
        except NotARepository:
            raise Misuse(f"{path} is not in a git repository.", fix="Name one.", cause=Cause.NOT_FOUND) from None

    def setting(self, name: str) -> str:
        return self.text("config", "--get", name, ok=(0, 1))

    def remotes(self) -> list[str]:
        """Returns the remotes' names, starting with the one that changes are most likely sent to."""
        return sorted(self.text("remote").split(), key=lambda name: (name != "upstream", name != "origin"))

    def current_branch(self) -> str | None:
        """Returns None if the checkout is detached."""
        return self._points_at("HEAD").removeprefix("refs/heads/") or None

    def branches(self, *filters: str) -> list[Branch]:
        """Returns the local branches, then those of remotes. `filters` are options of `git for-each-ref`."""
        rows = self.run("for-each-ref", "--format=%(objectname) %(refname)", *filters, "refs/heads", "refs/remotes")
        pairs = (decode_path(row).split(" ", 1) for row in rows.splitlines())
        return [Branch(_branch_name(ref), ref, commit) for commit, ref in pairs if not ref.endswith("/HEAD")]

    def default_branch(self, branches: list[Branch] | None = None) -> Branch | None:
        """Returns the default branch: its local or its remote copy, whichever is ahead. None if there is no branch.

        A caller that has already listed all `branches` can pass them.
        """
        branches = branches or self.branches()
        remotes = self.remotes()
        names = [_branch_name(self._points_at(f"refs/remotes/{remote}/HEAD")) for remote in remotes]
        if self.setting("core.bare") == "true":
            names.append(_branch_name(Git(self.git_folder).text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1))))
        names += [self.setting("init.defaultBranch"), *_USUAL_DEFAULTS]
        present = {branch.name for branch in branches}
        if name := next((name for name in names if name in present), None):
            refs = {f"refs/heads/{name}", f"refs/remotes/upstream/{name}", f"refs/remotes/origin/{name}"}
            copies = [branch for branch in branches if branch.name == name]
            return self._furthest([copy for copy in copies if copy.ref in refs] or copies)
        return next(iter(self.branches("--sort=committerdate")), None)

    def bases(self, head: str, branch: str | None) -> list[BranchBase]:
        """Returns what `head`, on `branch`, may be based on, nearest first. Several mean that the base is ambiguous.

        That is the default branch, and any other that shares some but not all of the commits which the default lacks.
        On the default branch itself it is the remote's copy, if there are commits to push.
        """
        if not (default := self.default_branch()):
            return []
        if branch == default.name:
            return self._distinct_bases([copy for copy in self.branches() if copy.name == branch], head)[:1]
        own = self.text("rev-list", "--first-parent", f"{default.commit}..{head}").split()
        sharing = self.branches(f"--contains={own[-1]}", f"--no-contains={head}") if own else []
        candidates = [default, *(other for other in sharing if other.name != branch)]
        return self._distinct_bases(candidates[:_MAX_BASES], head)

    def log(self, *args: str) -> list[Commit]:
        """Returns commits along first parents, newest first."""
        flags = ("-z", "--first-parent", "--no-show-signature", "--encoding=UTF-8")
        log = self.run("log", *flags, "--format=%H%n%T%n%P%n%an%n%ae%n%ct%n%s%n%b", *args, "--")
        return [_commit(*entry.split("\n", 7)) for entry in log.decode(errors="replace").split("\0")[:-1]]

    def describe(self, head: str, base: str | None = None) -> Change:
        """Returns a change, without branch or target, of the commits that `base` lacks, or else of just `head`."""
        commits = (self.log(f"{base}..{head}") if base else []) or self.log("-1", head)
        first = commits[-1]
        subjects = [f"- {commit.subject}" for commit in reversed(commits[-_MAX_SUBJECTS:])] if len(commits) > 1 else []
        return Change(
            key=f"{self.repo.key}@{head[:12]}",
            repo=self.repo,
            title=first.subject or head[:12],
            description="\n".join([first.body, "", *subjects]).strip(),
            author=first.author,
            head=head,
            by_bot=first.author.endswith("[bot]"),
            by_person=bool(first.email) and first.email.casefold() == self._email,
            created_at=first.at,
            updated_at=commits[0].at,
        )

    def _environment(self, args: tuple[str, ...]) -> dict[str, str]:
        return NO_DOWNLOADS

    def _main_worktree(self) -> Path | None:
        """Finds the checkout of a git folder that is not called `.git`: a submodule's, or one kept elsewhere.

        Git does not record where the latter is checked out, so it is found only from within that checkout.
        """
        if worktree := Git(self.git_folder).text("config", "--file=config", "--get", "core.worktree", ok=(0, 1)):
            return (self.git_folder / worktree).resolve()
        is_in_checkout = self.text("rev-parse", "--is-inside-work-tree") == "true"
        if is_in_checkout and _resolved(self, "--git-dir") == self.git_folder:
            return _resolved(self, "--show-toplevel")
        return None

    @cached_property
    def _email(self) -> str:
        return self.setting("user.email").casefold()

    def _distinct_bases(self, branches: list[Branch], head: str) -> list[BranchBase]:
        bases: dict[str, BranchBase] = {}
        for branch in branches:
            for fork in self.merge_bases(branch.commit, head)[:1]:
                if ahead := int(self.text("rev-list", "--count", f"{branch.commit}..{head}")):
                    bases.setdefault(fork, BranchBase(branch, fork, ahead))
        return sorted(bases.values(), key=lambda base: base.ahead)

    def _furthest(self, copies: list[Branch]) -> Branch:
        best, *others = copies
        for other in others:
            if other.commit != best.commit and self.contains(other.commit, best.commit):
                best = other
        return best

    def _points_at(self, ref: str) -> str:
        return self.text("symbolic-ref", "--quiet", ref, ok=(0, 1, 128))


def expanded(place: str | Path) -> Path:
    return Path(os.path.expanduser(place)).resolve()  # noqa: PTH111 (pathlib's raises on an unknown ~user)


def _resolved(git: Git, option: str) -> Path:
    """Returns the folder that an option of `git rev-parse` prints."""
    printed = git.run("rev-parse", "--path-format=absolute", option)
    return Path(os.fsdecode(printed.removesuffix(b"\n"))).resolve()


def _commit(id: str, tree: str, parents: str, author: str, email: str, time: str, subject: str, body: str) -> Commit:
    at = datetime.fromtimestamp(int(time or 0), UTC)
    return Commit(id, tree, parents.split(), author, email, at, subject, body.strip())


def _branch_name(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]
