import json
from dataclasses import replace
from itertools import pairwise

import pytest

from reviewd import agents
from reviewd.agents.interface import CannotResume
from reviewd.agents.limits import MAX_TURNS
from reviewd.errors import Cancelled, Cause, Failure, Pause
from reviewd.records.usage import Conversation
from tests.agents.tasks import ANSWER, READ, REVIEW, Answer, Purse, a_task, critic
from tests.standins.models import BAD_REQUEST, TOO_LONG, Call, CutOff, Prose, Raw, Refusal, Submit, in_turn

FOUND = Submit(purpose="Rounds refunds.", findings=[{"title": "Off by one?"}])


def without_cache_marks(body):
    return json.loads(json.dumps(body).replace(', "cache_control": {"type": "ephemeral"}', ""))


def reads_until_told(path):
    return lambda request: FOUND if "no room to read" in request.prompt else Call("read", path=path)


def test_the_model_reads_and_then_submits(server, provider):
    calls = [Call("read", path=path) for path in ("cart.py", "gone.py", "empty.py")] + [Call("read"), Call("post")]
    server.script = in_turn(calls, FOUND)
    task = a_task()
    result = critic(server, provider).run(task)
    assert (result.answer.findings[0].title, result.answer.findings[0].line) == ("Off by one?", 1)
    assert server.requests[1].results == [
        "def total(): ...",
        "There is no file gone.py.",
        "(nothing)",
        "The arguments are not valid: path: Field required.",
        "`post` cannot be called now.",
    ]
    assert result.usage == task.meter.spent
    assert result.usage.usd > 0
    assert 0 < result.usage.cache_read_tokens < result.usage.input_tokens
    assert not result.cut_short


def test_each_request_extends_the_one_before_even_across_a_stored_resume(server, provider):
    server.script = in_turn(Call("read", path="cart.py"), Prose("Hm."), CutOff(), FOUND, Call("read", path="cart.py"))
    first = critic(server, provider).run(a_task())
    resume = Conversation.model_validate_json(first.conversation.model_dump_json())
    edited = {"system": "Edited since.", "tools": [replace(READ, description="Edited too.")]}
    second = critic(server, provider).run(a_task(prompt="Why?", submit=ANSWER, resume=resume, **edited))
    assert isinstance(second.answer, Answer)
    assert len(server.requests) == 6
    assert not server.rejections
    key = "input" if provider == "openai" else "messages"
    for before, after in pairwise(without_cache_marks(request.body) for request in server.requests):
        assert json.dumps(after[key]).startswith(json.dumps(before[key])[:-1])
        assert json.dumps(after | {key: []}) == json.dumps(before | {key: []})


def test_caching_is_asked_for_and_storage_declined(server):
    critic(server, "anthropic", effort="High").run(a_task())
    critic(server, "openai", effort="low").run(a_task())
    messages, responses = (request.body for request in server.requests)
    assert messages["messages"][-1]["content"][-1]["cache_control"] == messages["system"][0]["cache_control"]
    assert messages["output_config"] == {"effort": "high"}
    assert (responses["store"], responses["reasoning"]) == (False, {"effort": "low"})
    assert responses["prompt_cache_key"]


def test_tools_are_strict_but_not_for_claude_whose_grammar_they_would_outgrow(server):
    for provider, model in [("openai", "gpt-6.3-astra"), ("anthropic", "claude-opus-5-6")]:
        for way in (provider, "openai-compatible"):
            agents.connect("critic", server.settings(critic=way).critic.model_copy(update={"model": model})).run(
                a_task()
            )
    tools = [[tool.get("function", tool) for tool in request.body["tools"]] for request in server.requests]
    assert [{bool(tool.get("strict")) for tool in each} for each in tools] == [{True}, {True}, {False}, {False}]


USELESS = {
    "prose": (Prose("I could not read the diff, and saw no problems."), "called no tool"),
    "json in prose": (Prose('{"purpose": "x", "findings": []}'), "called no tool"),
    "silence": (Prose(""), "called no tool"),
    "invalid": (Submit(purpose="x", findings=[{"title": "t", "line": 0}]), "findings.0.line"),
    "cut off": (CutOff(), "cut off"),
    "cut off where it happens to parse": (CutOff('{"purpose": "x", "findings": []}'), "cut off"),
    "a later task's ending": (Call("submit_answer", text="Fine."), "cannot be called now"),
    "two submissions": ([Call("submit_review", purpose="x", findings=[])] * 2, "several submissions"),
}


@pytest.mark.parametrize(("reply", "told"), USELESS.values(), ids=USELESS)
def test_a_useless_reply_may_be_mended_but_not_for_ever(server, provider, reply, told):
    server.script = in_turn(reply, FOUND)
    assert critic(server, provider).run(a_task()).answer.findings
    assert told in server.requests[1].transcript[-1].text

    server.script = lambda request: reply
    with pytest.raises(Failure, match=told) as failure:
        critic(server, provider).run(a_task())
    assert failure.value.cause is Cause.NO_ANSWER
    assert len(server.requests) == 2 + 3


def test_arguments_that_are_not_json_are_never_sent_back(server, provider):
    broken = Call("read")
    broken.arguments = '{"path": "cart'
    server.script = in_turn(broken, FOUND)
    assert critic(server, provider).run(a_task()).answer.findings
    assert "call" not in [turn.role for turn in server.requests[1].transcript]


def test_a_refusal_is_a_failure(server, provider):
    server.script = in_turn(Refusal())
    with pytest.raises(Failure, match=r"cannot help|no category") as failure:
        critic(server, provider).run(a_task())
    assert failure.value.cause is Cause.DECLINED


def test_endless_reading_ends_within_the_budget(server, provider):
    server.script = reads_until_told("long.py")
    purse = Purse(usd=0.5)
    result = critic(server, provider).run(a_task(meter=purse))
    assert result.cut_short
    assert result.answer.findings
    assert 0.15 < purse.spent.usd <= 0.5


def test_without_a_price_the_cap_is_in_tokens(server):
    server.script = reads_until_told("long.py")
    purse = Purse(tokens=100_000)
    result = critic(server, price=None).run(a_task(meter=purse))
    assert result.cut_short
    assert result.usage.usd is None
    assert 30_000 < purse.spent.tokens <= 100_000


def test_endless_reading_ends_within_the_context(server):
    server.script = reads_until_told("long.py")
    assert critic(server, context_tokens=16_000).run(a_task()).cut_short
    assert all(len(request.text) / 4 + request.body["max_tokens"] <= 16_000 for request in server.requests)


def test_one_greedy_turn_cannot_spend_the_room_for_the_submission(server):
    server.script = in_turn([Call("read", path="long.py")] * 30, FOUND)
    assert critic(server, context_tokens=16_000).run(a_task()).cut_short
    outputs = [turn.text for turn in server.requests[1].transcript if turn.role == "tool"]
    assert outputs[0].startswith("x = 1")
    assert outputs[-1].startswith("Not shown")


def test_endless_reading_ends_even_when_it_is_free(server):
    server.script = reads_until_told("empty.py")
    assert critic(server, price={"input": 0, "output": 0}).run(a_task()).cut_short
    assert len(server.requests) == MAX_TURNS + 1


def test_a_model_that_ignores_the_last_turn_fails(server):
    server.script = lambda request: Call("read", path="long.py")
    with pytest.raises(Failure, match="cannot be called now"):
        critic(server, context_tokens=16_000).run(a_task())


def test_a_context_smaller_than_the_settings_say_still_gets_its_submission(server, provider):
    server.script = in_turn(Call("read", path="long.py"), TOO_LONG, FOUND)
    assert critic(server, provider).run(a_task()).cut_short
    assert "x = 1" not in server.requests[-1].text


@pytest.mark.parametrize(
    ("settings", "purse", "fix"),
    [
        ({}, Purse(usd=0.01), "budget.per_review"),
        ({"price": None}, Purse(tokens=500), "budget.tokens_per_review"),
        ({"context_tokens": 2000}, Purse(), "models.critic.context_tokens"),
    ],
)
def test_no_room_for_the_first_call_is_a_clear_failure(server, settings, purse, fix):
    with pytest.raises(Failure, match=fix) as failure:
        critic(server, **settings).run(a_task(prompt="word " * 2000, meter=purse))
    assert not isinstance(failure.value, Pause)
    assert not server.requests


def test_a_task_without_tools_needs_only_one_turn(server):
    assert not critic(server).run(a_task(tools=[], meter=Purse(usd=0.1))).cut_short


@pytest.mark.parametrize("stop", [Pause("Disk full.", cause=Cause.DISK_FULL), Cancelled()])
def test_what_stops_a_tool_stops_the_task(server, stop):
    def run(arguments):
        raise stop

    server.script = in_turn(Call("read", path="cart.py"))
    with pytest.raises(type(stop)):
        critic(server).run(a_task(tools=[replace(READ, run=run)]))


def test_conversations_that_cannot_be_resumed(server):
    stored = critic(server).run(a_task(prompt="word " * 4000, later=[])).conversation
    for agent, task, why in [
        (critic(server, "openai"), a_task(resume=stored), "was with llama-critic"),
        (critic(server, context_tokens=6000), a_task(resume=stored), "too long"),
        (critic(server), a_task(resume=stored, submit=ANSWER), "without this form"),
        (critic(server), a_task(resume=stored, submit=replace(REVIEW, answer=Answer)), "without this form"),
        (critic(server), a_task(resume=stored.but(state={})), "damaged"),
        (critic(server), a_task(resume=stored, meter=Purse(usd=0.01)), "budget"),
    ]:
        with pytest.raises(CannotResume, match=why):
            agent.run(task)
    assert len(server.requests) == 1


@pytest.mark.parametrize("refusal", [BAD_REQUEST, TOO_LONG])
def test_a_stored_conversation_that_the_provider_refuses(server, provider, refusal):
    stored = critic(server, provider).run(a_task()).conversation
    server.script = in_turn(refusal)
    with pytest.raises(CannotResume):
        critic(server, provider).run(a_task(resume=stored))


def test_stored_thinking_is_bound_to_its_system_prompt(server):
    stored = critic(server, "anthropic").run(a_task()).conversation
    with pytest.raises(CannotResume, match="bound to a different conversation"):
        critic(server, "anthropic").run(a_task(resume=stored.but(state=stored.state | {"system": "Another."})))


def test_a_lax_server_is_forgiven_and_still_metered(server):
    call = {"function": {"name": "read", "arguments": {"path": "cart.py"}}}
    lax = {"choices": [{"message": {"tool_calls": [call], "reasoning_content": "Let me see."}}]}
    server.script = lambda request: None if request.results else Raw(json.dumps(lax))
    result = critic(server).run(a_task())
    assert server.requests[1].results == ["def total(): ..."]
    assert server.requests[1].body["messages"][2]["reasoning_content"] == "Let me see."
    assert result.usage.input_tokens > len(server.requests[1].text) / 2
