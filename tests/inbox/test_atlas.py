import json
import re
import tomllib
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from reviewd.atlas import worker
from reviewd.atlas.building import build_atlas, find_period
from reviewd.atlas.system_file import own_path
from reviewd.clock import now
from reviewd.forges.clone import Clone
from reviewd.records.change import ChangeState
from reviewd.records.decision import Action
from reviewd.stages import atlas as stage
from tests.support import reviewd

SYSTEM = '# Ours.\n[[boundaries]]\nfrom = "web"\nnever = ["store"]\n'
FILES = {
    ".reviewd/system.toml": SYSTEM,
    "web/old.py": "from store import rows\n",
    "web/admin/users.py": "",
    "shop/cart.py": "",
    "store/rows.py": "ROWS = []\n",
    "jobs/retry.py": "from shop import cart\n",
}


class Watched:
    """A watched clone, whose atlas the person last looked at two hours ago."""

    def __init__(self, repo, served, clock):
        self.served = served
        clock.advance(seconds=(now() - clock()).total_seconds())
        served.configure(sources=[{"forge": "local", "path": str(repo.path)}])
        self.repo = Clone.at(repo.path).repo
        tip = repo.commit(FILES)
        self.atlas()
        self.post("looked", tip=tip)
        clock.advance(hours=2)

    def post(self, form, **fields):
        return self.served.post(f"/atlas/{form}", repo=self.repo.key, **fields)

    def atlas(self, *, summarise=True):
        context = self.served.context
        history = stage.fetch(context, self.repo)
        if summarise:
            stage.run(context)
        return build_atlas(history, find_period(history, context.clock()))

    def unread(self):
        return {part.name: len(part.unread) for part in self.atlas().changed_components}

    def trends(self):
        return {(trend.source, trend.target): trend.counts for trend in self.atlas().boundaries}


@pytest.fixture
def watched(repo, served, clock):
    return Watched(repo, served, clock)


def test_it_shows_new_contracts_dependencies_and_broken_boundaries_by_component(repo, watched):
    repo.commit({"shop/cart.py": 'import os\nfrom jobs import retry\nos.getenv("TAX")\n'}, "Tax <b>")
    repo.commit({"store/rows.py": "from shop import cart\n"})
    repo.commit({"store/rows.py": "ROWS = []\n"})
    repo.commit({"web/views.py": "from store import rows\n"})
    repo.commit({"web/views.py": None, "web/pages.py": "from store import rows\n"})
    atlas = watched.atlas()
    links = [link for commit in atlas.commits for link in commit.dependencies]
    assert [(link.source, link.target, link.change, link.new_cycle) for link in links] == [
        ("shop", "jobs", "added", True)
    ]
    assert [(crossing.path, crossing.line) for _, crossing in atlas.crossings_of("web")] == [("web/views.py", 1)]
    assert watched.trends() == {("web", "store"): [1, 1, 1, 1, 2, 2]}
    page = watched.served.get("/atlas").text
    for text in ("5 commits landed since you last looked", "2 violations, up from 1", "TAX", "Tax &lt;b&gt;"):
        assert text in page


def test_the_counts_come_first_and_the_rest_is_said_to_be_missing(repo, watched):
    repo.commit({"web/views.py": "from store import rows\n"})
    atlas = watched.atlas(summarise=False)
    assert (len(atlas.unread), atlas.complete, atlas.boundaries) == (1, False, [])
    assert atlas.notices[0].startswith("1 of 1 commits are still to be read")


@pytest.mark.long
def test_a_large_job_is_done_by_another_process(repo, watched, monkeypatch):
    monkeypatch.setattr(worker, "SMALL_JOB", 0)
    repo.commit({"web/views.py": "from store import rows\n"})
    assert watched.trends() == {("web", "store"): [1, 2]}


def test_reading_many_commits_again_after_a_regrouping_is_a_large_job(repo, watched, home, monkeypatch):
    repo.commit({"shop/cart.py": "from store import rows\n"})
    assert watched.atlas().complete
    own_path(home, watched.repo).parent.mkdir(parents=True)
    own_path(home, watched.repo).write_text('[components]\nfront = ["shop/"]\n')
    jobs = []
    monkeypatch.setattr(worker, "SMALL_JOB", len(FILES))
    monkeypatch.setattr(worker, "_run_process", lambda job, stopping: jobs.append(job))
    assert not watched.atlas().complete
    assert jobs


@pytest.mark.long
def test_a_daemon_whose_code_was_upgraded_asks_to_be_restarted(repo, watched, monkeypatch):
    monkeypatch.setattr(worker, "SMALL_JOB", 0)
    monkeypatch.setattr(worker, "code_version", lambda: 1)
    repo.commit({"web/views.py": "from store import rows\n"})
    assert not watched.atlas().complete
    assert "Restart it." in watched.served.get("/atlas").text


def test_a_pulled_commit_is_new_whatever_its_date_and_stays_for_the_visit(repo, watched, clock, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", (now() - timedelta(days=400)).isoformat())
    tip = repo.commit({"shop/cart.py": "A = 1\n"})
    assert watched.unread() == {"shop": 1}
    watched.post("looked", tip=tip)
    clock.advance(minutes=5)
    assert watched.unread() == {"shop": 1}
    clock.advance(hours=1)
    assert watched.unread() == {}


def test_old_commits_that_are_pulled_during_the_first_visit_stay_after_a_reload(repo, home, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", (now() - timedelta(days=400)).isoformat())
    repo.commit(FILES)
    assert "No commit landed in the last 7 days" in reviewd("atlas", cwd=repo.path).stdout
    repo.commit({"shop/cart.py": "A = 1\n"})
    for _ in range(2):
        assert "1 commit landed since you last looked" in reviewd("atlas", cwd=repo.path).stdout


def test_catching_up_covers_one_component_and_only_what_the_page_showed(repo, watched):
    shown = repo.commit({"shop/cart.py": "A = 1\n", "jobs/retry.py": ""})
    watched.atlas()
    repo.commit({"shop/cart.py": "A = 2\n"})
    watched.post("caught-up", tip=shown, component="shop")
    assert watched.unread() == {"shop": 1, "jobs": 1}
    watched.post("rename", component="shop", name="sales")
    watched.post("caught-up", tip=shown, component="jobs")
    assert [commit.read for commit in watched.atlas().commits] == [False, True]
    watched.post("caught-up", tip=shown, component="sales", undo=True)
    assert watched.unread() == {"sales": 2, "jobs": 0}


@pytest.mark.long
def test_any_commit_opens_its_page_and_reading_that_counts(repo, watched, served):
    first = repo.git("rev-parse", "HEAD")
    landed = repo.commit({"shop/cart.py": "A = 1\n"}, "Add A")
    watched.atlas()
    opened = [served.get("/atlas/commit", params={"repo": watched.repo.key, "id": id}) for id in (first, landed, "-x")]
    assert [response.status_code for response in opened] == [200, 200, 404]
    assert "Add A" in opened[1].text
    assert "Open in the atlas" in opened[1].text
    assert watched.unread() == {"shop": 1}
    [commit] = watched.atlas().commits
    review = json.loads((served.context.home.artifacts / commit.page / "1" / "review.json").read_text())
    served.decide(served.context.artifacts[review["key"]].latest(), Action.READ)
    assert watched.unread() == {"shop": 0}


@pytest.mark.long
def test_a_branch_that_was_read_and_then_fast_forwarded_is_read(repo, watched, served):
    repo.branch("topic")
    repo.commit({"shop/cart.py": "A = 1\n"})
    repo.commit({"shop/cart.py": "A = 2\n"})
    key = json.loads(reviewd("review", "--map-only", "--json", cwd=repo.path).stdout)["key"]
    served.decide(served.context.artifacts[key].latest(), Action.READ)
    repo.checkout("main")
    repo.git("merge", "-q", "topic")
    repo.commit({"shop/cart.py": "A = 3\n"})
    assert [commit.read for commit in watched.atlas().commits] == [False, True, True]


@pytest.mark.long
def test_of_a_change_that_was_read_and_merged_by_rebase_the_same_patches_are_read(repo, watched, served, clock):
    repo.branch("topic")
    read = [repo.commit({"shop/cart.py": "A = 1\n"}), repo.commit({"store/rows.py": "ROWS = [1]\n"})]
    key = json.loads(reviewd("review", "--map-only", "--json", cwd=repo.path).stdout)["key"]
    store = served.context.artifacts[key]
    served.decide(store.latest(), Action.READ)
    repo.checkout("main")
    repo.commit({"web/old.py": ""})
    repo.git("cherry-pick", *read)
    repo.commit({"shop/cart.py": "A = 2\n"})
    store.close(store.latest().change.but(state=ChangeState.MERGED, closed_at=clock()))
    assert [commit.read for commit in watched.atlas().commits] == [False, True, True, False]


def test_components_are_named_merged_and_split_and_their_boundaries_follow(watched, home):
    assert watched.post("rename", component="store", name="data.base").status_code == 200
    assert watched.post("merge", component="jobs", name="shop").status_code == 200
    assert watched.post("split", component="web").status_code == 200
    text = own_path(home, watched.repo).read_text()
    assert "# Ours." in text
    assert tomllib.loads(text)["components"] == {
        "data.base": ["/store/"],
        "shop": ["/shop/", "/jobs/"],
        "web": ["/web/"],
        "web/admin": ["/web/admin/"],
    }
    assert watched.trends() == {("web", "data.base"): [1], ("web/admin", "data.base"): [0]}
    assert "already" in watched.post("rename", component="shop", name="web").json()["message"]
    assert "no subfolders" in watched.post("split", component="data.base").json()["message"]


def test_the_digest_mentions_unread_commits(repo, watched, served):
    assert stage.digest_lines(served.context) == ([], False)
    repo.commit({"shop/cart.py": "A = 1\n"})
    assert stage.digest_lines(served.context) == (["The atlas of shop has 1 unread commit, most in shop."], True)


@pytest.mark.long
def test_without_a_daemon_the_terminal_opens_a_file(repo, watched, home, monkeypatch):
    opened = []
    monkeypatch.setattr("typer.launch", opened.append)
    assert "web: 1 commit, 1 unread" in reviewd("atlas", repo.path, "--since", "7d", "--open").stdout
    [file] = home.cache.glob("atlas-*.html")
    assert opened == [file.as_uri()]
    assert "1 commit landed in the last 7 days" in file.read_text()


@pytest.mark.long
def test_in_a_browser_the_arrows_are_drawn_and_the_buttons_work(repo, watched, served, page):
    repo.commit({"web/views.py": "from store import rows\n"})
    page.goto(served.link)
    page.goto(f"{served.origin}/atlas")
    expect(page.locator(".map-arrows .alarm .course")).to_have_attribute("d", re.compile(r"^M[\d.]+,"))
    page.get_by_role("button", name="Mark as caught up").click()
    expect(page.locator('.map-cell[data-component="web"]')).to_contain_text("read")
    expect(page.locator(".headline")).to_contain_text("You have read them")
    page.get_by_role("button", name="Name a component").click()
    page.locator("#rename select").select_option("store")
    page.get_by_label("New name").fill("data")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("#boundaries")).to_contain_text("web never imports data")
    expect(page.locator(".map-arrows .alarm .course")).to_have_attribute("d", re.compile(r"^M[\d.]+,"))
