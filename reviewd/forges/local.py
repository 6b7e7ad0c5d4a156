"""A local clone as a forge: each unmerged branch is a change against the default branch."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from reviewd.errors import Cause, Failure
from reviewd.forges.clone import Branch, Clone, Commit, expanded
from reviewd.forges.interface import OwnReview, Scan
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records.change import Change, ChangeState, ForgeKind, Repo, Thread

_MOST_COMMITS = 300
"""How far the search for a squashed or rebased copy of a branch goes."""
_MOST_PATHS = 100


class LocalForge:
    def __init__(self, path: str) -> None:
        self.name = str(expanded(path))

    @cached_property
    def _clone(self) -> Clone:
        return Clone.at(self.name)

    def serves(self, repo: Repo) -> bool:
        if repo.forge is not ForgeKind.LOCAL:
            return False
        try:
            return repo.url in (self.name, self._clone.repo.url)
        except Failure:
            return Path(self.name).is_relative_to(repo.url)

    def scan(self, tracked: Sequence[Change]) -> Scan:
        clone = Clone.at(self.name)
        if not (target := clone.default_branch()):
            return Scan(repos=[clone.repo])
        found = {change.key: change for branch in self._unmerged(target) if (change := self._open(branch, target))}
        gone = [
            self._gone(change, target) for change in tracked if change.key not in found and self.serves(change.repo)
        ]
        return Scan([*found.values(), *gone], [clone.repo])

    def count_open(self) -> dict[str, int]:
        target = self._clone.default_branch()
        heads = self._clone.text("rev-parse", "--branches").split()
        count = sum(bool(self._fork_point(head, target)) for head in heads) if target else 0
        return {self._clone.repo.key: count}

    def merged(self, repo: Repo, limit: int) -> list[Change]:
        """What last landed on the default branch: a merge stands for its branch, any other commit for itself."""
        target = self._clone.default_branch()
        if not target:
            return []
        commits = self._clone.log(f"-{2 * limit + 10}", target.commit)
        landed = [commit for commit, parent in pairwise(commits) if commit.tree != parent.tree]
        return [self._landed(commit, target) for commit in landed[:limit]]

    def refresh(self, change: Change) -> Change:
        target = self._clone.default_branch()
        if not target or not change.branch or not change.key.startswith("local/"):
            return change
        branch = next((each for each in self._unmerged(target) if each.name == change.branch), None)
        return (branch and self._open(branch, target)) or self._gone(change, target)

    def refs(self, change: Change) -> ChangeRefs:
        """Commits and not names: a clone does not lag behind itself, and its branches move while we work."""
        default = None if change.fork_point else self._clone.default_branch()
        if not (target := change.fork_point or (default and default.commit)):
            raise Failure(f"{self.name} has no branch to compare {change.label} with.", cause=Cause.GIT)
        return ChangeRefs(Remote(change.repo.url), change.head, target)

    def threads(self, change: Change) -> list[Thread]:
        return []

    def own_reviews(self, change: Change) -> list[OwnReview]:
        return []

    def close(self) -> None:
        pass

    def _unmerged(self, target: Branch) -> list[Branch]:
        return [
            each for each in self._clone.branches(f"--no-merged={target.commit}") if each.ref.startswith("refs/heads/")
        ]

    def _fork_point(self, head: str, target: Branch) -> str | None:
        """Where an open change starts. None for a head that has landed or, like `gh-pages`, is a history of its own."""
        bases = self._clone.merge_bases(target.commit, head)
        if not bases or head in bases or self._copied(bases[0], head, target):
            return None
        return bases[0] if len(bases) == 1 else target.commit

    def _open(self, branch: Branch, target: Branch) -> Change | None:
        # The fork point is kept because nothing else tells, after a fast-forward, where the branch began.
        if not (fork_point := self._fork_point(branch.commit, target)):
            return None
        change, key = self._clone.describe(branch.commit, target.commit), f"{self._clone.repo.key}@{branch.name}"
        return change.but(key=key, branch=branch.name, target=target.name, fork_point=fork_point)

    def _gone(self, change: Change, target: Branch) -> Change:
        """What became of a tracked branch that is no longer open."""
        if change.state is not ChangeState.OPEN or not change.branch:
            return change
        merged = change.but(state=ChangeState.MERGED, closed_at=self._clone.log("-1", target.commit)[0].at)
        tip = self._clone.commit(f"refs/heads/{change.branch}")
        bases = self._clone.merge_bases(target.commit, tip) if tip else []
        if tip and bases and tip not in bases:  # It is neither open nor part of the target: a copy of it is.
            return merged.but(head=tip, fork_point=bases[0])
        landed = self._clone.commit(change.head) and self._has_landed(change.head, target)
        return merged if landed else change.but(state=ChangeState.CLOSED)

    def _has_landed(self, head: str, target: Branch) -> bool:
        """As it is, as a copy, or amended: that keeps each commit's author, date and subject."""
        bases = self._clone.merge_bases(target.commit, head)
        if not bases or head in bases:
            return bool(bases)
        own, landed = (
            set(
                self._clone.run(
                    "rev-list", "--no-commit-header", "--format=%at %ae %s", f"{bases[0]}..{end}"
                ).splitlines()
            )
            for end in (head, target.commit)
        )
        return own <= landed or self._copied(bases[0], head, target)

    def _copied(self, base: str, head: str, target: Branch) -> bool:
        """Whether the target holds the edits of `base..head` in one commit (a squash) or one by one (a rebase)."""
        names = self._clone.run("diff-tree", "-r", "-z", "--name-only", base, head).split(b"\0")[:-1]
        paths = [f":(top,literal){os.fsdecode(name)}" for name in names[:_MOST_PATHS]]
        suspects = self._clone.text("rev-list", "--no-merges", "--reverse", f"{base}..{target.commit}", "--", *paths)
        if not paths or not suspects:
            return False
        landed = self._patch_ids(suspects.split()[:_MOST_COMMITS])
        if self._patch_ids([f"{head} {base}"]) & landed:
            return True
        own = self._clone.text("rev-list", "--no-merges", f"{target.commit}..{head}").split()
        return 0 < len(own) <= _MOST_COMMITS and self._patch_ids(own) <= landed

    def _patch_ids(self, commits: list[str]) -> set[bytes]:
        """Without context, which moves; with white space, which matters. `merge-tree` would write to the clone."""
        listed = "".join(f"{commit}\n" for commit in commits).encode()
        patches = self._clone.run("diff-tree", "--stdin", "-r", "-p", "-U0", "--full-index", stdin=listed)
        return {row.split()[0] for row in self._clone.run("patch-id", "--verbatim", stdin=patches).splitlines()}

    def _landed(self, commit: Commit, target: Branch) -> Change:
        change = self._clone.describe(commit.id)
        if len(commit.parents) > 1 and commit.subject.startswith("Merge ") and commit.body:
            title, _, description = commit.body.partition("\n")
            change = change.but(title=title, description=description.strip())
        return change.but(
            target=target.name, state=ChangeState.MERGED, fork_point=commit.parents[0], closed_at=commit.at
        )
