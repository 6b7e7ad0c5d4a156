"""Microsoft Azure: Claude through Anthropic's Foundry client, and other models through OpenAI's Azure client."""

import re
from functools import partial

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.cloud import TokenLogin, needing_extra
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import ModelEndpoint, read_key
from reviewd.agents.faults import not_set_up
from reviewd.agents.registry import ProviderProfile

ENTRA_VARIABLES = (
    *("AZURE_CLIENT_ID", "AZURE_TENANT_ID", "AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH"),
    *("AZURE_FEDERATED_TOKEN_FILE", "AZURE_AUTHORITY_HOST", "AZURE_CONFIG_DIR", "AZURE_TOKEN_CREDENTIALS"),
)
_SDK_VARIABLES = (
    *("ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_RESOURCE", "ANTHROPIC_FOUNDRY_BASE_URL"),
    *("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_ENDPOINT", "OPENAI_API_VERSION"),
)
_FOUNDRY_SCOPE = "https://ai.azure.com/.default"
_OPENAI_SCOPE = "https://cognitiveservices.azure.com/.default"
_DATED_VERSION = "2025-04-01-preview"
"""The last version of the API that has a route for each deployment. OPENAI_API_VERSION overrides it."""


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    return _open_claude(endpoint) if endpoint.model.family == "claude" else _open_other(endpoint)


def _open_claude(endpoint: ModelEndpoint) -> ModelApi:
    from anthropic import AnthropicFoundry

    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.messages import MessagesApi

    name = read_key("ANTHROPIC_FOUNDRY_RESOURCE")
    usual = read_key("ANTHROPIC_FOUNDRY_BASE_URL") or (name and f"https://{name}.services.ai.azure.com")
    resource = _resource(endpoint, usual, "ANTHROPIC_FOUNDRY_RESOURCE")
    key = endpoint.key or read_key("ANTHROPIC_FOUNDRY_API_KEY")
    login = _login(endpoint, key, "ANTHROPIC_FOUNDRY_API_KEY", _FOUNDRY_SCOPE)
    base_url = f"{resource}/anthropic"
    if key:
        client = AnthropicFoundry(base_url=base_url, api_key=key, max_retries=0, http_client=shared_client())
    else:
        client = AnthropicFoundry(
            base_url=base_url, azure_ad_token_provider=login.token, max_retries=0, http_client=shared_client()
        )
    return MessagesApi(endpoint, client, login)


def _open_other(endpoint: ModelEndpoint) -> ModelApi:
    from openai import AzureOpenAI

    from reviewd.agents.api.chat import ChatCompletionsApi
    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.openai_sdk import omitting_openai_account
    from reviewd.agents.api.responses import ResponsesApi

    resource = _resource(endpoint, read_key("AZURE_OPENAI_ENDPOINT"), "AZURE_OPENAI_ENDPOINT")
    key = endpoint.key or read_key("AZURE_OPENAI_API_KEY")
    login = _login(endpoint, key or read_key("AZURE_OPENAI_AD_TOKEN"), "AZURE_OPENAI_API_KEY", _OPENAI_SCOPE)
    # Only the v1 API gets new features of Responses. For Chat Completions, this client uses the deployment's route.
    is_gpt = endpoint.model.family == "gpt"
    client = AzureOpenAI(
        base_url=f"{resource}/openai/v1" if is_gpt else f"{resource}/openai",
        api_version="v1" if is_gpt else read_key("OPENAI_API_VERSION") or _DATED_VERSION,
        api_key=key or None,
        azure_ad_token_provider=None if key else login.token,
        max_retries=0,
        http_client=shared_client(),
    )
    api = ResponsesApi if is_gpt else ChatCompletionsApi
    # Azure's catalogue lists models, while `model` names a deployment.
    return api(endpoint, client, login, headers=omitting_openai_account(), has_catalogue=False)


def _resource(endpoint: ModelEndpoint, usual: str, variable: str) -> str:
    """Returns the resource's address, without the path of an API that people copy with it from the portal."""
    address = endpoint.settings.base_url or usual
    if not address:
        raise not_set_up(endpoint, "has no Azure resource", f"Set {endpoint.setting('base_url')} or {variable}.")
    return re.sub(r"(?<!/)/(openai|anthropic)(/.*)?$", "", address.rstrip("/"))


def _login(endpoint: ModelEndpoint, secret: str, key_variable: str, scope: str) -> TokenLogin:
    """Without a key or a token, logs in with Microsoft Entra."""
    advice = f"Run `az login`, or put a valid key in {key_variable}."
    if secret:
        return TokenLogin(endpoint, advice, lambda: secret, (), ())
    with needing_extra(endpoint):
        from azure.core import exceptions
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    fetch_token = get_bearer_token_provider(DefaultAzureCredential(), scope)
    return TokenLogin(endpoint, advice, fetch_token, (exceptions.AzureError,), (exceptions.ServiceRequestError,))


PROFILE = ProviderProfile(
    connect=partial(ApiAgent, _open_api),
    variables=lambda settings: (*_SDK_VARIABLES, *ENTRA_VARIABLES),
    price_list="azure",
)
