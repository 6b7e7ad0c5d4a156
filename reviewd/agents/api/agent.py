"""An agent that runs our own tool loop over a provider's API."""

from dataclasses import replace
from functools import cached_property
from pkgutil import resolve_name

from reviewd.agents.api.interface import CatalogueEntry, ModelApi, Transcript
from reviewd.agents.api.loop import ToolLoop
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import confirm_recovery, fault
from reviewd.agents.interface import A, ModelStatus, Task, TaskResult
from reviewd.clock import Clock
from reviewd.config.models import Provider
from reviewd.errors import Cause, Failure, Pause

# By name, because each imports an SDK, which takes a second or more.
WIRES = {
    Provider.ANTHROPIC: "reviewd.agents.api.messages:MessagesApi",
    Provider.OPENAI: "reviewd.agents.api.responses:ResponsesApi",
    Provider.OPENAI_COMPATIBLE: "reviewd.agents.api.chat:ChatCompletionsApi",
}

_PROBE_SECONDS = 20.0


class ApiAgent:
    def __init__(self, endpoint: ModelEndpoint, clock: Clock) -> None:
        self.model = endpoint.model
        self.context_tokens = endpoint.settings.context_tokens
        self._endpoint = endpoint
        self._clock = clock

    def run(self, task: Task[A]) -> TaskResult[A]:
        return ToolLoop(self._endpoint, self._wire, task).run()

    def probe(self) -> ModelStatus:
        status = ModelStatus(self.model, self._endpoint.setting("model"))
        try:
            if entry := self._look_up():
                deprecated = entry.deprecated or bool(entry.retires)
                status = replace(status, confirmed=True, deprecated=deprecated, retires=entry.retires)
                self._check_lifecycle(entry)
            confirm_recovery(self._endpoint, self._say_hello)
        except Pause as pause:
            return replace(status, problem=pause, confirmed=False)
        return status

    @cached_property
    def _wire(self) -> ModelApi:
        wire: ModelApi = resolve_name(WIRES[self._endpoint.settings.provider])(self._endpoint)
        return wire

    @property
    def _probe_seconds(self) -> float:
        return min(_PROBE_SECONDS, self._endpoint.settings.timeout.total_seconds())

    def _look_up(self) -> CatalogueEntry | None:
        try:
            return self._wire.look_up(seconds=self._probe_seconds)
        except Failure as failure:
            if _is_evidence(failure):
                raise
            return None

    def _check_lifecycle(self, entry: CatalogueEntry) -> None:
        """Anthropic's date may pass while a deprecated model still serves. OpenAI gives only the date."""
        overdue = entry.retires and entry.retires < self._clock().date() and not entry.deprecated
        if entry.retired or overdue:
            raise fault(self._endpoint, Cause.MODEL_RETIRED, "its catalogue lists it as retired")

    def _say_hello(self) -> None:
        hello = Transcript(system="", tools=[], items=self._wire.items([], "Say OK."))
        self._wire.send(hello, output_tokens=16, seconds=self._probe_seconds)


def _is_evidence(failure: Failure) -> bool:
    """A server may have no catalogue, and a key may be good for calls but not for the catalogue."""
    if failure.cause is Cause.MODEL_RETIRED:
        return any(code in failure.message for code in ("model_not_found", "not_found_error model:"))
    if failure.cause is Cause.BAD_KEY:
        return "HTTP 401" in failure.message and "scope" not in failure.message
    return failure.cause in (Cause.NETWORK, Cause.TIMEOUT, Cause.NO_CREDIT)
