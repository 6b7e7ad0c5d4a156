import pytest
from markdown_it import MarkdownIt

from reviewd.pages import markdown
from reviewd.records.review import ReviewStatus
from tests.pages.hostile import ATTACKS, poisoned
from tests.pages.samples import a_review, contracts_review, second_round


def headings(text):
    tokens = MarkdownIt().parse(text)
    return [
        tokens[index + 1].content
        for index, each in enumerate(tokens)
        if (each.type, each.tag) == ("heading_open", "h2")
    ]


def test_has_the_pages_parts_in_the_pages_order():
    text = markdown.render(second_round()[0])
    assert headings(text) == [
        *("Does it fit?", "Earlier findings", "Findings", "Machine checks"),
        *("Pre-existing problems", "Set aside", "Recommendation"),
    ]
    assert "### F1 · Blocking · What undoes this ledger entry" in text
    assert "Write the entry in `run_refund`" in text
    assert "price unknown" in text


def test_has_the_facts_of_the_pictures():
    lines = [line.strip() for line in markdown.render(contracts_review()).splitlines()]
    assert "- `~ useChannel` in `web/hooks.ts` → `update_channel` (may request)" in lines
    assert "- column: `channel.dialog_id` → `channel.chat_id` (renamed)" in lines
    assert "- **Not updated** `bots/start.py` lines 110, 118" in lines
    assert "- table `+ audit` **no migration**: `id integer`" in lines


@pytest.mark.parametrize("status", [ReviewStatus.MAP_ONLY, ReviewStatus.FAILED, ReviewStatus.PARTIAL])
def test_an_unfinished_review_never_reads_as_clean(status):
    text = markdown.render(a_review(status=status, gaps=["The critic is retired."]))
    assert "- The critic is retired." in text
    assert "None." not in text


@pytest.mark.parametrize("review", [second_round()[0], contracts_review()], ids=["findings", "contracts"])
@pytest.mark.parametrize("attack", ATTACKS)
def test_no_text_brings_an_image_or_html_or_swallows_what_follows(attack, review):
    text = markdown.render(poisoned(review, attack))
    kinds = {each.type for token in MarkdownIt().parse(text) for each in (token, *(token.children or ()))}
    assert not kinds & {"image", "html_inline", "html_block"}
    assert headings(text) == headings(markdown.render(review))
    assert "\x1b" not in text
