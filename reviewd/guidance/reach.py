"""Counts the files of the watched repositories that a rule file applies to, so that a mistyped pattern shows."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from reviewd.artifacts.index import index_of
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.forges.clone import Clone
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror
from reviewd.git.tree import Tree
from reviewd.guidance.folder import applies
from reviewd.guidance.rulefile import matching
from reviewd.home import Home
from reviewd.queue import Queue


class _Checkout(NamedTuple):
    """A git folder, and a commit in it that stands for the repository's present files."""

    folder: Path
    commit: str


class WatchedFiles:
    """The watched repositories, with the files of each that is on this machine. Nothing is fetched."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self.repos = _watched_keys(home, settings)
        self._checkouts: dict[str, _Checkout] = {}
        for entry in sorted(index_of(home).entries().values(), key=lambda entry: entry.finished_at):
            repo = entry.change.repo
            mirror = Mirror.path_of(home.repos, repo.url)
            if repo.key in self.repos and mirror.exists():
                self._checkouts[repo.key] = _Checkout(mirror, entry.head)
        for source in settings.sources:
            if source.path:
                self._add_clone(source.path)

    def count(self, name: str, patterns: list[str]) -> int | None:
        """Returns how many files the rule file's patterns match, or None if no repository's files are known."""
        counts = []
        for key, checkout in self._checkouts.items():
            if applies(name, key):
                with suppress(Failure):
                    counts.append(_count(checkout, tuple(patterns)))
        return sum(counts) if counts else None

    def _add_clone(self, path: str) -> None:
        with suppress(Failure):  # Health reports a clone that is gone.
            clone = Clone.at(path)
            self.repos.add(clone.repo.key)
            if branch := clone.default_branch():
                self._checkouts[clone.repo.key] = _Checkout(clone.path, branch.commit)


def in_words(count: int | None) -> str:
    """Returns a count of matched files as a phrase, which is empty if there is no count."""
    if count is None:
        return ""
    files = {0: "no file", 1: "1 file"}.get(count, f"{count:,} files")
    return f"matches {files} in the watched repositories"


def _watched_keys(home: Home, settings: Settings) -> set[str]:
    """Returns the repositories that the settings name, and those that discovery has found."""
    keys = {f"{source.host}/{name}" for source in settings.sources for name in source.repos if "*" not in name}
    with suppress(Failure, OSError):
        queue = Queue(home).store.read()
        keys |= queue.repos.keys() | {item.change.repo.key for item in queue.items.values()}
    return keys


@lru_cache(maxsize=1024)
def _count(checkout: _Checkout, patterns: tuple[str, ...]) -> int:
    return len(matching(list(patterns), _paths(checkout)))


@lru_cache(maxsize=64)
def _paths(checkout: _Checkout) -> tuple[str, ...]:
    return tuple(Tree(Git(checkout.folder), checkout.commit).entries)
