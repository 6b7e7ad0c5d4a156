"""Turns the person's replies and resolutions into what a writer sends."""

from collections.abc import Iterator
from textwrap import shorten

from reviewd.config.forge_profile import ForgeProfile
from reviewd.forges.writers.interface import ThreadReply, ThreadResolution
from reviewd.posting.draft import paragraphs
from reviewd.posting.escaping import close_fence, code
from reviewd.records.state import ReviewState
from reviewd.records.threads import CONVERSATION, PlacedThread

_LONGEST_REFERENCE = 80


def replies_of(state: ReviewState, profile: ForgeProfile) -> Iterator[ThreadReply]:
    for placed in state.threads:
        if placed.reply:
            yield _reply(placed, profile)


def resolutions_of(state: ReviewState) -> list[ThreadResolution]:
    return [
        ThreadResolution(thread=placed.thread, resolved=placed.resolves)
        for placed in state.threads
        if placed.resolves is not None
    ]


def notes_on_replies(state: ReviewState) -> Iterator[str]:
    for placed in state.threads:
        if placed.is_deleted:
            yield f"The thread on {placed.path} has been deleted, so your reply goes to the conversation."
        elif placed.due and placed.new_ids:
            yield f"You have not seen the latest in {placed.path or 'the conversation'}. It is shown with your reply."


def _reply(placed: PlacedThread, profile: ForgeProfile) -> ThreadReply:
    thread = placed.thread
    text = close_fence(placed.reply)
    if placed.is_deleted:
        conversation = thread.but(id=CONVERSATION, path=None)
        return ThreadReply(finding=placed.name, thread=conversation, body=paragraphs(_reference(placed), text))
    if profile.has_replies or not thread.path:
        return ThreadReply(finding=placed.name, thread=thread, body=text)
    # Such a forge joins comments by their line's number, which after a push may be that of other code.
    if (placed.path, placed.line) != (thread.path, thread.line) and (placed.line or placed.is_outdated):
        text = paragraphs(_reference(placed), text)
        thread = thread.but(path=placed.path, line=placed.line or thread.line)
    return ThreadReply(finding=placed.name, thread=thread, body=text)


def _reference(placed: PlacedThread) -> str:
    """Returns a line that says what a reply answers. Others' words are in a code span, so that they stay text."""
    where = f"> On {code(placed.path or '')}"
    by_others = [comment for comment in placed.comments if not comment.by_person] or placed.comments
    if not by_others:
        return where
    return f"{where}, in reply to {code(shorten(by_others[-1].body, _LONGEST_REFERENCE, placeholder='…'))}"
