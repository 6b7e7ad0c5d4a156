from pathlib import Path

from reviewd.pages import markdown
from tests.support import reviewd

RENAMED = {"shop/ledger.py": "def book(order, amount):\n    order.entries.append(amount)\n"}
PROBLEM = "still uses `record`, which this change renames to `book` (line 1)"


def test_a_left_behind_line_is_a_signal_and_reaches_the_models_and_the_top_of_the_page(shop):
    shop.repo.commit(RENAMED)
    shop.answer()
    review = shop.review()

    assert [(each.check, each.path, each.line) for each in review.signals] == [("left_behind", "shop/refunds.py", 1)]
    for role in ("reviewer", "critic"):
        prompt = shop.requests(role)[0].prompt
        assert f"shop/refunds.py {PROBLEM}:\n> 1: from shop.ledger import record\n" in prompt
        assert "- api `record` renamed to `book` (shop/ledger.py:1)\n" in prompt
    assert PROBLEM in markdown.render(review).partition("\n## ")[0]
    top_of_page = Path(review.page).read_text().partition('id="diagrams"')[0]
    assert "from shop.ledger import <mark>record</mark>" in top_of_page


def test_the_terminal_shows_a_left_behind_line_once(shop):
    shop.repo.commit(RENAMED)
    output = reviewd("review", "--repo", str(shop.repo.path), "--map-only").stdout
    assert output.count("still uses") == 1
    assert "    1: from shop.ledger import record\n" in output
