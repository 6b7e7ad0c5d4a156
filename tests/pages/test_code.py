import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviewd.pages.code import ShownFile, dedented
from reviewd.pages.highlight import BUDGET, Highlighter
from reviewd.records.diff import Side
from tests.pages.samples import diff


def shown(path, patch, start=1):
    return ShownFile(diff(path, patch, start), "f", Highlighter())


def html(path, patch, start=1):
    return [str(row.html) for row in shown(path, patch, start).rows]


def text(markup):
    return unescape(re.sub("<[^>]*>", "", str(markup)))


@given(
    st.sampled_from(["a.py", "a.ts", "a.go", "a.rs", "a.java", "a.html", "a.yml", "Makefile", "a.unknown"]),
    st.lists(st.tuples(st.sampled_from("+- "), st.text("ab <>&\"'/*#\t\\é", max_size=12)), min_size=1, max_size=8),
)
def test_marking_up_never_alters_the_code(path, lines):
    patch = "\n".join(mark + line for mark, line in lines)
    rows = shown(path, patch, start=9).rows
    for side, other_mark in ((Side.OLD, "+"), (Side.NEW, "-")):
        expected = [line for mark, line in lines if mark != other_mark]
        assert [text(row.html) for row in rows if row.number(side)] == expected


def test_syntax_and_the_edited_words_are_marked():
    assert html("a.py", "-return total + 1\n+return total + 20")[1] == (
        '<i class="k">return</i> total + <mark><i class="n">20</i></mark>'
    )


def test_each_edit_in_a_line_is_marked_and_only_the_new_part_of_its_indentation():
    assert html("a.txt", "-  go(one, same, same, two)\n+    go(uno, same, same, dos)")[1] == (
        "  <mark>  </mark>go(<mark>uno</mark>, same, same, <mark>dos</mark>)"
    )


def test_lines_with_little_in_common_get_no_word_marks():
    assert "<mark>" not in "".join(html("a.txt", "-one thing here\n+quite another matter"))


@pytest.mark.parametrize(
    ("path", "patch"),
    [
        ("a.py", '     the end of it.\n     """\n+    return 1'),
        ("a.py", '     """\n+    return 1'),
        ("a.py", '     """\n     All of it.\n     """\n+    return 1'),
        ("a.py", ' def f():\n     """\n     All of it.\n     """\n+    return 1'),
        ("a.java", "  * It's the end.\n  */\n+    return 1"),
    ],
)
def test_a_hunk_that_starts_in_a_comment_still_colours_its_code(path, patch):
    assert '<i class="k">return</i>' in html(path, patch, start=50)[-1]


@pytest.mark.parametrize(
    "character", ["\u202e", "\u2066", "\u200b", "\u200d", "\u3164", "\x1b", "\r", "\xa0", "\U000e0041"]
)
def test_invisible_characters_are_shown_by_number(character):
    (row,) = html("a.js", f"+if (admin{character}) {{")
    assert character not in row
    assert f"U+{ord(character):04X}" in row


def test_a_minified_line_is_shown_whole_and_plain_and_spoils_no_other():
    line = "var a=1;" * 50_000
    assert html("a.js", f"+{line}\n+return") == [line, '<i class="k">return</i>']


def test_highlighting_stops_at_the_pages_budget():
    highlighter, line = Highlighter(), "# " + "x" * 98
    runs = [highlighter.spans("a.py", [line] * 1000, from_top=True) for _ in range(20)]
    marked = sum(spans[0][0] == "c" for run in runs for spans in run)
    assert BUDGET * 0.9 < marked * len(line) <= BUDGET
    assert runs[-1] == [[("", line)]] * 1000


def test_an_edit_that_only_removes_belongs_to_the_symbol_around_it():
    file = shown("a.py", " def a():\n-    check()\n     go()\n def b():\n+    more()")
    assert [[text(row.html) for row in rows] for rows in file.edits_within(Side.NEW, 1, 2)] == [["    check()"]]


def test_a_snippet_loses_only_the_indentation_that_its_rows_share():
    rows = dedented(shown("a.py", "+        if a:\n+\n+            b()").rows)
    assert [text(row.html) for row in rows] == ["if a:", "", "    b()"]


def test_a_word_that_only_gains_a_space_beside_it_is_not_marked():
    old, new = html("a.txt", "-import {Props, Show} from x\n+import { Props, Show, Text } from x")
    assert (old, new) == ("import {Props, Show} from x", "import { Props, Show<mark>, Text</mark> } from x")
