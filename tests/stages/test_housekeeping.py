import os
from datetime import UTC, datetime

from reviewd.git.mirror import Mirror
from reviewd.stages import atlas, housekeeping
from reviewd.storage import slug, write_atomically
from tests.standins.workstation import open_branch


def age(folder):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (0, 0))


def test_a_month_after_a_close_conversations_and_refs_go_and_the_review_stays(station, repo, clock):
    clock.now = datetime.now(UTC)
    open_branch(repo, "open")
    station.discover()
    station.review()
    keys = [station[name].key for name in ("fix", "open")]
    repo.git("merge", "-q", "--ff-only", "fix")
    station.discover()
    mirror = Mirror.of(station.home.repos, station["open"].change.repo.url)

    def kept():
        housekeeping.run(station.context)
        talks = [bool(station.context.artifacts[key].conversation(1, "reviewer")) for key in keys]
        return talks, [slug(key) in mirror.text("for-each-ref") for key in keys]

    clock.advance(days=29)
    assert kept() == ([True, True], [True, True])
    clock.advance(days=2)
    assert kept() == ([False, True], [False, True])
    assert station.rounds("fix")[0].status == "complete"


def test_a_mirror_goes_once_it_is_long_unused_and_has_no_open_change(station, repo):
    station.discover()
    station.map()
    age(station.home.repos)
    housekeeping.run(station.context)
    assert len(list(station.home.repos.iterdir())) == 1
    repo.git("branch", "-D", "fix")
    station.discover()
    age(station.home.repos)
    housekeeping.run(station.context)
    assert list(station.home.repos.iterdir()) == []


def test_the_cache_keeps_its_newest_files_and_old_temporaries_go(station, home):
    home.queue.mkdir()
    old, new = (home.cache / "old", home.queue / ".a.tmp"), (home.cache / "new", home.queue / ".b.tmp")
    for path in (*old, *new):
        path.write_text("x" * 10)
    for path in old:
        age(path)
    housekeeping.run(station.context, cache_bytes=15)
    assert [path.exists() for path in (*old, *new)] == [False, False, True, True]


def test_the_summaries_of_another_version_go_once_it_has_stopped_writing_them(station, home):
    atlas.run(station.context)
    [own] = home.cache.glob("atlas-*")
    for name in ("atlas-0.1.0/shop/a.json", "atlas-1/shop/a.json", "atlas-2/shop/a.json", "atlas-shop.html"):
        write_atomically(home.cache / name, "{}")
    age(home.cache)
    write_atomically(home.cache / "atlas-2/shop/b.json", "{}")
    housekeeping.run(station.context)
    assert {path.name for path in home.cache.glob("atlas-*")} == {own.name, "atlas-2", "atlas-shop.html"}
