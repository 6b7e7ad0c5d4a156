"""The critic's pass. It grades with evidence; code decides what is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from reviewd.engine import prompts, quotes, ranking, verdicts
from reviewd.engine.answers import CRITIQUE, ClaimedGrade, SubmittedCritique
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.engine.verify import SubmissionError, VerifiedFindings, aside, pre_existing, verify
from reviewd.records.decision import FIT
from reviewd.records.diff import Side
from reviewd.records.finding import (
    Critique,
    EarlierFinding,
    Finding,
    Grade,
    SetAside,
    SetAsideReason,
    Severity,
    Verdict,
)

ROLE = "critic"


@dataclass(frozen=True)
class GradedClaim:
    claim: ClaimedGrade
    critique: Critique

    @property
    def grade(self) -> Grade:
        """An opinion without evidence settles nothing."""
        return self.claim.grade if self.critique.evidence else Grade.PLAUSIBLE


def critique(report: DraftReview, session: PassSession, brief: Brief) -> DraftReview:
    answer = _ask(report, session, brief)
    grades, added = _graded(answer.grades, brief), verify(answer.findings, ROLE, brief)
    if second := session.correct(_misses(report, grades) + added.misses, CRITIQUE):
        grades |= _graded(second.grades, brief)
        added = added.corrected(verify(second.findings, ROLE, brief))
    report = _without_twins(_with_additions(_with_grades(report, grades, brief), added, brief), grades)
    return report.but(case_for_merging=answer.case_for_merging, case_against_merging=answer.case_against_merging)


def _ask(report: DraftReview, session: PassSession, brief: Brief) -> SubmittedCritique:
    guidance, due = brief.guidance, {earlier.id for earlier in verdicts.due(brief)}
    documents = [document for document in guidance.everything if document is not guidance.direction]
    accused = {finding.path for finding in report.findings}
    prompt = prompts.render(
        "critique",
        brief=brief,
        report=report,
        packed=session.pack(sorted(brief.portions.values(), key=lambda portion: portion.path not in accused)),
        verdicts=[each for each in report.earlier if each.id in due or each.reopened],
        old=[each for each in report.set_aside if each.reason is SetAsideReason.PRE_EXISTING],
    )
    system = prompts.render("critic_system", guidance=guidance, documents=documents)
    return session.ask(system, prompt, CRITIQUE, about=report.model_dump_json(exclude={"map"}))


def _graded(claims: Iterable[ClaimedGrade], brief: Brief) -> dict[str, GradedClaim]:
    also = brief.delta.workspace if brief.delta else None
    return {
        claim.id: GradedClaim(
            claim, Critique(reason=claim.reason, evidence=quotes.checked(claim.evidence, brief, also))
        )
        for claim in claims
    }


def _misses(report: DraftReview, grades: Mapping[str, GradedClaim]) -> list[SubmissionError]:
    ungraded = [
        SubmissionError(finding.id, "It has no grade.") for finding in report.findings if finding.id not in grades
    ]
    misquoted = [name for name, each in grades.items() if each.claim.evidence and each.grade is not each.claim.grade]
    return ungraded + [
        SubmissionError(name, "None of the quotes for this grade is at the line given.") for name in misquoted
    ]


def _with_grades(report: DraftReview, grades: Mapping[str, GradedClaim], brief: Brief) -> DraftReview:
    findings = [_finding(each, grades.get(each.id), brief) for each in report.findings]
    ungraded = [each.id for each in report.findings if each.id not in grades]
    fit = report.fit
    if fit and FIT in grades:
        fit = fit.but(grade=grades[FIT].grade, critique=grades[FIT].critique)
    return report.but(
        findings=[each for each in findings if not isinstance(each, SetAside)],
        set_aside=[each for each in findings if isinstance(each, SetAside)]
        + [_old_problem(each, grades.get(each.id)) for each in report.set_aside],
        earlier=[_verdict(each, grades.get(each.id)) for each in report.earlier],
        fit=fit,
        gaps=report.gaps + [f"The critic did not grade {', '.join(ungraded)}."] * bool(ungraded),
    )


def _finding(finding: Finding, graded: GradedClaim | None, brief: Brief) -> Finding:
    if graded is None:
        return finding.but(grade=Grade.PLAUSIBLE, critique=Critique(reason="The critic did not grade it."))
    finding = finding.but(grade=graded.grade, critique=graded.critique)
    if graded.grade is Grade.REFUTED:
        return aside(finding, SetAsideReason.REFUTED, graded.claim.reason or "The critic refuted it.")
    if graded.claim.pre_existing and any(each.side is Side.OLD for each in graded.critique.evidence):
        return pre_existing(finding, graded.claim.reason or "The critic found it at the base too.", brief)
    return finding.but(rule=None, severity=Severity.SUGGESTION) if graded.claim.wrong_rule else finding


def _old_problem(finding: SetAside, graded: GradedClaim | None) -> SetAside:
    if graded is None or finding.reason is not SetAsideReason.PRE_EXISTING:
        return finding
    finding = finding.but(grade=graded.grade, critique=graded.critique)
    return aside(finding, SetAsideReason.REFUTED, graded.claim.reason) if graded.grade is Grade.REFUTED else finding


def _verdict(earlier: EarlierFinding, graded: GradedClaim | None) -> EarlierFinding:
    """A refuted verdict is reversed, and then rests on the critic's evidence."""
    if graded is None:
        return earlier
    if graded.grade is not Grade.REFUTED or earlier.verdict is Verdict.NOT_CHECKED:
        return earlier.but(grade=graded.grade, critique=graded.critique)
    # A fix that holds after all must stay a fix: a withdrawn finding is not judged again when its code is edited.
    closed = Verdict.FIXED if earlier.reopened else Verdict.WITHDRAWN
    return earlier.but(
        verdict=closed if earlier.verdict is Verdict.OPEN else Verdict.OPEN,
        reopened=False,
        reason=f"The reviewer judged it {earlier.verdict}, and the critic showed otherwise. {graded.claim.reason}",
        evidence=graded.critique.evidence,
        grade=Grade.PLAUSIBLE,
    )


def _with_additions(report: DraftReview, added: VerifiedFindings, brief: Brief) -> DraftReview:
    """Nobody has graded the critic's own findings, so they are plausible at best."""
    added = verdicts.without_repeats(added, report.earlier, brief)
    names = ranking.ids(brief.first_id + len(report.findings) + len(report.set_aside))
    new = [each for each in added.findings if not any(ranking.same_point(each, other) for other in report.findings)]
    findings = ranking.named((each.but(grade=Grade.PLAUSIBLE) for each in ranking.merged(new)), names)
    return report.but(
        findings=report.findings + findings,
        set_aside=report.set_aside + ranking.named(added.set_aside, names),
    )


def _without_twins(report: DraftReview, grades: Mapping[str, GradedClaim]) -> DraftReview:
    """Code cannot tell one point in two wordings. The critic can, but may only fold it into one that is as severe."""
    kept = {finding.id: finding for finding in report.findings}
    for finding in reversed(report.findings):
        first = kept.get(grades[finding.id].claim.repeats) if finding.id in grades else None
        if (
            first
            and first.id != finding.id
            and first.path == finding.path
            and first.severity.rank <= finding.severity.rank
        ):
            kept[first.id] = ranking.absorb(first, kept.pop(finding.id))
    return report.but(findings=list(kept.values()))
