"""The operator's work in git: the branch that it merges into, and the commits that it makes."""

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
    def __init__(self, mirror: Mirror, controls: RepoControls, name: str) -> None:
        self.mirror = mirror
        self.name = name
        self._controls = controls
        self._tip: str | None = None

    @property
    def tip(self) -> str:
        """As last fetched."""
        return self._tip or self.fetch()

    def fetch(self) -> str:
        self._tip = self.fetch_branch(self.name)
        return self._tip

    def fetch_branch(self, name: str) -> str:
        ref = private_ref(_KEY, slug(name))
        self.mirror.fetch(self._controls.remote(), {f"refs/heads/{name}": ref})
        return self.mirror.text("rev-parse", ref)

    def imagine(self, tree: str, head: str) -> None:
        """For a dry run: go on as if this merge had landed."""
        self._tip = self.mirror.commit_tree(tree, self.tip, head)

    def obtain(self, commit: str) -> None:
        if not self.mirror.commit(commit):
            self.mirror.fetch(self._controls.remote(), {commit: private_ref(_KEY, commit)})

    def contains(self, commit: str, ancestor: str) -> bool:
        """False also if either is not here."""
        return self.mirror.text("merge-base", commit, ancestor, ok=(0, 1, 128)) == ancestor

    def tree_of(self, commit: str) -> str:
        return self.mirror.text("rev-parse", f"{commit}^{{tree}}")

    def changed(self, one: str, other: str) -> set[str]:
        names = self.mirror.run("diff-tree", "-r", "-z", "--no-renames", "--name-only", one, other)
        return set(map(decode_path, names.split(b"\0")[:-1]))

    def between(self, base: str, head: str) -> Workspace:
        return Workspace(self.mirror, base, head, redact)

    def rewritten(self, tree: str, texts: Mapping[str, str]) -> str:
        """`tree`, with new text in some of its files."""
        entries, rows = Tree(self.mirror, tree).entries, []
        for path, text in texts.items():
            blob = self.mirror.run("hash-object", "-w", "--no-filters", "--stdin", stdin=text.encode()).decode().strip()
            rows.append(f"{entries[path].mode} {blob}\t{path}\0")
        with self.mirror.scratch_index() as index:
            self.mirror.run("read-tree", tree, env=index)
            self.mirror.run("update-index", "-z", "--index-info", stdin="".join(rows).encode(), env=index)
            return self.mirror.text("write-tree", env=index)

    def commit(self, tree: str, parents: list[str], message: str, at: datetime) -> str:
        """In reviewd's name."""
        flags = [word for parent in parents for word in ("-p", parent)]
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"@{at.timestamp():.0f} +0000")
        commit = self.mirror.text("commit-tree", "--no-gpg-sign", "-m", message, *flags, tree, env=IDENTITY | dates)
        self.mirror.pin(_KEY, commit)
        return commit

    def remote_tip(self, branch: str) -> str | None:
        remote, ref = self._controls.remote(), f"refs/heads/{branch}"
        rows = self.mirror.text("ls-remote", "--", remote.url, ref, env=remote.environment).splitlines()
        return next((commit for commit, name in map(str.split, rows) if name == ref), None)

    def push(self, commit: str, branch: str) -> None:
        """Never forced, so whatever has been pushed there meanwhile makes it fail."""
        remote = self._controls.remote(writing=True)
        flags = ("--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
        refspec = f"{commit}:refs/heads/{branch}"
        self.mirror.run("push", *flags, "--", remote.url, refspec, env=remote.environment, deadline=FETCH_DEADLINE)
