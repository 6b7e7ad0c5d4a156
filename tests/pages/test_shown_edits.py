"""The edits in "Before and after": which rows are shown, and what is said of the others."""

from reviewd.pages.diffs import RoundDiffs
from reviewd.records.changemap import ChangeMap, RepeatedEdit
from reviewd.records.diff import StoredCode
from tests.pages.samples import a_review, diff, file_node, node


def select(files, nodes, **map_fields):
    review = a_review(files, map=ChangeMap(nodes=nodes, **map_fields))
    return RoundDiffs(review, StoredCode(files=files)).pictures.whole.edits


def texts(edit):
    """Each shown row, and what is said in place of the others."""
    signs = {"added": "+", "removed": "-", "context": ""}
    rows = ([*(signs[row.kind] + row.text.strip() for row in part.rows), part.omitted] for part in edit.parts)
    return [text for part in rows for text in part if text]


def test_code_is_shown_under_the_line_that_opens_its_block_and_comments_are_counted():
    files = [diff("app/core.py", " def total():\n-    return 1\n" + "+    # Because.\n" * 20 + "+    return 2")]
    [edit] = select(files, [node("~total", end_line=22, added=21, removed=1)]).shown
    assert texts(edit) == ["def total():", "-return 1", "20 lines of comments", "+return 2"]


def test_a_long_edit_is_not_cut_to_the_part_that_only_renames():
    renames = "".join(f"-    f{n}(user, old)\n+    f{n}(sent, stored)\n     keep()\n" for n in range(30))
    files = [diff("app/core.py", f" def update():\n{renames}-    save(copy())\n+    save(stored, merge=True)")]
    [edit] = select(files, [node("~update", end_line=62, added=31, removed=31)]).shown
    assert texts(edit) == ["60 lines with only a name replaced", "-save(copy())", "+save(stored, merge=True)"]


def test_every_edited_line_is_shown_or_counted():
    files = [diff(f"{name}.txt", "\n".join(f"+{name} {n}" for n in range(50))) for name in "abcde"]
    edits = select(files, [file_node(f"~{name}.txt", added=50) for name in "abcde"])
    shown_lines = sum(len(part.rows) for edit in edits.shown for part in edit.parts)
    assert (shown_lines + edits.unshown_lines, edits.total_lines) == (250, 250)
    assert [each.path for each in (*(edit.node for edit in edits.shown), *edits.unshown)] == [
        file.path for file in files
    ]
    assert texts(edits.shown[0])[-1].endswith("lines added (not shown)")


def test_a_replacement_that_is_stated_leaves_room_for_the_line_that_differs():
    files = [diff(f"{name}.txt", f"-use old.{name}\n+use new.{name}") for name in "abcd"]
    files.append(diff("e.txt", "-limit 1\n+limit 2"))
    repeat = RepeatedEdit(old="old", new="new", lines=4, path="a.txt", line=1)
    edits = select(files, [file_node(f"~{file.path}") for file in files], repeated_edits=[repeat])
    assert [texts(edit) for edit in edits.shown] == [["-limit 1", "+limit 2"]]
    assert edits.other_omissions == "8 lines with the repeated edit above"


def test_a_line_is_shown_once_under_the_innermost_symbol():
    files = [diff("app/core.py", "+import os\n+class Job:\n+    retries = 3\n+    def run(self):\n+        pass")]
    nodes = [
        node("+Job.run", line=4, end_line=5),
        node("+Job", line=2, end_line=5, kind="type", added=3),
        file_node("+app/core.py"),
    ]
    edits = select(files, nodes)
    assert {edit.node.name: texts(edit) for edit in edits.shown} == {
        "Job.run": ["+def run(self):", "+pass"],
        "Job": ["+class Job:", "+retries = 3"],
    }
    assert edits.other_omissions == "1 line of imports"


def test_a_change_of_comments_alone_is_shown():
    files = [diff("app/core.py", "-# Teh limit.\n+# The limit.")]
    edits = select(files, [file_node("~app/core.py")])
    assert [texts(edit) for edit in edits.shown] == [["-# Teh limit.", "+# The limit."]]
    assert (edits.is_example, edits.other_omissions) == (True, "2 lines of comments")


def test_markup_beside_a_changed_function_is_shown_and_a_list_of_imports_is_not():
    text = '+<p v-if="isInvite"/>\n import {\n+  invite,\n } from "./api"\n function run() {\n+  invite()\n }'
    edits = select([diff("app/form.vue", text)], [node("~run", "app/form.vue", line=5, added=1)])
    assert [(edit.node.name, texts(edit)) for edit in edits.shown] == [
        ("run", ["function run() {", "+invite()"]),
        ("form.vue", ['+<p v-if="isInvite"/>', "1 line of imports"]),
    ]


def test_steps_that_change_places_within_a_function_are_shown():
    steps = ["    check_the_permission()", "    check_the_balance()", "    check_the_address()"]
    text = "\n".join([" def pay():", *(f"-{step}" for step in steps), "     charge()", *(f"+{step}" for step in steps)])
    [edit] = select([diff("app/core.py", text)], [node("~pay", end_line=5, added=3, removed=3)]).shown
    assert [text[0] for text in texts(edit)] == list("d---c+++")


def test_code_after_the_end_of_a_docstring_is_not_taken_for_a_comment():
    text = '     More words.\n     """\n-    code = 302\n+    code = 303\n     """Next.'
    nodes = [node("~send", line=20, end_line=30, added=1, removed=1), file_node("~b.txt")]
    edits = select([diff("app/core.py", text, start=22), diff("b.txt", "+more")], nodes)
    assert texts(edits.shown[0]) == ["-code = 302", "+code = 303"]


def test_a_function_that_has_moved_says_that_its_old_lines_are_elsewhere():
    [edit] = select([diff("app/core.py", "+def pay():\n+    charge()")], [node("~pay", removed=5)]).shown
    assert texts(edit)[-1] == "5 lines removed in another place"


def test_new_indentation_is_known_as_such_however_the_diff_pairs_its_lines():
    text = " def slug\n-      end\n-      break\n     end\n+    break\n+  end"
    edits = select([diff("app/story.rb", text)], [node("~slug", "app/story.rb", end_line=4, removed=2)])
    assert (edits.is_example, edits.other_omissions) == (True, "4 lines indented or wrapped anew")


def test_in_python_new_indentation_alone_is_an_edit():
    files = [diff("app/core.py", " if paid:\n-    ship()\n+ship()"), diff("b.txt", "+more")]
    edits = select(files, [node("~run", added=1, removed=1), file_node("~b.txt")])
    assert texts(edits.shown[0]) == ["if paid:", "-ship()", "+ship()"]


def test_a_files_new_package_is_shown():
    files = [diff("Visit.java", "-package app.visit;\n+package app.owner;"), diff("b.txt", "+more")]
    edits = select(files, [file_node("~Visit.java"), file_node("~b.txt")])
    assert [edit.node.name for edit in edits.shown] == ["Visit.java", "b.txt"]


def test_a_cut_edit_does_not_show_removed_lines_without_any_that_replace_them():
    removed = "".join(f"-    old{n}()\n" for n in range(70))
    added = "".join(f"+    new{n}()\n" for n in range(50))
    files = [diff("app/core.py", f" def form():\n{removed}     keep()\n{added}     end()")]
    [edit] = select(files, [node("~form", end_line=60, added=50, removed=70)]).shown
    assert {text[0] for text in texts(edit)} & {"+", "-"} == {"+"}


def test_a_cut_edit_does_not_show_moved_lines_as_lost():
    removed = "".join(f"-field {n}\n" for n in range(30))
    added = "".join(f"+  field {n}\n" for n in range(30))
    files = [diff("form.html", f"+if enabled\n{removed} kept\n{added}+end")]
    [edit] = select(files, [file_node("~form.html", added=32, removed=30)]).shown
    assert [text for text in texts(edit) if text[0] in "+-"] == ["+if enabled", "+end"]


def test_realigned_lines_do_not_displace_the_real_edit():
    table = "".join(f"-| {n} | a |\n" for n in range(30)) + "".join(f"+| {n}    | a |\n" for n in range(30))
    files = [diff("a.md", f"-old link\n+new link\n kept\n{table}")]
    [edit] = select(files, [file_node("~a.md", added=31, removed=31)]).shown
    assert texts(edit) == ["-old link", "+new link", "60 lines moved or realigned"]


def test_a_shared_bracket_does_not_part_a_removed_line_from_its_replacement():
    removed = "".join(f"-old{n}()\n" for n in range(60))
    added = "".join(f"+new{n}()\n" for n in range(50))
    files = [diff("a.go", f"{removed}+skip()\n }}\n{added}")]
    [edit] = select(files, [file_node("~a.go", added=51, removed=60)]).shown
    assert {"-old0()", "+new0()"} <= set(texts(edit))
