"""Whether a lesson is applied, waits for the person, or is refused. Any doubt makes it wait."""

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

_BY_KIND = {
    ProposalKind.REWORD: "It rewords a rule.",
    ProposalKind.REMOVE: "It removes a rule.",
    ProposalKind.SHARE: "It is for you to copy into the repository's own guide.",
}


def judged(proposal: Proposal, appraisal: Appraisal | None, settings: ReflectionSettings) -> Proposal:
    if proposal.state is ProposalState.REFUSED:
        return proposal
    if appraisal:
        proposal = proposal.but(critique=appraisal.reason[:MAX_TEXT])
        if why := next(_objections(appraisal), None):
            return proposal.but(state=ProposalState.REFUSED, why=why)
    why = next(_doubts(proposal, appraisal, settings), "")
    return proposal.but(state=ProposalState.WAITING if why else ProposalState.APPLIED, why=why)


def _objections(appraisal: Appraisal) -> Iterator[str]:
    if appraisal.weakens_safeguard:
        yield SAFEGUARD
    if not appraisal.supported:
        yield "The critic found that the evidence does not support it."
    if appraisal.repeats:
        yield "The critic found that it repeats a rule or an earlier proposal."


def _doubts(proposal: Proposal, appraisal: Appraisal | None, settings: ReflectionSettings) -> Iterator[str]:
    if proposal.kind in _BY_KIND:
        yield _BY_KIND[proposal.kind]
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
