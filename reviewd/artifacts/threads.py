"""The part of the fold that covers the forge's threads: their lines, new replies, and the person's unsent answers."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

from reviewd.artifacts import placing
from reviewd.records.change import Thread
from reviewd.records.decision import Action, Decision, SentKind, SentText
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Finding, Severity
from reviewd.records.state import Placement
from reviewd.records.threads import CONVERSATION, PlacedThread, StoredThreads, thread_name
from reviewd.records.wording import digest_of_text

THREAD_ACTIONS = (Action.REPLY, Action.RESOLVE, Action.REOPEN, Action.SEE)


class ThreadTotals:
    """What the person has done in threads. Threads belong to the change, so the decisions of every round count."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self._replies: dict[str, Decision] = {}
        self._resolves: dict[str, bool] = {}
        self._sent_counts: Counter[str] = Counter()
        self._seen_ids: set[str] = set()
        for decision in decisions:
            self._apply(decision)
            for text in decision.sent or ():
                self._note_sent(text)

    def threads(
        self, stored: StoredThreads, place: Callable[[Thread], PlacedThread], round: int, in_flight: Container[str]
    ) -> Iterator[PlacedThread]:
        """Yields the stored threads, and then any other that has an unsent reply."""
        for thread in stored.threads:
            yield self._with_drafts(place(thread), self._new_ids(thread, stored), round, in_flight)
        stored_ids = {thread.id for thread in stored.threads}
        for reply in self._replies.values():
            if reply.thread and reply.thread not in stored_ids:
                thread = Thread(id=reply.thread, path=reply.path, comments=[])
                missing = PlacedThread(thread, reply.path, None, is_deleted=reply.thread != CONVERSATION)
                yield self._with_drafts(missing, frozenset(), round, in_flight)

    def _apply(self, decision: Decision) -> None:
        name = thread_name(decision.thread or "")
        if decision.action is Action.SEE:
            self._seen_ids.update(decision.comments or ())
        elif decision.action is Action.REPLY and decision.text:
            self._replies[name] = decision
        elif decision.action is Action.REPLY:
            self._replies.pop(name, None)
        elif decision.action in (Action.RESOLVE, Action.REOPEN):
            resolves = decision.action is Action.RESOLVE
            takes_back_the_opposite = self._resolves.pop(name, resolves) != resolves
            if not takes_back_the_opposite:
                self._resolves[name] = resolves

    def _note_sent(self, text: SentText) -> None:
        """A draft that was changed while its post was in flight stays unsent."""
        if text.kind is SentKind.REPLY:
            self._sent_counts[text.id] += 1
            if text.id in self._replies and digest_of_text(self._replies[text.id].text) == text.digest:
                del self._replies[text.id]
        elif text.kind in (SentKind.RESOLVE, SentKind.REOPEN):
            self._sent_counts[text.id] += 1
            if self._resolves.get(text.id) == (text.kind is SentKind.RESOLVE):
                del self._resolves[text.id]

    def _new_ids(self, thread: Thread, stored: StoredThreads) -> frozenset[str]:
        by_others = {comment.id for comment in thread.comments if not comment.by_person}
        return frozenset(by_others.difference(self._seen_ids, stored.before_review))

    def _with_drafts(
        self, placed: PlacedThread, new_ids: frozenset[str], round: int, in_flight: Container[str]
    ) -> PlacedThread:
        name = placed.name
        reply = self._replies[name].text if name in self._replies else ""
        resolves = None if placed.is_deleted else self._resolves.get(name)
        sequence = self._sent_counts[name]
        due = []
        if reply:
            digest = digest_of_text(reply)
            due.append(SentText(id=name, kind=SentKind.REPLY, round=round, digest=digest, sequence=sequence))
        if resolves is not None:
            kind = SentKind.RESOLVE if resolves else SentKind.REOPEN
            due.append(SentText(id=name, kind=kind, round=round, digest="", sequence=sequence))
        return replace(
            placed, new_ids=new_ids, reply=reply, resolves=resolves, due=tuple(due), is_unconfirmed=name in in_flight
        )


def place_thread(
    thread: Thread, diff_at: Callable[[str], Sequence[FileDiff]], head: str, has_same_base: Callable[[str], bool]
) -> PlacedThread:
    """Finds a thread's line at `head`.

    `diff_at` returns the change's diff at a commit, if one is stored. `has_same_base` says whether that diff starts
    from the same commit as the one at `head`.
    """
    origin = thread.origin
    if not thread.path or not origin:
        return PlacedThread(thread, thread.path, None)
    as_written = Finding(
        id="",
        path=thread.path,
        line=origin.line,
        side=thread.side,
        quote=origin.quote,
        severity=Severity.SUGGESTION,
        title="",
    )
    diff = diff_at(head)
    if origin.commit == head:
        is_file_changed = any(file.path == thread.path for file in diff)
        return PlacedThread(thread, thread.path, origin.line if is_file_changed else None)
    diff_then = diff_at(origin.commit)
    if thread.side is Side.NEW and _blobs(diff_then, thread.path) & _blobs(diff, thread.path):
        return PlacedThread(thread, thread.path, origin.line)
    if thread.side is Side.NEW and has_same_base(origin.commit):
        line = placing.follow_untouched_line(thread.path, origin.line, diff_then, diff)
        if line:
            return PlacedThread(thread, thread.path, line)
    if placing.line_text(diff_then, as_written) is None:
        # Only the line's text is known. An empty one would match any blank line.
        if not origin.quote.strip():
            return PlacedThread(thread, thread.path, None, is_outdated=True)
        if placing.is_on_its_quote(diff, as_written):
            return PlacedThread(thread, thread.path, origin.line)
    moved, placement = placing.follow_line(as_written, diff_then, diff)
    return PlacedThread(thread, moved.path, moved.line or None, is_outdated=placement is not Placement.EXACT)


def _blobs(diff: Sequence[FileDiff], path: str) -> set[str]:
    return {file.blob for file in diff if file.path == path and file.blob}
