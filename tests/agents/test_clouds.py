"""Bedrock, Vertex and Azure, through the SDKs' own clients, with dummy credentials and only on loopback."""

import json
import socket
import sys

import pytest

from reviewd.errors import Cause, Pause
from tests.agents.tasks import a_task, model_named
from tests.standins.models import Call, Error, ErrorInside, in_turn

pytestmark = pytest.mark.long

AWS = {"AWS_ACCESS_KEY_ID": "AKIDDUMMY", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_REGION": "eu-west-1"}
CLAUDE_ON_BEDROCK = "global.anthropic.claude-opus-5-6"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Switches off the libraries' look-ups of a metadata address, and fails before any other host is resolved."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")
    resolve = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A library tried to reach {host}.")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)


@pytest.fixture
def environment(monkeypatch, programs):
    """Sets variables. `programs` empties PATH, so that no cloud's real command can be found."""

    def set_all(variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_all


def read_and_submit(server, provider, model, **settings):
    """Returns the headers of the last request, after checking that a task with a tool call works and is priced."""
    server.script = in_turn(Call("read", path="cart.py"))
    agent = model_named(server, model, provider, price=None, **settings)
    agent.probe().require()
    usage = agent.run(a_task()).usage
    assert server.requests[-1].results == ["def total(): ..."]
    assert usage.usd > 0
    assert usage.cache_read_tokens > 0
    assert not server.rejections
    return server.requests[-1].headers


@pytest.mark.parametrize(
    ("model", "ending"), [(CLAUDE_ON_BEDROCK, "/invoke-with-response-stream"), ("openai.gpt-6.3-astra", "/responses")]
)
def test_bedrock_signs_with_the_usual_credentials_or_sends_a_bearer_key(server, environment, model, ending):
    environment(AWS)
    headers = read_and_submit(server, "bedrock", model)
    assert headers[":path"].endswith(ending)
    assert headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=AKIDDUMMY/")
    assert "/eu-west-1/" in headers["authorization"]
    environment({"AWS_BEARER_TOKEN_BEDROCK": "dummy-bearer"})
    assert read_and_submit(server, "bedrock", model)["authorization"] == "Bearer dummy-bearer"


def test_bedrocks_own_errors_are_understood(server, environment):
    environment(AWS)
    faults = [ErrorInside("Too many tokens.", "throttlingException"), ErrorInside("", "modelStreamErrorException")]
    server.script = in_turn(*faults, Error(403, "The security token included in the request is expired"))
    with pytest.raises(Pause, match=r"token included in the request is expired.*aws sso login"):
        model_named(server, CLAUDE_ON_BEDROCK, "bedrock").run(a_task())
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        ("claude-fable-5-2", "/publishers/anthropic/models/claude-fable-5-2:streamRawPredict"),
        ("google/gemini-3.1-pro-preview", "/endpoints/openapi/chat/completions"),
    ],
)
def test_vertex_uses_the_default_credentials_and_their_project(server, environment, monkeypatch, model, ending):
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda scopes: (Credentials("dummy-token"), "our-project"))
    environment({"CLOUD_ML_REGION": "europe-west1", "OPENAI_API_KEY": "not-for-google"})
    headers = read_and_submit(server, "vertex", model)
    assert headers[":path"].endswith(f"/v1/projects/our-project/locations/europe-west1{ending}")
    assert headers["authorization"] == "Bearer dummy-token"


@pytest.mark.parametrize(
    ("model", "variable", "path"),
    [
        ("claude-fable-5-2", "ANTHROPIC_FOUNDRY_API_KEY", "/anthropic/v1/messages"),
        ("gpt-6.3-astra", "AZURE_OPENAI_API_KEY", "/openai/v1/responses?api-version=v1"),
        ("grok-4", "AZURE_OPENAI_API_KEY", "/openai/deployments/grok-4/chat/completions?api-version=2025"),
    ],
)
def test_azure_logs_in_with_its_command_or_sends_a_key(server, environment, programs, model, variable, path):
    token = {"accessToken": "dummy-entra", "expires_on": 4102444800}
    (programs / "az").write_text(f"#!/bin/sh\necho $@ >{programs}/asked\necho '{json.dumps(token)}'\n")
    (programs / "az").chmod(0o755)
    environment({"ANTHROPIC_API_KEY": "not-for-azure", "OPENAI_API_KEY": "not-for-azure"})
    with_login = read_and_submit(server, "azure", model, base_url=server.url)
    assert with_login["authorization"] == "Bearer dummy-entra"
    audience = "https://ai.azure.com" if "claude" in model else "https://cognitiveservices.azure.com"
    assert audience in (programs / "asked").read_text()
    environment({variable: "dummy-key"})
    with_key = read_and_submit(server, "azure", model, base_url=f"{server.url}/openai/v1")
    assert with_key["api-key"] == "dummy-key"
    assert path in with_key[":path"]
    assert with_key[":path"] == with_login[":path"]
    assert "not-for-azure" not in f"{with_login} {with_key}"


@pytest.mark.parametrize(
    ("provider", "variables", "fix"),
    [
        ("bedrock", {"AWS_ACCESS_KEY_ID": "AKIDDUMMY", "AWS_SECRET_ACCESS_KEY": "dummy"}, "models.critic.region"),
        ("bedrock", {"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "AKIDDUMMY"}, "aws sso login"),
        ("bedrock", AWS | {"AWS_PROFILE": "misspelt"}, "aws sso login"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "no-such-file.json"}, "gcloud auth application-default login"),
        ("azure", {}, "az login"),
    ],
)
def test_a_missing_login_or_region_pauses_before_anything_is_sent(server, environment, provider, variables, fix):
    environment(variables)
    problem = model_named(server, "claude-opus-5-6", provider).probe().problem
    assert problem.cause is Cause.NO_MODEL
    assert fix in problem.fix
    assert not server.requests


@pytest.mark.parametrize(
    ("provider", "package"), [("bedrock", "boto3"), ("vertex", "google.auth"), ("azure", "azure.identity")]
)
def test_a_missing_extra_is_named(server, monkeypatch, provider, package):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"'.[{provider}]'" in model_named(server, "claude-opus-5-6", provider).probe().problem.fix
