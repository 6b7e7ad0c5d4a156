"""Applies the critic's grades. Whether a finding is true, how much it matters and how certain it is are kept apart."""

from collections.abc import Iterable
from dataclasses import dataclass

from reviewd.engine import quotes, ranking
from reviewd.engine.answers import ClaimedGrade
from reviewd.engine.brief import Brief
from reviewd.engine.verify import aside, capped, pre_existing
from reviewd.guidance import cite
from reviewd.records.diff import Side
from reviewd.records.finding import (
    Basis,
    Critique,
    EarlierFinding,
    Finding,
    Grade,
    SetAside,
    SetAsideReason,
    Severity,
    SeverityChange,
    Statement,
    Verdict,
)


@dataclass(frozen=True)
class CheckedGrade:
    """One of the critic's grades, with the part of its evidence that code has confirmed."""

    claim: ClaimedGrade
    critique: Critique

    @property
    def grade(self) -> Grade:
        """Without evidence a grade is only plausible. A search that matches nothing can confirm, but not refute."""
        confirms_absence = self.claim.grade is Grade.CONFIRMED and self.critique.empty_searches
        return self.claim.grade if self.critique.evidence or confirms_absence else Grade.PLAUSIBLE

    @property
    def problem(self) -> str | None:
        """Says what the critic must correct for this grade to count in full."""
        claim = self.claim
        if self.grade is not claim.grade and claim.evidence:
            return "None of the quotes for this grade is at the line given."
        if self.grade is not claim.grade and claim.empty_searches:
            return "A search confirms only if it matches no line, and cannot refute. Quote the code."
        if claim.correction and not self.critique.evidence:
            return "A correction needs a quote that shows which part is false."
        return None


def check_grades(claims: Iterable[ClaimedGrade], brief: Brief) -> dict[str, CheckedGrade]:
    """Returns the grades by the id of what they grade."""
    delta_workspace = brief.delta.workspace if brief.delta else None
    grades = {}
    for claim in claims:
        evidence = quotes.checked(claim.evidence, brief, delta_workspace)
        searches, _ = quotes.checked_searches(claim.empty_searches, brief)
        grades[claim.id] = CheckedGrade(
            claim, Critique(reason=claim.reason, evidence=evidence, empty_searches=searches)
        )
    return grades


def graded_finding(finding: Finding, checked: CheckedGrade | None, brief: Brief) -> Finding:
    """Returns the finding as the critic has judged it, which may be a `SetAside`."""
    if checked is None:
        return finding.but(grade=Grade.PLAUSIBLE, critique=Critique(reason="The critic did not grade it."))
    claim = checked.claim
    finding = finding.but(grade=checked.grade, critique=checked.critique)
    if finding.proof and finding.proof.reproduced and claim.wrong_proof:
        refusal = f"The critic holds that it asserts the wrong thing. {claim.reason}".strip()
        finding = finding.but(proof=finding.proof.but(reproduced=False, refusal=refusal))
    if checked.grade is Grade.REFUTED:
        return aside(finding, SetAsideReason.REFUTED, claim.reason or "The critic refuted it.")
    if claim.pre_existing and any(quote.side is Side.OLD for quote in checked.critique.evidence):
        old_problem = pre_existing(finding, claim.reason or "The critic found it at the base too.", brief)
        return old_problem.but(blamed_on_change=True)
    if claim.assumption and claim.assumption.strip():
        # What the critic itself had to assume, it has not confirmed.
        finding = finding.but(rests_on=Basis.ASSUMED, assumption=claim.assumption, grade=Grade.PLAUSIBLE)
    finding = _with_rule_and_severity(_corrected(finding, checked), claim, brief)
    return finding.but(not_worth_sending=claim.not_worth_sending and finding.severity is not Severity.BLOCKING)


def graded_old_problem(finding: SetAside, checked: CheckedGrade | None) -> SetAside:
    """Applies a grade to a finding that the draft holds to be pre-existing."""
    if checked is None or finding.reason is not SetAsideReason.PRE_EXISTING:
        return finding
    finding = finding.but(grade=checked.grade, critique=checked.critique)
    return aside(finding, SetAsideReason.REFUTED, checked.claim.reason) if checked.grade is Grade.REFUTED else finding


def graded_verdict(earlier: EarlierFinding, checked: CheckedGrade | None) -> EarlierFinding:
    """Applies a grade to the verdict on an earlier finding. A refuted verdict is reversed, on the critic's evidence."""
    if checked is None:
        return earlier
    if checked.grade is not Grade.REFUTED or earlier.verdict is Verdict.NOT_CHECKED:
        return earlier.but(grade=checked.grade, critique=checked.critique)
    # A fix that holds after all must stay a fix: a withdrawn finding is not judged again when its code is edited.
    closed = Verdict.FIXED if earlier.reopened else Verdict.WITHDRAWN
    return earlier.but(
        verdict=closed if earlier.verdict is Verdict.OPEN else Verdict.OPEN,
        reopened=False,
        reason=f"The reviewer judged it {earlier.verdict}, and the critic showed otherwise. {checked.claim.reason}",
        evidence=checked.critique.evidence,
        grade=Grade.PLAUSIBLE,
    )


def _corrected(finding: Finding, checked: CheckedGrade) -> Finding:
    correction = checked.claim.correction
    if not correction or not checked.critique.evidence:
        return finding
    reworded = finding.but(
        title=correction.title.strip() or finding.title,
        body=correction.body.strip() or finding.body,
        fix=correction.fix.strip() or finding.fix,
    )
    return finding if reworded == finding else reworded.but(corrected_from=Statement.of(finding))


def _with_rule_and_severity(finding: Finding, claim: ClaimedGrade, brief: Brief) -> Finding:
    """A defect under the wrong heading is still a defect, so it loses its rule and keeps its severity."""
    cited = cite(brief.guidance, finding.rule) if finding.rule else None
    cap = cited[1] if cited else Severity.SUGGESTION
    rule = None if claim.wrong_rule else finding.rule
    if not rule and (right := cite(brief.guidance, claim.right_rule)):
        rule, cap = right
    reason = claim.severity_reason.strip() or claim.reason.strip()
    wanted = claim.severity if claim.severity and reason else finding.severity
    if claim.not_worth_sending and wanted is Severity.WARNING:
        wanted = Severity.SUGGESTION  # As a warning it would hold up an approval, and the author would never learn why.
    severity = capped(wanted, cap)
    result = finding.but(rule=rule, severity=severity, claimed_severity=None)
    if severity is not finding.severity:
        why = reason if severity is wanted else f"{rule} allows no more."
        result = result.but(severity_change=SeverityChange(before=finding.severity, reason=why))
    for claimed in (finding.highest_severity, claim.severity or severity):
        result = ranking.with_claimed_severity(result, claimed)
    return result
