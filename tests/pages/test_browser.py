"""What only a browser can tell. `tab` also fails a page that asks the network for anything or breaks its policy."""

from pathlib import Path
from random import Random

import pytest

from reviewd import pages
from reviewd.records.system import MapCell, MapGroup, SystemMap
from tests.pages.hostile import ATTACKS, poisoned
from tests.pages.samples import (
    component,
    contracts_review,
    dependency,
    full_review,
    listing_for,
    node,
    review_of,
    second_round,
)
from tests.standins.browser import browser, tab

pytestmark = pytest.mark.long

FAULTS = Path(__file__).with_name("picture_faults.js").read_text()
MEASURE = """() => [...document.querySelectorAll(".box text")].filter(text => text.checkVisibility()).map(text => {
    const inner = text.getBoundingClientRect();
    const outer = text.parentNode.querySelector("rect, path").getBoundingClientRect();
    return {
        fits: inner.width <= outer.width,
        pixels: parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a,
    };
})"""


@pytest.fixture(scope="module")
def chromium():
    with browser() as launched:
        yield launched


@pytest.fixture
def saved(tmp_path):
    def save(review, listing):
        path = tmp_path / "index.html"
        path.write_text(pages.render(review, listing), encoding="utf-8")
        return path.as_uri()

    return save


@pytest.mark.parametrize(("width", "dark"), [(1280, False), (680, True)])
def test_is_readable_without_zooming_or_scrolling_sideways(chromium, saved, width, dark):
    with tab(chromium, width=width, dark=dark) as page:
        page.goto(saved(*second_round()))
        texts = page.evaluate(MEASURE)
        assert all(text["fits"] for text in texts)
        assert min(text["pixels"] for text in texts) >= 9
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        red = page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))")
        assert (red < 64) == dark


def test_a_box_opens_its_code_and_the_recommendation_stays_closed(chromium, saved):
    with tab(chromium) as page:
        page.goto(saved(review := full_review(), listing_for(review)))
        for name, code in (("create_refund", "def create_refund"), ("run_refund", "def run_refund")):
            page.locator(".where .box:visible", has_text=name).click()
            target = page.locator(":target")
            assert code in target.inner_text()
            assert 0 <= target.bounding_box()["y"] < 800
            page.keyboard.press("Escape")
        assert page.locator("[data-landed]").get_attribute("data-landed") == "run_refund"
        assert not page.get_by_text("reconciled every night").is_visible()


@pytest.mark.parametrize("width", [1280, 680])
def test_wide_letters_and_long_names_stay_inside_their_boxes(chromium, saved, width):
    names = ["W" * 70, "处理退款请求" * 6, "MMMM_WWWW.@@@@_%%%%_mmmm_wwww_OOOO_QQQQ"]
    nodes = [node(f"~{name}", f"{name}/{name}.py", entry=f"POST /{name}") for name in names]
    for review in (contracts_review(), review_of(nodes, [f"{names[0]}>{name}" for name in names[1:]])):
        with tab(chromium, width=width) as page:
            page.goto(saved(review, listing_for(review)))
            texts = page.evaluate(MEASURE)
            assert texts
            assert all(text["fits"] for text in texts)


def random_system(random):
    names = ["requirements", "management", "atuin-server-postgres", "AnnouncementBanner", "context_processors"]
    names += [f"part{number}" for number in range(15)]
    random.shuffle(names)
    cells = [MapCell(name=name, label=name, index=index % 10) for index, name in enumerate(names)]
    groups = [
        MapGroup(label="handlers/static_files", row=row, column=0, width=5, cells=cells[10 * row : 10 * row + 10])
        for row in range(2)
    ]
    lit = random.sample(names, 7)
    links = sorted({"+{}>{}".format(*random.sample(lit, 2)) for _ in range(8)})
    return {
        "system": SystemMap(groups=groups),
        "components": [component(f"~{name}") for name in lit],
        "dependencies": list(map(dependency, links)),
    }


@pytest.mark.parametrize("width", [1280, 680])
def test_the_maps_names_are_whole_and_its_arrows_keep_clear_of_names_and_of_each_other(chromium, saved, width):
    review = contracts_review()
    with tab(chromium, width=width) as page:
        for seed in range(8):
            shown = review.but(map=review.map.but(**random_system(Random(seed))))
            page.goto(saved(shown, listing_for(shown)))
            assert page.locator(".map-arrows .course").count() > 4
            assert page.evaluate(FAULTS) == [], seed


def test_a_count_opens_a_list_whose_items_open_their_marked_line(chromium, saved):
    callers = [f"caller{n}" for n in range(19)]
    review = review_of(["~api", *callers], [f"{name}>api" for name in callers])
    with tab(chromium) as page:
        page.goto(saved(review, listing_for(review)))
        page.get_by_role("link", name="16 more callers").click()
        page.locator(".peek:target").get_by_role("link", name="caller18").click()
        assert "caller18" in page.locator(".peek:target header").inner_text()
        assert page.locator(".peek:target .cited th").inner_text() == "2"
        page.keyboard.press("Escape")
        page.locator(".peek:target").wait_for(state="detached")


def test_hostile_text_loads_and_runs_nothing(chromium, saved):
    with tab(chromium) as page:
        page.goto(saved(*(poisoned(each, "".join(ATTACKS)) for each in second_round())))
        assert page.locator("img, body script").count() == 0
        assert "<script>alert(1)</script>" in page.locator("h1").inner_text()


def test_the_policy_would_stop_what_slipped_through(chromium, saved):
    with pytest.raises(AssertionError, match="Content Security Policy"), tab(chromium) as page:
        page.goto(saved(*second_round()))
        with page.expect_console_message():
            page.evaluate("document.body.insertAdjacentHTML('beforeend', '<img src=other.png>')")
