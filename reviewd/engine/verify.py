"""Checks each finding in code: its file, its quote, its line, its rule and its searches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reviewd.engine import quotes, ranking
from reviewd.engine.answers import ClaimedFinding
from reviewd.engine.brief import Brief
from reviewd.guidance import cite
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Basis, EmptySearch, Finding, SetAside, SetAsideReason, Severity


@dataclass(frozen=True)
class SubmissionError:
    """A fault in a submission, which its model gets one chance to correct."""

    subject: str
    """A finding's title, or the id of what was graded or judged."""
    problem: str


@dataclass
class VerifiedFindings:
    """The outcome of checking one submission."""

    findings: list[Finding] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)
    errors: list[SubmissionError] = field(default_factory=list)
    flawed: list[Finding] = field(default_factory=list)
    """Those of `findings` and `set_aside` that have an error."""

    def corrected(self, second: "VerifiedFindings") -> "VerifiedFindings":
        """Replaces each flawed finding that the second submission has again, by title. All else of both is kept."""
        resubmitted = {finding.title for finding in (*second.findings, *second.set_aside)}
        replaced = [finding for finding in self.flawed if finding.title in resubmitted]
        findings = [finding for finding in self.findings if finding not in replaced]
        set_aside = [finding for finding in self.set_aside if finding not in replaced]
        return VerifiedFindings(
            findings + [finding for finding in second.findings if finding not in findings],
            set_aside + [finding for finding in second.set_aside if finding not in set_aside],
        )


def aside(finding: Finding, reason: SetAsideReason, detail: str) -> SetAside:
    """Returns the finding as one that is set aside."""
    fields = {name: getattr(finding, name) for name in Finding.model_fields}
    return SetAside(**fields, reason=reason, detail=detail)


def pre_existing(finding: Finding, detail: str, brief: Brief) -> SetAside:
    """Sets a finding aside as older than the change, with the commit that brought it."""
    origin = brief.workspace.origin(finding.path, finding.line, finding.side)
    return aside(finding, SetAsideReason.PRE_EXISTING, detail).but(introduced_by=origin)


def verify(claims: Iterable[ClaimedFinding], by: str, brief: Brief) -> VerifiedFindings:
    """Checks the findings that the pass `by` has submitted."""
    verified = VerifiedFindings()
    for claim in claims:
        searches, problems = quotes.checked_searches(claim.empty_searches, brief)
        finding = _located(_as_claimed(claim, by, searches, brief), claim, brief)
        if isinstance(finding, SetAside):
            verified.set_aside.append(finding)
            if finding.reason in (SetAsideReason.UNVERIFIED, SetAsideReason.OUTSIDE_DELTA):
                problems.append(finding.detail)
        else:
            if claim.proof and brief.sandbox:
                finding = finding.but(proof=brief.sandbox.prove(claim.proof.script, claim.proof.path, finding))
            verified.findings.append(finding)
            if claim.severity is not Severity.SUGGESTION and not claim.rule:
                problems.append("It cites no rule, so it can only be a suggestion.")
        if problems:
            verified.flawed.append(finding)
            verified.errors.append(SubmissionError(claim.title, " ".join(problems)))
    return verified


def capped(severity: Severity, cap: Severity) -> Severity:
    """Returns the less severe of the two."""
    return severity if severity.rank >= cap.rank else cap


def _as_claimed(claim: ClaimedFinding, by: str, searches: list[EmptySearch], brief: Brief) -> Finding:
    """Without a rule a finding is a suggestion, and with one it is no more severe than that rule's file allows."""
    path = brief.path_named(claim.path)
    file = brief.workspace.file(path)
    cited = cite(brief.guidance, claim.rule) if claim.rule else None
    rule, cap = cited or (None, Severity.SUGGESTION)
    colleagues = {comment.author for thread in brief.threads for comment in thread.comments}
    finding = Finding(
        id="",
        path=file.path if file else path,
        line=claim.line,
        side=claim.side,
        quote=claim.quote,
        severity=capped(claim.severity, cap),
        title=claim.title,
        body=claim.body,
        fix=claim.fix,
        rule=rule,
        evidence=quotes.checked(claim.evidence, brief),
        empty_searches=searches,
        rests_on=claim.rests_on,
        assumption=claim.assumption if claim.rests_on is Basis.ASSUMED else "",
        by=by,
        raised_by=claim.raised_by if claim.raised_by in colleagues else None,
    )
    return ranking.with_claimed_severity(finding, claim.severity)


def _located(finding: Finding, claim: ClaimedFinding, brief: Brief) -> Finding:
    """Returns the finding at the true line of its quote, or set aside with the reason."""
    lines = brief.workspace.lines(finding.path, finding.side)
    if lines is None:
        detail = f"There is no text file {finding.path} on the {finding.side} side."
        return aside(finding, SetAsideReason.UNVERIFIED, detail)
    spans = quotes.occurrences(claim.quote, lines, claim.line)
    if not spans:
        return aside(finding, SetAsideReason.UNVERIFIED, _why_quote_is_not_found(claim, lines))
    nearest = _moved_to(spans[0], finding, lines)
    if claim.rule and not finding.rule:
        return aside(nearest, SetAsideReason.UNVERIFIED, f"The standard has no section {claim.rule}.")
    if claim.pre_existing:
        return pre_existing(nearest, "It was there before this change.", brief)
    if span := _first_within(spans, _lines_open_to_findings(finding, brief)):
        return _unless_waived(_moved_to(span, finding, lines), brief)
    file = brief.workspace.file(finding.path)
    if file and _first_within(spans, file.changed(finding.side)):
        detail = "The author has not touched this line since the last review."
        return aside(nearest, SetAsideReason.OUTSIDE_DELTA, detail)
    return aside(nearest, SetAsideReason.UNVERIFIED, f"The change does not touch line {nearest.line}.")


def _why_quote_is_not_found(claim: ClaimedFinding, lines: Sequence[str]) -> str:
    if elsewhere := quotes.occurrences(claim.quote, lines):
        nearest = min((span.start for span in elsewhere), key=lambda line: abs(line - claim.line))
        return f"The quote is not within {quotes.NEAR} lines of line {claim.line}; it is at line {nearest}."
    return f"The quote is nowhere in {claim.path} on the {claim.side} side."


def _lines_open_to_findings(finding: Finding, brief: Brief) -> set[int]:
    """Returns where a finding may be anchored: on the change's lines, and in a re-review, on the delta's."""
    file = brief.workspace.file(finding.path)
    diff = brief.diffs.get(finding.path)
    if not brief.delta or (diff and not diff.edited):
        return file.changed(finding.side) if file else set()
    if not diff or not diff.edited:
        return set()
    if finding.side is Side.NEW:
        return diff.edited_lines()
    return _just_removed(file, diff.edited) if file else set()


def _just_removed(whole: FileDiff, edited: FileDiff) -> set[int]:
    """Returns the lines of the base that the author has removed since the last review."""
    texts = {line.text for line in edited.lines() if line.mark == "-"}
    return {line.old for line in whole.lines() if line.mark == "-" and line.old and line.text in texts}


def _first_within(spans: Iterable[range], allowed: set[int]) -> range | None:
    """Returns the nearest quote that includes an allowed line, from that line on."""
    for span in spans:
        for line in span:
            if line in allowed:
                return range(line, span.stop)
    return None


def _moved_to(span: range, finding: Finding, lines: Sequence[str]) -> Finding:
    end_line = span[-1] if len(span) > 1 else None
    return finding.but(line=span.start, end_line=end_line, quote=quotes.text_of(lines, span))


def _unless_waived(finding: Finding, brief: Brief) -> Finding:
    if finding.side is not Side.NEW:
        return finding
    for waiver in brief.waivers:
        is_here = waiver.path == finding.path and waiver.line <= finding.line <= waiver.end_line
        cited = cite(brief.guidance, waiver.rule) if is_here else None
        if cited and cited[0] == finding.rule:
            by = "a comment that this change adds" if waiver.added else "a comment"
            return aside(finding, SetAsideReason.WAIVED, f"Waived by {by}, at line {waiver.line}: {waiver.reason}")
    return finding
