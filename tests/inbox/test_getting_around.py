"""Stacks, the next review, search, a drop's note, and what the top of a page links to."""

import re

from reviewd.inbox.stacks import Stacks
from reviewd.records.background import ForgeLink
from reviewd.records.decision import Action
from tests.inbox.support import a_round
from tests.support import a_change, reviewd


def link_for(key, html):
    return re.search(rf'href="([^"]+)" data-press="{key}"', html)[1]


def test_a_stack_is_listed_together_from_the_bottom_and_its_pages_link_to_each_other(served):
    layers = {1: ("top", "middle"), 2: ("alone", "main"), 3: ("bottom", "main"), 4: ("middle", "bottom")}
    pages = {
        branch: served.file(a_round(number, change={"branch": branch, "target": target, "title": f"On {branch}"}))
        for number, (branch, target) in layers.items()
    }
    served.post(f"{pages['middle']}/call", call="approve")
    assert re.findall(r">On (\w+)</a>", served.get("/").text) == ["bottom", "middle", "top", "alone"]
    middle = served.get(pages["middle"]).text
    assert "Stack 2/3" in middle
    assert [f"{link_for(key, middle)}/1" for key in ("&lt;", "&gt;")] == [pages["bottom"], pages["top"]]


def test_neither_a_forks_branch_nor_a_circle_of_targets_confuses_the_stacks():
    from_fork = a_change(1, branch="main", target="main", from_fork=True)
    one, other = a_change(2, branch="one", target="other"), a_change(3, branch="other", target="one")
    plain = a_change(4, branch="topic", target="main")
    stacks = Stacks([from_fork, one, other, plain])
    assert [stacks.position(change.key) for change in (from_fork, one, other, plain)] == [None, (2, 2), (1, 2), None]


def test_the_key_for_the_next_review_goes_through_all_that_wait(served):
    pages = [served.file(a_round(number)) for number in (1, 2, 3, 4)]
    visited = [pages[0]]
    for _ in pages:
        served.post(f"{visited[-1]}/decide", action="read")
        visited.append(f"{link_for('J', served.get(visited[-1]).text)}/1")
    assert visited == [*pages, pages[0]]


def test_search_finds_any_path_and_the_persons_own_words(served):
    review = a_round(change={"title": "Wanted"})
    many = [review.files[0].but(path=f"src/part{number}.py") for number in range(150)]
    served.file(review.but(files=many))
    served.decide(review, Action.DROP, finding="F1", text="The gateway deduplicates")
    served.decide(review, Action.REPLY, thread="7", text="Zebras only")
    for words, is_found in (("part149.py", True), ("deduplicates", True), ("zebras", True), ("giraffes", False)):
        assert ("Wanted" in served.get("/search", params={"q": words}).text) == is_found


def test_a_page_has_its_checks_its_issues_a_drops_note_and_the_task_that_the_terminal_prints(served):
    check = ForgeLink(name="lint <b>", url="https://ci.example.com/7")
    issue = ForgeLink(name="#12 Refunds drift", url="javascript:alert(1)")
    review = a_round(failing_checks=[check], linked_issues=[issue])
    address = served.file(review)
    served.post(f"{address}/decide", action="edit", finding="F1", title="In my own words")
    served.post(f"{address}/decide", action="drop", finding="F2", text="We retry elsewhere")
    html = served.get(address).text
    assert '<a href="https://ci.example.com/7" rel="noopener noreferrer">lint &lt;b&gt;</a>' in html
    assert "<span>#12 Refunds drift</span>" in html
    assert "We retry elsewhere" in html

    first = review.findings[0]
    for task in (html.partition('id="agent-task"')[2], reviewd("show", review.key, "--prompt").stdout):
        assert f"## F1 ({first.severity}): `{first.path}:{first.line}" in task
        assert "In my own words" in task
        assert "Evidence at" in task
        assert "## F2" not in task


def test_the_preview_of_an_overtaken_round_links_to_the_new_one(served):
    first = served.file(a_round())
    served.post(f"{first}/call", call="comment")
    second = served.file(a_round(round=2))
    assert link_for("N", served.get(f"{first}/post").text) == second
