import re
from datetime import timedelta

from reviewd.config.sources import Source
from reviewd.inbox.habits import Habits
from reviewd.inbox.rows import InboxListing
from reviewd.records.change import ChangeState, Comment, RequestedFrom, Thread
from reviewd.records.item import ItemState, Skip, Wait
from reviewd.records.outcome import Fault, Outcome, SourceResult
from reviewd.records.review import ReviewStatus
from reviewd.records.threads import StoredThreads
from tests.inbox.support import SECRETS, a_round
from tests.support import NOON, a_change

UNREVIEWED = {"status": ReviewStatus.MAP_ONLY, "purpose": "", "findings": [], "fit": None, "recommendation": None}
BROKEN = Fault(cause="no_answer", message="The reviewer gave no answer.")
NO_CREDIT = Fault(cause="no_credit", message="The account has no credit.", pause=True)


def sections(served):
    found = InboxListing(served.context).sections
    return {section.name.lower(): [row.change.number for row in rows] for section, rows in found.items()}


def called(served, review, call="approve", **fields):
    served.decide(review, "call", call=call, recommendation=review.recommendation, **fields)
    served.context.queue.mark_decided(review.key, review.round)


def merged(served, review, at=NOON):
    served.file(review, queued=False)
    served.context.artifacts[review.key].close(review.change.but(state=ChangeState.MERGED, closed_at=at))


def found(served, words):
    return [
        int(number) for number in re.findall(r'id="row:[^"]*#(\d+)', served.get("/search", params={"q": words}).text)
    ]


def test_each_change_is_in_the_section_of_what_it_asks(served, clock):
    served.file(a_round(1))
    served.file(a_round(2, change={"asked": RequestedFrom.TEAM}))
    served.file(a_round(3, change={"asked": RequestedFrom.PERSON}))
    served.queue(a_change(4), state=ItemState.PARKED, fault=BROKEN, attempts=3)
    for number in (5, 6):
        served.queue(a_change(number), fault=NO_CREDIT, retry=Wait.of(timedelta(minutes=5), clock()))
    served.queue(a_change(7))
    served.queue(a_change(8), skip=Skip(reason="It is a draft"))
    merged(served, a_round(9, **UNREVIEWED))
    served.file(a_round(10), queued=False)
    expected = {"needs": [3, 2, 1], "failed": [4], "paused": [5, 6], "running": [7], "merged": [9]}
    assert sections(served) == expected | {"terminal": [10], "skipped": [8]}
    text = served.get("/").text
    assert NO_CREDIT.message in text
    assert re.findall(r'class="cause">([^<]*)', text) == [BROKEN.message]
    assert all(
        words in text for words in ("(3) Inbox", "Your review is requested", "Next try in 5 min", "Touches billing")
    )


def test_a_change_moves_through_the_sections(served, clock):
    served.file(first := a_round(1))
    called(served, first, "request_changes")
    assert sections(served) == {"unposted": [1]}
    served.decide(first, "post", call="request_changes")
    assert sections(served) == {"author": [1]}
    replies = [Comment(id=id, author="alice", body="Done.", at=served.context.clock()) for id in ("7", "8")]
    served.context.artifacts[first.key].store_threads(StoredThreads(threads=[Thread(id="7", comments=replies)]))
    assert sections(served) == {"back": [1]}
    assert "2 new replies" in served.get("/").text
    here = f"/reviews/{served.context.artifacts[first.key].folder.name}/1"
    served.post(f"{here}/decide", action="read")
    served.post(f"{here}/threads/seen", comments=["8"])
    assert "1 new reply" in served.get("/").text
    served.post(f"{here}/threads/seen", comments=["7"])
    assert sections(served) == {"author": [1]}
    served.file(a_round(1, change={"head": "b" * 40}, round=2, carried_from=1))
    assert sections(served) == {"author": [1]}
    assert not InboxListing(served.context).sections.popitem()[1][0].unread
    served.file(a_round(1, change={"head": "c" * 40}, round=3))
    assert sections(served) == {"back": [1]}


def test_a_rebase_does_not_hide_a_call_that_was_never_posted(served):
    served.file(first := a_round(1))
    called(served, first)
    served.file(a_round(1, change={"head": "b" * 40}, round=2, carried_from=1))
    assert sections(served) == {"unposted": [1]}


def test_a_review_that_arrives_after_the_call_is_not_buried(served, clock):
    served.file(mapped := a_round(1, **UNREVIEWED))
    served.context.queue.update(mapped.key, lambda item: item.but(fault=NO_CREDIT))
    called(served, mapped)
    assert sections(served) == {"unposted": [1]}
    clock.advance(minutes=5)
    served.file(a_round(1, finished_at=clock()))
    served.context.queue.mark_decided(mapped.key, 1)
    assert sections(served) == {"back": [1]}


def test_what_merged_stays_longer_if_it_is_unread(served, clock):
    merged(served, read := a_round(1))
    merged(served, a_round(2), NOON + timedelta(hours=1))
    served.decide(read, "read")
    for days, expected in ((1, {"merged": [2, 1]}), (6, {"merged": [2]}), (30, {})):
        clock.advance(days=days)
        assert sections(served) == expected
    assert found(served, "is:merged is:unread") == [2]


def test_an_empty_inbox_says_when_each_source_was_last_read(served, clock):
    assert "Nothing is being watched" in served.get("/").text
    served.configure(sources=[Source(forge="gitea", url="http://forge.test", repos=["alice/shop"])])
    assert "for the first time" in served.get("/").text
    record = served.context.outcomes.record
    record(Outcome(stage="discovery", at=clock(), readings=[SourceResult(source="shop"), SourceResult(source="blog")]))
    assert "Nothing needs you" in served.get("/").text
    clock.advance(hours=5)
    record(
        Outcome(
            stage="discovery",
            at=clock(),
            readings=[SourceResult(source="shop", fault=BROKEN), SourceResult(source="blog")],
        )
    )
    text = served.get("/").text
    assert "Nothing needs you" not in text
    assert "shop: last read 5 h ago, and failing" in text
    assert "blog: last read just now" in text


def test_damage_is_not_taken_for_a_quiet_day(served, home):
    here = served.file(review := a_round())
    (served.context.artifacts[review.key].folder / "1" / "review.json").write_text("{")
    assert "Its review cannot be read" in served.get("/").text
    assert "review.json is damaged" in served.get(here).text
    (home.queue / "queue.json").write_text("")
    text = served.get("/").text
    assert ("reviewd queue restore" in text, 'id="empty"' in text) == (True, False)


def test_search_finds_by_any_words_but_the_recommendation(served):
    served.file(a_round(1, change={"title": "Café opening hours", "author": "Zoë"}))
    merged(served, a_round(2))
    served.queue(a_change(3, title="Not mapped yet"))
    assert found(served, "CAFE zoe") == found(served, "cafe\u0301") == found(served, "shop #1") == [1]
    assert sorted(found(served, "undoes billing/refunds.py")) == [1, 2]
    assert (found(served, "mapped"), len(found(served, ""))) == ([3], 3)
    assert not any(found(served, words) for words in (*SECRETS, "request_changes", "request changes"))


def test_retry_and_review_now_reach_the_queue(served):
    served.queue(parked := a_change(1), state=ItemState.PARKED, fault=BROKEN, attempts=3)
    served.queue(skipped := a_change(2), skip=Skip(reason="It is a draft"))
    merged(served, gone := a_round(3, **UNREVIEWED))
    served.post("/retry", key=parked.key)
    served.post("/review-now", key=skipped.key)
    served.post("/review-now", key=gone.key)
    assert sections(served) == {"running": [2, 3, 1]}
    assert served.post("/review-now", key="no/such#1").status_code == 404
    assert "not the address of a pull request" in served.post("/add", url="shop 412").json()["message"]


def test_habits_count_first_calls_and_unseen_approvals(served):
    reviews = [a_round(number) for number in range(1, 5)]
    for review in reviews:
        served.file(review, queued=False)
    swayed, peeked, careful, elsewhere = reviews
    called(served, swayed, "approve")
    served.decide(swayed, "open_diff")
    called(served, swayed, "request_changes")
    served.decide(peeked, "reveal")
    called(served, peeked, "request_changes")
    served.decide(careful, "open_diff")
    called(served, careful, "approve")
    called(served, elsewhere, "approve", via="forge")
    habits = Habits.of(InboxListing(served.context).entries.values())
    assert habits == Habits(recommended=4, agreed=1, revealed=1, approved=2, approved_unseen=1)
    assert "1 of your last 4 reviews (25%)" in served.get("/").text
