import pytest

from reviewd.artifacts import Artifacts
from reviewd.errors import Cause, Failure, Misuse
from reviewd.records.changemap import ChangeMap
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import StoredCode
from reviewd.records.review import Review, ReviewStatus
from tests.support import NOON, a_change


def filed(home, key):
    change = a_change(key=key)
    fields = {"round": 1, "base": "a", "head": "b", "status": ReviewStatus.MAP_ONLY, "finished_at": NOON}
    change_store = Artifacts(home)[key]
    change_store.file(Review(key=key, change=change, files=[], map=ChangeMap(), **fields), StoredCode(files=[]), "", {})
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
