"""An agent that runs our own tool loop over a provider's API."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from reviewd.agents.api.interface import CatalogueEntry, ModelApi, ReplyProgress, Transcript
from reviewd.agents.api.loop import ToolLoop
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.faults import fault
from reviewd.agents.interface import A, ModelStatus, Task, TaskResult
from reviewd.agents.outages import confirm_recovery
from reviewd.clock import Clock
from reviewd.errors import Cause, Pause

_PROBE_SECONDS = 20.0


class ApiAgent:
    def __init__(self, open_api: Callable[[ModelEndpoint], ModelApi], endpoint: ModelEndpoint, clock: Clock) -> None:
        """`open_api` is called at the first use, because it imports an SDK, which takes a second or more."""
        self.model = endpoint.model
        self.context_tokens = endpoint.settings.context_tokens
        self._open_api = open_api
        self._endpoint = endpoint
        self._clock = clock
        self._probe_seconds = min(_PROBE_SECONDS, endpoint.settings.timeout.total_seconds())

    def run(self, task: Task[A]) -> TaskResult[A]:
        return ToolLoop(self._endpoint, self._api, task, self._clock).run()

    def probe(self) -> ModelStatus:
        status = ModelStatus(self.model, self._endpoint.setting("model"))
        try:
            if entry := self._api.look_up(seconds=self._probe_seconds):
                deprecated = entry.deprecated or bool(entry.retires)
                status = replace(status, confirmed=True, deprecated=deprecated, retires=entry.retires)
                self._check_lifecycle(entry)
            confirm_recovery(self._endpoint, self._make_tiny_call)
        except Pause as pause:
            return replace(status, problem=pause, confirmed=False)
        return status

    @cached_property
    def _api(self) -> ModelApi:
        return self._open_api(self._endpoint)

    def _check_lifecycle(self, entry: CatalogueEntry) -> None:
        # Anthropic's date may pass while a deprecated model still serves. OpenAI gives only the date.
        is_overdue = entry.retires and entry.retires < self._clock().date() and not entry.deprecated
        if entry.retired or is_overdue:
            raise fault(self._endpoint, Cause.MODEL_RETIRED, "its catalogue lists it as retired")

    def _make_tiny_call(self) -> None:
        transcript = Transcript(system="", tools=[], items=self._api.user_items([], "Say OK."))
        self._api.send(transcript, ReplyProgress(), output_tokens=16, seconds=self._probe_seconds)
