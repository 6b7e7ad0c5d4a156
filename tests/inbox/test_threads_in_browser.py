"""Reading, answering and resolving threads by keyboard. Chromium, real rounds, and a real Gitea where it can do it."""

from contextlib import closing
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from reviewd import agents, forges
from reviewd.forges.markers import unmarked
from tests.inbox.support import PLAIN, press
from tests.standins.forges import project
from tests.standins.gitea import PASSWORD

pytestmark = [pytest.mark.long, pytest.mark.timeout(400)]

LINES = [f"item_{number} = load({number})\n" for number in range(1, 61)]
QUESTION = "Should this be cached?"


class PullRequest:
    """One pull request with a colleague's question on line 50, which is below the first screen."""

    def __init__(self, shop, served):
        self.shop, self.served = shop, served
        self.number = shop.open({"load.py": "".join(LINES)})
        self.first_round = self.review()
        shop.comment(self.number, QUESTION, "load.py", 50)

    def review(self):
        context = self.served.context
        with closing(forges.connect(self.shop.source())) as forge:
            change = forge.change(self.shop.name, self.number)
            return context.rounds.review(change, forge, agents.team(context.settings))

    def push_lines_above(self, count):
        self.shop.push(self.number, {"load.py": "".join(["import os\n"] * count + LINES)})
        return self.review()

    def link(self, review):
        folder = self.served.context.artifacts[review.key].folder.name
        return self.served.link.replace("/?", f"/reviews/{folder}/{review.round}?")

    def inline(self):
        return [(line, unmarked(body)) for _, line, body in self.shop.inline(self.number)]


@pytest.fixture
def pull(kind, served, models, tmp_path, monkeypatch):
    with project(kind, tmp_path / "clone") as shop:
        served.configure(sources=[shop.export(monkeypatch).source()], models=models.settings())
        yield PullRequest(shop, served)


def thread_under(page, line):
    return page.locator(f'#diff tr[data-side=new][data-line="{line}"] + tr .thread')


def reply(page, text):
    press(page, "r")
    page.keyboard.type(text)
    press(page, "Control+Enter")
    expect(page.locator(".said.unsent")).to_contain_text(text)


def preview_and_post(page):
    press(page, "p")
    page.wait_for_url("**/post")
    press(page, "Shift+P")
    expect(page.locator(".toast")).to_contain_text("posted")
    page.wait_for_load_state()


def resolve_in_giteas_pages(shop, comment_id):
    """Does what alice's browser would. Gitea 1.25 has no API for it."""
    with httpx2.Client(base_url=shop.url, follow_redirects=True, **PLAIN) as client:
        client.get("/user/login")
        client.post("/user/login", data={"user_name": "alice", "password": PASSWORD, "_csrf": client.cookies["_csrf"]})
        form = {"origin": "timeline", "action": "Resolve", "comment_id": comment_id, "_csrf": client.cookies["_csrf"]}
        client.post(f"/{shop.name}/issues/resolve_conversation", data=form).raise_for_status()


@pytest.mark.parametrize("kind", ["gitea"])
def test_a_thread_is_read_answered_and_seen_resolved_before_and_after_its_line_moves(page, pull):
    pull.shop.set_ci(pull.number, "failing")
    page.goto(pull.link(pull.first_round))
    expect(page.locator(".forge-links")).to_contain_text("tests")
    expect(page.locator("#new-replies")).to_contain_text("1 new reply")
    page.wait_for_timeout(2500)
    page.reload()
    expect(thread_under(page, 50).locator(".said.new")).to_contain_text(QUESTION)
    press(page, "n")
    expect(page.locator("#new-replies")).to_have_count(0)
    reply(page, "Only if it is slow.")
    preview_and_post(page)
    assert pull.inline() == [(50, QUESTION), (50, "Only if it is slow.")]

    second_round = pull.push_lines_above(4)
    page.goto(pull.link(second_round))
    expect(thread_under(page, 54).locator(".said")).to_have_count(2)
    press(page, "n")
    reply(page, "It is slow.")
    preview_and_post(page)
    assert pull.inline()[2:] == [(54, f"> On `load.py`, in reply to `{QUESTION}`\n\nIt is slow.")]
    pull.shop.comment(pull.number, "Cached now.", "load.py", 54)
    resolve_in_giteas_pages(pull.shop, thread_under(page, 54).locator(".said").first.get_attribute("data-comment"))
    page.reload()
    expect(thread_under(page, 54).locator("summary")).to_contain_text("Resolved")
    expect(thread_under(page, 54).locator(".said")).to_have_count(4)
    expect(page.locator("#call [aria-pressed=true]")).to_have_count(0)

    page.goto(Path(second_round.page).as_uri())
    expect(thread_under(page, 54)).to_contain_text("Only if it is slow.")


@pytest.mark.parametrize("kind", ["github"])
def test_a_moved_thread_is_resolved_with_a_review_that_suggests_a_change_to_a_range(page, pull):
    page.goto(pull.link(pull.push_lines_above(4)))
    expect(thread_under(page, 54)).to_contain_text(QUESTION)
    press(page, "n d")
    expect(thread_under(page, 54)).to_contain_text("Your next post resolves it")

    page.locator('#diff tr[data-line="7"] th').last.click()
    press(page, "Escape")
    page.locator('#diff tr[data-line="7"]').focus()
    press(page, "Shift+ArrowDown Shift+ArrowDown c")
    page.keyboard.type("A loop will do.")
    press(page, "Tab Tab Tab Enter")
    expect(page.get_by_label("The new text of these lines")).to_have_value("".join(LINES[2:5]).strip())
    page.get_by_label("The new text of these lines").fill("items = map(load, range(3, 6))")
    press(page, "Control+Enter")
    expect(page.locator("#P1")).to_contain_text("range(3, 6)")

    press(page, "Shift+A")
    expect(page.locator("#call [aria-pressed=true]")).to_contain_text("Approve")
    preview_and_post(page)
    question, suggestion = pull.shop.pulls[pull.number].discussions
    assert question.resolved
    assert (suggestion.start_line, suggestion.line) == (7, 9)
    assert "```suggestion\nitems = map(load, range(3, 6))\n```" in suggestion.notes[0].body
