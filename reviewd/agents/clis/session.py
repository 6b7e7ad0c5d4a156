"""Runs one task in an agent CLI, and resumes its session after an invalid answer, an interruption or a budget stop."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Generic
from uuid import UUID

from pydantic import ValidationError

from reviewd.agents.answers import describe_mistakes, parse_answer, strict_schema
from reviewd.agents.clis.estimating import OWN_PROMPT_TOKENS, UsageEstimator
from reviewd.agents.clis.interface import CliOutput, CliRequest, CliToolCall
from reviewd.agents.clis.reads import files_read
from reviewd.agents.clis.runner import CliRunner
from reviewd.agents.faults import fault, over_budget
from reviewd.agents.interface import A, BudgetTaken, CannotResume, Task, TaskResult
from reviewd.agents.limits import MAX_CORRECTIONS, tokens_in
from reviewd.agents.outages import tracking_outages
from reviewd.agents.resuming import read_progress, read_state, refusal_as_cannot_resume
from reviewd.errors import Cause, Failure
from reviewd.records import Record
from reviewd.records.usage import Conversation, Usage

_FOLDER = (
    "The code is now in the folder {}, and no longer in any other that you were told of. Open its files by their full"
    " paths. Only read them: never run, build or test the code."
)
_GO_ON = "You were interrupted. Go on with the task from where you stopped, without reading anything twice."
_LAST_TURN = "There is no room to read any more. Answer now with what you have, and say what you could not check."
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)


class CliSessionState(Record):
    """What reviewd stores of a conversation. The program keeps the conversation itself."""

    session: UUID | None
    """Given anything but a UUID, Codex would silently start afresh."""
    tokens: int = OWN_PROMPT_TOKENS
    """About how much context it fills."""
    total: Usage = Usage()
    """What has been charged, since the programs report the whole session's usage after each run."""


class SavedCliTurns(Record):
    """A task that is under way: its session, and the files that it has been shown."""

    state: CliSessionState
    read: list[str] = []
    read_in_part: list[str] = []


class CliSession(Generic[A]):
    def __init__(self, runner: CliRunner, task: Task[A], scratch: Path) -> None:
        self._runner = runner
        self._endpoint = runner.endpoint
        self._task = task
        self._scratch = scratch
        self._code = scratch / "code"
        new = CliSessionState(session=None)
        self._state = read_state(self._endpoint, task.resume, CliSessionState) if task.resume else new
        self._earlier_attempt = SavedCliTurns(state=self._state)
        self._usage = Usage()
        self._calls: list[CliToolCall] = []
        self._cut_short = False

    def run(self) -> TaskResult[A]:
        task = self._task
        if task.resume and self._state.tokens + tokens_in(task.prompt) > self._endpoint.settings.context_tokens:
            raise CannotResume(f"The stored conversation is too long for {self._endpoint}.", cause=Cause.TOO_LARGE)
        if task.export:
            task.export(self._code)
        answer = self._valid_answer(self._first_run())
        state = self._state.model_dump(mode="json")
        conversation = Conversation(model=self._endpoint.model, state=state, tokens=self._state.tokens)
        shown = self._progress(self._state, self._calls)
        return TaskResult(answer, self._usage, conversation, self._cut_short, shown.read, shown.read_in_part)

    def _first_run(self) -> CliOutput:
        """Continues an interrupted attempt if the program still has its session, and otherwise sets the task."""
        folder = [_FOLDER.format(self._code)] if self._task.export else []
        if saved := read_progress(self._task.progress, SavedCliTurns):
            beginning = self._earlier_attempt
            self._state = saved.state
            self._earlier_attempt = saved
            with suppress(CannotResume), refusal_as_cannot_resume(True):
                return self._run("\n\n".join([*folder, _GO_ON]))
            self._task.save_progress(None)
            self._state = beginning.state
            self._earlier_attempt = beginning
        with refusal_as_cannot_resume(bool(self._task.resume)):
            return self._run("\n\n".join([*folder, self._task.prompt]))

    def _valid_answer(self, output: CliOutput) -> A:
        for chances_left in range(MAX_CORRECTIONS, -1, -1):
            if output.out_of_budget and not self._cut_short:
                output = self._run_after_budget_stop()
            try:
                return parse_answer(self._task.submit.answer, _unfenced(output.answer))
            except ValidationError as error:
                mistakes = f"The answer is not valid: {describe_mistakes(error)}."
                problem = mistakes if output.answer else "No answer was given."
            if not chances_left or output.out_of_budget or not self._state.session:
                break
            output = self._run(problem)
        raise fault(self._endpoint, Cause.NO_ANSWER, problem)

    def _run_after_budget_stop(self) -> CliOutput:
        """Goes on reading if other work releases enough budget, and otherwise asks for the answer."""
        if self._task.meter.wait_for_budget():
            output = self._run(_GO_ON)
            if self._cut_short or not output.out_of_budget:
                return output
        self._cut_short = True
        return self._run(_LAST_TURN)

    def _run(self, text: str) -> CliOutput:
        while True:
            with suppress(BudgetTaken):
                return self._plan_and_run(text)

    def _plan_and_run(self, text: str) -> CliOutput:
        meter = self._task.meter
        estimator = self._estimator(text)
        if not estimator.can_read_on(CliOutput()):
            meter.wait_for_budget()
        if not meter.affords(estimator.submission()):
            raise over_budget(self._endpoint, estimator.submission())
        if self._task.export and not self._cut_short and not estimator.can_read_on(CliOutput()):
            self._cut_short = True
            text = f"{text}\n\n{_LAST_TURN}"
        may_read = bool(self._task.export) and not self._cut_short
        ceiling = estimator.ceiling() if may_read else estimator.submission()
        request = CliRequest(
            scratch=self._scratch,
            system=self._task.system,
            schema=strict_schema(self._task.submit.answer),
            resume=str(self._state.session) if self._state.session else None,
            usd=ceiling.usd if may_read else None,  # A cap on the last turn could only lose an answer that is paid for.
        )
        output = self._run_charged(request, text, estimator, ceiling)
        if request.resume and output.session not in (request.resume, None):
            raise CannotResume(f"{self._runner.cli.command} no longer has the stored conversation.")
        return output

    def _run_charged(self, request: CliRequest, text: str, estimator: UsageEstimator, ceiling: Usage) -> CliOutput:
        output = CliOutput()
        saved_turns = 0

        def should_stop() -> bool:
            nonlocal saved_turns
            if output.turns > saved_turns and output.is_between_turns:
                saved_turns = output.turns
                report(estimator.spent(output))
                self._save_progress(estimator, output)
            return output.turns > 0 and not estimator.can_read_on(output)

        with self._task.meter.charge(ceiling, is_soft=True) as report, tracking_outages(self._endpoint):
            try:
                self._runner.run(request, self._prompt(text), output, should_stop=should_stop)
            except Failure as failure:
                if output.turns or failure.cause is Cause.TIMEOUT:
                    report(self._finish_run(estimator, output))
                raise
            report(self._finish_run(estimator, output))
        return output

    def _prompt(self, text: str) -> str:
        cli = self._runner.cli
        submit = self._task.submit
        ending = (
            f"End this task with `{submit.name}`. {submit.description} {cli.how_to_answer}, with this schema:\n"
            f"<schema>{json.dumps(strict_schema(submit.answer), ensure_ascii=False)}</schema>"
        )
        system = "" if cli.takes_system or self._state.session else self._task.system
        return "\n\n".join(filter(None, [system, text, ending]))

    def _estimator(self, text: str) -> UsageEstimator:
        system = self._task.system if self._runner.cli.takes_system and not self._state.session else ""
        tokens = self._state.tokens + tokens_in(system + self._prompt(text))
        cached = self._state.tokens if self._usage.tokens else 0
        return UsageEstimator(self._endpoint.settings, self._task.meter, tokens, cached)

    def _finish_run(self, estimator: UsageEstimator, output: CliOutput) -> Usage:
        """Adds a run that has ended to the session, and returns its usage."""
        usage = estimator.spent(output)
        if output.total:
            usage = _usage_since(self._state.total, output.total)
            if usage.usd is None or self._endpoint.settings.price:
                usage = estimator.priced(usage, output.turns + 1)
        self._state = self._state_after(estimator, output, usage)
        self._usage += usage
        self._calls += output.calls.values()
        return usage

    def _save_progress(self, estimator: UsageEstimator, output: CliOutput) -> None:
        state = self._state_after(estimator, output, estimator.spent(output))
        if state.session:
            progress = self._progress(state, [*self._calls, *output.calls.values()])
            self._task.save_progress(progress.model_dump_json())

    def _state_after(self, estimator: UsageEstimator, output: CliOutput, usage: Usage) -> CliSessionState:
        return CliSessionState(
            session=output.session or self._state.session,
            tokens=estimator.context(output) + tokens_in(output.answer),
            total=output.total or self._state.total + usage,
        )

    def _progress(self, state: CliSessionState, calls: list[CliToolCall]) -> SavedCliTurns:
        whole, in_part = files_read(self._code, calls)
        earlier = self._earlier_attempt
        return SavedCliTurns(
            state=state, read=sorted({*earlier.read, *whole}), read_in_part=sorted({*earlier.read_in_part, *in_part})
        )


def _usage_since(before: Usage, total: Usage) -> Usage:
    old = before.model_dump()
    new = total.model_dump()
    return Usage(**{name: None if count is None else max(count - (old[name] or 0), 0) for name, count in new.items()})


def _unfenced(answer: str) -> str:
    fenced = _FENCED.fullmatch(answer.strip())
    return fenced[1] if fenced else answer
