"""A round's page, and what the person does on it."""

import re
from collections.abc import Callable
from typing import Literal

from starlette.responses import RedirectResponse, Response

from reviewd import agents
from reviewd.artifacts import ChangeStore
from reviewd.errors import Cause, Misuse
from reviewd.inbox.round_view import RoundView, address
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
    fix: str | None = None
    severity: Severity = Severity.SUGGESTION
    reason: DropReason | Literal[""] = ""
    text: str = ""
    path: str = ""
    line: int = 0
    side: Side = Side.NEW


class CallForm(Record):
    call: Call | None = None
    """None keeps the call that was made, and goes on to the preview."""
    summary: str = ""


class QuestionForm(Record):
    finding: str = ""
    text: str


_ACTS: dict[Action, Callable[[DecisionRecorder, ActionForm], object]] = {
    Action.READ: lambda desk, _: desk.read(),
    Action.OPEN_DIFF: lambda desk, _: desk.open_diff(),
    Action.REVEAL: lambda desk, _: desk.reveal(),
    Action.KEEP: lambda desk, act: desk.keep(act.finding),
    Action.EDIT: lambda desk, act: desk.edit(act.finding, title=act.title, body=act.body, fix=act.fix),
    Action.REGRADE: lambda desk, act: desk.regrade(act.finding, act.severity),
    Action.DROP: lambda desk, act: desk.drop(act.finding, act.reason or None, act.text),
    Action.RESTORE: lambda desk, act: desk.restore(act.finding),
    Action.ADD: lambda desk, act: desk.add(act.path, act.line, act.side, act.text, act.severity),
    Action.TICK: lambda desk, act: desk.tick(act.path),
    Action.UNTICK: lambda desk, act: desk.tick(act.path, read=False),
}
_UNSAID = (Action.READ, Action.OPEN_DIFF, Action.REVEAL, Action.TICK, Action.UNTICK)


@screen.get("/reviews/{folder}")
def latest(visit: ScreenRequest) -> Response:
    desk = desk_for(visit)
    return RedirectResponse(address(desk.change_store, desk.review.round), 303)


@screen.get(ROUND)
def page(visit: ScreenRequest) -> Response:
    sheet = RoundView(visit, desk_for(visit))
    return visit.render("review.html", sheet=sheet, page=sheet.page())


@screen.post(f"{ROUND}/decide", ActionForm)
def decide(visit: ScreenRequest, act: ActionForm) -> Toast:
    desk = desk_for(visit)
    if act.action not in _ACTS:
        raise Misuse(f"{act.action.capitalize()} has an address of its own.")
    item = visit.board.items.get(desk.review.key) if act.action is Action.READ else None
    _ACTS[act.action](desk, act)
    if item and item.new_replies and not desk.overtaken:
        return Toast(message="There are new replies on the forge.", link=item.change.url, warning=True)
    if desk.overtaken and act.action not in _UNSAID:
        return _overtaken(desk, "Saved, but this is no longer the latest round. It holds in round {} too.")
    return Toast()


@screen.post(f"{ROUND}/call", CallForm)
def call(visit: ScreenRequest, form: CallForm) -> Toast:
    desk = desk_for(visit)
    if not (chosen := form.call or desk.stance.call):
        raise Misuse("You have made no call yet.", fix="Approve, comment or request changes first.")
    desk.call(chosen, form.summary)
    if not form.call:
        return Toast(go=f"{address(desk.change_store, desk.review.round)}/post")
    if desk.overtaken:
        return _overtaken(desk, "Saved for this round, but round {} has come since and needs a call of its own.")
    return Toast()


@screen.post(f"{ROUND}/ask", QuestionForm)
def ask(visit: ScreenRequest, form: QuestionForm) -> Toast:
    desk, context = desk_for(visit), visit.context
    answered = desk.ask(context.rounds, agents.team(context.settings, context.clock), form.text, form.finding)
    if answered.round != desk.review.round:
        return _overtaken(desk_for(visit), "The reviewer has answered in round {}, which is the latest.")
    return Toast(message="The reviewer has answered.")


def desk_for(visit: ScreenRequest) -> DecisionRecorder:
    """The name in the address is only ever that of one folder of the artifacts."""
    folder, context = visit.path["folder"], visit.context
    if not re.fullmatch(r"[a-z0-9-]{1,80}", folder):
        raise Misuse("There is no such review.", cause=Cause.NOT_FOUND)
    return DecisionRecorder(
        context.home, ChangeStore(context.home.artifacts / folder), visit.path.get("round"), clock=context.clock
    )


def _overtaken(desk: DecisionRecorder, message: str) -> Toast:
    return Toast(
        message=message.format(desk.rounds[-1]), link=address(desk.change_store, desk.rounds[-1]), warning=True
    )
