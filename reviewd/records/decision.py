"""What the person did with a review: one append-only log per change, and where that log leaves things."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import TypeVar

from reviewd.records.base import Record
from reviewd.records.change import Call
from reviewd.records.diff import FileDiff
from reviewd.records.finding import Finding
from reviewd.records.review import Review

F = TypeVar("F", bound=Finding)

FIT = "fit"
"""Stands in a decision's `finding` for the question of fit."""


class Action(StrEnum):
    READ = "read"
    OPEN_DIFF = "open_diff"
    KEEP = "keep"
    EDIT = "edit"
    REGRADE = "regrade"
    DROP = "drop"
    RESTORE = "restore"
    ADD = "add"
    TICK = "tick"
    UNTICK = "untick"
    ASK = "ask"
    REVEAL = "reveal"
    CALL = "call"
    POST = "post"


class DropReason(StrEnum):
    WRONG = "wrong"
    NIT = "nit"
    OUT_OF_SCOPE = "out_of_scope"


class Channel(StrEnum):
    INBOX = "inbox"
    TERMINAL = "terminal"
    FORGE = "forge"


class Decision(Record):
    format: int = 1
    at: datetime
    round: int
    action: Action
    via: Channel = Channel.INBOX
    finding: str | None = None
    before: Finding | None = None
    """The finding as the person met it. Reflection learns from the difference."""
    after: Finding | None = None
    """For `edit`, `regrade`, `restore` and `add`: the finding as they left it."""
    reason: DropReason | None = None
    path: str | None = None
    fingerprint: str | None = None
    """For `tick`: the edits that were read. For `post`: the preview's digest, or the forge's id of a review that was
    written there. For anything else that was done on the forge: the id of the comment."""
    call: Call | None = None
    """For `call` and `post`."""
    recommendation: Call | None = None
    """For `call`: what the models had recommended."""
    text: str = ""
    """The person's own words: a call's or a post's summary, a question, a note on a drop, the question of fit."""
    answer: str = ""
    """For `ask`: the reviewer's reply."""
    url: str | None = None
    """For `post`: the review on the forge."""


@dataclass
class Stance:
    """Where a change's decisions leave one of its rounds.

    What the person did to a finding holds in every later round; their call belongs to one round.
    """

    kept: set[str] = field(default_factory=set)
    dropped: dict[str, DropReason | None] = field(default_factory=dict)
    rewritten: dict[str, Finding] = field(default_factory=dict)
    brought: dict[str, Finding] = field(default_factory=dict)
    """Findings that the person added or restored."""
    ticks: dict[str, str | None] = field(default_factory=dict)
    fit_question: str | None = None
    last_read: int | None = None
    latest: dict[Action, Decision] = field(default_factory=dict)
    """The last decision of each kind in this very round."""

    @classmethod
    def of(cls, decisions: Iterable[Decision], round: int) -> "Stance":
        stance = cls()
        for decision in decisions:
            if decision.round > round:
                continue
            stance.last_read = max(stance.last_read or 0, decision.round)
            if decision.round == round:
                stance.latest[decision.action] = decision
            if decision.finding:
                stance._judge(decision.finding, decision)
            elif decision.path and decision.action in (Action.TICK, Action.UNTICK):
                stance.ticks[decision.path] = decision.fingerprint if decision.action is Action.TICK else None
        return stance

    def _judge(self, name: str, decision: Decision) -> None:
        if decision.action is Action.DROP:
            self.kept.discard(name)
            self.dropped[name] = decision.reason
        elif decision.action is not Action.ASK:
            self.dropped.pop(name, None)
            self.kept.add(name)
        if name == FIT and decision.action is Action.EDIT:
            self.fit_question = decision.text
        if decision.after:
            self.rewritten[name] = decision.after
            if decision.action in (Action.ADD, Action.RESTORE):
                self.brought[name] = decision.after

    @property
    def call(self) -> Call | None:
        return self.latest[Action.CALL].call if Action.CALL in self.latest else None

    @property
    def posted(self) -> bool:
        """The call, as it stands, has reached the forge."""
        return Action.POST in self.latest and self.latest[Action.POST].call is self.call

    def has_read(self, review: Review) -> bool:
        """A round's diagrams can be read before its review is filed, and that is not reading the review."""
        return any(not review.reviewed or each.at >= review.finished_at for each in self.latest.values())

    def ticked(self, review: Review) -> set[str]:
        """The files that were ticked off, and whose edits are still those that were read."""
        return {file.path for file in review.files if self.ticks.get(file.path) == file.fingerprint}

    def worded(self, finding: F) -> F:
        """A finding at its present place, in the person's words."""
        if edit := self.rewritten.get(finding.id):
            return finding.but(title=edit.title, body=edit.body, fix=edit.fix, severity=edit.severity)
        return finding

    def findings(self, review: Review, files: Iterable[FileDiff] = ()) -> list[Finding]:
        """The standing findings with the person's own, in their words. Dropped ones are included: see `dropped`.

        One that they added while this round was being made is not in its record, and is placed in `files` by its quote.
        """
        recorded = {finding.id for finding in review.findings} | {earlier.id for earlier in review.earlier}
        diffs = {file.path: file for file in files}
        own = [_placed(each, diffs.get(each.path)) for name, each in self.brought.items() if name not in recorded]
        return [self.worded(finding) for finding in review.standing + own]


def _placed(finding: Finding, file: FileDiff | None) -> Finding:
    lines = file.lines() if file else ()
    matches = [n for line in lines if line.text.strip() == finding.quote.strip() and (n := line.number(finding.side))]
    line = min(matches, key=lambda number: abs(number - finding.line), default=finding.line)
    return finding if line == finding.line else finding.but(line=line, end_line=None)
