import pytest

from reviewd.merging.journal import OperatorAction


@pytest.mark.parametrize(("grade", "severity"), [("plausible", "blocking"), ("confirmed", "warning")])
def test_only_a_confirmed_blocking_finding_goes_to_the_author(yard, shop, grade, severity):
    yard.finds("tax.txt", "rate = -1", grade, severity)
    yard.open({"tax.txt": "rate = -1\n"})
    assert "needs your approval" in yard.operate()
    assert not shop.server.writes()


def test_it_goes_back_only_for_new_defects_and_at_most_three_times(yard, shop):
    yard.finds("0.txt", "rate = 0")
    number = yard.open({"0.txt": "rate = 0\n"})
    yard.operate()
    assert "waits for its author" in yard.operate()
    (comment,) = shop.said(number)
    assert "Is rate = 0 right?" in comment

    yard.answers.clear()
    shop.push(number, {"note.txt": "The defect stays.\n"})
    yard.review()
    assert "needs your approval" in yard.operate()
    assert yard.openings(number) == ["Sent back"]

    for rate in (1, 2, 3, 4):
        yard.finds(f"{rate}.txt", f"rate = {rate}")
        shop.push(number, {f"{rate}.txt": f"rate = {rate}\n"})
        yard.review()
        yard.operate()
    assert yard.openings(number) == ["Sent back", "Sent back", "Sent back", "Over to a person"]
    assert [entry.names for entry in yard.journal.done(OperatorAction.SEND_BACK)] == [["F1"], ["F2"], ["F3"]]
    assert shop.state(number) == "open"


def test_a_models_words_mention_nobody(yard, shop):
    yard.finds("tax.txt", "@carol")
    number = yard.open({"tax.txt": "@carol\n"})
    yard.operate()
    assert "Is @carol right?" not in shop.said(number)[0]
    assert "carol" in shop.said(number)[0]
