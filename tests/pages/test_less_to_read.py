"""Moved code, repeated edits, whitespace and conflicting patches."""

import re

from hypothesis import given
from hypothesis import strategies as st

from reviewd.pages.diffs import RoundDiffs
from reviewd.pages.folding import blocks_of, row_classes
from reviewd.records.diff import Conflict, DiffLine, Side, StoredCode
from tests.pages.samples import a_review, diff

FUNCTION = [
    "def settle(order, ledger):",
    "    amount = order.total - order.refunded",
    "    ledger.record(order.id, amount)",
    "    notify(order.customer, amount)",
    "    archive(order, reason='settled')",
    "    return amount",
]


def marked(mark, lines):
    return "\n".join(mark + line for line in lines)


def read(*files):
    return RoundDiffs(a_review(files), StoredCode(files=list(files))).whole


def unfolded(file):
    return [(row_classes(row), row.text) for block in blocks_of(file) if not block.is_folded for row in block.rows]


def test_moved_code_shows_only_its_edit():
    edited = [line.replace("notify", "email") for line in FUNCTION]
    shown = read(diff("a.py", marked("-", FUNCTION)), diff("b.py", marked("+", edited)))
    (move,) = shown.moves
    assert (len(move.added), move.edited_lines) == (6, 1)
    rows = shown.file("b.py").rows
    assert [row.line for row in rows if "moved" not in row_classes(row)] == [4]
    assert re.findall("<mark>(.*?)</mark>", "".join(row.html for row in rows)) == ["email"]
    assert FUNCTION[0] not in [text for _, text in unfolded(shown.file("a.py"))]


def test_a_line_that_is_edited_or_lost_in_a_move_is_shown_at_the_new_place_and_never_folded():
    steps = [f"    ledger.step_{number}(order)" for number in range(40)]
    moved = [line.replace("step_3(", "skip_3(") for line in steps if "step_20" not in line]
    shown = read(diff("a.py", marked("-", steps)), diff("b.py", marked("+", moved)))
    rows = [row for block in blocks_of(shown.file("b.py")) if not block.is_folded for row in block.rows]
    assert [(row.line, old.text) for row in rows for old in row.edit.lost_above] == [(4, steps[3]), (21, steps[20])]


def test_a_moved_line_that_is_indented_unlike_the_others_is_an_edit():
    moved = [f"    {line}" for line in FUNCTION[:-1]] + [FUNCTION[-1]]
    shown = read(diff("a.py", marked("-", FUNCTION)), diff("b.py", marked("+", moved)))
    assert [row.line for row in shown.file("b.py").rows if not row.edit.is_only_moved] == [6]


def test_a_rename_is_stated_once_and_the_lines_that_depart_from_it_stay():
    files = [diff(f"f{n}.py", f" keep()\n-use{n}(dialog_id)\n+use{n}(chat_id)") for n in range(4)]
    more = diff("more.py", "-use(dialog_id)\n+use(chat_id, force=True)")
    half = diff("half.py", "-dialog_id = row.dialog_id\n+chat_id = row.dialog_id")
    shown = read(*files, more, half)
    (repeat,) = shown.repeats
    assert (repeat.label, len(repeat.edits)) == ("`dialog_id` → `chat_id`", 4)
    assert sorted(edit.path for edit in repeat.departures) == ["half.py", "more.py"]
    assert [bool(unfolded(shown.file(file.path))) for file in files] == [True, False, False, False]
    assert shown.savings(shown.file("f1.py")).note == "repeated edits only"


def test_a_line_that_leaves_a_reindented_block_is_not_folded():
    indented = [f"    {line}" for line in FUNCTION] + ["  odd()"]
    shown = read(diff("a.py", f"{marked('-', [*FUNCTION, 'odd()'])}\n+with lock:\n{marked('+', indented)}"))
    assert [repeat.label for repeat in shown.repeats] == ["Indented by 4 columns more"]
    added = [text for classes, text in unfolded(shown.files[0]) if "added" in classes]
    assert added == ["with lock:", indented[0], "  odd()"]
    assert shown.savings(shown.files[0]).spacing_lines == 7


def test_the_same_addition_to_many_files_is_stated_once():
    shown = read(*(diff(f"f{n}.py", " a\n+from __future__ import annotations") for n in range(3)))
    assert [repeat.label for repeat in shown.repeats] == ["Added `from __future__ import annotations`"]


def test_a_line_is_paired_with_the_one_that_it_resembles():
    (file,) = read(diff("a.py", "-total = price * count\n+# Tax too.\n+total = price * count + tax")).files
    assert file.at(Side.NEW, 2).edit.partner is file.at(Side.OLD, 1).edit


TEXTS = st.sampled_from([*FUNCTION, *(f"  {line}" for line in FUNCTION), "", "}", "f(old)", "f(new)"])


@given(st.lists(st.tuples(st.sampled_from("+- "), st.lists(TEXTS, min_size=1, max_size=6)), min_size=1, max_size=8))
def test_every_line_is_laid_out_once_and_in_order(runs):
    file = diff("a.py", "\n".join(marked(mark, lines) for mark, lines in runs))
    rows = [row for block in blocks_of(read(file).files[0]) for row in block.rows]
    for side in Side:
        expected = [(line.number(side), line.text) for line in file.lines() if line.number(side)]
        assert [(row.number(side), row.text) for row in rows if row.number(side)] == expected


def test_gaps_know_their_lines_on_both_sides():
    file = diff("a.py", " a\n+b\n+c\n d", start=10)
    later = [DiffLine("-", 30, None, "x"), *(DiffLine(" ", 31 + n, 32 + n, "y") for n in range(3))]
    file = file.but(hunks=[*file.hunks, file.hunks[0].but(lines=later)])
    gaps = [block.gap[:3] for block in blocks_of(read(file).files[0]) if block.gap]
    assert gaps == [(1, 9, 0), (14, 31, -2), (35, None, -1)]


def test_what_only_one_of_two_conflicting_patches_has_is_marked():
    conflict = Conflict(path="a.py", before=diff("a.py", "-x = 1\n+x = 5"), after=diff("a.py", "-x = 2\n+x = 5"))
    (shown,) = RoundDiffs(a_review(), StoredCode(files=[], conflicts=[conflict])).conflicts
    marked_rows = [row.text for file in (shown.before, shown.after) for row in file.rows if row.edit.differs]
    assert (marked_rows, shown.differing_lines) == (["x = 1", "x = 2"], 2)
