from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reviewd.errors import Failure, Misuse
from reviewd.guidance.editing import EditConflict, GuidanceEditor, version
from reviewd.guidance.history import EditAuthor
from tests.guidance.support import put
from tests.support import Repository


@pytest.fixture
def editor(home, clock):
    return GuidanceEditor(home, clock)


def save(editor, name, text, **options):
    return editor.save(name, text, based_on=version(editor.read(name)), **options)


def test_every_edit_has_an_author_and_a_reason_and_one_by_hand_is_recorded_too(home, clock, editor):
    assert editor.history() == []
    put(home, "Rules/Café.md", "By hand.")
    put(home, "rules/.café.md.swp", "An editor's.")
    save(editor, "learned/a.md", "\ufeffOne.\r\n", reason="# Twice\nUndoes: it", author=EditAuthor.REFLECTION)
    assert [(each.author, each.reason, each.files, each.at, each.undoes) for each in editor.history()] == [
        ("reflection", "# Twice Undoes: it", ["learned/a.md"], clock(), None),
        ("person", "Edited by hand", ["Rules/Café.md"], clock(), None),
    ]
    assert (home.guidance / "learned/a.md").read_bytes() == b"One.\n"
    assert "+By hand." in editor.diff(editor.history()[1].id)


def test_a_shipped_file_becomes_the_persons_only_when_they_change_it(home, editor):
    shipped = editor.read("standard.md")
    assert save(editor, "standard.md", shipped.replace("\n", "\r\n")) is None
    assert not any(entry.own for entry in editor.entries())
    save(editor, "standard.md", "Mine.")
    assert editor.read("standard.md") == "Mine."
    save(editor, "standard.md", None)
    assert editor.read("standard.md") == shipped


def test_undo_takes_out_one_edit_and_leaves_the_later_ones(editor):
    middle = "\n".join(map(str, range(10)))
    save(editor, "rules/a.md", f"first\n{middle}\nlast\n")
    early = save(editor, "rules/a.md", f"FIRST\n{middle}\nlast\n")
    save(editor, "rules/a.md", f"FIRST\n{middle}\nLAST\n")
    editor.undo(early.id)
    assert editor.read("rules/a.md") == f"first\n{middle}\nLAST\n"
    with pytest.raises(Failure, match="already been undone"):
        editor.undo(early.id)
    editor.undo()
    editor.undo()
    assert editor.read("rules/a.md") == ""
    with pytest.raises(Misuse, match="no edit to undo"):
        editor.undo()
    editor.undo(editor.history()[0].id)
    assert editor.read("rules/a.md") == f"first\n{middle}\nlast\n"


def test_an_undo_that_would_lose_later_words_is_refused(home, editor):
    edit = save(editor, "rules/a.md", "One.\n")
    put(home, "rules/a.md", "One.\nTwo.\n")
    with pytest.raises(Failure, match="has changed since"):
        editor.undo(edit.id)
    assert editor.read("rules/a.md") == "One.\nTwo.\n"


def test_an_edit_that_cannot_be_recorded_is_not_made(home, editor):
    save(editor, "rules/a.md", "One.")
    (home.guidance / ".git" / "index.lock").touch()
    for name in ("rules/a.md", "rules/b.md"):
        with pytest.raises(Failure, match=r"index\.lock"):
            save(editor, name, "Two.")
    assert (editor.read("rules/a.md"), editor.read("rules/b.md")) == ("One.", "")


def test_of_edits_based_on_the_same_text_one_wins(editor):
    def attempt(text):
        try:
            return editor.save("rules/a.md", text, based_on=version("")) and text
        except EditConflict:
            return None

    with ThreadPoolExecutor() as pool:
        assert list(filter(None, pool.map(attempt, "abcd"))) == [editor.read("rules/a.md")]


@pytest.mark.parametrize(
    "name", ["../config.md", "/tmp/a.md", "rules/../../a.md", ".git/a.md", "repo/a.md", "a.toml", "a" * 300 + ".md"]
)
def test_only_safe_names_are_written(home, editor, name):
    with pytest.raises(Misuse, match="cannot be the name"):
        editor.save(name, "Text.", based_on=version(""))
    assert not list(home.data.parent.rglob("*.md"))


def test_nothing_is_written_through_a_link_that_leads_out(home, tmp_path, editor):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "a.md").write_text("Theirs.")
    home.guidance.mkdir()
    (home.guidance / "rules").symlink_to(tmp_path / "team")
    assert editor.read("rules/a.md") == "Theirs."
    with pytest.raises(Misuse, match="leads out"):
        save(editor, "rules/a.md", "Mine.")


def test_a_faulty_text_is_not_saved_and_a_faulty_file_is_listed(home, editor):
    with pytest.raises(Misuse, match="no setting glob"):
        save(editor, "rules/a.md", "---\nglob: a\n---\n")
    put(home, "rules/b.md", "---\n")
    assert [entry.name for entry in editor.entries() if entry.problem] == ["rules/b.md"]


def test_names_are_taken_as_typed(editor):
    typed = [("Security",), ("STANDARD.md",), ("My Rules",), ("direction", "Alice/Shop"), ("rules/a.md",)]
    meant = ["rules/security.md", "standard.md", "rules/my-rules.md", "repos/alice/shop/direction.md", "rules/a.md"]
    assert [editor.name(*each) for each in typed] == meant


def test_the_users_git_settings_and_repository_play_no_part(home, tmp_path, editor):
    (Path.home() / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    (Path.home() / ".config/git").mkdir(parents=True)
    (Path.home() / ".config/git/ignore").write_text("*.md\n")
    (Repository(tmp_path / "dotfiles").path / ".git").rename(home.data / ".git")
    assert save(editor, "standard.md", "Mine.").files == ["standard.md"]
    assert not (home.data / ".git" / "index").exists()


def test_an_edit_without_a_reason_is_named_for_what_it_did(editor):
    assert save(editor, "rules/sql.md", "One.").reason == "Edit rules/sql.md"
    assert save(editor, "rules/sql.md", None).reason == "Remove rules/sql.md"
