from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewd.errors import Misuse
from reviewd.records.change import Call
from reviewd.records.decision import Action, DropReason
from reviewd.records.diff import Side
from reviewd.records.finding import Severity
from reviewd.rounds.deciding import DecisionRecorder
from tests.inbox.support import Served, a_round

JOBS = "jobs/refunds.py"


@pytest.fixture
def served(home, clock):
    served = Served(home, clock)
    served.file(a_round())
    return served


@pytest.fixture
def desk(served, home, clock):
    return DecisionRecorder(home, served.context.artifacts[a_round().key], clock=clock)


def test_each_act_is_logged_with_what_it_replaced(desk):
    original = desk.review.findings[0]
    desk.edit("f1", body="One.\r\nTwo.\r\n")
    desk.regrade("F1", Severity.WARNING)
    desk.drop("F1", DropReason.NIT, "Not now.")
    edit, regrade, drop = desk.change_store.decisions()
    assert (edit.before, edit.after) == (original, original.but(body="One.\nTwo."))
    assert (regrade.before, regrade.after) == (edit.after, edit.after.but(severity="warning"))
    assert (drop.before, drop.reason, drop.text) == (regrade.after, "nit", "Not now.")


def test_saving_a_finding_unchanged_keeps_it(desk):
    desk.edit("F1", title=desk.review.findings[0].title)
    desk.regrade("F1", Severity.BLOCKING)
    assert [each.action for each in desk.change_store.decisions()] == [Action.KEEP, Action.KEEP]


def test_what_is_repeated_is_logged_once(desk):
    for _ in range(2):
        desk.read()
        desk.open_diff()
        desk.call(Call.APPROVE, "Good.")
        desk.reveal()
    desk.call(Call.COMMENT)
    assert [each.action for each in desk.change_store.decisions()] == ["read", "open_diff", "call", "call"]
    assert desk.state.summary.text == "Good."


def test_findings_added_at_once_get_names_of_their_own(desk):
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda line: desk.add(JOBS, line, Side.NEW, f"Line {line}?\n\nMore."), range(1, 5)))
    assert sorted(each.id for each in added) == ["P1", "P2", "P3", "P4"]
    assert (added[0].title, added[0].body, added[0].by) == ("Line 1?", "More.", "person")


def test_the_question_of_fit_is_decided_like_a_finding(desk):
    desk.edit("FIT", title="Was this agreed?")
    assert desk.state.question.text == "Was this agreed?"
    desk.drop("fit")
    assert desk.state.is_dropped("fit")


def test_a_call_is_kept_when_the_queue_is_damaged(desk, home):
    (home.queue / "queue.json").write_text("")
    desk.call(Call.APPROVE)
    assert desk.state.call is Call.APPROVE


@pytest.mark.parametrize(
    ("act", "why"),
    [
        (lambda desk: desk.keep("F9"), "It has F1, F2, F3"),
        (lambda desk: desk.drop("F4"), "restore it first"),
        (lambda desk: desk.restore("F1"), "has not set F1 aside"),
        (lambda desk: desk.edit("F1", title=" "), "cannot be empty"),
        (lambda desk: desk.edit("fit", body="More."), "one line"),
        (lambda desk: desk.regrade("fit", Severity.WARNING), "no standing finding"),
        (lambda desk: desk.add(JOBS, 99, Side.NEW, "Here?"), "no line 99"),
        (lambda desk: desk.add(JOBS, 1, Side.OLD, "Here?"), "old side"),
        (lambda desk: desk.add(JOBS, 1, Side.NEW, "\n"), "empty"),
        (lambda desk: desk.tick("other.py"), "not in this change"),
    ],
)
def test_what_cannot_be_done_is_explained(desk, act, why):
    with pytest.raises(Misuse, match=why):
        act(desk)
    assert desk.change_store.decisions() == []
