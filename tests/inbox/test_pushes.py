"""The author pushes while the person is typing. Chromium, real rounds and a real Gitea."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from reviewd import agents, forges
from reviewd.forges.markers import unmarked
from tests.inbox.support import follow, press
from tests.standins.gitea import GiteaProject

pytestmark = pytest.mark.long

LINES = [f"{name} = load('{name}')\n" for name in ("orders", "refunds", "ledger", "prices", "stock", "taxes")]


@pytest.mark.timeout(300)
def test_unsaved_words_follow_a_push_and_are_posted_on_their_lines(page, served, models, tmp_path, monkeypatch):
    shop = GiteaProject(tmp_path / "clone").export(monkeypatch)
    number = shop.open({"load.py": "".join(LINES)})
    served.configure(sources=[shop.source()], models=models.settings())

    def review():
        with closing(forges.connect(shop.source())) as forge:
            change = forge.change(shop.name, number)
            served.context.rounds.review(change, forge, agents.team(served.context.settings))
        return served.context.artifacts[change.key].folder.name

    page.goto(served.link.replace("/?", f"/reviews/{review()}/1?"))
    for line, text in ((3, "Which ledger"), (5, "Half a")):
        page.locator(f'#diff [data-line="{line}"] th').last.click()
        page.keyboard.type(text)
    page.get_by_label("Your summary").fill("Nearly there.")

    edited = LINES[2].replace(")", ", fresh=True)")
    shop.push(number, {"load.py": "".join([*LINES[:2], *["import os\n"] * 5, edited, *LINES[3:]])})
    review()
    expect(page.locator("#later")).to_contain_text("Round 2 is ready")
    follow(page, "Open it")
    expect(page.get_by_label("Your summary")).to_have_value("Nearly there.")
    expect(page.locator("#call [aria-pressed=true]")).to_have_count(0)
    expect(page.locator("#unplaced")).to_contain_text("load.py:3 in round 1")
    page.screenshot(path=tmp_path / "drafts.png", full_page=True)

    page.locator('#diff [data-line="10"] + .composing [name=text]').focus()
    page.keyboard.press("End")
    page.keyboard.type(" thought.")
    press(page, "Control+Enter")
    expect(page.locator("#P1")).to_contain_text("Half a thought.")
    page.locator("#unplaced").get_by_role("button", name="Add to the review").click()
    expect(page.locator("#P2")).to_contain_text("The author has edited its line since")
    expect(page.locator(".composing")).to_have_count(0)

    page.get_by_role("button", name="Request changes").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Preview and post").click()
    expect(page.locator(".card.comment > .quote")).to_have_text([LINES[4].strip(), edited.strip()])
    page.screenshot(path=tmp_path / "preview.png", full_page=True)
    page.get_by_role("button", name="Post").click()
    expect(page.locator(".toast")).to_contain_text("is posted")
    assert [(call, unmarked(body)) for call, body in shop.reviews(number)] == [("request_changes", "Nearly there.")]
    assert [(line, unmarked(body)) for _, line, body in shop.inline(number)] == [
        (10, "**Suggestion:** Half a thought."),
        (8, "**Suggestion:** Which ledger"),
    ]
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.startsWith('draft'))") == []
