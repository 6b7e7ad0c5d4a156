import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from reviewd import agents
from reviewd.agents.interface import CannotResume
from reviewd.errors import Cause, Failure, Pause
from reviewd.records.usage import Conversation
from tests.agents.fake_clis import ClaudeCode, Codex, Copilot
from tests.agents.tasks import ANSWER, Purse, a_task


@pytest.fixture(params=[ClaudeCode, Codex, Copilot])
def cli(request, programs):
    return request.param(programs)


def export(folder):
    for name in ("a cart.py", "long.py", "named.py"):
        (folder / name).write_text(f"first line of {name}\n\n    second line\n")


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_a_task_and_its_resume_both_get_every_safeguard(cli):
    cli.will(cli.answer(), cli.answer({"text": "Because."}, runs=2))
    first = cli.agent().run(a_task(export=export))
    stored = Conversation.model_validate_json(first.conversation.model_dump_json())
    second = cli.agent().run(a_task(prompt="Why?", submit=ANSWER, export=export, resume=stored))
    assert (first.answer.purpose, second.answer.text) == ("Rounds.", "Because.")
    assert first.usage.tokens == second.usage.tokens == 1100
    assert second.usage.usd == pytest.approx(None if cli.provider == "copilot" else 0.012)
    for run in cli.runs:
        assert "\0".join(cli.real.safeguards) in "\0".join(run.arguments)
        assert bool(run.files) == (cli.provider != "codex")
        assert not Path(run.folder).exists()
        assert not any("You review code" in word or "Why?" in word for word in run.arguments)
    assert ("You review code" in cli.runs[0].prompt) == (cli.provider != "claude-code")
    assert "You review code" not in cli.runs[1].prompt
    assert stored.state["session"] in " ".join(cli.runs[1].arguments)


def test_it_gets_its_own_login_and_no_other_token(cli, monkeypatch, home):
    own = {"claude-code": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY", "copilot": "COPILOT_GITHUB_TOKEN"}
    others = ["GITHUB_TOKEN", "GH_TOKEN", "SHOP_WRITE_TOKEN", "SSH_AUTH_SOCK", "COPILOT_ALLOW_ALL", "COPILOT_HOME"]
    for name in [*own.values(), *others]:
        monkeypatch.setenv(name, "planted")
    monkeypatch.setenv("GATEWAY_KEY", "for-the-gateway")
    cli.agent().run(a_task())
    cli.agent(base_url="http://127.0.0.1:1/v1", key_env="GATEWAY_KEY").run(a_task())
    plain, gateway = cli.runs
    assert [name for name, value in plain.environment.items() if value == "planted"] == [own[cli.provider]]
    assert "planted" not in gateway.environment.values()
    assert "for-the-gateway" in gateway.environment.values()
    assert "for-the-gateway" not in " ".join(gateway.arguments)
    assert cli.provider != "copilot" or plain.environment["COPILOT_HOME"] == str(home.data / "copilot")


def test_only_what_was_shown_counts_as_read(cli):
    looks = [
        *cli.read("1", "a cart.py", "1\tfirst line of a cart.py"),
        *cli.read("2", "./a cart.py", "3\t    second line"),
        *cli.read("3", "long.py", "1\tfirst line of long.py"),
        *cli.read("4", "named.py", "Permission denied"),
        *cli.read("5", __file__, "import json"),
        *cli.read("6", "x" * 5000, ""),
    ]
    cli.will(looks + cli.answer())
    result = cli.agent().run(a_task(export=export))
    assert (result.read, result.read_in_part) == (["a cart.py"], ["long.py"])


def test_exit_0_without_a_valid_answer_is_mended_or_fails(cli):
    cli.will(cli.answer({"purpose": "No findings field."}), cli.answer(runs=2), cli.end("I saw no problems."))
    assert cli.agent().run(a_task()).usage.tokens == 2200
    assert "findings: Field required" in cli.runs[1].prompt
    with pytest.raises(Failure, match="gave no valid answer") as failure:
        cli.agent().run(a_task())
    assert (failure.value.cause, len(cli.runs)) == (Cause.NO_ANSWER, 2 + 3)


def test_a_remark_on_the_way_is_not_the_answer(programs):
    codex, copilot = Codex(programs), Copilot(programs)
    remarks = {codex: codex.answer(), copilot: copilot.answer()}
    remarks[codex][0]["item"]["phase"] = "commentary"
    remarks[copilot][0]["data"]["toolRequests"] = [{"name": "view"}]
    for cli, remark in remarks.items():
        cli.will(remark)
        with pytest.raises(Failure, match="No answer was given"):
            cli.agent().run(a_task())


def test_json_in_a_fence_is_taken_but_not_json_in_prose(programs):
    cli, answer = Copilot(programs), json.dumps({"purpose": "x", "findings": []})
    cli.will(cli.end(f"I could not read it, but here is the form: {answer}"), cli.end(f"```json\n{answer}\n```"))
    assert cli.agent().run(a_task()).answer.purpose == "x"
    assert len(cli.runs) == 2


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (404, "No such thing", Cause.MODEL_RETIRED),
        (401, "Bad key planted-token", Cause.BAD_KEY),
        (None, "Not logged in", Cause.BAD_KEY),
        (None, "You've hit your usage limit.", Cause.NO_CREDIT),
        (None, "error sending request", Cause.NETWORK),
        (400, "Bad request", Cause.REQUEST_REFUSED),
    ],
)
def test_its_errors_are_classified_and_remembered(cli, monkeypatch, status, said, cause):
    for name in ("CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "COPILOT_GITHUB_TOKEN"):
        monkeypatch.setenv(name, "planted-token")
    cli.will(cli.error(status, said))
    purse = Purse()
    with pytest.raises(Failure, match=r"models\.triage\.model") as failure:
        cli.agent().run(a_task(meter=purse))
    assert (failure.value.cause, purse.spent.tokens) == (cause, 0)
    assert "planted-token" not in str(failure.value)
    assert cause is not Cause.BAD_KEY or "login`" in failure.value.fix
    assert bool(cli.agent().probe().problem) == (cause is not Cause.REQUEST_REFUSED)
    cli.will(cli.end("OK."))
    assert not cli.agent().probe().problem


def test_conversations_that_cannot_be_resumed(cli):
    stored = cli.agent().run(a_task()).conversation
    cli.says("plan", json.dumps([["No conversation found with that session ID", 1]]))
    for state in (stored.state, {"session": "--last"}, {}, stored.state | {"tokens": 200_000}):
        with pytest.raises(CannotResume):
            cli.agent().run(a_task(resume=stored.but(state=state)))
    assert len(cli.runs) == 2


def test_a_resume_that_silently_starts_afresh_is_noticed(programs):
    cli = Codex(programs)
    stored = cli.agent().run(a_task()).conversation
    with pytest.raises(CannotResume, match="no longer has"):
        cli.agent().run(a_task(resume=stored.but(state={"session": str(uuid4())})))


def test_endless_reading_is_stopped_with_a_turn_kept_back(cli):
    endless = [step for call in range(60) for step in cli.read(str(call), "long.py", "x" * 9000)]
    cli.will([*endless, "hang"], cli.answer())
    purse = Purse(usd=1, tokens=200_000)
    result = cli.agent().run(a_task(export=export, meter=purse))
    assert result.cut_short
    assert "no room to read" in cli.runs[1].prompt
    assert result.conversation.state["session"] in " ".join(cli.runs[1].arguments)
    assert purse.spent == result.usage
    assert purse.spent.tokens > 30_000
    assert Purse(usd=1, tokens=200_000).affords(purse.spent)


def test_claude_code_is_also_told_its_budget(programs):
    cli = ClaudeCode(programs)
    stopped = cli.end("")[0] | {"subtype": "error_max_budget_usd", "is_error": True}
    cli.will([stopped, 1], cli.answer(runs=2))
    purse = Purse(usd=3)
    assert cli.agent().run(a_task(export=export, meter=purse)).cut_short
    told = float(cli.runs[0].arguments[cli.runs[0].arguments.index("--max-budget-usd") + 1])
    assert 2 < told == pytest.approx(purse.reserved[0].usd)


def test_no_budget_starts_nothing(cli):
    with pytest.raises(Failure, match=r"Raise budget\."):
        cli.agent().run(a_task(meter=Purse(usd=0.01, tokens=100)))
    assert not cli.runs


def test_claude_code_is_stopped_if_it_has_more_than_its_reading_tools(programs):
    cli = ClaudeCode(programs)
    cli.will([cli.start[0] | {"mcp_servers": [{"name": "deploy"}]}, "hang"])
    with pytest.raises(Failure, match="more than its reading tools: deploy"):
        cli.agent().run(a_task())
    assert has_ended(cli.runs[0].pids[0])


def test_a_time_out_kills_the_whole_group(programs):
    cli, purse = Codex(programs), Purse()
    cli.will(["fork", "hang"])
    with pytest.raises(Pause) as pause:
        cli.agent(timeout="3s").run(a_task(meter=purse))
    assert pause.value.cause is Cause.TIMEOUT
    assert purse.spent.usd > 0
    until(lambda: all(map(has_ended, cli.runs[0].pids)))


def test_a_child_left_behind_neither_holds_up_the_answer_nor_lives_on(programs):
    cli = Codex(programs)
    cli.will(["fork", *cli.answer()])
    assert cli.agent().run(a_task()).answer.purpose == "Rounds."
    until(lambda: all(map(has_ended, cli.runs[0].pids)))


def test_it_does_not_outlive_a_killed_reviewd(programs, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    cli = Codex(programs)
    cli.will(["fork", "hang"])
    code = (
        "from reviewd import agents, config; from tests.agents.tasks import a_task;"
        f"agents.triage(config.Settings(**{cli.settings().model_dump(mode='json', exclude_unset=True)})).run(a_task())"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[2]) as parent:
        until(lambda: cli.runs)
        parent.kill()
    until(lambda: all(map(has_ended, cli.runs[0].pids)))


def test_a_version_that_lacks_a_safeguard_is_never_run(cli):
    flag = cli.real.safeguards[0]
    cli.says("help", " ".join(cli.real.safeguards).replace(flag, f"{flag}-of-another-kind"))
    assert f"lacks {flag}," in cli.agent().probe().problem.message
    with pytest.raises(Pause, match="cannot be run safely"):
        cli.agent().run(a_task())
    assert not cli.runs


def test_a_version_that_does_not_know_a_setting_or_prints_strange_events(programs):
    cli = Codex(programs)
    cli.will(["Error: unknown configuration field `permissions` for -c/--config.", 1], [{"type": "turn.completed"}])
    with pytest.raises(Pause, match=r"`permissions`.*cannot be run safely"):
        cli.agent().run(a_task())
    with pytest.raises(Failure, match="form that reviewd does not know"):
        cli.agent().run(a_task())


@pytest.mark.parametrize(("fake", "said"), [(ClaudeCode, '{\n  "loggedIn": false'), (Codex, "Not logged in")])
def test_a_probe_finds_what_is_missing(programs, fake, said):
    cli = fake(programs)
    cli.agent().probe().require()
    cli.says("login", said)
    assert cli.agent().probe().problem.cause is Cause.BAD_KEY
    cli.path.write_text("#!/no/such/interpreter")
    assert "does not start" in cli.agent().probe().problem.message
    cli.path.unlink()
    assert "not on PATH" in cli.agent().probe().problem.message
    assert not cli.runs


def test_those_on_path_are_offered(programs):
    assert agents.installed_clis() == []
    ClaudeCode(programs), Copilot(programs)
    assert [offer.provider for offer in agents.installed_clis()] == ["claude-code", "copilot"]


def test_copilots_old_sessions_are_pruned(programs, home):
    old, new = (home.data / "copilot/session-state" / name / "events.jsonl" for name in ("old", "new"))
    for events in (old, new):
        events.parent.mkdir(parents=True)
        events.touch()
    os.utime(old, (0, 0))
    Copilot(programs).agent().run(a_task())
    assert (old.parent.exists(), new.exists()) == (False, True)


def test_an_interrupted_run_is_resumed_with_what_it_had_read(cli):
    saved = []
    first_turn = cli.read("1", "a cart.py", "first line of a cart.py\n    second line")
    cli.will([*first_turn, *cli.error(529, "Overloaded")], cli.answer())
    with pytest.raises(Pause):
        cli.agent().run(a_task(export=export, save_progress=saved.append))
    result = cli.agent().run(a_task(export=export, progress=saved[-1]))
    assert json.loads(saved[-1])["state"]["session"] in " ".join(cli.runs[1].arguments)
    assert "You were interrupted" in cli.runs[1].prompt
    assert "Review this." not in cli.runs[1].prompt
    assert result.read == ["a cart.py"]
