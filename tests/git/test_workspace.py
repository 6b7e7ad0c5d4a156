import os

import pytest

from reviewd.errors import Cause, Failure
from reviewd.git import diff
from reviewd.git.contents import MAX_FILE_BYTES
from reviewd.git.mirror import Mirror, Remote, private_ref
from reviewd.git.workspace import Workspace
from reviewd.records.diff import DiffLine, FileStatus, Side

TEN = "".join(f"line {n}\n" for n in range(1, 11))


def mask(path, text):
    return text.replace("hunter2", "[redacted]")


def test_lines_carry_their_numbers_on_both_sides(repo):
    (file,) = repo.workspace({"a": "x\ny\nz\n"}, {"a": "x\n-- y\n@@ -1 +1 @@\nz\n"}).files
    assert list(file.lines()) == [
        DiffLine(" ", 1, 1, "x"),
        DiffLine("-", 2, None, "y"),
        DiffLine("+", None, 2, "-- y"),
        DiffLine("+", None, 3, "@@ -1 +1 @@"),
        DiffLine(" ", 3, 4, "z"),
    ]


@pytest.mark.parametrize("name", ["with space", 'q"uote', "new\nline", "naïve", "-rf", ":(top)*", "a b/diff --git c"])
def test_any_name_is_read_and_searched(repo, name):
    workspace = repo.workspace({"z": "old\n"}, {name: "needle\n", "z": "new\n"})
    assert [line.text for line in workspace.file(name).lines()] == ["needle"]
    assert workspace.lines(name) == ["needle"]
    assert workspace.search("needle") == [(name, 1, "needle")]
    assert len(workspace.history(name)) == 1


def test_a_name_that_is_not_utf8_can_be_stored(repo):
    workspace = repo.workspace({}, {os.fsdecode(b"caf\xe9.py"): b"x = 'caf\xe9'\n"})
    assert workspace.lines("caf\\xe9.py") == ["x = 'café'"]
    assert "caf" in workspace.files[0].model_dump_json()


def test_only_a_line_feed_ends_a_line(repo):
    workspace = repo.workspace({}, {"a": b"\xef\xbb\xbfone\r\ntwo\x0cstill\rtwo\r\nthree", "mark": b"\xef\xbb\xbf"})
    assert [line.text for line in workspace.file("a").lines()] == ["one", "two\x0cstill\rtwo", "three"]
    assert workspace.file("mark").added == 1


def test_what_has_no_text_is_listed_with_the_reason(repo):
    workspace = repo.workspace({}, {"a.zip": b"PK\0\1", "big.txt": b"x\n" * MAX_FILE_BYTES, "c.py": "pass\n"})
    assert [(file.opaque, file.added) for file in workspace.files] == [
        ("binary", 0),
        ("larger than 2 MiB", 0),
        (None, 1),
    ]
    assert workspace.lines("a.zip") is workspace.lines("big.txt") is workspace.lines("../etc/passwd") is None


def test_a_pure_rename_has_no_hunks_and_answers_to_both_names(repo):
    workspace = repo.workspace({"old": TEN}, {"old": None, "new": TEN})
    (file,) = workspace.files
    assert (file.status, file.old_path, file.hunks) == (FileStatus.RENAMED, "old", [])
    assert workspace.lines("new", Side.OLD) == workspace.lines("old", Side.OLD) == TEN.splitlines()


def test_a_change_of_type_does_not_shift_the_files_after_it(repo):
    base = repo.commit({"a": "text\n", "b": "one\n"})
    repo.write({"a": None})
    (repo.path / "a").symlink_to("/etc/passwd")
    head = repo.commit({"b": "two\n"})
    link, other = Workspace(Mirror(repo.path), base, head, mask).files
    assert link.note == "was an ordinary file, now a symbolic link"
    assert [line.text for line in link.lines()] == ["text", "/etc/passwd"]
    assert [line.text for line in other.lines()] == ["one", "two"]


def test_a_secret_is_masked_everywhere_and_cannot_be_guessed_at(repo):
    workspace = repo.workspace({"a": "key = hunter2\n" + " x\n" * 9}, {"a": "key = hunter2\n" + " x\n" * 10}, mask)
    assert "hunter2" not in workspace.files[0].model_dump_json()
    assert workspace.lines("a")[0] == "key = [redacted]"
    assert workspace.search("key = hun") == []


def test_attributes_in_a_change_cannot_hide_its_code(repo, home):
    base, head = repo.commit({}), repo.commit({".gitattributes": "*.py -diff\n", "a.py": "evil()\n"})
    workspace = Workspace(Mirror.of(home.repos, str(repo.path)), base, head, mask)
    assert workspace.file("a.py").added == 1
    assert workspace.search("evil") == [("a.py", 1, "evil()")]


@pytest.mark.parametrize(
    ("limit", "size"),
    [
        ("MAX_FILES", "2 files"),
        ("MAX_TEXT_BYTES", "4 bytes in its changed files"),
        ("MAX_LINES", "14 lines of diff"),
        ("MAX_DIFF_BYTES", r"\d+ bytes of diff"),
    ],
)
def test_a_change_past_a_limit_is_refused_before_any_file_is_read(repo, monkeypatch, limit, size):
    monkeypatch.setattr(diff, limit, 1)
    workspace = repo.workspace({}, {"a": "1\n", "b": "2\n"})
    with pytest.raises(Failure, match=f"{size}, and the limit is 1") as refusal:
        _ = workspace.files
    assert refusal.value.cause is Cause.TOO_LARGE
    assert not any(entry.blob in workspace.contents for entry in workspace.tree().entries.values())


def test_a_large_file_has_its_diff_like_a_small_one(repo, monkeypatch):
    monkeypatch.setattr(diff, "LARGE_FILE_BYTES", 20)
    long = "a line that is long enough\n"
    before = {"grows": "x\n", "large": f"{long}1\n", "shrinks": f"x\n{long}", "small": "1\n"}
    after = {"grows": f"x\n{long}", "large": f"{long}2\n", "shrinks": "x\n", "small": "2\n"}
    counts = [(file.added, file.removed) for file in repo.workspace(before, after).files]
    assert counts == [(1, 0), (1, 1), (0, 1), (1, 1)]


def test_a_pinned_head_outlives_a_force_push(repo, home):
    repo.commit({"a": "1"})
    mirror, remote, tip = Mirror.of(home.repos, str(repo.path)), Remote(str(repo.path)), private_ref("key", "head")
    old = repo.commit({"a": "2"})
    mirror.fetch(remote, {"refs/heads/main": tip})
    mirror.pin("key", old)
    repo.git("commit", "--amend", "-qm", "Again")
    mirror.fetch(remote, {"refs/heads/main": tip})
    mirror.run("gc", "--quiet", "--prune=now")
    assert mirror.commit(old) == old != mirror.commit(tip)


def test_unrelated_histories_have_no_base(repo):
    one = repo.commit({"a": "1"})
    repo.git("checkout", "-q", "--orphan", "other")
    with pytest.raises(Failure, match="no history in common"):
        Mirror(repo.path).base_of(one, repo.commit({"b": "2"}, "Start again"))
