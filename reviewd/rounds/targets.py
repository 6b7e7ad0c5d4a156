"""A change that is named at the terminal and not found by discovery: a branch, a range, or a whole repository."""

import base64
import hashlib
import os
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from reviewd.errors import Cause, Misuse
from reviewd.forges.clone import BranchBase, Clone
from reviewd.git.mirror import ChangeRefs, Mirror, Remote
from reviewd.git.uncommitted import snapshot
from reviewd.home import Home
from reviewd.records.change import Change, Thread

_CI_TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "SYSTEM_PULLREQUEST_TARGETBRANCH")


@dataclass(frozen=True)
class AdHocChange:
    """A change that is its own origin."""

    change: Change
    where: ChangeRefs

    def refs(self, change: Change) -> ChangeRefs:
        return self.where

    def threads(self, change: Change) -> list[Thread]:
        return []


def ci_target() -> str | None:
    """The branch that a CI job's pull request is for."""
    return next((name.removeprefix("refs/heads/") for name in map(os.environ.get, _CI_TARGETS) if name), None)


def commit_of(clone: Clone, revision: str) -> str:
    if commit := clone.commit(revision):
        return commit
    fix = "Make a first commit." if revision == "HEAD" else "Check the spelling, or fetch it."
    raise Misuse(f"There is no commit {revision} in {clone.path}.", fix=fix, cause=Cause.GIT)


def branch(clone: Clone, base: BranchBase) -> AdHocChange:
    """The checked-out branch. Against the default branch it has the daemon's key, so the two share their rounds."""
    target = _local(clone, base.branch.name, base.branch.commit, "HEAD")
    default = clone.default_branch()
    if target.change.branch not in ("", base.branch.name) and default and default.name == base.branch.name:
        return AdHocChange(target.change.but(key=f"{clone.repo.key}@{target.change.branch}"), target.where)
    return target


def between(clone: Clone, base: str, head: str) -> AdHocChange:
    """From where `head` leaves `base`."""
    tip, start = commit_of(clone, head), clone.commit(base) or clone.commit(f"refs/remotes/origin/{base}")
    if is_shallow(clone) and not (start and clone.merge_bases(start, tip)) and re.fullmatch(r"\w[\w./-]*", base):
        return from_origin(clone, base.removeprefix("origin/"), head)
    start = start or commit_of(clone, base)
    return _local(clone, _branch_named(clone, base) or start[:12], start, head)


def everything(clone: Clone, head: str) -> AdHocChange:
    """A change without a target: every file is new."""
    tip = commit_of(clone, head)
    change = _change(clone, "", head).but(title="The whole repository", description="")
    return AdHocChange(change, ChangeRefs(Remote(clone.repo.url), tip, tip))


def is_shallow(clone: Clone) -> bool:
    return clone.text("rev-parse", "--is-shallow-repository") == "true"


def from_origin(clone: Clone, base: str, head: str) -> AdHocChange:
    """A shallow checkout lacks the merge base. The mirror gets it from the remote, and the clone stays as it is."""
    if not (remotes := clone.remotes()):
        raise Misuse("The clone is shallow, and has no remote to get its history from.", cause=Cause.GIT)
    remote = _as_the_clone_does(clone, clone.setting(f"remote.{remotes[0]}.url"))
    tip = commit_of(clone, head)
    change = _change(clone, base, head).but(repo=clone.repo.but(url=remote.url))
    ref = base if base == "HEAD" or re.fullmatch(r"[0-9a-f]{40}", base) else f"refs/heads/{base}"
    return AdHocChange(change, ChangeRefs(remote, tip, ref))


def with_uncommitted(target: AdHocChange, clone: Clone, home: Home) -> AdHocChange:
    """The same change, with what is staged, unstaged and untracked on top. It has rounds of its own."""
    key, mirror = _key(target.change.key, "uncommitted"), Mirror.of(home.repos, target.where.remote.url)
    mirror.fetch(target.where.remote, {target.change.head: "refs/reviewd/checkout"})
    head = snapshot(clone.path, mirror)
    mirror.pin(key, head)
    change = target.change.but(key=key, head=head)
    if target.where.target == target.change.head:
        change = change.but(title="Uncommitted work", description="")
    return AdHocChange(change, target.where)


def _local(clone: Clone, name: str, start: str, head: str) -> AdHocChange:
    tip = commit_of(clone, head)
    return AdHocChange(_change(clone, name, head, start), ChangeRefs(Remote(clone.repo.url), tip, start))


def _change(clone: Clone, target: str, head: str, start: str | None = None) -> Change:
    """If its head is a branch, its key outlasts a new commit, which then gets a re-review."""
    tip, name = commit_of(clone, head), _branch_named(clone, head)
    return clone.describe(tip, start).but(
        key=_key(clone.repo.key, target, name or tip), branch=name or "", target=target
    )


def _branch_named(clone: Clone, revision: str) -> str | None:
    ref = clone.text(
        "rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision, ok=(0, 1)
    )
    return ref.split("/", 2)[2] if ref.startswith(("refs/heads/", "refs/remotes/")) else None


def _key(*parts: str) -> str:
    return f"adhoc/{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:12]}"


def _as_the_clone_does(clone: Clone, url: str) -> Remote:
    """CI systems leave their token in the remote's address (GitLab) or in a header setting (GitHub)."""
    if not url.startswith(("http://", "https://")):
        return Remote(url)
    parts = urlsplit(url)
    bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if parts.password:
        return Remote(bare, unquote(parts.password), unquote(parts.username or ""))
    header = clone.text("config", "--get-urlmatch", "http.extraHeader", bare, ok=(0, 1))
    if basic := re.fullmatch(r"(?i)authorization: basic (\S+)", header):
        user, _, token = base64.b64decode(basic[1]).decode().partition(":")
        return Remote(bare, token, user)
    return Remote(bare)
