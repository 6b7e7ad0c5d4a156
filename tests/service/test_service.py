import os
import plistlib
import shlex
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reviewd import config, service
from reviewd.cli import app
from reviewd.errors import Failure, Misuse
from reviewd.service import keys
from reviewd.service.interface import ServiceDefinition
from reviewd.service.launchd import Launchd
from reviewd.service.systemd import Systemd

SETTINGS = """
[[sources]]
forge = "gitea"
url = "https://forge.test"
repos = ["alice/shop"]
write_token_env = "SHOP_WRITE"
"""
SECRETS = {"SHOP_WRITE": "it's-$ecret#1", "GITEA_TOKEN": "read", "ANTHROPIC_API_KEY": "one", "OPENAI_API_KEY": "two"}

# Both programs, as far as reviewd uses them: a file says whether the service is running.
MANAGER = """#!/bin/sh
echo "$*" >> "$0.log"
case "$*" in
  *restart*|bootstrap*) : > "$0.on" ;;
  *disable*|bootout*) rm -f "$0.on" ;;
  *is-active*) [ -e "$0.on" ] && echo active ;;
  print*) [ -e "$0.on" ] && echo "state = running" ;;
esac
"""


@pytest.fixture(params=[Systemd, Launchd])
def manager(request, tmp_path, monkeypatch, home):
    (tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (tmp_path / "bin" / name).write_text(MANAGER)
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setattr(service, "manager", request.param)
    for name, value in (SECRETS | {"UNRELATED_TOKEN": "no"}).items():
        monkeypatch.setenv(name, value)
    home.settings.write_text(SETTINGS)
    return request.param()


def run(verb):
    return CliRunner().invoke(app, ["service", verb], catch_exceptions=False)


def test_install_status_uninstall(manager, home, monkeypatch):
    run("install")
    assert (manager.is_running(), run("status").exit_code, home.keys.stat().st_mode & 0o777) == (True, 0, 0o600)
    assert not any(
        f"{name}=" in manager.path.read_text() or value in manager.path.read_text().split()
        for name, value in SECRETS.items()
    )
    monkeypatch.setenv("OPENAI_API_KEY", "rotated")
    assert "lacks this shell's OPENAI_API_KEY" in run("status").stderr
    run("uninstall")
    assert (manager.is_running(), manager.path.exists(), home.keys.exists()) == (False, False, True)
    with pytest.raises(Failure, match="not installed"):
        run("status")


def test_after_a_reboot_the_service_has_its_keys_and_no_others(manager, home):
    run("install")
    job = service.definition(home)
    script = "import os; from reviewd.cli.context import open_home; open_home(); print(dict(os.environ))"
    seen = subprocess.check_output([job.command[0], "-P", "-c", script], env=job.environment, cwd=job.folder, text=True)
    assert all(f"{name!r}: {value!r}" in seen for name, value in SECRETS.items())
    assert "UNRELATED" not in seen


def test_the_service_reaches_each_model_where_and_as_whom_the_shell_does(home, monkeypatch):
    needed = [
        "ALL_PROXY",
        "ANTHROPIC_AUTH_TOKEN",
        "GATEWAY_KEY",
        "NODE_EXTRA_CA_CERTS",
        "OPENAI_BASE_URL",
        "SSL_CERT_DIR",
    ]
    for name in (*needed, "OPENAI_API_KEY", "CODEX_API_KEY"):
        monkeypatch.setenv(name, "set")
    models = """[models]
reviewer = { provider = "claude-code", model = "claude-opus-5-6" }
critic = { provider = "openai", model = "gpt-6.3-astra", key_env = "GATEWAY_KEY" }
"""
    assert keys.unsaved(home, config.parse(models, home.settings)) == needed


def test_a_key_that_is_set_nowhere_stops_the_install(manager, monkeypatch):
    monkeypatch.delenv("SHOP_WRITE")
    with pytest.raises(Misuse, match="SHOP_WRITE"):
        run("install")
    assert not manager.path.exists()


def test_odd_paths_stay_paths():
    job = ServiceDefinition(['/a b/100%/"$x"/python', "up"], Path("/a b/100%"), {"PATH": "/x\\y:/50%"})
    unit = dict(line.split("=", 1) for line in Systemd().render(job).splitlines() if "=" in line)
    assert shlex.split(unit["ExecStart"]) == [':/a b/100%%/"$x"/python', "up"]
    assert (unit["WorkingDirectory"], shlex.split(unit["Environment"])) == ("/a b/100%%", ["PATH=/x\\y:/50%%"])
    assert plistlib.loads(Launchd().render(job).encode())["ProgramArguments"] == job.command
