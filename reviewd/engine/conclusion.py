"""Turns a critiqued draft into the round's record. Code alone decides its coverage, status and recommendation."""

from collections.abc import Iterator, Sequence, Set

from reviewd.engine import ranking
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.records.change import Call
from reviewd.records.finding import FitVerdict, Grade, SetAside, SetAsideReason, Severity
from reviewd.records.review import FileSummary, GuidanceUsed, Pass, Review, ReviewStatus


def conclude(review: Review, report: DraftReview, passes: Sequence[Pass], readers: Set[str], brief: Brief) -> Review:
    """Fills in a round that so far has only its map. A file counts as reviewed once one of `readers` has seen it."""
    gaps = [*_gaps(passes, readers, brief), *report.gaps]
    review = review.but(
        status=ReviewStatus.PARTIAL if gaps else ReviewStatus.COMPLETE,
        gaps=gaps,
        notes=review.notes + brief.background.notes + report.notes,
        files=[_with_coverage(file, passes, readers, brief) for file in review.files],
        map=report.map,
        signals=report.signals,
        linked_issues=[issue.link for issue in brief.background.issues],
        failing_checks=[check.link for check in brief.background.failing_checks],
        purpose=report.purpose,
        captions=report.captions,
        chapters=report.chapters or review.chapters,
        flow=report.flow,
        steps=report.steps,
        fit=report.fit,
        findings=ranking.folded(report.findings),
        earlier=report.earlier,
        set_aside=[*report.set_aside, *(brief.revisit.dropped if brief.revisit else ())],
        passes=list(passes),
        guidance=[GuidanceUsed(name=document.name, digest=document.digest) for document in brief.guidance.everything],
    )
    call, rationale = recommend(review)
    against = report.case_against_merging if call is Call.APPROVE else report.case_for_merging
    return review.but(recommendation=call, rationale=rationale, case_against=against)


def recommend(review: Review) -> tuple[Call, str]:
    """Returns the recommended call, and the reason for it."""
    if blocking := [finding.id for finding in review.standing if finding.severity is Severity.BLOCKING]:
        return Call.REQUEST_CHANGES, f"Blocking: {', '.join(blocking)}."
    if doubts := [*_doubts_about_findings(review), *_other_doubts(review)]:
        return Call.COMMENT, f"Nothing is shown to block, but {'; '.join(doubts)}."
    raised = [*review.standing, *review.set_aside]
    if any(finding.highest_severity is not Severity.SUGGESTION for finding in raised):
        return Call.APPROVE, "Nothing above a suggestion stands against this change."
    return Call.APPROVE, "Neither model found anything above a suggestion."


def _doubts_about_findings(review: Review) -> Iterator[str]:
    if warnings := [finding.id for finding in review.standing if finding.severity is Severity.WARNING]:
        yield f"there are warnings ({', '.join(warnings)})"
    if lowered := [finding.id for finding in review.standing if finding.highest_severity is Severity.BLOCKING]:
        yield f"a model held {', '.join(lowered)} to be blocking, and that was not refuted"
    if unsettled := [finding.id for finding in review.set_aside if _is_unsettled(finding)]:
        yield f"some findings were set aside without being refuted ({', '.join(unsettled)})"


def _is_unsettled(finding: SetAside) -> bool:
    if finding.reason is SetAsideReason.UNVERIFIED:
        return True
    # The person's own dropping of a finding settles it, as a refutation does.
    is_settled = finding.reason in (SetAsideReason.REFUTED, SetAsideReason.DROPPED)
    if is_settled or finding.highest_severity is not Severity.BLOCKING:
        return False
    # If the model that raised it calls it pre-existing, it does not hold that it blocks this change.
    return finding.reason is not SetAsideReason.PRE_EXISTING or finding.blamed_on_change


def _other_doubts(review: Review) -> Iterator[str]:
    if review.status is not ReviewStatus.COMPLETE:
        yield "the review is partial"
    if all(file.skipped for file in review.files):
        yield "no file was reviewed"
    if review.fit and review.fit.verdict is not FitVerdict.UNCLEAR:
        drifts = review.fit.verdict is FitVerdict.NO
        is_refuted = review.fit.grade is Grade.REFUTED
        if drifts != is_refuted:
            yield "the change may not fit the system's direction"
    unjustified = [signal for signal in review.signals if not (signal.justification and signal.justification.justified)]
    if checks := sorted({signal.check for signal in unjustified}):
        yield f"machine checks are unanswered ({', '.join(checks)})"
    if review.runs and (review.runs.broken or review.runs.newly_failing_checks):
        yield "tests or checks fail with this change"
    if review.failing_checks:
        # The models are told not to repeat what CI says, so their silence about it must not read as approval.
        yield "CI was failing when it was reviewed"


def _with_coverage(file: FileSummary, passes: Sequence[Pass], readers: Set[str], brief: Brief) -> FileSummary:
    if file.skipped:
        return file
    if file.path not in brief.diffs:
        assert brief.revisit
        return file.but(shown_to=brief.revisit.shown_to.get(file.path, []))
    shown_to = [record.role for record in passes if file.path in record.shown]
    if not readers.isdisjoint(shown_to):
        return file.but(shown_to=shown_to)
    is_legible = brief.diffs[file.path].is_legible
    why = "it did not fit, and the reviewer did not open it" if is_legible else "it has lines too long to show"
    return file.but(shown_to=shown_to, skipped=why, missed=True)


def _gaps(passes: Sequence[Pass], readers: Set[str], brief: Brief) -> Iterator[str]:
    for record in passes:
        if record.error:
            yield f"The {record.role} pass failed. {record.error}"
        elif record.cut_short:
            yield f"The {record.role} pass ran out of budget or context, and submitted what it had."
        for tool, error in record.broken_tools.items():
            yield f"The {record.role} pass had to do without its `{tool}` tool. {error}"
    shown = {path for record in passes if record.role in readers for path in record.shown}
    if unread := brief.diffs.keys() - shown:
        yield f"{len(unread)} of {len(brief.diffs)} files were not reviewed in full. Coverage lists them."
