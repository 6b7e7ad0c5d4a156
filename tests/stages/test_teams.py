"""Whose changes are reviewed: bots and coding agents, and the person's part of a monorepo."""

from contextlib import closing
from pathlib import Path

import pytest

from reviewd import config, forges
from reviewd.config.schedule import DiscoverySettings
from reviewd.config.sources import Source
from reviewd.errors import Misuse
from reviewd.queue import moves
from reviewd.rounds.codeowners import CodeOwners
from reviewd.stages.discovery import skips
from tests.standins.forges import project
from tests.standins.workstation import CODE, Workstation, local, open_branch, push
from tests.support import NOON, a_change

pytestmark = pytest.mark.long

REVIEWED, PAGE, NOTHING = None, True, False


@pytest.mark.parametrize(
    ("author", "branch", "settings", "gets"),
    [
        ("copilot-swe-agent[bot]", "copilot/fix", {}, REVIEWED),
        ("github-actions[bot]", "claude/issue-1", {}, REVIEWED),
        ("dependabot[bot]", "bump", {}, PAGE),
        ("Renovate Bot", "bump", {}, PAGE),
        ("project_7_bot_1a2b", "renovate/flask", {}, PAGE),
        ("github-actions", "release-please--branches--main", {}, PAGE),
        ("copilot-swe-agent[bot]", "fix", {"skip_bots": True}, NOTHING),
        ("dependabot[bot]", "bump", {"skip_bots": False}, REVIEWED),
        ("docs-sync", "docs", {"skip_authors": ["Docs-Sync[bot]"]}, PAGE),
        ("ci-nightly[bot]", "docs", {"skip_authors": ["@ci-*"]}, PAGE),
        ("docs-syncb", "docs", {"skip_authors": ["docs-sync[bot]"]}, REVIEWED),
    ],
)
def test_only_dependency_and_release_bots_are_skipped_by_default(author, branch, settings, gets):
    item = moves.found(a_change(author=author, branch=branch, by_bot=True), NOON)
    skip = skips.with_skip(item, Source(forge="github"), DiscoverySettings(**settings)).skip
    assert (skip and skip.mapped) is gets


def test_a_change_outside_the_persons_paths_gets_a_page_until_it_touches_them(station, repo, models):
    station.configure(local(repo, paths=["billing/"]), models.toml())
    for _ in range(2):
        station.discover()
        station.review()
        station.map()
    [page] = station.rounds("fix")
    assert (station["fix"].state, models.requests) == ("skipped", [])
    assert (page.gaps, page.notes) == ([f"{skips.NOT_OWNED.reason}."], ["None of its files are yours."])

    push(repo, "fix", {"billing/tax.py": CODE})
    station.discover()
    station.map()
    station.review()
    review = station.rounds("fix")[-1]
    assert (review.status, [file.path for file in review.files if file.owned]) == ("complete", ["billing/tax.py"])
    html = station.context.artifacts[review.key].page(review.round).read_text()
    assert "Your files, 1 of 2: billing/tax.py." in html
    assert html.count(">Yours<") == 1


def test_new_paths_or_a_request_end_the_skip(station, repo, models):
    open_branch(repo, "other")
    station.configure(local(repo, paths="billing/"), models.toml())
    station.discover()
    station.map()
    assert station.states() == {"fix": "skipped", "other": "skipped"}
    station.configure(local(repo, paths="fix.py"), models.toml())
    station.discover()
    station.context.queue.review_now(station["other"].key)
    station.review()
    assert station.states() == {"fix": "ready", "other": "ready"}


def test_codeowners_is_read_from_the_base_for_the_person_and_their_teams(home, clock, models, tmp_path, monkeypatch):
    owners = {".github/CODEOWNERS": "* @carol\n/billing/ @Acme/Payments\n", "billing/tax.py": CODE}
    with project("github", tmp_path / "clone", owners) as shop:
        shop.export(monkeypatch)
        shop.open({"web/cart.py": CODE}, branch="theirs")
        shop.open({"billing/tax.py": "x = 1\n", ".github/CODEOWNERS": "* @carol\n"}, branch="mine")
        shop.request_review(shop.open({"web/pay.py": CODE}, branch="asked"))
        station = Workstation(home, clock, shop.toml() + "codeowners = true\n", models.toml())
        station.discover()
        station.review()
    assert station.states() == {"theirs": "skipped", "mine": "ready", "asked": "ready"}


@pytest.mark.parametrize("kind", ["gitlab", pytest.param("gitea", marks=pytest.mark.long)])
def test_a_forge_names_the_person_and_their_teams(kind, tmp_path, monkeypatch):
    with project(kind, tmp_path / "clone") as shop, closing(forges.connect(shop.export(monkeypatch).source())) as forge:
        names = forge.owner_names(forge.repo(shop.name))
    assert names[0] == "@bob"
    assert kind == "gitea" or names[1:] == ["@acme/payments"]


def test_a_source_that_cannot_tell_the_teams_asks_for_a_list():
    with pytest.raises(Misuse, match=r'write codeowners = \["@alice"'):
        config.parse('[[sources]]\nforge = "local"\npath = "."\ncodeowners = true', Path("config.toml"))


PATTERNS = r"""
*  @everyone  # A comment
*.js @web ann@example.com
/docs/* @writers
/docs/free.md
my\ dir/ @spaces

[Security][2] @security
auth/
!auth/README.md
"""


@pytest.mark.parametrize(
    ("text", "uses_regex", "path", "owners"),
    [
        (PATTERNS, False, "a/b.js", {"web", "ann@example.com"}),
        (PATTERNS, False, "docs/a.md", {"writers"}),
        (PATTERNS, False, "docs/deep/a.md", {"everyone"}),
        (PATTERNS, False, "docs/free.md", set()),
        (PATTERNS, False, "my dir/a", {"spaces"}),
        (PATTERNS, False, "src/auth/a.py", {"everyone", "security"}),
        (PATTERNS, False, "auth/README.md", {"everyone"}),
        (".*\\\\.go @Gophers\n!web/.* @backend\n( @broken", True, "api/a.go", {"gophers", "backend"}),
        (".*\\\\.go @Gophers\n!web/.* @backend", True, "web/ago", set()),
    ],
)
def test_the_dialects_of_codeowners(text, uses_regex, path, owners):
    assert CodeOwners(text.splitlines(), uses_regex=uses_regex).owners_of(path) == owners
