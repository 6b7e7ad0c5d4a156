"""The tool loop: asks the model, runs the tools that it calls, and asks again until it submits."""

import re
from typing import Any, Generic

from pydantic import ValidationError
from pydantic_core import from_json

from reviewd.agents.answers import describe_mistakes, parse_answer, strict_schema
from reviewd.agents.api.billing import BilledApi
from reviewd.agents.api.interface import (
    ModelApi,
    ModelReply,
    ReplyEnding,
    ToolCall,
    ToolDeclaration,
    ToolOutput,
    Transcript,
)
from reviewd.agents.api.retrying import with_retries
from reviewd.agents.api.token_budget import TokenBudget
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import ENABLE_TOOL_CALLS, fault, over_budget
from reviewd.agents.interface import A, BudgetTaken, CannotResume, Task, TaskResult
from reviewd.agents.limits import MAX_CORRECTIONS, MAX_TURNS, tokens_in
from reviewd.agents.resuming import read_progress, read_state, refusal_as_cannot_resume
from reviewd.clock import Clock
from reviewd.errors import Cause, Failure, Pause
from reviewd.records import Record
from reviewd.records.usage import Conversation

_ENDING = "End this task with `{}`. Nothing that you write outside that call is kept."
_LAST_TURN = "There is no room to read any more. Call `{}` now with what you have, and say what you could not check."
_NO_ROOM = "Not shown: there is no room for it."
_DISCARDED = {
    ReplyEnding.CUT_OFF: "The reply was cut off at the length limit, and none of it was kept. It must be shorter.",
    ReplyEnding.GARBLED: "The reply was not valid JSON for its tool, and none of it was kept.",
}
# What a model's tool call looks like if its server passes it on as text.
_UNPARSED_CALL = re.compile(
    r'<tool_call>|\[TOOL_CALLS\]|<function=|<\|python_tag\|>|"name":.*"(arguments|parameters)":'
)


class SavedTurns(Record):
    """A task just after a reply has arrived. The tools that the reply calls are free, so they are simply run again."""

    transcript: Transcript
    reply: ModelReply
    turns: int
    cut_short: bool


class ToolLoop(Generic[A]):
    """Runs one task, from its prompt or its saved turns to its answer."""

    def __init__(self, endpoint: ModelEndpoint, api: ModelApi, task: Task[A], clock: Clock) -> None:
        self._endpoint = endpoint
        self._api = api
        self._task = task
        self._clock = clock
        self._budget = TokenBudget(endpoint.settings, task.meter, clock)
        self._billed_api = BilledApi(endpoint, api, self._budget)
        self._transcript = _reopen(endpoint, task, task.resume) if task.resume else _begin(task)
        self._turns = 0
        self._corrections = 0
        self._cut_short = False
        # Our next turn. It joins the transcript only once the provider has accepted it.
        self._outputs: list[ToolOutput] = []
        self._text = f"{task.prompt}\n\n{_ENDING.format(task.submit.name)}"
        self._uncount_outputs = task.mark_coverage()

    def run(self) -> TaskResult[A]:
        saved = read_progress(self._task.progress, SavedTurns)
        reply = self._restore(saved) if saved else self._ask_first()
        try:
            while (answer := self._handle(reply)) is None:
                reply = self._ask()
        except Failure as failure:
            # A provider may refuse old turns, for instance under another account, and would do so at every attempt.
            if saved and self._turns == saved.turns and failure.cause is Cause.REQUEST_REFUSED:
                self._task.save_progress(None)
            raise
        final = self._next_request()
        state = final.model_dump(mode="json")
        conversation = Conversation(model=self._endpoint.model, state=state, tokens=final.tokens)
        return TaskResult(answer, self._billed_api.usage, conversation, self._cut_short)

    def _restore(self, saved: SavedTurns) -> ModelReply:
        self._transcript = saved.transcript
        self._turns = saved.turns
        self._cut_short = saved.cut_short
        self._text = ""
        return saved.reply

    # Asking the model.

    def _ask_first(self) -> ModelReply:
        is_resuming = bool(self._task.resume)
        if is_resuming and not self._budget.fits_context(self._next_request(), replies=1):
            raise CannotResume(f"The stored conversation is too long for {self._endpoint}.", cause=Cause.TOO_LARGE)
        with refusal_as_cannot_resume(is_resuming):
            return self._ask()

    def _ask(self) -> ModelReply:
        try:
            return with_retries(self._send, self._task.retries)
        except Failure as failure:
            if failure.cause is not Cause.TOO_LARGE or all(output.text == _NO_ROOM for output in self._outputs):
                raise
        # There is less room than we estimated, but what the model has read so far is still worth a submission.
        self._uncount_outputs()
        self._outputs = [ToolOutput(output.call, _NO_ROOM) for output in self._outputs]
        self._announce_last_turn()
        return self._ask()

    def _send(self) -> ModelReply:
        while True:
            limit = self._plan_reply()
            request = self._next_request()
            sent_at = self._clock()
            try:
                reply = self._billed_api.send(request, limit)
                break
            except BudgetTaken:
                continue
        if reply.stop is ReplyEnding.DECLINED:
            raise fault(self._endpoint, Cause.DECLINED, reply.text)
        usage = reply.usage
        cached = usage.input_tokens if usage.cache_read_tokens or usage.cache_write_tokens else 0
        self._transcript = request.but(tokens=usage.input_tokens, cached_tokens=cached, cached_at=sent_at)
        self._turns += 1
        self._outputs = []
        self._text = ""
        self._uncount_outputs = self._task.mark_coverage()
        saved = SavedTurns(transcript=self._transcript, reply=reply, turns=self._turns, cut_short=self._cut_short)
        self._task.save_progress(saved.model_dump_json())
        return reply

    def _plan_reply(self) -> int:
        """Returns the limit for the next reply. If no full reply could follow it, tells the model to submit now."""
        if self._task.tools and not self._cut_short and not self._can_read_on():
            self._announce_last_turn()
        request = self._next_request()
        if not self._budget.fits_context(request, replies=1):
            detail = f"about {request.tokens:,} tokens, and room is needed for the reply"
            raise fault(self._endpoint, Cause.TOO_LARGE, detail)
        if limit := self._budget.reply_limit(request):
            return limit
        raise over_budget(self._endpoint, self._budget.estimate(request, 0))

    def _can_read_on(self) -> bool:
        if self._turns >= MAX_TURNS:
            return False
        if self._budget.can_read_on(self._next_request()):
            return True
        return self._task.meter.wait_for_budget() and self._can_read_on()

    def _announce_last_turn(self) -> None:
        if not self._cut_short:
            self._cut_short = True
            self._text = f"{self._text}\n\n{_LAST_TURN.format(self._task.submit.name)}".lstrip()

    def _next_request(self) -> Transcript:
        items = self._transcript.items + self._api.user_items(self._outputs, self._text)
        added_tokens = tokens_in(self._text) + sum(tokens_in(output.text) for output in self._outputs)
        return self._transcript.but(items=items, tokens=self._transcript.tokens + added_tokens)

    # Handling its reply.

    def _handle(self, reply: ModelReply) -> A | None:
        """Prepares our next turn, and returns the answer if the reply holds one."""
        stop = reply.stop
        if stop is ReplyEnding.FINISHED and not all(_has_json_arguments(call) for call in reply.calls):
            stop = ReplyEnding.GARBLED
        if stop is not ReplyEnding.FINISHED:
            self._text = self._correction(_DISCARDED[stop])
            return None
        if reply.calls or reply.text.strip():
            items = self._transcript.items + reply.items
            self._transcript = self._transcript.but(items=items, tokens=reply.usage.tokens)
        if submissions := [call for call in reply.calls if call.name == self._task.submit.name]:
            return self._accept(submissions, reply.calls)
        tool_names = {tool.name for tool in self._task.tools}
        if not reply.calls:
            self._check_server_parses_calls(reply.text)
            self._text = self._correction("The reply called no tool, so nothing was submitted.")
        elif self._cut_short or tool_names.isdisjoint(call.name for call in reply.calls):
            self._answer_all(reply.calls, self._correction(f"`{reply.calls[0].name}` cannot be called now."))
        else:
            self._run_tools(reply.calls)
        return None

    def _accept(self, submissions: list[ToolCall], calls: list[ToolCall]) -> A | None:
        if len(submissions) > 1:
            self._answer_all(calls, self._correction("There were several submissions, where one must hold everything."))
            return None
        try:
            answer = parse_answer(self._task.submit.answer, submissions[0].arguments)
        except ValidationError as error:
            self._answer_all(calls, self._correction(f"The submission is not valid: {describe_mistakes(error)}."))
            return None
        self._answer_all(calls, "The submission was received.")
        return answer

    def _check_server_parses_calls(self, text: str) -> None:
        if self._corrections == MAX_CORRECTIONS and self._endpoint.settings.base_url and _UNPARSED_CALL.search(text):
            message = f"The server of the model {self._endpoint} passes the model's tool calls on as plain text."
            raise Failure(message, fix=ENABLE_TOOL_CALLS, cause=Cause.NO_ANSWER)

    def _correction(self, problem: str) -> str:
        """Returns what to tell the model about an unusable reply, or raises if it has had all of its chances."""
        self._corrections += 1
        if self._corrections > MAX_CORRECTIONS:
            detail = f"{self._corrections} replies were of no use. The last: {problem}"
            raise fault(self._endpoint, Cause.NO_ANSWER, detail)
        return f"{problem} {_ENDING.format(self._task.submit.name)}"

    def _answer_all(self, calls: list[ToolCall], text: str) -> None:
        self._outputs = [ToolOutput(call, text) for call in calls]

    def _run_tools(self, calls: list[ToolCall]) -> None:
        """Runs the calls in order, for as long as their outputs leave room for a full reply."""
        self._answer_all(calls, _NO_ROOM)
        for index, call in enumerate(calls):
            uncount = self._task.mark_coverage()
            text = _run_tool(self._task, call)
            if not self._has_room_for(text):
                uncount()
                self._announce_last_turn()
                return
            self._outputs[index] = ToolOutput(call, text)

    def _has_room_for(self, text: str) -> bool:
        request = self._next_request()
        if self._budget.can_reply_in_full(request.but(tokens=request.tokens + tokens_in(text + _LAST_TURN))):
            return True
        return self._task.meter.wait_for_budget() and self._has_room_for(text)


def _run_tool(task: Task[Any], call: ToolCall) -> str:
    tool = next((tool for tool in task.tools if tool.name == call.name), None)
    if not tool:
        return f"`{call.name}` cannot be called now."
    try:
        arguments = parse_answer(tool.arguments, call.arguments)
    except ValidationError as error:
        return f"The arguments are not valid: {describe_mistakes(error)}."
    try:
        return tool.run(arguments) or "(nothing)"
    except Pause:
        raise
    except Failure as failure:
        return str(failure)


def _begin(task: Task[Any]) -> Transcript:
    described: list[tuple[str, str, type]] = [(tool.name, tool.description, tool.arguments) for tool in task.tools]
    described += [(tool.name, tool.description, tool.answer) for tool in (*task.later, task.submit)]
    declarations = {
        name: ToolDeclaration(name=name, description=description, parameters=strict_schema(kind))
        for name, description, kind in described
    }
    transcript = Transcript(system=task.system, tools=list(declarations.values()))
    return transcript.but(tokens=tokens_in(transcript.model_dump_json()))


def _reopen(endpoint: ModelEndpoint, task: Task[Any], conversation: Conversation) -> Transcript:
    """The submit tool may have gained optional fields since the conversation began, but no required one."""
    transcript = read_state(endpoint, conversation, Transcript)
    declared = next((tool for tool in transcript.tools if tool.name == task.submit.name), None)
    required = {name for name, field in task.submit.answer.model_fields.items() if field.is_required()}
    if not declared or not required <= declared.parameters["properties"].keys():
        raise CannotResume(f"The stored conversation was begun without this form of {task.submit.name}.")
    return transcript


def _has_json_arguments(call: ToolCall) -> bool:
    try:
        from_json(call.arguments)
    except ValueError:
        return False
    return True
