import shutil

from reviewd.errors import Cause
from reviewd.records.decision import Action, Decision
from reviewd.records.outcome import Stage
from reviewd.stages import recovery
from tests.standins.workstation import open_branch, push
from tests.support import NOON


def test_an_old_snapshot_is_brought_up_to_date_from_the_artifacts(station, repo, models):
    for name in ("decided", "gone"):
        open_branch(repo, name)
    station.discover()
    store = station.context.queue.store
    old = store.snapshots()[-1].read_bytes()
    head = push(repo, "fix", {"more.py": "x = 1\n"})
    repo.git("branch", "-D", "gone")
    station.discover()
    station.review()
    station.context.artifacts[station["decided"].key].decide(
        Decision(at=NOON, round=1, action=Action.CALL, call="approve")
    )
    store.snapshots()[-1].write_bytes(old)
    store.path.write_text("")

    report = recovery.restore_if_damaged(station.context)
    assert "is empty. It was restored from" in report.fault.message
    assert (station.states(), station["fix"].change.head) == ({"fix": "ready", "decided": "decided"}, head)
    assert recovery.restore_if_damaged(station.context) is None


def test_without_a_snapshot_the_board_is_rebuilt_and_nothing_is_paid_for_twice(station, repo, models):
    station.discover()
    station.review()
    open_branch(repo, "unreviewed")
    station.discover()
    station.map()
    shutil.rmtree(station.home.queue)
    assert "rebuilt" in recovery.restore_if_damaged(station.context).fault.message
    assert set(station.states()) == {"fix", "unreviewed"}
    station.discover()
    assert station.states() == {"fix": "ready", "unreviewed": "waiting"}


def test_damage_stays_on_show_until_a_later_discovery(station, clock):
    station.discover()
    station.context.queue.store.path.unlink()
    recovery.restore_if_damaged(station.context)
    clock.advance(seconds=1)
    assert station.discover().ok
    assert station.streak(Stage.QUEUE).fault.cause is Cause.DAMAGED
    station.discover()
    assert (station.streak(Stage.QUEUE).fault, station.states()) == (None, {"fix": "waiting"})
