"""Describes a change that is named in the terminal: a branch, a range of commits, or a whole repository."""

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
from reviewd.records.background import Background
from reviewd.records.change import Change, Thread

_CI_TARGETS = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "SYSTEM_PULLREQUEST_TARGETBRANCH")


@dataclass(frozen=True)
class AdHocChange:
    """A change that discovery did not find, with the refs to fetch it from. It is a `ChangeOrigin` without threads."""

    change: Change
    where: ChangeRefs

    def refs(self, change: Change) -> ChangeRefs:
        return self.where

    def threads(self, change: Change) -> list[Thread]:
        return []

    def background(self, change: Change) -> Background:
        return Background()


def ci_target() -> str | None:
    """Returns the branch that a CI job's pull request is for."""
    return next((name.removeprefix("refs/heads/") for name in map(os.environ.get, _CI_TARGETS) if name), None)


def commit_of(clone: Clone, revision: str) -> str:
    if commit := clone.commit(revision):
        return commit
    fix = "Make a first commit." if revision == "HEAD" else "Check the spelling, or fetch it."
    raise Misuse(f"There is no commit {revision} in {clone.path}.", fix=fix, cause=Cause.GIT)


def branch(clone: Clone, base: BranchBase) -> AdHocChange:
    """Returns the checked-out branch. Against the default branch it has the daemon's key, to share its rounds."""
    target = _local(clone, base.branch.name, base.branch.commit, "HEAD")
    default = clone.default_branch()
    if target.change.branch not in ("", base.branch.name) and default and default.name == base.branch.name:
        return AdHocChange(target.change.but(key=f"{clone.repo.key}@{target.change.branch}"), target.where)
    return target


def between(clone: Clone, base: str, head: str) -> AdHocChange:
    """Returns the change from the merge base of `base` and `head` to `head`."""
    tip = commit_of(clone, head)
    start = clone.commit(base) or clone.commit(f"refs/remotes/origin/{base}")
    if is_shallow(clone) and not (start and clone.merge_bases(start, tip)) and re.fullmatch(r"\w[\w./-]*", base):
        return from_origin(clone, base.removeprefix("origin/"), head)
    start = start or commit_of(clone, base)
    return _local(clone, _branch_named(clone, base) or start[:12], start, head)


def everything(clone: Clone, head: str) -> AdHocChange:
    """Returns a change without a target, in which every file is new."""
    tip = commit_of(clone, head)
    change = _change(clone, "", head).but(title="The whole repository", description="")
    return AdHocChange(change, ChangeRefs(Remote(clone.repo.url), tip, tip))


def is_shallow(clone: Clone) -> bool:
    return clone.text("rev-parse", "--is-shallow-repository") == "true"


def from_origin(clone: Clone, base: str, head: str) -> AdHocChange:
    """Returns a change that is fetched from the clone's remote, because a shallow clone lacks the merge base."""
    if not (remotes := clone.remotes()):
        raise Misuse("The clone is shallow, and has no remote to get its history from.", cause=Cause.GIT)
    remote = _remote_with_credentials(clone, clone.setting(f"remote.{remotes[0]}.url"))
    tip = commit_of(clone, head)
    change = _change(clone, base, head).but(repo=clone.repo.but(url=remote.url))
    ref = base if base == "HEAD" or re.fullmatch(r"[0-9a-f]{40}", base) else f"refs/heads/{base}"
    return AdHocChange(change, ChangeRefs(remote, tip, ref))


def with_uncommitted(target: AdHocChange, clone: Clone, home: Home) -> AdHocChange:
    """Returns the change with the staged, unstaged and untracked files on top. It has rounds of its own."""
    key = _key(target.change.key, "uncommitted")
    mirror = Mirror.of(home.repos, target.where.remote.url)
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
    """If the head is a branch, the key names the branch, so that a new commit on it gets a re-review."""
    tip = commit_of(clone, head)
    name = _branch_named(clone, head)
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


def _remote_with_credentials(clone: Clone, url: str) -> Remote:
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
