"""reviewd's bare copy of a repository under review.

It has no working tree and no checked-out branch, so nothing in a change (attributes, hooks, submodules) affects git.
"""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from reviewd.errors import Cause, Failure, Misuse
from reviewd.git import partial
from reviewd.git.command import (
    IDENTITY,
    WITHOUT_USER_SETTINGS,
    Git,
    configured,
    decode_path,
    require_recent_git,
    settings_environment,
    verb_of,
)
from reviewd.git.failures import MirrorDamaged, reports_damage, summary_of
from reviewd.git.remote import ChangeRefs, Remote, network_environment
from reviewd.storage import locked, slug

__all__ = ["FETCH_DEADLINE", "ChangeRefs", "Mirror", "Remote", "private_ref"]

FETCH_DEADLINE = 1800.0

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
_NETWORK_VERBS = ("fetch", "ls-remote", "push")
# Directory renames are off: git would move a new file along with its renamed folder, and call that a conflict.
_MERGE_OPTIONS = ("merge.default=text", "merge.renames=true", "merge.renameLimit=2000", "merge.directoryRenames=false")
_DAMAGED_MARK = "reviewd-damaged"
_PARTIAL_CLONE_LINK = "reviewd-partial-clone"
"""A file in the mirror that holds the path of the partial clone which it mirrors."""


class Mirror(Git):
    """Git in a mirror. The user's git settings apply only to commands that use the network."""

    @staticmethod
    def path_of(repos: Path, url: str) -> Path:
        return repos / f"{slug(url)}.git"

    @classmethod
    def of(cls, repos: Path, url: str) -> Self:
        """Returns the mirror of `url` in the folder `repos`. One that is missing or damaged is created afresh."""
        require_recent_git()
        path = cls.path_of(repos, url)
        if not is_intact(path):
            with locked(repos):
                if not is_intact(path):
                    _create(path, url)
        return cls(path)

    def fetch(self, remote: Remote, refs: Mapping[str, str]) -> None:
        """Fetches each ref or commit in `refs` to the private ref that it maps to."""
        with self._writing_refs():
            if Path(remote.url).is_absolute() and partial.download_settings(Path(remote.url)):
                self._link_from_partial_clone(Path(remote.url), refs)
                return
            try:
                self._fetch(remote, refs)
            except Failure as failure:
                # The user's settings may send the fetch over ssh, where their key may not be loaded.
                if failure.cause is Cause.TIMEOUT or not (remote.token and self._is_rewritten_to_ssh(remote)):
                    raise
                self._fetch(replace(remote, follows_rewrites=False), refs)

    def pin(self, key: str, *commits: str) -> None:
        """Keeps these commits of a change with all their files, even after a force-push."""
        updates = "".join(f"update {private_ref(key, commit)} {commit}\n" for commit in set(commits))
        with self._writing_refs():
            self.run("update-ref", "--stdin", stdin=updates.encode())
            self._download_missing(commits)

    def base_of(self, target: str, head: str) -> str:
        """Returns the merge base. Several are merged into one, as git does before a merge."""
        bases = sorted(self.merge_bases(target, head))
        if not bases:
            fix = (
                "The clone is shallow: run `git fetch --unshallow` in it." if self._is_shallow else "Name another base."
            )
            raise Misuse(f"{head[:10]} has no history in common with its base.", fix=fix, cause=Cause.GIT)
        base = bases[0]
        for other in bases[1:]:
            tree, conflicted = self.merge(base, other)
            if conflicted:
                # Conflict markers would show as lines that the change removes, so such a file is taken from one base.
                tree = self.overlay(tree, base, conflicted)
            base = self.commit_tree(tree, base, other)
        return base

    def keeps_base(self, base: str, target: str, head: str) -> bool:
        """Returns whether `head` still leaves `target` at `base` or later.

        It does not once the target has been rewritten without commits that `head` still has.
        """
        return self.text("merge-base", self.base_of(target, head), base, ok=(0, 1, 128)) == base

    def merge(self, one: str, other: str, *settings: str) -> tuple[str, set[str]]:
        """Merges two commits. Returns the resulting tree, and the paths in it that are conflicted."""
        flags = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
        output = self.run(*configured(*_MERGE_OPTIONS, *settings), "merge-tree", *flags, one, other, ok=(0, 1))
        tree, *paths = output.split(b"\0")[:-1]
        return tree.decode(), set(map(decode_path, paths))

    def overlay(self, tree: str, commit: str, paths: Collection[str]) -> str:
        """Returns a copy of `tree` in which `paths` are as `commit` has them."""
        fields = self.run("diff-tree", "-r", "-z", "--no-renames", tree, commit).split(b"\0")[:-1]
        entries = []
        for row, name in zip(fields[::2], fields[1::2], strict=True):
            if decode_path(name) in paths:
                _, mode, _, blob, _ = row.split()
                entries.append(b"%s %s\t%s\0" % (mode, blob, name))
        with self.scratch_index() as index:
            self.run("read-tree", tree, env=index)
            self.run("update-index", "-z", "--index-info", stdin=b"".join(entries), env=index)
            return self.text("write-tree", env=index)

    def commit_tree(self, tree: str, *parents: str, message: str = "reviewd") -> str:
        flags = [word for parent in parents for word in ("-p", parent)]
        return self.text("commit-tree", "--no-gpg-sign", "-m", message, *flags, tree, env=IDENTITY)

    def empty_commit(self) -> str:
        """Returns a commit without files. Against it, every file is an addition."""
        return self.commit_tree(self.text("mktree"))

    @contextmanager
    def scratch_index(self) -> Iterator[dict[str, str]]:
        """Yields the environment that makes git use a temporary index."""
        with TemporaryDirectory(prefix="reviewd-") as folder:
            yield {"GIT_INDEX_FILE": f"{folder}/index"}

    def _environment(self, args: tuple[str, ...]) -> dict[str, str]:
        # With GIT_DIR set, git never searches the folders above, one of which may be a repository of the user's.
        environment = {"GIT_DIR": ".git" if (self.path / ".git").exists() else "."}
        if self._download_settings:  # Any command may then download a missing object.
            return environment | network_environment() | settings_environment(self._download_settings)
        return environment | (network_environment() if verb_of(args) in _NETWORK_VERBS else WITHOUT_USER_SETTINGS)

    def _check(self, args: tuple[str, ...], stderr: str, *, succeeded: bool) -> None:
        could_not_download = "promisor remote" in stderr
        if reports_damage(stderr) and not could_not_download:
            (self.path / _DAMAGED_MARK).touch()
            message = f"reviewd's copy of the repository, {self.path}, is damaged: {summary_of(stderr)}."
            fix = "Try again: it is then fetched afresh. If this recurs for a local clone, run `git fsck` in the clone."
            raise MirrorDamaged(message, fix=fix, cause=Cause.DAMAGED)
        super()._check(args, stderr, succeeded=succeeded)

    def _fetch(self, remote: Remote, refs: Mapping[str, str]) -> None:
        refspecs = [f"+{theirs}:{ours}" for theirs, ours in refs.items()]
        # Only with --unshallow does git fetch the history that a shallow source has gained since.
        depth = "--unshallow" if self._is_shallow else "--update-shallow"
        self.run(*_FETCH, depth, "--", remote.url, *refspecs, env=remote.environment, deadline=FETCH_DEADLINE)

    def _is_rewritten_to_ssh(self, remote: Remote) -> bool:
        rewritten = self.text("ls-remote", "--get-url", "--", remote.url)
        return rewritten != remote.url and not rewritten.startswith(("http://", "https://"))

    @cached_property
    def _download_settings(self) -> list[tuple[str, str]]:
        """For the mirror of a partial clone, that clone's settings. They may hold credentials, so none is stored."""
        link = self.path / _PARTIAL_CLONE_LINK
        return partial.download_settings(Path(os.fsdecode(link.read_bytes()))) if link.exists() else []

    def _link_from_partial_clone(self, clone: Path, refs: Mapping[str, str]) -> None:
        (self.path / _PARTIAL_CLONE_LINK).write_bytes(os.fsencode(clone))
        vars(self).pop("_download_settings", None)
        # The refs are read first, so that a commit made in between cannot be named without its objects.
        commits = {
            ours: Git(clone).text("rev-parse", "--verify", "--end-of-options", theirs, env=partial.NO_DOWNLOADS)
            for theirs, ours in refs.items()
        }
        partial.link_objects(clone, self.path)
        updates = "".join(f"update {ref} {commit}\n" for ref, commit in commits.items())
        self.run("update-ref", "--stdin", stdin=updates.encode())

    def _download_missing(self, commits: Collection[str]) -> None:
        """Downloads in bulk what a partial clone lacks of these commits. Git would ask for one object at a time."""
        promisor = partial.promisor_remote(self._download_settings)
        if not promisor:
            return
        for _ in ("trees", "blobs"):  # A missing tree hides which blobs are missing.
            listed = self.text("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", *commits)
            missing = listed.replace("?", "")
            if not missing:
                return
            command = (*configured("fetch.negotiationAlgorithm=noop"), *_FETCH, "--filter=blob:none", "--stdin")
            self.run(*command, "--", promisor, stdin=f"{missing}\n".encode(), deadline=FETCH_DEADLINE)

    @property
    def _is_shallow(self) -> bool:
        return (self.path / "shallow").exists()

    @contextmanager
    def _writing_refs(self) -> Iterator[None]:
        with locked(self.path):
            # Refs are written only under this lock, so a lock file here was left by a git that was killed.
            for stale in (*self.path.glob("*.lock"), *self.path.glob("refs/**/*.lock")):
                stale.unlink(missing_ok=True)
            yield


def is_intact(path: Path) -> bool:
    """Whether the folder has the parts of a repository, and git has not reported damage in it."""
    has_files = all(file.is_file() and file.stat().st_size for file in (path / "HEAD", path / "config"))
    has_folders = (path / "objects").is_dir() and (path / "refs").is_dir()
    return has_files and has_folders and not (path / _DAMAGED_MARK).exists()


def private_ref(key: str, name: str) -> str:
    """Returns the name of one of the refs that the mirror keeps for the change or repository `key`."""
    return f"refs/reviewd/{slug(key)}/{name}"


def _create(path: Path, url: str) -> None:
    """Builds the mirror under another name and then renames it, so that a kill cannot leave half of one."""
    unfinished = path.with_suffix(".new")
    discarded = path.with_suffix(".old")
    shutil.rmtree(unfinished, ignore_errors=True)
    parent = Git(path.parent)
    if Path(url).is_absolute() and not partial.download_settings(Path(url)):
        # A clone of a local repository shares its objects by hard links, which takes no time and no space.
        parent.run("clone", "--quiet", "--bare", "--template=", "--", url, str(unfinished), deadline=FETCH_DEADLINE)
    else:
        parent.run("init", "--quiet", "--bare", "--template=", str(unfinished))
    Mirror(unfinished).run("symbolic-ref", "HEAD", "refs/heads/reviewd/unborn")
    shutil.rmtree(discarded, ignore_errors=True)
    if path.exists():
        path.rename(discarded)
    unfinished.rename(path)
    shutil.rmtree(discarded, ignore_errors=True)
