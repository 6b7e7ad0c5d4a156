"""Judges the findings of earlier rounds against the code as it is now."""

from collections.abc import Iterable, Sequence

from reviewd.engine import quotes
from reviewd.engine.answers import ClaimedVerdict
from reviewd.engine.brief import Brief
from reviewd.engine.ranking import same_point
from reviewd.engine.verify import SubmissionError, VerifiedFindings, aside
from reviewd.records.diff import Side
from reviewd.records.finding import EarlierFinding, Finding, SetAside, SetAsideReason, Verdict

MAX_RECHECKED_FIXES = 10
"""Without a limit, every push to a long-lived change would send every finding that was ever fixed in its files."""


def due(brief: Brief) -> list[EarlierFinding]:
    """Returns the findings that need a verdict: those that stand, and the fixes that this push most likely undid."""
    rechecked = {fix.id for fix in fixes_at_risk(brief)[:MAX_RECHECKED_FIXES]}
    return [earlier for earlier in brief.earlier if earlier.standing or earlier.id in rechecked]


def fixes_at_risk(brief: Brief) -> list[EarlierFinding]:
    """Returns the fixed findings whose files have been edited, with those nearest to the edits first."""
    fixes = [earlier for earlier in brief.earlier if earlier.verdict is Verdict.FIXED and _was_edited(earlier, brief)]
    return sorted(fixes, key=lambda fix: (_distance_to_edits(fix, brief), fix.finding.severity.rank))


def judge(claims: Sequence[ClaimedVerdict], brief: Brief) -> tuple[list[EarlierFinding], list[SubmissionError]]:
    """Returns every earlier finding with its verdict, and the errors.

    A verdict holds only with a checked quote. Of two claims about one finding, the last that holds is taken.
    """
    due_ids = {earlier.id for earlier in due(brief)}
    judged = []
    errors = []
    for earlier in brief.earlier:
        outcomes = [_judge_one(claim, earlier, brief) for claim in claims if claim.id == earlier.id]
        if held := [outcome for outcome in outcomes if isinstance(outcome, EarlierFinding)]:
            judged.append(held[-1])
        elif earlier.id in due_ids:
            problem = str(outcomes[-1]) if outcomes else "The reviewer gave no verdict."
            errors.append(SubmissionError(earlier.id, problem))
            judged.append(_with_verdict(earlier, Verdict.NOT_CHECKED).but(reason=problem))
        else:
            judged.append(earlier.but(reopened=False))
    return judged, errors


def without_repeats(verified: VerifiedFindings, earlier: Sequence[EarlierFinding], brief: Brief) -> VerifiedFindings:
    """Sets aside what repeats an earlier finding: a point keeps its first id, and a dropped one stays dropped."""
    standing = [entry.finding for entry in earlier if entry.standing]
    dropped = brief.revisit.dropped if brief.revisit else ()
    result = VerifiedFindings()
    for finding in (*verified.findings, *verified.set_aside):
        if original := _with_same_point(finding, standing):
            detail = f"It repeats {original.id}, which still stands."
            result.set_aside.append(aside(finding, SetAsideReason.REPEATED, detail))
        elif original := _with_same_point(finding, dropped):
            detail = f"It repeats {original.id}, which you dropped."
            result.set_aside.append(aside(finding, SetAsideReason.DROPPED, detail))
        elif isinstance(finding, SetAside):
            result.set_aside.append(finding)
        else:
            result.findings.append(finding)
    return result


def _with_same_point(finding: Finding, others: Iterable[Finding]) -> Finding | None:
    return next((other for other in others if same_point(finding, other)), None)


def _with_verdict(earlier: EarlierFinding, verdict: Verdict) -> EarlierFinding:
    reopened = earlier.verdict is Verdict.FIXED and verdict is Verdict.OPEN
    return earlier.but(verdict=verdict, reopened=reopened, reason="", evidence=[], grade=None, critique=None)


def _judge_one(claim: ClaimedVerdict, earlier: EarlierFinding, brief: Brief) -> EarlierFinding | str:
    """Returns the finding with the claimed verdict, or what is wrong with the claim."""
    evidence = quotes.checked(claim.evidence, brief, also=brief.delta.workspace if brief.delta else None)
    judged = _with_verdict(earlier, claim.verdict).but(reason=claim.reason, evidence=evidence)
    if claim.verdict is not Verdict.NOT_CHECKED and not evidence:
        return f"The verdict `{claim.verdict}` came without a quote that is in the code."
    if claim.verdict is Verdict.FIXED and earlier.verdict is Verdict.OPEN and not _was_edited(judged, brief):
        return "It is called fixed, but the author has touched none of the files that the verdict quotes."
    return judged


def _was_edited(earlier: EarlierFinding, brief: Brief) -> bool:
    """Returns whether the files of a finding or its verdict have changed, by the author's edits or by a rebase."""
    if not brief.revisit or not brief.delta:
        return True
    paths = {earlier.finding.path, *(quote.path for quote in (*earlier.evidence, *earlier.finding.evidence))}
    before = brief.revisit.tree.entries
    now = brief.workspace.tree().entries
    return any(before.get(path) != now.get(path) for path in paths)


def _distance_to_edits(fix: EarlierFinding, brief: Brief) -> float:
    """Returns how many lines lie between a fix and the author's nearest edit."""
    if not fix.evidence:  # The lines that showed the fix have been rewritten.
        return 0
    places = [(quote.path, quote.line) for quote in fix.evidence if quote.side is Side.NEW]
    distances = []
    for path, line in [(fix.finding.path, fix.finding.line), *places]:
        diff = brief.diffs.get(path)
        if diff and diff.edited:
            distances += [abs(line - edited) for edited in diff.edited_lines()]
    return min(distances, default=float("inf"))
