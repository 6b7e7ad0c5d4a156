"""What is merged, and what never is."""

import pytest

from reviewd import merging
from reviewd.merging import landing
from reviewd.merging.journal import OperatorAction
from reviewd.records.change import Call
from reviewd.rounds.deciding import DecisionRecorder
from tests.standins.forge_server import WRITE_TOKEN
from tests.standins.models import CutOff, Submit
from tests.standins.pager import paging

pytestmark = pytest.mark.long

NOTE = {"note.txt": "A line.\n"}
KEY = "AKIA" + "QX7TZ3MB5VK2WD6R"
MIGRATION = {"migrations/0002_drop.py": "drop_column('legacy')\n"}


def test_by_default_it_takes_the_persons_approval_of_this_head_and_passing_ci(scenario, shop, home, clock):
    scenario.configure(merge=None, wait_for_ci=None)
    number = scenario.open(NOTE)
    assert "waits for your approval" in scenario.operate()
    shop.review(number, "approve", by="carol")
    assert "waits for your approval" in scenario.operate()
    shop.review(number, "approve")
    head = shop.push(number, {"note.txt": "Another line.\n"})
    assert f"waits for the review of {head[:7]}" in scenario.operate()
    scenario.review()
    assert "waits for your approval" in scenario.operate()
    clock.advance(minutes=5)
    DecisionRecorder(home, scenario.station.context.artifacts[shop.key(number)], clock=clock).call(Call.APPROVE)
    assert "has given no result" in scenario.operate()
    for state, waits in (("pending", "waits for CI"), ("failing", "its CI fails")):
        shop.set_ci(head, state)
        assert waits in scenario.operate()
    assert not shop.server.writes()
    shop.set_ci(head, "passing")
    assert "You approved it. CI passed on it." in scenario.operate()
    assert (shop.state(number), scenario.read("note.txt")) == ("merged", "Another line.\n")


def test_the_oldest_goes_first_and_each_merge_is_marked_and_told(scenario, shop, monkeypatch):
    with paging(monkeypatch) as pager:
        scenario.configure("[notify]\nurls_env = ['PHONE']\n")
        numbers = [shop.open({name: "A line.\n"}, name) for name in ("first", "second")]
        scenario.review()
        scenario.operate()
        scenario.operate()
    assert shop.clone.git("log", "--first-parent", "--format=%s", scenario.tip()).split() == [
        "second",
        "first",
        "Start",
    ]
    assert all("No person has approved it" in message["message"] for message in pager.messages)
    assert pager.titles() == [f"alice/shop #{n}: merged {shop.head(n)[:7]} into main" for n in numbers]
    (comment,) = shop.said(1)
    assert shop.head(1) in comment
    assert "By reviewd's operator" in comment
    assert {request.token for request in shop.server.writes()} == {WRITE_TOKEN}


@pytest.mark.parametrize(
    ("files", "why"),
    [({"settings.py": f"AWS = '{KEY}'\n"}, "settings.py:1"), (MIGRATION, "Not justified: migrations/0002_drop.py")],
)
def test_not_even_an_approval_merges_a_secret_or_an_unjustified_risk(scenario, shop, files, why):
    number = scenario.open(files)
    shop.review(number, "approve")
    said = scenario.operate()
    assert "will not be merged" in said
    assert why in said
    assert KEY not in said
    assert not shop.server.writes()


def test_a_secret_that_a_later_commit_removed_merges_only_squashed(scenario, shop):
    number = scenario.open({"settings.py": f"AWS = '{KEY}'\n"})
    shop.push(number, {"settings.py": "AWS = None\n"})
    scenario.review()
    assert "Its earlier commit" in scenario.operate()
    scenario.configure(method="squash")
    scenario.operate()
    assert shop.server.writes()[0].body == {"sha": shop.head(number), "merge_method": "squash"}


def test_a_justified_risk_merges_with_the_second_reviews_reason(scenario):
    evidence = [{"path": "migrations/0002_drop.py", "line": 1, "quote": "drop_column('legacy')"}]
    answer = {"id": "S1", "justified": True, "stated": "Drop the unused column", "reason": "Nothing reads it."}
    second = Submit(findings=[], justifications=[answer | {"evidence": evidence}])
    scenario.answers["submit_review"] = lambda request: (
        second if "justifications" in request.schema["properties"] else None
    )
    scenario.merged(MIGRATION, "Drop the unused column")
    assert "Second review: Nothing reads it." in scenario.lines[0]


def test_a_partial_review_is_not_enough_even_with_an_approval(scenario, shop):
    scenario.answers["submit_review"] = lambda request: None if "senior engineer" in request.system else CutOff()
    number = scenario.open({"auth.py": "def login(user):\n    return user\n"})
    shop.review(number, "approve")
    assert "Its review is partial" in scenario.operate()
    assert not shop.server.writes()


@pytest.mark.parametrize(
    ("files", "fork", "why"), [(NOTE, True, "comes from a fork"), ({"REVIEW.md": "Be kind.\n"}, False, "review rules")]
)
def test_a_fork_or_a_change_of_rules_needs_the_person(scenario, shop, files, fork, why):
    ((path, text),) = files.items()
    answer = {"id": "S1", "justified": True, "stated": "Round refunds"}
    second = Submit(findings=[], justifications=[answer | {"evidence": [{"path": path, "line": 1, "quote": text}]}])
    scenario.answers["submit_review"] = lambda request: (
        second if "justifications" in request.schema["properties"] else None
    )
    number = scenario.open(files, fork=fork)
    assert why in scenario.operate()
    assert not shop.server.writes()
    shop.review(number, "approve")
    scenario.operate()
    assert shop.state(number) == "merged"


def test_a_request_for_changes_holds_a_passing_review_back(scenario, shop):
    number = scenario.open(NOTE)
    shop.review(number, "request_changes", "No", by="carol")
    assert "carol asked for changes" in scenario.operate()
    shop.review(number, "approve", by="carol")
    shop.review(number, "request_changes", "No")
    assert "your call on this head is not an approval" in scenario.operate()
    shop.push(number, {"note.txt": "Another line.\n"})
    scenario.review()
    assert "You asked for changes" in scenario.operate()
    assert not shop.server.writes()


def test_words_of_work_in_progress_put_it_back_to_draft_once(scenario, shop):
    number = scenario.open(NOTE)
    shop.pulls[number].body = "Do not merge yet."  # Edited after the review.
    scenario.operate()
    assert (shop.state(number), scenario.comment_headings(number)) == ("draft", ["Back to draft"])
    assert "is a draft" in scenario.operate()
    shop.pulls[number].draft = False
    assert "does not look finished" in scenario.operate()
    assert (shop.state(number), scenario.comment_headings(number)) == ("open", ["Back to draft"])


def test_another_target_or_a_rewritten_one_is_not_merged_into(scenario, shop):
    shop.commit({"other.txt": "A line.\n"}, "release")
    start = scenario.tip()
    shop.commit({"withdrawn.txt": "A line.\n"})
    shop.open(NOTE, target="release")
    scenario.open({"second.txt": "A line.\n"})
    shop.clone.git("push", "-q", "--force", shop.remote, f"{start}:main")
    assert "main has been rewritten" in scenario.operate()
    assert not shop.server.writes()


@pytest.mark.parametrize("approved_on", ["forge", "inbox"])
def test_an_approval_does_not_cover_what_a_rewritten_target_adds(scenario, shop, home, clock, approved_on):
    def approve():
        if approved_on == "forge":
            shop.review(number, "approve")
        else:
            DecisionRecorder(home, change_store, clock=clock).call(Call.APPROVE)

    scenario.configure(merge="approved")
    start = scenario.tip()
    shop.commit({"withdrawn.txt": "A line.\n"})
    number = scenario.open(NOTE)
    change_store = scenario.station.context.artifacts[shop.key(number)]
    approve()
    shop.clone.git("push", "-q", "--force", shop.remote, f"{start}:main")
    assert "waits for a new review" in scenario.operate()
    clock.advance(minutes=5)
    scenario.review()
    assert [file.path for file in change_store.review(2).files] == ["note.txt", "withdrawn.txt"]
    assert "waits for your approval" in scenario.operate()
    assert not shop.server.writes()
    DecisionRecorder(home, change_store, clock=clock).call(Call.APPROVE)
    assert "You approved it." in scenario.operate()


def test_a_secret_that_one_push_adds_and_removes_is_raised_and_not_merged(scenario, shop):
    number = shop.open({"settings.py": f"AWS = '{KEY}'\n"} | NOTE)
    leaked = shop.head(number)
    shop.push(number, {"settings.py": None})
    scenario.review()
    shop.review(number, "approve")
    (signal,) = scenario.station.context.artifacts[shop.key(number)].latest().signals
    assert (signal.check, signal.path, leaked[:7] in signal.message) == ("secret", "settings.py", True)
    assert "will not be merged" in scenario.operate()
    assert not shop.server.writes()


def test_source_that_nothing_has_read_is_not_merged(scenario, shop):
    shop.review(scenario.open({"huge.py": "x = 1\n" * 400_000}), "approve")
    assert "Nothing has read huge.py" in scenario.operate()
    assert not shop.server.writes()


def test_an_unexpected_tree_pauses_merging_and_deploying_until_the_person_resumes(scenario, shop, clock):
    scenario.configure(deploy_workflow="deploy.yml", deploy_on_green=False)
    first, second = shop.open(NOTE), shop.open({"second.txt": "A line.\n"})
    scenario.review()
    shop.server.lands_instead = shop.clone.git("rev-parse", f"{shop.head(second)}^{{tree}}")
    assert "differs from the expected tree in note.txt, second.txt" in scenario.operate(fails=True)
    assert (shop.state(first), shop.state(second), shop.server.dispatched) == ("merged", "open", [])
    assert "reviewd operate resume" in scenario.fault.fix
    shop.server.lands_instead = None
    scenario.configure(deploy_workflow="deploy.yml", deploy_on_green=False, max_revert_rate=1)
    merging.resume(scenario.journal, clock)
    scenario.operate()
    assert (shop.state(second), shop.server.dispatched) == ("merged", [("deploy.yml", "refs/heads/main")])


def test_failing_health_pauses_everything_and_says_so_once(scenario, shop):
    number = scenario.open(NOTE)
    scenario.obstacle = "Health is failing. The critic is retired."
    assert "nothing is merged while health fails" in scenario.operate()
    assert scenario.operate() == f"alice/shop: paused. {scenario.obstacle}"
    assert not shop.server.writes()
    scenario.obstacle = None
    scenario.operate()
    assert shop.state(number) == "merged"


def test_a_merge_or_a_comment_whose_answer_is_lost_is_not_sent_again(scenario, shop):
    number = scenario.open(NOTE)
    shop.server.fail("PUT", "/merge$", 502, after=True)
    shop.server.fail("POST", "/comments$", 502, after=True)
    for fails in (True, True, False):
        scenario.operate(fails=fails)
    assert [request.method for request in shop.server.writes()] == ["PUT", "POST"]
    assert (len(scenario.journal.done(OperatorAction.MERGE)), scenario.comment_headings(number)) == (1, ["Merged"])


@pytest.mark.parametrize("lands", ["between cycles", "before the second request", "during the second request"])
def test_a_merge_that_lands_after_its_request_was_given_up_is_still_the_operators(scenario, shop, monkeypatch, lands):
    scenario.configure(deploy_workflow="deploy.yml", deploy_on_green=False)
    number = scenario.open(NOTE)
    shop.server.fail("PUT", "/merge$", 502)
    scenario.operate(fails=True)

    def land_first(step):
        def landed(*arguments):
            shop.server.land(shop.pulls[number])
            return step(*arguments)

        return landed

    if lands == "between cycles":
        shop.set_ci(shop.head(number), "failing")
        scenario.operate()
        shop.server.land(shop.pulls[number])
    elif lands == "before the second request":
        monkeypatch.setattr(landing, "merge", land_first(landing.merge))
    else:
        monkeypatch.setattr(landing, "_merge_entry", land_first(landing._merge_entry))
    said = scenario.operate()
    assert "not merged" not in said
    (merge,) = scenario.journal.done(OperatorAction.MERGE)
    assert (merge.commit, scenario.comment_headings(number)) == (scenario.tip(), ["Merged", "Dispatched"])
    assert shop.server.dispatched == [("deploy.yml", "refs/heads/main")]


def test_a_refusal_by_branch_protection_is_told_once_and_stops_no_other_merge(scenario, shop):
    first, second = shop.open(NOTE), shop.open({"second.txt": "A line.\n"})
    scenario.review()
    shop.server.fail("PUT", f"/{first}/merge$", 405, {"message": "At least 2 approving reviews are required"}, times=2)
    assert "At least 2 approving reviews" in scenario.operate()
    scenario.operate()
    assert (shop.state(first), shop.state(second), len(scenario.journal.done(OperatorAction.TO_PERSON))) == (
        "open",
        "merged",
        1,
    )


def test_a_dry_run_foresees_the_conflict_and_writes_nothing(scenario, shop, home, models, monkeypatch):
    scenario.configure(deploy_workflow="deploy.yml", deploy_on_green=False)
    for tax in (21, 22):
        shop.open({"prices.py": f"TAX = {tax}\n"})
    scenario.review()
    monkeypatch.delenv("SHOP_WRITE_TOKEN")
    models.requests.clear()
    before = {path: path.read_bytes() for path in home.data.rglob("*") if path.is_file()}
    scenario.operate(dry=True)
    assert [line.splitlines()[0] for line in scenario.lines] == [
        "alice/shop #1: would merge",
        "alice/shop #2: would have the models try its conflicts",
        "alice/shop #1: would deploy",
    ]
    assert {path: path.read_bytes() for path in home.data.rglob("*") if path.is_file()} == before
    assert (shop.server.writes(), models.requests) == ([], [])
