"""The atlas's commits are those of `git log --first-parent`, whatever has happened to the branch."""

import json
import subprocess
import time
from collections import Counter

import pytest

from reviewd.atlas.history import BranchHistory
from reviewd.config import Settings
from reviewd.healthcheck.checks import report
from reviewd.stages import atlas as stage
from reviewd.stages.context import StageContext
from tests.standins.gitea import GiteaProject
from tests.support import Repository, reviewd

FILES = {"web/a.txt": "a\n", "store/a.txt": "a\n", "jobs/a.txt": "a\n"}


def merge_many(repo, count):
    """Merges `count` branches of two commits each into main, with one git process."""
    stream = []
    first_parent = repo.git("rev-parse", "main")
    committer = f"committer alice <alice@example.invalid> {int(time.time())} +0000"
    for number in range(1, count + 1):
        edit = f"M 644 inline {('web', 'store', 'jobs')[number % 3]}/a.txt\ndata <<E\n{number}\nE"
        stream += [f"commit refs/side\n{committer}\ndata <<E\nStart {number}\nE\nfrom {first_parent}\n"]
        stream += [f"commit refs/side\nmark :{2 * number}\n{committer}\ndata <<E\nEdit {number}\nE\n{edit}\n"]
        stream += [f"commit refs/heads/main\nmark :{2 * number + 1}\n{committer}\ndata <<E\nMerge {number}\nE"]
        stream += [f"from {first_parent}\nmerge :{2 * number}\n{edit}\n"]
        first_parent = f":{2 * number + 1}"
    subprocess.run(["git", "fast-import", "--quiet"], input="\n".join(stream), cwd=repo.path, text=True, check=True)


def check_counts(name, upstream):
    atlas = json.loads(reviewd("atlas", name, "--since", "30d", "--json", "--no-wait").stdout)
    log = ("log", "--first-parent", "--since=30 days ago", "--format=%H", "main", "--")
    assert [commit["id"] for commit in atlas["commits"]] == upstream.git(*log).split()
    counts = Counter(name for commit in atlas["commits"] for name in commit["components"])
    for component in atlas["components"]:
        if component["path"]:
            assert component["commits"] == upstream.git(*log, component["path"]).split()
            assert counts[component["name"]] == len(component["commits"])
    return atlas


def run_history(name, upstream, publish):
    assert len(check_counts(name, upstream)["commits"]) == 1

    upstream.commit({"web/a.txt": "pushed\n"})
    upstream.commit({"store/b.txt": "dropped\n"})
    publish()
    assert len(check_counts(name, upstream)["commits"]) == 3

    upstream.git("reset", "-q", "--hard", "HEAD~2")
    upstream.commit({"jobs/a.txt": "rewritten\n"})
    publish()
    assert "A force-push rewrote" in check_counts(name, upstream)["notices"][0]

    merge_many(upstream, 200)
    publish()
    assert len(check_counts(name, upstream)["commits"]) == 202


@pytest.fixture(autouse=True)
def no_time_for_summaries(monkeypatch):
    monkeypatch.setattr("reviewd.cli.atlas_report.READING_SECONDS", -1)


@pytest.mark.long
def test_a_first_start_a_pull_a_force_push_and_200_merges_in_a_local_clone(repo, home, tmp_path):
    repo.commit(FILES)
    clone = Repository(tmp_path / "clone")
    clone.git("remote", "add", "origin", str(repo.path))

    def pull():
        clone.git("fetch", "-q", "origin")
        clone.git("reset", "-q", "--hard", "origin/main")

    pull()
    run_history(clone.path, repo, pull)


@pytest.mark.long
def test_a_first_start_a_push_a_force_push_and_200_merges_on_gitea(home, tmp_path, monkeypatch):
    shop = GiteaProject(tmp_path / "clone", files=FILES).export(monkeypatch)
    home.settings.write_text(shop.toml())
    run_history(shop.name, shop.clone, lambda: shop.clone.git("push", "-q", "--force", shop.remote, "main"))


def test_a_shallow_clone_says_that_history_is_missing_and_invents_no_change(repo, home, tmp_path):
    repo.commit(FILES)
    repo.commit({"web/a.txt": "b\n"})
    repo.commit({"store/a.txt": "b\n"})
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), str(tmp_path / "shallow"))
    atlas = json.loads(reviewd("atlas", tmp_path / "shallow", "--json").stdout)
    assert [commit["components"] for commit in atlas["commits"]] == [["store"], []]
    assert "The clone is shallow" in atlas["notices"][0]


def test_a_branch_that_cannot_be_fetched_keeps_its_history_and_says_so(repo, home):
    tip = repo.commit(FILES)
    context = StageContext(home, Settings(sources=[{"forge": "local", "path": str(repo.path)}]))
    [watched] = stage.watched_repositories(context)
    stage.run(context)
    repo.path.rename(repo.path.with_name("moved"))
    stage.fetch(context, watched)
    assert BranchHistory(home, watched).state.tip == tip
    printed = reviewd("atlas", watched.key).stdout
    assert "could not be fetched" in printed
    assert "1 commit landed" in printed


def test_health_is_degraded_while_a_branch_cannot_be_fetched(repo, home):
    def troubles():
        checks = report(home, context.settings).checks
        return [(check.name, check.status) for check in checks if "could not be fetched" in check.detail]

    repo.commit(FILES)
    context = StageContext(home, Settings(sources=[{"forge": "local", "path": str(repo.path)}]))
    [watched] = stage.watched_repositories(context)
    moved = repo.path.rename(repo.path.with_name("moved"))
    stage.fetch(context, watched)
    assert troubles() == [(f"atlas {watched.title}", "degraded")]
    moved.rename(repo.path)
    stage.run(context)
    assert troubles() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--since", "soon"], "Give a span such as 7d"), (["nobody/nothing"], "neither a folder nor a watched")],
)
def test_bad_arguments_are_explained(repo, home, arguments, message):
    done = reviewd("atlas", *arguments, cwd=repo.path)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_a_repository_without_a_commit_says_so(repo, home):
    assert "has no commit yet" in reviewd("atlas", repo.path).stdout
