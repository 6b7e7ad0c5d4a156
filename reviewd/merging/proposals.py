"""What models may propose for the operator to write. One proposes text, code checks it, and the other must agree."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import Field

from reviewd import agents, signals
from reviewd.agents.interface import A, Agent, SubmitTool
from reviewd.changemap import CodeIndex
from reviewd.engine import prompts
from reviewd.engine.answers import ModelAnswer
from reviewd.engine.brief import Brief
from reviewd.engine.passes import PassSession, RoundResources
from reviewd.engine.prompt_diff import one_line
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

_PROMPTS = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("prompts")),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_PROMPTS.filters |= {"quoted": prompts.quoted, "one_line": one_line}
_REGULAR = ("100644", "100755")


class LeftToAuthor(Exception):
    """Why the work is left to the author."""


class SecondOpinion(ModelAnswer):
    reason: str = Field(description="What you checked and what you found, in two to four sentences.")
    agree: bool = Field(description="True only if you would push this yourself, unattended.")


OPINION = SubmitTool("submit_opinion", "Say whether you agree. This ends your work.", SecondOpinion)


class ProposerAndCritic:
    """The reviewer's model proposes and the critic's judges, each with half of one review's budget."""

    def __init__(self, context: OperatorContext, change: Change) -> None:
        self._shift = context
        self._change = change.but(
            title=signals.redact("", change.title), description=signals.redact("", change.description)
        )
        self._team = agents.team(context.settings, context.clock)

    @property
    def credit(self) -> str:
        return f"Proposed by {self._team.reviewer.model.name}, and checked by {self._team.critic.model.name}."

    def propose(self, name: str, workspace: Workspace, submit: SubmitTool[A], **material: object) -> A:
        self._team.require()
        return self._ask(self._team.reviewer, name, workspace, submit, material)

    def second(self, name: str, workspace: Workspace, **material: object) -> str:
        """The critic's reason for agreeing."""
        opinion = self._ask(self._team.critic, f"{name}_critic", workspace, OPINION, material)
        if not opinion.agree:
            raise LeftToAuthor(f"The critic did not agree with what was proposed. {opinion.reason}")
        return opinion.reason

    def _ask(
        self, agent: Agent, name: str, workspace: Workspace, submit: SubmitTool[A], material: dict[str, object]
    ) -> A:
        context, change = self._shift, self._change
        ledger, today = Ledger(context.home, context.clock), context.clock().astimezone().date()
        index, guidance = CodeIndex(workspace, context.home.cache), Guidance(built_in=built_in())
        resources = RoundResources(
            lambda role, part: Allowance(ledger, context.settings.budget, key=change.key, role=role, share=part)
        )
        session = PassSession(
            name, agent, 0.5, Brief(change, workspace, index, ChangeMap(), guidance, today), resources
        )
        system, prompt = (_PROMPTS.get_template(f"{each}.md.jinja") for each in (f"{name}_system", name))
        with _doubting():
            answer = session.ask(
                system.render(material).strip(), prompt.render(material, change=change).strip(), submit
            )
        if session.record.cut_short:
            raise LeftToAuthor("A model ran out of budget or context.")
        return answer


@contextmanager
def _doubting() -> Iterator[None]:
    """A provider's fault is waited out. A model that gives no answer is not paid for another try."""
    try:
        yield
    except (Pause, Misuse):
        raise
    except Failure as failure:
        raise LeftToAuthor(
            "A model gave no usable answer." if failure.cause is Cause.NO_ANSWER else "A model failed."
        ) from None


def editable(workspace: Workspace, names: Iterable[str]) -> dict[str, str]:
    """The text at the head of files in which a model's words may stand."""
    guarded = [Patterns(paths.BUILT_IN[kind].split()) for kind in (paths.CI, paths.REVIEW_RULES)]
    entries, texts = workspace.tree(Side.NEW).entries, {}
    contents = workspace.tree().read(names := list(names))
    for path in names:
        if any(path in patterns for patterns in guarded):
            raise LeftToAuthor(f"{path} decides how changes are tested or reviewed.")
        if path not in contents or entries[path].mode not in _REGULAR or b"\0" in contents[path] or "\\" in path:
            raise LeftToAuthor(f"{path} is not a text file that can be edited.")
        try:
            texts[path] = contents[path].decode()
        except UnicodeDecodeError:
            raise LeftToAuthor(f"{path} is not UTF-8 text.") from None
    return texts


def check_text(path: str, text: str) -> None:
    """A model sees secrets masked, so it can neither keep one nor be trusted near one."""
    if MASK in signals.redact(path, text):
        raise LeftToAuthor(f"There is a secret at the place in {path}.")
    if any(not (char.isprintable() or char in "\t\r\n") for char in text):
        raise LeftToAuthor(f"The text for {path} holds characters that cannot be seen.")


def check_reviewable(context: OperatorContext, workspace: Workspace, names: Iterable[str]) -> None:
    """Whatever a model writes is reviewed afterwards."""
    skipped = signals.skipped(workspace, context.settings.checks)
    if path := next((name for name in names if name in skipped), None):
        raise LeftToAuthor(f"{path} is not a file that is reviewed ({skipped[path]}).")
