"""Uses a home as a person would, and stores it beside this file. Run it once for each new format, before its release.

    .venv/bin/pytest tests/formats/store.py

A stored home is never edited or made again: it stands for what users have on their disks.
"""

import re
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest

from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.inbox.access import InboxSecret
from reviewd.records.change import Call
from reviewd.records.decision import DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Severity
from reviewd.records.review import FORMAT
from reviewd.rounds.deciding import DecisionRecorder
from tests.acceptance.harness import RealDaemon, configure
from tests.merging.scenario import START, OperatorScenario
from tests.shop import AFTER, BEFORE, LEDGER, REFUNDS, finding, graded, quote, verdict
from tests.standins.github import GitHubProject
from tests.standins.github_controls import ControlledProject, WorkflowRun
from tests.standins.models import Submit
from tests.support import reviewd_process

STORED = Path(__file__).with_name(str(FORMAT))
LEFT_OUT = ("cache/*", "repos/*", "guidance/.git/*", "*/index.html", "*.lock", "*/1/conversations/*", "*/critic-*")
NIT = finding("Should this have a docstring?", "suggestion", None, line=10, text="order.send_later(amount)")


def script(request):
    if request.submit == "submit_lessons":
        lesson = {"title": "Docstrings", "text": "Do not ask for docstrings.", "effect": "quieter", "kind": "add"}
        return Submit(lessons=[lesson | {"reason": "Twice.", "evidence": re.findall(r"### (C\d+)", request.prompt)}])
    if request.submit == "submit_appraisals":
        appraisal = {"supported": True, "repeats": False, "weakens_safeguard": False, "effect": "quieter"}
        return Submit(appraisals=[appraisal | {"id": "L1", "reason": "Both were dropped."}])
    if request.submit == "submit_critique":
        return Submit(grades=[graded(name, "confirmed", quote(10, NIT["quote"])) for name in ("F1", "F2")])
    if request.submit == "submit_review" and "on_sent" in request.prompt:
        return Submit(findings=[], earlier=[verdict("F1", "fixed", quote(text="order.on_sent(record)"))])
    if request.submit == "submit_review":
        return Submit(purpose="Sends refunds later.", findings=[finding(), NIT, finding("Is it there?", text="no()")])
    return None


def test_store_a_home(home, models, tmp_path, monkeypatch):
    if STORED.exists():
        pytest.skip(f"format {FORMAT} is stored already")
    models.script = script
    (home.data / "inbox.json").write_text(InboxSecret(secret="x" * 32, port=0).model_dump_json())
    GuidanceEditor(home).save("direction.md", "# Direction\n\nRefunds move to the ledger.\n", based_on=version(""))
    with GitHubProject(tmp_path / "clone", {REFUNDS: BEFORE, "shop/ledger.py": LEDGER}) as shop:
        shop.export(monkeypatch)
        configure(home, shop.toml(), models.toml(), "[gate]\ntest = 'echo 3 passed'\n")
        first, second = shop.open({REFUNDS: AFTER}), shop.open({REFUNDS: AFTER}, "Refund later")
        with RealDaemon(home) as daemon:
            for number in (first, second):
                daemon.reviewed(f"#{number}")
                decide(DecisionRecorder(home, daemon.context.artifacts[shop.key(number)]))
            assert reviewd_process("post", shop.key(first)).returncode == 0
            shop.push(first, {REFUNDS: AFTER.replace("record(order, amount)", "order.on_sent(record)")})
            shop.merge(second)
            daemon.discover()
            daemon.reviewed(f"#{first}", round=2)
        for command in ("run reflection", "run health", "gate test", "gate review --base main --builder human"):
            assert reviewd_process(*command.split(), cwd=shop.clone.path).returncode in (0, 1)
    copy(home.data, tmp_path)


def test_store_the_operators_journal(home, clock, models, tmp_path, monkeypatch):
    if (STORED / "operator").exists():
        pytest.skip(f"format {FORMAT} is stored already")
    with ControlledProject(tmp_path / "clone", START) as shop:
        scenario = OperatorScenario(home, clock, shop.export(monkeypatch), models)
        scenario.configure(deploy_command="true")
        shop.set_ci(scenario.tip(), "passing")
        scenario.merged({"total.txt": "total = smu(prices)\n"})
        shop.server.runs.append(WorkflowRun("ci.yml", scenario.tip(), "failure", "total.txt:1: undefined name smu"))
        scenario.repairs("total.txt", "smu", "sum")
        assert "fix opened" in scenario.operate()
    shutil.copytree(home.operator, STORED / "operator")


def decide(recorder):
    recorder.read()
    recorder.open_diff()
    recorder.edit("F1", title="Who undoes this entry?")
    recorder.regrade("F1", Severity.WARNING)
    recorder.drop("F2", DropReason.NIT)
    recorder.add(REFUNDS, 10, Side.NEW, "Où est le contrôle ?")
    recorder.tick(REFUNDS)
    recorder.call(Call.REQUEST_CHANGES, "Nearly.")


def copy(home, scratch):
    """Git cannot hold a repository, so the guidance's history is stored as a stream for `git fast-import`."""
    for path in home.rglob("*"):
        name = path.relative_to(home)
        if path.is_file() and not any(fnmatch(str(name), pattern) for pattern in LEFT_OUT):
            (STORED / name).parent.mkdir(parents=True, exist_ok=True)
            (STORED / name).write_bytes(path.read_bytes().replace(bytes(scratch), b"/home/bob"))
    history = subprocess.check_output(["git", "-C", home / "guidance", "fast-export", "main"])
    (STORED / "guidance.history").write_bytes(history)
