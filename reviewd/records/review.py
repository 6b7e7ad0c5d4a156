"""The record of one round: `review.json`."""

from datetime import datetime
from enum import StrEnum

from reviewd.levels import Depth as Depth
from reviewd.records.background import ForgeLink
from reviewd.records.base import Record
from reviewd.records.change import Call, Change
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import Contract, LeftBehind, NotExamined
from reviewd.records.diff import FileStatus
from reviewd.records.finding import EarlierFinding, Finding, Fit, SetAside, Signal
from reviewd.records.runs import Runs
from reviewd.records.steps import LogicStep
from reviewd.records.usage import Model, Usage

FORMAT = 1


class ReviewStatus(StrEnum):
    COMPLETE = "complete"
    PARTIAL = "partial"
    MAP_ONLY = "map_only"
    FAILED = "failed"


class FileSummary(Record):
    path: str
    old_path: str | None = None
    status: FileStatus
    added: int = 0
    removed: int = 0
    fingerprint: str = ""
    skipped: str | None = None
    """Why the file was not reviewed."""
    missed: bool = False
    """It should have been reviewed, unlike a generated file, but no model that writes findings saw all of it."""
    has_generated_header: bool = False
    """It is new and says so, or a bundler made it. It is reviewed, but the pictures do not lead with it."""
    shown_to: list[str] = []
    """The passes that were really shown all of its diff."""
    owned: bool | None = None
    """Whether the file is in the person's part of the repository. None if their source sets no such part."""


class Pass(Record):
    """One model's part in a round."""

    role: str
    """`reviewer`, `critic`, `risk`, or a specialist's name."""
    model: Model
    usage: Usage = Usage()
    seconds: float = 0
    sent_chars: int = 0
    """How much text about this change the prompts newly sent."""
    shown: list[str] = []
    """The changed files whose whole diff it saw."""
    read: list[str] = []
    """The files that it opened with its tools."""
    cut_short: bool = False
    """It ran out of budget, and submitted what it had."""
    error: str | None = None
    broken_tools: dict[str, str] = {}
    """The error of each tool that kept failing."""


class Captions(Record):
    """The reviewer's sentence under each diagram."""

    where: str = ""
    touches: str = ""
    before_after: str = ""


class Chapter(Record):
    """Some of a change's files that belong together, in reading order."""

    title: str
    paths: list[str]


class Delta(Record):
    """What the author changed between an earlier round and this one."""

    round: int
    head: str
    """That round's head."""
    files: list[str]
    conflicted: list[str] = []
    now_included: list[str] = []
    """Files that a change of target brought in; not the author's edits."""
    lines: int = 0
    whole: str | None = None
    """Why the whole change was reviewed instead."""


class SinceLastRead(Record):
    """What changed since the round that the person last read."""

    delta: Delta
    map: ChangeMap
    files: list[FileSummary] = []
    contracts: list[Contract] = []
    not_examined: list[NotExamined] = []


class Overlap(Record):
    """Another change, open or lately merged, that meets this one."""

    key: str
    label: str
    title: str
    merged: bool
    detail: str
    """Completes a sentence that starts with the label: `also changes RefundService.issue`."""


class GuidanceUsed(Record):
    name: str
    digest: str


class Review(Record):
    format: int = FORMAT
    key: str
    round: int
    base: str
    head: str
    status: ReviewStatus
    gaps: list[str] = []
    """Why the status is not `complete`, and what to do about it."""
    notes: list[str] = []
    """What else the reader must know about how this round was made."""
    page: str = ""
    change: Change
    briefed_at: datetime | None = None
    """When the threads that the reviewer knows of were read."""
    finished_at: datetime
    depth: Depth = Depth.STANDARD
    same_family: bool = False
    carried_from: int | None = None
    """The round whose review this is: the author changed nothing, so no model was called."""
    superseded_by: str | None = None
    """A head that was pushed while this round ran."""

    files: list[FileSummary]
    map: ChangeMap
    chapters: list[Chapter] = []
    """Every changed path is in one. Empty in a round that was stored without them: pages then compute them."""
    contracts: list[Contract] = []
    left_behind: list[LeftBehind] = []
    not_examined: list[NotExamined] = []
    signals: list[Signal] = []
    runs: Runs | None = None
    """None unless something was run in the sandbox."""
    overlaps: list[Overlap] = []
    linked_issues: list[ForgeLink] = []
    """The issues that the change refers to, which the models were shown."""
    failing_checks: list[ForgeLink] = []
    """The CI checks that had failed on this head when it was reviewed."""
    delta: Delta | None = None
    since: SinceLastRead | None = None

    purpose: str = ""
    captions: Captions = Captions()
    flow: list[str] = []
    """The ids of the nodes on the path that the reviewer thinks matters most."""
    steps: list[LogicStep] = []
    """For a change in logic: the steps before it and then the steps after it, each in their order."""
    fit: Fit | None = None
    findings: list[Finding] = []
    """Those first raised in this round."""
    earlier: list[EarlierFinding] = []
    set_aside: list[SetAside] = []
    recommendation: Call | None = None
    rationale: str = ""
    case_against: str = ""
    talk_instead: bool = False
    """Three rounds have asked for changes: a conversation will do more than a fourth list."""

    passes: list[Pass] = []
    guidance: list[GuidanceUsed] = []

    @property
    def reviewed(self) -> bool:
        """Models have drafted and critiqued it."""
        return self.status in (ReviewStatus.COMPLETE, ReviewStatus.PARTIAL)

    @property
    def standing(self) -> list[Finding]:
        """Every finding that applies to this head: earlier ones that are not settled, then the new ones."""
        return [earlier.finding for earlier in self.earlier if earlier.standing] + self.findings

    @property
    def skipped_or_generated_paths(self) -> set[str]:
        return {file.path for file in self.files if file.skipped or file.has_generated_header}

    @property
    def usage(self) -> Usage:
        return sum((each.usage for each in self.passes), Usage())
