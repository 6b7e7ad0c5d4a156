import pytest

from reviewd import pages
from reviewd.cli.reports import summarise
from reviewd.pages import markdown
from reviewd.records.diff import StoredCode
from reviewd.records.runs import CaseResult, CheckResult, NotRunLine, RunProblem, Runs
from tests.pages.hostile import ATTACKS, poisoned
from tests.pages.samples import FILES, full_review
from tests.pages.test_markdown import headings

RUNS = Runs(
    tests=[
        CaseResult(id="test_broken", base="passed", head="failed", confirmed=True, output="assert 1 == 2"),
        CaseResult(id="test_old", base="failed", head="failed"),
        CaseResult(id="test_new", base="passed", head="passed", new=True),
    ],
    not_run=[NotRunLine(path="shop/cart.py", line=line) for line in (4, 5, 9)],
    checks=[CheckResult(command="ruff check", base="passed", head="failed", new=["E501"])],
    problems=[RunProblem(message="Coverage was stopped.")],
)


def test_the_page_markdown_and_the_terminal_say_the_same(capsys):
    review = full_review().but(runs=RUNS)
    summarise(review, None)
    printed = [markdown.render(review), capsys.readouterr().out]
    for text in (*printed, pages.render(review, StoredCode(files=FILES))):
        assert "1 test fails with this change, twice" in text
        assert "test_broken" in text
        assert "1 of 3 tests passed" in text
        assert "1 new test does not bite" in text
        assert "fails, and passed at the base, with new output" in text
        assert "Coverage was stopped." in text
    assert all("shop/cart.py:4–5, 9" in text for text in printed)


@pytest.mark.parametrize("attack", ATTACKS)
def test_what_the_changes_code_wrote_stays_text_in_markdown(attack):
    review = full_review().but(runs=RUNS)
    assert headings(markdown.render(poisoned(review, attack))) == headings(markdown.render(review))
