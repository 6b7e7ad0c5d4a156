"""Makes one call to an API, and books what it costs, also if it fails half-way."""

import json

from reviewd.agents.api.interface import ModelApi, ModelReply, ReplyProgress, Transcript
from reviewd.agents.api.token_budget import TokenBudget
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.limits import tokens_in
from reviewd.agents.outages import tracking_outages
from reviewd.agents.prices import priced
from reviewd.errors import Cause, Failure
from reviewd.records.usage import Usage


class BilledApi:
    """An API whose calls are charged to one task's budget."""

    def __init__(self, endpoint: ModelEndpoint, api: ModelApi, budget: TokenBudget) -> None:
        self._endpoint = endpoint
        self._api = api
        self._budget = budget
        self.usage = Usage()
        """Of all calls so far."""

    def send(self, request: Transcript, output_tokens: int) -> ModelReply:
        """Returns the reply, with its cost in its usage."""
        settings = self._endpoint.settings
        progress = ReplyProgress()
        ceiling = self._budget.estimate(request, output_tokens)
        with self._budget.meter.charge(ceiling) as report, tracking_outages(self._endpoint):
            report(self._budget.estimate(request, 0))  # This stands if the process is killed.
            try:
                reply = self._api.send(
                    request, progress, output_tokens=output_tokens, seconds=settings.timeout.total_seconds()
                )
            except Failure as failure:
                usage = self._usage_of_failure(request, progress, failure)
                report(usage)
                self.usage += usage
                raise
            if reply.usage.input_tokens:
                usage = priced(reply.usage, settings)
            else:  # The server does not count.
                usage = self._budget.estimate(request, tokens_in(json.dumps(reply.items)))
            report(usage)
        self.usage += usage
        return reply.but(usage=usage)

    def _usage_of_failure(self, request: Transcript, progress: ReplyProgress, failure: Failure) -> Usage:
        """A reply that had begun is billed, and so may be one that we gave up waiting for."""
        received = progress.received_chars // 3
        if progress.usage and progress.usage.input_tokens:
            counted = progress.usage.but(output_tokens=max(progress.usage.output_tokens, received))
            return priced(counted, self._endpoint.settings)
        if progress.has_begun or failure.cause is Cause.TIMEOUT:
            return self._budget.estimate(request, received)
        return Usage()
