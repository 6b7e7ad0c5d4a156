"""The pages in Chromium, by keyboard wherever there is a key."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.records.review import ReviewStatus
from tests.inbox.support import SECRETS, Served, a_round, follow, press
from tests.pages.samples import a_finding

pytestmark = pytest.mark.long

PASSIVE = ("read", "open_diff")
MARKUP = """<img src=x onerror="document.title='run'"></textarea>'"&amp;"""


def visit(page, served, address):
    page.goto(served.link.replace("/?", f"{address}?"))


@pytest.fixture
def review(page, served):
    visit(page, served, served.file(review := a_round()))
    return review


@contextmanager
def unwritable(change_store):
    log, aside = change_store.folder / "decisions.jsonl", change_store.folder / "aside"
    log.rename(aside)
    log.symlink_to(change_store.folder / "nowhere" / "log")
    yield
    aside.replace(log)


def test_a_whole_review_by_keyboard(page, served):
    served.file(review := a_round())
    visit(page, served, "/")
    with page.expect_navigation():
        press(page, "Enter")
    press(page, "j j d o e")
    page.keyboard.type(" Really?")
    press(page, "Control+Enter 2 j d t")
    page.keyboard.type("Bob said it.")
    press(page, "Enter j j Enter j y")
    expect(page.locator("#F5")).to_contain_text("Goes in your review")
    page.locator("#diff .file").first.evaluate("file => file.scrollIntoView()")
    press(page, "c j c")
    page.keyboard.type("Name the reason.")
    press(page, "Control+Enter x")
    expect(page.locator("#call h2")).to_contain_text("1 of 3 files")
    assert SECRETS[0] not in page.content()
    press(page, "s")
    page.keyboard.type("Nearly.")
    press(page, "Escape Shift+R p")
    expect(page.locator("#body")).to_contain_text("Nearly.")
    expect(page.locator(".card.comment .id")).to_have_text(["F1", "F5", "P1"])

    fit, edit, regrade, drop, restore, add, tick, call = served.decisions(review, *PASSIVE)
    assert (fit.finding, fit.reason, drop.finding, drop.text) == ("fit", "out_of_scope", "F2", "Bob said it.")
    assert (edit.before, edit.after.title) == (review.findings[0], f"{review.findings[0].title} Really?")
    assert (regrade.after.severity, regrade.after.title, restore.finding) == ("warning", edit.after.title, "F5")
    assert (add.after.path, add.after.line, add.after.side) == (tick.path, 2, "new")
    assert (tick.path, call.call, call.text) == ("jobs/refunds.py", "request_changes", "Nearly.")
    assert served.context.queue.get(review.key).state == "decided"


def test_an_update_keeps_the_text_the_caret_and_the_place(page, served, review):
    page.locator("#F2").get_by_role("button", name="Edit").click()
    page.keyboard.type(" Or")
    top = page.locator("#F2").bounding_box()["y"]
    rows = page.locator("#diff tr[data-line]").count()
    served.decide(review, "drop", finding="F1", via="terminal")
    served.file(a_round(change={"head": "b" * 40}, round=2))
    expect(page.locator("#F1")).to_contain_text("Dropped")
    expect(page.locator("#later")).to_contain_text("Round 2 is ready")
    page.keyboard.type(" not?")
    expect(page.locator("#edit-F2 [name=title]")).to_have_value("Is F2 needed? Or not?")
    assert abs(page.locator("#F2").bounding_box()["y"] - top) < 2
    assert page.locator("#diff tr[data-line]").count() == rows
    press(page, "Control+Enter")
    expect(page.locator(".toast")).to_contain_text("no longer the latest round")


def test_the_review_arrives_on_the_page_of_its_diagrams(page, served, clock):
    mapped = a_round(
        status=ReviewStatus.MAP_ONLY, findings=[], fit=None, recommendation=None, gaps=["It is under way."]
    )
    visit(page, served, served.file(mapped))
    page.locator('[data-path="jobs/refunds.py"] [data-line="2"] th').last.click()
    page.keyboard.type("Why three")
    clock.advance(minutes=5)
    served.file(a_round(finished_at=clock()))
    expect(page.locator("#F1")).to_be_attached()
    expect(page.locator(".banner")).to_have_count(0)
    page.keyboard.type(" retries?")
    press(page, "Control+Enter")
    expect(page.locator('[data-path="jobs/refunds.py"] .in-place')).to_contain_text("Why three retries?")


def test_the_inbox_follows_the_queue_and_keeps_its_cursor(page, served):
    served.file(a_round(1))
    served.file(second := a_round(2))
    visit(page, served, "/")
    press(page, "j a")
    page.keyboard.type("https://forge.test/alice")
    served.decide(second, "call", call="approve")
    served.context.queue.mark_decided(second.key, 1)
    expect(page.locator("#unposted [data-current]")).to_contain_text("shop #2")
    expect(page).to_have_title("(1) Inbox · reviewd")
    expect(page.locator("#add input")).to_be_focused()
    expect(page.locator("#add input")).to_have_value("https://forge.test/alice")


def test_a_failed_save_is_told_and_can_be_tried_again(page, served, review):
    served.decide(review, "read")
    page.locator("#F1").get_by_role("button", name="Edit").click()
    page.keyboard.type(" Mine.")
    with unwritable(served.context.artifacts[review.key]):
        press(page, "Control+Enter")
        expect(page.locator("#edit-F1")).to_be_visible()
        expect(page.locator(".toast").last).to_contain_text("Not saved")
    page.get_by_role("button", name="Try again").last.click()
    expect(page.locator("#F1 h3")).to_contain_text("Mine.")


def test_what_is_typed_outlives_the_daemon_and_the_tab(page, home, clock):
    with Served(home, clock).running() as served:
        visit(page, served, served.file(review := a_round()))
        page.locator('[data-path="billing/refunds.py"] [data-side=old][data-line="43"] th').first.click()
    expect(page.locator("#offline")).to_contain_text("reviewd up")
    page.keyboard.type("Where did this go?")
    press(page, "Control+Enter")
    # The page's own notes fail with the same toast: only the editor's return says that this save has failed.
    expect(page.get_by_role("button", name="Add to the review")).to_be_visible()
    expect(page.locator(".toast").last).to_contain_text("Not saved")
    with Served(home, clock).running(urlsplit(served.link).port):
        expect(page.locator("#offline")).to_be_hidden()
        page.reload()
        page.get_by_role("button", name="Add to the review").click()
        expect(page.locator("#P1")).to_contain_text("Where did this go?")
    [added] = served.decisions(review, *PASSIVE)
    assert (added.after.side, added.after.quote.strip()) == ("old", "check_balance(order, amount)")


def test_only_time_spent_on_the_diff_counts_as_opening_it(page, served):
    page.clock.install()
    visit(page, served, served.file(review := a_round()))
    press(page, "m")
    page.clock.run_for(5000)
    press(page, "Shift+A")
    expect(page.locator("#call")).to_contain_text("You approved 1 of 1 without opening the diff")
    page.locator("#diff").evaluate("diff => diff.scrollIntoView()")
    with page.expect_response(lambda response: "open_diff" in (response.request.post_data or "")):
        page.clock.run_for(2000)
    assert [each.action for each in served.decisions(review)] == ["read", "call", "open_diff"]


def test_text_stays_text_and_is_edited_exactly(page, served):
    finding = a_finding(title=MARKUP, body=f"\n{MARKUP}\u202e")
    here = served.file(review := a_round(change={"title": MARKUP, "author": MARKUP}, findings=[finding]))
    visit(page, served, "/")
    expect(page.locator(".row .title")).to_have_text(MARKUP)
    visit(page, served, here)
    page.locator("#F1").get_by_role("button", name="Edit").click()
    expect(page.locator("#edit-F1 [name=body]")).to_have_value(finding.body)
    page.locator("#edit-F1 [name=fix]").fill(MARKUP)
    press(page, "Control+Enter Shift+C p")
    expect(page.locator(".card.comment")).to_contain_text("onerror")
    assert page.locator("img").count() == 0
    assert served.decisions(review, *PASSIVE)[0].after.fix == MARKUP


def test_the_first_run_invites_guidance_which_can_be_edited_and_undone(page, served, home):
    library = GuidanceEditor(home)
    shipped = library.read("standard.md")
    visit(page, served, "/")
    follow(page, "Make it yours")
    page.get_by_label("The text of").fill("---\ncap: fatal\n---\n## Money\n")
    press(page, "Control+Enter")
    expect(page.locator(".toast")).to_contain_text("cap")
    page.get_by_label("The text of").fill("## Money\n\nAmounts are whole cents.\n")
    page.get_by_label("The reason").fill("Say how we count")
    press(page, "Enter")
    expect(page.locator("#history")).to_contain_text("Say how we count")
    assert library.read("standard.md") == "## Money\n\nAmounts are whole cents.\n"
    assert "Make it yours" not in served.get("/").text
    assert "whole cents" in served.get(f"/guidance/edits/{library.history()[0].id}").text
    assert served.post("/guidance/save", name="standard", text="Lost.", based_on=version(shipped)).status_code == 409
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#history")).to_contain_text("Undo: Say how we count")
    assert library.read("standard.md") == shipped


def test_a_review_that_cannot_be_posted_is_copied_and_an_address_is_pasted(page, served, review):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Shift+A p")
    page.wait_for_url("**/post")
    expect(page.get_by_role("button", name="Post")).to_have_count(0)
    press(page, "c")
    expect(page.locator(".toast")).to_have_text("Copied.")
    assert review.findings[0].title in page.evaluate("navigator.clipboard.readText()")
    page.evaluate("address => navigator.clipboard.writeText(address)", f"{served.origin}/not/a/pull")
    with page.expect_navigation():
        press(page, "u")
    press(page, "ControlOrMeta+v Enter")
    expect(page.locator(".toast")).to_contain_text("not the address of a pull request")
    expect(page.locator("#add input")).to_have_value(f"{served.origin}/not/a/pull")
    press(page, "Escape ?")
    expect(page.locator("#help")).to_be_visible()
