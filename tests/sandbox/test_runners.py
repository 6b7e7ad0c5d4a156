import json

import pytest
from pydantic import ValidationError

from reviewd import config
from reviewd.cli.sandbox_guide import offer
from reviewd.config import Settings
from reviewd.config.sandbox import SandboxSettings
from reviewd.config.sources import Source
from reviewd.config.writing import first_settings
from reviewd.git.command import Git
from reviewd.git.tree import Tree
from reviewd.sandbox.proposing import propose
from reviewd.sandbox.reports import parse
from reviewd.sandbox.runners.registry import runner_for
from reviewd.sandbox.runners.runner import CaseId, Selection


def cases(text):
    return [(case.group, case.name, case.outcome, case.by_assertion) for case in parse({"a": text.encode()}).cases]


def tree_of(repo, files):
    return Tree(Git(repo.path), repo.commit(files))


def test_go_reports_subtests_panics_and_packages_that_do_not_build():
    events = [
        {"Package": "a", "Test": "TestTable/one", "Action": "fail"},
        {"Package": "a", "Test": "TestTable/two", "Action": "pass"},
        {"Package": "a", "Test": "TestTable", "Action": "fail"},
        {"Package": "a", "Test": "TestPanic", "Action": "output", "Output": "panic: nil map"},
        {"Package": "a", "Test": "TestPanic", "Action": "fail"},
        {"Package": "a", "Action": "fail"},
        {"ImportPath": "b [b.test]", "Action": "build-output", "Output": "undefined: X"},
        {"Package": "b", "Action": "fail"},
    ]
    assert cases("\n".join(map(json.dumps, events))) == [
        ("a", "TestTable/one", "failed", True),
        ("a", "TestTable/two", "passed", False),
        ("a", "TestPanic", "failed", False),
        ("b", "", "error", False),
    ]


def test_jest_tells_an_assertion_from_an_exception():
    def failed(title, message):
        return {"ancestorTitles": ["cart"], "title": title, "status": "failed", "failureMessages": [message]}

    tests = [failed("sums", "Error: \x1b[2mexpect(received).toBe(expected)"), failed("loads", "TypeError: no")]
    files = [
        {"name": "a.test.js", "status": "failed", "assertionResults": tests},
        {"name": "b.test.js", "status": "failed", "assertionResults": [], "message": "Cannot find module"},
    ]
    assert cases(json.dumps({"testResults": files})) == [
        ("a.test.js", "cart > sums", "failed", True),
        ("a.test.js", "cart > loads", "failed", False),
        ("b.test.js", "", "error", False),
    ]


def test_a_line_that_any_block_or_process_ran_counts_as_run():
    profile = b"mode: set\na.go:1.5,2.9 1 1\na.go:2.9,3.2 1 0\n"
    files = {"go": profile, "1": b"SF:a.py\nDA:1,1\nDA:2,0\n", "2": b"SF:a.py\nDA:1,0\nDA:2,0\n"}
    assert parse(files).lines == {"a.go": {1: True, 2: True, 3: False}, "a.py": {1: True, 2: False}}


@pytest.mark.parametrize(
    "text",
    ["<testsuite><testcase", '<!DOCTYPE a [<!ENTITY b "c">]><testcase name="&b;"/>', '{"testResults": 1}', "{}", "\0"],
)
def test_a_malformed_report_gives_no_result(text):
    assert cases(text) == []


@pytest.mark.parametrize(
    ("line", "runner", "expected"),
    [
        ("uv run pytest -q tests/", "pytest", "uv run pytest -q --rootdir"),
        ("PYTHONPATH=lib pytest --ignore tests", "pytest", 'PYTHONPATH="$PYTHONPATH":lib pytest --ignore tests --'),
        ("npm test", "Vitest", "npm test -- --run"),
        ("npx jest", "Jest", "npx jest --json"),
        ("go test -race ./...", "go test", "go test -race  -json"),
        ("pytest && make more", "the test command", "\npytest && make more"),
    ],
)
def test_the_runner_is_told_from_the_test_line(repo, line, runner, expected):
    tree = tree_of(repo, {"package.json": '{"scripts": {"test": "tsc && vitest"}}', "tests/test_a.py": ""})
    found = runner_for(line, tree, "/sandbox/repo")
    assert found.name == runner
    assert expected in found.command(Selection(["tests/test_a.py"]))


def test_a_tests_name_stays_one_argument(repo):
    runner = runner_for("pytest", tree_of(repo, {}), "/sandbox/repo")
    assert runner.command(Selection(only=CaseId("-p.py", "test[$(id) a]"))).endswith(" './-p.py::test[$(id) a]'")


@pytest.mark.parametrize(
    ("files", "test", "prepare"),
    [
        ({"pyproject.toml": "", "uv.lock": "", "tests/test_a.py": ""}, "python -m pytest", "uv sync --frozen"),
        ({"package.json": '{"devDependencies": {"jest": "1"}}', "package-lock.json": ""}, "jest", "npm ci"),
        ({"go.mod": "module a"}, "go test ./...", "go mod download"),
    ],
)
def test_commands_are_proposed_from_the_files(repo, files, test, prepare):
    proposal = propose("~/shop", tree_of(repo, files))
    assert (proposal.test, proposal.prepare) == (test, prepare)


def test_a_size_needs_its_unit():
    assert SandboxSettings(repo="a/b", memory="512 mb").memory == 512_000_000
    with pytest.raises(ValidationError, match="with its unit"):
        SandboxSettings(repo="a/b", memory=512)


@pytest.mark.parametrize("answer", [True, False])
def test_init_writes_the_table_only_if_the_person_accepts_it(repo, home, answer):
    repo.commit({"go.mod": "module a"})
    accepted = offer([Source(forge="local", path=str(repo.path))], lambda question, default: answer)
    written = config.parse(first_settings(Settings(sandbox=accepted), []), home.settings)
    assert [table.test for table in written.sandbox] == (["go test ./..."] if answer else [])
