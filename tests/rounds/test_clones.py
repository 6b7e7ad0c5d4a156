"""Whole rounds on the clones, mirrors and git settings that people really have."""

import os
import shutil
from pathlib import Path

import pytest

from reviewd import forges
from reviewd.config.sources import Source
from reviewd.errors import Cause, Pause
from reviewd.forges.clone import Clone
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror, Remote
from reviewd.guidance.folder import applies
from reviewd.rounds import targets
from reviewd.rounds.fetching import fetch
from tests.shop import AFTER, LEDGER, REFUNDS
from tests.support import Repository


def stored_files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def mirror_of(shop):
    return Mirror.path_of(shop.home.repos, str(shop.repo.path))


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_works_and_is_only_read(repo, home, tmp_path, kind):
    repo.commit({"a.py": "one\n", "b.py": "b\n"}, "Write one")
    repo.branch("old")
    repo.commit({"a.py": "one\nold\n"})
    repo.branch("squashed", "main")
    repo.commit({"b.py": "b2\n"})
    repo.checkout("main")
    repo.commit({"b.py": "b2\n"}, "Squash")
    repo.commit({"a.py": "two\n", "b.py": "b3\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = tmp_path / "partial"
    repo.git("clone", "-q", f"--filter={kind}", f"file://{repo.path}", clone)
    for branch in ("old", "squashed"):
        Git(clone).run("branch", branch, f"origin/{branch}")
    before = stored_files(clone)

    forge = forges.connect(Source(forge="local", path=str(clone)))
    changes = {change.branch: change for change in forge.scan([]).changes}
    workspace = fetch(home, changes["old"], forge.refs(changes["old"]))
    assert [line.mark + line.text for line in workspace.file("a.py").lines()] == [" one", "+old"]
    assert workspace.search("^b$") == [("b.py", 1, "b")]
    assert workspace.origin("a.py", 1).endswith("Write one")
    assert ("squashed" in changes) == (kind == "tree:0"), "without trees a squash cannot be recognised"
    assert stored_files(clone) == before


def test_new_and_uncommitted_work_in_a_partial_clone_is_read(repo, home, tmp_path):
    repo.commit({"a.py": "one\n"})
    repo.commit({"a.py": "two\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    path = tmp_path / "partial"
    repo.git("clone", "-q", "--filter=blob:none", f"file://{repo.path}", path)
    for text in ("three", "four"):
        repo.git("-C", path, "commit", "-q", "--allow-empty", "-m", text)
        (path / "a.py").write_text(text)
        target = targets.with_uncommitted(
            targets.between(Clone.at(path), "origin/main~1", "HEAD"), Clone.at(path), home
        )
        assert [line.text for line in fetch(home, target.change, target.where).file("a.py").lines()] == ["one", text]


def separate_git_dir(repo, folder):
    repo.git("clone", "-q", f"--separate-git-dir={folder / 'store'}", repo.path, folder / "shop")
    return folder / "shop"


def submodule(repo, folder):
    outer = Repository(folder / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "--name", "lib", repo.path, "libs/shop")
    return outer.path / "libs/shop"


def bare_with_worktrees(repo, folder):
    repo.git("clone", "-q", "--bare", repo.path, folder / "shop/.bare")
    (folder / "shop/.git").write_text("gitdir: ./.bare\n")
    repo.git("-C", folder / "shop", "worktree", "add", "-q", "trunk", "main")
    return folder / "shop/trunk"


def cloned_with(*flags, name="shop"):
    return lambda repo, folder: repo.git("clone", "-q", *flags, repo.path, folder / name) or folder / name


LAYOUTS = {
    "separate git dir": separate_git_dir,
    "submodule": submodule,
    "bare with worktrees": bare_with_worktrees,
    "bare": cloned_with("--bare", name="shop.git"),
    "shared": cloned_with("--shared"),
    "sparse": cloned_with("--sparse"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_clone_keeps_its_name_and_its_guidance(repo, home, tmp_path, layout):
    repo.commit({"a.py": "one\n"})
    repo.commit({"a.py": "two\n"})
    (folder := tmp_path / "layout").mkdir()
    clone = Clone.at(LAYOUTS[layout](repo, folder))
    assert clone.repo.title == "shop"
    assert applies("repos/shop/rules.md", clone.repo.key)
    assert Clone.at(forges.source_for(str(clone.path)).path).repo == clone.repo
    target = targets.between(clone, "HEAD~1", "HEAD")
    assert fetch(home, target.change, target.where).lines("a.py") == ["two"]


def test_the_users_settings_for_blame_and_log_do_not_hide_an_origin(repo, home):
    repo.commit({"a": "one\n"})
    repo.commit({"a": "two\n"}, "Größer")
    for setting in (
        "blame.ignoreRevsFile=.git-blame-ignore-revs",
        "i18n.logOutputEncoding=latin1",
        "diff.orderFile=no",
    ):
        Git(Path.home()).run("config", "--global", *setting.split("="))
    target = targets.between(Clone.at(repo.path), "HEAD~1", "HEAD")
    assert fetch(home, target.change, target.where).origin("a", 1).endswith(" Größer")


def test_an_old_git_is_refused_before_anything_is_spent(shop, tmp_path, monkeypatch):
    script = (
        f'#!/bin/sh\ncase "$*" in *" version") echo git version 2.34.1;; *) exec {shutil.which("git")} "$@";; esac\n'
    )
    (tmp_path / "git").write_text(script)
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for start in (shop.review, lambda: Mirror.of(shop.home.repos, "https://forge.test/a/b.git")):
        with pytest.raises(Pause, match=r"git 2\.34 is too old\. Install git 2\.38 or later"):
            start()
    assert shop.server.requests == []


def emptied(path):
    path.unlink()  # It is a hard link to the clone's own file.
    path.touch()


def loose_object(shop, revision):
    name = shop.repo.git("rev-parse", revision)
    return mirror_of(shop) / "objects" / name[:2] / name[2:]


DAMAGE = {
    "an empty blob": lambda shop: emptied(loose_object(shop, f"main:{REFUNDS}")),
    "an empty commit": lambda shop: emptied(loose_object(shop, "main")),
    "a missing blob": lambda shop: loose_object(shop, f"main:{REFUNDS}").unlink(),
    "empty refs": lambda shop: [emptied(ref) for ref in mirror_of(shop).glob("refs/reviewd/*/*")],
    "an empty HEAD": lambda shop: emptied(mirror_of(shop) / "HEAD"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_mirror_is_rebuilt(shop, damage):
    shop.rounds.map(shop.target.change, shop, "Waiting.")
    DAMAGE[damage](shop)
    review = shop.review()
    assert (review.status, [file.skipped for file in review.files]) == ("complete", [None, None])


def test_an_emptied_mirror_never_leads_to_the_repository_around_the_home(shop):
    shop.repo.git("init", "-q", shop.home.data)
    dotfiles = stored_files(shop.home.data / ".git")
    mirror = Mirror.of(shop.home.repos, str(shop.repo.path))
    shutil.rmtree(mirror.path)
    mirror.path.mkdir()
    with pytest.raises(Exception, match="is damaged") as failure:
        mirror.fetch(Remote(str(shop.repo.path)), {"HEAD": "refs/reviewd/tip"})
    assert failure.value.cause is Cause.DAMAGED
    assert shop.review().status == "complete"
    assert stored_files(shop.home.data / ".git") == dotfiles


def test_a_push_that_changes_only_line_endings_calls_no_model(shop):
    shop.review()
    shop.server.requests.clear()
    shop.repo.commit(
        {REFUNDS: AFTER.replace("\n", "\r\n").encode(), "shop/ledger.py": LEDGER.replace("\n", "\r\n").encode()}
    )
    review = shop.review()
    assert (review.round, review.carried_from, shop.server.requests) == (2, 1, [])
    assert [file.path for file in review.files if file.skipped] == ["shop/ledger.py"]
    assert "line endings are now CRLF" in shop.change_store.page(2).read_text()


def test_an_edit_in_another_encoding_reaches_the_model_and_the_page_names_it(shop):
    tax = 'class Tax {\n    String label() {\n        return "%s";\n    }\n}\n'
    shop.rebase_over(
        {"Tax.java": (tax % "含税").encode("gbk"), "wide.py": "def rate():\n    return 1\n".encode("utf-16")}
    )
    shop.repo.commit(
        {"Tax.java": (tax % "免税").encode("gbk"), "wide.py": "def rate():\n    return 2\n".encode("utf-16")}
    )
    review = shop.review()
    assert all(text in shop.requests()[0].prompt for text in ("含税", "免税", "return 2"))
    assert "read as GB18030" in shop.change_store.page(1).read_text()
    assert any(node.path == "wide.py" and "rate" in node.id for node in review.map.nodes)
