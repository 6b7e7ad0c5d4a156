"""The critic's pass: it records its own view, and only then is shown the draft, in the same conversation."""

from collections.abc import Mapping

from reviewd.agents.interface import CannotResume
from reviewd.engine import grading, prompts, ranking, verdicts
from reviewd.engine.answers import CRITIQUE, OWN_VIEW, SubmittedCritique
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.grading import CheckedGrade
from reviewd.engine.passes import PassSession
from reviewd.engine.verify import SubmissionError, VerifiedFindings, verify
from reviewd.errors import Cause, Failure
from reviewd.records.decision import FIT
from reviewd.records.finding import Finding, Grade, SetAside, SetAsideReason

ROLE = "critic"
GRADING_SHARE = 0.1
"""Of the round's cap. It is held back while the critic forms its own view, so that it can still grade the draft."""

Grades = Mapping[str, CheckedGrade]


def critique(draft: DraftReview, session: PassSession, brief: Brief) -> DraftReview:
    """Returns the draft with the critic's grades, corrections and findings."""
    own, notes = _ask_own_view(session, brief)
    answer = _ask_grades(draft, own, session, brief)
    grades = grading.check_grades(answer.grades, brief)
    added = verify(answer.findings, ROLE, brief)
    if second := session.correct(_grading_errors(draft, grades) + added.errors, CRITIQUE):
        grades |= grading.check_grades(second.grades, brief)
        added = added.corrected(verify(second.findings, ROLE, brief))
    own = _without_resubmitted(own, added)
    report, only_own = _with_own_view_matched(draft, own.findings, grades)
    report = _with_grades(report, grades, brief)
    report = _with_critics_findings(report, only_own, own.set_aside, added, grades, brief)
    return _with_repeats_merged(report, grades).but(
        case_for_merging=answer.case_for_merging,
        case_against_merging=answer.case_against_merging,
        notes=report.notes + notes,
    )


def _system_prompt(brief: Brief) -> str:
    guidance = brief.guidance
    documents = [document for document in guidance.everything if document is not guidance.direction]
    return prompts.render("critic_system", guidance=guidance, documents=documents)


def _ask_own_view(session: PassSession, brief: Brief) -> tuple[VerifiedFindings, list[str]]:
    """Returns the critic's own findings, as V1, V2 and so on, and a note if it could give none."""
    prompt = prompts.render("own_view", brief=brief, packed=session.pack(brief.diffs.values()))
    try:
        with session.meter.holding_back(GRADING_SHARE):
            answer = session.ask(_system_prompt(brief), prompt, OWN_VIEW, later=[CRITIQUE])
    except Failure as failure:
        if failure.cause not in (Cause.NO_ANSWER, Cause.TOO_LARGE):
            raise
        return VerifiedFindings(), [f"The critic recorded no view of its own before the draft. {failure.message}"]
    own = verify(answer.findings, ROLE, brief)
    own.findings = ranking.with_ids(own.findings, ranking.ids_from(1, prefix="V"))
    return own, []


def _ask_grades(draft: DraftReview, own: VerifiedFindings, session: PassSession, brief: Brief) -> SubmittedCritique:
    """If the conversation cannot go on, the critic starts a new one with the change, its own view and the draft."""
    due_ids = {earlier.id for earlier in verdicts.due(brief)}

    def ask() -> SubmittedCritique:
        prompt = prompts.render(
            "critique",
            brief=brief,
            report=draft,
            own=own,
            packed=None if session.conversation else session.pack(brief.diffs.values()),
            verdicts=[earlier for earlier in draft.earlier if earlier.id in due_ids or earlier.reopened],
            old=[finding for finding in draft.set_aside if finding.reason is SetAsideReason.PRE_EXISTING],
        )
        return session.ask(_system_prompt(brief), prompt, CRITIQUE, about=draft.model_dump_json(exclude={"map"}))

    try:
        return ask()
    except CannotResume:
        session.conversation = None
        return ask()


def _grading_errors(draft: DraftReview, grades: Grades) -> list[SubmissionError]:
    errors = [SubmissionError(finding.id, "It has no grade.") for finding in draft.findings if finding.id not in grades]
    return errors + [SubmissionError(id, grade.problem) for id, grade in grades.items() if grade.problem]


def _without_resubmitted(own: VerifiedFindings, added: VerifiedFindings) -> VerifiedFindings:
    """Leaves out the flawed findings of the own view that the critique has submitted again."""
    resubmitted = {finding.title for finding in (*added.findings, *added.set_aside)}
    replaced = [finding for finding in own.flawed if finding.title in resubmitted]
    return VerifiedFindings(
        [finding for finding in own.findings if finding.but(id="") not in replaced],
        [finding for finding in own.set_aside if finding not in replaced],
    )


def _with_own_view_matched(draft: DraftReview, own: list[Finding], grades: Grades) -> tuple[DraftReview, list[Finding]]:
    """Merges each of the critic's own findings into the draft's that make its point. Also returns those left over."""
    matched_ids = set()
    findings = []
    for finding in draft.findings:
        named = grades[finding.id].claim.same_as_own if finding.id in grades else None
        for candidate in own:
            if ranking.same_point(finding, candidate) or (candidate.id == named and _share_a_file(finding, candidate)):
                matched_ids.add(candidate.id)
                finding = ranking.absorb(finding, candidate.but(id=""), independent=True)
        findings.append(finding)
    return draft.but(findings=findings), [finding for finding in own if finding.id not in matched_ids]


def _share_a_file(one: Finding, other: Finding) -> bool:
    ours = {one.path, *(quote.path for quote in one.evidence)}
    return not ours.isdisjoint({other.path, *(quote.path for quote in other.evidence)})


def _with_grades(report: DraftReview, grades: Grades, brief: Brief) -> DraftReview:
    graded = [grading.graded_finding(finding, grades.get(finding.id), brief) for finding in report.findings]
    old_problems = [grading.graded_old_problem(finding, grades.get(finding.id)) for finding in report.set_aside]
    fit = report.fit
    if fit and FIT in grades:
        fit = fit.but(grade=grades[FIT].grade, critique=grades[FIT].critique)
    steps = [
        step.but(grade=grades[step.id].grade, critique=grades[step.id].critique) if step.id in grades else step
        for step in report.steps
    ]
    ungraded = [finding.id for finding in report.findings if finding.id not in grades]
    gaps = [f"The critic did not grade {', '.join(ungraded)}."] if ungraded else []
    return report.but(
        findings=[finding for finding in graded if not isinstance(finding, SetAside)],
        set_aside=[finding for finding in graded if isinstance(finding, SetAside)] + old_problems,
        earlier=[grading.graded_verdict(earlier, grades.get(earlier.id)) for earlier in report.earlier],
        fit=fit,
        steps=steps,
        gaps=report.gaps + gaps,
    )


def _with_critics_findings(
    report: DraftReview,
    only_own: list[Finding],
    own_set_aside: list[SetAside],
    added: VerifiedFindings,
    grades: Grades,
    brief: Brief,
) -> DraftReview:
    """Adds what only the critic found. No other model has graded these, so they are plausible at best."""
    # The critic may have withdrawn or reweighed a finding of its own after reading the draft.
    reconsidered = [
        grading.graded_finding(finding, grades[finding.id], brief) if finding.id in grades else finding
        for finding in only_own
    ]
    unnamed = [finding.but(id="") for finding in reconsidered]
    raised = VerifiedFindings([*unnamed, *added.findings], [*own_set_aside, *added.set_aside])
    raised = verdicts.without_repeats(raised, report.earlier, brief)
    findings = list(report.findings)
    new = []
    for finding in ranking.merged(raised.findings):
        index = next((index for index, other in enumerate(findings) if ranking.same_point(finding, other)), None)
        if index is None:
            new.append(finding.but(grade=Grade.PLAUSIBLE))
        else:
            findings[index] = ranking.absorb(findings[index], finding, independent=False)
    ids = ranking.ids_from(brief.first_id + len(report.findings) + len(report.set_aside))
    return report.but(
        findings=findings + ranking.with_ids(new, ids),
        set_aside=report.set_aside + ranking.with_ids(ranking.merged(raised.set_aside), ids),
    )


def _with_repeats_merged(report: DraftReview, grades: Grades) -> DraftReview:
    """Merges the findings that the critic says share a point or a fix, but never into one that would hide them."""
    kept = {finding.id: finding for finding in report.findings}
    for id in reversed(list(kept)):
        finding = kept[id]
        first = kept.get(grades[id].claim.repeats) if id in grades and finding.by != ROLE else None
        if not first or first.id == id:
            continue
        would_lower_it = first.severity.rank > finding.severity.rank
        would_fold_it = first.not_worth_sending and not finding.not_worth_sending
        if not (would_lower_it or would_fold_it):
            kept[first.id] = ranking.absorb(first, kept.pop(id), independent=False)
    return report.but(findings=list(kept.values()))
