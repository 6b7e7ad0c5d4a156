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
def recorder(served, home, clock):
    return DecisionRecorder(home, served.context.artifacts[a_round().key], clock=clock)


def test_each_act_is_logged_with_what_it_replaced(recorder):
    original = recorder.review.findings[0]
    recorder.edit("f1", body="One.\r\nTwo.\r\n")
    recorder.regrade("F1", Severity.WARNING)
    recorder.drop("F1", DropReason.NIT, "Not now.")
    edit, regrade, drop = recorder.change_store.decisions()
    assert (edit.before, edit.after) == (original, original.but(body="One.\nTwo."))
    assert (regrade.before, regrade.after) == (edit.after, edit.after.but(severity="warning"))
    assert (drop.before, drop.reason, drop.text) == (regrade.after, "nit", "Not now.")


def test_saving_a_finding_unchanged_keeps_it(recorder):
    recorder.edit("F1", title=recorder.review.findings[0].title)
    recorder.regrade("F1", Severity.BLOCKING)
    assert [each.action for each in recorder.change_store.decisions()] == [Action.KEEP, Action.KEEP]


def test_what_is_repeated_is_logged_once(recorder):
    for _ in range(2):
        recorder.read()
        recorder.open_diff()
        recorder.call(Call.APPROVE, "Good.")
        recorder.reveal()
    recorder.call(Call.COMMENT)
    assert [each.action for each in recorder.change_store.decisions()] == ["read", "open_diff", "call", "call"]
    assert recorder.state.summary.text == "Good."


def test_findings_added_at_once_get_names_of_their_own(recorder):
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda line: recorder.add(JOBS, line, Side.NEW, f"Line {line}?\n\nMore."), range(1, 5)))
    assert sorted(each.id for each in added) == ["P1", "P2", "P3", "P4"]
    assert (added[0].title, added[0].body, added[0].by) == ("Line 1?", "More.", "person")


def test_the_question_of_fit_is_decided_like_a_finding(recorder):
    recorder.edit("FIT", title="Was this agreed?")
    assert recorder.state.question.text == "Was this agreed?"
    recorder.drop("fit")
    assert recorder.state.is_dropped("fit")


def test_a_call_is_kept_when_the_queue_is_damaged(recorder, home):
    (home.queue / "queue.json").write_text("")
    recorder.call(Call.APPROVE)
    assert recorder.state.call is Call.APPROVE


@pytest.mark.parametrize(
    ("act", "why"),
    [
        (lambda recorder: recorder.keep("F9"), "It has F1, F2, F3"),
        (lambda recorder: recorder.drop("F4"), "restore it first"),
        (lambda recorder: recorder.restore("F1"), "has not set F1 aside"),
        (lambda recorder: recorder.edit("F1", title=" "), "cannot be empty"),
        (lambda recorder: recorder.edit("fit", body="More."), "one line"),
        (lambda recorder: recorder.regrade("fit", Severity.WARNING), "no standing finding"),
        (lambda recorder: recorder.add(JOBS, 99, Side.NEW, "Here?"), "no line 99"),
        (lambda recorder: recorder.add(JOBS, 1, Side.OLD, "Here?"), "old side"),
        (lambda recorder: recorder.add(JOBS, 1, Side.NEW, "\n"), "empty"),
        (lambda recorder: recorder.tick("other.py"), "not in this change"),
    ],
)
def test_what_cannot_be_done_is_explained(recorder, act, why):
    with pytest.raises(Misuse, match=why):
        act(recorder)
    assert recorder.change_store.decisions() == []
