"""The one source of a change's text, for tools, the verifier, pages and exports alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from reviewd.git.command import Git, decode_path
from reviewd.git.contents import BlobReader, is_binary
from reviewd.git.diff import compare
from reviewd.git.tree import Tree
from reviewd.records.diff import FileDiff, Side

Redact = Callable[[str, str], str]
"""From a file's path and text to that text with its secrets masked, and every line where it was."""


class SearchMatch(NamedTuple):
    path: str
    line: int
    text: str


class Workspace:
    """Two commits in a mirror. All that it returns as text is redacted; `tree` and `contents` give raw bytes."""

    def __init__(self, git: Git, base: str, head: str, redact: Redact) -> None:
        self.git = git
        self.base = base
        self.head = head
        self.redact = redact
        self.contents = BlobReader(git)
        self._trees = {Side.OLD: Tree(git, base, self.contents), Side.NEW: Tree(git, head, self.contents)}
        self._texts: dict[tuple[Side, str], Sequence[str] | None] = {}

    def tree(self, side: Side = Side.NEW) -> Tree:
        return self._trees[side]

    @cached_property
    def files(self) -> list[FileDiff]:
        return compare(self.git, self.contents, self.base, self.head, self.decode)

    def file(self, path: str) -> FileDiff | None:
        """A changed file, by its new name or its old one."""
        return self._by_path.get(path)

    def lines(self, path: str, side: Side = Side.NEW) -> Sequence[str] | None:
        """A file's lines; None if there is no such text file. A renamed file answers to both names on both sides."""
        if path not in self.tree(side).entries and (file := self.file(path)):
            path = file.path_on(side)
        self.load([path], side)
        return self._texts[side, path]

    def load(self, paths: Iterable[str], side: Side = Side.NEW) -> None:
        """Read many files in one go, ahead of calls to `lines`."""
        missing = [path for path in paths if (side, path) not in self._texts]
        contents = self.tree(side).read(missing)
        for path in missing:
            content = contents.get(path)
            self._texts[side, path] = None if content is None or is_binary(content) else self.decode(path, content)

    def decode(self, path: str, content: bytes) -> list[str]:
        """Lines end at a line feed and nowhere else, as they do for git."""
        text = self.redact(path, content.decode("utf-8-sig", "replace"))
        return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if content else []

    def search(self, pattern: str, glob: str = "", side: Side = Side.NEW, limit: int = 100) -> list[SearchMatch]:
        """Lines that match an extended regular expression."""
        return list(islice(self._matches(pattern, glob, side, limit), limit))

    def history(self, path: str, limit: int = 15) -> list[str]:
        """The latest commits that touched a path, one line each."""
        return self._log(f"-{limit}", "--format=%h %as %an: %s", self.head, "--", f":(literal){path or '.'}")

    def messages(self, limit: int = 30) -> list[str]:
        """The subjects of the change's own commits, oldest first."""
        return self._log(f"-{limit}", "--no-merges", "--reverse", "--format=%h %s", f"{self.base}..{self.head}")

    def origin(self, path: str, line: int, side: Side = Side.NEW) -> str | None:
        """The commit that last wrote a line, and its subject."""
        flags = ("--porcelain", "--ignore-revs-file=", f"-L{line},{line}")
        blame = self.git.text("blame", *flags, self.tree(side).commit, "--", path, ok=(0, 128))
        return self._log("-1", "--format=%h %s", blame.split()[0])[0] if blame else None

    @cached_property
    def _by_path(self) -> dict[str, FileDiff]:
        return {file.old_path: file for file in self.files if file.old_path} | {file.path: file for file in self.files}

    def _log(self, *args: str) -> list[str]:
        log = self.git.text("log", "--no-show-signature", "--no-color", *args)
        return self.redact("", log).split("\n") if log else []

    def _matches(self, pattern: str, glob: str, side: Side, limit: int) -> Iterator[SearchMatch]:
        commit = self.tree(side).commit
        flags = ("-I", "-n", "-z", "-E", "--no-color", "--no-column", f"--max-count={limit}", "-e", pattern)
        output = self.git.run("grep", *flags, commit, "--", *([glob] if glob else []), ok=(0, 1), deadline=20)
        hits: list[SearchMatch] = []
        position = 0
        while position < len(output) and len(hits) < 2 * limit:
            path_end = output.index(b"\0", position)
            number_end = output.index(b"\0", path_end + 1)
            line_end = output.index(b"\n", number_end)
            path = decode_path(output[position + len(commit) + 1 : path_end])
            raw = output[number_end + 1 : line_end].decode("utf-8-sig", "replace").removesuffix("\r")
            hits.append(SearchMatch(path, int(output[path_end + 1 : number_end]), raw))
            position = line_end + 1
        self.load({hit.path for hit in hits}, side)
        for hit in hits:
            # A line with a secret never matches: else a pattern could test guesses at it.
            # And git finds an empty line after a file's last.
            lines = self._texts[side, hit.path] or []
            if hit.line <= len(lines) and lines[hit.line - 1] == hit.text:
                yield hit
