"""The flags that keep an agent CLI from running a change's hooks or reading outside its export.

They are spelt out here, and not taken from the source, so that removing one fails.
"""

import shlex

import pytest

from tests.agents.fake_clis import ClaudeCode, Codex, Copilot
from tests.agents.tasks import a_task

SAFEGUARDS = {
    ClaudeCode: """
        --safe-mode
        --restricted
        --setting-sources ''
        --strict-mcp-config
        --disable-slash-commands
        --tools Read,Grep,Glob
        --permission-mode dontAsk
        --permission-prompts none
    """,
    Codex: """
        --strict-config
        --ignore-user-config
        --ignore-rules
        --config 'approval_policy="never"'
        --config 'default_permissions="review"'
        --config project_doc_max_bytes=0
        --config skills.include_instructions=false
        --config 'web_search="disabled"'
        --config agents.enabled=false
        --config 'shell_environment_policy.inherit="core"'
        --disable hooks
        --disable plugins
        --disable apps
        --disable view_image
        --disable image_generation
        --disable browser_use
        --disable computer_use
        --disable shell_snapshot
        --disable unbounded_connection_retries
    """,
    Copilot: """
        --no-auto-update
        --no-custom-instructions
        --disable-builtin-mcps
        --no-remote-export
        --available-tools=view,grep,rg,glob
        --deny-tool=shell
        --deny-tool=write
        --deny-tool=url
        --disallow-temp-dir
        --no-ask-user
    """,
}


@pytest.mark.parametrize("fake", SAFEGUARDS)
def test_a_first_run_and_a_resumed_one_get_exactly_these_safeguards(programs, fake):
    cli = fake(programs)
    stored = cli.agent().run(a_task()).conversation
    cli.agent().run(a_task(resume=stored))
    expected = shlex.split(SAFEGUARDS[fake])
    assert list(cli.real.safeguards) == expected
    assert ["\0".join(expected) in "\0".join(run.arguments) for run in cli.runs] == [True, True]


def test_codex_may_read_only_the_export_and_itself(programs):
    cli = Codex(programs)
    cli.agent().run(a_task())
    (run,) = cli.runs
    code = run.folder.removesuffix("empty") + "code"
    assert f'permissions.review.filesystem={{":minimal"="read","{code}"="read","{cli.path}"="read"}}' in run.arguments


@pytest.mark.parametrize(
    ("switch", "variable"),
    [
        ("CLAUDE_CODE_USE_BEDROCK", "AWS_SECRET_ACCESS_KEY"),
        ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("CLAUDE_CODE_USE_FOUNDRY", "AZURE_CLIENT_SECRET"),
    ],
)
def test_claude_code_gets_the_variables_of_the_cloud_that_it_uses_and_of_no_other(
    programs, monkeypatch, switch, variable
):
    cli = ClaudeCode(programs)
    cli.says("login", "Not logged in")
    for name in ("AWS_SECRET_ACCESS_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CLIENT_SECRET"):
        monkeypatch.setenv(name, "dummy")
    cli.agent().run(a_task())
    monkeypatch.setenv(switch, "1")
    cli.agent().probe().require()
    cli.agent().run(a_task())
    passed = [[name for name, value in run.environment.items() if value == "dummy"] for run in cli.runs]
    assert passed == [[], [variable]]
    assert cli.runs[1].environment[switch] == "1"


def test_a_program_is_told_to_reach_this_machine_without_the_proxy(programs, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", ".corp.test")
    cli = Codex(programs)
    cli.agent().run(a_task())
    assert cli.runs[0].environment["NO_PROXY"] == ".corp.test,localhost,127.0.0.1,::1"
