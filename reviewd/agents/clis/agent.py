"""An agent that gives its task to an agent CLI."""

from reviewd.agents.clis.interface import AgentCli, CliOutput, CliRequest
from reviewd.agents.clis.runner import CliRunner, scratch
from reviewd.agents.clis.session import CliSession
from reviewd.agents.interface import A, ModelStatus, Task, TaskResult
from reviewd.agents.outages import confirm_recovery
from reviewd.agents.registry import ProviderProfile
from reviewd.errors import Pause


def cli_profile(cli: type[AgentCli], *, default_model: str, price_list: str | None) -> ProviderProfile:
    """Returns the profile of an agent CLI. Without a price list, its use is counted in tokens."""
    return ProviderProfile(
        connect=lambda endpoint, clock: CliAgent(cli(endpoint)),
        variables=cli.inherited,
        price_list=price_list,
        bills_tokens=price_list is not None,
        default_model=default_model,
        program=cli.command,
    )


class CliAgent:
    def __init__(self, cli: AgentCli) -> None:
        self.model = cli.endpoint.model
        self.context_tokens = cli.endpoint.settings.context_tokens
        self._endpoint = cli.endpoint
        self._runner = CliRunner(cli)

    def run(self, task: Task[A]) -> TaskResult[A]:
        with scratch() as folder:
            return CliSession(self._runner, task, folder).run()

    def probe(self) -> ModelStatus:
        """The programs have no catalogue to ask, so no model is ever confirmed."""
        try:
            self._runner.program()
            self._runner.check_login()
            confirm_recovery(self._endpoint, self._make_tiny_call)
        except Pause as pause:
            return ModelStatus(self.model, self._endpoint.setting("model"), pause)
        return ModelStatus(self.model, self._endpoint.setting("model"))

    def _make_tiny_call(self) -> None:
        with scratch() as folder:
            self._runner.run(CliRequest(folder, "Be brief."), "Say OK.", CliOutput())
