"""Every payload here also ends by itself, in case the bound that it tests does not hold."""

import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest

from reviewd.errors import Cancelled
from reviewd.git.command import Git
from reviewd.git.tree import Tree
from reviewd.sandbox import seatbelt
from reviewd.sandbox.bubblewrap import Bubblewrap
from reviewd.sandbox.confinement import SandboxAccess, SandboxUnavailable
from reviewd.sandbox.sandbox import OutOfTime, Sandbox, TimeAllowance
from reviewd.sandbox.supervisor import PassedLimit
from reviewd.storage import locked


def running(marker):
    processes = psutil.process_iter(["cmdline"])
    return [process for process in processes if any(marker in word for word in process.info["cmdline"] or ())]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_command_sees_its_commit_and_nothing_of_the_persons(run, repo, home, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "variable-canary")
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "listed").write_text("listed-folder")
    for folder in (Path.home(), home.data, repo.path):
        (folder / "canary").write_text("file-canary")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        result = run(
            f"cat hello.txt {tools}/listed {Path.home()}/canary {home.data}/canary {repo.path}/canary; env; "
            f"echo x >{tools}/new; echo x >hello.txt; bash -c ': </dev/tcp/127.0.0.1/{listener.getsockname()[1]}'",
            read=[str(tools)],
        )
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert result.output.startswith("hello\nlisted-folder")
    assert "-canary" not in result.output
    assert not (tools / "new").exists()
    assert run("cat hello.txt").output == "hello\n"


def test_attributes_cannot_keep_a_file_out_of_the_copy(run, repo):
    repo.commit({".gitattributes": "hello.txt export-ignore\n"})
    assert run("cat hello.txt").code == 0


def test_a_link_among_the_reports_is_not_followed(run, tmp_path):
    (tmp_path / "canary").write_text("file-canary")
    result = run(f"cd $REVIEWD_REPORTS; ln -s {tmp_path}/canary link.xml; mkfifo pipe.xml; echo real >real.xml")
    assert result.reports == {"reports/real.xml": b"real\n"}


def test_output_is_masked(run):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    assert run(f"printf '\\033[31mtoken {token}'").tail() == "token [REDACTED]"


@pytest.mark.long
@pytest.mark.parametrize(
    ("payload", "limit", "reason"),
    [
        ("timeout 90 sh -c 'while :; do :; done'", {"timeout": "0.5s"}, PassedLimit.TIME),
        ("bash -c 'for i in {1..200}; do sleep 90 & done; wait'", {"processes": 20}, PassedLimit.PROCESSES),
        ("head -c 100000000 /dev/zero >big", {"disk": "5MB"}, PassedLimit.DISK),
        ("head -c 200000000 /dev/zero", {"output": "1MB"}, PassedLimit.OUTPUT),
        (f"{sys.executable} -c 'import time; a = b\"x\" * 200_000_000; time.sleep(90)'", {"memory": "80MB"}, "memory"),
    ],
)
def test_a_command_is_stopped_at_each_limit(run, payload, limit, reason):
    result = run(payload, **limit)
    assert (result.stopped, result.code) == (reason, None)
    assert len(result.output) <= 256_000


@pytest.mark.long
def test_the_kernel_bounds_processes_for_root_too(run):
    result = run("for i in $(seq 200); do sleep 3 & echo started; done", processes=20)
    assert result.output.count("started") < 40


def test_a_child_that_is_left_behind_ends_with_its_command(run):
    marker = uuid.uuid4().hex
    assert run(f"setsid sh -c 'sleep 90; : {marker}' & sleep 0.1").code == 0
    eventually(lambda: not running(marker))


@pytest.mark.long
def test_everything_ends_when_reviewd_is_killed(repo, table):
    marker = uuid.uuid4().hex
    commit = repo.commit({"hello.txt": "hello\n"})
    script = f"""
from pathlib import Path
from reviewd.sandbox.sandbox import *
from reviewd.git.command import Git
sandbox = Sandbox(Home.locate(), SandboxSettings(repo="acme/shop"))
sandbox.run(Tree(Git(Path({str(repo.path)!r})), "{commit}"), "setsid sh -c 'sleep 90; :' {marker}", sandbox.allowance())
"""
    with subprocess.Popen([sys.executable], stdin=subprocess.PIPE) as reviewd:
        reviewd.stdin.write(script.encode())
        reviewd.stdin.close()
        eventually(lambda: any(process.info["cmdline"][-1] == marker for process in running(marker)))
        reviewd.kill()
    eventually(lambda: not running(marker))


def test_a_cancelled_round_ends_its_command(repo, home, table):
    marker = uuid.uuid4().hex

    def check():
        if running(marker):
            raise Cancelled

    sandbox = Sandbox(home, table(), check)
    with pytest.raises(Cancelled):
        sandbox.run(Tree(Git(repo.path), repo.commit({})), f"sleep 90; : {marker}", sandbox.allowance())
    sandbox.close()
    eventually(lambda: not running(marker))


def test_one_command_runs_at_a_time(repo, home, table):
    sandbox = Sandbox(home, table())
    with locked(home.cache / "sandbox" / "slots" / "0"), pytest.raises(OutOfTime):
        sandbox.run(Tree(Git(repo.path), repo.commit({})), "true", TimeAllowance(0.15, 10))


def test_a_sandbox_that_does_not_confine_fails_its_self_test(home, table, monkeypatch):
    monkeypatch.setattr(Bubblewrap, "command", lambda self, script, access, limits: ["/bin/sh", "-c", script])
    with pytest.raises(SandboxUnavailable, match=r"could read a file .* and write a file .* and reach a listener"):
        Sandbox(home, table())


def test_a_sandbox_that_cannot_start_fails_its_self_test(home, table, monkeypatch):
    monkeypatch.setattr(Bubblewrap, "command", lambda *_: ["/bin/sh", "-c", "echo no namespaces >&2"])
    with pytest.raises(SandboxUnavailable, match="could not run its self-test: no namespaces"):
        Sandbox(home, table())


@pytest.mark.parametrize("folder", ["~", "/", "/run", "$cache"])
def test_the_home_and_reviewds_folders_cannot_be_listed_as_readable(home, table, folder):
    with pytest.raises(SandboxUnavailable, match="may not read"):
        Sandbox(home, table(read=[folder.replace("$cache", str(home.cache))]))


def test_the_macos_profile_denies_by_default_and_lets_inner_folders_decide():
    access = SandboxAccess(readable=[Path("/Users/al/.pyenv")], hidden=[Path("/Users/al")])
    rules = seatbelt.profile(Path('/Users/al/"root"'), access).splitlines()
    assert rules[1] == "(deny default)"
    denied = rules.index('(deny file-read* (subpath "/Users/al"))')
    assert denied < rules.index('(allow file-read* (subpath "/Users/al/.pyenv"))')
    assert rules[-1] == r'(allow file-read* file-write* (subpath "/Users/al/\"root\""))'
    assert not any("network" in rule for rule in rules)
