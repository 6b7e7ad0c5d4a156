"""A page whose daemon has stopped."""

import pytest
from playwright.sync_api import expect

from tests.inbox.support import a_round

pytestmark = pytest.mark.long


def test_reading_shows_no_warning_but_a_decision_does(page, served):
    address = served.file(a_round())
    page.route("**/*", lambda route: route.abort() if route.request.method == "POST" else route.continue_())
    with page.expect_event("requestfailed", lambda request: '"read"' in (request.post_data or "")):
        page.goto(served.link.replace("/?", f"{address}?"))
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.get_by_text("Not saved")).to_have_count(0)
    page.get_by_role("button", name="Keep").first.click()
    expect(page.get_by_text("Not saved")).to_have_count(1)
