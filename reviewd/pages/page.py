"""All that a round's templates show, worked out once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from reviewd.pages.code import DiffRow, ShownExcerpt, ShownFile, dedented
from reviewd.pages.highlight import Highlighter
from reviewd.pages.order import reading_order
from reviewd.pages.pictures import PagePictures
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import FileDiff, Side, StoredCode
from reviewd.records.finding import EarlierFinding, Evidence, Finding
from reviewd.records.review import Review

OPEN_ROWS = 4000
"""Once this many rows are open, further files start closed."""
LONG_FILE = 1000
FINDING_ROWS = 16


class ShownConflict(NamedTuple):
    path: str
    before: ShownFile | None
    after: ShownFile | None


class ReviewPage:
    """`findings` replaces the record's standing findings: the inbox passes them in the person's words."""

    def __init__(self, review: Review, listing: StoredCode, findings: Sequence[Finding] | None = None) -> None:
        self.review = review
        self.summaries = {file.path: file for file in review.files}
        self.standing = review.standing if findings is None else findings
        worded = {finding.id: finding for finding in self.standing}
        self.earlier: list[EarlierFinding] = [
            each.but(finding=worded.get(each.id, each.finding)) for each in review.earlier
        ]
        self.findings = [each for each in self.standing if each.id not in {earlier.id for earlier in review.earlier}]
        self.set_aside = [each for each in review.set_aside if each.id not in worded]
        self.highlighter = Highlighter()
        self.since = ShownDiff(self, listing.since, review.since.map if review.since else ChangeMap(), "since")
        self.whole = ShownDiff(self, listing.files, review.map, "file")
        self.conflicts = [
            ShownConflict(each.path, self._patch(each.before, f"was{n}"), self._patch(each.after, f"now{n}"))
            for n, each in enumerate(listing.conflicts)
        ]
        self._excerpts = listing.excerpts
        self._listing = listing

    @cached_property
    def pictures(self) -> PagePictures:
        return PagePictures(self.review, self._listing, self.whole.file, self.since.file, self.highlighter)

    def code_of(self, finding: Finding) -> list[DiffRow]:
        """From the diff, else from an excerpt. If neither has its line, its quote is shown instead."""
        file = self.whole.file(finding.path)
        rows = file.around(finding.side, finding.line, finding.end_line or finding.line) if file else []
        if not rows and (shown := self.excerpt_at(finding.path, finding.line, finding.side)):
            rows = [row for row in shown.rows if finding.line - 2 <= row.line <= (finding.end_line or finding.line) + 2]
        return dedented(rows[:FINDING_ROWS])

    def link(self, path: str | None, line: int | None, side: Side = Side.NEW) -> str | None:
        """To a line of the diff; for no line, to its file."""
        if not (file := self.whole.file(path or "")):
            return None
        shown = file.at(side, line) if line else file
        return f"#{shown.anchor}" if shown else None

    def link_to(self, quoted: Evidence) -> str | None:
        return None if quoted.repo else self.link(quoted.path, quoted.line, quoted.side)

    def excerpt_at(self, path: str, line: int, side: Side = Side.NEW, repo: str | None = None) -> ShownExcerpt | None:
        holding = [
            each
            for each in self._excerpts
            if (each.repo, each.path, each.side) == (repo, path, side) and 0 <= line - each.start < len(each.lines)
        ]
        nearest = max(holding, key=lambda each: (each.start, len(each.lines)), default=None)
        return ShownExcerpt(nearest, f"excerpt{self._excerpts.index(nearest)}", self.highlighter) if nearest else None

    def _patch(self, diff: FileDiff | None, anchor: str) -> ShownFile | None:
        return ShownFile(diff, anchor, self.highlighter) if diff else None


class ShownDiff:
    """The whole change, or the author's edits since an earlier round: its files, in reading order."""

    def __init__(self, page: ReviewPage, diffs: Sequence[FileDiff], map: ChangeMap, prefix: str) -> None:
        self._page = page
        self._is_whole = prefix == "file"
        self._skipped = {file.path for file in page.review.files if file.skipped}
        by_path = {diff.path: (diff, f"{prefix}{index}") for index, diff in enumerate(diffs)}
        order = reading_order(by_path, map, page.review.flow, self._skipped)
        self.files = [ShownFile(*by_path[path], page.highlighter) for path in order]
        self._by_path = {each.diff.path_on(side): each for side in (Side.OLD, Side.NEW) for each in self.files}

    def file(self, path: str) -> ShownFile | None:
        return self._by_path.get(path)

    @cached_property
    def findings_at(self) -> dict[str, list[Finding]]:
        """By the anchor of the row under which they stand. The old side of a delta is not the one that they cite."""
        placed = defaultdict(list)
        for finding in self._page.standing:
            if (file := self.file(finding.path)) and (self._is_whole or finding.side is Side.NEW):
                row = file.at(finding.side, finding.end_line or finding.line) or file.at(finding.side, finding.line)
                if row or self._is_whole:
                    placed[(row or file).anchor].append(finding)
        return dict(placed)

    @cached_property
    def closed(self) -> set[str]:
        """The anchors of the files that start closed: those that would bury the rest, unless they have a finding."""
        flagged = {finding.path for finding in self._page.standing}
        closed, rows = set(), 0
        for file in self.files:
            buries = rows > OPEN_ROWS or (rows and len(file.rows) > LONG_FILE) or len(file.rows) > OPEN_ROWS
            if (buries or (file.diff.path in self._skipped and len(self.files) > 1)) and file.diff.path not in flagged:
                closed.add(file.anchor)
            else:
                rows += len(file.rows)
        return closed
