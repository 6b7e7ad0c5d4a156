"""What the person has written and decided, after the author has pushed, rebased or merged."""

import pytest

from reviewd import agents
from reviewd.inbox.rows import InboxListing
from reviewd.posting import Poster
from reviewd.records.change import Call, ChangeState
from reviewd.records.decision import Action
from reviewd.records.diff import Side
from reviewd.rounds.deciding import DecisionRecorder
from reviewd.rounds.replies import says_done
from reviewd.stages.context import StageContext
from tests.shop import finding
from tests.standins.models import Submit

NOTES = "notes.txt"


@pytest.fixture
def reviewed(shop):
    shop.answer({"purpose": "Sends refunds later.", "findings": [finding()]})
    shop.review()
    shop.answer()
    return shop


def recorder(shop, round=None):
    return DecisionRecorder(shop.home, shop.change_store, round, clock=shop.clock)


def preview(shop):
    return Poster(shop.home, []).preview(shop.target.change.key)


def test_the_call_and_the_summary_hold_over_a_rebase_and_only_the_summary_over_a_push(reviewed):
    recorder(reviewed).call(Call.APPROVE, "Good.")
    reviewed.rebase_over({"other.txt": "upstream\n"})
    assert reviewed.review().carried_from == 1
    assert (preview(reviewed).call, preview(reviewed).body) == (Call.APPROVE, "Good.")

    reviewed.push("note 1\n", "note one\n", NOTES)
    reviewed.review()
    state = reviewed.change_store.state()
    assert (state.call, state.summary.text, state.is_recommendation_open) == (None, "Good.", False)
    recorder(reviewed).call(Call.COMMENT)
    assert preview(reviewed).body == "Good."


@pytest.mark.parametrize("is_saved_before_push", [False, True])
def test_a_comment_follows_its_line_or_the_person_is_told(reviewed, is_saved_before_push):
    lines = (reviewed.repo.path / NOTES).read_text().splitlines()

    def save():
        for line in (3, 6, 9):
            recorder(reviewed, 1).add(NOTES, line, Side.NEW, f"About line {line}.")

    if is_saved_before_push:
        save()
    edited = f"{lines[2]}, edited"
    pushed = [*lines[:2], *["import x"] * 5, edited, *lines[3:8], *lines[9:]]
    reviewed.repo.commit({NOTES: "\n".join(pushed) + "\n"})
    reviewed.review()
    if not is_saved_before_push:
        save()
    recorder(reviewed).call(Call.COMMENT)
    shown = preview(reviewed)
    placed = {each.finding: (each.line, shown.code[each.finding][0].text) for each in shown.comments}
    assert (placed["P1"], placed["P2"], "P3" in placed) == ((8, edited), (11, lines[5]), False)
    assert f"```\n{lines[8]}\n```\n\n**Suggestion:** About line 9." in shown.body
    assert [note.split(",")[0].split(" since")[0] for note in shown.notes] == [
        "The author has edited the line of P1",
        "The line of P3 is gone",
    ]


def test_a_fix_that_is_merged_before_its_round_keeps_the_review_and_the_call(reviewed):
    recorder(reviewed).call(Call.REQUEST_CHANGES, "Not yet.")
    reviewed.decide(Action.POST, call=Call.REQUEST_CHANGES)
    head = reviewed.push("note 1\n", "note one\n", NOTES)
    merged = reviewed.target.change.but(state=ChangeState.MERGED)
    reviewed.change_store.close(merged)
    page = reviewed.rounds.map(merged, reviewed, "It was merged without a review.")
    assert f"The author then pushed {head[:7]}, which was merged before any model had reviewed it." in page.gaps[0]
    assert ([(each.id, each.verdict) for each in page.earlier], page.since.delta.files) == (
        [("F1", "not_checked")],
        [NOTES],
    )
    row = InboxListing(StageContext(reviewed.home, reviewed.rounds.settings, reviewed.clock)).row(merged.key)
    assert row.status.text == "You requested changes; pushed and merged since"


def test_a_damaged_old_round_does_not_block_later_ones(reviewed):
    recorder(reviewed).keep("F1")
    reviewed.decide(Action.POST, call=Call.COMMENT)
    reviewed.push("note 1\n", "note one\n", NOTES)
    reviewed.review()
    (reviewed.change_store.folder / "1" / "review.json").write_text("{")
    reviewed.push("note 2\n", "note two\n", NOTES)
    review = reviewed.review()
    assert (review.round, "round 1 is damaged" in review.notes[0]) == (3, True)
    assert reviewed.change_store.state().comment("F1").delivery == "sent"


def test_a_question_is_answered_for_the_round_on_the_screen_after_a_push_is_mapped(reviewed):
    reviewed.push("note 1\n", "note one\n", NOTES)
    rounds = reviewed.rounds
    assert rounds.map(reviewed.target.change, reviewed, "It is waiting.").round == 2
    reviewed.server.script = lambda request: Submit(answer="Yes.")
    for round in (1, None):
        answered = recorder(reviewed, round).ask(rounds, agents.team(rounds.settings), "Sure?", "f1")
        assert (answered.round, answered.finding, answered.answer) == (1, "F1", "Yes.")


@pytest.mark.parametrize(
    "reply",
    [
        "Not yet fixed",
        "Hasn’t been addressed.",
        "This will be fixed in a follow-up.",
        "Should this be removed?",
        "Nothing changed here.",
        "Partly done.",
        "Fixed the first, but the second is not done.",
        "> Is this fixed\n\nNo.",
    ],
)
def test_a_reply_that_does_not_say_done_is_no_claim(reply):
    assert not says_done(reply)


@pytest.mark.parametrize("reply", ["Done", "Good catch, fixed in abc123.", "Removed. It was not needed.", "Fixed, ok?"])
def test_a_reply_that_says_done_is_a_claim(reply):
    assert says_done(reply)
