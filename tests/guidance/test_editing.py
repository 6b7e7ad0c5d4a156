from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reviewd.errors import Failure, Misuse
from reviewd.guidance.editing import EditConflict, GuidanceEditor, version
from reviewd.guidance.history import EditAuthor
from tests.guidance.support import put
from tests.support import Repository


@pytest.fixture
def library(home, clock):
    return GuidanceEditor(home, clock)


def save(library, name, text, **options):
    return library.save(name, text, based_on=version(library.read(name)), **options)


def test_every_edit_has_an_author_and_a_reason_and_one_by_hand_is_recorded_too(home, clock, library):
    assert library.history() == []
    put(home, "Rules/Café.md", "By hand.")
    put(home, "rules/.café.md.swp", "An editor's.")
    save(library, "learned/a.md", "\ufeffOne.\r\n", reason="# Twice\nUndoes: it", author=EditAuthor.REFLECTION)
    assert [(each.author, each.reason, each.files, each.at, each.undoes) for each in library.history()] == [
        ("reflection", "# Twice Undoes: it", ["learned/a.md"], clock(), None),
        ("person", "Edited by hand", ["Rules/Café.md"], clock(), None),
    ]
    assert (home.guidance / "learned/a.md").read_bytes() == b"One.\n"
    assert "+By hand." in library.diff(library.history()[1].id)


def test_a_shipped_file_becomes_the_persons_only_when_they_change_it(home, library):
    shipped = library.read("standard.md")
    assert save(library, "standard.md", shipped.replace("\n", "\r\n")) is None
    assert not any(entry.own for entry in library.entries())
    save(library, "standard.md", "Mine.")
    assert library.read("standard.md") == "Mine."
    save(library, "standard.md", None)
    assert library.read("standard.md") == shipped


def test_undo_takes_out_one_edit_and_leaves_the_later_ones(library):
    middle = "\n".join(map(str, range(10)))
    save(library, "rules/a.md", f"first\n{middle}\nlast\n")
    early = save(library, "rules/a.md", f"FIRST\n{middle}\nlast\n")
    save(library, "rules/a.md", f"FIRST\n{middle}\nLAST\n")
    library.undo(early.id)
    assert library.read("rules/a.md") == f"first\n{middle}\nLAST\n"
    with pytest.raises(Failure, match="already been undone"):
        library.undo(early.id)
    library.undo()
    library.undo()
    assert library.read("rules/a.md") == ""
    with pytest.raises(Misuse, match="no edit to undo"):
        library.undo()
    library.undo(library.history()[0].id)
    assert library.read("rules/a.md") == f"first\n{middle}\nlast\n"


def test_an_undo_that_would_lose_later_words_is_refused(home, library):
    edit = save(library, "rules/a.md", "One.\n")
    put(home, "rules/a.md", "One.\nTwo.\n")
    with pytest.raises(Failure, match="has changed since"):
        library.undo(edit.id)
    assert library.read("rules/a.md") == "One.\nTwo.\n"


def test_an_edit_that_cannot_be_recorded_is_not_made(home, library):
    save(library, "rules/a.md", "One.")
    (home.guidance / ".git" / "index.lock").touch()
    for name in ("rules/a.md", "rules/b.md"):
        with pytest.raises(Failure, match=r"index\.lock"):
            save(library, name, "Two.")
    assert (library.read("rules/a.md"), library.read("rules/b.md")) == ("One.", "")


def test_of_edits_based_on_the_same_text_one_wins(library):
    def attempt(text):
        try:
            return library.save("rules/a.md", text, based_on=version("")) and text
        except EditConflict:
            return None

    with ThreadPoolExecutor() as pool:
        assert list(filter(None, pool.map(attempt, "abcd"))) == [library.read("rules/a.md")]


@pytest.mark.parametrize(
    "name", ["../config.md", "/tmp/a.md", "rules/../../a.md", ".git/a.md", "repo/a.md", "a.toml", "a" * 300 + ".md"]
)
def test_only_safe_names_are_written(home, library, name):
    with pytest.raises(Misuse, match="cannot be the name"):
        library.save(name, "Text.", based_on=version(""))
    assert not list(home.data.parent.rglob("*.md"))


def test_nothing_is_written_through_a_link_that_leads_out(home, tmp_path, library):
    (tmp_path / "team").mkdir()
    (tmp_path / "team" / "a.md").write_text("Theirs.")
    home.guidance.mkdir()
    (home.guidance / "rules").symlink_to(tmp_path / "team")
    assert library.read("rules/a.md") == "Theirs."
    with pytest.raises(Misuse, match="leads out"):
        save(library, "rules/a.md", "Mine.")


def test_a_faulty_text_is_not_saved_and_a_faulty_file_is_listed(home, library):
    with pytest.raises(Misuse, match="no setting glob"):
        save(library, "rules/a.md", "---\nglob: a\n---\n")
    put(home, "rules/b.md", "---\n")
    assert [entry.name for entry in library.entries() if entry.problem] == ["rules/b.md"]


def test_names_are_taken_as_typed(library):
    typed = [("Security",), ("STANDARD.md",), ("My Rules",), ("direction", "Alice/Shop"), ("rules/a.md",)]
    meant = ["rules/security.md", "standard.md", "rules/my-rules.md", "repos/alice/shop/direction.md", "rules/a.md"]
    assert [library.name(*each) for each in typed] == meant


def test_the_users_git_settings_and_repository_play_no_part(home, tmp_path, library):
    (Path.home() / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false\n")
    (Path.home() / ".config/git").mkdir(parents=True)
    (Path.home() / ".config/git/ignore").write_text("*.md\n")
    (Repository(tmp_path / "dotfiles").path / ".git").rename(home.data / ".git")
    assert save(library, "standard.md", "Mine.").files == ["standard.md"]
    assert not (home.data / ".git" / "index").exists()
