from datetime import timedelta

import pytest

from reviewd.clock import now
from reviewd.records.change import Call
from reviewd.records.decision import Action, Channel
from reviewd.records.finding import EarlierFinding, Verdict
from tests.posting.support import finding
from tests.standins.forges import ALL

on_github = pytest.mark.parametrize("kind", ["github"])

ROUNDING = finding("F1", title="Does rounding lose cents?", body="`round` drops the fraction of the total.")
CHECK = finding("F2", 28, title="Why is the balance check removed?", body="Refunds can now exceed the balance.")
NAMING = finding("F3", 7, title="Could this have a clearer name?")
FAR = finding("F4", 15, title="Is the ledger written twice?")


@pytest.mark.parametrize("kind", ALL)
def test_a_review_written_on_the_forge_becomes_decisions_once(shop, person):
    person.file(ROUNDING, CHECK, NAMING, FAR, finding("F5", folded=True))
    comments = [
        ("refund.py", 5, f"**Warning:** {ROUNDING.title}\r\n\r\n{ROUNDING.body}"),
        ("refund.py", 29, "Please keep the balance check.\n\nFinance needs it."),
        ("refund.py", 7, "This wants a test."),
    ]
    shop.comment(person.number, "A colleague's thought on rounding cents.", "refund.py", 4)
    shop.review(person.number, Call.REQUEST_CHANGES, f"Also: {FAR.title}", comments)
    expected = [("keep", "F1"), ("edit", "F2"), ("add", "P1"), ("drop", "F3"), ("keep", "F4")]
    assert person.read_back() == [*expected, ("call", "request_changes"), ("post", "request_changes")]
    assert person.read_back() == []

    assert {each.via for each in person.change_store.decisions()} == {Channel.FORGE}
    state = person.change_store.state(1)
    edited, added = state.comment("F2").finding, state.comment("P1").finding
    assert (edited.title, edited.body) == (
        "Please keep the balance check.",
        "Finance needs it.",
    )
    assert (added.quote, added.by) == ("step_7()", "person")
    assert state.current_call.recommendation is Call.COMMENT
    again = person.posting.preview(person.key)
    assert (again.comments, again.obstacle) == ([], "This review has already been posted.")


@pytest.mark.parametrize("kind", ["github", "gitlab", "azure"])
def test_a_review_belongs_to_the_round_of_its_head_and_later_rounds_reply_in_its_threads(shop, person):
    person.file(ROUNDING)
    shop.review(person.number, Call.COMMENT, comments=[("refund.py", 5, "Rounding loses cents here.")])
    shop.push(person.number, {"other.py": "x = 1\n"})
    shop.review(person.number, Call.APPROVE)
    assert person.read_back() == [("edit", "F1"), ("call", "comment"), ("post", "comment")]

    person.file(
        CHECK,
        earlier=[EarlierFinding(id="F1", verdict=Verdict.OPEN, finding=ROUNDING, raised_in=1)],
        finished_at=now() + timedelta(hours=1),
    )
    assert person.read_back() == [("call", "approve"), ("post", "approve")], "they cannot have left out what came later"
    assert [each.round for each in person.posts()] == [1, 2]
    assert [(reply.finding, reply.thread.line) for reply in person.call(Call.COMMENT).replies] == [("F1", 5)]


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_reply_or_a_passing_remark_is_no_review_and_a_further_comment_takes_back_no_call(shop, person):
    person.file(ROUNDING)
    shop.comment(person.number, "I will look tomorrow.", by="bob")
    shop.comment(person.number, "Is this right?", "refund.py", 4)
    shop.review(person.number, Call.COMMENT, comments=[("refund.py", 4, "I think so.")])
    assert person.read_back() == []
    person.post(person.call(Call.APPROVE))
    shop.review(person.number, Call.COMMENT, comments=[("refund.py", 8, "One more thing.")])
    assert person.read_back() == [("add", "P1"), ("post", "approve")]
    assert person.change_store.state(1).call is Call.APPROVE


@on_github
def test_what_was_decided_here_afterwards_stands(shop, person):
    person.file(ROUNDING, CHECK)
    shop.review(person.number, Call.APPROVE)
    later = now() + timedelta(minutes=1)
    person.decide(Action.KEEP, finding="F1", at=later)
    person.decide(Action.CALL, call=Call.REQUEST_CHANGES, at=later)
    assert person.read_back() == [("drop", "F2"), ("post", "approve")]
    preview = person.posting.preview(person.key)
    assert (preview.call, [each.finding for each in preview.comments], preview.obstacle) == (
        Call.REQUEST_CHANGES,
        ["F1"],
        None,
    )


@on_github
def test_pasting_the_markdown_keeps_every_finding(shop, person):
    person.file(ROUNDING, CHECK.but(title="Is @alice's <b> safe?"))
    shop.review(person.number, Call.COMMENT, person.call(Call.COMMENT).markdown)
    assert person.read_back() == [("keep", "F1"), ("keep", "F2"), ("call", "comment"), ("post", "comment")]


@on_github
def test_a_crash_half_way_repeats_nothing(shop, person):
    person.file(ROUNDING, NAMING)
    shop.review(
        person.number, Call.APPROVE, comments=[("refund.py", 5, "Rounding loses cents."), ("refund.py", 2, "Typo.")]
    )
    whole, log = person.read_back(), person.change_store.folder / "decisions.jsonl"
    lines = log.read_text().splitlines(keepends=True)
    for written in range(len(whole) - 1):
        log.write_text("".join(lines[:written]))
        assert person.read_back() == whole[written:]
