"""Stores a clone's uncommitted work as a commit in the mirror."""

import shutil
from pathlib import Path

from reviewd.errors import Cause, Failure
from reviewd.git.command import Git, configured
from reviewd.git.mirror import Mirror
from reviewd.git.tree import SUBMODULE

# A split index would be written into the clone, and a warning about line endings must not become a refusal.
_OPTIONS = configured("core.splitIndex=false", "core.safecrlf=false")


def snapshot(clone: Path, mirror: Mirror) -> str:
    """Returns the commit that `git add --all` would give, or `HEAD` if nothing differs. The mirror must have `HEAD`.

    Git runs in the clone, so that its ignore rules and filters apply, but writes to a copy of the index and to the
    mirror's objects.
    """
    git = Git(clone)
    if not (head := git.commit("HEAD")):
        raise Failure(f"{clone} has no commit to compare its files with.", fix="Make a first one.", cause=Cause.GIT)
    _copy_staged_blobs(git, head, mirror)
    index = clone / git.text("rev-parse", "--git-path", "index")
    with mirror.scratch_index() as scratch:
        if index.exists():
            # `copy2` keeps the date, by which git tells whether a file changed in the second that it was staged.
            shutil.copy2(index, scratch["GIT_INDEX_FILE"])
        into_mirror = scratch | {"GIT_OBJECT_DIRECTORY": str(mirror.path.absolute() / "objects")}
        git.run(*_OPTIONS, "add", "--all", "--sparse", env=into_mirror)
        # A sparse, partial clone lacks the files that are not checked out.
        tree = git.text(*_OPTIONS, "write-tree", "--missing-ok", env=into_mirror)
    if tree == mirror.text("rev-parse", f"{head}^{{tree}}"):
        return head
    return mirror.commit_tree(tree, head, message="Uncommitted work")


def _copy_staged_blobs(git: Git, head: str, mirror: Mirror) -> None:
    """Copies staged content to the mirror, because `git add` skips a file that is unchanged since it was staged."""
    rows = map(bytes.split, git.run("diff-index", "--cached", "--diff-filter=AMT", head, "--").splitlines())
    blobs = b"".join(blob + b"\n" for _, mode, _, blob, *_ in rows if mode.decode() != SUBMODULE)
    if blobs:
        pack = git.run("pack-objects", "-q", "--stdout", stdin=blobs)
        mirror.run("unpack-objects", "-q", stdin=pack)
