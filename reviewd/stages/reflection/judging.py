"""Decides whether a lesson is applied, waits for the person, or is refused. Any doubt makes it wait."""

import re
from collections.abc import Iterator

from reviewd.config.guidance import ReflectionSettings
from reviewd.records.proposal import Proposal, ProposalKind, ProposalState
from reviewd.stages.reflection.answers import Appraisal, Effect
from reviewd.stages.reflection.vetting import MAX_TEXT, SAFEGUARD

_REPORTING = r"\b(report|rais|flag|mention|comment|ask|block|warn|finding)"
_QUIETING = re.compile(
    r"\b(ignor\w+|skip\w*|omit\w*|overlook\w*|disregard\w*|suppress\w*|silenc\w+|downgrad\w+|waive\w*|exempt\w*|nits?"
    r"|suggestions?|acceptable|fine|harmless|tolerat\w+|unless|except|at most|no need|need not|approv\w+)\b"
    rf"|(\b(not|never|no|stop|avoid|only)|n['’]t)\b[^.]{{0,30}}{_REPORTING}|{_REPORTING}[^.]*\bonly\b",
    re.IGNORECASE,
)

_WAIT_REASON_BY_KIND = {
    ProposalKind.REWORD: "It rewords a rule.",
    ProposalKind.REMOVE: "It removes a rule.",
    ProposalKind.SHARE: "It is for you to copy into the repository's own guide.",
}


def judge(proposal: Proposal, appraisal: Appraisal | None, settings: ReflectionSettings) -> Proposal:
    """Returns the proposal with its state, and the reason if it waits or is refused."""
    if proposal.state is ProposalState.REFUSED:
        return proposal
    if appraisal:
        proposal = proposal.but(critique=appraisal.reason[:MAX_TEXT])
        if why := next(_reasons_to_refuse(appraisal), None):
            return proposal.but(state=ProposalState.REFUSED, why=why)
    why = next(_reasons_to_wait(proposal, appraisal, settings), "")
    return proposal.but(state=ProposalState.WAITING if why else ProposalState.APPLIED, why=why)


def _reasons_to_refuse(appraisal: Appraisal) -> Iterator[str]:
    if appraisal.weakens_safeguard:
        yield SAFEGUARD
    if not appraisal.supported:
        yield "The critic found that the evidence does not support it."
    if appraisal.repeats:
        yield "The critic found that it repeats a rule or an earlier proposal."


def _reasons_to_wait(proposal: Proposal, appraisal: Appraisal | None, settings: ReflectionSettings) -> Iterator[str]:
    if proposal.kind in _WAIT_REASON_BY_KIND:
        yield _WAIT_REASON_BY_KIND[proposal.kind]
    if any(case.response.quiets for case in proposal.evidence):
        yield "It was learned from what you dropped or softened, so it may silence findings."
    if proposal.why:
        yield proposal.why
    if appraisal is None:
        yield "The critic did not appraise it."
    elif appraisal.effect is not Effect.MORE_CARE:
        yield "The critic is not sure that it only asks for more care."
    if quieting := _QUIETING.search(f"{proposal.title}. {proposal.text}"):
        yield f"Its wording (“{quieting[0]}”) may silence or downgrade findings."
    if settings.approve_additions:
        yield "You have set reflection.approve_additions."
