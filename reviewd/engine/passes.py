"""One model's part in a round: its conversation, its budget, and a saved step after each answer."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reviewd.agents.interface import A, Agent, SubmitTool, Task
from reviewd.engine import prompts
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.prompt_diff import PackedDiff, PromptDiff, pack
from reviewd.engine.tools import ReadTools
from reviewd.engine.verify import SubmissionError
from reviewd.errors import Failure, Pause
from reviewd.outcomes.spend import Allowance
from reviewd.records import Record
from reviewd.records.review import Pass
from reviewd.records.usage import Conversation, Usage
from reviewd.storage import write_atomically

DIFF_CHARS_PER_TOKEN = 1.2
"""At about 3.5 characters a token, the diff gets a third of the context, and the rest is for looking things up."""
MAX_PAGE = 30_000


class Checkpoint(Record):
    format: int = 1
    record: Pass
    answer: str | None
    """None for a try that failed: only its cost is worth keeping."""
    conversation: Conversation | None


@dataclass(frozen=True)
class RoundResources:
    """What the engine is lent for one round."""

    allowance: Callable[[str, float], Allowance]
    """For a role, and its share of the round's budget."""
    steps: Path | None = None
    """Where finished steps are kept, so that a round which is killed or paused repeats at most one."""
    announce: Callable[[str], None] = lambda step: None
    drafted: Callable[[DraftReview, Brief], None] = lambda draft, brief: None


def room(agent: Agent) -> int:
    """How many characters of diff go into one prompt."""
    return int(agent.context_tokens * DIFF_CHARS_PER_TOKEN)


class PassSession:
    def __init__(self, role: str, agent: Agent, share: float, brief: Brief, resources: RoundResources) -> None:
        self.agent = agent
        self.brief = brief
        self.resources = resources
        self.meter = resources.allowance(role, share)
        self.reader = ReadTools(brief, min(MAX_PAGE, agent.context_tokens // 2))
        self.record = Pass(role=role, model=agent.model)
        self.conversation: Conversation | None = None
        self._inherited = Usage()
        """What earlier tries at this round spent."""
        self._lineage = f"{role} {agent.model} {brief.workspace.base} {brief.workspace.head} {brief.first_id}"

    def pack(self, portions: Iterable[PromptDiff]) -> PackedDiff:
        """What of these goes into the next prompt."""
        packed = pack(portions, room(self.agent))
        self.reader.saw(packed.included)
        return packed

    def ask(
        self, system: str, prompt: str, submit: SubmitTool[A], about: str = "", later: Sequence[SubmitTool[Any]] = ()
    ) -> A:
        """The model's next answer. A saved one is used if it was for the same code, instructions and `about`."""
        self._lineage = hashlib.sha256(f"{self._lineage} {system} {about}".encode()).hexdigest()[:24]
        if (saved := self._restore()) is not None:
            return submit.answer.model_validate_json(saved)
        reader = self.reader
        task = Task(
            system, prompt, submit, self.meter, reader.tools(), later, reader.export, self.conversation, reader.bookmark
        )
        started, answer = time.monotonic(), None
        try:
            result = self.agent.run(task)
            answer, self.conversation = result.answer, result.conversation
            self.reader.saw_exported(result.read, result.read_in_part)
            self.record = self.record.but(
                sent_chars=self.record.sent_chars + len(prompt),
                shown=sorted(self.reader.shown),
                read=sorted(self.reader.read),
                cut_short=self.record.cut_short or result.cut_short,
            )
            return result.answer
        finally:
            seconds = round(self.record.seconds + time.monotonic() - started, 2)
            self.record = self.record.but(usage=self._inherited + self.meter.spent, seconds=seconds)
            self._save(answer.model_dump_json() if answer else None)

    def correct(self, misses: Sequence[SubmissionError], submit: SubmitTool[A]) -> A | None:
        """The one chance to correct. If the model does not take it, its first answer stands, with the misses."""
        if not misses or self.record.cut_short:
            return None
        try:
            return self.ask("", prompts.render("correction", misses=misses), submit, about=str(misses))
        except Pause:
            raise
        except Failure:
            return None

    def _restore(self) -> str | None:
        if not self.resources.steps:
            return None
        try:
            step = Checkpoint.model_validate_json((self.resources.steps / f"{self._lineage}.json").read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        self.record, self._inherited = step.record, step.record.usage
        if step.answer is not None:
            self.conversation = step.conversation
            self.reader.shown, self.reader.read = set(step.record.shown), set(step.record.read)
        return step.answer

    def _save(self, answer: str | None) -> None:
        if self.resources.steps:
            step = Checkpoint(record=self.record, answer=answer, conversation=self.conversation if answer else None)
            write_atomically(self.resources.steps / f"{self._lineage}.json", step.model_dump_json())
