"""`reviewd up`: the first run, one daemon to a home, and stopping."""

import os
import pty
import subprocess
import sys

import httpx2
import pytest

from tests.acceptance.harness import RealDaemon, configure
from tests.inbox.support import PLAIN
from tests.standins.models import Hang
from tests.standins.workstation import local, open_branch
from tests.support import reviewd_process

pytestmark = pytest.mark.long


@pytest.fixture
def clone(repo):
    repo.commit({"README.md": "# Shop\n"})
    repo.commit({"merged.py": "x = 1\n"}, "Already merged")
    open_branch(repo, "fix")
    return repo


@pytest.fixture
def keys(models, monkeypatch):
    for name, value in models.environment().items():
        monkeypatch.setenv(name, value)


def test_with_nothing_set_up_it_shows_diagrams_and_reviews_once_there_is_a_model(home, clone, models):
    with RealDaemon(home, cwd=clone.path) as daemon:
        daemon.until(lambda: sum(bool(change_store.rounds()) for change_store in daemon.context.artifacts) == 2)
        daemon.until(lambda: daemon["fix"].fault)
        assert "ANTHROPIC_API_KEY" in daemon.rounds("fix")[0].gaps[0]
        assert "reviewd guidance edit direction" in daemon.output

        second = reviewd_process("up", "--no-open", cwd=clone.path)
        assert (second.returncode, f"already running (process {daemon.process.pid})" in second.stderr) == (1, True)
        assert reviewd_process("open").stdout == f"{daemon.link}\n"

        configure(home, models.toml())
        assert daemon.reviewed("fix").round == 1
    assert "not running" in reviewd_process("open").stderr


def test_a_browser_is_started_with_a_link_that_works_once(home, clone, tmp_path, monkeypatch):
    browser, opened = tmp_path / "browser", tmp_path / "browser.links"
    browser.write_text('#!/bin/sh\necho "$1" >> "$0.links"\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    with RealDaemon(home, cwd=clone.path, browse=True) as daemon:
        daemon.until(opened.exists)
        reviewd_process("open")
        links = opened.read_text().split()
        assert [httpx2.get(link, **PLAIN).status_code for link in links * 2] == [303, 303, 401, 401]
        assert daemon.link.partition("key=")[2] not in opened.read_text()


def test_without_a_terminal_it_shows_what_it_would_spend_and_sends_nothing(home, clone, models, keys):
    asked = reviewd_process("up", cwd=clone.path)
    assert (asked.returncode, "--yes" in asked.stderr, models.requests) == (2, True, [])
    assert all(text in asked.stdout for text in ("claude-", "gpt-", "shop: 1 open, 1 to be reviewed", "$40 a day"))
    assert "claude-fable-5-2 requires 30-day data retention" in asked.stdout


def test_a_no_at_the_terminal_sends_and_stores_nothing(home, clone, models, keys):
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    command = [sys.executable, "-m", "reviewd", "up", clone.path]
    done = subprocess.run(command, stdin=theirs, stderr=theirs, stdout=subprocess.DEVNULL, check=False)
    printed = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert (done.returncode, b"Go ahead?" in printed, models.requests) == (1, True, [])
    assert reviewd_process("run", "discovery").returncode == 2


def test_it_asks_once_for_each_repository(home, clone, keys, tmp_path):
    with RealDaemon(home, "--yes", clone.path):
        pass
    with RealDaemon(home, cwd=tmp_path) as daemon:
        assert "Caps:" not in daemon.output
    clone.git("clone", "-q", ".", str(tmp_path / "other"))
    assert reviewd_process("up", tmp_path / "other").returncode == 2


def test_outside_a_repository_it_says_what_to_do(tmp_path):
    done = reviewd_process("up", cwd=tmp_path)
    assert (done.returncode, "reviewd up PATH_OR_URL" in done.stderr) == (2, True)


def test_sigterm_does_not_wait_for_a_model_and_the_work_resumes_at_its_saved_step(home, clone, models):
    never = Hang()
    models.script = lambda request: never if request.model == models.critic else None
    configure(home, local(clone), models.toml())
    with RealDaemon(home) as daemon:
        assert never.reached.wait(90)
    assert (daemon["fix"].state, daemon["fix"].attempts) == ("waiting", 0)
    models.script = lambda request: None
    with daemon:
        assert daemon.reviewed("fix").status == "complete"
    # The draft is not paid for again. Only the request that was cut off is repeated.
    submits = [request.submit for request in models.requests]
    assert submits == ["submit_review", "submit_own_view", "submit_own_view", "submit_critique"]
