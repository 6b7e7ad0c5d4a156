import pytest

from reviewd.artifacts import Artifacts
from reviewd.errors import Cause, Failure, Misuse
from reviewd.records.changemap import ChangeMap
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import StoredCode
from reviewd.records.item import QueueItem, Revision
from reviewd.records.review import Review, ReviewStatus
from tests.support import NOON, a_change


def filed(home, key):
    change = a_change(key=key)
    fields = {"round": 1, "base": "a", "head": "b", "status": ReviewStatus.MAP_ONLY, "finished_at": NOON}
    change_store = Artifacts(home)[key]
    change_store.store_round(
        Review(key=key, change=change, files=[], map=ChangeMap(), **fields), StoredCode(files=[]), "", {}
    )
    return change_store


def test_a_torn_line_costs_no_other_decision(home):
    change_store, decision = filed(home, "a/b#1"), Decision(at=NOON, round=1, action=Action.DROP, finding="F1")
    change_store.decide(decision)
    with (change_store.folder / "decisions.jsonl").open("a") as log:
        log.write('{"at": "2026-')
    change_store.decide(decision.but(action=Action.KEEP))
    assert [each.action for each in change_store.decisions()] == [Action.DROP, Action.KEEP]
    assert (change_store.state().is_kept("F1"), change_store.state().damaged_lines) == (True, ())


def test_a_change_is_found_by_the_end_of_its_key(home):
    for key in ("host/alice/shop#1", "host/bob/shop#1", "host/bob/shop#11", "local/x/shop@../Up"):
        filed(home, key)
    assert Artifacts(home).find("shop#11").latest().key == "host/bob/shop#11"
    assert Artifacts(home).find("@../up").folder.parent == home.artifacts
    with pytest.raises(Misuse, match="could be host/alice/shop#1 or host/bob/shop#1"):
        Artifacts(home).find("shop#1")


def test_a_damaged_record_is_named(home):
    change_store = filed(home, "a/b#1")
    (change_store.folder / "1/review.json").write_text("{")
    with pytest.raises(Failure, match=r"review\.json is damaged") as failure:
        change_store.latest()
    assert failure.value.cause is Cause.DAMAGED


def test_every_changed_byte_in_the_log_is_reported(home):
    change_store = filed(home, "a/b#1")
    for id in ("F1", "F2"):
        change_store.decide(Decision(at=NOON, round=1, action=Action.DROP, finding=id))
    intact = change_store.decisions_path.read_bytes()
    for position, byte in enumerate(intact):
        for other in {byte ^ 1, *b'x "}\n'} - {byte}:
            change_store.decisions_path.write_bytes(intact[:position] + bytes([other]) + intact[position + 1 :])
            log = change_store.decision_log()
            assert log.damaged_lines or [decision.finding for decision in log.decisions] == ["F1", "F2"]


def test_a_crash_at_any_byte_of_a_line_is_not_damage(home):
    change_store, decision = filed(home, "a/b#1"), Decision(at=NOON, round=1, action=Action.DROP, finding="F1")
    change_store.decide(decision)
    line = change_store.decisions_path.read_bytes()
    for length in range(0, len(line), 7):
        change_store.decisions_path.write_bytes(line + line[:length])
        change_store.decide(decision.but(action=Action.KEEP))
        assert (change_store.state().is_kept("F1"), change_store.state().damaged_lines) == (True, ())


def test_a_queue_item_of_the_first_release_stays_decided():
    stored = {"change": a_change(), "head_seen_at": NOON, "state": "decided", "decided": True, "round": 1}
    item = QueueItem(**stored, reviewed=Revision.of(a_change()))
    assert item.at(NOON).state == "decided"
