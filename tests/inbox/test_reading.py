"""Reading a change that is in a real repository: the routes, and then the page in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from reviewd.records.diff import Side
from reviewd.records.finding import Evidence
from tests.inbox.reading_support import BEFORE, CART, MirroredChange
from tests.inbox.support import a_round, press
from tests.pages.samples import a_finding

REFRESH = """import(document.querySelector("[src$='/inbox.js']").src.replace("inbox.js", "live.js"))
    .then((live) => live.refresh())"""


@pytest.fixture
def shop(repo, served):
    return MirroredChange(repo, served)


def test_lines_come_from_the_mirror_highlighted_and_say_where_the_file_ends(shop, served):
    address = shop.first_round()
    reply = served.get(f"{address}/lines", params={"path": "shop/cart.py", "first": 4, "last": 4}).json()
    assert reply == {"lines": ['<i class="k">def</i> <i class="f">total</i>(cart):'], "total": CART.count("\n")}
    old = served.get(f"{address}/lines", params={"path": "shop/cart.py", "first": 35, "side": "old"}).json()
    assert "untaxed" in old["lines"][0]


@pytest.mark.parametrize(
    ("query", "status"), [("path=../../x&first=1", 404), ("path=shop/cart.py&first=0", 400), ("first=x", 400)]
)
def test_a_bad_request_for_lines_is_refused(shop, served, query, status):
    assert served.get(f"{shop.first_round()}/lines?{query}").status_code == status


def test_without_the_mirror_the_diff_is_still_shown_and_expanding_says_why_not(shop, served, home):
    address = shop.first_round()
    shutil.rmtree(home.repos)
    assert "untaxed" in served.get(address).text
    assert "lacks its commits" in served.get(f"{address}/lines?path=shop/cart.py&first=1").text


def test_any_two_rounds_are_compared_although_none_was_read(shop, served):
    shop.first_round()
    shop.push({"shop/tax.py": "def rate():\n    return 'second'\n"})
    address = shop.push({"NOTES": "third\n"})
    assert 'id="since"' not in served.get(address).text

    def edits_since(round):
        return served.get(f"{address}?since={round}").text.partition('id="since"')[2].partition("</section>")[0]

    assert ("second" in edits_since(1), "third" in edits_since(1), "untaxed" in edits_since(1)) == (True, True, False)
    assert ("second" in edits_since(2), "third" in edits_since(2)) == (False, True)
    assert served.get(f"{address}?since=3").status_code == 400


def test_a_file_that_no_model_got_to_see_starts_open_and_a_generated_one_closed(served):
    review = a_round()
    first, second, *rest = review.files
    files = [first.but(skipped="it did not fit", missed=True), second.but(skipped="generated"), *rest]
    text = served.get(served.file(review.but(files=files, findings=[]))).text
    assert (f'data-path="{first.path}" open' in text, f'data-path="{second.path}" open' in text) == (True, False)


def open_page(page, served, address):
    page.goto(served.link.replace("/?", f"{address}?"))


def line(page, number, path="shop/cart.py"):
    return page.locator(f'#diff [data-path="{path}"] tr[data-side=new][data-line="{number}"]')


@pytest.mark.long
@pytest.mark.parametrize("is_offline", [False, True])
def test_context_evidence_and_definitions_open_in_place_and_back_returns(page, served, shop, is_offline):
    evidence = Evidence(path="shop/tax.py", line=2, side=Side.NEW, quote="return 20")
    address = shop.first_round(findings=[a_finding(path="shop/cart.py", line=35, evidence=[evidence])])
    page.goto(shop.offline_page()) if is_offline else open_page(page, served, address)

    page.locator("#F1 .evidence .place").press("Enter")
    expect(page.locator("#F1 .lookup")).to_contain_text("def rate")
    assert page.locator("#F1 .lookup .cited").bounding_box()["height"] == 20
    top_before = page.locator("#F1").bounding_box()["y"]
    page.locator("#F1 .tags .place").press("Enter")
    expect(line(page, 35)).to_be_in_viewport()
    expect(line(page, 35).locator("+ tr .in-place")).to_be_visible()
    press(page, "f")
    expect(line(page, 4)).to_contain_text("def total")
    expect(line(page, 8)).to_be_in_viewport()
    expect(line(page, 35)).to_be_in_viewport()
    expect(line(page, 3)).to_have_count(0)
    press(page, "l")
    expect(page.locator("#diff .lookup")).to_contain_text("return 20")
    press(page, "Shift+F")
    expect(line(page, CART.count("\n"))).to_contain_text("last line")
    expect(page.locator('[data-path="shop/cart.py"] .diff > * > .gap')).to_have_count(0)
    page.go_back()
    expect(page.locator("#F1")).to_be_in_viewport()
    assert page.locator("#F1").bounding_box()["y"] == pytest.approx(top_before, abs=2)


@pytest.mark.long
def test_side_by_side_is_remembered_and_keeps_expanded_lines_and_drafts(page, served, shop):
    open_page(page, served, shop.first_round())
    line(page, 35).scroll_into_view_if_needed()
    press(page, "Shift+L")
    page.get_by_role("button", name="↑ 20 lines").click()
    expect(line(page, 12)).to_be_visible()
    old, new = page.locator("#diff .diff .removed").first.bounding_box(), line(page, 35).bounding_box()
    assert old["y"] == new["y"]
    assert old["x"] + old["width"] <= new["x"] + 1

    line(page, 15).locator("th").last.click()
    page.keyboard.type("Why this step?")
    with page.expect_response(lambda response: response.url == page.url):
        page.evaluate(REFRESH)
    expect(line(page, 12)).to_be_visible()
    page.reload()
    expect(line(page, 15).locator("+ tr textarea").first).to_have_value("Why this step?")
    expect(page.get_by_role("button", name="Side by side")).to_have_attribute("aria-pressed", "true")


@pytest.mark.long
def test_files_load_when_they_are_needed_and_the_rail_filters_and_counts(page, served, shop):
    many = {f"data/part{n:02}.txt": "".join(f"row {n} {row}\n" for row in range(300)) for n in range(20)}
    open_page(page, served, shop.first_round(many))
    last = page.locator('[data-path="data/part19.txt"]')
    expect(last.locator("tr")).to_have_count(0)
    press(page, "t")
    expect(page.get_by_label("Filter files")).to_be_in_viewport()
    page.keyboard.type("part19")
    expect(page.locator(".rail output")).to_have_text("1 of 21 match")
    press(page, "Enter")
    expect(last.get_by_text("row 19 0", exact=True)).to_be_in_viewport()
    press(page, "x")
    press(page, "t Escape")
    expect(page.locator(".rail output")).to_have_text("1 of 21 read")
    expect(last.locator("tr")).to_have_count(300)


@pytest.mark.long
def test_hidden_whitespace_is_counted_and_a_line_opens_on_the_forge(page, served, shop):
    spaced = {"shop/tax.py": BEFORE["shop/tax.py"].replace("rate()", "rate( )")}
    open_page(page, served, shop.first_round(spaced, url="https://forge.test/acme/shop/pull/7"))
    file = page.locator('#diff [data-path="shop/tax.py"]')
    file.scroll_into_view_if_needed()
    press(page, "Shift+W")
    expect(file.locator(".removed")).to_be_hidden()
    expect(file.get_by_text("whitespace hidden on 1 line")).to_be_visible()
    page.evaluate("window.open = (address) => { document.documentElement.dataset.opened = address }; 0")
    file.get_by_role("button", name="On the forge").click()
    address = f"https://forge.test/acme/shop/blob/{shop.review.head}/shop/tax.py#L1"
    expect(page.locator("html")).to_have_attribute("data-opened", address)


@pytest.mark.long
def test_the_rail_counts_a_files_findings_and_the_diff_has_their_text_until_they_are_dropped(page, served, shop):
    finding = a_finding(path="shop/cart.py", line=35, body="The rate is a percentage.")
    open_page(page, served, shop.first_round({"NOTES": "one\n"}, findings=[finding]))
    expect(page.locator(".rail-file:has(.notes-count) .name")).to_have_text(["cart.py"])
    expect(page.locator(".in-place")).to_contain_text("The rate is a percentage.")
    page.locator("#F1 h3").click()
    press(page, "d n")
    expect(page.locator(".in-place.dropped")).to_have_count(1)
    expect(page.locator(".notes-count")).to_have_count(0)


@pytest.mark.long
def test_the_preview_names_text_that_is_not_saved_and_a_second_tab_lets_go_of_it(page, served, shop):
    address = shop.first_round()
    open_page(page, served, address)
    line(page, 35).locator("th").last.click()
    page.keyboard.type("Is this rounded?")
    other_tab = page.context.new_page()
    other_tab.goto(served.origin + address)
    expect(other_tab.locator(".composing textarea").first).to_have_value("Is this rounded?")

    press(page, "Escape Shift+A")
    expect(page.locator("#call [aria-pressed=true]")).to_contain_text("Approve")
    page.goto(f"{served.origin}{address}/post")
    expect(page.locator("#unsaved-warning li")).to_have_text(["Is this rounded?"])
    press(page, "s")
    expect(page.locator(".composing textarea").first).to_be_focused()
    press(page, "Control+Enter")
    expect(page.locator("#P1")).to_contain_text("Is this rounded?")
    other_tab.evaluate(REFRESH)
    expect(other_tab.locator(".composing")).to_have_count(0)


@pytest.mark.long
def test_a_suggestion_is_offered_only_within_a_hunk_and_can_be_taken_back(page, served, shop):
    edited = CART.replace("cart.untaxed", "cart.sum").replace("cart.step(2)", "cart.skip(2)")
    open_page(page, served, shop.push({"shop/cart.py": edited}))
    line(page, 7).locator("th").last.click()
    page.get_by_role("button", name="Suggest a change").click()
    page.get_by_role("button", name="Remove the suggestion").click()
    expect(page.get_by_label("The new text of these lines")).to_have_value("")
    line(page, 35).locator("th").last.click(modifiers=["Shift"])
    across_the_gap = page.locator("form", has_text="Your comment on lines 7 to 35")
    expect(across_the_gap.locator("[data-suggests]")).to_be_hidden()
    expect(across_the_gap).to_be_visible()


@pytest.mark.long
def test_side_by_side_a_line_that_was_edited_in_a_move_stands_beside_its_old_text(page, served, shop):
    steps = "".join(f"    step{number} = cart.step({number})\n" for number in range(10))
    moved = {
        "shop/cart.py": CART.replace(steps, ""),
        "shop/tax.py": BEFORE["shop/tax.py"] + steps.replace("(5)", "(0)"),
    }
    open_page(page, served, shop.push(moved))
    line(page, 8, "shop/tax.py").scroll_into_view_if_needed()
    press(page, "Shift+L")
    expect(page.locator("#diff .was")).to_have_text("step5 = cart.step(5)")
    rows = [page.locator("#diff .was"), *(line(page, number, "shop/tax.py") for number in (7, 8, 9))]
    old, above, new, below = (row.bounding_box() for row in rows)
    assert above["y"] < old["y"] == new["y"] < below["y"]
    assert old["x"] + old["width"] <= new["x"] + 1
