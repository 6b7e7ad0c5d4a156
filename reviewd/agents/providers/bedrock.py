"""Amazon Bedrock: Claude through Anthropic's client, and other models through OpenAI's."""

from functools import partial

from reviewd.agents.api.agent import ApiAgent
from reviewd.agents.api.cloud import TokenLogin, needing_extra
from reviewd.agents.api.interface import ModelApi
from reviewd.agents.endpoint import ModelEndpoint, read_key
from reviewd.agents.faults import not_set_up
from reviewd.agents.registry import ProviderProfile

AWS_VARIABLES = (
    *("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"),
    *("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"),
    *("AWS_ROLE_ARN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED"),
)
_ADVICE = "Run `aws sso login` or `aws configure`, or set AWS_BEARER_TOKEN_BEDROCK."


def _open_api(endpoint: ModelEndpoint) -> ModelApi:
    with needing_extra(endpoint):
        import boto3
        from botocore import exceptions

    try:
        session = boto3.Session()
        region = endpoint.settings.region or read_key("AWS_REGION") or session.region_name
    except exceptions.BotoCoreError as error:
        raise not_set_up(endpoint, "has no valid login", _ADVICE, str(error)) from None
    if not region:
        raise not_set_up(endpoint, "has no AWS region", f"Set {endpoint.setting('region')} or AWS_REGION.")
    key = endpoint.key or read_key("AWS_BEARER_TOKEN_BEDROCK") or None

    def check_credentials() -> str:
        """The SDKs sign each request themselves, but report a missing or expired login obscurely."""
        if not key:
            credentials = session.get_credentials()
            if not credentials:
                raise exceptions.NoCredentialsError
            credentials.get_frozen_credentials()
        return ""

    login_errors = (exceptions.BotoCoreError, exceptions.ClientError)
    login = TokenLogin(endpoint, _ADVICE, check_credentials, login_errors, (exceptions.ConnectionError,))
    open_api = _open_claude if endpoint.model.family == "claude" else _open_other
    return open_api(endpoint, region, key, login)


def _open_claude(endpoint: ModelEndpoint, region: str, key: str | None, login: TokenLogin) -> ModelApi:
    from anthropic import AnthropicBedrock

    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.messages import MessagesApi

    client = AnthropicBedrock(
        aws_region=region, api_key=key, base_url=endpoint.settings.base_url, max_retries=0, http_client=shared_client()
    )
    return MessagesApi(endpoint, client, login)


def _open_other(endpoint: ModelEndpoint, region: str, key: str | None, login: TokenLogin) -> ModelApi:
    from openai import BedrockOpenAI

    from reviewd.agents.api.chat import ChatCompletionsApi
    from reviewd.agents.api.http import shared_client
    from reviewd.agents.api.responses import ResponsesApi

    client = BedrockOpenAI(
        aws_region=region, api_key=key, base_url=endpoint.settings.base_url, max_retries=0, http_client=shared_client()
    )
    api = ResponsesApi if endpoint.model.family == "gpt" else ChatCompletionsApi
    return api(endpoint, client, login, has_catalogue=False)


PROFILE = ProviderProfile(
    connect=partial(ApiAgent, _open_api),
    variables=lambda settings: (*AWS_VARIABLES, "ANTHROPIC_BEDROCK_BASE_URL", "AWS_BEDROCK_BASE_URL"),
    price_list="aws",
)
