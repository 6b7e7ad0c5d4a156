"""Reads what the author has replied about a finding. A reply is shown beside the verdict, and never decides it."""

import re
from collections.abc import Iterable

from reviewd.records.change import Thread
from reviewd.records.finding import AuthorReply

_DONE = re.compile(r"\b(done|fixed|addressed|resolved|updated|changed|removed)\b", re.IGNORECASE)
_DENIAL = re.compile(
    r"\b(not|never|nothing|none|neither|nor|nope|cannot|yet|partly|partially|almost|nearly|half|mostly"
    r"|(is|was|are|has|have|had|did|does|do|wo|ca)n['’]?t)\b|n['’]t\b",
    re.IGNORECASE,
)
_NOT_A_FACT = re.compile(
    r"\b(will|be|being|would|should|could|might|if|once|when|until|unless|needs?|later|soon|tomorrow)\b|['’]ll\b|\?",
    re.IGNORECASE,
)
"""Matches a promise, a condition or a question."""
_QUOTED = re.compile(r"```.*?```|`[^`\n]*`|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_CLAUSE = re.compile(r"[^.!?;,:\n]+\??")


def author_reply(finding_id: str, threads: Iterable[Thread]) -> AuthorReply | None:
    """Returns the last reply by someone else in the finding's thread, or else whether the thread is resolved."""
    # Ids start again when a change's folder is set aside, so the newest thread with this id is the finding's.
    own_threads = [thread for thread in threads if thread.finding == finding_id]
    if not own_threads:
        return None
    thread = own_threads[-1]
    replies = [comment for comment in thread.comments[1:] if not comment.by_person]
    if not replies:
        return AuthorReply(done=True) if thread.resolved else None
    last = replies[-1]
    return AuthorReply(done=thread.resolved or says_done(last.body), author=last.author, text=last.body)


def says_done(reply: str) -> bool:
    """Returns whether a reply states that the work is done. In doubt it does not, since the page would dispute it."""
    clauses = [clause for clause in _CLAUSE.findall(_QUOTED.sub(" ", reply)) if _DONE.search(clause)]
    return bool(clauses) and not any(_DENIAL.search(clause) or _NOT_A_FACT.search(clause) for clause in clauses)
