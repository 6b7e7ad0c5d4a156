"""The whole cycle against a real Gitea."""

import json

import pytest

from reviewd.forges.gitea.controls import GiteaControls
from reviewd.merging.journal import ActionState, OperatorAction
from tests.merging.killed_operator import cycle_despite_kills
from tests.merging.scenario import PRICES, START
from tests.standins.gitea import GiteaProject
from tests.support import reviewd_process

pytestmark = pytest.mark.long

CITY, ROUNDING = "CITY = 'Oslo'\n", "ROUNDING = 2\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    return GiteaProject(tmp_path / "clone", START).export(monkeypatch)


def three_pull_requests(scenario, shop, cycle):
    """One is clean, one then conflicts with it, and one turns CI red. Returns the two tips that passed."""
    shop.set_ci(scenario.tip(), "passing")
    clean = shop.open({"prices.py": PRICES + CITY}, "Name the city")
    conflicting = shop.open({"prices.py": PRICES + ROUNDING}, "Round prices")
    for number in (clean, conflicting):
        shop.set_ci(number, "passing")
    breaking = shop.open({"total.txt": "total = smu(prices)\n"}, "Add a total")
    scenario.resolves(CITY + ROUNDING)
    scenario.repairs("total.txt", "smu", "sum")
    scenario.review()
    cycle()
    assert [shop.state(number) for number in (clean, conflicting, breaking)] == ["merged", "open", "open"]

    shop.set_ci(first_green := scenario.tip(), "passing")
    shop.clone.git("fetch", "-q", shop.remote, "topic-2:topic-2")
    shop.pushed(conflicting)
    for number in (conflicting, breaking):
        shop.set_ci(number, "passing")
    scenario.review()
    cycle()

    shop.set_ci(shop.clone.git("rev-parse", f"{scenario.tip()}^"), "passing")
    shop.set_ci(scenario.tip(), "failing", "total.txt:1: undefined name smu")
    cycle()
    shop.set_ci(shop.api("GET", "/pulls/4")["head"]["sha"], "passing")
    scenario.review()
    cycle()
    shop.set_ci(second_green := scenario.tip(), "passing")
    cycle()

    assert (scenario.read("prices.py"), scenario.read("total.txt")) == (
        PRICES + CITY + ROUNDING,
        "total = sum(prices)\n",
    )
    assert shop.clone.git("rev-list", "--first-parent", "--count", second_green) == "5"
    assert [pull["merged"] for pull in shop.api("GET", "/pulls?state=all")] == [True] * 4
    assert [entry.number for entry in scenario.journal.done(OperatorAction.MERGE)] == [1, 2, 3, 4]
    assert [scenario.comment_headings(number) for number in (2, 3)] == [
        ["Resolved the conflict", "Merged"],
        ["Merged", "CI fails"],
    ]
    return first_green, second_green


@pytest.fixture
def deployed(scenario, tmp_path):
    scenario.configure(wait_for_ci=True, deploy_command=f"echo $REVIEWD_COMMIT >> '{tmp_path}/deployed'")
    return tmp_path / "deployed"


def test_three_pull_requests_go_through_the_whole_cycle(scenario, shop, deployed):
    assert three_pull_requests(scenario, shop, scenario.operate) == tuple(deployed.read_text().split())
    assert scenario.comment_headings(1) == scenario.comment_headings(4) == ["Merged", "Deployed"]
    (report,) = json.loads(reviewd_process("operate", "report", "--json").stdout)
    counts = {"merged": 4, "conflicts_resolved": 1, "turned_red": 1, "fixes_opened": 1, "deployed": 2, "revert_rate": 0}
    assert report.items() >= (counts | {"red_now": False}).items()
    assert report["seconds_red"] > 0


@pytest.mark.timeout(900)  # It starts a process for each step, which is slow on a busy machine.
def test_a_kill_at_every_step_repeats_no_merge_comment_or_deployment(scenario, shop, deployed, tmp_path):
    _, last = three_pull_requests(scenario, shop, lambda: cycle_despite_kills(tmp_path / "kills"))
    assert scenario.comment_headings(1) == scenario.comment_headings(4) == ["Merged"]
    steps = (tmp_path / "kills").read_text().splitlines()
    assert {"after merge 1 begun None", "before merge 1 done None", "before merge 1 done done"} <= set(steps)
    # The first was killed before it ran, and the second after. Neither is known to have gone out, and both say so.
    assert deployed.read_text().split() == [last]
    deployments = [entry for entry in scenario.journal if entry.act is OperatorAction.DEPLOY]
    assert [(entry.state, entry.alarming) for entry in deployments] == [(ActionState.FAILED, True)] * 2


def test_a_head_that_moves_at_the_last_moment_is_not_merged(scenario, shop, monkeypatch):
    number, tip, merge = scenario.open({"note.txt": "Reviewed.\n"}), scenario.tip(), GiteaControls.merge

    def after_a_push(*args):
        shop.clone.commit({"note.txt": "Not reviewed.\n"})
        shop.clone.git("push", "-q", shop.remote, "topic-1")
        return merge(*args)

    monkeypatch.setattr(GiteaControls, "merge", after_a_push)
    assert "changed at the last moment" in scenario.operate()
    assert (shop.state(number), scenario.tip(), shop.said(number), list(scenario.journal)) == ("open", tip, [], [])


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_an_unrelated_push_during_the_merge_raises_no_alarm(scenario, shop, monkeypatch, method):
    scenario.configure(method=method)
    number, merge = shop.open({"note.txt": "A line.\n"}), GiteaControls.merge
    shop.push(number, {"second.txt": "A line.\n"})
    scenario.review()

    def after_a_push(*args):
        shop.commit({"unrelated.txt": "A line.\n"})
        return merge(*args)

    monkeypatch.setattr(GiteaControls, "merge", after_a_push)
    said = scenario.operate()
    assert (shop.state(number), scenario.journal.pauses) == ("merged", []), said
    assert scenario.read("unrelated.txt") == scenario.read("second.txt") == "A line.\n"


@pytest.mark.parametrize("method", ["squash", "rebase"])
def test_other_methods_land_the_expected_tree(scenario, shop, method):
    scenario.configure(merge="approved", method=method)
    number = scenario.open({"note.txt": "A line.\n"})
    shop.review(number, "approve")
    tip = shop.commit({"other.txt": "A line.\n"})
    scenario.operate()
    assert (shop.state(number), shop.clone.git("log", "-1", "--format=%P", scenario.tip())) == ("merged", tip)


def test_work_in_progress_becomes_a_draft(scenario, shop):
    number = scenario.open({"note.txt": "A line.\n"}, body="Not ready for review.")
    scenario.operate()
    assert (shop.state(number), scenario.comment_headings(number)) == ("draft", ["Back to draft"])
