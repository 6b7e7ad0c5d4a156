import json
import subprocess
import sys
from pathlib import Path

import pytest

from reviewd import agents, config
from reviewd.agents.api import http
from reviewd.agents.families import family_of
from reviewd.config import Settings
from reviewd.errors import Cause, Misuse
from tests.agents.tasks import a_task, critic
from tests.standins.models import Raw

LOCAL = {"provider": "openai-compatible", "base_url": "http://127.0.0.1:1/v1", "model": "qwen3"}


@pytest.fixture
def both_keys(server, monkeypatch):
    for name, value in server.environment().items():
        monkeypatch.setenv(name, value)


def test_two_keys_need_no_settings(server, both_keys):
    team = agents.team(Settings())
    for agent in (team.reviewer, team.critic, agents.triage(Settings())):
        assert agent.run(a_task()).usage.usd > 0
    assert [(request.wire, request.model, request.headers["authorization"]) for request in server.requests] == [
        ("messages", "claude-fable-5-2", "Bearer dummy-anthropic-key"),
        ("responses", "gpt-6.3-astra", "Bearer dummy-openai-key"),
        ("messages", "claude-sonnet-5-6", "Bearer dummy-anthropic-key"),
    ]


def test_no_key_says_what_to_set(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    with pytest.raises(Misuse, match="Set ANTHROPIC_API_KEY and OPENAI_API_KEY") as misuse:
        agents.team(Settings(allow_same_family=True))
    assert misuse.value.cause is Cause.NO_MODEL


def test_one_key_is_told_its_choices(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with pytest.raises(Misuse, match=r"Set ANTHROPIC_API_KEY too, or put allow_same_family = true"):
        agents.team(Settings())
    assert agents.triage(Settings()) is None
    assert agents.team(Settings(allow_same_family=True)).same_family


def test_once_a_model_is_named_no_other_is_used(both_keys):
    with pytest.raises(Misuse, match=r"Add \[models\.critic\]"):
        agents.team(Settings(models={"reviewer": LOCAL}))
    with pytest.raises(Misuse, match=r"Add \[models\.reviewer\]"):
        agents.team(Settings(models={"critic": LOCAL}))
    alone = Settings(allow_same_family=True, models={"reviewer": LOCAL})
    assert agents.team(alone).critic.model.name == "qwen3"
    assert agents.triage(alone) is None


@pytest.mark.parametrize(
    "second",
    [
        LOCAL | {"model": "anthropic/claude-sonnet-5.6"},
        LOCAL | {"model": "claude-sonnet-5-6", "family": "another"},
        LOCAL | {"model": "our-deployment", "family": "Anthropic"},
        {"provider": "copilot", "model": "claude-opus-5.5"},
    ],
)
def test_the_same_family_is_refused_however_it_is_reached(second):
    models = {"reviewer": {"provider": "claude-code", "model": "opus"}, "critic": second}
    with pytest.raises(Misuse, match="both of the claude family"):
        agents.team(Settings(models=models))
    assert agents.team(Settings(models=models, allow_same_family=True)).same_family


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("global.anthropic.claude-opus-5-6", "claude"),
        ("claude-opus-4-5@20251101", "claude"),
        ("openai/gpt-oss-120b", "gpt"),
        ("openai/claude-fable-5-2", "claude"),
        ("o3-mini", "gpt"),
        ("us.meta.llama4-maverick-17b-instruct-v1:0", "llama"),
        ("/opt/llama.cpp/models/Qwen3-32B-Q4_K_M.gguf", "qwen"),
        ("TheBloke/Mistral-7B-GPTQ", "mistral"),
        ("DeepSeek-R1-Distill-Llama-70B", "deepseek"),
        ("gemma3:27b", "gemini"),
        ("ollama-dolphin-GPTQ", None),
        ("auto", None),
    ],
)
def test_the_family_comes_from_the_id(model, family):
    assert family_of(model) == family


def test_an_id_that_does_not_tell_needs_a_family():
    models = {"reviewer": LOCAL, "critic": LOCAL | {"model": "smol"}}
    with pytest.raises(Misuse, match=r"Set models\.critic\.family"):
        agents.team(Settings(models=models))
    models["critic"]["family"] = "Smol"
    assert agents.team(Settings(models=models)).critic.model.family == "smol"


@pytest.mark.parametrize(("key", "told"), [("", "is not set"), ("sk-“abc”", "no key has"), ("a\nb", "no key has")])
def test_a_key_that_is_missing_or_mangled(monkeypatch, key, told):
    monkeypatch.setenv("OUR_KEY", key)
    with pytest.raises(Misuse, match=f"OUR_KEY.*{told}"):
        agents.triage(Settings(models={"triage": LOCAL | {"key_env": "OUR_KEY"}}))


def test_another_server_gets_nothing_of_the_openai_account(server, both_keys, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "dummy-organization")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer dummy-header\nX-Gateway-Key: dummy-too")
    critic(server).run(a_task())
    assert "dummy" not in str(server.requests[0].headers)
    critic(server, key_env="OPENAI_API_KEY").run(a_task())
    assert server.requests[1].headers["authorization"] == "Bearer dummy-openai-key"


@pytest.mark.parametrize(
    ("lines", "told"),
    [
        ("", "needs a base_url"),
        ('base_url = "localhost:8080"', "whole address"),
        ('base_url = "http://me:s3cret@host/v1"', "leave keys"),
        ('base_url = "http://host:s3cret/v1"', "port"),
        ('base_url = "http://host"\nkey_env = "sk-s3cret"', "name of a variable"),
        ('base_url = "http://host"\ntimeout = "0s"', "timeout"),
        ('base_url = "http://host"\nprice = {input = 1, ouput = 2}', "Did you mean output"),
        ('base_url = "http://host"\nprice = {input = nan, output = 2}', "price.input"),
    ],
)
def test_wrong_settings_are_named_without_their_values(lines, told):
    with pytest.raises(Misuse, match=told) as misuse:
        config.parse(f'[models.critic]\nprovider = "OpenAI-Compatible"\nmodel = "qwen3"\n{lines}', Path("config.toml"))
    assert "s3cret" not in str(misuse.value)


def test_many_teams_share_one_connection(server, provider):
    for _ in range(5):
        critic(server, provider).run(a_task())
    assert len(server.connections) == 1


def test_a_body_that_stays_open_after_its_last_event_holds_nothing_up(server, monkeypatch):
    monkeypatch.setattr(http, "_SECONDS_FOR_END", 0.01)
    call = {"id": "1", "function": {"name": "submit_review", "arguments": '{"purpose": "Done.", "findings": []}'}}
    event = json.dumps({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})
    body = f"data: {event}\n\ndata: [DONE]\n\n"
    server.script = lambda request: Raw(body, content_type="text/event-stream", endless=True)
    assert critic(server).run(a_task()).answer.purpose == "Done."


def test_choosing_models_imports_no_sdk(both_keys):
    code = "import sys; from reviewd import agents, config; agents.team(config.Settings()); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "reviewd.agents.api.loop" in loaded
    assert not {"anthropic", "openai", "httpx2", "genai_prices"} & set(loaded)
