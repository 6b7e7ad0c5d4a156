"""From a critiqued report to the record: coverage, status and recommendation. No model has a say in these."""

from collections.abc import Iterator, Sequence, Set

from reviewd.engine import ranking
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.records.change import Call
from reviewd.records.finding import FitVerdict, Grade, SetAsideReason, Severity
from reviewd.records.review import FileSummary, GuidanceUsed, Pass, Review, ReviewStatus


def conclude(review: Review, report: DraftReview, passes: Sequence[Pass], readers: Set[str], brief: Brief) -> Review:
    """Fill in a round that so far has only its map. A file counts as reviewed once one of `readers` has seen it."""
    files = [_covered(file, passes, readers, brief) for file in review.files]
    gaps = [*_gaps(passes, readers, brief), *report.gaps]
    review = review.but(
        status=ReviewStatus.PARTIAL if gaps else ReviewStatus.COMPLETE,
        gaps=gaps,
        notes=review.notes + report.notes,
        files=files,
        map=report.map,
        signals=report.signals,
        purpose=report.purpose,
        captions=report.captions,
        flow=report.flow,
        fit=report.fit,
        findings=ranking.folded(report.findings),
        earlier=report.earlier,
        set_aside=[*report.set_aside, *(brief.revisit.dropped if brief.revisit else ())],
        passes=list(passes),
        guidance=[GuidanceUsed(name=each.name, digest=each.digest) for each in brief.guidance.everything],
    )
    call, rationale = recommend(review)
    against = report.case_against_merging if call is Call.APPROVE else report.case_for_merging
    return review.but(recommendation=call, rationale=rationale, case_against=against)


def recommend(review: Review) -> tuple[Call, str]:
    if blocking := [finding.id for finding in review.standing if finding.severity is Severity.BLOCKING]:
        return Call.REQUEST_CHANGES, f"Blocking: {', '.join(blocking)}."
    if doubts := list(_doubts(review)):
        return Call.COMMENT, f"Nothing is shown to block, but {'; '.join(doubts)}."
    return Call.APPROVE, "Neither model found anything above a suggestion."


def _doubts(review: Review) -> Iterator[str]:
    if warnings := [finding.id for finding in review.standing if finding.severity is Severity.WARNING]:
        yield f"there are warnings ({', '.join(warnings)})"
    if review.status is not ReviewStatus.COMPLETE:
        yield "the review is partial"
    if all(file.skipped for file in review.files):
        yield "no file was reviewed"
    if review.fit and review.fit.verdict is not FitVerdict.UNCLEAR:
        drifts, refuted = review.fit.verdict is FitVerdict.NO, review.fit.grade is Grade.REFUTED
        if drifts != refuted:
            yield "the change may not fit the system's direction"
    if checks := {each.check for each in review.signals if not (each.justification and each.justification.justified)}:
        yield f"machine checks are unanswered ({', '.join(sorted(checks))})"
    unsettled = [
        each.id
        for each in review.set_aside
        if each.reason is SetAsideReason.UNVERIFIED
        or (each.reason is SetAsideReason.OUTSIDE_DELTA and each.severity is Severity.BLOCKING)
    ]
    if unsettled:
        yield f"some findings were set aside without being refuted ({', '.join(unsettled)})"


def _covered(file: FileSummary, passes: Sequence[Pass], readers: Set[str], brief: Brief) -> FileSummary:
    if file.skipped:
        return file
    if file.path not in brief.portions:
        assert brief.revisit
        return file.but(shown_to=brief.revisit.shown_to.get(file.path, []))
    shown_to = [each.role for each in passes if file.path in each.shown]
    if not readers.isdisjoint(shown_to):
        return file.but(shown_to=shown_to)
    legible = brief.portions[file.path].legible
    why = "it did not fit, and the reviewer did not open it" if legible else "it has lines too long to show"
    return file.but(shown_to=shown_to, skipped=why)


def _gaps(passes: Sequence[Pass], readers: Set[str], brief: Brief) -> Iterator[str]:
    for each in passes:
        if each.error:
            yield f"The {each.role} pass failed. {each.error}"
        elif each.cut_short:
            yield f"The {each.role} pass ran out of budget or context, and submitted what it had."
    if unread := brief.portions.keys() - {path for each in passes if each.role in readers for path in each.shown}:
        yield f"{len(unread)} of {len(brief.portions)} files were not reviewed in full. Coverage lists them."
