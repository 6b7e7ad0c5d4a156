"""What the person can do with a round, in the inbox or the terminal. Each act is logged at once, with the original."""

import re
from contextlib import suppress
from typing import Any

from reviewd.agents.interface import Team
from reviewd.artifacts import ChangeStore
from reviewd.clock import Clock, now
from reviewd.errors import Cause, Misuse
from reviewd.home import Home
from reviewd.queue import Queue, QueueDamaged
from reviewd.records.change import Call
from reviewd.records.decision import FIT, Action, Channel, Decision, DropReason, Stance
from reviewd.records.diff import Side
from reviewd.records.finding import Finding, Severity
from reviewd.rounds.runner import RoundRunner
from reviewd.storage import locked

LONGEST_TEXT = 60_000
"""Characters. A forge takes little more in one comment."""


class DecisionRecorder:
    """One round, by default the latest. An earlier one takes decisions too: see `overtaken`."""

    def __init__(
        self,
        home: Home,
        change_store: ChangeStore,
        round: int | None = None,
        *,
        via: Channel = Channel.INBOX,
        clock: Clock = now,
    ) -> None:
        self.rounds = change_store.rounds()
        if not (matching := [number for number in self.rounds if round in (None, number)]):
            raise Misuse(f"There is no such {'round' if self.rounds else 'review'}.", cause=Cause.NOT_FOUND)
        self.change_store = change_store
        self.review = change_store.review(matching[-1])
        self._queue = Queue(home, clock)
        self._via = via
        self._clock = clock

    @property
    def stance(self) -> Stance:
        return self.change_store.stance(self.review.round)

    @property
    def overtaken(self) -> bool:
        """There is a later round. What is done to a finding here holds there too; a call does not."""
        return self.review.round < self.rounds[-1]

    @property
    def recommendation_open(self) -> bool:
        """The person has made their call or asked to see it, here or in the round that this one carries over."""
        rounds = range(self.review.carried_from or self.review.round, self.review.round + 1)
        opening = (each for each in self.change_store.decisions() if each.action in (Action.CALL, Action.REVEAL))
        return any(each.round in rounds for each in opening)

    def read(self) -> None:
        if not self.stance.has_read(self.review):
            self._log(Action.READ)
        if not self.overtaken:
            with suppress(QueueDamaged):
                self._queue.mark_read(self.review.key)

    def open_diff(self) -> None:
        if Action.OPEN_DIFF not in self.stance.latest:
            self._log(Action.OPEN_DIFF)

    def reveal(self) -> None:
        if not self.review.recommendation:
            raise Misuse("This round has no recommendation, because no model has reviewed it.")
        if not self.recommendation_open:
            self._log(Action.REVEAL)

    def keep(self, name: str) -> None:
        self._log(Action.KEEP, **self._subject(name))

    def drop(self, name: str, reason: DropReason | None = None, note: str = "") -> None:
        self._log(Action.DROP, reason=reason, text=_typed(note), **self._subject(name))

    def edit(self, name: str, *, title: str | None = None, body: str | None = None, fix: str | None = None) -> None:
        """The title of `fit` is its question."""
        if title is not None and not title.strip():
            raise Misuse("The first line cannot be empty.", fix="To leave it out, drop it.")
        given = {"title": title, "body": body, "fix": fix}
        words = {field: _typed(text) for field, text in given.items() if text is not None}
        if name.lower() != FIT:
            self._rewrite(Action.EDIT, name, words)
        elif words.keys() == {"title"}:
            self._log(Action.EDIT, text=words["title"], **self._subject(name))
        else:
            raise Misuse("The question of fit is one line, with no body and no fix.")

    def regrade(self, name: str, severity: Severity) -> None:
        self._rewrite(Action.REGRADE, name, {"severity": severity})

    def restore(self, name: str) -> None:
        if not (aside := next((each for each in self.review.set_aside if each.id == name.upper()), None)):
            raise Misuse(f"Round {self.review.round} has not set {name} aside.", cause=Cause.NOT_FOUND)
        finding = self.stance.worded(Finding(**{field: getattr(aside, field) for field in Finding.model_fields}))
        self._log(Action.RESTORE, finding=finding.id, before=finding, after=finding.but(folded=False))

    def add(self, path: str, line: int, side: Side, text: str, severity: Severity = Severity.SUGGESTION) -> Finding:
        """The person's own finding, on a line of the diff. The first line of `text` is its title."""
        title, _, body = _typed(text).partition("\n")
        if not title:
            raise Misuse("The comment is empty.")
        place = {"path": path, "line": line, "side": side, "quote": self._quote(path, line, side)}
        with locked(self.change_store.folder / ".adding"):
            taken = (re.fullmatch(r"P(\d+)", each.finding or "") for each in self.change_store.decisions())
            name = f"P{max((int(match[1]) for match in taken if match), default=0) + 1}"
            own = Finding(id=name, severity=severity, title=title.strip(), body=body.strip(), by="person", **place)
            self._log(Action.ADD, finding=name, after=own)
        return own

    def tick(self, path: str, *, read: bool = True) -> None:
        if not (file := next((each for each in self.review.files if each.path == path), None)):
            raise Misuse(f"{path} is not in this change.", cause=Cause.NOT_FOUND)
        self._log(Action.TICK if read else Action.UNTICK, path=path, fingerprint=file.fingerprint if read else None)

    def call(self, call: Call, summary: str | None = None) -> None:
        """Without a summary, one that was written before stays."""
        last = self.stance.latest.get(Action.CALL)
        text = _typed(summary) if summary is not None else last.text if last else ""
        recommendation = self.review.recommendation
        if not last or (last.call, last.text, last.recommendation) != (call, text, recommendation):
            self._log(Action.CALL, call=call, text=text, recommendation=recommendation)
        with suppress(QueueDamaged):  # Mending the queue reads the call from the log.
            self._queue.mark_decided(self.review.key, self.review.round)

    def ask(self, rounds: RoundRunner, team: Team, question: str, name: str = "") -> Decision:
        """The reviewer answers in the latest round, whose conversation it has."""
        if not (question := _typed(question)):
            raise Misuse("The question is empty.")
        return rounds.ask(self.review.key, question, self._subject(name)["finding"] if name else None, team, self._via)

    def finding(self, name: str) -> Finding:
        """A standing finding, in the person's words."""
        standing = self.stance.findings(self.review)
        if found := next((each for each in standing if each.id == name.upper()), None):
            return found
        aside = any(each.id == name.upper() for each in self.review.set_aside)
        fix = (
            "It was set aside: restore it first." if aside else f"It has {', '.join(e.id for e in standing) or 'none'}."
        )
        raise Misuse(f"Round {self.review.round} has no standing finding {name}.", fix=fix, cause=Cause.NOT_FOUND)

    def _subject(self, name: str) -> dict[str, Any]:
        if name.lower() == FIT and self.review.fit:
            return {"finding": FIT}
        finding = self.finding(name)
        return {"finding": finding.id, "before": finding}

    def _rewrite(self, action: Action, name: str, changes: dict[str, Any]) -> None:
        """To save a finding as it was is to keep it: reflection must not take that for a correction."""
        before = self.finding(name)
        if (after := before.but(**changes)) == before:
            self.keep(name)
        else:
            self._log(action, finding=before.id, before=before, after=after)

    def _quote(self, path: str, line: int, side: Side) -> str:
        listing = self.change_store.listing(self.review.round)
        # The old side of the author's latest edits has the numbers of an earlier head.
        files = [*listing.files, *(listing.since if side is Side.NEW else ())]
        lines = (each for file in files if file.path == path for each in file.lines())
        if not (found := next((each for each in lines if each.number(side) == line), None)):
            raise Misuse(f"The diff has no line {line} on the {side} side of {path}.", cause=Cause.NOT_FOUND)
        return found.text

    def _log(self, action: Action, **fields: Any) -> None:
        self.change_store.decide(
            Decision(at=self._clock(), round=self.review.round, action=action, via=self._via, **fields)
        )


def _typed(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise Misuse(f"The text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}.", fix="Shorten it.")
    return re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).encode(errors="replace").decode().strip()
