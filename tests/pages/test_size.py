"""The bounds on a page that is a file, and on a model's text."""

import pytest

from reviewd import pages
from reviewd.engine.answers import MAX_TEXT_CHARACTERS, SubmittedReview
from reviewd.pages import prose, rendering
from reviewd.pages.forge_links import line_address_pattern
from reviewd.pages.limits import MAX_FILE_BYTES
from reviewd.records.diff import StoredCode
from tests.pages.samples import a_finding, a_review, diff
from tests.support import a_change


def page_of(files, **fields):
    return pages.render(a_review(files, **fields), StoredCode(files=files))


@pytest.mark.long
def test_a_file_that_is_too_large_is_left_out_and_counted_and_the_others_are_kept():
    files = [diff("a.txt", "+kept"), diff("b.txt", "+" + "x" * MAX_FILE_BYTES), diff("c.txt", "+also kept")]
    html = page_of(files, findings=[a_finding(path="b.txt", line=1)])
    assert len(html) < 200_000
    assert "leaves out the diff of 1 file (1 changed line)" in html
    assert "also kept" in html


def test_a_page_that_escaping_makes_too_large_is_rendered_again_with_less(monkeypatch):
    monkeypatch.setattr(rendering, "MAX_FILE_BYTES", 500_000)
    html = page_of([diff(f"f{n}.txt", f"+{n}" + "<" * 50_000) for n in range(4)], findings=[a_finding(path="f3.txt")])
    assert len(html.encode()) < 500_000
    assert "leaves out the diff of 3 files" in html
    assert 'id="file3-1"' in html


@pytest.mark.long
def test_the_most_files_that_a_change_may_have_stay_under_the_limit():
    html = page_of([diff(f"part{n // 100}/file{n}.txt", f"+line {n}") for n in range(20_000)])
    assert len(html.encode()) < MAX_FILE_BYTES
    assert "does not list 17,000 of them" in html


def test_long_text_is_cut_at_a_stated_length():
    answer = SubmittedReview(purpose="x" * (MAX_TEXT_CHARACTERS + 5), findings=[])
    assert answer.purpose.endswith("[cut at 20,000 characters; 5 more are not shown]")
    assert "cut at 30,000 characters; 70,000 more" in prose.block("x" * 100_000)


@pytest.mark.parametrize(
    ("forge", "url", "expected"),
    [
        ("github", "https://h.test/a/pull/pull/7", "https://h.test/a/pull/blob/{commit}/{path}#L{line}"),
        ("gitea", "https://h.test/a/b/pulls/7", "https://h.test/a/b/src/commit/{commit}/{path}#L{line}"),
        ("gitlab", "https://h.test/a/b/-/merge_requests/7", "https://h.test/a/b/-/blob/{commit}/{path}#L{line}"),
        ("gitea", "javascript:x/pulls/7", ""),
        ("local", None, ""),
    ],
)
def test_the_address_of_a_line_on_the_forge(forge, url, expected):
    change = a_change(url=url)
    assert line_address_pattern(change.but(repo=change.repo.but(forge=forge))) == expected
