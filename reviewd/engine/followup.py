"""Puts the person's question about a finished review to the reviewer, in its stored conversation."""

from contextlib import suppress

from reviewd.agents.interface import CannotResume
from reviewd.engine import lead, prompts, quotes
from reviewd.engine.answers import DRAFT, REPLY
from reviewd.engine.passes import PassSession
from reviewd.records.finding import Evidence, Finding


def answer(question: str, finding: Finding | None, session: PassSession) -> str:
    """Returns the answer as Markdown, followed by those of its quotes that are really in the code."""
    if session.conversation:
        with suppress(CannotResume):
            return _ask(question, finding, session)
        session.conversation = None
    return _ask(question, finding, session)


def _ask(question: str, finding: Finding | None, session: PassSession) -> str:
    brief = session.brief
    prompt = prompts.render(
        "question",
        brief=brief,
        question=question,
        finding=finding,
        resumed=session.conversation is not None,
        packed=session.pack(brief.diffs.values()),
    )
    reply = session.ask(lead.system_prompt(brief), prompt, REPLY, later=[DRAFT])
    return "\n\n".join([reply.answer, *map(_as_code_block, quotes.checked(reply.evidence, brief))])


def _as_code_block(evidence: Evidence) -> str:
    lines = [*f"{evidence.path}:{evidence.line}".splitlines(), *evidence.quote.splitlines()]
    return "\n".join(f"    {line}" for line in lines)
