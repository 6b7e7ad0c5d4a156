"""The operator's git operations: on the branch that it merges into, and for the commits that it makes."""

from collections.abc import Mapping
from datetime import datetime

from reviewd.forges.writers.controls.interface import RepoControls
from reviewd.git.command import IDENTITY, decode_path
from reviewd.git.mirror import FETCH_DEADLINE, Mirror, private_ref
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.signals import redact
from reviewd.storage import slug

_KEY = "operator"


class TargetBranch:
    """The branch that the operator merges into, as fetched into a mirror."""

    def __init__(self, mirror: Mirror, controls: RepoControls, name: str) -> None:
        self.mirror = mirror
        self.name = name
        self._controls = controls
        self._tip: str | None = None

    @property
    def tip(self) -> str:
        """The branch's commit at the last fetch."""
        return self._tip or self.fetch()

    def fetch(self) -> str:
        self._tip = self.fetch_branch(self.name)
        return self._tip

    def fetch_branch(self, name: str) -> str:
        ref = private_ref(_KEY, slug(name))
        self.mirror.fetch(self._controls.remote(), {f"refs/heads/{name}": ref})
        return self.mirror.text("rev-parse", ref)

    def simulate_merge(self, tree: str, head: str) -> None:
        """Moves `tip` as if this merge had happened, for a dry run."""
        self._tip = self.mirror.commit_tree(tree, self.tip, head)

    def ensure_fetched(self, commit: str) -> None:
        """Fetches a commit, unless the mirror has it."""
        if not self.mirror.commit(commit):
            self.mirror.fetch(self._controls.remote(), {commit: private_ref(_KEY, commit)})

    def contains(self, commit: str, ancestor: str) -> bool:
        """Returns whether `ancestor` is in the history of `commit`. False if the mirror lacks either."""
        return self.mirror.text("merge-base", commit, ancestor, ok=(0, 1, 128)) == ancestor

    def below_rebased(self, landed: str, before: str, head: str) -> str:
        """Returns the commit onto which `before..head` was rebased to give `landed`.

        A rebase keeps each commit's author, date and subject, which tell its copy from somebody else's push.
        """
        originals = set(self._authorships(f"{before}..{head}").values())
        copies = self._authorships("--first-parent", f"{before}..{landed}")
        return next((commit for commit, authorship in copies.items() if authorship not in originals), before)

    def _authorships(self, *revisions: str) -> dict[str, str]:
        """Returns the author, date and subject of each commit, by id, newest first."""
        log = self.mirror.text("log", "--no-show-signature", "--format=%H %ae %at %s", *revisions, "--")
        rows = (row.partition(" ") for row in log.split("\n") if row)
        return {commit: authorship for commit, _, authorship in rows}

    def tree_of(self, commit: str) -> str:
        return self.mirror.text("rev-parse", f"{commit}^{{tree}}")

    def changed(self, one: str, other: str) -> set[str]:
        """Returns the paths that differ between two trees or commits."""
        names = self.mirror.run("diff-tree", "-r", "-z", "--no-renames", "--name-only", one, other)
        return set(map(decode_path, names.split(b"\0")[:-1]))

    def between(self, base: str, head: str) -> Workspace:
        return Workspace(self.mirror, base, head, redact)

    def write_tree(self, tree: str, texts: Mapping[str, str]) -> str:
        """Writes and returns a tree that is `tree` with new text in some files."""
        entries = Tree(self.mirror, tree).entries
        rows = []
        for path, text in texts.items():
            blob = self.mirror.run("hash-object", "-w", "--no-filters", "--stdin", stdin=text.encode()).decode().strip()
            rows.append(f"{entries[path].mode} {blob}\t{path}\0")
        with self.mirror.scratch_index() as index:
            self.mirror.run("read-tree", tree, env=index)
            self.mirror.run("update-index", "-z", "--index-info", stdin="".join(rows).encode(), env=index)
            return self.mirror.text("write-tree", env=index)

    def commit(self, tree: str, parents: list[str], message: str, at: datetime) -> str:
        """Makes a commit with reviewd as its author, and returns its id."""
        flags = [word for parent in parents for word in ("-p", parent)]
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{at.timestamp():.0f} +0000")
        commit = self.mirror.text("commit-tree", "--no-gpg-sign", "-m", message, *flags, tree, env=IDENTITY | dates)
        self.mirror.pin(_KEY, commit)
        return commit

    def remote_tip(self, branch: str) -> str | None:
        """Returns a branch's commit on the forge, or None if there is no such branch."""
        remote = self._controls.remote()
        ref = f"refs/heads/{branch}"
        rows = self.mirror.text("ls-remote", "--", remote.url, ref, env=remote.environment).splitlines()
        return next((commit for commit, name in map(str.split, rows) if name == ref), None)

    def push(self, commit: str, branch: str) -> None:
        """Pushes without force, so it fails if someone else has pushed to the branch meanwhile."""
        remote = self._controls.remote(writing=True)
        flags = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        refspec = f"{commit}:refs/heads/{branch}"
        self.mirror.run("push", *flags, "--", remote.url, refspec, env=remote.environment, deadline=FETCH_DEADLINE)
