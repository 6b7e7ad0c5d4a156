"""The edits in "Before and after": which rows are shown, and what is said of the others."""

import random
import re

import pytest

from reviewd.pages.code import ShownFile
from reviewd.pages.diffs import RoundDiffs
from reviewd.pages.highlight import Highlighter
from reviewd.pages.realigning import RealignedFile
from reviewd.pages.rendering import render
from reviewd.records.changemap import ChangeMap, RepeatedEdit
from reviewd.records.diff import Side, StoredCode
from tests.pages.samples import a_review, diff, file_node, node


def select(files, nodes, **map_fields):
    review = a_review(files, map=ChangeMap(nodes=nodes, **map_fields))
    return RoundDiffs(review, StoredCode(files=files)).pictures.whole.edits


def texts(edit):
    """Each shown row, and what is said in place of the others."""
    signs = {"added": "+", "removed": "-", "context": "", "added moved": ">", "removed moved": "<"}
    rows = (
        [
            *(
                signs[row.kind.removesuffix(" paired").removesuffix(" respaced")] + row.text.strip()
                for row in part.rows
            ),
            part.omitted and f"({part.omitted})",
        ]
        for part in edit.parts
    )
    return [text for part in rows for text in part if text]


def test_a_long_comment_does_not_displace_the_code():
    files = [diff("app/core.py", " def total():\n-    return 1\n" + "+    # Because.\n" * 20 + "+    return 2")]
    [edit] = select(files, [node("~total", end_line=22, added=21, removed=1)]).shown
    assert texts(edit) == ["(+20)", "-return 1", "+return 2"]


def test_a_long_edit_is_not_cut_to_the_part_that_only_renames():
    renames = "".join(f"-    f{n}(user, old)\n+    f{n}(sent, stored)\n     keep()\n" for n in range(30))
    files = [diff("app/core.py", f" def update():\n{renames}-    save(copy())\n+    save(stored, merge=True)")]
    [edit] = select(files, [node("~update", end_line=62, added=31, removed=31)]).shown
    assert texts(edit)[-2:] == ["-save(copy())", "+save(stored, merge=True)"]


@pytest.mark.parametrize("seed", range(40))
def test_every_row_of_a_shown_edit_is_shown_or_counted_and_no_passage_has_a_gap(seed):
    choose = random.Random(seed)
    kinds = ["", "}", "# Note.", "import os", *["  check_the_permission()", "check_the_permission()"] * (seed % 2)]
    rows = []
    for number in range(choose.randrange(1, 40)):
        mark = choose.choice("+- ")
        rows += [mark + choose.choice([*kinds, f"step({number}, {n})"]) for n in range(choose.randrange(1, 8))]
    file = diff("a.py", "\n".join(["+start()", *rows]))
    edits = select([file], [file_node("~a.py")])
    [edit] = edits.shown
    counted = {"+": 0, "−": 0}
    for part in edit.parts:
        numbers = [row.new for row in part.rows if row.new]
        assert numbers == list(range(numbers[0], numbers[-1] + 1)) if numbers else True
        for sign, number in re.findall(r"([+−])(\d+)", part.omitted):
            counted[sign] += int(number)
        for row in (row for row in part.rows if row.edit):
            counted["+"] += bool(row.new)
            counted["−"] += not row.new
    if edits.nodes.examined["a.py"].file.diff == file:
        assert sum(line.mark == "+" and bool(line.text) for line in file.lines()) <= counted["+"] <= file.added
        assert sum(line.mark == "-" and bool(line.text) for line in file.lines()) <= counted["−"] <= file.removed


def test_edits_without_room_are_listed():
    files = [diff(f"{name}.txt", "\n".join(f"+{name} {n}" for n in range(50))) for name in "abcde"]
    edits = select(files, [file_node(f"~{name}.txt", added=50) for name in "abcde"])
    assert [edit.node.path for edit in edits.shown] == ["a.txt", "b.txt", "c.txt"]
    assert [each.path for each in edits.unshown] == ["d.txt", "e.txt"]


def test_a_long_edit_leaves_room_for_a_short_one():
    files = [diff("a.txt", "\n".join(f"+line {n}" for n in range(90))), diff("b.txt", "+more")]
    assert not select(files, [file_node("~a.txt", added=90), file_node("~b.txt")]).unshown


def test_a_replacement_that_is_stated_has_one_example_and_leaves_room_for_the_line_that_differs():
    files = [diff(f"{name}.txt", f"-use old.{name}\n+use new.{name}") for name in "abcd"]
    files.append(diff("e.txt", "-limit 1\n+limit 2"))
    repeat = RepeatedEdit(old="old", new="new", lines=4, path="a.txt", line=1)
    edits = select(files, [file_node(f"~{file.path}") for file in files], repeated_edits=[repeat])
    assert [texts(edit) for edit in edits.shown] == [["-use old.a", "+use new.a"], ["-limit 1", "+limit 2"]]


def test_a_line_is_shown_once_under_the_innermost_symbol():
    files = [diff("app/core.py", "+import os\n+class Job:\n+    retries = 3\n+    def run(self):\n+        pass")]
    nodes = [
        node("+Job.run", line=4, end_line=5),
        node("~Job", line=2, end_line=5, kind="type", added=3),
        file_node("+app/core.py"),
    ]
    edits = select(files, nodes)
    assert {edit.node.name: texts(edit) for edit in edits.shown} == {
        "Job.run": ["+def run(self):", "+pass"],
        "Job": ["+class Job:", "+retries = 3"],
        "core.py": ["+import os"],
    }
    assert edits.nodes.name_of(edits.shown[-1].node) == "the rest of core.py"


def test_a_change_of_comments_alone_is_shown():
    files = [diff("app/core.py", "-# Teh limit.\n+# The limit.")]
    edits = select(files, [file_node("~app/core.py")])
    assert [texts(edit) for edit in edits.shown] == [["-# Teh limit.", "+# The limit."]]


def test_markup_beside_a_changed_function_is_shown():
    text = '+<p v-if="isInvite"/>\n import {\n+  invite,\n } from "./api"\n function run() {\n+  invite()\n }'
    edits = select([diff("app/form.vue", text)], [node("~run", "app/form.vue", line=5, added=1)])
    assert [(edit.node.name, texts(edit)) for edit in edits.shown] == [
        ("run", ["function run() {", "+invite()"]),
        ("form.vue", ['+<p v-if="isInvite"/>', "import {", "+invite,"]),
    ]


def test_steps_that_change_places_within_a_function_are_shown():
    steps = ["    check_the_permission()", "    check_the_balance()", "    check_the_address()"]
    text = "\n".join([" def pay():", *(f"-{step}" for step in steps), "     charge()", *(f"+{step}" for step in steps)])
    [edit] = select([diff("app/core.py", text)], [node("~pay", end_line=5, added=3, removed=3)]).shown
    assert [text[0] for text in texts(edit)] == list("d<<<c>>>")


def test_code_after_the_end_of_a_docstring_is_not_taken_for_a_comment():
    text = '     More words.\n     """\n-    code = 302\n+    code = 303\n     """Next.'
    nodes = [node("~send", line=20, end_line=30, added=1, removed=1), file_node("~b.txt")]
    edits = select([diff("app/core.py", text, start=22), diff("b.txt", "+more")], nodes)
    assert texts(edits.shown[0])[-2:] == ["-code = 302", "+code = 303"]


def test_a_function_that_has_moved_says_where_it_was():
    moved = node("~pay", removed=5, old_id="app/old.py::pay")
    [edit] = select([diff("app/core.py", "+def pay():\n+    charge()")], [moved]).shown
    assert edit.origin == "in old.py"


def test_the_removed_lines_of_a_neighbour_are_not_shown_as_a_functions_own():
    files = [diff("app/core.py", " def pay():\n-    charge(1)\n+    charge(2)\n-LIMIT = 3")]
    nodes = [node("~pay", end_line=2, added=1, removed=1, old_lines=(1, 2)), file_node("~app/core.py")]
    assert {edit.node.name: texts(edit) for edit in select(files, nodes).shown} == {
        "pay": ["def pay():", "-charge(1)", "+charge(2)"],
        "core.py": ["-LIMIT = 3"],
    }


def test_a_block_that_is_only_indented_is_shown_once_as_context():
    steps = ["check()", "charge()", "record()"]
    rows = [*(f"-{step}" for step in steps), "+if paid:", *(f"+    {step}" for step in steps)]
    [edit] = select([diff("app/core.py", "\n".join(rows))], [node("~pay", end_line=4, added=4, old_lines=(1, 3))]).shown
    assert texts(edit) == ["+if paid:", *steps[:2]]


def test_in_python_new_indentation_alone_is_an_edit():
    files = [diff("app/core.py", " if paid:\n-    ship()\n+ship()"), diff("b.txt", "+more")]
    edits = select(files, [node("~run", added=1, removed=1), file_node("~b.txt")])
    assert texts(edits.shown[-1]) == ["if paid:", "-ship()", "+ship()"]


def test_a_files_new_package_is_shown():
    files = [diff("Visit.java", "-package app.visit;\n+package app.owner;"), diff("b.txt", "+more")]
    edits = select(files, [file_node("~Visit.java"), file_node("~b.txt")])
    assert [edit.node.name for edit in edits.shown] == ["Visit.java", "b.txt"]


def test_a_cut_edit_shows_some_of_both_sides():
    removed = "".join(f"-    old{n}()\n" for n in range(70))
    added = "".join(f"+    new{n}()\n" for n in range(50))
    files = [diff("app/core.py", f" def form():\n{removed}     keep()\n{added}     end()")]
    [edit] = select(files, [node("~form", end_line=60, added=50, removed=70)]).shown
    assert {text[0] for text in texts(edit)} >= {"+", "-"}


def test_a_cut_edit_does_not_show_moved_lines_as_lost():
    removed = "".join(f"-the form field {n}\n" for n in range(30))
    added = "".join(f"+  the form field {n}\n" for n in range(30))
    files = [diff("form.html", f"+if enabled\n{removed} kept\n{added}+end")]
    [edit] = select(files, [file_node("~form.html", added=32, removed=30)]).shown
    assert {text for text in texts(edit) if text[0] in "+-"} <= {"+if enabled", "+end", "-kept", "+kept"}


def test_realigned_lines_do_not_displace_the_real_edit():
    table = "".join(f"-| {n} | a |\n" for n in range(30)) + "".join(f"+| {n}    | a |\n" for n in range(30))
    files = [diff("a.md", f"-old link\n+new link\n kept\n{table}")]
    [edit] = select(files, [file_node("~a.md", added=31, removed=31)]).shown
    assert texts(edit) == ["-old link", "+new link"]


def test_a_cut_edit_shows_each_line_with_the_one_that_replaces_it():
    rows = [*(f"-link({n}, 'old')" for n in range(60)), *(f"+link({n}, new + {n})" for n in range(60))]
    [edit] = select([diff("a.go", "\n".join(rows))], [file_node("~a.go", added=60, removed=60)]).shown
    shown = [row.edit for part in edit.parts for row in part.rows]
    assert 0 < len(shown) < 120
    assert all(line.partner in shown for line in shown)


def test_an_edit_that_is_repeated_at_two_depths_is_shown_once():
    files = [diff(f"{n}.txt", f"-{' ' * (n % 2)}ensure_provider()") for n in range(6)]
    [edit] = select(files, [file_node(f"~{file.path}") for file in files]).shown
    assert [copy.path for copy in edit.copies] == [f"{n}.txt" for n in range(1, 6)]


def test_an_indented_block_is_context_even_where_git_takes_its_brackets_for_unchanged():
    text = "+if (isPost) {\n-save({\n-  url,\n+  save({\n+    url,\n+  })\n }\n-send()\n+  send()\n+}"
    [edit] = select([diff("a.ts", text)], [file_node("~a.ts", added=6, removed=3)]).shown
    assert [text for text in texts(edit) if text[0] in "+-<>("] == ["+if (isPost) {", "+})", "+}"]


def test_blank_lines_between_symbols_are_neither_shown_nor_listed():
    edits = select([diff("app/core.py", "+def pay():\n+    charge()\n+")], [node("+pay", end_line=2)])
    assert ([edit.node.name for edit in edits.shown], edits.unshown) == (["pay"], [])


def test_a_long_new_function_is_shown_by_its_start_and_its_end_and_without_the_code_above_it():
    body = ["+def pay():", *["+    # Because."] * 6, *(f"+    step({n})" for n in range(90))]
    [edit] = select(
        [diff("app/core.py", "\n".join([" LIMIT = 1", *body]))], [node("+pay", line=2, end_line=99, added=97)]
    ).shown
    assert texts(edit)[:3] == ["+def pay():", "(+32)", "+step(26)"]
    assert texts(edit)[-1] == "+step(89)"


def test_a_block_from_another_file_is_moved_and_a_line_that_is_alike_by_chance_is_not():
    block = ["config.Port = parsedPort", "config.Host = parsedHost", "config.User = parsedUser"]
    removed = [*(f"-  {line}" for line in block), " keep()", "-except KeyError as error:"]
    added = [*(f"+{line}" for line in block), "+useTLS()", "+except KeyError as error:"]
    files = [diff("a.go", "\n".join(removed)), diff("b.go", "\n".join(added))]
    edits = select(files, [file_node("~a.go"), file_node("~b.go")])
    assert [text[0] for text in texts(edits.shown[0])] == list(">>>++")


def test_one_translation_stands_for_the_others():
    files = [diff(f"{name}.json", f'+"done": "{name} text",') for name in ("en", "de", "fr", "it")]
    files.append(diff("other.json", '+"port": "80",'))
    edits = select(files, [file_node(f"~{file.path}") for file in files])
    assert [edit.node.path for edit in edits.shown] == ["en.json", "other.json"]
    assert [each.path for each in edits.unshown] == ["de.json", "fr.json", "it.json"]


def test_long_edits_leave_room_for_one_line_and_continue_below_the_map():
    files = [diff(f"{name}.txt", "\n".join(f"+{name} {n}" for n in range(50))) for name in "abcd"]
    files.append(diff("e.txt", "-limit 1\n+limit 2"))
    edits = select(files, [file_node(f"~{file.path}", added=file.added) for file in files])
    assert [edit.node.path for edit in edits.in_panel] == ["a.txt"]
    assert [edit.node.path for edit in edits.below] == ["b.txt", "c.txt", "e.txt"]


def test_a_cut_edit_shows_conditions_before_logging():
    logs = [f'+    logger.debug("step {n}")' for n in range(80)]
    rows = [" def pay():", *logs, *["     keep()"] * 6, *(f"+    if over({n}): stop()" for n in range(20))]
    [edit] = select([diff("app/core.py", "\n".join(rows))], [node("~pay", end_line=107, added=100)]).shown
    assert "+if over(19): stop()" in texts(edit)


def test_in_python_a_line_that_leaves_its_block_is_an_edit_beside_an_indented_block():
    steps = ["check()", "charge()", "record()"]
    wrapped = [*(f"-{step}" for step in steps), "+if paid:", *(f"+    {step}" for step in steps)]
    rows = [*wrapped, " for item in cart:", "     pack(item)", "-    ship()", "+ship()"]
    [edit] = select([diff("app/core.py", "\n".join(rows))], [file_node("~app/core.py")]).shown
    assert [text for text in texts(edit) if text[0] in "+-"] == ["+if paid:", "-ship()", "+ship()"]


@pytest.mark.parametrize("seed", range(30))
def test_a_diff_without_whitespace_still_has_both_texts_in_order(seed):
    choose = random.Random(seed)
    rows = [choose.choice("+- ") + " " * choose.randrange(3) + choose.choice("abcdef}") for _ in range(60)]
    original = ShownFile(diff(choose.choice(["a.py", "a.js"]), "\n".join(rows)), "file0", Highlighter())
    for side in Side:
        before, after = (
            [(line.number(side), line.text.strip()) for line in file.diff.lines() if line.number(side)]
            for file in (original, RealignedFile(original, lambda side, line: line // 20))
        )
        assert before == after


def test_words_are_marked_only_where_each_row_has_its_partner():
    files = [diff("a.py", "-f(a, 1)\n+f(a, 2)\n keep()\n-g(a, b)\n+g(\n+    a, b, c)")]
    [edit] = select(files, [file_node("~a.py")]).shown
    assert [row.text for row in edit.parts[0].rows if "paired" in row.kind] == ["f(a, 1)", "f(a, 2)"]


def test_the_top_of_a_deleted_file_is_no_part_of_its_class():
    edits = select([diff("app/core.py", "-# Licence\n-class Job:\n-    pass")], [node("-Job", line=2, removed=2)])
    assert texts(edits.shown[0]) == ["-class Job:", "-pass"]


def test_a_removed_line_keeps_its_place_among_lines_that_are_indented_anew():
    steps = ["check()", "charge()", "record()"]
    rows = [*(f"-{step}" for step in steps), "-log()", "+if paid:", *(f"+    {step}" for step in steps), "+    send()"]
    [edit] = select([diff("app/core.py", "\n".join(rows))], [file_node("~app/core.py")]).shown
    assert texts(edit) == ["+if paid:", *steps, "-log()", "+send()"]


def test_a_function_is_one_edit_with_the_functions_in_it():
    files = [diff("app/core.py", "+def pay():\n+    def retry():\n+        charge()\n+    retry()")]
    [edit] = select(files, [node("+pay", end_line=4), node("+pay.retry", line=2, end_line=3)]).shown
    assert (edit.node.name, len(texts(edit))) == ("pay", 4)


def test_an_indented_block_is_context_even_where_git_matches_one_of_its_lines_with_another():
    old, new = (
        ["open()", "  save()", "check()", "send()", "save()"],
        ["if ready:", "  open()", "    save()", "  check()", "  send()", "  save()"],
    )
    rows = [f"-{old[0]}", *(f"+{line}" for line in new[:5]), f" {old[1]}", *(f"-{line}" for line in old[2:])]
    [edit] = select([diff("a.txt", "\n".join(rows))], [file_node("~a.txt")]).shown
    assert [row for row in texts(edit) if row[0] in "+-<>("] == ["+if ready:"]


def test_a_wrapped_block_is_context_where_git_takes_the_new_end_for_an_old_one():
    body = ["if paid", "  charge()", "  record()", "  send()"]
    rows = [*(f"-  {line}" for line in body), "+  cache do", *(f"+    {line}" for line in body), "+    end", "   end"]
    [edit] = select([diff("a.erb", "\n".join([*rows, "-done()", "+finish()"]))], [file_node("~a.erb")]).shown
    assert [row for row in texts(edit) if row[0] in "-<>"] == ["-done()"]


def test_a_removed_function_is_shown_after_an_edited_one():
    text = "".join(f"-    draw({n})\n" for n in range(40))
    files = [diff("app/old.py", f"-def widget():\n{text}"), diff("app/core.py", " def pay():\n+    charge()")]
    nodes = [node("-widget", "app/old.py", end_line=41, removed=41), node("~pay", end_line=2, added=1)]
    assert [edit.node.name for edit in select(files, nodes).shown] == ["pay", "widget"]


def test_a_line_that_git_matches_with_a_neighbours_is_not_new():
    text = " @admin\n+def create():\n+    save()\n+@admin\n def assign():\n-    grant(1)\n+    grant(2)"
    nodes = [node("+create", end_line=3), node("~assign", line=4, end_line=6, old_lines=(1, 3))]
    edits = {edit.node.name: texts(edit) for edit in select([diff("app/core.py", text)], nodes).shown}
    assert edits["assign"] == ["def assign():", "-grant(1)", "+grant(2)"]


def test_a_line_is_shown_with_the_one_that_it_replaces_even_if_that_is_another_symbols():
    text = "-List query_roles(Long id) {\n+List query(Long id) {\n   return find(id);\n }"
    nodes = [node("~query", "A.java", added=1, old_lines=(9, 12)), node("-query_roles", "A.java")]
    [edit, *_] = select([diff("A.java", text)], nodes).shown
    assert texts(edit) == ["-List query_roles(Long id) {", "+List query(Long id) {"]


def test_one_line_that_changes_its_place_in_a_function_has_moved():
    text = " def pay():\n-    check_the_balance()\n     charge()\n+    check_the_balance()"
    [edit] = select([diff("app/core.py", text)], [node("~pay", added=1, removed=1)]).shown
    assert [text[0] for text in texts(edit)] == list("d<c>")


def test_a_function_whose_body_goes_to_a_new_one_is_compared_with_its_own_old_text():
    text = " def pay():\n+    send(1)\n+def send(n):\n     check()\n-    charge(1)\n+    charge(n)"
    nodes = [node("~pay", end_line=2, old_lines=(1, 3)), node("+send", line=3, end_line=5)]
    edits = {edit.node.name: texts(edit) for edit in select([diff("app/core.py", text)], nodes).shown}
    assert set(edits["pay"]) == {"def pay():", "<check()", "-charge(1)", "+send(1)"}


def test_a_guard_is_not_new_because_a_longer_block_moves_past_it():
    log = ["log(", "  user,", "  group,", "  time,", ")"]
    guard = [" if group < 0 {", "   return", " }"]
    steps = ["check()", "mark()", "save()"]
    rows = [*(f"-{line}" for line in log), *guard, "-go {", *(f"-  {step}" for step in steps), "-}"]
    rows += [f"+{line}" for line in (*steps, *log)]
    [edit] = select([diff("a.go", "\n".join(rows))], [file_node("~a.go")]).shown
    assert not {"+if group < 0 {", "-if group < 0 {", "+mark()"} & set(texts(edit))


def test_an_edit_of_imports_is_not_named_beside_code_without_room():
    files = [diff(f"{name}.txt", "\n".join(f"+{name} {n}" for n in range(50))) for name in "abcd"]
    files.append(diff("e.py", "+import os"))
    edits = select(files, [file_node(f"~{file.path}", added=file.added) for file in files])
    assert ([each.path for each in edits.named], len(edits.unshown)) == (["d.txt"], 2)


def test_the_old_lines_of_a_new_function_are_not_shown_as_new():
    steps = ["check()", "charge()", "record()"]
    rows = ["-def serve():", *(f"-  {step}" for step in steps), "+def wrap():", "+  def inner():"]
    rows += [f"+    {step}" for step in steps]
    nodes = [node("+wrap", end_line=5, keeps_most_lines=True), node("-serve", end_line=4)]
    edit = select([diff("app/core.py", "\n".join(rows))], nodes).shown[0]
    assert [text for text in texts(edit) if text[0] == "+"] == ["+def wrap():", "+def inner():"]


def test_a_removed_functions_line_is_not_shown_as_the_files_own():
    files = [diff("app/core.py", "-def connect():\n-    client = make(url)\n+client = make(url, pool)")]
    edits = select(files, [file_node("~app/core.py"), node("-connect", end_line=2, removed=2)])
    assert texts(edits.shown[0]) == ["+client = make(url, pool)"]


@pytest.mark.parametrize(
    ("path", "old", "new"), [("a.py", "    delete_all()", "delete_all()"), ("a.js", 'say("a  b")', 'say("a b")')]
)
def test_whitespace_that_changes_what_code_does_stays_an_edit(path, old, new):
    text = f" if admin:\n-    log(1)\n-{old}\n+    log(2)\n+{new}"
    [edit] = select([diff(path, text)], [file_node(f"~{path}")]).shown
    assert {f"-{old.strip()}", f"+{new}"} <= set(texts(edit))


@pytest.mark.parametrize(
    ("path", "shown"), [("a.ts", "a.ts"), ("x/x/a.ts", "x/x/a.ts"), ("bench/y/src/a.ts", "bench/…/src/a.ts")]
)
def test_a_shortened_path_keeps_its_first_folder(path, shown):
    edits = select([diff(path, "+go()")], [file_node(f"~{path}")])
    assert edits.nodes.path_of(edits.shown[0].node) == shown


def test_a_decorator_that_passes_to_a_new_function_is_not_removed():
    text = "+def load():\n+    return cached()\n+\n @cache\n-def load():\n+def cached():\n     title = None"
    nodes = [node("~load", end_line=2, old_lines=(1, 30)), node("+cached", line=4, end_line=33)]
    edits = {edit.node.name: texts(edit) for edit in select([diff("app/core.py", text)], nodes).shown}
    assert not {"-@cache", "-title = None"} & set(edits["load"])
    assert edits["cached"][:2] == ["@cache", "+def cached():"]


def numbered(pattern, count):
    return [pattern.format(number) for number in range(count)]


@pytest.mark.parametrize(("removed", "added"), [(200, 1), (200, 20), (1, 200), (20, 200)])
@pytest.mark.parametrize("rivals", [0, 3])
def test_the_larger_side_of_a_cut_edit_does_not_displace_the_other(removed, added, rivals):
    rows = [*numbered("+hotkey({})", added), *[" keep()"] * 6, *numbered("-bind[{}] = 1", removed)]
    files = [diff("a.html", "\n".join(rows))]
    files += [diff(f"{name}.html", "\n".join(numbered(f"+{name}({{}})", 50))) for name in "bcd"[:rivals]]
    edits = select(files, [file_node(f"~{file.path}", added=file.added, removed=file.removed) for file in files])
    [edit] = [edit for edit in edits.shown if edit.node.path == "a.html"]
    assert {text[0] for text in texts(edit)} >= {"+", "-"}


@pytest.mark.parametrize(("added", "is_said"), [(5, False), (200, True)])
def test_a_removal_says_that_added_code_without_room_may_replace_it(added, is_said):
    files = [diff("a.js", " start()\n-bind(key)\n-bind(click)"), diff("b.js", "\n".join(numbered("+on({})", added)))]
    nodes = [file_node("~a.js", added=0, removed=2), file_node("~b.js", added=added)]
    page = render(a_review(files, map=ChangeMap(nodes=nodes)), StoredCode(files=files))
    assert ("Added lines that are not shown may replace the removed ones." in page) is is_said


def test_a_long_passage_leaves_room_for_a_short_one():
    rows = [*numbered("+step({})", 200), *[" keep()"] * 6, "+require(node=24)"]
    [edit] = select([diff("a.py", "\n".join(rows))], [file_node("~a.py", added=201)]).shown
    assert texts(edit)[-1] == "+require(node=24)"


def test_a_cut_new_file_does_not_end_in_a_lone_closing_tag():
    rows = [*numbered('+<input name="{}">', 200), *["+<!-- Note. -->"] * 6, "+</script>"]
    file = diff("a.vue", "\n".join(rows))
    [edit] = select([file], [file_node("+a.vue", added=207)]).shown
    assert texts(edit)[-2:] == ['+<input name="199">', "(+7)"]


@pytest.mark.parametrize(("third", "is_shown"), [("c.py", True), ("c.css", False)])
def test_many_short_edits_displace_the_third_long_one_only_if_it_is_a_style_sheet(third, is_shown):
    files = [diff(path, "\n".join(numbered(f"+{path[0]}({{}})", 19))) for path in ("a.py", "b.py", third)]
    files += [diff(f"short{number}.py", f"+pass_on({number})") for number in range(9)]
    edits = select(files, [file_node(f"~{file.path}", added=file.added) for file in files])
    shown = {edit.node.path for edit in edits.shown}
    assert shown >= {"a.py", "b.py", "short0.py"}
    assert (third in shown) is is_shown


def test_a_new_overload_is_shown_whole_though_it_ends_like_the_old_one():
    patch = "   return this;\n }\n+B add(Block block) {\n+  keep(block);\n+  return this;\n+}"
    files = [diff("app/core.py", patch, start=3)]
    overload = node("~add", line=5, end_line=8, old_lines=(1, 4), overload_change="added", added=4)
    [edit] = select(files, [overload]).shown
    assert texts(edit) == ["+B add(Block block) {", "+keep(block);", "+return this;", "+}"]


@pytest.mark.parametrize(("patch", "is_thin"), [(" import a\n-", False), (" import a\n-\n-import b", True)])
def test_a_blank_line_keeps_its_sign_if_it_is_the_whole_edit(patch, is_thin):
    files = [diff("app/core.py", patch)]
    review = a_review(files, map=ChangeMap(nodes=[file_node("~app/core.py", removed=patch.count("-"))]))
    page = render(review, StoredCode(files=files))
    assert ('class="removed blank"' in page) == is_thin
    assert 'class="removed"' in page
