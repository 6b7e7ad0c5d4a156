"""The verbs of `reviewd decide`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from textwrap import indent
from typing import NamedTuple

from reviewd import agents
from reviewd.artifacts import Artifacts
from reviewd.cli.terminal import progress, say
from reviewd.config import Settings
from reviewd.errors import Misuse
from reviewd.home import Home
from reviewd.inbox.fate import describe_fate
from reviewd.pages.labels import TALK_INSTEAD, label
from reviewd.posting.proofs import body_with_proof
from reviewd.records.change import Call
from reviewd.records.decision import FIT, Channel, DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Severity
from reviewd.records.state import ReviewState
from reviewd.records.threads import PlacedThread
from reviewd.rounds import RoundRunner
from reviewd.rounds.deciding import DecisionRecorder


@dataclass(frozen=True)
class DecideArguments:
    """The verb, its subjects, and then the options."""

    verb: str | None
    subjects: list[str]
    message: str | None
    reason: str | None
    title: str | None
    body: str | None
    assumption: str | None
    fix: str | None
    severity: str | None
    old: bool

    @property
    def options(self) -> set[str]:
        """The names of the options that were given."""
        return {field.name for field in fields(self)[2:] if getattr(self, field.name) not in (None, False)}


class DecideCommand:
    """Runs one `reviewd decide`. It has a method for each verb, which is called once for each subject."""

    def __init__(self, home: Home, settings: Settings, key: str, round: int | None) -> None:
        self.recorder = DecisionRecorder(home, Artifacts(home).find(key), round, via=Channel.TERMINAL)
        self._rounds = RoundRunner(home, settings)

    def run(self, arguments: DecideArguments) -> None:
        verb = _checked_verb(arguments)
        self._warn()
        for subject in arguments.subjects or [""]:
            verb.method(self, arguments, subject)

    def show_state(self, *_: object) -> None:
        state = self.recorder.state
        review = state.review
        say(f"{review.change.title}\n{review.key} · round {review.round} · {review.head[:10]}", bold=True)
        if review.gaps:
            say(f"{label(review.status)}. {' '.join(review.gaps)}", color="yellow")
        if state.question.text:
            say(f"\n{FIT}  {describe_fate(state, FIT)}\n    {state.question.text}")
        for finding in state.standing:
            place = f"{finding.path}:{finding.line}" if finding.line else finding.path
            say(f"\n{finding.id}  {finding.severity}  {place}  {describe_fate(state, finding.id)}\n    {finding.title}")
            if note := state.drop_note(finding.id):
                say(indent(f"Your note: {note}", "    "))
        standing_ids = {finding.id for finding in state.standing}
        for aside in review.set_aside:
            if aside.id not in standing_ids:
                say(f"\n{aside.id}  set aside: {label(aside.reason).lower()}\n    {aside.title}")
        for thread in state.threads:
            say(f"\n{_describe_thread(thread)}")
        if state.new_replies:
            self.recorder.see(id for thread in state.threads for id in thread.new_ids)
        if state.summary.text:
            say(f"\nYour summary:\n{indent(state.summary.text, '    ')}")
        say(f"\n{_describe_call(state)}")
        if state.is_recommendation_open or not self._rounds.settings.inbox.hide_recommendation:
            self._recommend()

    def acknowledge(self, *_: object) -> None:
        self.recorder.acknowledge_damage()
        say("The damaged lines are left out from now on, and the review can be posted.")

    def call(self, arguments: DecideArguments, _: str) -> None:
        call, review = Call(_word(arguments.verb)), self.recorder.review
        self.recorder.call(call, arguments.message)
        say(f"Your call on {review.key}, round {review.round} at {review.head[:10]}: {label(call).lower()}.")
        self._recommend()
        progress("Nothing is posted until you run `reviewd post`.")

    def reveal(self, *_: object) -> None:
        self.recorder.reveal()
        self._recommend()

    def keep(self, _: DecideArguments, name: str) -> None:
        self.recorder.keep(name)
        say(f"Kept {name}.")

    def drop(self, arguments: DecideArguments, name: str) -> None:
        if arguments.reason is not None and _word(arguments.reason) not in list(DropReason):
            raise Misuse(f"{arguments.reason} is not a reason.", fix="Give wrong, nit or out-of-scope.")
        self.recorder.drop(
            name, DropReason(_word(arguments.reason)) if arguments.reason else None, arguments.message or ""
        )
        say(f"Dropped {name}.")

    def edit(self, arguments: DecideArguments, name: str) -> None:
        self.recorder.edit(
            name, title=arguments.title, body=arguments.body, assumption=arguments.assumption, fix=arguments.fix
        )
        say(f"Edited {name}.")

    def regrade(self, arguments: DecideArguments, name: str) -> None:
        self.recorder.regrade(name, Severity(arguments.severity or ""))
        say(f"{name} is now graded {arguments.severity}.")

    def attach(self, _: DecideArguments, name: str) -> None:
        body = body_with_proof(self.recorder.finding(name))
        if body is None:
            raise Misuse(f"{name} has no reproduced proof, or its text has it already.")
        self.recorder.edit(name, body=body)
        say(f"The proof of {name} is part of its text, and is posted with it.")

    def restore(self, _: DecideArguments, name: str) -> None:
        self.recorder.restore(name)
        say(f"Restored {name}.")

    def add(self, arguments: DecideArguments, place: str) -> None:
        match = re.fullmatch(r"(?:\./)?(.+):(\d{1,9})(?:-(\d{1,9}))?", place)
        if not match:
            fix = "Write PATH:LINE, such as shop/cart.py:12, or shop/cart.py:12-15 for a range."
            raise Misuse(f"{place} is not a place in the diff.", fix=fix)
        path, first, last = match.groups()
        side = Side.OLD if arguments.old else Side.NEW
        severity = Severity(arguments.severity or Severity.SUGGESTION)
        own = self.recorder.add(path, int(first), side, arguments.message or "", severity, end_line=int(last or first))
        say(f"Added {own.id} on: {own.quote.strip()}")

    def suggest(self, arguments: DecideArguments, name: str) -> None:
        self.recorder.suggest(name, arguments.message)
        say(f"{name} has {'no' if arguments.message is None else 'a'} suggestion.")

    def reply(self, arguments: DecideArguments, name: str) -> None:
        self.recorder.reply(name, arguments.message or "")
        say("Your reply is saved, and `reviewd post` sends it." if arguments.message else "Your reply is discarded.")

    def resolve(self, arguments: DecideArguments, name: str) -> None:
        resolved = _word(arguments.verb) == "resolve"
        self.recorder.resolve(name, resolved=resolved)
        say(f"After your next post, {name} is {'resolved' if resolved else 'open'}.")

    def tick(self, arguments: DecideArguments, path: str) -> None:
        read = _word(arguments.verb) == "tick"
        self.recorder.tick(path.removeprefix("./"), read=read)
        say(f"{path} is marked as {'read' if read else 'not read'}.")

    def ask(self, arguments: DecideArguments, name: str) -> None:
        team = agents.team(self._rounds.settings)
        say(self.recorder.ask(self._rounds, team, arguments.message or "", name).answer)

    def _recommend(self) -> None:
        review = self.recorder.review
        if not review.recommendation:
            return
        say(f"\nRecommended: {label(review.recommendation).lower()}.", bold=True)
        talk_instead = TALK_INSTEAD if review.talk_instead else ""
        against = f"The case against: {review.case_against}" if review.case_against else ""
        say("\n".join(filter(None, [talk_instead, review.rationale, against])))

    def _warn(self) -> None:
        state = self.recorder.state
        for line in state.damaged_lines:
            progress(f"Line {line.number} of {self.recorder.change_store.decisions_path} is damaged: {line.text[:300]}")
        if not state.is_latest:
            progress(f"Round {state.rounds[-1]} has come since. What you do to a finding holds there; a call does not.")
        elif state.last_read and state.last_read < state.round:
            progress(f"This is round {state.round}, and the last that you read was round {state.last_read}.")


def _describe_thread(placed: PlacedThread) -> str:
    place = f"{placed.path}:{placed.line}" if placed.line else placed.path or "the conversation"
    facts = [placed.name, place]
    if placed.path:
        facts.append("resolved" if placed.thread.resolved else "open")
    if placed.resolves is not None:
        facts.append(f"Your next post {'resolves' if placed.resolves else 'reopens'} it")
    texts = [
        f"{comment.author}{' (new)' if comment.id in placed.new_ids else ''}: {comment.body}"
        for comment in placed.comments
    ]
    if placed.reply:
        texts.append(f"Your reply, not posted yet: {placed.reply}")
    return "\n".join(["  ".join(facts), *(indent(text, "    ") for text in texts)])


def _describe_call(state: ReviewState) -> str:
    if earlier := state.superseded_call:
        return f"No call yet. In round {earlier.round} it was: {label(earlier.call).lower()}."
    if not state.call:
        return "No call yet."
    call = label(state.call).lower()
    if not state.is_call_posted:
        return f"Your call: {call}."
    unsent = f" Not posted yet: {', '.join(state.unsent)}." if state.unsent else ""
    return f"Your call: {call}, posted.{unsent}"


class _Verb(NamedTuple):
    method: Callable[[DecideCommand, DecideArguments, str], None]
    subjects: range
    """How many subjects it takes."""
    usage: str
    needs: frozenset[str] = frozenset()
    """At least one of these options is required."""
    takes: frozenset[str] = frozenset()
    """These options may be given too."""


_NONE, _ONE, _SOME = range(1), range(1, 2), range(1, 10_000)
_MESSAGE, _SEVERITY = frozenset({"message"}), frozenset({"severity"})
_VERBS = {
    "": _Verb(DecideCommand.show_state, _NONE, "VERB …"),
    **{call.value: _Verb(DecideCommand.call, _NONE, f"{call} [-m SUMMARY]", takes=_MESSAGE) for call in Call},
    "keep": _Verb(DecideCommand.keep, _SOME, "keep FINDING…"),
    "drop": _Verb(DecideCommand.drop, _SOME, "drop FINDING… [--reason REASON] [-m NOTE]", takes=_MESSAGE | {"reason"}),
    "edit": _Verb(
        DecideCommand.edit,
        _ONE,
        "edit FINDING --title|--body|--assumption|--fix TEXT",
        frozenset({"title", "body", "assumption", "fix"}),
    ),
    "regrade": _Verb(DecideCommand.regrade, _SOME, "regrade FINDING… --severity SEVERITY", _SEVERITY),
    "attach": _Verb(DecideCommand.attach, _SOME, "attach FINDING…"),
    "restore": _Verb(DecideCommand.restore, _SOME, "restore FINDING…"),
    "add": _Verb(
        DecideCommand.add, _ONE, "add PATH:LINE -m TEXT [--severity S] [--old]", _MESSAGE, _SEVERITY | {"old"}
    ),
    "suggest": _Verb(DecideCommand.suggest, _ONE, "suggest FINDING [-m NEW_TEXT]", takes=_MESSAGE),
    "reply": _Verb(DecideCommand.reply, _ONE, "reply THREAD -m TEXT", _MESSAGE),
    "resolve": _Verb(DecideCommand.resolve, _SOME, "resolve THREAD…"),
    "reopen": _Verb(DecideCommand.resolve, _SOME, "reopen THREAD…"),
    "tick": _Verb(DecideCommand.tick, _SOME, "tick PATH…"),
    "untick": _Verb(DecideCommand.tick, _SOME, "untick PATH…"),
    "ask": _Verb(DecideCommand.ask, range(2), "ask [FINDING] -m QUESTION", _MESSAGE),
    "reveal": _Verb(DecideCommand.reveal, _NONE, "reveal"),
    "acknowledge": _Verb(DecideCommand.acknowledge, _NONE, "acknowledge"),
}


def _checked_verb(arguments: DecideArguments) -> _Verb:
    """An option that the verb would ignore is refused, because it has words that the person meant to keep."""
    verb = _VERBS.get(_word(arguments.verb))
    if not verb:
        known = ", ".join(name.replace("_", "-") for name in _VERBS if name)
        raise Misuse(f"{arguments.verb} is not something that can be decided.", fix=f"Use one of {known}.")
    lacks_option = verb.needs and not verb.needs & arguments.options
    ignored_options = arguments.options - verb.needs - verb.takes
    if len(arguments.subjects) not in verb.subjects or lacks_option or ignored_options:
        raise Misuse(f"Write it as: reviewd decide KEY {verb.usage.replace('_', '-')}")
    return verb


def _word(typed: str | None) -> str:
    """Returns a typed word as an enum spells it: `Request-changes` becomes `request_changes`."""
    return (typed or "").strip().lower().replace("-", "_").replace(" ", "_")
