"""Logs what the person does with a round, in the inbox or the terminal. Each action is stored at once."""

import re
from collections.abc import Iterable
from contextlib import suppress

from reviewd.agents.interface import Team
from reviewd.artifacts import ChangeStore
from reviewd.clock import Clock, now
from reviewd.errors import Cause, Failure, Misuse
from reviewd.home import Home
from reviewd.queue import Queue, QueueDamaged
from reviewd.records.change import Call, Thread
from reviewd.records.decision import FIT, Action, Channel, Decision, DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Finding, Severity, Suggestion
from reviewd.records.threads import CONVERSATION, PlacedThread, thread_name
from reviewd.records.wording import PERSON, next_own_id, split_typed, trim_blank_lines
from reviewd.rounds.carrying import as_finding
from reviewd.rounds.runner import RoundRunner
from reviewd.rounds.source import round_workspace
from reviewd.rounds.suggesting import replaceable_lines
from reviewd.storage import locked

LONGEST_TEXT = 60_000
"""In characters. A forge takes little more in one comment."""


class DecisionRecorder:
    """Checks and logs the person's decisions on one round, by default the latest.

    An earlier round takes decisions too. Those on findings hold in the later rounds, and a call does not.
    """

    def __init__(
        self,
        home: Home,
        change_store: ChangeStore,
        round: int | None = None,
        *,
        via: Channel = Channel.INBOX,
        clock: Clock = now,
    ) -> None:
        self.change_store = change_store
        self.state = change_store.state(round)
        """It is read again after each decision."""
        self.review = self.state.review
        self._home = home
        self._queue = Queue(home, clock)
        self._via = via
        self._clock = clock

    def read(self) -> None:
        if not self.state.has_read_round:
            self._log(self._decision(Action.READ))
        if self.state.has_read_threads:
            self._update_reply_count()

    def see(self, comment_ids: Iterable[str]) -> None:
        """Logs that comments from the forge have been on the person's screen."""
        new_ids = {id for thread in self.state.threads for id in thread.new_ids}
        if seen_ids := sorted(new_ids.intersection(comment_ids)):
            self._log(self._decision(Action.SEE).but(comments=seen_ids))
        self._update_reply_count()

    def reply(self, name: str, text: str) -> None:
        """Sets the person's reply in a thread, which replaces any that is not posted yet. An empty text discards it."""
        placed = self.thread(name)
        text = _cleaned(text)
        if not text and not placed.reply:
            raise Misuse("The reply is empty.")
        if text != placed.reply:
            self._log(self._decision(Action.REPLY).but(thread=placed.thread.id, path=placed.path, text=text))

    def resolve(self, name: str, *, resolved: bool = True) -> None:
        """Has the next post resolve a thread, or reopen it. Either takes the other back while that is not posted."""
        placed = self.thread(name)
        if not placed.thread.is_resolvable:
            raise Misuse("The forge's API cannot resolve this thread.", fix=f"Do it at {self.review.change.url}.")
        if resolved != placed.will_be_resolved:
            self._log(self._decision(Action.RESOLVE if resolved else Action.REOPEN).but(thread=placed.thread.id))

    def thread(self, name: str) -> PlacedThread:
        """Returns the thread with that name, or the one that the finding with that id opened."""
        for placed in reversed(self.state.threads):
            if name.lower() in (placed.name.lower(), placed.thread.id.lower(), (placed.thread.finding or "?").lower()):
                return placed
        if self.review.change.number and name.lower() in (CONVERSATION, thread_name(CONVERSATION).lower()):
            return PlacedThread(Thread(id=CONVERSATION, comments=[]), None, None)
        fix = f"`reviewd decide {self.review.key}` lists the threads."
        raise Misuse(f"{self.review.change.label} has no thread {name}.", fix=fix, cause=Cause.NOT_FOUND)

    def open_diff(self) -> None:
        if not self.state.has_opened_diff:
            self._log(self._decision(Action.OPEN_DIFF))

    def reveal(self) -> None:
        """Opens the recommendation before the person has made their call."""
        if not self.review.recommendation:
            raise Misuse("This round has no recommendation, because no model has reviewed it.")
        if not self.state.is_recommendation_open:
            self._log(self._decision(Action.REVEAL))

    def keep(self, id: str) -> None:
        self._log(self._decision_on(id, Action.KEEP))

    def drop(self, id: str, reason: DropReason | None = None, note: str = "") -> None:
        self._log(self._decision_on(id, Action.DROP).but(reason=reason, text=_cleaned(note).strip()))

    def edit(
        self,
        id: str,
        *,
        title: str | None = None,
        body: str | None = None,
        assumption: str | None = None,
        fix: str | None = None,
    ) -> None:
        """Changes the parts that are given. The title of `fit` is its question."""
        if title is not None and not title.strip():
            raise Misuse("The first line cannot be empty.", fix="To leave it out, drop it.")
        if id.lower() == FIT:
            if title is None or (body, assumption, fix) != (None, None, None):
                raise Misuse("The question of fit is one line, with no body and no fix.")
            self._log(self._decision_on(id, Action.EDIT).but(text=_cleaned(title).strip()))
            return
        before = self.finding(id)
        after = before.but(
            title=before.title if title is None else _cleaned(title).strip(),
            body=before.body if body is None else _cleaned(body),
            assumption=before.assumption if assumption is None else _cleaned(assumption).strip(),
            fix=before.fix if fix is None else _cleaned(fix),
        )
        self._rewrite(Action.EDIT, before, after)

    def retype(self, id: str, text: str) -> None:
        """Replaces the whole text of a comment, as the person typed it."""
        title, body = _title_and_body(text)
        before = self.finding(id)
        self._rewrite(Action.EDIT, before, before.but(title=title, body=body))

    def suggest(self, id: str, text: str | None) -> None:
        """Gives a finding new text for all its lines, which the author can commit. None takes the suggestion away."""
        before = self.finding(id)
        suggestion = None if text is None else self._suggestion(before, text)
        self._rewrite(Action.SUGGEST, before, before.but(suggestion=suggestion))

    def regrade(self, id: str, severity: Severity) -> None:
        before = self.finding(id)
        self._rewrite(Action.REGRADE, before, before.but(severity=severity))

    def restore(self, id: str) -> None:
        """Makes a finding that was set aside part of the review."""
        set_aside = next((finding for finding in self.review.set_aside if finding.id == id.upper()), None)
        if not set_aside:
            raise Misuse(f"Round {self.review.round} has not set {id} aside.", cause=Cause.NOT_FOUND)
        finding = self.state.reword(as_finding(set_aside))
        restored = finding.but(folded=False)
        self._log(self._decision(Action.RESTORE).but(finding=finding.id, before=finding, after=restored))

    def add(
        self,
        path: str,
        line: int,
        side: Side,
        text: str,
        severity: Severity = Severity.SUGGESTION,
        *,
        end_line: int | None = None,
        suggestion: str | None = None,
    ) -> Finding:
        """Adds a comment of the person's own on a line of the diff, or on all the lines up to `end_line`."""
        title, body = _title_and_body(text)
        line, last = sorted([line, end_line or line])
        quote = "\n".join(self._line_texts(path, line, last, side))
        with locked(self.change_store.folder / ".adding"):
            log = self.change_store.decision_log()
            taken_ids = [decision.finding for decision in log.decisions]
            # A damaged line may be the only one that names a comment, and later rounds or the forge may still have it.
            taken_ids += re.findall(r"\bP\d+\b", " ".join(damaged.text for damaged in log.damaged_lines))
            taken_ids += [earlier.id for earlier in self.review.earlier] + [text.id for text in self.state.sent]
            own = Finding(
                id=next_own_id(taken_ids),
                path=path,
                line=line,
                end_line=last if last > line else None,
                side=side,
                quote=quote,
                severity=severity,
                title=title,
                body=body,
                by=PERSON,
            )
            if suggestion is not None:
                own = own.but(suggestion=self._suggestion(own, suggestion))
            self._log(self._decision(Action.ADD).but(finding=own.id, after=own))
        return own

    def tick(self, path: str, *, read: bool = True) -> None:
        """Marks a file as read, or as not read."""
        file = next((file for file in self.review.files if file.path == path), None)
        if not file:
            raise Misuse(f"{path} is not in this change.", cause=Cause.NOT_FOUND)
        if read:
            self._log(self._decision(Action.TICK).but(path=path, fingerprint=file.fingerprint))
        else:
            self._log(self._decision(Action.UNTICK).but(path=path))

    def call(self, call: Call, summary: str | None = None) -> None:
        """Makes the call. Without a summary, the one that was written before stays."""
        text = self.state.summary.text if summary is None else _cleaned(summary)
        recommendation = self.review.recommendation
        last = self.state.current_call
        is_repeated = last is not None and (last.call, last.recommendation) == (call, recommendation)
        if not is_repeated or text != self.state.summary.text:
            self._log(self._decision(Action.CALL).but(call=call, text=text, recommendation=recommendation))
        # The call also holds in a later round that carries this one over.
        latest = self.state if self.state.is_latest else self.change_store.state()
        with suppress(QueueDamaged):  # Restoring the queue reads the call from the log.
            self._queue.mark_decided(self.review.key, latest.round if latest.call else self.review.round)

    def acknowledge_damage(self) -> None:
        """Logs that the person has checked their review without the damaged lines, so that it can be posted again."""
        if not self.state.damaged_lines:
            raise Misuse("No line of this change's decisions is damaged.")
        for line in self.state.damaged_lines:
            self._log(self._decision(Action.ACKNOWLEDGE).but(fingerprint=line.digest))

    def ask(self, rounds: RoundRunner, team: Team, question: str, id: str = "") -> Decision:
        """Asks the reviewer about this round or, if no model has reviewed it, about the last that one has."""
        question = _cleaned(question)
        if not question:
            raise Misuse("The question is empty.")
        finding = FIT if id.lower() == FIT else id.upper() or None
        return rounds.ask(self.review.key, question, finding, team, self._via, self.review.round)

    def finding(self, id: str) -> Finding:
        """Returns a standing finding, in the person's words."""
        standing = self.state.standing
        if found := next((finding for finding in standing if finding.id == id.upper()), None):
            return found
        if any(finding.id == id.upper() for finding in self.review.set_aside):
            fix = "It was set aside: restore it first."
        else:
            fix = f"It has {', '.join(finding.id for finding in standing) or 'none'}."
        raise Misuse(f"Round {self.review.round} has no standing finding {id}.", fix=fix, cause=Cause.NOT_FOUND)

    def _rewrite(self, action: Action, before: Finding, after: Finding) -> None:
        """Saving a finding unchanged is logged as keeping it, so that reflection does not take it for a correction."""
        if after == before:
            self.keep(before.id)
        else:
            self._log(self._decision(action).but(finding=before.id, before=before, after=after))

    def _suggestion(self, finding: Finding, text: str) -> Suggestion:
        lines = replaceable_lines(finding, self.change_store.stored_code(self.review.round).files)
        if not lines:
            reason = "It takes lines on the new side of one hunk, in a UTF-8 text file, and without a masked secret."
            raise Misuse("A comment on these lines cannot have a suggestion.", fix=reason)
        text = _cleaned(text)
        if text == "\n".join(lines):
            raise Misuse("The suggestion is the same as the lines that it replaces.", fix="Edit it.")
        return Suggestion(replaces=lines, text=text)

    def _update_reply_count(self) -> None:
        by_others = sum(not comment.by_person for thread in self.state.threads for comment in thread.comments)
        with suppress(QueueDamaged):
            self._queue.mark_read(self.review.key, unseen=self.state.new_replies, replies=by_others)

    def _line_texts(self, path: str, first: int, last: int, side: Side) -> list[str]:
        listing = self.change_store.stored_code(self.review.round)
        # The old side of the author's latest edits has the line numbers of an earlier head, so it is not searched.
        files = [*listing.files, *listing.since] if side is Side.NEW else listing.files
        for file in files:
            if file.path == path and (texts := file.texts_between(side, first, last)):
                return texts
        # The person may have expanded the diff, and picked lines that only the mirror has.
        if first > 0 and any(file.path == path for file in listing.files):
            with suppress(Failure):
                lines = round_workspace(self._home, self.review).lines(path, side) or []
                if last <= len(lines):
                    return list(lines[first - 1 : last])
        if last > first:
            message = f"Lines {first} to {last} on the {side} side of {path} are not all in one hunk of the diff."
            raise Misuse(message, fix="Pick a shorter range.", cause=Cause.NOT_FOUND)
        raise Misuse(f"The diff has no line {first} on the {side} side of {path}.", cause=Cause.NOT_FOUND)

    def _decision(self, action: Action) -> Decision:
        return Decision(at=self._clock(), round=self.review.round, head=self.review.head, action=action, via=self._via)

    def _decision_on(self, id: str, action: Action) -> Decision:
        """Returns a decision on a standing finding, or on the question of fit."""
        if id.lower() == FIT and self.review.fit:
            return self._decision(action).but(finding=FIT)
        finding = self.finding(id)
        return self._decision(action).but(finding=finding.id, before=finding)

    def _log(self, decision: Decision) -> None:
        self.change_store.decide(decision)
        self.state = self.change_store.state(self.review.round)


def _title_and_body(text: str) -> tuple[str, str]:
    text = _cleaned(text)
    if not text:
        raise Misuse("The comment is empty.")
    return split_typed(text)


def _cleaned(text: str) -> str:
    """Returns typed text as valid Unicode with plain line breaks, and no byte order mark or outer blank lines."""
    if len(text) > LONGEST_TEXT:
        raise Misuse(f"The text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.", fix="Shorten it.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    return trim_blank_lines(text.encode(errors="replace").decode())
