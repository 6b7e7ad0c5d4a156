"""A round's diffs as a page shows them: in chapters, with moves and repeated edits marked.

Nothing here depends on what the person has decided, so the inbox keeps it between requests.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from reviewd.changemap.chapters import find_chapters
from reviewd.pages.code import ShownFile
from reviewd.pages.edits import Edit, mark_differences, pair_edited_lines, runs_of
from reviewd.pages.highlight import Highlighter
from reviewd.pages.lookups import SymbolLookups
from reviewd.pages.moved_code import mark_moves
from reviewd.pages.pictures import PagePictures
from reviewd.pages.repeated_edits import mark_repeats
from reviewd.records.diff import Conflict, FileDiff, Side, StoredCode
from reviewd.records.review import Chapter, Review

MAX_SEARCHED_ROWS = 100_000
"""Moves and repeated edits are looked for in this many rows of a diff, in reading order."""


class ShownChapter(NamedTuple):
    title: str
    anchor: str
    files: list[ShownFile]


class FileSavings(NamedTuple):
    """How much of a file's diff need not be read line by line."""

    note: str = ""
    """Set if all of its edits are repeated or moved."""
    spacing_lines: int = 0


class ShownConflict(NamedTuple):
    """The old and the new patch of a file, and how many edited lines only one of them has."""

    path: str
    before: ShownFile | None
    after: ShownFile | None
    differing_lines: int

    @property
    def first_difference(self) -> str | None:
        """The anchor of the first marked line, in the new patch if that has one."""
        rows = (row for file in (self.after, self.before) if file for row in file.rows)
        return next((row.anchor for row in rows if row.edit and row.edit.differs), None)


class ShownDiff:
    """The whole change, or the author's edits since an earlier round. Its files' anchors start with `prefix`."""

    def __init__(
        self,
        diffs: Sequence[FileDiff],
        chapters: Sequence[Chapter],
        prefix: str,
        highlighter: Callable[[], Highlighter],
    ) -> None:
        self.prefix = prefix
        self.is_whole = prefix == "file"
        unplaced = {diff.path: ShownFile(diff, f"{prefix}{index}", highlighter()) for index, diff in enumerate(diffs)}
        self.chapters: list[ShownChapter] = []
        for chapter in (*chapters, Chapter(title="Other files", paths=list(unplaced))):
            if files := [unplaced.pop(path) for path in chapter.paths if path in unplaced]:
                self.chapters.append(ShownChapter(chapter.title, f"{prefix}-chapter{len(self.chapters) + 1}", files))
        self.files = [file for chapter in self.chapters for file in chapter.files]
        self._by_path = {file.diff.path_on(side): file for side in (Side.OLD, Side.NEW) for file in self.files}

        searched = self._files_to_search()
        runs = [run for file in searched for run in runs_of(file.hunks)]
        self.moves = mark_moves(runs)
        for run in runs:
            pair_edited_lines(run)
        self.repeats = mark_repeats(runs)
        self._savings = {file.anchor: _savings_of(file) for file in searched}

    def file(self, path: str) -> ShownFile | None:
        """Returns a file by its new name or its old one."""
        return self._by_path.get(path)

    def savings(self, file: ShownFile) -> FileSavings:
        return self._savings.get(file.anchor, FileSavings())

    def short_name(self, file: ShownFile) -> str:
        """Returns a file's name, with its folder if another file has the same name."""
        parts = file.diff.path.split("/")
        return "/".join(parts[-2:]) if self._name_counts[parts[-1]] > 1 else parts[-1]

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(file.diff.path.rpartition("/")[2] for file in self.files)

    def _files_to_search(self) -> list[ShownFile]:
        searched = []
        room = MAX_SEARCHED_ROWS
        for file in self.files:
            if file.row_count <= room:
                room -= file.row_count
                searched.append(file)
        return searched


class RoundDiffs:
    """All diffs of one round's page.

    `address` is where the inbox serves the round, and empty for a page that is a file. `earlier_rounds` are those that
    it can be compared with there.
    """

    def __init__(self, review: Review, listing: StoredCode, address: str = "", earlier_rounds: Sequence[int] = ()):
        self.review = review
        self.listing = listing
        self.address = address
        self.earlier_rounds = earlier_rounds
        self._shared_highlighter = Highlighter()
        self._rendered: dict[tuple[object, ...], str] = {}
        skipped = {file.path for file in review.files if file.skipped}
        chapters = review.chapters or find_chapters(listing.files, review.map, skipped)
        self.whole = ShownDiff(listing.files, chapters, "file", self.highlighter)
        self.since = ShownDiff(listing.since, chapters, "since", self.highlighter)
        for place in review.runs.not_run if review.runs else ():
            for file in filter(None, (self.whole.file(place.path), self.since.file(place.path))):
                file.not_run.add(place.line)
        self.conflicts = [self._conflict(conflict, index) for index, conflict in enumerate(listing.conflicts)]
        self.lookups = SymbolLookups(review.map)

    def highlighter(self) -> Highlighter:
        """A page that is a file has one budget for highlighting. In the inbox, each file has its own."""
        return Highlighter() if self.address else self._shared_highlighter

    @cached_property
    def pictures(self) -> PagePictures:
        return PagePictures(self.review, self.listing, self.whole.file, self.since.file, self.highlighter())

    def render_once(self, name: str, macro: Callable[..., str], *arguments: object) -> str:
        """Calls a template's macro whose output depends on the round alone. The inbox keeps it between requests."""
        key = (name, *arguments)
        if not self.address or key not in self._rendered:
            self._rendered[key] = macro(*arguments)
        return self._rendered[key]

    def file_at(self, anchor: str) -> ShownFile | None:
        return self._by_anchor.get(anchor)

    @cached_property
    def _by_anchor(self) -> dict[str, ShownFile]:
        return {file.anchor: file for file in (*self.whole.files, *self.since.files)}

    def _conflict(self, conflict: Conflict, index: int) -> ShownConflict:
        before = ShownFile(conflict.before, f"was{index}", self.highlighter()) if conflict.before else None
        after = ShownFile(conflict.after, f"now{index}", self.highlighter()) if conflict.after else None
        differing_lines = mark_differences(before.hunks if before else (), after.hunks if after else ())
        return ShownConflict(conflict.path, before, after, differing_lines)


def _savings_of(file: ShownFile) -> FileSavings:
    edits: list[Edit] = [edit for run in runs_of(file.hunks) for edit in (*run.removed, *run.added)]
    spacing_lines = sum(edit.is_spacing for edit in edits) // 2
    filled = [edit for edit in edits if edit.text.strip()]
    note = ""
    if filled and all(edit.repeat and not edit.is_example for edit in filled):
        note = "repeated edits only"
    elif filled and all(edit.is_only_moved for edit in filled):
        note = "moved code only"
    return FileSavings(note, spacing_lines)
