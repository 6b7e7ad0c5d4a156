import pytest

from reviewd.git import contents
from reviewd.git.command import Git
from reviewd.git.contents import BlobReader
from reviewd.records.diff import Side


@pytest.fixture
def runs(monkeypatch):
    """The arguments of each run of git."""
    seen, run = [], Git.run
    monkeypatch.setattr(Git, "run", lambda git, *args, **more: seen.append(args) or run(git, *args, **more))
    return seen


def test_what_the_diff_has_read_is_not_read_again(repo, runs):
    workspace = repo.workspace({"a": "old\n"}, {"a": "new\n"})
    assert len(workspace.files) == 1
    runs.clear()
    assert (workspace.lines("a", Side.OLD), workspace.tree().read(["a"])) == (["old"], {"a": b"new\n"})
    assert {args[0] for args in runs} == {"ls-tree", "diff-tree"}  # They list the two commits' files.


def test_only_so_much_is_kept_and_all_is_answered(repo, monkeypatch):
    monkeypatch.setattr(contents, "KEPT_BYTES", 10)
    workspace = repo.workspace({"z": ""}, {name: name * 4 for name in "abc"})
    blobs = {name: workspace.tree().entries[name].blob for name in "abc"}
    store = BlobReader(workspace.git)

    def kept_after(names):
        asked = [*(blobs[name] for name in names), "1" * 40]
        assert store.read(asked) == {blobs[name]: name.encode() * 4 for name in names}
        return "".join(name for name, blob in blobs.items() if blob in store)

    assert [kept_after(names) for names in ("a", "b", "bc", "abc")] == ["a", "ab", "c", "ab"]
    store = BlobReader(workspace.git)
    assert kept_after("abc") == ""
