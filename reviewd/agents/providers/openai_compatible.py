"""Any server that speaks Chat Completions: llama.cpp, Ollama, vLLM, Gemini, Mistral, and most gateways."""

from functools import partial

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import NO_KEY, ModelEndpoint
from reviewd.agents.registry import ProviderProfile


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    from openai import OpenAI

    from reviewd.agents.api.chat import ChatCompletionsApi
    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.openai_sdk import omitting_openai_account

    key = endpoint.key or NO_KEY
    client = OpenAI(api_key=key, base_url=endpoint.settings.base_url, max_retries=0, http_client=shared_client())
    headers = omitting_openai_account() | {"Authorization": f"Bearer {key}"}
    return ChatCompletionsApi(endpoint, client, headers=headers)


PROFILE = ProviderProfile(connect=partial(ApiAgent, _open_api))
