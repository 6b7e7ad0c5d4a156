"""The lead reviewer's pass: a first review, or a re-review in the conversation that it left."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from reviewd.agents.interface import CannotResume
from reviewd.engine import prompts, verdicts
from reviewd.engine.answers import DRAFT, REPLY, SubmittedReview
from reviewd.engine.brief import Brief, PreviousRound
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.engine.picture import start_draft
from reviewd.engine.prompt_diff import PackedDiff, PromptDiff
from reviewd.engine.verify import verify
from reviewd.records.change import Thread
from reviewd.records.usage import Conversation

ROLE = "reviewer"

# Every round sends its whole conversation again, so one that has grown by both of these is given up for the record.
MAX_GROWTH_SHARE = 0.5
MAX_GROWTH_TOKENS = 4_000
MAX_UNMEASURED_ROUNDS = 3
"""The limit for a stored conversation that does not say how large it was at first."""


def system_prompt(brief: Brief) -> str:
    return prompts.render("reviewer_system", guidance=brief.guidance)


def review(share: Sequence[PromptDiff], session: PassSession, brief: Brief) -> DraftReview:
    """Returns the lead's verified findings and verdicts, with its account of the change."""
    packed = session.pack(share)
    notes: list[str] = []
    if brief.revisit:
        answer, notes = _review_again(packed, session, brief, brief.revisit)
    else:
        prompt = prompts.render("review", brief=brief, packed=packed, commits=brief.workspace.messages())
        answer = session.ask(system_prompt(brief), prompt, DRAFT, later=[REPLY])
    verified = verify(answer.findings, ROLE, brief)
    earlier, verdict_errors = verdicts.judge(answer.earlier, brief)
    if second := session.correct(verified.errors + verdict_errors, DRAFT):
        verified = verified.corrected(verify(second.findings, ROLE, brief))
        earlier, _ = verdicts.judge(answer.earlier + second.earlier, brief)
    if session.conversation and not session.conversation.first_tokens:
        session.conversation = session.conversation.but(first_tokens=session.conversation.tokens)
    if skipped := [fix.id for fix in verdicts.fixes_at_risk(brief)[verdicts.MAX_RECHECKED_FIXES :]]:
        notes.append(f"These fixes, further from the edits to their files, were not rechecked: {', '.join(skipped)}.")
    draft = start_draft(answer, brief)
    return draft.but(findings=verified.findings, set_aside=verified.set_aside, earlier=earlier, notes=notes)


def _review_again(
    packed: PackedDiff, session: PassSession, brief: Brief, revisit: PreviousRound
) -> tuple[SubmittedReview, list[str]]:
    """Returns the answer, and a note if the reviewer had to start from the record."""
    why = "It is no longer stored."
    if revisit.conversation and _has_outgrown_its_use(revisit.conversation, revisit.previous.round):
        why = "It had grown too long to send again with every push."
    elif revisit.conversation:
        session.conversation = revisit.conversation
        try:
            return _ask_again(packed, session, brief, revisit), []
        except CannotResume as refusal:
            session.conversation = None
            why = refusal.message
    note = f"The reviewer's earlier conversation could not be reopened, so it started from the stored record. {why}"
    return _ask_again(packed, session, brief, revisit), [note]


def _has_outgrown_its_use(conversation: Conversation, rounds: int) -> bool:
    if not conversation.first_tokens:
        return rounds > MAX_UNMEASURED_ROUNDS
    growth = conversation.tokens - conversation.first_tokens
    return growth > max(MAX_GROWTH_SHARE * conversation.first_tokens, MAX_GROWTH_TOKENS)


def _ask_again(packed: PackedDiff, session: PassSession, brief: Brief, revisit: PreviousRound) -> SubmittedReview:
    resumed = session.conversation is not None
    previous = revisit.previous
    guidance = brief.guidance
    digests_before = {used.name: used.digest for used in previous.guidance}
    documents = [guidance.built_in, *guidance.documents, *filter(None, [guidance.direction])]
    prompt = prompts.render(
        "rereview",
        brief=brief,
        resumed=resumed,
        reworded=(previous.change.title, previous.change.description) != (brief.change.title, brief.change.description),
        due=verdicts.due(brief),
        rewritten=[document for document in documents if digests_before.get(document.name) != document.digest],
        retired=sorted(digests_before.keys() - {document.name for document in guidance.everything}),
        threads=_threads_since(previous.briefed_at, brief.threads) if resumed else brief.threads,
        packed=packed,
    )
    return session.ask(system_prompt(brief), prompt, DRAFT, later=[REPLY])


def _threads_since(since: datetime | None, threads: Iterable[Thread]) -> list[Thread]:
    """Returns the threads with only their new comments. Forges do not date a resolution, so resolved ones stay."""
    recent = []
    for thread in threads:
        comments = [comment for comment in thread.comments if since is None or comment.at >= since]
        if comments or thread.resolved:
            recent.append(thread.but(comments=comments))
    return recent
