"""One model's part in a round: its conversation, its tools, and a checkpoint after every turn."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic, sleep
from typing import Any

from pydantic import ValidationError

from reviewd.agents.interface import A, Agent, RetryPolicy, SubmitTool, Task
from reviewd.engine import prompts
from reviewd.engine.brief import Brief
from reviewd.engine.budget import PassMeter, RoundBudget
from reviewd.engine.coverage import PassCoverage
from reviewd.engine.draft import DraftReview
from reviewd.engine.prompt_diff import PackedDiff, PromptDiff, pack
from reviewd.engine.tools import ReadTools
from reviewd.engine.verify import SubmissionError
from reviewd.errors import Failure, Pause
from reviewd.outcomes.spend import Allowance
from reviewd.records import Record
from reviewd.records.review import Pass
from reviewd.records.usage import Conversation
from reviewd.storage import write_atomically

DIFF_CHARS_PER_TOKEN = 1.2
"""At about 3.5 characters a token, the diff gets a third of the context, and the rest is for looking things up."""
MAX_PAGE_CHARS = 30_000
MAX_FUNCTION_CHARS = 30_000
"""How much unchanged code may be added to a prompt, to show the whole functions around small hunks."""
MAX_FUNCTION_CHARS_IN_DELTA = 3_000
"""Enough for a function or two. With more, a push of scattered one-line fixes would resend much of the change."""
RETRY_WAITS = (1, 2, 4, 8, 15, 30, 60, 60, 60, 60)
"""Seconds, five minutes in all. After that the round pauses, and its next attempt goes on from the last turn."""

WHOLE_CAP = 1.0
"""The share of a pass that may spend all of a round's cap."""


class Checkpoint(Record):
    """One task of a pass, finished or under way."""

    format: int = 1
    record: Pass
    answer: str | None
    conversation: Conversation | None
    progress: str | None = None
    """The agent's saved turns, while there is no answer."""
    coverage: PassCoverage | None = None


@dataclass(frozen=True)
class RoundResources:
    """The budget, checkpoint folder and progress callbacks of one round."""

    allowance: Callable[[str, float], Allowance]
    """Returns the meter for a role that may spend this share of the round's cap."""
    steps: Path | None = None
    """The folder for checkpoints, so that a round which is killed or paused repeats no turn."""
    announce: Callable[[str], None] = lambda step: None
    drafted: Callable[[DraftReview, Brief], None] = lambda draft, brief: None

    def shared_budget(self, floors: Mapping[str, float], brief: Brief) -> RoundBudget:
        """Returns the budget for this head, less what earlier attempts at it have spent."""
        file = self.steps / f"spent-{_digest(_round_identity(brief))}.json" if self.steps else None
        return RoundBudget(floors, file)


def diff_room(agent: Agent) -> int:
    """Returns how many characters of diff go into one prompt."""
    return int(agent.context_tokens * DIFF_CHARS_PER_TOKEN)


class PassSession:
    """Sets one model its tasks, in one conversation, and keeps the record of its pass."""

    def __init__(
        self,
        role: str,
        agent: Agent,
        share: float,
        brief: Brief,
        resources: RoundResources,
        budget: RoundBudget | None = None,
    ) -> None:
        """The pass may spend `share` of a round's cap: by itself, or together with the other passes of `budget`."""
        self.agent = agent
        self.meter = PassMeter(role, budget or RoundBudget({role: 0}, None), resources.allowance(role, share), share)
        self.brief = brief
        self.resources = resources
        self.tools = ReadTools(brief, min(MAX_PAGE_CHARS, agent.context_tokens // 2))
        self.record = Pass(role=role, model=agent.model, usage=self.meter.spent)
        self.conversation: Conversation | None = None
        self._task_id = f"{role} {agent.model} {_round_identity(brief)}"
        """A digest of this pass's tasks so far, which names the checkpoint of the current one."""

    def pack(self, diffs: Iterable[PromptDiff]) -> PackedDiff:
        """Returns which of these diffs go into the next prompt, and counts them as shown."""
        room = diff_room(self.agent)
        packed = pack(diffs, room)
        self.tools.coverage.add_shown(packed.included)
        spare_room = room - sum(diff.size for diff in packed.included)
        limit = MAX_FUNCTION_CHARS_IN_DELTA if self.brief.delta else MAX_FUNCTION_CHARS
        widened = self.brief.with_whole_functions(packed.included, min(spare_room, limit))
        return PackedDiff(widened, packed.left_out)

    def ask(
        self, system: str, prompt: str, submit: SubmitTool[A], about: str = "", later: Sequence[SubmitTool[Any]] = ()
    ) -> A:
        """Returns the model's answer. A checkpoint is used if it is for the same code, system prompt and `about`."""
        self._task_id = _digest(f"{self._task_id} {system} {about}")
        checkpoint = self._restore_checkpoint()
        if checkpoint and checkpoint.answer is not None:
            return submit.answer.model_validate_json(checkpoint.answer)
        task = Task(
            system=system,
            prompt=prompt,
            submit=submit,
            meter=self.meter,
            tools=self.tools.tools(),
            later=later,
            export=self.tools.export,
            resume=self.conversation,
            mark_coverage=self.tools.mark_coverage,
            progress=checkpoint.progress if checkpoint else None,
            save_progress=lambda progress: self._save_checkpoint(progress=progress),
            # Without checkpoints this is no round, and somebody may be waiting for the answer.
            retries=RetryPolicy(RETRY_WAITS, self._wait) if self.resources.steps else RetryPolicy(),
        )
        started = monotonic()
        try:
            result = self.agent.run(task)
        finally:
            seconds = round(self.record.seconds + monotonic() - started, 2)
            self.record = self.record.but(usage=self.meter.spent, seconds=seconds)
        first_tokens = self.conversation.first_tokens if self.conversation else 0
        self.conversation = result.conversation.but(first_tokens=first_tokens)
        self.tools.count_exported(result.read, result.read_in_part)
        coverage = self.tools.coverage
        self.record = self.record.but(
            sent_chars=self.record.sent_chars + len(prompt),
            shown=sorted(coverage.shown),
            read=sorted(coverage.read),
            cut_short=self.record.cut_short or result.cut_short,
            broken_tools=dict(coverage.broken_tools),
        )
        self._save_checkpoint(answer=result.answer.model_dump_json())
        return result.answer

    def correct(self, errors: Sequence[SubmissionError], submit: SubmitTool[A]) -> A | None:
        """Gives the model its one chance to correct a submission. Returns None if it does not take it."""
        if not errors or self.record.cut_short:
            return None
        try:
            return self.ask("", prompts.render("correction", errors=errors), submit, about=str(errors))
        except Pause:
            raise
        except Failure:
            return None

    def _wait(self, seconds: float, reason: Pause) -> None:
        """Sleeps before a retry, but no longer than the round is wanted."""
        if seconds >= 8:
            self.resources.announce(f"waiting for {self.agent.model.name}")
        for _ in range(math.ceil(seconds)):
            self.meter.check()
            sleep(1)

    def _restore_checkpoint(self) -> Checkpoint | None:
        if not self.resources.steps:
            return None
        try:
            saved = Checkpoint.model_validate_json((self.resources.steps / f"{self._task_id}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        if saved.answer is None and saved.progress is None:
            return None
        self.record = saved.record.but(usage=self.meter.spent if self.meter.spent.tokens else saved.record.usage)
        self.tools.coverage = saved.coverage or PassCoverage(shown=set(self.record.shown), read=set(self.record.read))
        if saved.answer is not None:
            self.conversation = saved.conversation
        return saved

    def _save_checkpoint(self, *, answer: str | None = None, progress: str | None = None) -> None:
        if self.resources.steps:
            checkpoint = Checkpoint(
                record=self.record,
                answer=answer,
                conversation=self.conversation if answer else None,
                progress=progress,
                coverage=self.tools.coverage,
            )
            write_atomically(self.resources.steps / f"{self._task_id}.json", checkpoint.model_dump_json())


def _round_identity(brief: Brief) -> str:
    return f"{brief.workspace.base} {brief.workspace.head} {brief.first_id}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]
