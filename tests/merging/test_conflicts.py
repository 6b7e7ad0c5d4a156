import pytest

from reviewd.merging.hunks import ConflictedFile
from reviewd.merging.proposals import LeftToAuthor
from tests.merging.scenario import PRICES
from tests.standins.models import OVERLOADED, Submit

pytestmark = pytest.mark.long

BOTH = "CITY = 'Oslo'\nROUNDING = 2\n"


@pytest.fixture
def conflicted(scenario, shop):
    """Its branch is `topic-1`."""
    number = scenario.open({"prices.py": PRICES + "ROUNDING = 2\n"})
    shop.commit({"prices.py": PRICES + "CITY = 'Oslo'\n"})
    scenario.resolves(BOTH)
    return number


def test_a_resolution_is_a_merge_commit_which_is_reviewed_before_it_merges(scenario, shop, conflicted, models):
    tip, models.requests[:] = scenario.tip(), []
    scenario.operate()
    assert [request.model for request in models.requests] == [models.reviewer, models.critic]
    assert shop.clone.git("log", "-1", "--format=%P", scenario.tip("topic-1")).split() == [shop.head(conflicted), tip]
    assert "waits for the review" in scenario.operate()
    scenario.review()
    assert scenario.station.rounds("#1")[-1].delta.files == ["prices.py"]
    scenario.operate()
    assert (scenario.read("prices.py"), scenario.comment_headings(conflicted)) == (
        PRICES + BOTH,
        ["Resolved the conflict", "Merged"],
    )


def resolution(text=BOTH, name="H1"):
    return {"submit_resolution": Submit(sure=True, reason="Both.", hunks=[{"id": name, "text": text}])}


@pytest.mark.parametrize(
    ("answers", "why"),
    [
        ({"submit_resolution": Submit(sure=False, reason="They contradict.")}, "They contradict."),
        ({"submit_opinion": Submit(agree=False, reason="One is lost.")}, "The critic did not agree"),
        (resolution(name="H2"), "each conflict exactly once"),
        (resolution("<<<<<<< ours\n"), "left conflict markers"),
        (resolution(BOTH + "import os\n" * 4), "more in prices.py than both sides had"),
        (resolution("CITY = '\u202eOslo'\n"), "cannot be seen"),
    ],
)
def test_in_doubt_it_goes_to_the_author_and_is_not_paid_for_again(scenario, shop, conflicted, models, answers, why):
    scenario.answers |= answers
    assert why in scenario.operate()
    asked = len(models.requests)
    assert "waits for its author" in scenario.operate()
    assert (scenario.tip("topic-1"), scenario.comment_headings(conflicted)) == (shop.head(conflicted), ["Back to you"])
    assert len(models.requests) == asked


def test_a_providers_outage_is_waited_out(scenario, conflicted, models):
    models.faults[models.critic] = OVERLOADED
    scenario.operate(fails=True)
    assert scenario.comment_headings(conflicted) == []


def test_a_push_by_the_author_meanwhile_is_never_overwritten(scenario, shop, conflicted):
    def while_the_critic_thinks(request):
        shop.push(conflicted, {"note.txt": "A line.\n"})
        return Submit(agree=True, reason="Fine.")

    scenario.answers["submit_opinion"] = while_the_critic_thinks
    assert "changed at the last moment" in scenario.operate()
    assert (scenario.tip("topic-1"), shop.said(conflicted)) == (shop.head(conflicted), [])


@pytest.mark.parametrize(
    ("ours", "theirs", "why"),
    [
        ({"prices.py": "TAX = 21\n"}, {"prices.py": None}, "more than its text"),
        ({"logo.png": b"\0a"}, {"logo.png": b"\0b"}, "not a text file"),
    ],
)
def test_a_conflict_that_is_not_in_text_is_shown_to_no_model(scenario, shop, models, ours, theirs, why):
    shop.review(scenario.open(ours | {"note.txt": "A line.\n"}), "approve")
    shop.commit(theirs)
    models.requests.clear()
    assert why in scenario.operate()
    assert not models.requests


def test_only_the_hunks_change_and_lines_end_as_the_files_do():
    text = "a\r\n<<<<<<< head\r\nb\r\n||||||| base\r\n=======\r\nc\r\n>>>>>>> tip\r\n=======\r\nd"
    assert ConflictedFile.parse("a.rst", text, "head", "tip").resolved(["b\nc"]) == "a\r\nb\r\nc\r\n=======\r\nd"


def test_an_authors_line_that_looks_like_a_marker_cannot_move_a_hunks_border():
    with pytest.raises(LeftToAuthor, match="lines of its own"):
        ConflictedFile.parse("a.rst", "<<<<<<< head\nb\n||||||| base\n=======\n=======\n>>>>>>> tip\n", "head", "tip")
