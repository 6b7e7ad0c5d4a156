"""The tools with which a model runs scripts in the sandbox, and reads the installed dependencies."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from reviewd.agents.interface import Tool
from reviewd.config.section import AnyCase
from reviewd.engine import prompts
from reviewd.engine.answers import ClaimedProof, ModelAnswer
from reviewd.errors import Failure
from reviewd.records.diff import Side

if TYPE_CHECKING:
    from reviewd.sandbox.session import SandboxSession

MAX_OUTPUT_CHARS = 8000
MAX_SCRIPT_CHARS = 20_000

_RUN = (
    "Runs a shell script at the top of a fresh copy of one commit, with the installed dependencies and no network. "
    "Nothing that it writes is kept."
)
_DEPENDENCY = "Lists a folder of the installed dependencies, or reads one of their files."
_TRY_PROOF = "Runs a proof at both commits, and says whether it would count."


class RunArguments(ModelAnswer):
    script: str = Field(description="For /bin/sh. Use a here-document for another language.")
    side: Annotated[Side, AnyCase] = Field(Side.NEW, description="`new` for the head, `old` for the base.")


class DependencyArguments(ModelAnswer):
    path: str = Field(description="Such as `.venv/lib` or `node_modules/zod`, or an absolute path from a traceback.")
    start: int = Field(1, description="The first line.")
    count: int = Field(150, description="How many lines.")


class SandboxTools:
    """The tools of one pass that use the sandbox."""

    def __init__(self, session: "SandboxSession") -> None:
        self._session = session

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("run", _RUN, RunArguments, self._run),
            Tool("dependency", _DEPENDENCY, DependencyArguments, self._dependency),
            Tool("try_proof", _TRY_PROOF, ClaimedProof, self._try_proof),
        ]

    def _run(self, arguments: RunArguments) -> str:
        result = self._session.run_script(_as_argument(arguments.script), arguments.side)
        return f"It {result.ending}.\n{result.tail(MAX_OUTPUT_CHARS)}".strip()

    def _dependency(self, arguments: DependencyArguments) -> str:
        count = min(max(arguments.count, 1), 400)
        result = self._session.read_installed(_as_argument(arguments.path), max(arguments.start, 1), count)
        return result.tail(3 * MAX_OUTPUT_CHARS) or "There is nothing there."

    def _try_proof(self, arguments: ClaimedProof) -> str:
        proof = self._session.prove(arguments.script, arguments.path)
        if not proof:
            raise Failure("This repository has no test command, so no proof can be run.")
        return prompts.render("proof", proof=proof)


def _as_argument(text: str) -> str:
    if len(text) > MAX_SCRIPT_CHARS or "\0" in text:
        raise Failure(f"Give at most {MAX_SCRIPT_CHARS:,} characters, and no zero byte.")
    return text.encode(errors="replace").decode()
