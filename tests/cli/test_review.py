import json
import subprocess

import pytest
from typer.testing import CliRunner

from reviewd.cli import app
from reviewd.errors import Misuse
from tests.shop import REFUNDS, finding
from tests.standins.models import BAD_REQUEST
from tests.support import reviewd


def run(shop, *args, at=None):
    """In this process, which is quicker; a failure is raised, where the command would print it."""
    return CliRunner().invoke(app, ["review", "--repo", str(at or shop.repo.path), *args], catch_exceptions=False)


def record(shop, *args, at=None):
    return json.loads(run(shop, "--map-only", "--json", *args, at=at).stdout)


def paths(review):
    return [file["path"] for file in review["files"]]


def test_two_keys_are_all_that_a_review_needs(shop, monkeypatch, tmp_path):
    for name, value in shop.server.environment().items():
        monkeypatch.setenv(name, value)
    shop.answer(lambda request: {"findings": [finding("Red\x1b[31m?")]} if request.submit == "submit_review" else None)
    log = tmp_path / "log.jsonl"
    done = reviewd("review", "--fail-on", "Warning", "--log", log, "--output", tmp_path / "out", cwd=shop.repo.path)
    assert (done.returncode, "against main" in done.stderr) == (3, True)
    assert "F1  blocking, plausible  shop/refunds.py:11\n    Red\\x1b[31m?" in done.stdout
    assert {request.wire for request in shop.server.requests} == {"messages", "responses"}
    assert {line["role"] for line in map(json.loads, log.read_text().splitlines())} >= {"reviewer", "critic"}
    assert "refunds" not in log.read_text()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["index.html", "review.json", "review.md"]
    shown = json.loads(reviewd("show", "shop@topic", "--json").stdout)
    assert (shown["recommendation"], shown["map"]["edges"][0].keys() >= {"from", "to"}) == ("request_changes", True)


def test_without_a_model_it_says_what_to_set_and_exits_2(shop):
    done = reviewd("review", cwd=shop.repo.path)
    assert (done.returncode, done.stdout, "ANTHROPIC_API_KEY" in done.stderr) == (2, "", True)


def test_a_failed_review_exits_1_with_its_record(shop):
    shop.home.settings.write_text(shop.server.toml())
    shop.answer(BAD_REQUEST)
    done = reviewd("review", "--json", cwd=shop.repo.path)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")


def test_a_deeper_review_is_made_and_an_equal_one_is_not(shop):
    shop.home.settings.write_text(shop.server.toml())
    rounds = [json.loads(run(shop, "--json", "--depth", depth).stdout)["round"] for depth in ("quick", "quick", "deep")]
    assert rounds == [1, 1, 2]


def test_each_way_of_naming_a_change(shop):
    shop.repo.commit({"last.txt": "x\n"})
    assert record(shop)["key"].endswith("/shop@topic")
    assert paths(record(shop, "HEAD~1")) == ["last.txt"]
    assert paths(record(shop, "main...topic~1")) == paths(record(shop, "main..topic~1")) == ["notes.txt", REFUNDS]
    assert len(paths(record(shop, "--all"))) == 5
    shop.repo.git("checkout", "-q", "--detach")
    assert paths(record(shop)) == ["last.txt", "notes.txt", REFUNDS]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["nonesuch"], "There is no commit nonesuch"),
        (["--", "--upload-pack=x"], "There is no commit"),
        (["topic...main"], "nothing to review"),
        (["orphan"], "no history in common"),
        (["--fail-on", "blocking"], "would always pass"),
        (["--json", "--markdown"], "Only one of"),
        (["https://"], "not the address of a pull request"),
    ],
)
def test_bad_input_is_misuse_with_one_message(shop, args, message):
    shop.repo.git("branch", "orphan", shop.repo.git("commit-tree", "-m", "Alone", "HEAD^{tree}"))
    with pytest.raises(Misuse, match=message):
        run(shop, "--map-only", *args)


def test_an_ambiguous_base_is_not_guessed(shop):
    shop.repo.branch("stacked")
    shop.repo.commit({"more.txt": "x\n"})
    with pytest.raises(Misuse, match=r"topic \(1 commit\) or main \(2 commits\)"):
        run(shop, "--map-only")


def test_uncommitted_work_is_reviewed_when_asked_and_left_alone(shop):
    shop.repo.checkout("main")
    shop.repo.write({"new.py": "x = 1\n"})
    before = (shop.repo.path / ".git/index").read_bytes()
    assert paths(record(shop, "--uncommitted")) == ["new.py"]
    assert ((shop.repo.path / ".git/index").read_bytes(), shop.repo.git("status", "--short")) == (before, "?? new.py")


@pytest.mark.parametrize("named_by", ["argument", "variable", "default"])
def test_a_shallow_detached_checkout_gets_its_history_from_the_remote(shop, tmp_path, monkeypatch, named_by):
    shop.repo.commit({"last.txt": "x\n"})
    shop.repo.checkout("main")
    shop.repo.commit({"upstream.txt": "x\n"})
    ci = tmp_path / "ci"
    subprocess.run(["git", "clone", "-q", "--depth=1", "-b", "topic", shop.repo.path.as_uri(), ci], check=True)
    subprocess.run(["git", "-C", ci, "checkout", "-q", "--detach"], check=True)
    if named_by == "variable":
        monkeypatch.setenv("GITHUB_BASE_REF", "main")
    review = record(shop, *(["origin/main...HEAD"] if named_by == "argument" else []), at=ci)
    assert (paths(review), (ci / ".git/shallow").exists()) == (["last.txt", "notes.txt", REFUNDS], True)


def test_a_map_is_computed_once_unless_it_is_asked_for_again(shop):
    first = record(shop)
    assert record(shop)["finished_at"] == first["finished_at"]
    again = record(shop, "--again")
    assert again["finished_at"] > first["finished_at"]
    assert again["round"] == first["round"]
