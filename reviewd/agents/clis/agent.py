"""An agent that hands its task to an agent CLI."""

import shutil

from reviewd.agents.clis.claude_code import ClaudeCode
from reviewd.agents.clis.cli import AgentCli, CliOutput, CliRequest
from reviewd.agents.clis.codex import Codex
from reviewd.agents.clis.copilot import Copilot
from reviewd.agents.clis.runner import CliRunner, scratch
from reviewd.agents.clis.session import CliSession
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import confirm_recovery
from reviewd.agents.interface import A, ModelStatus, Task, TaskResult
from reviewd.config.models import Provider
from reviewd.errors import Pause

CLIS: dict[Provider, type[AgentCli]] = {
    Provider.CLAUDE_CODE: ClaudeCode,
    Provider.CODEX: Codex,
    Provider.COPILOT: Copilot,
}


def on_path() -> list[Provider]:
    return [provider for provider, cli in CLIS.items() if shutil.which(cli.command)]


class CliAgent:
    def __init__(self, endpoint: ModelEndpoint) -> None:
        self.model = endpoint.model
        self.context_tokens = endpoint.settings.context_tokens
        self._endpoint = endpoint
        self._runner = CliRunner(CLIS[endpoint.settings.provider](endpoint))

    def run(self, task: Task[A]) -> TaskResult[A]:
        with scratch() as folder:
            return CliSession(self._runner, task, folder).run()

    def probe(self) -> ModelStatus:
        """The programs have no catalogue to ask, so no model is ever confirmed."""
        try:
            self._runner.program()
            self._runner.check_login()
            confirm_recovery(self._endpoint, self._say_hello)
        except Pause as pause:
            return ModelStatus(self.model, self._endpoint.setting("model"), pause)
        return ModelStatus(self.model, self._endpoint.setting("model"))

    def _say_hello(self) -> None:
        with scratch() as folder:
            self._runner.run(CliRequest(folder, "Be brief."), "Say OK.", CliOutput())
