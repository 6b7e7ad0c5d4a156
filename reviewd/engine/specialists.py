"""The passes that run beside the lead reviewer: specialists, further readers, and the second review of risky files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from reviewd.agents.interface import SubmitTool
from reviewd.engine import lead, prompts, quotes
from reviewd.engine.answers import FINDINGS, RISK_REVIEW, ClaimedJustification, SubmittedFindings
from reviewd.engine.brief import Brief
from reviewd.engine.passes import PassSession
from reviewd.engine.prompt_diff import PromptDiff
from reviewd.engine.verify import VerifiedFindings, verify
from reviewd.records.finding import Justification, Signal
from reviewd.records.guidance import Specialist

RISK = "risk"
MAX_SIGNALS = 40

F = TypeVar("F", bound=SubmittedFindings)


@dataclass(frozen=True)
class SpecialistResult:
    verified: VerifiedFindings
    justifications: dict[Signal, Justification] = field(default_factory=dict)


def called_for(brief: Brief) -> list[Specialist]:
    """Those with something to read in this round."""
    return [each for each in brief.guidance.specialists if not brief.portions.keys().isdisjoint(each.paths)]


def unanswered(brief: Brief) -> list[Signal]:
    return [signal for signal in brief.signals if signal.risky and not signal.justification]


def specialise(specialist: Specialist, session: PassSession, brief: Brief) -> SpecialistResult:
    paths = set(specialist.paths)
    packed = session.pack(portion for path, portion in brief.portions.items() if path in paths)
    system = prompts.render("specialist_system", specialist=specialist, guidance=brief.guidance)
    answer = session.ask(system, prompts.render("specialist", brief=brief, packed=packed), FINDINGS)
    return SpecialistResult(_verified(answer, FINDINGS, session, brief))


def read_share(share: Sequence[PromptDiff], session: PassSession, brief: Brief) -> SpecialistResult:
    """Files for which the lead has no room, reviewed as the lead would."""
    prompt = prompts.render("review", brief=brief, packed=session.pack(share), commits=[])
    return SpecialistResult(
        _verified(session.ask(lead.system_prompt(brief), prompt, FINDINGS), FINDINGS, session, brief)
    )


def second_review(session: PassSession, brief: Brief) -> SpecialistResult:
    signals = {f"S{number}": signal for number, signal in enumerate(unanswered(brief)[:MAX_SIGNALS], 1)}
    paths = {signal.path for signal in signals.values()}
    packed = session.pack(brief.whole(file) for file in brief.workspace.files if file.path in paths)
    system = prompts.render("risk_system", guidance=brief.guidance)
    prompt = prompts.render("risk", brief=brief, signals=signals, packed=packed)
    answer = session.ask(system, prompt, RISK_REVIEW, about=f"{signals} {brief.change.description}")
    claims = {claim.id: claim for claim in answer.justifications}
    justifications = {signal: _justification(claims.get(name), brief) for name, signal in signals.items()}
    return SpecialistResult(_verified(answer, RISK_REVIEW, session, brief), justifications)


def _verified(answer: F, submit: SubmitTool[F], session: PassSession, brief: Brief) -> VerifiedFindings:
    verified = verify(answer.findings, session.record.role, brief)
    second = session.correct(verified.misses, submit)
    return verified.corrected(verify(second.findings, session.record.role, brief)) if second else verified


def _justification(claim: ClaimedJustification | None, brief: Brief) -> Justification:
    """It takes both the author's own words and lines of the diff."""
    if claim is None:
        return Justification(justified=False, reason="The second review did not answer it.")
    evidence = quotes.checked(claim.evidence, brief)
    said, stated = quotes.squeeze(f"{brief.change.title} {brief.change.description}"), quotes.squeeze(claim.stated)
    if claim.justified and not (len(stated.split()) > 1 and stated in said and evidence):
        reason = f"The second review accepted it without quoting both the description and the diff. {claim.reason}"
        return Justification(justified=False, reason=reason.strip(), evidence=evidence)
    return Justification(justified=claim.justified, reason=claim.reason, evidence=evidence)
