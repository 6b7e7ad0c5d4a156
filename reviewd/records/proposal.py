"""What reflection learns from, and what it proposes for the guidance."""

from datetime import datetime
from enum import StrEnum

from reviewd.records.base import Record
from reviewd.records.decision import DropReason
from reviewd.records.finding import Severity


class Wording(Record):
    """A finding's severity and text, without its quotes, which the change's author wrote."""

    severity: Severity
    title: str
    body: str = ""
    fix: str = ""


class PersonResponse(StrEnum):
    """The person's final response to a finding or a recommendation."""

    KEPT = "kept"
    DROPPED = "dropped"
    DOWNGRADED = "downgraded"
    UPGRADED = "upgraded"
    EDITED = "edited"
    ADDED = "added"
    RESTORED = "restored"
    STRICTER_CALL = "stricter_call"
    LAXER_CALL = "laxer_call"

    @property
    def quiets(self) -> bool:
        """Whether the response is more lenient than the review was."""
        return self in (PersonResponse.DROPPED, PersonResponse.DOWNGRADED, PersonResponse.LAXER_CALL)


class DecisionCase(Record):
    """The net effect of the person's decisions on one finding or call. All but a kept finding are corrections."""

    key: str
    label: str
    repo: str
    round: int
    at: datetime
    subject: str
    """A finding's id, `fit`, or `call-<round>`."""
    response: PersonResponse
    title: str
    path: str = ""
    rule: str | None = None
    by: str = ""
    before: Wording | None = None
    after: Wording | None = None
    reason: DropReason | None = None
    note: str = ""
    """The person's own words."""

    @property
    def id(self) -> str:
        return f"{self.key} {self.subject} {self.response}"


class ProposalKind(StrEnum):
    """What a proposal would do to the guidance."""

    ADD = "add"
    REWORD = "reword"
    REMOVE = "remove"
    SHARE = "share"
    """A paragraph for the repository's own writing guide. reviewd writes it nowhere."""


class ProposalState(StrEnum):
    """Where a proposal is between reflection and the person's answer."""

    WAITING = "waiting"
    APPLIED = "applied"
    """Applied without asking. It is shown until the person approves or rejects it."""
    APPROVED = "approved"
    REJECTED = "rejected"
    REFUSED = "refused"
    """Code or the critic refused it. It is stored only to be listed, and cannot be approved."""


class Proposal(Record):
    """A change to the guidance that reflection suggests, with its evidence."""

    format: int = 1
    id: str
    at: datetime
    kind: ProposalKind
    state: ProposalState = ProposalState.WAITING
    title: str
    text: str = ""
    """The lesson, the rule's new wording, or the paragraph."""
    reason: str = ""
    """What the evidence has in common."""
    why: str = ""
    """Why it waits, or why it was refused."""
    critique: str = ""
    repo: str | None = None
    """Set if all the evidence is from one repository."""
    paths: list[str] = []
    rule: str | None = None
    """The citation of what is to be reworded or removed."""
    file: str | None = None
    version: str | None = None
    """The version of `file` when this was proposed."""
    evidence: list[DecisionCase] = []
    affected: list[DecisionCase] = []
    """Past findings that it would have affected, with those that the person kept first."""
    edit: str | None = None
    """The id of the edit that applied it, in the guidance's history."""

    @property
    def open(self) -> bool:
        return self.state in (ProposalState.WAITING, ProposalState.APPLIED)
