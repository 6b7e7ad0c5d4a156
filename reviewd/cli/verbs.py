"""The verbs of `reviewd decide`."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import NamedTuple

from reviewd import agents
from reviewd.artifacts import Artifacts
from reviewd.cli.terminal import progress, say
from reviewd.config import Settings
from reviewd.errors import Misuse
from reviewd.home import Home
from reviewd.inbox.fate import fate
from reviewd.pages.labels import TALK_INSTEAD, label
from reviewd.posting.draft import OutgoingReview
from reviewd.records.change import Call
from reviewd.records.decision import FIT, Channel, DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Severity
from reviewd.rounds import RoundRunner
from reviewd.rounds.deciding import DecisionRecorder


@dataclass(frozen=True)
class DecideArguments:
    verb: str | None
    subjects: list[str]
    message: str | None
    reason: str | None
    title: str | None
    body: str | None
    fix: str | None
    severity: str | None
    old: bool

    @property
    def options(self) -> set[str]:
        """The names of those that were given."""
        return {each.name for each in fields(self)[2:] if getattr(self, each.name) not in (None, False)}


class DecideCommand:
    def __init__(self, home: Home, settings: Settings, key: str, round: int | None) -> None:
        self.desk = DecisionRecorder(home, Artifacts(home).find(key), round, via=Channel.TERMINAL)
        self._rounds = RoundRunner(home, settings)

    def carry_out(self, order: DecideArguments) -> None:
        verb = _checked(order)
        self._warn()
        for subject in order.subjects or [""]:
            verb.act(self, order, subject)

    def stand(self, *_: object) -> None:
        review, change_store = self.desk.review, self.desk.change_store
        draft = OutgoingReview(review, change_store.listing(review.round).files, change_store.decisions())
        say(f"{review.change.title}\n{review.key} · round {review.round} · {review.head[:10]}", bold=True)
        if review.gaps:
            say(f"{label(review.status)}. {' '.join(review.gaps)}", color="yellow")
        if review.fit and (question := draft.stance.fit_question or review.fit.question):
            say(f"\n{FIT}  {fate(draft, FIT)}\n    {question}")
        for each in draft.standing:
            say(f"\n{each.id}  {each.severity}  {each.path}:{each.line}  {fate(draft, each.id)}\n    {each.title}")
        for aside in (each for each in review.set_aside if each.id not in draft.stance.brought):
            say(f"\n{aside.id}  set aside: {label(aside.reason).lower()}\n    {aside.title}")
        call = draft.stance.call
        say(f"\nYour call: {label(call).lower()}{', posted' * draft.stance.posted}." if call else "\nNo call yet.")
        if self.desk.recommendation_open or not self._rounds.settings.inbox.hide_recommendation:
            self._recommend()

    def call(self, order: DecideArguments, _: str) -> None:
        call, review = Call(_word(order.verb)), self.desk.review
        self.desk.call(call, order.message)
        say(f"Your call on {review.key}, round {review.round} at {review.head[:10]}: {label(call).lower()}.")
        self._recommend()
        progress("Nothing is posted until you run `reviewd post`.")

    def reveal(self, *_: object) -> None:
        self.desk.reveal()
        self._recommend()

    def keep(self, _: DecideArguments, name: str) -> None:
        self.desk.keep(name)
        say(f"Kept {name}.")

    def drop(self, order: DecideArguments, name: str) -> None:
        if order.reason is not None and _word(order.reason) not in list(DropReason):
            raise Misuse(f"{order.reason} is not a reason.", fix="Give wrong, nit or out-of-scope.")
        self.desk.drop(name, DropReason(_word(order.reason)) if order.reason else None, order.message or "")
        say(f"Dropped {name}.")

    def edit(self, order: DecideArguments, name: str) -> None:
        self.desk.edit(name, title=order.title, body=order.body, fix=order.fix)
        say(f"Edited {name}.")

    def regrade(self, order: DecideArguments, name: str) -> None:
        self.desk.regrade(name, Severity(order.severity or ""))
        say(f"{name} is now graded {order.severity}.")

    def restore(self, _: DecideArguments, name: str) -> None:
        self.desk.restore(name)
        say(f"Restored {name}.")

    def add(self, order: DecideArguments, place: str) -> None:
        path, _, line = place.rpartition(":")
        if not (path and line.isdecimal() and len(line) < 10):
            raise Misuse(f"{place} is not a place in the diff.", fix="Write PATH:LINE, such as shop/cart.py:12.")
        side, severity = Side.OLD if order.old else Side.NEW, Severity(order.severity or Severity.SUGGESTION)
        own = self.desk.add(path.removeprefix("./"), int(line), side, order.message or "", severity)
        say(f"Added {own.id} on: {own.quote.strip()}")

    def tick(self, order: DecideArguments, path: str) -> None:
        read = _word(order.verb) == "tick"
        self.desk.tick(path.removeprefix("./"), read=read)
        say(f"{path} is marked as {'read' if read else 'not read'}.")

    def ask(self, order: DecideArguments, name: str) -> None:
        team = agents.team(self._rounds.settings)
        say(self.desk.ask(self._rounds, team, order.message or "", name).answer)

    def _recommend(self) -> None:
        if (review := self.desk.review).recommendation:
            say(f"\nRecommended: {label(review.recommendation).lower()}.", bold=True)
            against = f"The case against: {review.case_against}" if review.case_against else ""
            say("\n".join(filter(None, [TALK_INSTEAD * review.talk_instead, review.rationale, against])))

    def _warn(self) -> None:
        desk, last_read = self.desk, self.desk.stance.last_read
        if desk.overtaken:
            progress(f"Round {desk.rounds[-1]} has come since. What you do to a finding holds there; a call does not.")
        elif last_read and last_read < desk.review.round:
            progress(f"This is round {desk.review.round}, and the last that you read was round {last_read}.")


class _Verb(NamedTuple):
    act: Callable[[DecideCommand, DecideArguments, str], None]
    subjects: range
    usage: str
    needs: frozenset[str] = frozenset()
    """One of these options, at least."""
    takes: frozenset[str] = frozenset()


_NONE, _ONE, _SOME = range(1), range(1, 2), range(1, 10_000)
_MESSAGE, _SEVERITY = frozenset({"message"}), frozenset({"severity"})
_VERBS = {
    "": _Verb(DecideCommand.stand, _NONE, "VERB …"),
    **{call.value: _Verb(DecideCommand.call, _NONE, f"{call} [-m SUMMARY]", takes=_MESSAGE) for call in Call},
    "keep": _Verb(DecideCommand.keep, _SOME, "keep FINDING…"),
    "drop": _Verb(DecideCommand.drop, _SOME, "drop FINDING… [--reason REASON] [-m NOTE]", takes=_MESSAGE | {"reason"}),
    "edit": _Verb(
        DecideCommand.edit, _ONE, "edit FINDING --title|--body|--fix TEXT", frozenset({"title", "body", "fix"})
    ),
    "regrade": _Verb(DecideCommand.regrade, _SOME, "regrade FINDING… --severity SEVERITY", _SEVERITY),
    "restore": _Verb(DecideCommand.restore, _SOME, "restore FINDING…"),
    "add": _Verb(
        DecideCommand.add, _ONE, "add PATH:LINE -m TEXT [--severity S] [--old]", _MESSAGE, _SEVERITY | {"old"}
    ),
    "tick": _Verb(DecideCommand.tick, _SOME, "tick PATH…"),
    "untick": _Verb(DecideCommand.tick, _SOME, "untick PATH…"),
    "ask": _Verb(DecideCommand.ask, range(2), "ask [FINDING] -m QUESTION", _MESSAGE),
    "reveal": _Verb(DecideCommand.reveal, _NONE, "reveal"),
}


def _checked(order: DecideArguments) -> _Verb:
    """An option that the verb would pass over is refused: it holds words that the person meant to keep."""
    if not (verb := _VERBS.get(_word(order.verb))):
        known = ", ".join(name.replace("_", "-") for name in _VERBS if name)
        raise Misuse(f"{order.verb} is not something that can be decided.", fix=f"Use one of {known}.")
    lacking = verb.needs and not verb.needs & order.options
    if len(order.subjects) not in verb.subjects or lacking or order.options - verb.needs - verb.takes:
        raise Misuse(f"Write it as: reviewd decide KEY {verb.usage.replace('_', '-')}")
    return verb


def _word(typed: str | None) -> str:
    return (typed or "").strip().lower().replace("-", "_").replace(" ", "_")
