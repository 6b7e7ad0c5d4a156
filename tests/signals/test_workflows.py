import sysconfig

import pytest

from reviewd.signals import SignalName, audit

CI = ".github/workflows/ci.yml"
SHA = "8f4b7f84864484a7bf31766abe9204da3cbe65b3"
BASE = """\
on:
  push:
    branches: [main, next]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: make test
  deploy:
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - run: make deploy
        continue-on-error: true
        env:
          KEY: ${{ secrets.DEPLOY_KEY }}
"""
TEST = "      - run: make test\n"
INJECTION = '      - run: echo "${{ github.event.head_commit.message }}"'


@pytest.fixture
def edit(scan):
    def run(old, new, base=BASE):
        assert old in base
        return [(each.check, each.line, each.message) for each in scan({CI: base}, {CI: base.replace(old, new, 1)})]

    return run


@pytest.mark.parametrize(
    ("old", "new", "check", "line", "words"),
    [
        (TEST, TEST + "      - uses: acme/lint@v1\n", SignalName.UNPINNED_ACTION, 12, "acme/lint@v1"),
        (TEST, TEST + "      - {uses: 'acme/lint@8f4b7f8'}\n", SignalName.UNPINNED_ACTION, 12, "acme/lint@8f4b7f8"),
        ("checkout@v4", "checkout@main", SignalName.UNPINNED_ACTION, 10, "actions/checkout@main"),
        (
            "make test",
            "|\n          a\n          b ${{ secrets['npm'] }}",
            SignalName.WORKFLOW_SECRET,
            13,
            "secrets.NPM",
        ),
        ("make test", "make ${{ secrets.DEPLOY_KEY }}", SignalName.WORKFLOW_SECRET, 11, "job test now gets"),
        ("make test", "make ${{ toJSON(secrets) }}", SignalName.WORKFLOW_SECRET, 11, "every secret"),
        ("contents: read", "contents: write", SignalName.WIDER_PERMISSIONS, 5, "write access to contents"),
        ("\n  contents: read", " write-all", SignalName.WIDER_PERMISSIONS, 4, "write access to every scope"),
        ("permissions:\n  contents: read\n", "", SignalName.WIDER_PERMISSIONS, None, "no longer limits"),
        ("  push:", "  pull_request:\n  push:", SignalName.CHANGED_TRIGGERS, 2, "Now runs on pull_request"),
        ("[main, next]", "[main]", SignalName.CHANGED_TRIGGERS, 2, "(branches main, next) to (branches main)"),
        (TEST, TEST + "        continue-on-error: true\n", SignalName.ALLOWED_TO_FAIL, 12, "continue-on-error"),
        (TEST, TEST + "        if: ${{ false }}\n", SignalName.ALLOWED_TO_FAIL, 12, "if: false"),
        ("make test", "make test || true", SignalName.ALLOWED_TO_FAIL, 11, "make test || true"),
        (TEST, f"{TEST}{INJECTION}\n", SignalName.WORKFLOW_AUDIT, 12, "template-injection"),
    ],
)
def test_what_a_change_introduces_is_raised_on_its_line(edit, old, new, check, line, words):
    [signal] = edit(old, new)
    assert signal[:2] == (check, line)
    assert words in signal[2]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("checkout@v4", "checkout@v5.1"),
        (TEST, f"{TEST}      - uses: acme/lint@{SHA}\n      - uses: ./tools\n        continue-on-error: false\n"),
        (" [main, next]", "\n      - next\n      - 'main'"),
        ("  deploy:", "  release:"),
        ("\n  contents: read", " {}"),
        ("make test", "cat secrets.txt ${{ secrets.GITHUB_TOKEN }} # ${{ secrets.NPM }}"),
    ],
)
def test_bumps_layout_renames_and_narrowing_raise_nothing(edit, old, new):
    assert edit(old, new) == []


def test_a_flaw_that_was_there_is_not_raised_when_its_line_moves(edit):
    assert edit("on:", "# The build.\non:", base=BASE.replace(TEST, INJECTION + "\n")) == []


def test_the_change_cannot_configure_zizmor_or_tell_it_to_look_away(scan):
    flawed = BASE.replace(TEST, INJECTION + " # zizmor: ignore[template-injection]\n")
    rules = "rules:\n  template-injection:\n    disable: true\n"
    raised = scan({CI: BASE}, {CI: flawed, ".github/zizmor.yml": rules})
    assert [(each.check, each.risky) for each in raised] == [
        (SignalName.WORKFLOW_AUDIT, True),
        (SignalName.REVIEW_RULES, True),
    ]


def test_a_windows_editor_changes_nothing(scan):
    assert scan({CI: BASE}, {CI: b"\xef\xbb\xbf" + BASE.replace("\n", "\r\n").encode()}) == []


def test_moving_a_workflow_switches_it_off_or_on(scan):
    [off] = scan({CI: BASE}, {CI: None, CI + ".off": BASE})
    assert off.message == "No longer runs on push."
    assert {each.check for each in scan({}, {CI + ".off": None, ".gitea/workflows/ci.yaml": BASE})} == {
        SignalName.CHANGED_TRIGGERS,
        SignalName.UNPINNED_ACTION,
        SignalName.ALLOWED_TO_FAIL,
        SignalName.WORKFLOW_SECRET,
        SignalName.WIDER_PERMISSIONS,
    }


def test_composite_actions_and_other_pipelines_are_read(scan):
    action = "name: a\ndescription: b\nruns:\n  using: composite\n  steps:\n    - uses: acme/lint@v1\n"
    job = "test:\n  script: make\n"
    raised = scan({".gitlab-ci.yml": job}, {".gitlab-ci.yml": job + "  allow_failure: true\n", "a/action.yml": action})
    assert [(each.check, each.line) for each in raised] == [
        (SignalName.ALLOWED_TO_FAIL, 3),
        (SignalName.UNPINNED_ACTION, 6),
    ]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        ("on: [push", "not valid YAML"),
        (b"on: caf\xe9\n", "not valid YAML"),
        ("on: &a [*a]", "aliases expand too far"),
        ("jobs: {" + "".join(f"a{number}: 1," for number in range(501)) + "}", "more than 500 jobs"),
        ("on:\n" + "- " * 2000, "nested too deeply"),
        ("# padding\n" * 30_000, "larger than 256 KiB"),
        (b"on: push\0", "binary"),
        ("name: nothing else\n", "does not fit the schema"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_workflow_that_cannot_be_checked_says_so(scan, content, why):
    [signal] = scan({}, {CI: content})
    assert (signal.check, signal.risky) == (SignalName.NOT_CHECKED, True)
    assert why in signal.message


@pytest.mark.parametrize(
    ("script", "why"),
    [("exit 101", "exited with 101"), ("echo hello", "not JSON"), ("exec /bin/sleep 60", "no answer within")],
)
def test_a_failure_of_zizmor_is_a_signal_and_the_other_checks_go_on(edit, tmp_path, monkeypatch, script, why):
    (tmp_path / "zizmor").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "zizmor").chmod(0o755)
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(tmp_path))
    if "sleep" in script:
        monkeypatch.setattr(audit, "DEADLINE", 0.1)
    wider, failed = edit("contents: read", "contents: write")
    assert (wider[0], failed[0]) == (SignalName.WIDER_PERMISSIONS, SignalName.NOT_CHECKED)
    assert why in failed[2]
