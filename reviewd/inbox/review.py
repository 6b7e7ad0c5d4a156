"""The routes of a round's page: showing it, and what the person does on it."""

import re
from collections.abc import Callable
from typing import Literal

from starlette.responses import RedirectResponse, Response

from reviewd import agents
from reviewd.artifacts import ChangeStore
from reviewd.errors import Cause, Misuse
from reviewd.inbox.round_view import RoundView, round_address
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.records import Record
from reviewd.records.change import Call
from reviewd.records.decision import Action, DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Severity
from reviewd.rounds.deciding import DecisionRecorder

screen = Screen()

ROUND = "/reviews/{folder}/{round:int}"


class ActionForm(Record):
    """The fields of every form on the page. Each action takes those that it needs."""

    action: Action
    finding: str = ""
    title: str | None = None
    body: str | None = None
    assumption: str | None = None
    fix: str | None = None
    severity: Severity = Severity.SUGGESTION
    reason: DropReason | Literal[""] = ""
    text: str = ""
    path: str = ""
    line: int = 0
    start_line: int | Literal[""] = ""
    """For `add`: the first line of a range that ends at `line`."""
    suggestion: str | None = None
    side: Side = Side.NEW
    head: str = ""
    """For `add`: the commit whose line numbers the page showed."""


class CallForm(Record):
    call: Call | None = None
    """None keeps the call that was made, and goes on to the preview."""
    summary: str | None = None
    """None keeps the summary that was written."""


class QuestionForm(Record):
    finding: str = ""
    text: str


def _edit(recorder: DecisionRecorder, form: ActionForm) -> None:
    """The form of a model's finding has several parts, and that of the person's own comment has one text."""
    if "text" in form.model_fields_set and (form.title, form.body, form.fix) == (None, None, None):
        recorder.retype(form.finding, form.text)
    else:
        recorder.edit(form.finding, title=form.title, body=form.body, assumption=form.assumption, fix=form.fix)


def _add(recorder: DecisionRecorder, form: ActionForm) -> None:
    if form.head and form.head != recorder.review.head:
        raise Misuse("The author has pushed since you picked this line.", fix="Pick it again: your text is kept.")
    first_line = form.start_line or form.line
    suggestion = form.suggestion or None
    recorder.add(form.path, first_line, form.side, form.text, form.severity, end_line=form.line, suggestion=suggestion)


_HANDLERS: dict[Action, Callable[[DecisionRecorder, ActionForm], None]] = {
    Action.READ: lambda recorder, _: recorder.read(),
    Action.OPEN_DIFF: lambda recorder, _: recorder.open_diff(),
    Action.REVEAL: lambda recorder, _: recorder.reveal(),
    Action.KEEP: lambda recorder, form: recorder.keep(form.finding),
    Action.EDIT: _edit,
    Action.REGRADE: lambda recorder, form: recorder.regrade(form.finding, form.severity),
    Action.DROP: lambda recorder, form: recorder.drop(form.finding, form.reason or None, form.text),
    Action.RESTORE: lambda recorder, form: recorder.restore(form.finding),
    Action.ADD: _add,
    Action.SUGGEST: lambda recorder, form: recorder.suggest(form.finding, form.suggestion),
    Action.TICK: lambda recorder, form: recorder.tick(form.path),
    Action.UNTICK: lambda recorder, form: recorder.tick(form.path, read=False),
    Action.ACKNOWLEDGE: lambda recorder, _: recorder.acknowledge_damage(),
}
_ON_FINDINGS = (Action.KEEP, Action.EDIT, Action.REGRADE, Action.DROP, Action.RESTORE, Action.ADD, Action.SUGGEST)


@screen.get("/reviews/{folder}")
def latest(visit: ScreenRequest) -> Response:
    recorder = recorder_for(visit)
    return RedirectResponse(round_address(recorder.change_store, recorder.review.round), 303)


@screen.get(ROUND)
def page(visit: ScreenRequest) -> Response:
    recorder = recorder_for(visit)
    view = RoundView(visit, recorder.change_store, recorder.state)
    return visit.render("review.html", view=view, page=view.page())


@screen.post(f"{ROUND}/decide", ActionForm)
def decide(visit: ScreenRequest, form: ActionForm) -> Toast:
    recorder = recorder_for(visit)
    if form.action not in _HANDLERS:
        raise Misuse(f"{form.action.capitalize()} has an address of its own.")
    _HANDLERS[form.action](recorder, form)
    if form.action in _ON_FINDINGS and not recorder.state.is_latest:
        return _link_to_latest(recorder, "Saved, but this is no longer the latest round. It holds in round {} too.")
    return Toast()


@screen.post(f"{ROUND}/call", CallForm)
def call(visit: ScreenRequest, form: CallForm) -> Toast:
    recorder = recorder_for(visit)
    chosen = form.call or recorder.state.call
    if not chosen:
        raise Misuse("You have made no call yet.", fix="Approve, comment or request changes first.")
    recorder.call(chosen, form.summary)
    if not form.call:
        return Toast(go=f"{round_address(recorder.change_store, recorder.review.round)}/post")
    if recorder.state.is_latest:
        return Toast()
    if recorder.change_store.state().current_call == recorder.state.current_call:
        return _link_to_latest(recorder, "Saved. The author has only rebased since, so it holds in round {} too.")
    return _link_to_latest(recorder, "Saved for this round, but round {} has come since and needs a call of its own.")


@screen.post(f"{ROUND}/ask", QuestionForm)
def ask(visit: ScreenRequest, form: QuestionForm) -> Toast:
    context = visit.context
    team = agents.team(context.settings, context.clock)
    recorder_for(visit).ask(context.rounds, team, form.text, form.finding)
    return Toast(message="The reviewer has answered.")


def recorder_for(visit: ScreenRequest) -> DecisionRecorder:
    """Returns the recorder of the round in the request's address, which may only name a folder of the artifacts."""
    folder, context = visit.path["folder"], visit.context
    if not re.fullmatch(r"[a-z0-9-]{1,80}", folder):
        raise Misuse("There is no such review.", cause=Cause.NOT_FOUND)
    change_store = ChangeStore(context.home.artifacts / folder)
    return DecisionRecorder(context.home, change_store, visit.path.get("round"), clock=context.clock)


def _link_to_latest(recorder: DecisionRecorder, message: str) -> Toast:
    round = recorder.state.rounds[-1]
    return Toast(message=message.format(round), link=round_address(recorder.change_store, round), warning=True)
