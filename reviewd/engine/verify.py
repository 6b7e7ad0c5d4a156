"""Checks each finding in code: its file, its quote, its line and its rule."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reviewd.engine import quotes
from reviewd.engine.answers import ClaimedFinding
from reviewd.engine.brief import Brief
from reviewd.guidance import cite
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Finding, SetAside, SetAsideReason, Severity


@dataclass(frozen=True)
class SubmissionError:
    """A fault in a submission, which its model gets one chance to correct."""

    subject: str
    problem: str


@dataclass
class VerifiedFindings:
    findings: list[Finding] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    misses: list[SubmissionError] = field(default_factory=list)

    def corrected(self, second: "VerifiedFindings") -> "VerifiedFindings":
        """A second try replaces the misses that it takes up again. It cannot make anything else vanish."""
        again = {finding.title for finding in (*second.findings, *second.set_aside)}
        missed = {miss.subject for miss in self.misses}
        passed = {each.title for each in (*self.findings, *self.set_aside)} - missed
        return VerifiedFindings(
            # One that passed with a rule was no miss, even if it shares its title with one.
            [each for each in self.findings if each.rule or each.title not in missed & again]
            + [each for each in second.findings if each.title not in passed],
            [each for each in self.set_aside if each.title not in missed & again]
            + [each for each in second.set_aside if each.title not in passed],
        )


def aside(finding: Finding, reason: SetAsideReason, detail: str) -> SetAside:
    return SetAside(**{name: getattr(finding, name) for name in Finding.model_fields}, reason=reason, detail=detail)


def pre_existing(finding: Finding, detail: str, brief: Brief) -> SetAside:
    origin = brief.workspace.origin(finding.path, finding.line, finding.side)
    return aside(finding, SetAsideReason.PRE_EXISTING, detail).but(introduced_by=origin)


def verify(claims: Iterable[ClaimedFinding], by: str, brief: Brief) -> VerifiedFindings:
    verified = VerifiedFindings()
    for claim in claims:
        outcome = _check(claim, by, brief)
        if isinstance(outcome, SetAside):
            verified.set_aside.append(outcome)
            if outcome.reason in (SetAsideReason.UNVERIFIED, SetAsideReason.OUTSIDE_DELTA):
                verified.misses.append(SubmissionError(claim.title, outcome.detail))
        else:
            verified.findings.append(outcome)
            if claim.severity is not Severity.SUGGESTION and not claim.rule:
                verified.misses.append(
                    SubmissionError(claim.title, "It cites no rule, so it can only be a suggestion.")
                )
    return verified


def _check(claim: ClaimedFinding, by: str, brief: Brief) -> Finding:
    finding = _as_claimed(claim, by, brief)
    lines = brief.workspace.lines(finding.path, finding.side)
    if lines is None:
        return aside(
            finding, SetAsideReason.UNVERIFIED, f"There is no text file {finding.path} on the {finding.side} side."
        )
    if not (spans := quotes.occurrences(claim.quote, lines, claim.line)):
        return aside(finding, SetAsideReason.UNVERIFIED, _whereabouts(claim, lines))
    if claim.rule and not finding.rule:
        return aside(
            _at(finding, lines, spans[0]), SetAsideReason.UNVERIFIED, f"The standard has no section {claim.rule}."
        )
    if claim.pre_existing:
        return pre_existing(_at(finding, lines, spans[0]), "It was there before this change.", brief)
    if span := _first_within(spans, _open_lines(finding, brief)):
        return _unless_waived(_at(finding, lines, span), brief)
    finding, file = _at(finding, lines, spans[0]), brief.workspace.file(finding.path)
    if file and _first_within(spans, file.changed(finding.side)):
        return aside(
            finding, SetAsideReason.OUTSIDE_DELTA, "The author has not touched this line since the last review."
        )
    return aside(finding, SetAsideReason.UNVERIFIED, f"The change does not touch line {finding.line}.")


def _as_claimed(claim: ClaimedFinding, by: str, brief: Brief) -> Finding:
    """Without a rule a finding is a suggestion, and with one it is no more severe than that rule's file allows."""
    path = brief.path_named(claim.path)
    rule, cap = (claim.rule and cite(brief.guidance, claim.rule)) or (None, Severity.SUGGESTION)
    colleagues = {comment.author for thread in brief.threads for comment in thread.comments}
    return Finding(
        id="",
        path=file.path if (file := brief.workspace.file(path)) else path,
        line=claim.line,
        side=claim.side,
        quote=claim.quote,
        severity=max(claim.severity, cap, key=lambda severity: severity.rank),
        title=claim.title,
        body=claim.body,
        fix=claim.fix,
        rule=rule,
        evidence=quotes.checked(claim.evidence, brief),
        by=by,
        raised_by=claim.raised_by if claim.raised_by in colleagues else None,
    )


def _whereabouts(claim: ClaimedFinding, lines: Sequence[str]) -> str:
    if elsewhere := quotes.occurrences(claim.quote, lines):
        nearest = min((span.start for span in elsewhere), key=lambda line: abs(line - claim.line))
        return f"The quote is not within {quotes.NEAR} lines of line {claim.line}; it is at line {nearest}."
    return f"The quote is nowhere in {claim.path} on the {claim.side} side."


def _open_lines(finding: Finding, brief: Brief) -> set[int]:
    """Where a finding may be anchored: on the change's lines, and in a re-review, on the delta's."""
    file, portion = brief.workspace.file(finding.path), brief.portions.get(finding.path)
    changed = file.changed(finding.side) if file else set()
    if not brief.delta or (portion and not portion.edited):
        return changed
    if not portion or not portion.edited:
        return set()
    return portion.edited_lines() if finding.side is Side.NEW else _just_removed(file, portion.edited)


def _just_removed(whole: FileDiff | None, edited: FileDiff) -> set[int]:
    texts = {line.text for line in edited.lines() if line.mark == "-"}
    return {
        line.old for line in (whole.lines() if whole else ()) if line.mark == "-" and line.old and line.text in texts
    }


def _first_within(spans: Iterable[range], allowed: set[int]) -> range | None:
    """The nearest quote that includes an allowed line, from that line on."""
    return next((range(line, span.stop) for span in spans for line in span if line in allowed), None)


def _at(finding: Finding, lines: Sequence[str], span: range) -> Finding:
    return finding.but(line=span.start, end_line=span[-1] if len(span) > 1 else None, quote=quotes.text_of(lines, span))


def _unless_waived(finding: Finding, brief: Brief) -> Finding:
    for waiver in brief.waivers:
        here = (
            waiver.path == finding.path and finding.side is Side.NEW and waiver.line <= finding.line <= waiver.end_line
        )
        if here and (cited := cite(brief.guidance, waiver.rule)) and cited[0] == finding.rule:
            by = "a comment that this change adds" if waiver.added else "a comment"
            return aside(finding, SetAsideReason.WAIVED, f"Waived by {by}, at line {waiver.line}: {waiver.reason}")
    return finding
