"""Anthropic's own API."""

from functools import partial

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import NO_KEY, ModelEndpoint
from reviewd.agents.registry import ProviderProfile


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    from anthropic import Anthropic

    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.messages import MessagesApi

    # The SDK adds /v1 itself, and people copy addresses that have it.
    address = endpoint.settings.base_url and endpoint.settings.base_url.removesuffix("/v1")
    client = Anthropic(api_key=endpoint.key or NO_KEY, base_url=address, max_retries=0, http_client=shared_client())
    return MessagesApi(endpoint, client)


PROFILE = ProviderProfile(
    connect=partial(ApiAgent, _open_api),
    variables=lambda settings: ("ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"),
    key_variable="ANTHROPIC_API_KEY",
    price_list="anthropic",
    default_model="claude-fable-5-2",
    triage_model="claude-sonnet-5-6",
)
