"""The passes that run beside the lead reviewer: specialists, further readers, and the second review of risky files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from reviewd.agents.interface import SubmitTool
from reviewd.engine import lead, prompts, quotes
from reviewd.engine.answers import FINDINGS, RISK_REVIEW, ClaimedJustification, SubmittedFindings
from reviewd.engine.brief import Brief
from reviewd.engine.passes import PassSession
from reviewd.engine.prompt_diff import PromptDiff
from reviewd.engine.reformatting import only_reformats
from reviewd.engine.verify import VerifiedFindings, verify
from reviewd.records.finding import Justification, Signal
from reviewd.records.guidance import Specialist

RISK = "risk"
MAX_SIGNALS = 40

F = TypeVar("F", bound=SubmittedFindings)


@dataclass(frozen=True)
class SpecialistResult:
    """What a pass beside the lead's adds to the draft."""

    verified: VerifiedFindings
    justifications: dict[Signal, Justification] = field(default_factory=dict)


def needed(brief: Brief) -> list[Specialist]:
    """Returns the specialists that have something to read in this round, other than reformatting."""

    @cache
    def needs_reading(path: str) -> bool:
        diff = brief.diffs.get(path)
        if not diff or not diff.file:
            return diff is not None
        workspace = brief.delta.workspace if brief.delta and diff.edited else brief.workspace
        return not only_reformats(diff.file, workspace)

    return [specialist for specialist in brief.guidance.specialists if any(map(needs_reading, specialist.paths))]


def unanswered_signals(brief: Brief) -> list[Signal]:
    return [signal for signal in brief.signals if signal.risky and not signal.justification]


def review_as(specialist: Specialist, session: PassSession, brief: Brief) -> SpecialistResult:
    paths = set(specialist.paths)
    packed = session.pack(diff for path, diff in brief.diffs.items() if path in paths)
    system = prompts.render("specialist_system", specialist=specialist, guidance=brief.guidance)
    answer = session.ask(system, prompts.render("specialist", brief=brief, packed=packed), FINDINGS)
    return SpecialistResult(_verify_and_correct(answer, FINDINGS, session, brief))


def review_share(share: Sequence[PromptDiff], session: PassSession, brief: Brief) -> SpecialistResult:
    """Reviews files for which the lead has no room, as the lead would."""
    prompt = prompts.render("review", brief=brief, packed=session.pack(share), commits=[])
    answer = session.ask(lead.system_prompt(brief), prompt, FINDINGS)
    return SpecialistResult(_verify_and_correct(answer, FINDINGS, session, brief))


def review_risky_files(session: PassSession, brief: Brief) -> SpecialistResult:
    """Asks whether each risky signal is justified, and for a second review of its file."""
    signals = {f"S{number}": signal for number, signal in enumerate(unanswered_signals(brief)[:MAX_SIGNALS], 1)}
    paths = {signal.path for signal in signals.values()}
    packed = session.pack(brief.whole_diff(file) for file in brief.workspace.files if file.path in paths)
    system = prompts.render("risk_system", guidance=brief.guidance)
    prompt = prompts.render("risk", brief=brief, signals=signals, packed=packed)
    answer = session.ask(system, prompt, RISK_REVIEW, about=f"{signals} {brief.change.description}")
    claims = {claim.id: claim for claim in answer.justifications}
    justifications = {signal: _justification(claims.get(id), brief) for id, signal in signals.items()}
    return SpecialistResult(_verify_and_correct(answer, RISK_REVIEW, session, brief), justifications)


def _verify_and_correct(answer: F, submit: SubmitTool[F], session: PassSession, brief: Brief) -> VerifiedFindings:
    role = session.record.role
    verified = verify(answer.findings, role, brief)
    second = session.correct(verified.errors, submit)
    return verified.corrected(verify(second.findings, role, brief)) if second else verified


def _justification(claim: ClaimedJustification | None, brief: Brief) -> Justification:
    """A signal is justified only with a quote from the author's own words and one from the code."""
    if claim is None:
        return Justification(justified=False, reason="The second review did not answer it.")
    evidence = quotes.checked(claim.evidence, brief)
    description = quotes.squeeze(f"{brief.change.title} {brief.change.description}")
    stated = quotes.squeeze(claim.stated)
    quotes_the_author = len(stated.split()) > 1 and stated in description
    if claim.justified and not (quotes_the_author and evidence):
        reason = f"The second review accepted it without quoting both the description and the diff. {claim.reason}"
        return Justification(justified=False, reason=reason.strip(), evidence=evidence)
    return Justification(justified=claim.justified, reason=claim.reason, evidence=evidence)
