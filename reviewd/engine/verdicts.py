"""Judges the findings of earlier rounds against the code as it is now."""

from collections.abc import Iterable, Sequence

from reviewd.engine import quotes
from reviewd.engine.answers import ClaimedVerdict
from reviewd.engine.brief import Brief
from reviewd.engine.ranking import same_point
from reviewd.engine.verify import SubmissionError, VerifiedFindings, aside
from reviewd.records.finding import EarlierFinding, Finding, SetAsideReason, Verdict


def due(brief: Brief) -> list[EarlierFinding]:
    """Those that need a verdict: whatever stands, and each fix that this push could have undone."""
    earlier = brief.revisit.earlier if brief.revisit else ()
    return [each for each in earlier if each.standing or (each.verdict is Verdict.FIXED and _disturbed(each, brief))]


def judge(claims: Iterable[ClaimedVerdict], brief: Brief) -> tuple[list[EarlierFinding], list[SubmissionError]]:
    """A verdict holds only with a checked quote. Of two claims about one finding, the last that holds is taken."""
    claims, judged, misses = list(claims), [], []
    wanted = {earlier.id for earlier in due(brief)}
    for earlier in brief.revisit.earlier if brief.revisit else ():
        outcomes = [_judge(claim, earlier, brief) for claim in claims if claim.id == earlier.id]
        if held := [outcome for outcome in outcomes if isinstance(outcome, EarlierFinding)]:
            judged.append(held[-1])
        elif earlier.id in wanted:
            problem = str(outcomes[-1]) if outcomes else "The reviewer gave no verdict."
            misses.append(SubmissionError(earlier.id, problem))
            judged.append(with_verdict(earlier, Verdict.NOT_CHECKED).but(reason=problem))
        else:
            judged.append(earlier.but(reopened=False))
    return judged, misses


def with_verdict(earlier: EarlierFinding, verdict: Verdict) -> EarlierFinding:
    reopened = earlier.verdict is Verdict.FIXED and verdict is Verdict.OPEN
    return earlier.but(verdict=verdict, reopened=reopened, reason="", evidence=[], grade=None, critique=None)


def without_repeats(verified: VerifiedFindings, earlier: Sequence[EarlierFinding], brief: Brief) -> VerifiedFindings:
    """A point keeps the id that it was first raised under, and one that the person dropped stays dropped."""
    standing = [each.finding for each in earlier if each.standing]
    dropped = brief.revisit.dropped if brief.revisit else ()

    def new(finding: Finding) -> bool:
        return not any(same_point(finding, other) for other in standing)

    fresh = VerifiedFindings(set_aside=[each for each in verified.set_aside if new(each) and not _twin(each, dropped)])
    for finding in filter(new, verified.findings):
        if twin := _twin(finding, dropped):
            fresh.set_aside.append(aside(finding, SetAsideReason.DROPPED, f"It repeats {twin.id}, which you dropped."))
        else:
            fresh.findings.append(finding)
    return fresh


def _twin(finding: Finding, others: Iterable[Finding]) -> Finding | None:
    return next((other for other in others if same_point(finding, other)), None)


def _judge(claim: ClaimedVerdict, earlier: EarlierFinding, brief: Brief) -> EarlierFinding | str:
    """The verdict, or what is wrong with it."""
    evidence = quotes.checked(claim.evidence, brief, also=brief.delta.workspace if brief.delta else None)
    judged = with_verdict(earlier, claim.verdict).but(reason=claim.reason, evidence=evidence)
    if claim.verdict is not Verdict.NOT_CHECKED and not evidence:
        return f"The verdict `{claim.verdict}` came without a quote that is in the code."
    if claim.verdict is Verdict.FIXED and earlier.verdict is Verdict.OPEN and not _disturbed(judged, brief):
        return "It is called fixed, but the author has touched none of the files that the verdict quotes."
    return judged


def _disturbed(earlier: EarlierFinding, brief: Brief) -> bool:
    """Whether the code of a finding or of its verdict has been edited, by the author or under them by a rebase."""
    if not brief.revisit or not brief.delta:
        return True
    paths = {earlier.finding.path, *(each.path for each in (*earlier.evidence, *earlier.finding.evidence))}
    before, now = brief.revisit.tree.entries, brief.workspace.tree().entries
    return any(before.get(path) != now.get(path) for path in paths)
