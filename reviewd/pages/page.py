"""Everything that a round's templates show."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Sized
from functools import cached_property

from reviewd.git.workspace import Workspace
from reviewd.pages.code import DiffRow, ShownExcerpt, ShownFile, dedented
from reviewd.pages.diffs import RoundDiffs, ShownDiff
from reviewd.pages.forge_links import line_address_pattern
from reviewd.pages.limits import INBOX_LIMITS, OFFLINE_LIMITS, PageLimits
from reviewd.pages.pictures import PagePictures
from reviewd.pages.sources import EmbeddedSource, embed_sources
from reviewd.records.diff import FileStatus, Side, StoredCode
from reviewd.records.finding import EarlierFinding, Evidence, Finding, Fit
from reviewd.records.review import Review

LONG_FILE_ROWS = 1_000
"""A file with more rows starts closed, unless it has a finding or is the only one."""
FINDING_ROWS = 16
ROW_BYTES = 130
"""About how much markup a row of a diff has."""
MAX_LOOKED_UP_FILES = 30
"""How many unchanged files with a definition or a caller are embedded in a page that is a file."""


class ReviewPage:
    """One round's page. The templates get it as `page`.

    The inbox passes the `RoundDiffs` that it has kept, and the standing `findings` in the person's words. A page that
    is a file embeds whole files from `workspace`.
    """

    def __init__(
        self,
        review: Review,
        code: StoredCode | RoundDiffs,
        findings: Sequence[Finding] | None = None,
        *,
        workspace: Workspace | None = None,
        limits: PageLimits = OFFLINE_LIMITS,
    ) -> None:
        self.diffs = code if isinstance(code, RoundDiffs) else RoundDiffs(review, code)
        self.review = review = review.but(since=self.diffs.review.since)
        self.whole = self.diffs.whole
        self.since = self.diffs.since
        self.limits = INBOX_LIMITS if self.diffs.address else limits
        self.summaries = {file.path: file for file in review.files}
        self.forge_pattern = line_address_pattern(review.change)
        self.highlighter = self.diffs.highlighter()
        self._workspace = workspace

        self.standing = review.standing if findings is None else findings
        standing_by_id = {finding.id: finding for finding in self.standing}
        earlier_ids = {earlier.id for earlier in review.earlier}
        self.earlier: list[EarlierFinding] = [
            earlier.but(finding=standing_by_id.get(earlier.id, earlier.finding)) for earlier in review.earlier
        ]
        self.findings = [finding for finding in self.standing if finding.id not in earlier_ids]
        self.set_aside = [finding for finding in review.set_aside if finding.id not in standing_by_id]

    @property
    def pictures(self) -> PagePictures:
        return self.diffs.pictures

    def code_of(self, finding: Finding) -> list[DiffRow]:
        """Returns a finding's lines from the diff, or else from an excerpt. If neither has them, it returns none."""
        last = finding.end_line or finding.line
        file = self.whole.file(finding.path)
        rows = file.around(finding.side, finding.line, last) if file else []
        if not rows:
            rows = [row for row in self._excerpt_rows(finding) if finding.line - 2 <= row.line <= last + 2]
        return dedented(rows[:FINDING_ROWS])

    def link(self, path: str | None, line: int | None, side: Side = Side.NEW) -> str | None:
        """Returns the address of a line of the diff or, without a line, of its file. None if the page lacks it."""
        file = self.whole.file(path or "")
        if not file or file.anchor not in self._listed:
            return None
        if not line:
            return f"#{file.anchor}"
        row = file.at(side, line)
        return f"#{row.anchor}" if row else None

    def link_to(self, quoted: Evidence) -> str | None:
        return None if quoted.repo else self.link(quoted.path, quoted.line, quoted.side)

    def findings_in(self, diff: ShownDiff, file: ShownFile) -> list[Finding]:
        """Returns a file's findings. The old side of the edits since a round is not the side that findings cite."""
        findings = self._findings_by_file.get(file.diff.path, [])
        return [finding for finding in findings if diff.is_whole or finding.side is Side.NEW]

    def starts_open(self, diff: ShownDiff, file: ShownFile) -> bool:
        """A file starts closed if it is long, needs no review or has only repeated edits, unless it has a finding."""
        if file.diff.path in self._findings_by_file or len(diff.files) == 1:
            return True
        summary = self.summaries.get(file.diff.path)
        is_skipped = summary is not None and summary.skipped is not None and not summary.missed
        return not (is_skipped or file.row_count > LONG_FILE_ROWS or diff.savings(file).note)

    def listed(self, files: Sequence[ShownFile]) -> list[ShownFile]:
        """Returns those of the files that the page has room to name."""
        return [file for file in files if file.anchor in self._listed]

    def has_rows(self, file: ShownFile) -> bool:
        """Whether a file's rows are in the page's HTML. The inbox loads the others, and a file leaves them out."""
        return file.anchor in self._with_rows

    def left_out(self, diff: ShownDiff) -> list[ShownFile]:
        """Returns the files whose diff a page that is a file has no room for."""
        return [] if self.diffs.address else [file for file in diff.files if not self.has_rows(file)]

    def surplus(self, items: Sized) -> int:
        """Returns how many entries of a list the page has no room for."""
        return max(len(items) - self.limits.items, 0)

    @cached_property
    def sources(self) -> list[EmbeddedSource]:
        if not self._workspace:
            return []
        return embed_sources(self._workspace, self._wanted_sources(), self.limits.source_bytes)

    @cached_property
    def _findings_by_file(self) -> dict[str, list[Finding]]:
        """By the file's name at the head."""
        by_file = defaultdict(list)
        for finding in self.standing:
            file = self.whole.file(finding.path)
            by_file[file.diff.path if file else finding.path].append(finding)
        return dict(by_file)

    @cached_property
    def _by_importance(self) -> list[ShownFile]:
        """The files with findings, and then the others in the order of the page."""
        files = [*self.since.files, *self.whole.files]
        return sorted(files, key=lambda file: file.diff.path not in self._findings_by_file)

    @cached_property
    def _listed(self) -> set[str]:
        return {file.anchor for file in self._by_importance[: self.limits.files]}

    @cached_property
    def _with_rows(self) -> set[str]:
        patches = [file for conflict in self.diffs.conflicts for file in (conflict.before, conflict.after) if file]
        # The inbox does not load the patches of a conflict later, so it always has them.
        anchors = {file.anchor for file in patches} if self.diffs.address else set()
        room = self.limits.diff_bytes
        for file in (*self.listed(self._by_importance), *patches):
            size = ROW_BYTES * file.row_count
            if size <= room:
                size += sum(len(line.text) for line in file.diff.lines())
            if size <= room:
                room -= size
                anchors.add(file.anchor)
        return anchors

    def _wanted_sources(self) -> Iterator[tuple[str, Side]]:
        """Yields the files to embed, the most useful first."""
        fit = self.review.fit
        for finding in self.standing:
            yield finding.path, finding.side
        claims: list[Finding | EarlierFinding | Fit] = [*self.standing, *self.earlier, *([fit] if fit else [])]
        for cited in claims:
            quotes = [*cited.evidence, *(cited.critique.evidence if cited.critique else ())]
            yield from ((quote.path, quote.side) for quote in quotes if not quote.repo)
        shown = [file.diff for file in self._by_importance if self.has_rows(file)]
        yield from ((diff.path, Side.NEW) for diff in shown if diff.status is not FileStatus.ADDED)
        yield from ((place.path, Side.NEW) for place in self.review.left_behind if not place.repo)
        looked_up = dict.fromkeys(path for diff in shown for path in self.diffs.lookups.paths_from(diff.path))
        yield from ((path, Side.NEW) for path in list(looked_up)[:MAX_LOOKED_UP_FILES])

    def _excerpt_rows(self, finding: Finding) -> list[DiffRow]:
        """Returns the rows of the stored excerpt that has a finding's line and starts nearest to it."""
        with_line = [
            excerpt
            for excerpt in self.diffs.listing.excerpts
            if (excerpt.repo, excerpt.path, excerpt.side) == (None, finding.path, finding.side)
            and 0 <= finding.line - excerpt.start < len(excerpt.lines)
        ]
        nearest = max(with_line, key=lambda excerpt: (excerpt.start, len(excerpt.lines)), default=None)
        return ShownExcerpt(nearest, "", self.highlighter).rows if nearest else []
