"""OpenAI's own API."""

from functools import partial

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import NO_KEY, ModelEndpoint
from reviewd.agents.registry import ProviderProfile


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    from openai import OpenAI

    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.responses import ResponsesApi

    key = endpoint.key or NO_KEY
    client = OpenAI(api_key=key, base_url=endpoint.settings.base_url, max_retries=0, http_client=shared_client())
    return ResponsesApi(endpoint, client)


PROFILE = ProviderProfile(
    connect=partial(ApiAgent, _open_api),
    variables=lambda settings: ("OPENAI_BASE_URL", "OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    key_variable="OPENAI_API_KEY",
    price_list="openai",
    default_model="gpt-6.3-astra",
    triage_model="gpt-6.2-sol",
)
