"""One task for an agent CLI: run it, and resume it if its answer needs mending or its budget runs out."""

import json
import re
from pathlib import Path
from typing import Generic
from uuid import UUID

from pydantic import ValidationError

from reviewd.agents.answers import MENDS, mistakes, stored, strict_schema, tokens_in
from reviewd.agents.clis.cli import CliOutput, CliRequest, CliToolCall
from reviewd.agents.clis.estimating import OWN_PROMPT, UsageEstimator
from reviewd.agents.clis.reads import files_read
from reviewd.agents.clis.runner import CliRunner
from reviewd.agents.faults import fault, over_budget, refused_resume, watched
from reviewd.agents.interface import A, CannotResume, Task, TaskResult
from reviewd.errors import Cause, Failure
from reviewd.records import Record
from reviewd.records.usage import Conversation, Usage

_FOLDER = (
    "The code is now in the folder {}, and no longer in any other that you were told of. Open its files by their full"
    " paths. Only read them: never run, build or test the code."
)
_LAST_TURN = "There is no room to read any more. Answer now with what you have, and say what you could not check."
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)


class CliSessionState(Record):
    """The program keeps the conversation itself."""

    session: UUID | None
    """Given anything but a UUID, Codex would silently start afresh."""
    tokens: int = OWN_PROMPT
    """About how much context it fills."""
    total: Usage = Usage()
    """What has been charged, since the programs report the whole session's usage after each run."""


class CliSession(Generic[A]):
    def __init__(self, runner: CliRunner, task: Task[A], scratch: Path) -> None:
        self._runner, self._endpoint, self._task, self._scratch = runner, runner.endpoint, task, scratch
        self._state = (
            stored(self._endpoint, task.resume, CliSessionState) if task.resume else CliSessionState(session=None)
        )
        self._usage = Usage()
        self._looks: list[CliToolCall] = []
        self._cut_short = False

    def run(self) -> TaskResult[A]:
        task, code = self._task, self._scratch / "code"
        if task.resume and self._state.tokens + tokens_in(task.prompt) > self._endpoint.settings.context_tokens:
            raise CannotResume(f"The stored conversation is too long for {self._endpoint}.", cause=Cause.TOO_LARGE)
        if task.export:
            task.export(code)
        answer = self._converse("\n\n".join([_FOLDER.format(code), task.prompt] if task.export else [task.prompt]))
        conversation = Conversation(model=self._endpoint.model, state=self._state.model_dump(mode="json"))
        return TaskResult(answer, self._usage, conversation, self._cut_short, *files_read(code, self._looks))

    def _converse(self, prompt: str) -> A:
        with refused_resume(bool(self._task.resume)):
            report = self._run(prompt)
        for chances in range(MENDS, -1, -1):
            if report.out_of_budget and not self._cut_short:
                report = self._run(_LAST_TURN, last=True)
            try:
                return self._task.submit.answer.model_validate_json(_unfenced(report.answer))
            except ValidationError as error:
                problem = f"The answer is not valid: {mistakes(error)}." if report.answer else "No answer was given."
            if not chances or report.out_of_budget or not self._state.session:
                break
            report = self._run(problem)
        raise fault(self._endpoint, Cause.NO_ANSWER, problem)

    def _run(self, text: str, *, last: bool = False) -> CliOutput:
        estimator, report = self._gauge(text), CliOutput()
        if not self._task.meter.affords(estimator.submission()):
            raise over_budget(self._endpoint, estimator.submission())
        if self._task.export and not self._cut_short and (last or not estimator.can_read_on(report)):
            self._cut_short = True
            text = text if last else f"{text}\n\n{_LAST_TURN}"
        reading = bool(self._task.export) and not self._cut_short
        ceiling = estimator.ceiling() if reading else estimator.submission()
        resume = str(self._state.session) if self._state.session else None
        usd = ceiling.usd if reading else None  # A cap on the last turn could only lose an answer that is paid for.
        job = CliRequest(self._scratch, self._task.system, strict_schema(self._task.submit.answer), resume, usd)

        def enough() -> bool:
            return report.turns > 0 and not estimator.can_read_on(report)

        with self._task.meter.charge(ceiling) as charge, watched(self._endpoint):
            try:
                self._runner.run(job, self._prompt(text), report, enough=enough)
            except Failure as failure:
                if report.turns or failure.cause is Cause.TIMEOUT:
                    charge(self._account(estimator, report))
                raise
            charge(self._account(estimator, report))
        if resume and report.session not in (resume, None):
            raise CannotResume(f"{self._runner.cli.command} no longer has the stored conversation.")
        return report

    def _prompt(self, text: str) -> str:
        cli, submit = self._runner.cli, self._task.submit
        ending = (
            f"End this task with `{submit.name}`. {submit.description} {cli.how_to_answer}, with this schema:\n"
            f"<schema>{json.dumps(strict_schema(submit.answer), ensure_ascii=False)}</schema>"
        )
        system = "" if cli.takes_system or self._state.session else self._task.system
        return "\n\n".join(filter(None, [system, text, ending]))

    def _gauge(self, text: str) -> UsageEstimator:
        system = self._task.system if self._runner.cli.takes_system and not self._state.session else ""
        tokens = self._state.tokens + tokens_in(system + self._prompt(text))
        return UsageEstimator(
            self._endpoint.settings, self._task.meter, tokens, self._state.tokens if self._usage.tokens else 0
        )

    def _account(self, estimator: UsageEstimator, report: CliOutput) -> Usage:
        usage = estimator.spent(report)
        if report.total:
            usage = _since(self._state.total, report.total)
            if usage.usd is None or self._endpoint.settings.price:
                usage = estimator.priced(usage, report.turns + 1)
        tokens = estimator.context(report) + tokens_in(report.answer)
        total = report.total or self._state.total + usage
        self._state = CliSessionState(session=report.session or self._state.session, tokens=tokens, total=total)
        self._usage += usage
        self._looks += report.looks.values()
        return usage


def _since(before: Usage, total: Usage) -> Usage:
    old, new = before.model_dump(), total.model_dump()
    return Usage(**{name: None if count is None else max(count - (old[name] or 0), 0) for name, count in new.items()})


def _unfenced(answer: str) -> str:
    return fenced[1] if (fenced := _FENCED.fullmatch(answer.strip())) else answer
