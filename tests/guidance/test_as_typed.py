"""Rule files as people type and paste them, and undoing an edit among later ones."""

import pytest

from reviewd.errors import Misuse
from reviewd.guidance import rulefile
from reviewd.guidance.editing import GuidanceEditor, UndoConflict, version

FILES = ["db/a.sql", "db/b.ddl", "My Docs/c.md", "src/d.py", "lib/e.py", ".env"]
RULE = '---\npaths: ["*.sql"]\ncap: warning\n---\n## Queries\n\nName the columns.\n'


@pytest.mark.parametrize(
    ("paths", "matched"),
    [
        ("[“*.sql”]", ["db/a.sql"]),
        ("[‘*.sql’, „*.ddl“]", ["db/a.sql", "db/b.ddl"]),
        ('"*.sql *.ddl"', ["db/a.sql", "db/b.ddl"]),
        ('["*.sql; *.ddl"]', ["db/a.sql", "db/b.ddl"]),
        ('"src/ lib/"', ["src/d.py", "lib/e.py"]),
        ('".sql"', ["db/a.sql"]),
        ('".env"', [".env"]),
        ('"My Docs/"', ["My Docs/c.md"]),
        ('"My Docs/*.md"', ["My Docs/c.md"]),
    ],
)
def test_patterns_as_people_write_them(paths, matched):
    front = rulefile.parse("rules/a.md", f"---\npaths: {paths}\n---\n## A\n").front
    assert rulefile.matching(front.paths, FILES) == matched


def test_a_rule_pasted_below_the_starter_text_keeps_its_front_matter(home):
    file = rulefile.parse("rules/a.md", GuidanceEditor(home).starter("rules/a.md") + "\n" + RULE)
    assert (file.front.paths, file.front.cap, file.document.sections) == (["*.sql"], "warning", ["Queries"])


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (RULE.replace("---", "--", 1), 2),
        (RULE.replace("---", "----", 1), 2),
        (RULE.replace("---", "—"), 2),
        (RULE.replace("---\n", "", 1), 1),
        (RULE.replace("---\n", "---", 1), 1),
        ("# Title\n\n" + RULE, 4),
        ("---\ncap: warning\n---\n" + RULE, 5),
    ],
)
def test_settings_outside_the_front_matter_are_refused_with_their_line(text, line):
    with pytest.raises(Misuse, match=rf"Line {line} of rules/a\.md is a setting outside the front matter"):
        rulefile.parse("rules/a.md", text)


@pytest.mark.parametrize("text", [f"## Format\n\n```\n{RULE}```\n", "## Routes\n\nPaths: keep them short.\n"])
def test_prose_and_examples_are_not_taken_for_settings(text):
    assert rulefile.parse("rules/a.md", text).front.paths == []


@pytest.mark.parametrize(("typed", "name"), [("C++", "cpp"), ("C#", "c-sharp"), ("API (v2) & more!", "api-v2-more")])
def test_any_typed_name_gives_a_file(home, typed, name):
    assert GuidanceEditor(home).name(typed) == f"rules/{name}.md"


def saved_in_turn(home, *texts):
    editor = GuidanceEditor(home)
    return editor, [editor.save("rules/a.md", text, based_on=version(editor.read("rules/a.md"))) for text in texts]


@pytest.mark.parametrize("end", ["\n", ""])
def test_a_rule_is_undone_after_another_was_added_below_it(home, end):
    two = f"{RULE}\n## Two\n\nSecond."
    editor, edits = saved_in_turn(home, RULE, two + end, f"{two}\n\n## Three\n\nThird.{end}")
    editor.undo(edits[1].id)
    assert editor.read("rules/a.md") == f"{RULE}\n## Three\n\nThird.\n"


def test_undoing_the_first_rule_keeps_the_front_matter_for_the_second(home):
    editor, edits = saved_in_turn(home, RULE, f"{RULE}\n## Two\n\nSecond.\n")
    editor.undo(edits[0].id)
    file = rulefile.parse("rules/a.md", editor.read("rules/a.md"))
    assert (file.front.paths, file.document.sections) == (["*.sql"], ["Two"])


def test_an_edit_whose_own_lines_were_changed_is_left_to_the_person(home):
    editor, edits = saved_in_turn(home, RULE, f"{RULE}\n## Two\n\nSecond.\n", f"{RULE}\n## Two\n\nReworded.\n")
    with pytest.raises(UndoConflict, match=r"“Edit rules/a\.md” cannot be undone"):
        editor.undo(edits[1].id)
    assert "Reworded." in editor.read("rules/a.md")
