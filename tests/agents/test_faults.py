import json
import socket
from datetime import date, timedelta

import httpx2
import pytest

from reviewd import agents
from reviewd.agents.api.errors import ErrorResponse
from reviewd.agents.faults import classify
from reviewd.agents.interface import RetryPolicy
from reviewd.config import Settings
from reviewd.errors import Cause, Failure, Pause
from tests.agents.tasks import Purse, a_task, critic
from tests.standins.models import (
    BAD_KEY,
    BAD_REQUEST,
    NO_CREDIT,
    OVERLOADED,
    RATE_LIMITED,
    RETIRED,
    TOO_LONG,
    BrokenOff,
    Error,
    ErrorInside,
    Hang,
    Raw,
    in_turn,
)

PAUSES = {
    "retired": (RETIRED, Cause.MODEL_RETIRED, 1),
    "bad key": (BAD_KEY, Cause.BAD_KEY, 1),
    "no credit": (NO_CREDIT, Cause.NO_CREDIT, 1),
    "payment": (Error(402), Cause.NO_CREDIT, 1),
    "rate limit": (RATE_LIMITED, Cause.RATE_LIMITED, 3),
    "overload": (OVERLOADED, Cause.PROVIDER_DOWN, 3),
    "a proxy's page": (Raw("<h1>Bad Gateway</h1>", 502, "text/html"), Cause.PROVIDER_DOWN, 3),
}

FAILURES = {
    "400": (BAD_REQUEST, Cause.REQUEST_REFUSED),
    "inside a 200": (ErrorInside("No such field.", "invalid_request_error"), Cause.REQUEST_REFUSED),
    "too long": (TOO_LONG, Cause.TOO_LARGE),
    "a login page": (Raw("<html>Sign in</html>", content_type="text/html"), Cause.NO_ANSWER),
    "an empty object": (Raw("{}"), Cause.NO_ANSWER),
    "a list": (Raw("[1]"), Cause.NO_ANSWER),
    "half a character": (Raw('{"choices": [{"message": {"content": "\\ud83d"}}]}'), Cause.NO_ANSWER),
}


@pytest.mark.parametrize(("reply", "cause", "calls"), PAUSES.values(), ids=PAUSES)
def test_the_providers_faults_pause_and_cost_nothing(server, provider, reply, cause, calls):
    server.script = lambda request: reply
    agent, purse = critic(server, provider), Purse()
    with pytest.raises(Pause) as pause:
        agent.run(a_task(meter=purse))
    assert pause.value.cause is cause
    assert f"{agent.model.name} (models.critic.model)" in pause.value.message
    assert pause.value.fix
    assert (len(server.requests), purse.spent.tokens) == (calls, 0)


@pytest.mark.parametrize(("reply", "cause"), FAILURES.values(), ids=FAILURES)
def test_a_refused_request_or_a_senseless_reply_fails(server, provider, reply, cause):
    server.script = lambda request: reply
    with pytest.raises(Failure, match=r"models\.critic\.model") as failure:
        critic(server, provider).run(a_task())
    assert (type(failure.value), failure.value.cause) == (Failure, cause)


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (429, "insufficient_quota", Cause.NO_CREDIT),
        (429, "credit_balance_exhausted", Cause.NO_CREDIT),
        (429, "project_spend_limit_exceeded", Cause.NO_CREDIT),
        (429, "organization_usage_limit_exceeded", Cause.NO_CREDIT),
        (429, "rate_limit_error enforced_spend_limit_reached", Cause.NO_CREDIT),
        (400, "You have reached your specified API usage limits.", Cause.NO_CREDIT),
        (None, "Quota exceeded. Check your plan and billing details.", Cause.NO_CREDIT),
        (429, "slow_down", Cause.RATE_LIMITED),
        (None, "The 'gpt-5' model is not supported when using Codex with a ChatGPT account.", Cause.MODEL_RETIRED),
        (404, "model 'qwen3' not found", Cause.MODEL_RETIRED),
        (400, "request (9000 tokens) exceeds the available context size (8192 tokens)", Cause.TOO_LARGE),
        (200, "context_length_exceeded", Cause.TOO_LARGE),
        (413, "", Cause.TOO_LARGE),
        (429, "tokens rate_limit_exceeded Request too large for gpt-6.2-sol on tokens per min", Cause.TOO_LARGE),
        (400, "cyber_policy", Cause.DECLINED),
        (400, "The parameter effort is not supported by this model.", Cause.REQUEST_REFUSED),
        (500, "Failed to parse tool call arguments as JSON: the rate limit", Cause.NO_ANSWER),
    ],
)
def test_errors_as_providers_word_them(status, said, cause):
    assert classify(status, said) is cause


def test_an_anthropic_error_code_is_read(server):
    error = {"type": "rate_limit_error", "message": "No.", "details": {"error_code": "enforced_spend_limit_reached"}}
    server.script = lambda request: Raw(json.dumps({"type": "error", "error": error}), 429)
    with pytest.raises(Pause, match="no credit"):
        critic(server, "anthropic").run(a_task())


def test_a_brief_fault_does_not_lose_the_conversation(server, provider):
    server.script = in_turn(RATE_LIMITED, ErrorInside("Overloaded", "overloaded_error"))
    assert critic(server, provider).run(a_task()).answer.findings == []
    assert server.requests[0].body == server.requests[2].body


def test_a_stream_that_ends_early_is_not_an_answer(server, provider):
    server.script = in_turn(BrokenOff())
    critic(server, provider).run(a_task(retries=RetryPolicy([0])))
    assert server.requests[0].body == server.requests[1].body


def test_a_long_wait_is_left_to_the_queue(server, provider):
    server.script = lambda request: Error(429, retry_after=900)
    with pytest.raises(Pause) as pause:
        critic(server, provider).run(a_task())
    assert (pause.value.retry_after, len(server.requests)) == (timedelta(minutes=15), 1)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after": "-1"}, None),
    ],
)
def test_a_wait_is_read_as_the_sdks_read_it(headers, seconds):
    error = ErrorResponse.of(httpx2.Response(429, headers=headers), {})
    assert error.retry_after == (seconds and timedelta(seconds=seconds))


@pytest.mark.parametrize("reply", [Hang(), Raw("\n", endless=True)], ids=["silence", "keep-alives"])
def test_every_call_has_a_deadline(server, provider, reply):
    server.script = lambda request: reply
    purse = Purse()
    with pytest.raises(Pause, match=r"models\.critic\.timeout") as pause:
        critic(server, provider, timeout="0.2s").run(a_task(meter=purse))
    assert pause.value.cause is Cause.TIMEOUT
    assert purse.spent.usd > 0


def test_no_key_is_repeated(server, provider, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", "hunter2hunter2\r\n")
    server.script = lambda request: Error(401, f"Bad {request.headers['authorization'][7:]} or sk-ab***yz \x1b[2J")
    agent = critic(server, provider, key_env="GATEWAY_KEY")
    with pytest.raises(Pause, match=r"Bad \[key\] or \[key\] \[2J\. Put a valid key in GATEWAY_KEY"):
        agent.run(a_task())
    assert server.requests[0].headers["authorization"] == "Bearer hunter2hunter2"
    assert "hunter2" not in repr(vars(agent))


def test_a_prompt_that_the_server_silently_cut_is_not_reviewed(server):
    call = {"id": "1", "function": {"name": "submit_review", "arguments": '{"purpose": "", "findings": []}'}}
    cut = {"choices": [{"message": {"tool_calls": [call]}}], "usage": {"prompt_tokens": 2050}}
    server.script = lambda request: Raw(json.dumps(cut))
    assert critic(server).run(a_task(prompt="word " * 1500))
    with pytest.raises(Failure, match="kept only 2,050 tokens"):
        critic(server).run(a_task(prompt="word " * 5000))


def test_a_probe_confirms_a_listed_model_for_free(server, provider):
    status = critic(server, provider).probe()
    status.require()
    assert (status.confirmed, status.deprecated, status.setting) == (True, False, "models.critic.model")
    assert not server.requests


@pytest.mark.parametrize(
    ("provider", "entry", "retires", "usable"),
    [
        ("anthropic", {"lifecycle": "deprecated", "retires_at": "2026-04-01T00:00:00Z"}, date(2026, 4, 1), True),
        ("anthropic", {"lifecycle": "deprecated", "retires_at": "2026-02-01T00:00:00Z"}, date(2026, 2, 1), True),
        ("anthropic", {"lifecycle": "retired"}, None, False),
        ("anthropic", RETIRED, None, False),
        ("openai", {"shutdown_date": "2026-04-01"}, date(2026, 4, 1), True),
        ("openai", {"shutdown_date": "2026-02-01"}, date(2026, 2, 1), False),
        ("openai", RETIRED, None, False),
    ],
)
def test_a_probe_reads_the_lifecycle(server, clock, provider, entry, retires, usable):
    team = agents.team(Settings(models=server.settings(critic=provider)), clock)
    server.catalogue[team.critic.model.name] = entry
    status = team.critic.probe()
    assert (status.retires, status.deprecated, status.confirmed) == (retires, bool(retires), usable)
    if not usable:
        with pytest.raises(Pause, match=r"retired.*Set models\.critic\.model"):
            team.require()


@pytest.mark.parametrize(
    "entry",
    [
        Raw("Not Found", 404, "text/plain"),
        Raw('{"error": {"message": "File Not Found", "type": "not_found_error", "code": 404}}', 404),
        Raw('{"error": "model \'x\' not found"}', 404),
        Raw("<html></html>", content_type="text/html"),
        Raw('{"object": "list", "data": []}'),
        Error(401, "Missing scopes: api.model.read"),
        Error(403),
        Error(500),
    ],
)
def test_a_missing_catalogue_is_no_evidence(server, provider, entry):
    agent = critic(server, provider)
    server.catalogue[agent.model.name] = entry
    status = agent.probe()
    assert (status.problem, status.confirmed) == (None, False)


def test_a_probe_finds_a_bad_key(server, provider):
    server.key = "another"
    assert critic(server, provider).probe().problem.cause is Cause.BAD_KEY


def test_a_probe_finds_an_unreachable_server(server, provider):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        problem = critic(server, provider, base_url=url).probe().problem
    assert problem.cause is Cause.NETWORK
    assert url in problem.fix


def test_one_slots_fault_holds_back_the_others_until_it_ends(server, provider):
    settings = Settings(models=server.settings(critic=provider))
    name = settings.models.critic.model
    server.faults[name] = NO_CREDIT
    agents.team(settings).require()
    with pytest.raises(Pause):
        agents.team(settings).critic.run(a_task())
    with pytest.raises(Pause, match="no credit"):
        agents.team(settings).require()

    server.restore(name)
    agents.team(settings).require()
    agents.team(settings).require()
    assert [request.submit for request in server.requests] == ["submit_review", None, None]
    assert not server.rejections
