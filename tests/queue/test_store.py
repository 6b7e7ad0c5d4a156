import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import ValidationError
from tinydb import TinyDB

from reviewd.errors import Failure
from reviewd.queue import QueueDamaged
from reviewd.queue.store import KEPT_SNAPSHOTS
from tests.standins.workstation import no_room


def edit(path, change):
    tables = json.loads(path.read_text())
    change(tables)
    path.write_text(json.dumps(tables))


DAMAGE = {
    "emptied": lambda path: path.write_text(""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:200]),
    "deleted": lambda path: path.unlink(),
    "binary": lambda path: path.write_bytes(b"\xff\0\xfe"),
    "empty database": lambda path: path.write_text("{}"),
    "a list": lambda path: path.write_text("[]"),
    "no items": lambda path: edit(path, lambda tables: tables["items"].clear()),
    "one item cut out": lambda path: edit(path, lambda tables: tables["items"].pop("1")),
    "an item doubled": lambda path: edit(path, lambda tables: tables["items"].update({"9": tables["items"]["1"]})),
    "an unknown state": lambda path: edit(path, lambda tables: tables["items"]["1"].update(state="done")),
    "a number for a row": lambda path: edit(path, lambda tables: tables["items"].update({"1": 7})),
    "a word for an id": lambda path: edit(path, lambda tables: tables["items"].update(one=tables["items"].pop("1"))),
    "a time without its zone": lambda path: edit(
        path,
        lambda tables: tables["items"]["1"].update(retry={"since": "2026-01-01T00:00", "until": "2027-01-01T00:00"}),
    ),
}


def test_a_new_home_has_an_empty_queue_and_reading_writes_nothing(queue):
    assert queue.items() == []
    assert not queue.store.path.exists()


def test_stock_tinydb_reads_it_and_it_holds_no_description(queue, add):
    key = add(1, {"description": "x" * 10_000})
    with TinyDB(queue.store.path, access_mode="r") as database:
        assert [row["change"]["key"] for row in database.table("items")] == [key]
    assert queue.store.path.stat().st_size < 1000


def test_a_transaction_that_changes_nothing_writes_nothing(queue, add):
    key = add(1)
    before = queue.store.path.stat().st_ino
    queue.update(key, lambda item: item.but(new_replies=0))
    assert queue.store.path.stat().st_ino == before


def test_an_item_leaves_only_by_being_filed(queue, add):
    key, filed = add(1), []
    with pytest.raises(Failure, match="would have lost"), queue.transaction() as transaction:
        transaction.items.clear()
    with pytest.raises(ZeroDivisionError), queue.transaction() as transaction:
        transaction.remove(key, archive=lambda item: 1 / 0)
    assert queue.get(key)
    with queue.transaction() as transaction:
        transaction.remove(key, archive=filed.append)
    assert ([item.key for item in filed], queue.items()) == ([key], [])


def test_what_could_not_be_read_back_is_not_written(queue, add):
    key = add(1)
    with pytest.raises(ValidationError):
        queue.update(key, lambda item: item.but(attempts="many"))
    assert queue.get(key).attempts == 0


def test_no_update_is_lost_between_threads(queue, add):
    key = add(1)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: queue.update(key, lambda item: item.but(pauses=item.pauses + 1)), range(60)))
    assert queue.get(key).pauses == 60


def test_a_full_disk_leaves_the_queue_as_it_was_and_no_claim_behind(queue, add):
    key = add(1)
    with pytest.raises(OSError, match="too large"), no_room(), queue.claim():
        pass
    assert queue.get(key).state == "waiting"
    with queue.claim() as (_, item):
        assert item.key == key


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_noticed_set_aside_and_undone(queue, add, damage):
    keys = [add(1), add(2)]
    DAMAGE[damage](queue.store.path)
    left = queue.store.path.read_bytes() if queue.store.path.exists() else None
    with pytest.raises(QueueDamaged, match="queue restore"):
        queue.items()
    with pytest.raises(QueueDamaged):
        add(3)
    queue.store.restore(lambda transaction, snapshot: None)
    assert sorted(item.key for item in queue.items()) == keys
    assert [path.read_bytes() for path in queue.store.folder.glob("damaged/*")] == ([] if left is None else [left])


def test_a_deleted_folder_is_damage_and_not_a_fresh_start(queue, add):
    add(1)
    shutil.rmtree(queue.store.folder)
    with pytest.raises(QueueDamaged, match="missing"):
        queue.items()


def test_a_damaged_snapshot_is_passed_over(queue, add):
    first = add(1)
    add(2)
    queue.store.snapshots()[-1].write_text("{")
    queue.store.path.write_text("")
    queue.store.restore(lambda transaction, snapshot: None)
    assert [item.key for item in queue.items()] == [first]


def test_a_sound_queue_is_not_restored(queue, add):
    queue.update(key := add(1), lambda item: item.but(observation="Newer than any snapshot"))
    queue.store.restore(lambda transaction, snapshot: None)
    assert queue.get(key).observation


def test_snapshots_are_bounded(queue, add):
    for number in range(1, KEPT_SNAPSHOTS + 5):
        add(number)
    assert len(queue.store.snapshots()) == KEPT_SNAPSHOTS


def test_a_newer_format_is_not_taken_for_damage(queue, add):
    add(1)
    edit(queue.store.path, lambda tables: tables["about"]["1"].update(format=2))
    with pytest.raises(Failure, match="newer reviewd"):
        queue.store.restore(lambda transaction, snapshot: None)
