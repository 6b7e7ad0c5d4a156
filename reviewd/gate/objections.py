"""The reasons for which the gate rejects a reviewed commit."""

from collections.abc import Iterator

from reviewd.records.finding import SetAsideReason, Severity
from reviewd.records.review import ReviewStatus
from reviewd.records.state import ReviewState
from reviewd.signals import SignalName, history, paths

_NOT_REFUTED = (SetAsideReason.UNVERIFIED, SetAsideReason.OUTSIDE_DELTA)


def objections(state: ReviewState) -> Iterator[str]:
    """Yields each reason to reject the round's head. There is none if it may be merged."""
    review = state.review
    if review.status is not ReviewStatus.COMPLETE:
        yield f"The review is partial. {' '.join(review.gaps)}"
    yield from blocking_findings(state)
    yield from paths.unread_source(review)
    for signal in review.signals:
        if history.is_removed_secret(signal):
            yield f"{signal.path}: {signal.message}"
        elif signal.check == SignalName.SECRET:
            yield f"{signal.path or 'A commit message'} holds a secret."


def blocking_findings(state: ReviewState) -> Iterator[str]:
    """Yields a reason for each blocking finding that was neither refuted nor dropped."""
    for finding in state.findings:
        if finding.severity is Severity.BLOCKING:
            yield f"{finding.id} blocks, at {finding.path}:{finding.line}."
    for finding in state.review.set_aside:
        is_unsettled = finding.reason in _NOT_REFUTED and not state.is_dropped(finding.id)
        if is_unsettled and finding.severity is Severity.BLOCKING:
            yield f"{finding.id} would block, and was set aside without being refuted."
