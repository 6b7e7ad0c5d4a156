"""Chromium, the real daemon and a real Gitea."""

import re

import pytest
from playwright.sync_api import expect

from tests.acceptance.harness import RealDaemon, configure
from tests.inbox.support import follow, press
from tests.shop import AFTER, BEFORE, LEDGER, REFUNDS, finding, quote, verdict
from tests.standins.gitea import GiteaProject
from tests.standins.models import Submit
from tests.standins.workstation import local, open_branch
from tests.support import reviewd_process

# A daemon, Gitea and a browser at once are slow on a busy machine.
pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

NIT = finding("Should this have a comment?", "suggestion", None, line=10, text="order.send_later(amount)")
LESSON = "Do not ask for docstrings on one-line functions."


def reviewer(request):
    if request.submit == "submit_answer":
        return Submit(answer="No: nothing retries it.")
    if request.submit != "submit_review" or "You are a senior engineer" not in request.system:
        return None
    if "undo(order)" in request.prompt:
        fixed = verdict("F1", "fixed", quote(12, "order.on_failure(lambda: undo(order))"))
        return Submit(purpose="Sends refunds later.", findings=[], earlier=[fixed])
    return Submit(purpose="Sends refunds later.", findings=[finding(), NIT])


@pytest.mark.timeout(300)
def test_a_whole_morning(page, home, models, tmp_path, monkeypatch):
    shop = GiteaProject(tmp_path / "clone", {REFUNDS: BEFORE, "shop/ledger.py": LEDGER}).export(monkeypatch)
    number = shop.open({REFUNDS: AFTER}, "Send refunds later")
    shop.request_review(number)
    models.script = reviewer
    configure(home, shop.toml(), models.toml())
    with RealDaemon(home) as daemon:
        page.goto(daemon.link)
        expect(page.locator("#needs .row")).to_contain_text("Your review is requested")
        follow(page, "Send refunds later")
        expect(page.locator(".diagram.where")).to_contain_text("refund")
        page.locator("#F1 h3").click()
        press(page, "a")
        page.keyboard.type("Is it not retried?")
        press(page, "Control+Enter")
        expect(page.locator("#F1 .exchange")).to_contain_text("nothing retries it")
        press(page, "e")
        page.locator("#edit-F1 [name=body]").fill("We lost money this way in March.")
        press(page, "Control+Enter j d n s")
        page.keyboard.type("One thing to settle.")
        with page.expect_navigation():
            press(page, "Escape Shift+R p")
        expect(page.locator(".card.comment")).to_have_count(1)
        assert shop.reviews(number) == []
        page.get_by_role("button", name="Post").dblclick()
        expect(page.locator(".toast")).to_contain_text("is posted")
        expect(page.locator("#author .row")).to_contain_text("You requested changes")
        [(call, body)], [(path, line, comment)] = shop.reviews(number), shop.inline(number)
        assert (call, path, line) == ("request_changes", REFUNDS, 11)
        assert body.startswith("One thing to settle.")
        assert "We lost money this way in March." in comment

        page.wait_for_load_state()
        page.evaluate("window.notReloaded = true")
        mended = AFTER.replace("    return order", "    order.on_failure(lambda: undo(order))\n    return order")
        shop.push(number, {REFUNDS: mended})
        press(page, "r")
        expect(page.locator("#back .row")).to_contain_text("Pushed since round 1")
        assert page.evaluate("window.notReloaded")
        with page.expect_navigation():
            press(page, "Enter")
        expect(page.locator("#diagrams h2")).to_have_text("Since round 1")
        expect(page.locator("#F1 .verdict")).to_have_text("Fixed")
        expect(page.locator("#set-aside")).to_contain_text(NIT["title"])
        with page.expect_navigation():
            press(page, "Shift+A p")
        expect(page.locator(".card.reply")).to_contain_text("Fixed as of")
        page.get_by_role("button", name="Post").click()
        expect(page.locator("#author .row")).to_contain_text("You approved")
        assert [call for call, _ in shop.reviews(number) if call != "comment"] == ["request_changes", "approve"]
        assert [(path, line) for path, line, body in shop.inline(number) if "Fixed as of" in body] == [(REFUNDS, 11)]


def learner(request):
    if request.submit == "submit_lessons":
        lesson = {"kind": "add", "title": "One-line functions", "text": LESSON, "effect": "quieter", "reason": "Twice."}
        return Submit(lessons=[lesson | {"evidence": re.findall(r"### (C\d+)", request.prompt)}])
    if request.submit == "submit_appraisals":
        appraisal = {"supported": True, "repeats": False, "weakens_safeguard": False, "effect": "quieter"}
        return Submit(appraisals=[appraisal | {"id": "L1", "reason": "Both were dropped as nits."}])
    if request.submit == "submit_review" and "You are a senior engineer" in request.system:
        path = re.search(r"\b(first|second|third)\.py", request.prompt)[0]
        nit = finding("Should this have a docstring?", "suggestion", None, path=path, line=1, text="def total(prices):")
        return Submit(purpose="Adds a total.", findings=[nit])
    return None


@pytest.mark.timeout(300)
def test_two_drops_become_a_lesson_that_the_next_review_is_given(page, home, repo, models):
    repo.commit({"README.md": "# Shop\n"})
    for branch in ("first", "second"):
        open_branch(repo, branch)
    models.script = learner
    configure(home, local(repo), models.toml())
    with RealDaemon(home) as daemon:
        for branch in ("first", "second"):
            page.goto(daemon.link)
            expect(page.locator("#needs .row")).to_have_count(2)
            follow(page, f"Work on {branch}")
            page.locator("#F1").get_by_role("button", name="Drop").click()
            press(page, "n")
            expect(page.locator("#F1")).to_contain_text("Dropped as a nit")
        page.goto(daemon.link)
        assert reviewd_process("run", "reflection").returncode == 0
        follow(page, "1 proposal for your guidance")
        for words in (LESSON, "shop @ first", "shop @ second", "Both were dropped as nits."):
            expect(page.locator(".proposal")).to_contain_text(words)
        page.get_by_role("button", name="Approve Y").click()
        expect(page.locator("#files")).to_contain_text("learned/")
        models.requests.clear()
        open_branch(repo, "third")
        daemon.discover()
        daemon.reviewed("@third")
    assert LESSON in next(each.text for each in models.requests if each.submit == "submit_review")
