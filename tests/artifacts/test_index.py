import shutil
from pathlib import Path

import pytest

from reviewd.artifacts import Artifacts, index, journal
from reviewd.artifacts.index import ChangeIndex
from reviewd.records.change import ChangeState
from reviewd.records.review import ReviewStatus
from tests.inbox.support import SECRETS, Served, a_round
from tests.support import reviewd


@pytest.fixture
def store(home, clock):
    return Served(home, clock)


def test_it_follows_every_kind_of_write(store, home):
    watching, review = ChangeIndex(home), a_round()
    change_store = Artifacts(home)[review.key]
    assert watching.entries() == {}
    store.file(review.but(status=ReviewStatus.MAP_ONLY))
    assert watching.entries()[review.key].status == "map_only"
    store.file(review)
    entry = watching.entries()[review.key]
    assert (entry.status, entry.files, entry.added, entry.components) == ("complete", 3, 11, ["billing", "jobs"])
    assert not any(words in entry.model_dump_json() for words in (*SECRETS, "request_changes"))
    assert reviewd("decide", review.key, "approve").returncode == 0
    assert watching.entries()[review.key].call == "approve"
    change_store.close(review.change.but(state=ChangeState.MERGED))
    assert watching.entries()[review.key].change.state == "merged"
    change_store.reopen()
    assert not watching.entries()[review.key].closed
    shutil.rmtree(home.artifacts)
    assert watching.entries() == {}


def test_after_a_write_no_other_folder_is_looked_at(store, home, monkeypatch):
    for number in (1, 2):
        store.file(a_round(number))
    watching, looked_at, stat = ChangeIndex(home), set(), Path.stat
    watching.entries()
    store.decide(a_round(2), "read")
    monkeypatch.setattr(Path, "stat", lambda path, **options: looked_at.add(path) or stat(path, **options))
    assert watching.entries()[a_round(2).key].read
    assert Artifacts(home)[a_round(1).key].folder not in looked_at


def test_a_change_that_is_moved_away_leaves(store, home):
    store.file(review := a_round())
    assert (watching := ChangeIndex(home)).entries()
    Artifacts(home)[review.key].move_away(home.data / "damaged" / "one")
    assert watching.entries() == {}


@pytest.mark.parametrize("fate", ["kept", "deleted", "damaged"])
def test_a_start_is_right_whatever_became_of_the_cache(store, home, monkeypatch, fate):
    monkeypatch.setattr(index, "STORE_AFTER", 2)
    for number in (1, 2):
        store.file(a_round(number))
    before, [cached] = ChangeIndex(home).entries(), home.cache.glob("index-*")
    store.decide(a_round(2), "read")
    if fate == "deleted":
        shutil.rmtree(home.cache)
    if fate == "damaged":
        cached.write_bytes(cached.read_bytes()[:100])
    after = ChangeIndex(home).entries()
    assert (after[a_round(1).key], after[a_round(2).key].read) == (before[a_round(1).key], True)


@pytest.mark.parametrize("longest", [1, 200])
def test_no_write_is_missed_when_the_journal_is_begun_anew(store, home, monkeypatch, longest):
    monkeypatch.setattr(journal, "LONGEST", longest)
    watching, review = ChangeIndex(home), a_round()
    store.file(review)
    for call in ["approve", "comment", "request_changes"] * 3:
        store.decide(review, "call", call=call)
        assert watching.entries()[review.key].call == call


def test_a_damaged_change_or_a_stray_file_does_not_hide_the_rest(store, home):
    for number in (1, 2):
        store.file(a_round(number))
    (Artifacts(home)[a_round(1).key].folder / "1" / "review.json").write_text("{")
    (home.artifacts / ".DS_Store").touch()
    assert list(ChangeIndex(home).entries()) == [a_round(2).key]
