"""What models and machine checks say about a change, once code has checked it."""

from enum import StrEnum

from reviewd.levels import Severity as Severity
from reviewd.records.base import Record
from reviewd.records.diff import Side


class Grade(StrEnum):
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


class Critique(Record):
    """The critic's reasons for a grade."""

    reason: str = ""
    evidence: list[Evidence] = []


class Finding(Record):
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
    """Ranked past the first ten."""


class SetAsideReason(StrEnum):
    UNVERIFIED = "unverified"
    REFUTED = "refuted"
    PRE_EXISTING = "pre_existing"
    WAIVED = "waived"
    DROPPED = "dropped"
    """It repeats a finding that the person dropped."""
    OUTSIDE_DELTA = "outside_delta"
    """A re-review raised it on code that the author has not touched since."""


class SetAside(Finding):
    reason: SetAsideReason
    detail: str
    introduced_by: str | None = None
    """For a pre-existing problem: the commit that brought it, and that commit's subject."""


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
        return self.verdict in (Verdict.OPEN, Verdict.NOT_CHECKED)

    @property
    def disputed(self) -> bool:
        """The forge says done, and the code does not."""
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
