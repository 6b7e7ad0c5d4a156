"""Google's Vertex AI: Claude through Anthropic's client, and other models through its Chat Completions endpoint."""

from functools import partial
from typing import Any

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.cloud import TokenLogin, needing_extra
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import ModelEndpoint, read_key
from reviewd.agents.faults import not_set_up
from reviewd.agents.registry import ProviderProfile

GOOGLE_VARIABLES = (
    *("CLOUD_ML_REGION", "ANTHROPIC_VERTEX_PROJECT_ID", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_QUOTA_PROJECT", "CLOUDSDK_CONFIG", "NO_GCE_CHECK"),
)
_ADVICE = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."
_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class _DefaultCredentials:
    """Google's application default credentials, which are looked for at the first use."""

    def __init__(self) -> None:
        self.credentials: Any = None
        self.project: str | None = None

    def fetch_token(self) -> str:
        import google.auth
        from google.auth.transport.requests import Request

        if self.credentials is None:
            self.credentials, self.project = google.auth.default(scopes=_SCOPES)
        if not self.credentials.valid:
            self.credentials.refresh(Request())
        return str(self.credentials.token)


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    with needing_extra(endpoint):
        from google.auth import exceptions

    settings = endpoint.settings
    default = _DefaultCredentials()
    fetch_token = (lambda: endpoint.key) if endpoint.key else default.fetch_token
    login = TokenLogin(endpoint, _ADVICE, fetch_token, (exceptions.GoogleAuthError,), (exceptions.TransportError,))
    login.refresh()
    region = settings.region or read_key("CLOUD_ML_REGION")
    if not region:
        # There is no default, because the region decides where the code is processed.
        fix = f'Set {endpoint.setting("region")} or CLOUD_ML_REGION, for instance to "global".'
        raise not_set_up(endpoint, "has no Google Cloud region", fix)
    from_environment = read_key("ANTHROPIC_VERTEX_PROJECT_ID") or read_key("GOOGLE_CLOUD_PROJECT")
    project = settings.project or from_environment or default.project
    if not project:
        fix = f"Set {endpoint.setting('project')} or GOOGLE_CLOUD_PROJECT."
        raise not_set_up(endpoint, "has no Google Cloud project", fix)
    if endpoint.model.family == "claude":
        return _open_claude(endpoint, region, project, default, login)
    return _open_other(endpoint, region, project, login)


def _open_claude(
    endpoint: ModelEndpoint, region: str, project: str, default: _DefaultCredentials, login: TokenLogin
) -> ModelApi:
    from anthropic import AnthropicVertex

    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.messages import MessagesApi

    client = AnthropicVertex(
        region=region,
        project_id=project,
        access_token=endpoint.key or None,
        credentials=default.credentials,
        base_url=endpoint.settings.base_url,
        max_retries=0,
        http_client=shared_client(),
    )
    return MessagesApi(endpoint, client, login)


def _open_other(endpoint: ModelEndpoint, region: str, project: str, login: TokenLogin) -> ModelApi:
    from openai import OpenAI

    from reviewd.agents.api.chat import ChatCompletionsApi
    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.openai_sdk import omitting_openai_account

    root = endpoint.settings.base_url or f"https://{_host(region)}/v1"
    address = f"{root}/projects/{project}/locations/{region}/endpoints/openapi"
    client = OpenAI(api_key=login.token, base_url=address, max_retries=0, http_client=shared_client())
    return ChatCompletionsApi(endpoint, client, login, headers=omitting_openai_account(), has_catalogue=False)


def _host(region: str) -> str:
    if region == "global":
        return "aiplatform.googleapis.com"
    if region in ("us", "eu"):
        return f"aiplatform.{region}.rep.googleapis.com"
    return f"{region}-aiplatform.googleapis.com"


PROFILE = ProviderProfile(
    connect=partial(ApiAgent, _open_api),
    variables=lambda settings: (*GOOGLE_VARIABLES, "ANTHROPIC_VERTEX_BASE_URL"),
    price_list="google",
)
