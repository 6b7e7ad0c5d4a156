"""Gets text from models for the operator to commit: one model proposes it, code checks it, and another must agree."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field

from reviewd import agents, signals
from reviewd.agents.interface import A, Agent, SubmitTool
from reviewd.agents.prompting import PromptTemplates
from reviewd.changemap import CodeIndex
from reviewd.engine.answers import ModelAnswer
from reviewd.engine.brief import Brief
from reviewd.engine.passes import PassSession, RoundResources
from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.git.workspace import Workspace
from reviewd.guidance.folder import built_in
from reviewd.merging.context import OperatorContext
from reviewd.outcomes.spend import Allowance, Ledger
from reviewd.records.change import Change
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import Side
from reviewd.records.guidance import Guidance
from reviewd.signals import paths
from reviewd.signals.patterns import Patterns
from reviewd.signals.secrets import MASK

_PROMPTS = PromptTemplates(Path(__file__).with_name("prompts"))
_REGULAR_FILE_MODES = ("100644", "100755")


class LeftToAuthor(Exception):
    """The operator will not do this work, and leaves it to the author. The message says why."""


class SecondOpinion(ModelAnswer):
    reason: str = Field(description="What you checked and what you found, in two to four sentences.")
    agree: bool = Field(description="True only if you would push this yourself, unattended.")


OPINION = SubmitTool("submit_opinion", "Say whether you agree. This ends your work.", SecondOpinion)


class ProposerAndCritic:
    """Asks the reviewer's model to propose and the critic's to check. Each has half of one review's budget."""

    def __init__(self, context: OperatorContext, change: Change) -> None:
        self._context = context
        self._change = change.but(
            title=signals.redact("", change.title), description=signals.redact("", change.description)
        )
        self._team = agents.team(context.settings, context.clock)

    @property
    def credit(self) -> str:
        return f"Proposed by {self._team.reviewer.model.name}, and checked by {self._team.critic.model.name}."

    def propose(self, name: str, workspace: Workspace, submit: SubmitTool[A], **material: object) -> A:
        """Returns the reviewer model's answer to the prompt `name`."""
        self._team.require()
        return self._ask(self._team.reviewer, name, workspace, submit, material)

    def confirm(self, name: str, workspace: Workspace, **material: object) -> str:
        """Returns the critic's reason for agreeing, or raises `LeftToAuthor` if it disagrees."""
        opinion = self._ask(self._team.critic, f"{name}_critic", workspace, OPINION, material)
        if not opinion.agree:
            raise LeftToAuthor(f"The critic did not agree with what was proposed. {opinion.reason}")
        return opinion.reason

    def _ask(
        self, agent: Agent, name: str, workspace: Workspace, submit: SubmitTool[A], material: dict[str, object]
    ) -> A:
        context = self._context
        change = self._change
        ledger = Ledger(context.home, context.clock)
        today = context.clock().astimezone().date()
        index = CodeIndex(workspace, context.home.cache)
        guidance = Guidance(built_in=built_in())
        resources = RoundResources(
            lambda role, part: Allowance(ledger, context.settings.budget, key=change.key, role=role, share=part)
        )
        session = PassSession(
            name, agent, 0.5, Brief(change, workspace, index, ChangeMap(), guidance, today), resources
        )
        system = _PROMPTS.render(f"{name}_system", **material)
        prompt = _PROMPTS.render(name, change=change, **material)
        with _leave_failures_to_author():
            answer = session.ask(system, prompt, submit)
        if session.record.cut_short:
            raise LeftToAuthor("A model ran out of budget or context.")
        return answer


@contextmanager
def _leave_failures_to_author() -> Iterator[None]:
    """Turns a model's failure into `LeftToAuthor`, so that it is not paid for again.

    A provider's outage or a wrong setting is raised as it is, and the work is tried again later.
    """
    try:
        yield
    except (Pause, Misuse):
        raise
    except Failure as failure:
        raise LeftToAuthor(
            "A model gave no usable answer." if failure.cause is Cause.NO_ANSWER else "A model failed."
        ) from None


def read_editable(workspace: Workspace, names: Iterable[str]) -> dict[str, str]:
    """Returns the text at the head of each file, or raises `LeftToAuthor` if a model may not edit one of them."""
    guarded = [Patterns(paths.BUILT_IN[kind].split()) for kind in (paths.CI, paths.REVIEW_RULES)]
    names = list(names)
    entries = workspace.tree(Side.NEW).entries
    contents = workspace.tree().read(names)
    texts = {}
    for path in names:
        if any(path in patterns for patterns in guarded):
            raise LeftToAuthor(f"{path} decides how changes are tested or reviewed.")
        if (
            path not in contents
            or entries[path].mode not in _REGULAR_FILE_MODES
            or b"\0" in contents[path]
            or "\\" in path
        ):
            raise LeftToAuthor(f"{path} is not a text file that can be edited.")
        try:
            texts[path] = contents[path].decode()
        except UnicodeDecodeError:
            raise LeftToAuthor(f"{path} is not UTF-8 text.") from None
    return texts


def check_text(path: str, text: str) -> None:
    """Raises `LeftToAuthor` if the text has a secret or invisible characters.

    A model sees secrets masked, so it could not reproduce one.
    """
    if MASK in signals.redact(path, text):
        raise LeftToAuthor(f"There is a secret at the place in {path}.")
    if any(not (char.isprintable() or char in "\t\r\n") for char in text):
        raise LeftToAuthor(f"The text for {path} holds characters that cannot be seen.")


def check_reviewable(context: OperatorContext, workspace: Workspace, names: Iterable[str]) -> None:
    """Raises `LeftToAuthor` if a file is one that reviews skip. Everything that a model writes must be reviewed."""
    skipped = signals.skipped(workspace, context.settings.checks)
    if path := next((name for name in names if name in skipped), None):
        raise LeftToAuthor(f"{path} is not a file that is reviewed ({skipped[path]}).")
