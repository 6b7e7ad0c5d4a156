import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.posting import Poster
from reviewd.records.change import Call
from reviewd.records.decision import Action
from reviewd.records.finding import EarlierFinding, Verdict
from tests.posting.support import finding
from tests.standins.forges import ALL, STAND_INS

everywhere = pytest.mark.parametrize("kind", ALL)
stand_ins = pytest.mark.parametrize("kind", STAND_INS)
on_github = pytest.mark.parametrize("kind", ["github"])

POST = """
import sys
from reviewd.config.sources import Source
from reviewd.home import Home
from reviewd.posting import Poster
print(Poster(Home.locate(), [Source.model_validate_json(sys.argv[1])]).post(*sys.argv[2:]).repeated)
"""


def signed(remark):
    return remark.line if remark.side == "new" else -remark.line


@everywhere
def test_what_was_previewed_is_posted_once_and_the_next_round_replies_in_its_threads(shop, person, monkeypatch):
    first, second = finding("F1", severity="blocking", fix="Use cents."), finding("F2")
    person.file(
        first, second, finding("F3", 30, side="old"), finding("F4", 15), finding("F5", 7, end_line=28), finding("F6")
    )
    person.decide(Action.DROP, finding="F6")
    preview = person.call(Call.REQUEST_CHANGES, "Not yet.")
    assert (preview.obstacle, person.reviews(), person.inline()) == (None, [], [])
    assert [remark.finding for remark in preview.comments] == ["F1", "F2", "F3", "F5"]
    assert "Not yet.\n\n---\n\n`refund.py:15`\n\n**Warning:** Is F4 right?" in preview.body

    with monkeypatch.context() as patch, pytest.raises(Failure, match=r"SHOP_WRITE_TOKEN( has access|.*lack a scope)"):
        patch.setenv("SHOP_WRITE_TOKEN", shop.read_token)
        person.post(preview)
    with ThreadPoolExecutor() as pool:
        receipts = list(pool.map(person.post, [preview] * 3))
    assert sorted(receipt.repeated for receipt in receipts) == [False, True, True]
    assert [(each.call, each.url) for each in person.posts()] == [(Call.REQUEST_CHANGES, receipts[0].url)]
    assert person.reviews() == [(Call.REQUEST_CHANGES, preview.body)]
    assert person.inline() == [(signed(remark), remark.body) for remark in preview.comments]
    assert person.posting.preview(person.key).obstacle == "This review has already been posted."
    assert person.read_back() == []

    head = shop.push(person.number, {"other.py": "x = 1\n"})
    fixed = EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=first, raised_in=1)
    still = EarlierFinding(id="F2", verdict=Verdict.OPEN, finding=second, raised_in=1, reason="It is unchanged.")
    person.file(finding("F7", 1, path="other.py"), earlier=[fixed, still])
    person.post(person.call(Call.APPROVE))
    threads = {
        each.finding: [comment.body for comment in each.comments[1:]]
        for each in person.forge.threads(person.change)
        if each.path
    }
    replies = {"F1": [f"Fixed as of {head[:7]}."], "F2": [f"Still open at {head[:7]}.\n\nIt is unchanged."]}
    if shop.forge == "gitea":
        replies = {id: [f"> On `refund.py`: “Is {id} right?”\n\n{text}"] for id, [text] in replies.items()}
    assert threads == replies | {"F3": [], "F5": [], "F7": []}
    assert (person.reviews()[1:], person.read_back()) == ([(Call.APPROVE, "")], [])


@pytest.mark.parametrize("kind", [pytest.param("gitea", marks=pytest.mark.long), "github", "gitlab"])
def test_a_pending_review_of_the_persons_own_is_neither_published_nor_deleted(shop, person):
    person.file(finding("F1"))
    preview = person.call(Call.COMMENT)
    shop.review(person.number, None, "Half a thought", [("refund.py", 5, "Private")])
    for _ in range(2):
        with pytest.raises(Failure, match="pending review of your own"):
            person.post(preview)
    assert "pending review of your own" in person.posting.preview(person.key).obstacle
    assert (person.reviews(), person.inline(), person.posts()) == ([], [], [])


@pytest.mark.parametrize("kind", ["github", "azure"])
def test_nothing_is_posted_once_the_head_the_target_or_the_draft_has_moved(shop, person):
    person.file(finding("F1"))
    preview = person.call(Call.APPROVE)
    person.decide(Action.DROP, finding="F1")
    with pytest.raises(Failure, match="no longer as it was previewed"):
        person.post(preview)
    preview = person.call(Call.APPROVE)
    shop.commit({"release.txt": "1"}, "release")
    shop.retarget(person.number, "release")
    with pytest.raises(Failure, match="now targets release"):
        person.post(preview)
    head = shop.push(person.number, {"sly.py": "x = 1\n"})
    with pytest.raises(Failure, match=f"has pushed {head[:7]}"):
        person.post(preview)
    assert shop.server.writes() == person.posts() == []


@on_github
def test_the_author_is_told_that_their_review_is_a_comment(shop, person):
    shop.pulls[person.number].author = "bob"
    person.file(finding("F1"))
    receipt = person.post(person.call(Call.APPROVE, "Fine by me."))
    assert person.reviews() == [(Call.COMMENT, "Fine by me.")]
    assert receipt.notes == ["You are the author of this change, so the review is posted as a comment."]


@on_github
def test_sixty_five_comments_are_one_request_and_outlast_a_rate_limit(shop, person):
    person.file(*(finding(f"F{number}") for number in range(1, 66)))
    preview = person.call(Call.COMMENT)
    shop.server.fail("POST", "/reviews$", 403, {"message": "secondary rate limit"}, {"Retry-After": 120})
    with pytest.raises(Pause, match="draft is kept") as limited:
        person.post(preview)
    assert (limited.value.cause, limited.value.retry_after) == (Cause.RATE_LIMITED, timedelta(minutes=2))
    assert shop.server.requests[-1:] == shop.server.writes()

    shop.server.fail("POST", "/reviews$", 429, headers={"Retry-After": 0})
    person.post(preview)
    assert (len(shop.server.writes()), len(person.reviews()), len(person.inline())) == (3, 1, 65)


@stand_ins
def test_a_review_that_was_stored_before_a_502_is_not_posted_again(shop, person):
    person.file()
    shop.server.fail("POST", "/(reviews|notes|threads)$", 502, after=True)
    assert person.post(person.call(Call.APPROVE, "Good.")).url == shop.link(person.number)
    assert (person.reviews(), len(person.posts())) == ([(Call.APPROVE, "Good.")], 1)


@on_github
def test_nor_if_the_forge_stays_down_and_the_author_pushes_before_the_next_try(shop, person):
    person.file(finding("F1"))
    preview = person.call(Call.APPROVE)
    shop.server.requests.clear()
    person.posting.preview(person.key)
    shop.server.fail("POST", "/graphql$", 502, skip=len(shop.server.requests), times=3)
    shop.server.fail("POST", "/reviews$", 502, after=True)
    with pytest.raises(Pause):
        person.post(preview)
    assert person.change_store.state().comment("F1").delivery == "unconfirmed"
    shop.push(person.number, {"more.py": "x = 1\n"})
    assert person.post(preview).repeated
    assert (len(person.reviews()), len(person.inline()), len(person.posts())) == (1, 1, 1)


@pytest.mark.long
@stand_ins
@pytest.mark.parametrize("stored", [False, True])
def test_a_post_that_stops_at_every_step_resumes_without_duplicates(shop, person, stored):
    old = finding("F1")
    person.file(old)
    person.post(person.call(Call.COMMENT))
    shop.push(person.number, {"other.py": "x = 1\n"})
    person.file(
        finding("F2", 6),
        finding("F3", 7),
        earlier=[EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=old, raised_in=1)],
    )
    preview, attempts = person.call(Call.APPROVE, "Good."), 0
    while len(person.posts()) < 2:
        # Each attempt gets one write further.
        shop.server.faults.clear()
        shop.server.fail("POST", "(?<!graphql)$", 502, after=stored, skip=0 if stored else 1)
        attempts += 1
        assert attempts < 10
        try:
            person.post(preview)
        except Pause:
            assert (person.posting.preview(person.key).digest, person.read_back()) == (preview.digest, [])
    assert attempts > 1
    assert sorted(line for line, _ in person.inline()) == [5, 5, 6, 7]
    assert person.reviews()[1:] == [(Call.APPROVE, "Good.")]


@on_github
def test_two_processes_post_once(shop, person):
    person.file(finding("F1"))
    command = [
        sys.executable,
        "-c",
        POST,
        shop.source().model_dump_json(),
        person.key,
        person.call(Call.COMMENT).digest,
    ]
    with ThreadPoolExecutor() as pool:
        said = pool.map(lambda _: subprocess.check_output(command, text=True).strip(), range(2))
    assert (sorted(said), len(shop.server.writes())) == (["False", "True"], 1)


@on_github
def test_a_second_review_of_one_round_says_only_what_is_new(person):
    person.file(finding("F1"), finding("F2", 15))
    person.post(person.call(Call.COMMENT, "Two questions."))
    person.decide(Action.ADD, finding="P1", after=finding("P1", 6, by="person", quote="step_6()"))
    person.post(person.call(Call.COMMENT, "Two questions."))
    for call in (Call.APPROVE, Call.REQUEST_CHANGES, Call.APPROVE):
        person.post(person.call(call))
    assert person.reviews()[1:] == [
        (Call.COMMENT, ""),
        (Call.APPROVE, ""),
        (Call.REQUEST_CHANGES, ""),
        (Call.APPROVE, ""),
    ]
    assert [line for line, _ in person.inline()] == [5, 6]


@on_github
def test_comments_that_github_cannot_place_go_in_the_body(shop, person):
    person.file(finding("F1"))
    shop.server.fail("POST", "/reviews$", 422, {"message": "Unprocessable", "errors": ["Line could not be resolved"]})
    receipt = person.post(person.call(Call.COMMENT))
    assert (person.reviews(), person.inline()) == ([(Call.COMMENT, "`refund.py:5`\n\n**Warning:** Is F1 right?")], [])
    assert "could not place F1" in receipt.notes[-1]


@pytest.mark.parametrize("kind", ["gitlab"])
def test_a_comment_that_gitlab_drops_without_a_word_goes_in_the_body(shop, person):
    shop.push(person.number, {"big.py": "x = 1\n"})
    shop.server.collapsed.add("big.py")
    person.file(finding("F1"), finding("F2", 1, path="big.py"))
    person.post(person.call(Call.COMMENT))
    assert person.inline() == [(5, "**Warning:** Is F1 right?")]
    assert person.reviews() == [(Call.COMMENT, "`big.py:1`\n\n**Warning:** Is F2 right?")]


@pytest.mark.parametrize("kind", ["gitlab"])
@pytest.mark.parametrize("status", [401, 403])
def test_after_a_refused_approval_nothing_is_public_and_a_comment_takes_only_what_is_still_wanted(shop, person, status):
    shop.server.refuses_approval = status
    person.file(finding("F1"), finding("F2", 6))
    with pytest.raises(Failure, match="does not let you approve"):
        person.post(person.call(Call.APPROVE))
    assert person.inline() == []
    person.decide(Action.DROP, finding="F1")
    person.post(person.call(Call.COMMENT))
    assert [line for line, _ in person.inline()] == [6]


@stand_ins
def test_a_new_head_is_approved_again_and_a_reply_leaves_its_thread_resolved(shop, person):
    old, pull = finding("F1"), shop.pulls[person.number]
    person.file(old)
    person.post(person.call(Call.APPROVE))
    pull.discussions[0].resolved = True
    head = shop.push(person.number, {"other.py": "x = 1\n"})
    person.file(earlier=[EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=old, raised_in=1)])
    person.post(person.call(Call.APPROVE))
    assert (len(pull.discussions[0].notes), pull.discussions[0].resolved) == (2, True)
    assert (pull.votes[-1].call, pull.votes[-1].head) == (Call.APPROVE, head)


@pytest.mark.parametrize("kind", ["azure"])
def test_a_draft_on_azure_devops_takes_comments_but_no_vote(shop, person):
    shop.pulls[person.number].draft = True
    person.file(finding("F1"))
    with pytest.raises(Failure, match="no vote on a draft"):
        person.post(person.call(Call.APPROVE))
    assert shop.server.writes() == []
    person.post(person.call(Call.COMMENT))
    assert len(person.inline()) == 1


@on_github
def test_without_a_way_to_post_there_is_markdown_to_copy(shop, person, home, monkeypatch):
    person.file(finding("F1", body="It drops cents."))
    with pytest.raises(Misuse, match="no call"):
        person.posting.preview(person.key)
    with pytest.raises(Misuse, match="no such round"):
        person.posting.preview(person.key, 2)
    person.call(Call.REQUEST_CHANGES, "Not yet.")
    markdown = (
        "**Request changes**\n\nNot yet.\n\n---\n\n`refund.py:5`\n\n**Warning:** Is F1 right?\n\nIt drops cents.\n"
    )
    monkeypatch.setenv("SHOP_READ_TOKEN", shop.write_token)
    monkeypatch.setenv("EXPIRED", "expired")
    for sources, why in [
        ([], "No source"),
        ([shop.source(write_token_env=None)], "no write_token_env"),
        ([shop.source(write_token_env="EXPIRED")], "refused the token"),
    ]:
        preview = Poster(home, sources).preview(person.key)
        assert (preview.markdown, why in preview.obstacle) == (markdown, True)
        with pytest.raises(Failure, match=why):
            Poster(home, sources).post(person.key, preview.digest)
    assert shop.server.writes() == []
