"""What real providers do that a first sketch of them does not: long silences, errors in streams, refusals, caches."""

import errno
import json
import socket

import httpx2
import pytest

from reviewd import agents
from reviewd.agents.api import errors, http
from reviewd.agents.endpoint import ModelEndpoint
from reviewd.agents.interface import RetryPolicy
from reviewd.config import Settings
from reviewd.errors import Cause, Failure, Pause
from tests.agents.tasks import ANSWER, Purse, a_task, critic, model_named
from tests.standins.models import (
    BAD_REQUEST,
    NO_RETENTION,
    OVERLOADED,
    Call,
    Error,
    ErrorInside,
    Prose,
    Raw,
    Refusal,
    Submit,
    Think,
    in_turn,
)

READ = Call("read", path="long.py")
FOUND = Submit(purpose="Rounds refunds.", findings=[{"title": "Off by one?"}])


def test_every_call_is_streamed_on_a_connection_with_keepalive(server, provider, monkeypatch):
    options = []

    def note_options(response):
        connection = response.extensions["network_stream"].get_extra_info("socket")
        idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
        is_on = connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        options.append((bool(is_on), connection.getsockopt(socket.IPPROTO_TCP, idle)))

    monkeypatch.setitem(http.shared_client().event_hooks, "response", [note_options])
    critic(server, provider).run(a_task())
    assert server.requests[0].body["stream"] is True
    assert options == [(True, 30)]


def test_a_connection_that_died_in_sleep_is_retried_and_not_called_slow(server):
    error = httpx2.ReadTimeout("timed out")
    error.__cause__ = TimeoutError(errno.ETIMEDOUT, "Connection timed out")
    endpoint = ModelEndpoint.of("critic", server.settings().critic, None)
    assert errors.connection_failure(endpoint, error).cause is Cause.NETWORK


@pytest.mark.parametrize("code", ["api_error", "timeout_error", "server_error", "overloaded_error"])
def test_an_error_inside_a_200_is_tried_again_and_booked(server, provider, code):
    server.script = in_turn(ErrorInside(code=code), FOUND)
    purse = Purse()
    result = critic(server, provider).run(a_task(prompt="word " * 4000, meter=purse))
    assert server.requests[0].body == server.requests[1].body
    assert result.usage == purse.spent
    assert purse.spent.input_tokens > 2 * 5000


@pytest.mark.parametrize("arguments", ['{"purpose": "x", "findings": [', '{"purpose": x}'])
def test_malformed_tool_json_in_a_stream_is_tried_again_and_booked_but_not_repaired(server, provider, arguments):
    broken = Call("submit_review")
    broken.arguments = arguments
    server.script = in_turn(Think(5000, broken), FOUND)
    result = critic(server, provider).run(a_task())
    assert result.answer.findings
    assert result.usage.output_tokens > 5000


def test_a_classifiers_refusal_gives_its_category_and_what_to_do(server, provider):
    server.script = lambda request: Refusal("Let me look at the caller.", "cyber")
    with pytest.raises(Failure, match=r"(cyber|content_filter).*Set models\.critic\.model to another") as failure:
        critic(server, provider).run(a_task())
    assert "Let me look" not in str(failure.value)
    assert (failure.value.cause, len(server.requests)) == (Cause.DECLINED, 1)


def test_missing_retention_pauses_everything_and_names_a_model_to_use(server):
    server.faults["claude-fable-5-2"] = NO_RETENTION
    agent = critic(server, "anthropic")
    with pytest.raises(Pause, match=r'30-day data retention.*models\.critic\.model.*"claude-opus-5-5"') as pause:
        agent.run(a_task())
    assert (pause.value.cause, len(server.requests)) == (Cause.NO_MODEL, 1)
    assert agent.probe().problem.cause is Cause.NO_MODEL


@pytest.mark.parametrize("way", ["openai-compatible", "anthropic"])
def test_claude_through_a_gateway_is_cached_and_priced(server, way):
    # The second turn has more blocks than Claude searches back through.
    server.script = in_turn(READ, [Call("read", path="cart.py")] * 15, FOUND)
    usage = model_named(server, "anthropic/claude-fable-5.2", way, price=None).run(a_task()).usage
    assert usage.cache_read_tokens > 3000
    assert usage.cache_read_tokens + usage.cache_write_tokens == usage.input_tokens
    assert usage.usd == pytest.approx(
        (usage.cache_read_tokens * 0.2 + usage.cache_write_tokens * 10 + usage.output_tokens * 40) / 1e6
    )


def test_the_caps_that_are_stated_are_those_that_apply(server):
    def caps(**options):
        return agents.describe_caps(Settings(models=server.settings(price=None, **options)))

    assert caps(reviewer="anthropic", critic="openai") == "$8 a review, $40 a day"
    assert caps().startswith("2,000,000 tokens a review, 20,000,000 a day, and none in dollars, for llama-critic and")
    assert caps(reviewer="anthropic").startswith("$8 a review, $40 a day; but 2,000,000 tokens a review")


def test_geminis_429_is_a_rate_limit_and_its_thinking_is_counted(server):
    retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "17s"}
    message = "You exceeded your current quota, please check your plan and billing details."
    body = [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": [retry]}}]
    server.script = in_turn(Raw(json.dumps(body), 429, retry_after=None), Think(3000, [READ, READ]), FOUND)
    waits = []
    retries = RetryPolicy([1], lambda seconds, pause: waits.append((seconds, pause.cause)))
    result = model_named(server, "gemini-3.1-pro-preview").run(a_task(retries=retries))
    assert waits == [(17, Cause.RATE_LIMITED)]
    assert len(server.requests[-1].results) == 2
    assert result.usage.output_tokens > 3000
    assert not server.rejections


def test_a_short_wait_that_the_server_names_does_not_use_up_the_retries(server):
    server.script = in_turn(Error(429, retry_after=1), Error(429, retry_after=1), Error(529, retry_after=None))
    waits = []
    critic(server).run(a_task(retries=RetryPolicy([0.5, 8, 30], lambda seconds, pause: waits.append(seconds))))
    assert waits == [1, 8, 30]


def test_a_task_goes_on_from_its_last_turn(server, provider):
    saved = []
    server.script = in_turn(READ, READ, *[OVERLOADED] * 3)
    with pytest.raises(Pause):
        critic(server, provider).run(a_task(save_progress=saved.append))
    critic(server, provider).run(a_task(progress=saved[-1]))
    assert len(server.requests) == 6
    assert server.requests[5].body == server.requests[2].body
    assert not server.rejections


def test_saved_turns_that_the_provider_refuses_are_given_up(server):
    saved = []
    server.script = in_turn(READ, *[OVERLOADED] * 3, BAD_REQUEST)
    with pytest.raises(Pause):
        critic(server).run(a_task(save_progress=saved.append))
    with pytest.raises(Failure, match="refused the request"):
        critic(server).run(a_task(progress=saved[-1], save_progress=saved.append))
    assert saved[-1] is None


def test_a_whole_array_inside_a_string_is_taken_but_not_half_of_one(server, provider):
    whole = json.dumps([{"title": "Off by one?"}])
    server.script = in_turn(Submit(purpose="x", findings=whole[:-1]), Submit(purpose="x", findings=whole))
    assert critic(server, provider).run(a_task()).answer.findings[0].title == "Off by one?"
    assert len(server.requests) == 2


def test_a_server_that_refuses_a_user_turn_after_a_tool_result_can_resume_and_end(server):
    server.script = lambda request: None if "no room" in request.prompt or "Why?" in request.prompt else READ
    first = model_named(server, "mistral-large", context_tokens=16_000).run(a_task())
    model_named(server, "mistral-large").run(a_task(prompt="Why?", submit=ANSWER, resume=first.conversation))
    assert first.cut_short
    assert not server.rejections


@pytest.mark.parametrize(
    "reply",
    [
        Error(500, "tools param requires --jinja flag"),
        Error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        Error(400, "library/gemma3:27b does not support tools"),
        Prose('<tool_call>{"name": "read", "arguments": {"path": "cart.py"}}</tool_call>'),
    ],
)
def test_a_local_server_without_tool_calls_is_told_what_to_switch_on(server, reply):
    server.script = lambda request: reply
    with pytest.raises(Failure, match=r"server.*--jinja.*--tool-call-parser") as failure:
        critic(server).run(a_task())
    assert "stronger model" not in str(failure.value)
