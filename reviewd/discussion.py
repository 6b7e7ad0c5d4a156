"""Stores the threads that were read from a forge, so that pages can show them without asking it."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.errors import Failure
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror
from reviewd.git.text import as_utf8
from reviewd.home import Home
from reviewd.records.change import Change, Thread
from reviewd.records.diff import Side
from reviewd.records.threads import StoredThreads
from reviewd.signals import redact


def store_threads(home: Home, change: Change, threads: Sequence[Thread]) -> list[Thread]:
    """Stores a pull request's threads with their secrets masked, and returns those. They must have no markers."""
    if change.number is None:
        return [_masked(thread) for thread in threads]
    change_store = Artifacts(home)[change.key]
    stored = change_store.threads()
    known_origins = {thread.id: thread.origin for thread in stored.threads} if stored else {}

    @cache
    def lines_of(commit: str, path: str) -> list[str]:
        return _file_lines(home, change, commit, path)

    def with_quote(thread: Thread) -> Thread:
        """GitLab and Azure DevOps do not give the line's text, which is needed to find it after a push."""
        origin, known = thread.origin, known_origins.get(thread.id)
        if not origin or origin.quote or not thread.path or thread.side is Side.OLD:
            return thread
        if known and known.quote and known.but(quote="") == origin:
            return thread.but(origin=known)
        quote = "".join(lines_of(origin.commit, thread.path)[origin.line - 1 : origin.line])
        return thread.but(origin=origin.but(quote=quote))

    masked = [_masked(with_quote(thread)) for thread in threads]
    before_review = stored.before_review if stored else _ids_before_review(change_store, threads)
    fresh = StoredThreads(threads=masked, before_review=before_review)
    if fresh != stored:
        change_store.store_threads(fresh)
    return masked


def _ids_before_review(change_store: ChangeStore, threads: Sequence[Thread]) -> list[str]:
    latest = change_store.readable_latest()
    briefed_at = latest.briefed_at if latest else None
    comments = (comment for thread in threads for comment in thread.comments)
    return [comment.id for comment in comments if not briefed_at or comment.at < briefed_at]


def _file_lines(home: Home, change: Change, commit: str, path: str) -> list[str]:
    """Returns nothing if the mirror does not have the file."""
    mirror = Mirror.path_of(home.repos, change.repo.url)
    if mirror.exists() and commit.isalnum():
        with suppress(Failure):
            content = as_utf8(Git(mirror).run("cat-file", "blob", f"{commit}:{path}"))
            return redact(path, content.decode(errors="replace")).replace("\r\n", "\n").split("\n")
    return []


def _masked(thread: Thread) -> Thread:
    origin = thread.origin
    return thread.but(
        comments=[comment.but(body=redact("", comment.body)) for comment in thread.comments],
        origin=origin.but(quote=redact(thread.path or "", origin.quote)) if origin else None,
    )
