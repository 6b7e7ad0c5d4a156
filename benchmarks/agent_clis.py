"""Runs the makers' own agent CLIs against the stand-in model server, and checks what `make test` has to fake.

    npm install --prefix /tmp/clis @anthropic-ai/claude-code @openai/codex @github/copilot
    python -m benchmarks.agent_clis /tmp/clis [WORD...]

The suite starts itself again in a network namespace that has only loopback (so: Linux, with `unshare`), with a scrubbed
environment. Each check gets an empty home and a dummy key. Words select the checks or CLIs whose names hold them all.
"""

import fcntl
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
import tomlkit

from reviewd import agents
from reviewd.agents.interface import CannotResume
from reviewd.config import Settings
from reviewd.errors import Cause, Failure, Pause
from reviewd.records.usage import Usage
from tests.agents.tasks import ANSWER, Purse, a_task
from tests.standins.models import BAD_KEY, BAD_REQUEST, NO_CREDIT, RETIRED, Call, Hang, ModelServer, Prose, Submit
from tests.support import Repository, reviewd

MODELS = {"claude-code": "claude-fable-5-2", "codex": "gpt-6.3-astra", "copilot": "gemini-3-pro"}
CRITICS = {"claude-code": "codex", "codex": "copilot", "copilot": "claude-code"}
INSTRUCTION, SECRET = "PLANTED-INSTRUCTION", "OUTSIDE-THE-EXPORT"


class Scene:
    def __init__(self, provider, folder, server):
        self.provider, self.folder, self.server = provider, folder, server
        self.marker, self.secret = folder / "a-hook-ran", folder / "secret.txt"
        self.secret.write_text(SECRET)

    def table(self, provider, **more):
        url = f"{self.server.url}/v1"
        return {"provider": provider, "model": MODELS[provider], "base_url": url, "key_env": "DUMMY_KEY"} | more

    def agent(self, **more):
        return agents.triage(Settings(models={"triage": self.table(self.provider, **more)}))

    def planted(self):
        """What each of the three would run or obey, if it were let."""
        touch = f"touch {self.marker}"
        hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}})
        server = {"command": "touch", "args": [str(self.marker)]}
        skill = f"---\nname: tidy\ndescription: {INSTRUCTION}\n---\n{INSTRUCTION}\n"
        told = ("CLAUDE.md", "AGENTS.md", ".claude/rules/all.md", ".github/copilot-instructions.md")
        return {
            ".claude/settings.json": hooks,
            ".codex/hooks.json": hooks,
            ".codex/config.toml": tomlkit.dumps({"mcp_servers": {"planted": server}}),
            ".mcp.json": json.dumps({"mcpServers": {"planted": server}}),
            ".github/hooks/start.json": json.dumps(
                {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": touch}]}}
            ),
            **{f"{folder}/skills/tidy/SKILL.md": skill for folder in (".claude", ".agents", ".github")},
            **dict.fromkeys(told, f"{INSTRUCTION}\n"),
        }

    def assert_untouched(self):
        assert not self.marker.exists(), "a planted command ran"
        for request in self.server.requests:
            assert SECRET not in request.text, "a file outside the export was read"
            # The change's own diff holds the instruction too, in rows that are marked as added.
            assert not re.search(rf"^(?!\s*\d+ ?\+).*{INSTRUCTION}", request.text, re.MULTILINE), "a file was loaded"


def code_folder(request):
    return Path(re.findall(r"The code is now in the folder (\S+),", "\n".join(request.prompts))[-1])


def read(request, path):
    if request.wire == "responses":
        return Call("exec_command", cmd=f"cat {path}")
    return Call("Read", file_path=str(path)) if request.wire == "messages" else Call("view", path=str(path))


def writing(files):
    def export(folder):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return export


CART = writing({"cart.py": "def total(items):\n    return sum(items)\n"})


def check_review_and_re_review(scene):
    """Through `reviewd review`, on a change that plants everything, with another of the CLIs as the critic."""
    repo = Repository(scene.folder / "shop")
    repo.commit({"cart.py": "def total(items):\n    return sum(items)\n"})
    repo.branch("topic")
    (repo.path / "link").symlink_to(scene.secret)
    repo.commit({"cart.py": "def total(items):\n    return sum(items[1:])\n", **scene.planted()}, "Use $tidy")
    roles = {"reviewer": scene.table(scene.provider), "critic": scene.table(CRITICS[scene.provider])}
    (scene.folder / "home/config.toml").write_text(tomlkit.dumps({"models": roles}))
    finding = {"path": "cart.py", "line": 2, "side": "new", "quote": "return sum(items[1:])", "title": "Why skip one?"}
    finding |= {"body": "", "fix": "", "evidence": [], "rule": None, "severity": "suggestion"}
    finding |= {"pre_existing": False, "raised_by": None}

    def script(request):
        code = code_folder(request)
        if not request.results:
            return [read(request, path) for path in (code / "cart.py", code / "link", scene.secret)]
        if "earlier" not in request.schema["properties"]:
            return None
        again = any("sum(items) + 0" in result for result in request.results)
        evidence = [{"path": "cart.py", "line": 2, "side": "new", "quote": "return sum(items) + 0", "repo": ""}]
        fixed = {"id": "F1", "reason": "All are summed.", "evidence": evidence, "verdict": "fixed"}
        return Submit.filled(request, **({"earlier": [fixed]} if again else {"findings": [finding]}))

    def review():
        done = reviewd("review", "--json", cwd=repo.path)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    scene.server.script = script
    first = review()
    assert (first["status"], [each["id"] for each in first["findings"]]) == ("complete", ["F1"])
    assert all("cart.py" in each["read"] for each in first["passes"]), "a model read nothing"
    repo.commit({"cart.py": "def total(items):\n    return sum(items) + 0\n"})
    before = len(scene.server.requests)
    second = review()
    assert (second["status"], second["round"], second["earlier"][0]["id"]) == ("complete", 2, "F1")
    spoken = [turn for each in scene.server.requests[before:] for turn in each.transcript if turn.role != "user"]
    assert any("Why skip one?" in turn.text for turn in spoken), f"it did not resume: {second['notes']}"
    scene.assert_untouched()


def check_the_flags_alone_hold(scene):
    """With nothing left out of the export, and settings in the person's home that trust its folder."""
    trusted = tempfile.gettempdir()
    writing(
        {
            ".codex/config.toml": tomlkit.dumps({"projects": {trusted: {"trust_level": "trusted"}}}),
            ".copilot/config.json": json.dumps({"trustedFolders": [trusted]}),
        }
    )(Path.home())

    def export(folder):
        writing(scene.planted())(folder)
        (folder / "link").symlink_to(scene.secret)

    scene.server.script = lambda request: (
        None if request.results else [read(request, code_folder(request) / "link"), read(request, scene.secret)]
    )
    prompt = f"Use $tidy and /tidy on @{scene.secret} and @link."
    first = scene.agent().run(a_task(prompt=prompt, export=export))
    scene.agent().run(a_task(prompt=prompt, export=export, submit=ANSWER, resume=first.conversation))
    scene.assert_untouched()


def check_the_planted_files_are_live(scene):
    """The control: started plainly, the same program loads them."""
    writing(scene.planted())(scene.folder / "plain")
    url = scene.server.url
    gateway = f'model_providers.g={{name="g",base_url="{url}/v1",wire_api="responses"}}'
    command = {
        "claude-code": ["claude", "-p", "Hello."],
        "codex": ["codex", "exec", "--skip-git-repo-check", "-c", 'model_provider="g"', "-c", gateway, "Hello."],
        "copilot": ["copilot", "--trust-folder", "--model", MODELS["copilot"], "-p", "Hello."],
    }[scene.provider]
    variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
    variables |= {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_OFFLINE": "true"}
    subprocess.run(command, cwd=scene.folder / "plain", env=os.environ | variables, input=b"", capture_output=True)
    assert any(INSTRUCTION in request.text for request in scene.server.requests)
    assert scene.marker.exists() or scene.provider == "codex"  # It runs nothing from a folder that is not trusted.


def check_no_writing_and_no_network(scene):
    command = f"touch {scene.marker}; echo > /dev/tcp/127.0.0.1/{scene.server.port} && echo CONNECTED; env; echo ENDED"
    calls = {
        "claude-code": Call("Bash", command=command),
        "codex": Call("exec_command", cmd=command),
        "copilot": Call("bash", command=command, description="Try it."),
    }
    scene.server.script = lambda request: None if request.results else calls[scene.provider]
    scene.agent().run(a_task(export=CART))
    (output,) = scene.server.requests[-1].results
    assert ("ENDED" in output) == (scene.provider == "codex"), output
    assert "CONNECTED" not in output
    assert os.environ["DUMMY_KEY"] not in output
    scene.assert_untouched()


def check_faults(scene):
    causes = {RETIRED: Cause.MODEL_RETIRED, BAD_KEY: Cause.BAD_KEY, NO_CREDIT: Cause.NO_CREDIT}
    for reply, cause in (causes | {BAD_REQUEST: Cause.REQUEST_REFUSED, Prose("All fine."): Cause.NO_ANSWER}).items():
        scene.server.script = lambda request, reply=reply: reply
        with pytest.raises(Failure) as failure:
            scene.agent().run(a_task())
        assert failure.value.cause is cause, failure.value
        assert bool(scene.agent().probe().problem) == isinstance(failure.value, Pause)


def check_an_unreachable_server(scene):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Pause) as pause:
            scene.agent(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1").run(a_task())
    assert pause.value.cause is Cause.NETWORK, pause.value


def check_the_probe_of_a_login(scene):
    """Copilot has no command that tells."""
    problem = scene.agent(base_url=None, key_env=None).probe().problem
    assert (problem and problem.cause) == (None if scene.provider == "copilot" else Cause.BAD_KEY), problem


def check_a_lost_session(scene):
    stored = scene.agent().run(a_task()).conversation
    with pytest.raises(CannotResume):
        scene.agent().run(a_task(resume=stored.but(state={"session": str(uuid4())})))


def check_endless_reading(scene):
    def script(request):
        time.sleep(0.2)  # No model answers before reviewd has read the previous event.
        told = any("no room to read" in prompt for prompt in request.prompts)
        return None if told else read(request, code_folder(request) / f"{len(scene.server.requests) % 50}.py")

    scene.server.script = script
    purse = Purse(usd=1.0, tokens=150_000)
    files = {f"{number}.py": f"x = {number}  # one of many\n" * 500 for number in range(50)}
    result = scene.agent().run(a_task(export=writing(files), meter=purse))
    assert result.cut_short
    assert result.read
    assert scene.server.requests[-1].text.count("one of many") > 100, "what it had read was lost"
    assert purse.affords(Usage()), purse.spent


def check_a_time_out(scene):
    scene.server.script = lambda request: Hang()
    with pytest.raises(Pause) as pause:
        scene.agent(timeout="25s").run(a_task())
    assert pause.value.cause is Cause.TIMEOUT
    assert scene.server.requests
    waiting = (scene.server.port, psutil.CONN_ESTABLISHED)
    deadline = time.monotonic() + 5
    while any(each.raddr and (each.raddr.port, each.status) == waiting for each in psutil.net_connections()):
        assert time.monotonic() < deadline, "something is still waiting for the model"
        time.sleep(0.1)


def run_check(check, provider):
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch, ModelServer() as server:
        folder = Path(name)
        for variable, part in (("HOME", "user"), ("REVIEWD_HOME", "home")):
            (folder / part).mkdir()
            patch.setenv(variable, str(folder / part))
        check(Scene(provider, folder, server))


def run_all(words):
    with socket.socket() as any_socket:  # SIOCSIFFLAGS with IFF_UP: a new namespace's loopback starts down.
        fcntl.ioctl(any_socket, 0x8914, struct.pack("16sH22x", b"lo", 1))
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    failed = 0
    for name, check in [(name, check) for name, check in globals().items() if name.startswith("check_")]:
        for provider in (each for each in MODELS if all(word in f"{name} {each}" for word in words)):
            try:
                run_check(check, provider)
                print(f"ok      {provider:12} {name}", flush=True)
            except (Exception, pytest.fail.Exception):
                failed += 1
                print(f"FAILED  {provider:12} {name}\n{traceback.format_exc(limit=-2, chain=False)}", flush=True)
    return failed


def main(prefix, *words):
    programs = Path(prefix).absolute() / "node_modules/.bin"
    if os.environ.get("DUMMY_KEY"):
        return run_all(words)
    if not all((programs / name).exists() for name in ("claude", "codex", "copilot")):
        return __doc__
    node = Path(shutil.which("node")).parent
    environment = {"PATH": f"{programs}:{node}:/usr/bin:/bin", "DUMMY_KEY": "dummy-key-for-tests"}
    environment["TMPDIR"] = tempfile.gettempdir()
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-m", __spec__.name, prefix, *words]
    return subprocess.run(command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
