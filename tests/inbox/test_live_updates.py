"""What a live update must leave alone, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.inbox.support import a_round

pytestmark = pytest.mark.long


def update(page, served, review, finding):
    """Drops a finding as another tab would, and waits until the page shows it."""
    served.decide(review, "drop", finding=finding)
    expect(page.locator(f"#{finding} .dropped").first).to_be_attached()


def test_an_update_keeps_a_half_typed_comment_under_its_line_and_the_search_text(page, served):
    review = a_round()
    page.goto(served.link.replace("/?", f"{served.file(review)}?"))
    rows = page.locator("#diff tr[data-line]")
    row_count = rows.count()
    line_id = rows.first.get_attribute("id")
    rows.first.locator("th").first.click()
    page.keyboard.type("Half")
    update(page, served, review, "F1")
    page.keyboard.type(" a comment")

    page.locator("#search input").click()
    page.keyboard.type("ref")
    update(page, served, review, "F2")
    page.keyboard.type("und")

    expect(page.locator("#search input")).to_have_value("refund")
    expect(page.locator(f'[id="{line_id}"] + .composing [name=text]')).to_have_value("Half a comment")
    expect(page.locator(".composing")).to_have_count(1)
    expect(rows).to_have_count(row_count)
