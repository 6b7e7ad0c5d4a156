"""The reviewer's steps before and after a change are checked and graded before they are shown."""

from reviewd.pages import markdown
from reviewd.records.finding import Grade
from tests.shop import graded, quote

CHECK = {"text": "Check the amount", "evidence": quote(10, "check(order, amount)")}
RECORD = {"text": "Write the ledger entry", "evidence": quote()}


def test_steps_are_graded_by_the_critic_and_shown_side_by_side(shop, rendered):
    grades = [graded("B1", "confirmed", quote()), graded("A1", "plausible")]
    shop.answer({"findings": [], "steps_before": [CHECK], "steps_after": [RECORD]}, {"grades": grades})
    review = shop.review()
    assert [(step.id, step.evidence.side, step.grade) for step in review.steps] == [
        ("B1", "old", Grade.CONFIRMED),
        ("A1", "new", Grade.PLAUSIBLE),
    ]
    assert "Write the ledger entry" in shop.requests("critic")[-1].prompt
    assert "Write the ledger entry" in shop.change_store.page(1).read_text()
    assert "After: + Write the ledger entry (not confirmed)" in markdown.render(review)


def test_one_false_quote_discards_all_the_steps(shop):
    invented = {"text": "Email the customer", "evidence": quote(text="send_email(order)")}
    shop.answer({"findings": [], "steps_before": [CHECK], "steps_after": [RECORD, invented]})
    assert shop.review().steps == []


def test_steps_are_not_shown_if_the_critic_refutes_one(shop):
    shop.answer({"findings": [], "steps_after": [RECORD]}, {"grades": [graded("A1", "refuted", quote())]})
    text = markdown.render(shop.review())
    assert "Write the ledger entry" not in text
    assert "the critic refuted 1 of them" in text
