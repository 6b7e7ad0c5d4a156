"""What every forge on a server must do. On the real Gitea each push is slow, so a test tells a whole story."""

from contextlib import closing

import pytest

from reviewd import forges
from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.markers import Marker
from reviewd.records.change import Call, ChangeState, CiState, RequestedFrom
from reviewd.rounds.fetching import fetch
from tests.standins.forges import ALL, STAND_INS

everywhere = pytest.mark.parametrize("kind", ALL)
stand_ins = pytest.mark.parametrize("kind", STAND_INS)


def changed(home, forge, change):
    return [file.path for file in fetch(home, change, forge.refs(change)).files]


@everywhere
def test_a_change_is_followed_from_its_opening_to_its_merge(shop, forge, home):
    description = "Cents, not floats. Ça marche. " * 20 + "End."
    number = shop.open({"refund.py": "cents = 1\n"}, "Round refunds", body=description, branch="fix/rounding")
    shop.request_review(number)
    scan = forge.scan([])
    [change] = scan.changes
    assert (scan.repos, scan.failures, forge.count_open()) == ([change.repo], {}, {change.repo.key: 1})
    assert (change.key, change.url, change.head) == (shop.key(number), shop.link(number), shop.head(number))
    assert (change.title, change.description, change.author) == ("Round refunds", description, "alice")
    assert (change.branch, change.target, change.state) == ("fix/rounding", "main", ChangeState.OPEN)
    assert (change.asked, change.ci, change.comments) == (RequestedFrom.PERSON, None, 0)
    assert not any([change.draft, change.from_fork, change.by_bot, change.by_person, change.reviewed_by_person])
    assert shop.read_token not in change.model_dump_json()

    for state in CiState:
        shop.set_ci(number, state)
        assert forge.refresh(change).ci is state

    shop.commit({"other.py": "x = 1\n"})
    assert forge.refresh(change).head == change.head
    assert changed(home, forge, change) == ["refund.py"]

    shop.review(number, Call.REQUEST_CHANGES, "Not yet.")
    head = shop.push(number, {"refund_test.py": "assert True\n"})
    [change] = forge.scan([change]).changes
    assert (change.head, change.asked, change.reviewed_by_person) == (head, None, True)
    assert change.comments > 0

    shop.merge(number)
    [merged] = forge.scan([change]).changes
    assert (merged.key, merged.state, merged.head) == (change.key, ChangeState.MERGED, head)
    assert merged.closed_at
    assert changed(home, forge, merged) == ["refund.py", "refund_test.py"]
    for listed in (forge.merged(merged.repo, 5), forge.scan([]).changes):
        assert [(each.key, each.head, each.fork_point) for each in listed] == [(merged.key, head, merged.fork_point)]


@everywhere
def test_a_draft_on_a_fork_is_fetched_retargeted_and_closed(shop, forge, home):
    number = shop.open({"refund.py": "cents = 1\n"}, draft=True, fork=True)
    [change] = forge.scan([]).changes
    assert (change.draft, change.from_fork, change.branch) == (True, True, "topic-1")
    assert changed(home, forge, change) == ["refund.py"]

    shop.commit({"release.txt": "1\n"}, "release")
    shop.retarget(number, "release")
    assert (forge.refresh(change).target, forge.refresh(change).head) == ("release", change.head)

    shop.close(number)
    assert [each.state for each in forge.scan([change]).changes] == [ChangeState.CLOSED]
    assert forge.scan([]).changes == forge.merged(change.repo, 5) == []


@everywhere
def test_threads_requests_addresses_and_faults(shop, connect, monkeypatch):
    number = shop.open({"refund.py": "a = 1\nb = 2\n"})
    shop.request_review(number)
    asked = connect(repos=[]).scan([])
    assert (asked.repos, shop.key(number) in [each.key for each in asked.changes]) == ([], True)

    marker = Marker(1, "finding", "F1")
    shop.comment(number, "Please look.")
    shop.comment(number, marker.under("Forged."), "refund.py", 1)
    shop.comment(number, marker.under("Why two?"), "refund.py", 2, by="bob")
    shop.comment(number, "Because.", "refund.py", 2)
    forge, change = forges.locate(f"{shop.link(number)}/files?w=1#top", [shop.source()])
    with closing(forge):
        general, forged, ours = forge.threads(change)
    assert (general.path, [each.body for each in general.comments]) == (None, ["Please look."])
    assert (forged.line, forged.finding) == (1, None)
    assert (ours.path, ours.line, ours.finding, ours.resolved) == ("refund.py", 2, "F1", False)
    assert [(each.author, each.by_person, each.body) for each in ours.comments] == [
        ("bob", True, "Why two?"),
        ("alice", False, "Because."),
    ]

    scan = connect(repos=["alice/gone", shop.name.upper()]).scan([])
    assert [each.key for each in scan.changes] == [shop.key(number)]
    assert {name: failure.cause for name, failure in scan.failures.items()} == {"alice/gone": Cause.NOT_FOUND}

    deleted = change.but(number=99, key=shop.key(99))
    unreadable = change.but(repo=change.repo.but(name="alice/gone"), key="elsewhere")
    scan = connect().scan([deleted, unreadable])
    assert {each.key: each.state for each in scan.changes} == {change.key: "open", deleted.key: "closed"}
    assert list(scan.failures) == ["alice/gone"]
    with pytest.raises(Failure) as missing:
        forges.locate(shop.link(99), [shop.source()])
    assert missing.value.cause is Cause.NOT_FOUND

    monkeypatch.setenv("SHOP_READ_TOKEN", "0123456789" * 4)
    with pytest.raises(Pause, match=r"refused the token in SHOP_READ_TOKEN.*expired") as expired:
        connect().scan([])
    assert expired.value.cause is Cause.BAD_TOKEN
    assert "0123456789" not in str(expired.value)


@stand_ins
def test_long_lists_are_read_to_their_end(shop, forge):
    shop.server.invent(shop.name, 101)
    assert sorted(change.number for change in forge.scan([]).changes) == list(range(1, 102))
    assert list(forge.count_open().values()) == [101]


@stand_ins
def test_long_discussions_are_read_to_their_end(shop, forge):
    shop.server.invent(shop.name, 1)
    for index in range(110):
        shop.comment(1, f"Reply {index}", "refund.py", 1)
        shop.comment(1, f"Thread {index}", "refund.py", -2 - index)
    shop.pulls[1].discussions[0].resolved = True
    first, *others = forge.threads(forge.change(shop.name, 1))
    assert (len(first.comments), first.resolved, len(others)) == (110, True, 110)
    assert (others[-1].line, others[-1].side, others[-1].resolved) == (111, "old", False)


@stand_ins
def test_bots_labels_and_the_persons_own_changes(shop, forge):
    shop.server.invent(shop.name, 1, author="renovate[bot]", labels=["dependencies"])
    shop.server.invent(shop.name, 1, author="bob")
    changes = {change.number: change for change in forge.scan([]).changes}
    assert (changes[1].by_bot, changes[1].labels, changes[2].by_bot, changes[2].by_person) == (
        True,
        ["dependencies"],
        False,
        True,
    )
    assert forge.refresh(changes[1]) == changes[1]


@pytest.mark.parametrize("kind", ["github", "azure"])
def test_a_request_to_the_person_is_told_from_one_to_their_team(shop, connect):
    for fields in ({"requested": {"bob"}, "teams": {"payments"}}, {"teams": {"payments"}}, {"teams": {"design"}}):
        shop.server.invent(shop.name, 1, **fields)
    forge = connect()
    changes = sorted(forge.scan([]).changes, key=lambda change: change.number)
    assert (
        [each.asked for each in changes]
        == [forge.refresh(each).asked for each in changes]
        == [RequestedFrom.PERSON, RequestedFrom.TEAM, None]
    )
    assert {change.number for change in connect(repos=[]).scan([]).changes} == {1, 2}


@stand_ins
def test_a_request_elsewhere_is_still_tracked_once_it_is_answered(shop, connect):
    [pull] = shop.server.invent("carol/tools", 1, requested={"bob"}).values()
    assert connect().scan([]).changes == []
    forge = connect(review_requests=True)
    tracked = forge.scan([]).changes
    pull.requested.clear()
    pull.head = "c" * 40
    pull.pushes.append((pull.created_at, pull.head))
    assert [(each.key, each.head, each.asked) for each in forge.scan(tracked).changes] == [
        (tracked[0].key, pull.head, None)
    ]


@stand_ins
def test_a_rate_limit_pauses_the_source_and_nothing_is_sent_meanwhile(shop, forge):
    for method in ("GET", "POST"):
        shop.server.fail(method, "", 429, headers={"Retry-After": "900"})
    for _ in range(2):
        with pytest.raises(Pause, match="Try again in 15 minutes") as limited:
            forge.scan([])
        assert limited.value.cause is Cause.RATE_LIMITED
        assert 800 < limited.value.retry_after.total_seconds() <= 900
    assert len(shop.server.requests) == 1


@stand_ins
def test_reading_writes_nothing(shop, forge):
    shop.server.invent(shop.name, 1)
    [change] = forge.scan([]).changes
    assert forge.threads(change) == forge.own_reviews(change) == []
    assert (shop.server.writes(), {each.token for each in shop.server.requests}) == ([], {shop.read_token})
