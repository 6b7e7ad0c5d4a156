"""CI, fixes, first runs, deployments and reverts."""

from datetime import timedelta

import pytest

from reviewd import merging
from reviewd.merging import figures
from reviewd.merging.journal import OperatorAction
from tests.standins.github_controls import WorkflowRun
from tests.standins.models import Submit

pytestmark = pytest.mark.long

TYPO = {"total.txt": "total = smu(prices)\n"}
LOG = "Collecting\n\x1b[31mtotal.txt:1: undefined name smu\x1b[0m\n##[error]Exit code 1.\nCleaning up\n"
WORKFLOW = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: pytest\n"


@pytest.fixture
def red(scenario, shop):
    """A merge on which CI has failed."""
    shop.set_ci(scenario.tip(), "passing")
    number = scenario.merged(TYPO)
    shop.server.runs.append(WorkflowRun("ci.yml", scenario.tip(), "failure", LOG))
    scenario.repairs("total.txt", "smu", "sum")
    return number


def test_a_fix_is_reviewed_like_any_other_and_never_gets_a_fix_itself(scenario, shop, red, models):
    models.requests.clear()
    assert "fix opened as #2" in scenario.operate()
    assert "total.txt:1: undefined name smu\n" in models.requests[0].prompt
    assert "Cleaning up" not in models.requests[0].prompt
    assert "waits for the review" in scenario.operate()
    scenario.review()
    shop.server.runs[0].workflow = "lint.yml"
    scenario.operate()
    assert scenario.read("total.txt") == "total = sum(prices)\n"
    shop.server.runs.append(WorkflowRun("ci.yml", scenario.tip(), "failure", LOG))
    assert "a fix never gets another" in scenario.operate()
    assert list(shop.pulls) == [1, 2]


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (None, "does not look mechanical"),
        (("total.txt", "smu(prices)", "smu(prices)  # noqa"), "would silence a check"),
        (("total.txt", "nowhere", "sum"), "does not fit"),
        (("total.txt", "smu", "sum\n" * 41), "too large"),
        ((".github/workflows/ci.yml", "pytest", "true"), "decides how changes are tested"),
        (("../outside", "a", "b"), "not a text file"),
    ],
)
def test_any_other_failure_goes_to_the_author_once(scenario, shop, red, edit, why):
    scenario.answers["submit_repair"] = Submit(cause="A test disagrees.", mechanical=False)
    if edit:
        scenario.repairs(*edit)
    assert why in scenario.operate()
    assert scenario.operate() == ""
    assert (list(shop.pulls), scenario.comment_headings(red)) == ([1], ["Merged", "CI fails"])


def test_a_merge_is_not_blamed_for_what_failed_before_it(scenario, shop):
    shop.set_ci(scenario.tip(), "failing")
    number = scenario.merged(TYPO)
    shop.set_ci(scenario.tip(), "failing")
    assert "as it did before" in scenario.operate()
    assert scenario.comment_headings(number) == ["Merged"]


def test_ci_that_never_ends_is_reported(scenario, shop, clock):
    scenario.merged(TYPO)
    shop.server.check_runs[scenario.tip()] = [{"name": "build", "conclusion": None, "app": {"slug": "other-ci"}}]
    assert scenario.operate() == ""
    clock.advance(hours=3)
    assert "CI has not finished" in scenario.operate()


def merge_a_changed_workflow(scenario, shop):
    path = ".github/workflows/ci.yml"
    shop.server.runs.append(WorkflowRun("ci.yml", shop.commit({path: WORKFLOW}), "success", "== 12 passed in 1.0s =="))
    evidence = [{"path": path, "line": 6, "quote": "- run: pytest -q"}]
    answer = {"id": "S1", "justified": True, "stated": "Quieten the tests", "evidence": evidence}
    second = Submit(findings=[], justifications=[answer])
    scenario.answers["submit_review"] = lambda request: (
        second if "justifications" in request.schema["properties"] else None
    )
    scenario.merged({path: WORKFLOW.replace("pytest", "pytest -q")}, "Quieten the tests")


@pytest.mark.parametrize(
    ("conclusion", "log", "said"),
    [
        ("success", "== 12 passed in 1.0s ==", "passed"),
        ("success", "== no tests ran in 0.01s ==", "ran no tests"),
        ("success", "Done.", "shows no tests, and the run before it did"),
        ("startup_failure", "", "failed"),
    ],
)
def test_the_first_run_of_a_changed_workflow_is_watched(scenario, shop, conclusion, log, said):
    merge_a_changed_workflow(scenario, shop)
    assert scenario.operate() == ""
    shop.server.runs.append(WorkflowRun("ci.yml", scenario.tip(), conclusion, log))
    scenario.operate()
    (entry,) = scenario.journal.done(OperatorAction.FIRST_RUN)
    assert (entry.summary, entry.alarming) == (f"the first run of ci.yml {said}", said != "passed")


def test_runs_that_the_token_may_not_read_are_left_to_the_person(scenario, shop):
    merge_a_changed_workflow(scenario, shop)
    shop.server.fail("GET", ".*/actions/workflows/.*", 403, {"message": "user should be the owner of the repo"})
    said = scenario.operate()
    assert "the first run of ci.yml cannot be watched" in said
    assert "should be the owner" in said
    assert scenario.operate() == ""


def test_two_merges_make_one_deployment_once_ci_passes_and_it_sees_no_key(scenario, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("A_COPY", shop.write_token)
    scenario.configure(deploy_command=f"env >> '{tmp_path}/deployed'")
    shop.open({"first.txt": "A line.\n"})
    scenario.merged({"second.txt": "A line.\n"})
    assert "the deployment waits for CI" in scenario.operate()
    shop.set_ci(tip := scenario.tip(), "passing")
    scenario.operate()
    scenario.operate()
    seen = (tmp_path / "deployed").read_text()
    assert (seen.count(f"REVIEWD_COMMIT={tip}\n"), seen.count("REVIEWD_PULLS=1 2\n")) == (1, 1)
    assert "stand-in" not in seen


@pytest.mark.parametrize(
    ("command", "timeout", "why"),
    [("echo No room; exit 7", "1m", "exited with 7"), ("sleep 60", "0.1s", "outran deploy_timeout")],
)
def test_a_failed_deployment_is_told_and_not_repeated(scenario, command, timeout, why):
    scenario.configure(deploy_command=command, deploy_on_green=False, deploy_timeout=timeout)
    scenario.merged(TYPO)
    assert why in scenario.lines[-1]
    assert scenario.operate() == ""


@pytest.mark.parametrize("by_git", [True, False])
def test_too_many_reverts_pause_merging(scenario, shop, clock, by_git):
    scenario.merged(TYPO)
    undone = {"total.txt": "total = 0\n"} if by_git else {"total.txt": None}
    shop.commit(undone, message=f"This reverts commit {scenario.tip()}." if by_git else "Take it out")
    number = scenario.open({"note.txt": "A line.\n"})
    assert "1 of the last 30 days' 1 merges were reverted" in scenario.operate(fails=True)
    assert shop.state(number) == "open"
    merging.resume(scenario.journal, clock)
    scenario.operate()
    scenario.operate()
    assert figures.of(scenario.journal, clock()).revert_rate == 0.5
    assert figures.of(scenario.journal, clock() + timedelta(days=31)).revert_rate is None
