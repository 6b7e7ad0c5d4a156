"""The tool loop: ask, run what the model calls, and ask again until it submits."""

import json
import time
from dataclasses import replace
from datetime import timedelta
from typing import Any, Generic

from pydantic import ValidationError
from pydantic_core import from_json

from reviewd.agents.answers import MAX_TURNS, MENDS, mistakes, stored, strict_schema, tokens_in
from reviewd.agents.api.interface import (
    ModelApi,
    ModelReply,
    StopReason,
    ToolCall,
    ToolDeclaration,
    ToolOutput,
    Transcript,
)
from reviewd.agents.api.token_budget import TokenBudget
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import fault, over_budget, refused_resume, watched
from reviewd.agents.interface import A, CannotResume, Task, TaskResult
from reviewd.agents.prices import priced
from reviewd.errors import Cause, Failure, Pause
from reviewd.records.usage import Conversation, Usage

_ENDING = "End this task with `{}`. Nothing that you write outside that call is kept."
_LAST_TURN = "There is no room to read any more. Call `{}` now with what you have, and say what you could not check."
_NO_ROOM = "Not shown: there is no room for it."
_DISCARDED = {
    StopReason.CUT_OFF: "The reply was cut off at the length limit, and none of it was kept. It must be shorter.",
    StopReason.GARBLED: "The reply was not valid JSON for its tool, and none of it was kept.",
}

# A pause loses all that the conversation has cost, so a fault that may be brief is first waited out.
_BRIEF = {Cause.RATE_LIMITED, Cause.PROVIDER_DOWN, Cause.NETWORK}
_WAITS = (timedelta(seconds=0.5), timedelta(seconds=2))
_LONGEST_WAIT = timedelta(minutes=1)


class ToolLoop(Generic[A]):
    """One task, from its prompt to its answer."""

    def __init__(self, endpoint: ModelEndpoint, wire: ModelApi, task: Task[A]) -> None:
        self._endpoint, self._wire, self._task = endpoint, wire, task
        self._room = TokenBudget(endpoint.settings, task.meter)
        self._transcript = _resumed(endpoint, task, task.resume) if task.resume else _begun(task)
        self._usage = Usage()
        self._turns = self._mends = 0
        self._cut_short = False
        # Our next turn. It joins the transcript only once the provider has accepted it.
        self._outputs: list[ToolOutput] = []
        self._withhold_outputs = task.bookmark()
        self._text = f"{task.prompt}\n\n{_ENDING.format(task.submit.name)}"

    def run(self) -> TaskResult[A]:
        if self._task.resume and not self._room.holds(self._size(), turns=2):
            raise CannotResume(f"The stored conversation is too long for {self._endpoint}.", cause=Cause.TOO_LARGE)
        with refused_resume(bool(self._task.resume)):
            reply = self._ask()
        while (answer := self._take(reply)) is None:
            reply = self._ask()
        self._transcript = self._with_our_turn()
        conversation = Conversation(model=self._endpoint.model, state=self._transcript.model_dump())
        return TaskResult(answer, self._usage, conversation, self._cut_short)

    def _ask(self) -> ModelReply:
        try:
            return self._send_patiently(self._reply_limit())
        except Failure as failure:
            if failure.cause is not Cause.TOO_LARGE or all(each.text == _NO_ROOM for each in self._outputs):
                raise
        # There is less room than we reckoned, but what the model has read so far is still worth a submission.
        self._withhold_outputs()
        self._outputs = [ToolOutput(each.call, _NO_ROOM) for each in self._outputs]
        self._call_time()
        return self._ask()

    def _reply_limit(self) -> int:
        if self._task.tools and not self._cut_short:
            if self._turns < MAX_TURNS and (limit := self._room.reply_limit(self._size(), last=False)):
                return limit
            self._call_time()
        size = self._size()
        if not self._room.holds(size, turns=1):
            raise fault(self._endpoint, Cause.TOO_LARGE, f"about {size:,} tokens, and room is needed for the reply")
        if limit := self._room.reply_limit(size, last=True):
            return limit
        raise over_budget(self._endpoint, self._room.estimate(size, 0))

    def _call_time(self) -> None:
        if not self._cut_short:
            self._cut_short = True
            self._text = f"{self._text}\n\n{_LAST_TURN.format(self._task.submit.name)}".lstrip()

    def _send_patiently(self, limit: int) -> ModelReply:
        for wait in _WAITS:
            try:
                return self._send(limit)
            except Pause as pause:
                told = wait if pause.retry_after is None else pause.retry_after
                if pause.cause not in _BRIEF or told > _LONGEST_WAIT:
                    raise
                time.sleep(told.total_seconds())
        return self._send(limit)

    def _send(self, limit: int) -> ModelReply:
        request, settings = self._with_our_turn(), self._endpoint.settings
        with self._task.meter.charge(self._room.estimate(request.tokens, limit)) as report, watched(self._endpoint):
            try:
                reply = self._wire.send(request, output_tokens=limit, seconds=settings.timeout.total_seconds())
            except Pause as pause:
                if pause.cause is Cause.TIMEOUT:  # A call that we gave up on may still be billed.
                    report(self._room.estimate(request.tokens, 0))
                raise
            guess = Usage(input_tokens=request.tokens, output_tokens=tokens_in(json.dumps(reply.items)))
            usage = priced(reply.usage if reply.usage.input_tokens else guess, settings)
            report(usage)
        self._usage += usage
        self._turns += 1
        self._room.cached = usage.input_tokens if usage.cache_read_tokens or usage.cache_write_tokens else 0
        self._transcript = request.but(tokens=usage.input_tokens)
        self._outputs, self._text = [], ""
        self._withhold_outputs = self._task.bookmark()
        return replace(reply, usage=usage)

    def _take(self, reply: ModelReply) -> A | None:
        """Prepare our next turn, and give the answer if the reply holds one."""
        if reply.stop is StopReason.REFUSED:
            raise fault(self._endpoint, Cause.REQUEST_REFUSED, reply.text or "it declined on grounds of policy")
        stop = (
            StopReason.GARBLED
            if reply.stop is StopReason.FINISHED and not all(map(_is_json, reply.calls))
            else reply.stop
        )
        if stop is not StopReason.FINISHED:
            self._text = self._mend(_DISCARDED[stop])
            return None
        if reply.calls or reply.text.strip():
            items = self._transcript.items + reply.items
            self._transcript = self._transcript.but(items=items, tokens=reply.usage.tokens)
        submissions = [call for call in reply.calls if call.name == self._task.submit.name]
        if submissions:
            return self._receive(submissions, reply.calls)
        if not reply.calls:
            self._text = self._mend("The reply called no tool, so nothing was submitted.")
        elif self._cut_short or not any(call.name == tool.name for call in reply.calls for tool in self._task.tools):
            self._answer_all(reply.calls, self._mend(f"`{reply.calls[0].name}` cannot be called now."))
        else:
            self._read(reply.calls)
        return None

    def _receive(self, submissions: list[ToolCall], calls: list[ToolCall]) -> A | None:
        if len(submissions) > 1:
            self._answer_all(calls, self._mend("There were several submissions, where one must hold everything."))
            return None
        try:
            answer = self._task.submit.answer.model_validate_json(submissions[0].arguments)
        except ValidationError as error:
            self._answer_all(calls, self._mend(f"The submission is not valid: {mistakes(error)}."))
            return None
        self._answer_all(calls, "The submission was received.")
        return answer

    def _mend(self, problem: str) -> str:
        """What to tell the model, while it has chances left."""
        self._mends += 1
        if self._mends > MENDS:
            raise fault(self._endpoint, Cause.NO_ANSWER, f"{self._mends} replies were of no use. The last: {problem}")
        return f"{problem} {_ENDING.format(self._task.submit.name)}"

    def _answer_all(self, calls: list[ToolCall], text: str) -> None:
        self._outputs = [ToolOutput(call, text) for call in calls]

    def _read(self, calls: list[ToolCall]) -> None:
        self._answer_all(calls, _NO_ROOM)
        for index, call in enumerate(calls):
            withhold = self._task.bookmark()
            text = self._run_tool(call)
            if not self._room.reply_limit(self._size() + tokens_in(text + _LAST_TURN), last=True):
                withhold()
                self._call_time()
                return
            self._outputs[index] = ToolOutput(call, text)

    def _run_tool(self, call: ToolCall) -> str:
        tool = next((tool for tool in self._task.tools if tool.name == call.name), None)
        if not tool:
            return f"`{call.name}` cannot be called now."
        try:
            arguments = tool.arguments.model_validate_json(call.arguments)
        except ValidationError as error:
            return f"The arguments are not valid: {mistakes(error)}."
        try:
            return tool.run(arguments) or "(nothing)"
        except Pause:
            raise
        except Failure as failure:
            return str(failure)

    def _size(self) -> int:
        return self._transcript.tokens + tokens_in(self._text) + sum(tokens_in(each.text) for each in self._outputs)

    def _with_our_turn(self) -> Transcript:
        items = self._transcript.items + self._wire.items(self._outputs, self._text)
        return self._transcript.but(items=items, tokens=self._size())


def _begun(task: Task[Any]) -> Transcript:
    kinds = [(tool, tool.arguments) for tool in task.tools] + [(end, end.answer) for end in (*task.later, task.submit)]
    tools = {
        tool.name: ToolDeclaration(name=tool.name, description=tool.description, parameters=strict_schema(kind))
        for tool, kind in kinds
    }
    transcript = Transcript(system=task.system, tools=list(tools.values()))
    return transcript.but(tokens=tokens_in(transcript.model_dump_json()))


def _resumed(endpoint: ModelEndpoint, task: Task[Any], conversation: Conversation) -> Transcript:
    transcript = stored(endpoint, conversation, Transcript)
    declared = {tool.name: tool.parameters for tool in transcript.tools}
    if declared.get(task.submit.name) != strict_schema(task.submit.answer):
        raise CannotResume(f"The stored conversation was begun without this form of {task.submit.name}.")
    return transcript


def _is_json(call: ToolCall) -> bool:
    try:
        from_json(call.arguments)
    except ValueError:
        return False
    return True
