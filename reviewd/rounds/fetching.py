"""Fetches a change, and the repositories related to it, into their mirrors."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, TypeVar

from reviewd.config.review import RelatedRepo
from reviewd.errors import Cause, Failure
from reviewd.git.failures import MirrorDamaged
from reviewd.git.mirror import ChangeRefs, Mirror, Remote, private_ref
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.background import Background
from reviewd.records.change import Change, ChangeState, Repo, Thread
from reviewd.records.review import Review
from reviewd.signals import redact
from reviewd.storage import slug

T = TypeVar("T")


class ChangeOrigin(Protocol):
    """The part of a forge that a round needs."""

    def refs(self, change: Change) -> ChangeRefs: ...

    def threads(self, change: Change) -> list[Thread]: ...

    def background(self, change: Change) -> Background: ...


def again_if_damaged(work: Callable[[], T]) -> T:
    """Repeats work that has met a damaged mirror. Its next `fetch` builds a new one."""
    try:
        return work()
    except MirrorDamaged:
        return work()


def fetch(home: Home, change: Change, refs: ChangeRefs) -> Workspace:
    """Returns the change from its merge base, with both commits pinned. Without a target, every file counts as new."""
    mirror = Mirror.of(home.repos, refs.remote.url)
    has_head = mirror.commit(private_ref(change.key, change.head))
    start = None if has_head else _fetch_head_and_target(mirror, change, refs)
    if start is None:
        start = fetch_target(mirror, change, refs) if change.target else None
        if not has_head:
            remote = refs.head_remote or refs.remote
            _fetch_commit(mirror, remote, refs.head, private_ref(change.key, "tip"), change.head)
    base = mirror.base_of(start, change.head) if start else mirror.empty_commit()
    mirror.pin(change.key, base, change.head)
    return Workspace(mirror, base, change.head, redact)


def is_target_rewritten(home: Home, review: Review, change: Change, refs: ChangeRefs) -> bool:
    """Returns whether the reviewed head now brings commits that were on its target, and so not in the round."""
    mirror = Mirror.of(home.repos, refs.remote.url)
    if not change.target or change.state is not ChangeState.OPEN or not mirror.commit(review.head):
        return False
    return not mirror.keeps_base(review.base, fetch_target(mirror, change, refs), review.head)


def fetch_target(mirror: Mirror, change: Change, refs: ChangeRefs) -> str:
    """Fetches what the change is compared with, and returns its ref or its commit."""
    ref = _target_ref(change)
    if change.fork_point:
        if not mirror.commit(change.fork_point):
            _fetch_commit(mirror, refs.remote, refs.target, ref, change.fork_point)
        return change.fork_point
    mirror.fetch(refs.remote, {refs.target: ref})
    return ref


def _fetch_head_and_target(mirror: Mirror, change: Change, refs: ChangeRefs) -> str | None:
    """Fetches both with one command and returns the target's ref, or returns None if each needs a fetch of its own."""
    if not change.target or change.fork_point or refs.head_remote or refs.head == refs.target:
        return None
    try:
        mirror.fetch(refs.remote, {refs.target: _target_ref(change), refs.head: private_ref(change.key, "tip")})
    except Failure as failure:
        if failure.cause is not Cause.GIT:
            raise
        return None
    return _target_ref(change) if mirror.commit(change.head) else None


def _target_ref(change: Change) -> str:
    return private_ref(change.repo.key, slug(change.target))


def _fetch_commit(mirror: Mirror, remote: Remote, remote_ref: str, local_ref: str, commit: str) -> None:
    """A ref can lag behind its forge's API, run ahead of it, or be gone. Then the commit is asked for by its id."""
    last_error = ""
    for wanted in dict.fromkeys((remote_ref, commit)):
        try:
            mirror.fetch(remote, {wanted: local_ref})
        except Failure as failure:
            if failure.cause is not Cause.GIT:
                raise
            last_error = failure.message
        if mirror.commit(commit):
            return
    raise Failure(f"Commit {commit[:10]} could not be fetched from {remote.url}. {last_error}".strip(), cause=Cause.GIT)


def fetch_related(home: Home, related: Iterable[RelatedRepo], repo: Repo) -> tuple[dict[str, Workspace], list[str]]:
    """Returns each related repository at its tip, and a note for each that could not be refreshed."""
    workspaces, notes = {}, []
    for other in related:
        url = str(Path(other.url).expanduser().absolute()) if ":" not in other.url else other.url
        names = {name.lower() for name in other.to}
        applies = not names or repo.name.lower() in names or repo.key.lower() in names
        if url == repo.url or not applies:
            continue
        mirror = None
        ref = private_ref("related", slug(other.branch or "HEAD"))
        try:
            mirror = Mirror.of(home.repos, url)
            mirror.fetch(Remote(url, other.token), {f"refs/heads/{other.branch}" if other.branch else "HEAD": ref})
        except Failure as failure:
            notes.append(f"The related repository {other.name} could not be refreshed. {failure.message}")
        if mirror and (tip := mirror.commit(ref)):
            workspaces[other.name] = Workspace(mirror, tip, tip, redact)
    return workspaces, notes
