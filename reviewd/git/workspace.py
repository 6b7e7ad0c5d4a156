"""The one source of a change's text, for the models' tools, the verifier, pages and exports alike."""

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from reviewd.git import search
from reviewd.git.command import Git
from reviewd.git.contents import BlobReader
from reviewd.git.diff import compare
from reviewd.git.search import SearchMatch
from reviewd.git.text import FileText, Redact, read_text
from reviewd.git.tree import Tree
from reviewd.records.diff import FileDiff, Side

__all__ = ["Redact", "SearchMatch", "Workspace"]


class Workspace:
    """Two commits in a mirror. All text that it returns is redacted; `tree` and `contents` give the raw bytes."""

    def __init__(self, git: Git, base: str, head: str, redact: Redact) -> None:
        self.git = git
        self.base = base
        self.head = head
        self.redact = redact
        self.contents = BlobReader(git)
        old_tree = Tree(git, base, self.contents)
        self._trees = {Side.OLD: old_tree, Side.NEW: Tree(git, head, self.contents, similar=old_tree)}
        self._lines: dict[tuple[Side, str], Sequence[str] | None] = {}
        self._converted: set[tuple[Side, str]] = set()
        """The loaded files whose lines are not their stored bytes: notebooks, and other encodings than UTF-8."""
        self._wide_files: dict[Side, list[str]] = {}

    def tree(self, side: Side = Side.NEW) -> Tree:
        return self._trees[side]

    @cached_property
    def paths(self) -> Collection[str]:
        """The paths of the files that either commit has."""
        return (self.tree(Side.OLD).entries.rows | self.tree(Side.NEW).entries.rows).keys()

    @cached_property
    def files(self) -> list[FileDiff]:
        """The diff of each changed file."""
        return compare(self.git, self.contents, self.base, self.head, self.redact)

    def file(self, path: str) -> FileDiff | None:
        """Returns the diff of a changed file, by its new name or its old one."""
        return self._by_path.get(path)

    def lines(self, path: str, side: Side = Side.NEW) -> Sequence[str] | None:
        """Returns a file's lines, or None if there is no such text file. Either name of a renamed file will do."""
        if path not in self.tree(side).entries and (file := self.file(path)):
            path = file.path_on(side)
        self.load([path], side)
        return self._lines[side, path]

    def load(self, paths: Iterable[str], side: Side = Side.NEW) -> None:
        """Reads many files with one git process, ahead of calls to `lines`."""
        missing = [path for path in paths if (side, path) not in self._lines]
        contents = self.tree(side).read(missing)
        for path in missing:
            text: FileText | None = read_text(path, contents[path], self.redact) if path in contents else None
            if text and not text.is_verbatim:
                self._converted.add((side, path))
            self._lines[side, path] = text.lines if text else None

    def search(self, pattern: str, glob: str = "", side: Side = Side.NEW, limit: int = 100) -> list[SearchMatch]:
        """Returns the lines that match an extended regular expression, in the files that `glob` matches."""
        raw_matches = list(islice(search.in_commit(self.git, self.tree(side).commit, pattern, glob, limit), 2 * limit))
        paths = {match.path for match in raw_matches}
        paths |= {path for path in self._unsearchable_as_bytes(side) if _matches_glob(path, glob)}
        self.load(paths, side)
        converted = {path: self._lines[side, path] or [] for path in paths if (side, path) in self._converted}
        matches = [match for match in raw_matches if match.path not in converted and self._is_shown(match, side)]
        return sorted(matches + search.in_texts(converted, pattern, limit))[:limit]

    def history(self, path: str, limit: int = 15) -> list[str]:
        """Returns the latest commits that touched a path, one line each."""
        return self._log(f"-{limit}", "--format=%h %as %an: %s", self.head, "--", f":(literal){path or '.'}")

    def messages(self, limit: int = 30) -> list[str]:
        """Returns the subjects of the change's own commits, oldest first."""
        return self._log(f"-{limit}", "--no-merges", "--reverse", "--format=%h %s", f"{self.base}..{self.head}")

    def origin(self, path: str, line: int, side: Side = Side.NEW) -> str | None:
        """Returns the short id and the subject of the commit that last wrote a line."""
        flags = ("--porcelain", "--no-ignore-revs-file", f"-L{line},{line}")
        blame = self.git.text("blame", *flags, self.tree(side).commit, "--", path, ok=(0, 128))
        return self._log("-1", "--format=%h %s", blame.split()[0])[0] if blame else None

    @cached_property
    def _by_path(self) -> dict[str, FileDiff]:
        by_old_path = {file.old_path: file for file in self.files if file.old_path}
        return by_old_path | {file.path: file for file in self.files}

    def _log(self, *args: str) -> list[str]:
        log = self.git.text("log", "--no-show-signature", "--no-color", "--encoding=UTF-8", *args)
        return self.redact("", log).split("\n") if log else []

    def _unsearchable_as_bytes(self, side: Side) -> list[str]:
        """Returns the files in which git may miss a match: those in UTF-16, and the changed ones that are converted."""
        if side not in self._wide_files:
            self._wide_files[side] = search.wide_files(self.git, self.tree(side).commit)
        return self._wide_files[side] + [file.path_on(side) for file in self.files if not file.is_verbatim]

    def _is_shown(self, match: SearchMatch, side: Side) -> bool:
        """A line with a masked secret never matches, because a pattern could otherwise test guesses at the secret."""
        lines = self._lines[side, match.path] or []
        # Git also reports an empty line after a file's last.
        return match.line <= len(lines) and lines[match.line - 1] == match.text


def _matches_glob(path: str, glob: str) -> bool:
    """Matches as git does a pathspec: `*` also stands for slashes, and a folder for everything in it."""
    return not glob or fnmatchcase(path, glob) or path.startswith(f"{glob.rstrip('/')}/")
