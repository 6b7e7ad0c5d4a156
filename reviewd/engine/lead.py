"""The lead reviewer's pass: a first review, or a re-review in the conversation that it left."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from reviewd.agents.interface import CannotResume
from reviewd.engine import prompts, verdicts
from reviewd.engine.answers import DRAFT, REPLY, SubmittedReview
from reviewd.engine.brief import Brief, PreviousRound
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.engine.picture import picture
from reviewd.engine.prompt_diff import PackedDiff, PromptDiff
from reviewd.engine.verify import verify
from reviewd.records.change import Thread

ROLE = "reviewer"


def system_prompt(brief: Brief) -> str:
    return prompts.render("reviewer_system", guidance=brief.guidance)


def lead(share: Sequence[PromptDiff], session: PassSession, brief: Brief) -> DraftReview:
    packed = session.pack(share)
    draft, notes = (
        _again(packed, session, brief, brief.revisit) if brief.revisit else (_first(packed, session, brief), [])
    )
    verified = verify(draft.findings, ROLE, brief)
    earlier, misses = verdicts.judge(draft.earlier, brief)
    if second := session.correct(verified.misses + misses, DRAFT):
        verified = verified.corrected(verify(second.findings, ROLE, brief))
        earlier, _ = verdicts.judge(draft.earlier + second.earlier, brief)
    report = picture(draft, brief)
    return report.but(findings=verified.findings, set_aside=verified.set_aside, earlier=earlier, notes=notes)


def _first(packed: PackedDiff, session: PassSession, brief: Brief) -> SubmittedReview:
    prompt = prompts.render("review", brief=brief, packed=packed, commits=brief.workspace.messages())
    return session.ask(system_prompt(brief), prompt, DRAFT, later=[REPLY])


def _again(
    packed: PackedDiff, session: PassSession, brief: Brief, revisit: PreviousRound
) -> tuple[SubmittedReview, list[str]]:
    why = "It is no longer stored."
    if revisit.conversation:
        session.conversation = revisit.conversation
        try:
            return _rereview(packed, session, brief, revisit, resumed=True), []
        except CannotResume as refusal:
            session.conversation, why = None, refusal.message
    note = f"The reviewer's earlier conversation could not be reopened, so it started from the stored record. {why}"
    return _rereview(packed, session, brief, revisit, resumed=False), [note]


def _rereview(
    packed: PackedDiff, session: PassSession, brief: Brief, revisit: PreviousRound, *, resumed: bool
) -> SubmittedReview:
    previous, guidance = revisit.previous, brief.guidance
    used = {each.name: each.digest for each in previous.guidance}
    own = [guidance.built_in, *guidance.documents, *filter(None, [guidance.direction])]
    prompt = prompts.render(
        "rereview",
        brief=brief,
        resumed=resumed,
        reworded=(previous.change.title, previous.change.description) != (brief.change.title, brief.change.description),
        due=verdicts.due(brief),
        rewritten=[document for document in own if used.get(document.name) != document.digest],
        retired=sorted(used.keys() - {document.name for document in guidance.everything}),
        threads=_news(brief.threads, previous.briefed_at) if resumed else brief.threads,
        packed=packed,
    )
    return session.ask(system_prompt(brief), prompt, DRAFT, later=[REPLY])


def _news(threads: Iterable[Thread], since: datetime | None) -> list[Thread]:
    """Forges do not say when a thread was resolved, so every resolved one is named."""
    recent = (each.but(comments=[c for c in each.comments if since is None or c.at >= since]) for each in threads)
    return [thread for thread in recent if thread.comments or thread.resolved]
