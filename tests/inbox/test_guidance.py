"""The guidance screens, with two tabs and with watched repositories."""

import pytest
from playwright.sync_api import expect

from reviewd.config.sources import Source
from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.guidance.proposals import Proposals
from reviewd.records.proposal import ProposalKind
from reviewd.records.review import GuidanceUsed, ReviewStatus
from tests.guidance.support import put
from tests.guidance.test_proposals import STYLE, a_proposal
from tests.inbox.support import a_round
from tests.support import reviewd

EDITOR = "/guidance/edit?name=rules/style.md"


def save(served, home, text, name="rules/style.md"):
    return served.post("/guidance/save", name=name, text=text, based_on=version(GuidanceEditor(home).read(name)))


def test_a_rule_says_how_many_files_it_matches_and_a_quiet_repository_can_be_picked(served, home, repo):
    repo.commit({"a.sql": "", "b.sql": "", "c.py": ""})
    served.configure(sources=[Source(forge="local", path=str(repo.path))])
    assert "/shop</option>" in served.get("/guidance").text
    assert "matches 2 files" in save(served, home, '---\npaths: ["*.sql"]\n---\n## A\n').json()["message"]
    assert "matches 2 files" in served.get(EDITOR).text
    home.settings.write_text(f'[[sources]]\nforge = "local"\npath = "{repo.path}"\n')
    assert "for *.sql, matches 2 files" in reviewd("guidance", "list").stdout
    toast = save(served, home, '---\npaths: ["*.slq"]\n---\n## A\n').json()
    assert ("matches no file" in toast["message"], toast["warning"]) == (True, True)


def test_an_undo_that_cannot_be_made_opens_the_file_with_that_edit(served, home):
    for text in ("## A\n\nOne.\n", "## A\n\nTwo.\n", "## A\n\nThree.\n"):
        save(served, home, text)
    toast = served.post("/guidance/undo", id=GuidanceEditor(home).history()[1].id).json()
    page = served.get(toast["go"]).text
    assert "+ Two." in page
    assert "Three.\n</textarea>" in page


def test_the_history_goes_past_its_first_page(served, home, monkeypatch):
    monkeypatch.setattr("reviewd.guidance.overview.MAX_EDITS", 1)
    for text in ("One.\n", "Two.\n", "Three.\n"):
        save(served, home, text)
    assert "2 earlier edits" in served.get("/guidance").text
    assert served.get("/guidance?history=all").text.count('<tr id="edit-') == 3
    assert reviewd("guidance", "list", "--history").stdout.count("person: ") == 3


def test_approving_a_retirement_says_that_the_rule_is_retired(served, home):
    put(home, "rules/style.md", STYLE)
    Proposals(home).add(a_proposal(kind=ProposalKind.REMOVE))
    assert "“rules/style.md § Names” is retired" in served.post("/guidance/approve", id="ab12").json()["message"]


def test_a_page_links_its_guidance_by_the_names_of_the_guidance_screen(served, home):
    put(home, "repos/shop/direction.md", "Towards one service.\n")
    used = [GuidanceUsed(name=name, digest="0") for name in ("built-in", "standard.md", "direction.md")]
    page = served.get(served.file(a_round(guidance=used))).text
    assert '<a href="/guidance/edit?name=standard.md">standard.md</a>' in page
    assert ">repos/shop/direction.md</a>" in page


def test_a_merged_changes_page_offers_a_review(served):
    review = a_round(status=ReviewStatus.MAP_ONLY, findings=[], change={"state": "merged"})
    address = served.file(review, queued=False)
    served.context.artifacts[review.key].close(review.change)
    assert 'data-post="/review-now"' in served.get(address).text


def two_tabs(page, served, address):
    page.goto(served.link)
    tabs = [page, page.context.new_page()]
    for tab in tabs:
        tab.goto(served.origin + address)
    return tabs


@pytest.mark.long
def test_each_tab_keeps_its_text_and_a_conflict_shows_both_versions(page, served, home):
    put(home, "rules/style.md", STYLE)
    first, second = two_tabs(page, served, EDITOR)
    second.get_by_label("The text of").fill("## Second tab\n")
    first.get_by_label("The text of").fill("## Abandoned\n")
    with first.expect_navigation():
        first.get_by_role("button", name="Cancel").click()
    first.goto(served.origin + EDITOR)
    first.get_by_label("The text of").fill("## First tab\n")
    with first.expect_navigation():
        first.get_by_role("button", name="Save").click()

    second.get_by_role("button", name="Save").click()
    expect(second.locator(".toast.warning")).to_contain_text("Both versions are shown")
    second.reload()
    expect(second.get_by_label("The text of")).to_have_value("## Second tab\n")
    expect(second.get_by_label("Saved meanwhile")).to_have_value("## First tab\n")
    expect(second.get_by_label("Saved meanwhile")).to_be_visible()
    second.get_by_label("The text of").fill("## First tab\n\n## Second tab\n")
    with second.expect_navigation():
        second.get_by_role("button", name="Save").click()
    assert GuidanceEditor(home).read("rules/style.md") == "## First tab\n\n## Second tab\n"


@pytest.mark.long
def test_an_edited_proposal_is_approved_after_its_file_was_saved_elsewhere(page, served, home):
    put(home, "rules/style.md", STYLE)
    Proposals(home).add(a_proposal())
    page.goto(served.link)
    page.goto(served.origin + "/guidance")
    page.get_by_role("button", name="Edit").click()
    page.locator("[name=text]").fill("## Names\n\nMine.\n")
    save(served, home, "## Names\n\nTheirs.\n")
    page.get_by_role("button", name="Approve with these edits").click()
    expect(page.get_by_label("Saved meanwhile")).to_have_value("## Names\n\nTheirs.\n")
    page.get_by_role("button", name="Approve with these edits").click()
    expect(page.locator(".toast")).to_have_text(
        ["“rules/style.md § Names” is reworded. That applies from the next review."]
    )
    assert GuidanceEditor(home).read("rules/style.md") == "## Names\n\nMine.\n"
