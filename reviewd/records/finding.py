"""What models and machine checks say about a change, once code has checked it."""

from enum import StrEnum
from typing import Self

from reviewd.levels import Severity as Severity
from reviewd.records.base import Record
from reviewd.records.diff import Side
from reviewd.records.runs import Proof


class Basis(StrEnum):
    """What a finding rests on."""

    TRACED = "traced"
    """Every step was seen in the code."""
    ASSUMED = "assumed"
    """One step is an assumption about something outside the code, such as a library."""


class Grade(StrEnum):
    """The critic's judgment of whether a claim is true."""

    CONFIRMED = "confirmed"
    PLAUSIBLE = "plausible"
    REFUTED = "refuted"


class Evidence(Record):
    """A quote that code has found at this line."""

    path: str
    line: int
    side: Side = Side.NEW
    quote: str
    repo: str | None = None
    """Set for a quote from a related repository."""


class EmptySearch(Record):
    """A search that code has run at the head, and that matched no line."""

    pattern: str
    glob: str = ""


class Critique(Record):
    """The critic's reasons for a grade."""

    reason: str = ""
    evidence: list[Evidence] = []
    empty_searches: list[EmptySearch] = []


class SeverityChange(Record):
    """Why the critic changed a finding's severity."""

    before: Severity
    reason: str


class Statement(Record):
    """A finding as one pass worded it, before it was merged or corrected. Its line is that of its own round."""

    id: str = ""
    by: str
    path: str
    line: int
    side: Side = Side.NEW
    severity: Severity
    title: str
    body: str = ""
    fix: str = ""

    @classmethod
    def of(cls, finding: "Finding") -> Self:
        return cls(**{name: getattr(finding, name) for name in cls.model_fields})


class Suggestion(Record):
    """New text for all of a finding's lines. The person writes or confirms it, and the author can commit it."""

    replaces: list[str]
    """The lines as they were. Once they have changed, the suggestion is posted as plain code."""
    text: str
    """Empty to delete the lines."""


class Finding(Record):
    """One problem in a change, anchored on a line."""

    id: str
    """`F1`, `F2`, … from models and `P1`, `P2`, … from the person; stable within a change."""
    path: str
    """As in the round's `files`, also on the old side of a rename."""
    line: int
    end_line: int | None = None
    side: Side = Side.NEW
    quote: str
    severity: Severity
    title: str
    body: str = ""
    fix: str = ""
    suggestion: Suggestion | None = None
    rule: str | None = None
    evidence: list[Evidence] = []
    grade: Grade | None = None
    """None for what the critic has not graded: the person's own findings, and those set aside before it."""
    critique: Critique | None = None
    by: str = "reviewer"
    """`reviewer`, `critic`, `person`, or a specialist's name."""
    raised_by: str | None = None
    """The colleague who has already said this on the forge."""
    folded: bool = False
    """It is not worth sending, or is ranked past the first ten. It is posted only if the person keeps it."""
    not_worth_sending: bool = False
    """The critic holds it to be true, but not worth the author's time."""
    rests_on: Basis | None = None
    """None if its model did not say."""
    assumption: str = ""
    empty_searches: list[EmptySearch] = []
    proof: Proof | None = None
    also_found_by: list[str] = []
    """The other passes that found it without having seen this finding."""
    merged: list[Statement] = []
    """The findings that were merged into this one."""
    corrected_from: Statement | None = None
    """Its wording before the critic corrected a false part."""
    severity_change: SeverityChange | None = None
    claimed_severity: Severity | None = None
    """The highest severity that a model gave it, if that is above `severity`."""

    @property
    def highest_severity(self) -> Severity:
        return self.claimed_severity or self.severity


class SetAsideReason(StrEnum):
    UNVERIFIED = "unverified"
    REFUTED = "refuted"
    PRE_EXISTING = "pre_existing"
    WAIVED = "waived"
    DROPPED = "dropped"
    """It repeats a finding that the person dropped."""
    REPEATED = "repeated"
    """It repeats a finding of an earlier round that still stands."""
    OUTSIDE_DELTA = "outside_delta"
    """A re-review raised it on code that the author has not touched since."""


class SetAside(Finding):
    """A finding that is kept in the record, but is not put to the author."""

    reason: SetAsideReason
    detail: str
    introduced_by: str | None = None
    """For a pre-existing problem: the commit that brought it, and that commit's subject."""
    blamed_on_change: bool = False
    """For a pre-existing problem: the model that raised it put it down to the change, and the critic did not."""


class FitVerdict(StrEnum):
    YES = "fits"
    UNCLEAR = "unclear"
    NO = "drifts"


class Fit(Record):
    """Whether the change takes the system where it is meant to go."""

    verdict: FitVerdict
    reason: str
    evidence: list[Evidence] = []
    question: str = ""
    grade: Grade | None = None
    critique: Critique | None = None


class Verdict(StrEnum):
    FIXED = "fixed"
    OPEN = "open"
    WITHDRAWN = "withdrawn"
    NOT_CHECKED = "not_checked"


class AuthorReply(Record):
    """What was said on the forge about a finding. It is shown beside the verdict, and never decides it."""

    done: bool
    """The thread was resolved, or a reply says that the finding is dealt with."""
    author: str = ""
    text: str = ""


class EarlierFinding(Record):
    """A finding from an earlier round, judged against this round's code."""

    id: str
    verdict: Verdict
    finding: Finding
    """With its lines moved to this round's head."""
    raised_in: int
    reason: str = ""
    evidence: list[Evidence] = []
    grade: Grade | None = None
    critique: Critique | None = None
    claim: AuthorReply | None = None
    reopened: bool = False
    """It was fixed, and a later push lost the fix."""

    @property
    def standing(self) -> bool:
        """True unless it is fixed or withdrawn."""
        return self.verdict in (Verdict.OPEN, Verdict.NOT_CHECKED)

    @property
    def disputed(self) -> bool:
        """True if a reply or a resolved thread says that it is done, while the verdict is that it is open."""
        return self.verdict is Verdict.OPEN and self.claim is not None and self.claim.done


class Justification(Record):
    """The second review's answer to a risky signal."""

    justified: bool
    reason: str
    evidence: list[Evidence] = []


class Signal(Record):
    """What a fixed rule saw in the diff. No model can remove one."""

    check: str
    path: str | None
    """None for the title or the description."""
    line: int | None
    message: str
    risky: bool = False
    """It calls for a second, fresh review."""
    justification: Justification | None = None
