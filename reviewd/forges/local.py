"""A local clone as a forge: each unmerged branch is a change against the default branch, or the branch below it."""

import hashlib
import os
import re
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

from reviewd.clock import now
from reviewd.errors import Cause, Failure
from reviewd.forges.clone import Branch, Clone, Commit, expanded
from reviewd.forges.interface import OwnReview, Scan
from reviewd.forges.local_stacks import stacked
from reviewd.forges.memory import KnownChange, ScanMemory
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.git.partial import download_settings
from reviewd.records.background import Background
from reviewd.records.change import Change, ChangeState, ForgeKind, Repo, Thread

_MAX_COMMITS = 300
"""How far the search for a squashed or rebased copy of a branch goes."""
_MAX_PATHS = 100
_MOVABLE_PARTS = re.compile(rb"(?m)^@@ .*\n|^index .*\n(?!Binary files)")
"""The lines of a patch that differ after a rebase. For a binary file, the ids of its contents are all there is."""


class LocalForge:
    """Implements `Forge` for a clone."""

    def __init__(self, path: str) -> None:
        self.name = str(expanded(path))

    @cached_property
    def _clone(self) -> Clone:
        return Clone.at(self.name)

    def serves(self, repo: Repo) -> bool:
        if repo.forge is not ForgeKind.LOCAL:
            return False
        try:
            return repo.url in (self.name, self._clone.repo.url, str(self._clone.git_folder))
        except Failure:
            return Path(self.name).is_relative_to(repo.url)

    def scan(self, tracked: Sequence[Change], memory: ScanMemory | None = None) -> Scan:
        memory = memory or ScanMemory()
        clone = Clone.at(self.name)
        branches = clone.branches()
        target = clone.default_branch(branches)
        if not target:
            return Scan(repos=[clone.repo])
        memory.use_account(clone.setting("user.email"))
        found = self._open_changes(branches, target, memory)
        gone = [change for change in tracked if change.key not in found and self.serves(change.repo)]
        still_open = stacked(clone, list(found.values()), target.commit, tracked)
        return Scan([*still_open, *(self._outcome_of(change, target) for change in gone)], [clone.repo])

    def count_open(self) -> dict[str, int]:
        target = self._clone.default_branch()
        heads = self._clone.text("rev-parse", "--branches").split()
        count = sum(bool(self._fork_point(head, target)) for head in heads) if target else 0
        return {self._clone.repo.key: count}

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        """Returns the default branch's last commits as changes. A merge commit stands for the branch that it merged."""
        target = self._clone.default_branch()
        if not target:
            return []
        commits = self._clone.log(f"-{2 * limit + 10}", target.commit)
        landed = [commit for commit, parent in pairwise(commits) if commit.tree != parent.tree]
        return [self._as_merged_change(commit, target) for commit in landed[:limit]]

    def refresh(self, change: Change) -> Change:
        target = self._clone.default_branch()
        if not target or not change.branch or not change.key.startswith("local/"):
            return change
        unmerged = self._unmerged(target)
        branch = next((branch for branch in unmerged if branch.name == change.branch), None)
        still_open = self._describe_if_open(branch, target) if branch else None
        if not still_open:
            return self._outcome_of(change, target)
        contained = self._clone.branches(f"--merged={still_open.head}")
        others = [
            other for other in unmerged if other != branch and (other in contained or other.name == change.target)
        ]
        possible_layers = filter(None, (self._describe_if_open(other, target) for other in others))
        return stacked(self._clone, [still_open, *possible_layers], target.commit, [change])[0]

    def refs(self, change: Change) -> ChangeRefs:
        """Gives commits and not branch names, because the person may move a branch while it is being fetched."""
        default = None if change.fork_point else self._clone.default_branch()
        if not (target := change.fork_point or (default and default.commit)):
            raise Failure(f"{self.name} has no branch to compare {change.label} with.", cause=Cause.GIT)
        return ChangeRefs(Remote(change.repo.url), change.head, target)

    def default_branch(self, repo: Repo) -> tuple[Remote, str | None]:
        branch = self._clone.default_branch()
        return Remote(repo.url), branch.commit if branch else None

    def threads(self, change: Change) -> list[Thread]:
        return []

    def background(self, change: Change) -> Background:
        return Background()

    def own_reviews(self, change: Change) -> list[OwnReview]:
        return []

    def owner_names(self, repo: Repo) -> list[str]:
        return []

    def close(self) -> None:
        pass

    def _unmerged(self, target: Branch) -> list[Branch]:
        branches = self._clone.branches(f"--no-merged={target.commit}")
        return [branch for branch in branches if branch.ref.startswith("refs/heads/")]

    def _open_changes(self, branches: list[Branch], target: Branch, memory: ScanMemory) -> dict[str, Change]:
        """Returns the open changes by key. A branch is examined again only if it or the target has moved."""
        found = {}
        not_open = {}
        unmerged_refs = cache(lambda: {branch.ref for branch in self._unmerged(target)})
        for branch in branches:
            if not branch.ref.startswith("refs/heads/"):
                continue
            key = self._key(branch)
            stamp = f"{branch.commit} {target.commit} {target.name}"
            known = memory.changes.get(key)
            if known and known.stamp == stamp:
                found[key] = known.change
                continue
            may_be_open = memory.not_open.get(key) != stamp and branch.ref in unmerged_refs()
            if may_be_open and (change := self._describe_if_open(branch, target)):
                memory.changes[key] = KnownChange(change=change, stamp=stamp, read_at=now(), checked_at=now())
                found[key] = change
            else:
                not_open[key] = stamp
        memory.keep_only(found)
        memory.not_open = not_open
        return found

    def _key(self, branch: Branch) -> str:
        return f"{self._clone.repo.key}@{branch.name}"

    def _fork_point(self, head: str, target: Branch) -> str | None:
        """Returns where an open change starts. None if it has landed or, like `gh-pages`, has a history of its own."""
        bases = self._clone.merge_bases(target.commit, head)
        if not bases or head in bases or self._is_copied(bases[0], head, target):
            return None
        return bases[0] if len(bases) == 1 else target.commit

    def _describe_if_open(self, branch: Branch, target: Branch) -> Change | None:
        # The fork point is kept because nothing else tells, after a fast-forward, where the branch began.
        if not (fork_point := self._fork_point(branch.commit, target)):
            return None
        change = self._clone.describe(branch.commit, target.commit)
        return change.but(key=self._key(branch), branch=branch.name, target=target.name, fork_point=fork_point)

    def _outcome_of(self, change: Change, target: Branch) -> Change:
        """Returns a tracked change whose branch is no longer open, as merged or as closed."""
        if change.state is not ChangeState.OPEN or not change.branch:
            return change
        merged = change.but(state=ChangeState.MERGED, closed_at=self._clone.log("-1", target.commit)[0].at)
        tip = self._clone.commit(f"refs/heads/{change.branch}")
        bases = self._clone.merge_bases(target.commit, tip) if tip else []
        if tip and bases and tip not in bases:  # It is not open and not in the target, so the target has a copy.
            return merged.but(head=tip, fork_point=bases[0])
        landed = self._clone.commit(change.head) and self._has_landed(change.head, target)
        return merged if landed else change.but(state=ChangeState.CLOSED)

    def _has_landed(self, head: str, target: Branch) -> bool:
        """Whether the target has the head's commits: unchanged, as a copy, or amended."""
        bases = self._clone.merge_bases(target.commit, head)
        if not bases or head in bases:
            return bool(bases)
        is_amended = self._signatures(bases[0], head) <= self._signatures(bases[0], target.commit)
        return is_amended or self._is_copied(bases[0], head, target)

    def _signatures(self, base: str, head: str) -> set[bytes]:
        """Returns each commit's date, author and subject, which amending it does not change."""
        listed = self._clone.run("rev-list", "--no-commit-header", "--format=%at %ae %s", f"{base}..{head}")
        return set(listed.splitlines())

    def _is_copied(self, base: str, head: str, target: Branch) -> bool:
        """Whether the target holds the edits of `base..head` in one commit (a squash) or one by one (a rebase)."""
        # A partial clone may lack the old contents, and one without trees even the old names of files.
        for with_contents in (True, False):
            try:
                return self._has_same_edits(base, head, target, with_contents=with_contents)
            except Failure:
                if not download_settings(self._clone.path):
                    raise
        return False

    def _has_same_edits(self, base: str, head: str, target: Branch, *, with_contents: bool) -> bool:
        names = self._clone.run("diff-tree", "-r", "-z", "--name-only", base, head).split(b"\0")[:-1]
        paths = [f":(top,literal){os.fsdecode(name)}" for name in names[:_MAX_PATHS]]
        suspects = self._clone.text("rev-list", "--no-merges", "--reverse", f"{base}..{target.commit}", "--", *paths)
        if not paths or not suspects:
            return False
        landed = self._edits(suspects.split()[:_MAX_COMMITS], with_contents)
        if self._edits([f"{head} {base}"], with_contents) & landed:
            return True
        own = self._clone.text("rev-list", "--no-merges", f"{target.commit}..{head}").split()
        return 0 < len(own) <= _MAX_COMMITS and self._edits(own, with_contents) <= landed

    def _edits(self, commits: list[str], with_contents: bool) -> set[bytes]:
        """Returns a hash of each commit's changed lines, or else of the ids of its files' old and new contents.

        Line numbers and context are left out, because a rebase moves them. White space counts. `git patch-id` can do
        that only from version 2.39, and `git merge-tree` would write to the clone.
        """
        listed = "".join(f"{commit}\n" for commit in commits).encode()
        form = ("-p", "-U0", "--full-index") if with_contents else ("--raw",)
        output = self._clone.run("diff-tree", "--stdin", "-r", *form, stdin=listed)
        patches = re.split(rb"(?m)^[0-9a-f]{40,64}\n", output)[1:]
        return {hashlib.sha256(_MOVABLE_PARTS.sub(b"", patch)).digest() for patch in patches}

    def _as_merged_change(self, commit: Commit, target: Branch) -> Change:
        change = self._clone.describe(commit.id)
        if len(commit.parents) > 1 and commit.subject.startswith("Merge ") and commit.body:
            title, _, description = commit.body.partition("\n")
            change = change.but(title=title, description=description.strip())
        return change.but(
            target=target.name, state=ChangeState.MERGED, fork_point=commit.parents[0], closed_at=commit.at
        )
