import re
from html.parser import HTMLParser

import pytest
from jinja2 import ChoiceLoader, DictLoader

from reviewd import pages
from reviewd.changemap import CodeIndex, map_change
from reviewd.pages import prose, templating
from reviewd.pages.page import ReviewPage
from reviewd.pages.templating import environment
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import Excerpt, FileDiff, StoredCode
from reviewd.records.finding import SetAside, SetAsideReason
from reviewd.records.review import Captions, ReviewStatus
from tests.pages.hostile import ATTACKS, poisoned
from tests.pages.samples import a_finding, a_review, diff, edge, full_review, listing_for, node, second_round


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self._words = [], []
        self.feed(html.partition("</head>")[2])

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, **dict(attrs)})

    def handle_data(self, data):
        self._words.append(data)

    @property
    def text(self):
        return " ".join("".join(self._words).split())

    def values(self, name):
        return [each[name] for each in self.elements if name in each]

    @property
    def boxes(self):
        return [each for each in self.elements if "data-box" in each]

    @property
    def sections(self):
        return [each["id"] for each in self.elements if each["tag"] == "section"]


def page_of(review, listing=None):
    return Parsed(pages.render(review, listing or listing_for(review)))


def test_opens_on_diagrams_and_ends_on_the_recommendation():
    assert page_of(full_review()).sections == [
        *("diagrams", "fit", "findings", "signals", "account", "diff", "excerpts", "call")
    ]


def test_a_round_whose_findings_all_failed_their_checks_does_not_look_clean():
    invented = SetAside(**dict(a_finding()), reason="unverified", detail="The quote is not there.")
    assert "no clean result: 1 did not match" in page_of(a_review(set_aside=[invented])).text
    assert "no clean result" not in page_of(a_review(set_aside=[invented.but(reason=SetAsideReason.REFUTED)])).text


def test_says_all_that_the_record_holds():
    text = page_of(full_review()).text
    expected = [
        "Refunds now return at once",
        "Is that boundary one you want to keep?",
        "No written rule forbids it.",
        "shop #405 also changes it",
        "Blocking Confirmed by the critic standard.md § Failure paths billing/refunds.py:45",
        "once the gateway has agreed",
        'Nothing writes to the ledger again. jobs/refunds.py:6log.warning("declined',
        "Found by: security",
        "Already raised by bob",
        "billing/refunds.py:43 (old side)",
        "1 more finding, ranked lower",
        "The description is silent on retries.",
        "Pre-existing problems 1 finding",
        "abc1234 Add tax",
        "The queue retries.",
        "shown 3 of 3 files in full",
        "$0.42",
        "price unknown",
        "0a1b2c3d4e5f",
        "Request changes",
        "reconciled every night",
    ]
    assert [each for each in expected if each not in text] == []


@pytest.mark.parametrize(
    ("status", "banner"),
    [
        (ReviewStatus.MAP_ONLY, "Not reviewed."),
        (ReviewStatus.FAILED, "The review failed."),
        (ReviewStatus.PARTIAL, "Only partly reviewed."),
    ],
)
def test_an_unfinished_review_never_looks_clean(status, banner):
    text = page_of(a_review(status=status, gaps=["Set `__KEY__` first."])).text
    assert f"{banner} Set __KEY__ first." in text
    assert "None that stood up" not in text


def test_a_file_that_no_model_saw_is_named():
    review = full_review()
    review = review.but(files=[review.files[0].but(shown_to=[], skipped="over the budget"), *review.files[1:]])
    text = page_of(review).text
    assert "shown 2 of 3 files" in text
    assert "Not reviewed: over the budget" in text


def test_says_how_the_round_was_made():
    review = full_review().but(same_family=True, carried_from=1, superseded_by="abcdef012", notes=["Started afresh."])
    text = page_of(review.but(talk_instead=True)).text
    expected = [
        "same model family",
        "Carried over from round 1",
        "abcdef0 was pushed",
        "Started afresh.",
        "fourth list",
    ]
    assert [each for each in expected if each not in text] == []


def test_the_reviewers_caption_replaces_ours_but_not_our_notes():
    text = page_of(full_review().but(captions=Captions(where="Two doors lead here."))).text
    assert "Where it sitsTwo doors lead here." in text
    assert "No call from a test was found for run_refund" in text
    assert "billing now imports jobs" in text


def test_a_re_review_opens_on_what_changed_since():
    page = page_of(*second_round())
    assert page.sections[:3] == ["diagrams", "earlier", "since"]
    assert {"whole-diagrams", "diff"} <= set(page.sections)
    assert "#since0-old-6" in page.values("href")
    assert "The forge says that this is done, and the code does not." in page.text
    assert "aliceDone in the last push." in page.text
    assert re.search(r"The patch in round 1.*every\(5\).*This file has left the change", page.text)


def test_every_box_and_link_leads_to_something_on_the_page():
    page = page_of(*second_round())
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert all("href" in box for box in page.boxes)
    assert {href.removeprefix("#") for href in page.values("href")} <= {*ids, "closed"}


def test_a_box_of_another_repository_never_opens_our_file_of_that_name():
    map = ChangeMap(nodes=[node("~api"), node("sync", repo="mobile")], edges=[edge("sync>api", line=1)])
    files = [diff("app/core.py", "+ours")]
    excerpts = [Excerpt(path="app/core.py", start=1, lines=[name], repo=name or None) for name in ("", "mobile")]
    page = page_of(a_review(files, map=map), StoredCode(files=files, excerpts=excerpts))
    assert [box["href"] for box in page.boxes] == ["#whole-code0", "#file0-1"]
    assert re.search(r"sync mobile: app/core.py:1Close\s*1mobile", page.text)


def test_a_findings_card_names_its_line_on_either_side():
    html = pages.render(review := full_review(), listing_for(review))
    assert 'data-side="new" data-line="45" data-finding="F1"' in html
    assert 'data-side="old" data-line="43" data-finding="F2"' in html


def test_a_finding_off_the_diff_shows_its_excerpt_or_else_its_quote():
    review = a_review(findings=[a_finding(path="far.py", line=8), a_finding("F2", path="gone.py", quote="quoted()")])
    text = page_of(
        review, StoredCode(files=[], excerpts=[Excerpt(path="far.py", start=7, lines=["above", "there"])])
    ).text
    assert "7above 8there" in text
    assert "quoted()" in text


def test_files_without_text_say_why():
    files = [FileDiff(path="b.png", old_path="a.png", status="renamed", opaque="binary", note="now executable")]
    assert "b.png renamed from a.png now executable binary" in page_of(a_review(files), StoredCode(files=files)).text


@pytest.mark.parametrize("attack", ATTACKS)
def test_all_text_stays_text(attack):
    review, listing = second_round()
    review = review.but(change=review.change.but(description="x", url="javascript:alert(1)//"))
    html = pages.render(poisoned(review, attack), poisoned(listing, attack))
    page = Parsed(html)
    assert not {"img", "script", "style", "iframe"} & set(page.values("tag"))
    assert not [name for each in page.elements for name in each if name.startswith("on") or name in ("style", "src")]
    assert all(href.startswith(("#", "http://")) for href in page.values("href"))
    assert html.count("</title>") == html.count("<title>")
    assert not re.search("[\u202e\x00\x1b]", page.text)


def test_markdown_keeps_web_links_tables_and_dunder_names():
    html = prose.block("# Hi\nSee [docs](https://a.test/x) on __init__, **now**.\n\n|a|\n|-:|\n|1|")
    assert '<a href="https://a.test/x" rel="noopener noreferrer">docs</a> on __init__, <strong>now</strong>' in html
    assert "<td>1</td>" in html
    assert "<h1" not in html


def test_a_server_can_add_controls_reword_findings_and_withhold_the_recommendation():
    slots = "{% macro finding(f) %}[{{ verb }} {{ f.id }}]{% endmacro %}" + "".join(
        f"{{% macro {name}(it) %}}{{% endmacro %}}" for name in ("fit", "set_aside", "file", "guidance_file")
    )
    own = {"slots.html": slots, "served.html": '{% extends "page.html" %}{% block call %}{% endblock %}'}
    jinja = environment().overlay(loader=ChoiceLoader([DictLoader(own), environment().loader]))
    review = full_review()
    page = ReviewPage(
        review, listing_for(review), findings=[review.findings[0].but(title="In my words?"), a_finding("F4")]
    )
    text = Parsed(jinja.get_template("served.html").render(page=page, verb="Keep")).text
    assert "[Keep F1]" in text
    assert text.count("In my words?") == 3  # The finding, its card in the diff, and the task for an agent.
    assert not re.search("What undoes|The queue retries|Request changes|can drift|every night", text)


def test_compiled_templates_give_the_same_page_and_their_folder_may_be_missing(home, monkeypatch):
    def page(cache):
        return pages.render(a_review(), StoredCode(files=[]), cache)

    expected = page(None)
    monkeypatch.setattr(templating, "environment", environment.__wrapped__)  # As in a new process each time.
    assert page(home.cache / "missing") == page(home.cache) == expected
    assert list(home.cache.glob("template-*"))
    assert page(home.cache) == expected


def test_a_real_change_goes_from_git_to_linked_boxes(repo, home):
    before = {
        "shop/api.py": "from shop.tax import rate\n\ndef main():\n    rate()\n",
        "shop/tax.py": "def rate():\n    return 1\n",
    }
    workspace = repo.workspace(before, {"shop/tax.py": "def rate():\n    return 2\n"})
    review = a_review(workspace.files, map=map_change(CodeIndex(workspace, home.cache)))
    page = page_of(review, listing_for(review, workspace.files))
    assert [(place.name, place.line) for place in pages.drawn_places(review)][:1] == [("main", 4)]
    assert [box["href"] for box in page.boxes[:2]] == ["#whole-code0", "#file0-old-2"]
