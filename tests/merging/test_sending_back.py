import pytest

from reviewd.merging.journal import OperatorAction


@pytest.mark.long
@pytest.mark.parametrize(("grade", "severity"), [("plausible", "blocking"), ("confirmed", "warning")])
def test_only_a_confirmed_blocking_finding_goes_to_the_author(scenario, shop, grade, severity):
    scenario.finds("tax.txt", "rate = -1", grade, severity)
    scenario.open({"tax.txt": "rate = -1\n"})
    assert "needs your approval" in scenario.operate()
    assert not shop.server.writes()


@pytest.mark.long
def test_it_goes_back_only_for_new_defects_and_at_most_three_times(scenario, shop):
    scenario.finds("0.txt", "rate = 0")
    number = scenario.open({"0.txt": "rate = 0\n"})
    scenario.operate()
    assert "waits for its author" in scenario.operate()
    (comment,) = shop.said(number)
    assert "Is rate = 0 right?" in comment

    scenario.answers.clear()
    shop.push(number, {"note.txt": "The defect stays.\n"})
    scenario.review()
    assert "needs your approval" in scenario.operate()
    assert scenario.comment_headings(number) == ["Sent back"]

    for rate in (1, 2, 3, 4):
        scenario.finds(f"{rate}.txt", f"rate = {rate}")
        shop.push(number, {f"{rate}.txt": f"rate = {rate}\n"})
        scenario.review()
        scenario.operate()
    assert scenario.comment_headings(number) == ["Sent back", "Sent back", "Sent back", "Over to a person"]
    assert [entry.names for entry in scenario.journal.done(OperatorAction.SEND_BACK)] == [["F1"], ["F2"], ["F3"]]
    assert shop.state(number) == "open"


def test_a_models_words_mention_nobody(scenario, shop):
    scenario.finds("tax.txt", "@carol")
    number = scenario.open({"tax.txt": "@carol\n"})
    scenario.operate()
    assert "Is @carol right?" not in shop.said(number)[0]
    assert "carol" in shop.said(number)[0]
