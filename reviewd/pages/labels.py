"""The labels and notices of a round, which the page, Markdown and the terminal share."""

from enum import StrEnum

from reviewd.records.change import Call
from reviewd.records.finding import FitVerdict, Grade, SetAsideReason, Verdict
from reviewd.records.review import Review, ReviewStatus
from reviewd.records.usage import Usage

_LABELS: dict[StrEnum, str] = {
    ReviewStatus.MAP_ONLY: "Not reviewed",
    ReviewStatus.PARTIAL: "Only partly reviewed",
    ReviewStatus.FAILED: "The review failed",
    Grade.CONFIRMED: "Confirmed by the critic",
    Grade.PLAUSIBLE: "Plausible, not confirmed",
    Grade.REFUTED: "Refuted by the critic",
    FitVerdict.YES: "Fits",
    FitVerdict.NO: "Drifts",
    Verdict.OPEN: "Still open",
    SetAsideReason.UNVERIFIED: "Could not be verified",
    SetAsideReason.PRE_EXISTING: "Pre-existing",
    SetAsideReason.DROPPED: "Dropped before",
    SetAsideReason.OUTSIDE_DELTA: "Not in the new edits",
    Call.REQUEST_CHANGES: "Request changes",
}

TALK_INSTEAD = "Three rounds have asked for changes. A conversation about the approach will do more than a fourth list."


def label(state: StrEnum) -> str:
    """Returns the words that a reader sees for a state."""
    return _LABELS.get(state) or state.replace("_", " ").capitalize()


def cost(usage: Usage) -> str:
    if usage.usd is None:
        return "price unknown"
    return "under $0.01" if 0 < usage.usd < 0.005 else f"${usage.usd:,.2f}"


def notices(review: Review) -> list[str]:
    """Returns what the reader must know about how the round was made, besides its gaps."""
    sentences = []
    if review.superseded_by:
        sentences.append(
            f"Superseded: {review.superseded_by[:7]} was pushed while this round ran, and is not covered here."
        )
    if review.carried_from:
        sentences.append(
            f"Carried over from round {review.carried_from}: the author changed nothing, so no model was called."
        )
    if review.same_family:
        sentences.append("The reviewer and the critic are of the same model family, so they may share blind spots.")
    if review.delta and review.delta.whole:
        sentences.append(f"The whole change was reviewed again: {review.delta.whole}")
    unverified = sum(finding.reason is SetAsideReason.UNVERIFIED for finding in review.set_aside)
    if unverified and not review.standing:
        sentences.append(f"No finding stands, but this is no clean result: {unverified} did not match the code.")
    return sentences + review.notes
