"""What the state calls sent is what the forge has, whatever is done before, during and after a post."""

import pytest

from reviewd import healthcheck
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.forges.markers import Marker
from reviewd.inbox.rows import InboxListing
from reviewd.posting.sending import _Post
from reviewd.records.change import Call
from reviewd.records.decision import Action
from reviewd.records.diff import Side
from reviewd.records.finding import EarlierFinding, Fit, Severity, Verdict
from reviewd.records.item import Revision
from tests.inbox.support import Served
from tests.posting.desk import AFTER, finding
from tests.standins.forges import ALL
from tests.support import reviewd

everywhere = pytest.mark.parametrize("kind", ALL)
on_github = pytest.mark.parametrize("kind", ["github"])
on_gitea = pytest.mark.parametrize("kind", [pytest.param("gitea", marks=pytest.mark.long)])


def post_again(desk):
    return desk.post(desk.posting.preview(desk.key))


def queued(desk, clock):
    served = Served(desk.home, clock)
    served.queue(desk.change, reviewed=Revision.of(desk.change), round=1)
    return served


@on_github
def test_a_comment_added_during_or_after_a_post_is_unsent_and_can_be_sent(desk, clock, monkeypatch):
    desk.file(finding("F1"))
    served, submit = queued(desk, clock), _Post._submit

    def add_then_submit(*arguments):
        desk.recorder().add("refund.py", 6, Side.NEW, "During.")
        return submit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(_Post, "_submit", add_then_submit)
        desk.post(desk.call(Call.APPROVE))
    desk.recorder().add("refund.py", 7, Side.NEW, "After.")
    assert [desk.fate(id) for id in ("F1", "P1", "P2")] == ["Posted", "Not posted yet", "Not posted yet"]
    status = InboxListing(served.context).row(desk.key).status
    assert (status.section, status.text) == ("Decided, and not posted", "You approved; 2 updates not posted")
    post_again(desk)
    assert [line for line, _ in desk.inline()] == [5, 6, 7]
    assert InboxListing(served.context).row(desk.key).status.section == "Waiting on the author"


@everywhere
def test_a_finding_that_is_reworded_regraded_or_dropped_after_its_post_is_corrected_in_its_thread(desk):
    desk.file(finding("F1"), finding("F2", 6), finding("F3", 7))
    desk.post(desk.call(Call.COMMENT))
    recorder = desk.recorder()
    recorder.edit("F1", title="Reworded?")
    recorder.regrade("F2", Severity.BLOCKING)
    recorder.drop("F3")
    assert desk.fate("F1") == desk.fate("F2") == "Edit not posted: the forge has the earlier version"
    assert desk.fate("F3") == "Dropped. The forge still has it: your next post withdraws it"
    post_again(desk)
    last = {thread.finding: thread.comments[-1].body for thread in desk.forge.threads(desk.change) if thread.path}
    assert last["F1"].endswith("**Warning:** Reworded?")
    assert last["F2"].endswith("**Blocking:** Is F2 right?")
    assert last["F3"].endswith("I withdraw this.")
    assert (desk.fate("F1"), desk.fate("F3"), desk.state.due) == ("Posted", "Dropped, and withdrawn on the forge", [])


@everywhere
@pytest.mark.parametrize("is_first_release", [False, True])
def test_after_the_folder_is_set_aside_only_what_the_forge_lacks_is_sent(shop, desk, tmp_path, is_first_release):
    same = finding("F2", 6)
    desk.file(finding("F1"), same)
    preview = desk.call(Call.COMMENT, "Two questions.")
    if is_first_release:
        post_as_first_release(shop, desk, preview)
    else:
        desk.post(preview)
    desk.change_store.move_away(tmp_path / "aside" / "change")
    desk.file(finding("F1", title="Another thing?"), same)
    desk.post(desk.call(Call.COMMENT, "Two questions."))
    titles = [body.removeprefix("**Warning:** ") for _, body in desk.inline()]
    assert sorted(titles) == ["Another thing?", "Is F1 right?", "Is F2 right?"]
    assert [body for _, body in desk.reviews() if body] == ["Two questions."]
    assert desk.state.due == []


def post_as_first_release(shop, desk, preview):
    comments = [
        (each.path, each.line, Marker(1, "finding", each.finding).under(each.body)) for each in preview.comments
    ]
    shop.review(desk.number, preview.call, Marker(1, "review", "0123abcd").under(preview.body), comments)
    desk.decide(Action.POST, call=preview.call, text=preview.body, fingerprint="0123abcd")


@everywhere
def test_a_post_of_the_first_release_is_not_repeated_and_its_threads_get_the_replies(shop, desk):
    desk.file(finding("F1"))
    post_as_first_release(shop, desk, desk.call(Call.COMMENT, "One question."))
    assert desk.posting.preview(desk.key).obstacle == "This review has already been posted."
    shop.push(desk.number, {"other.py": "x = 1\n"})
    desk.file(earlier=[EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=finding("F1"), raised_in=1)])
    desk.post(desk.call(Call.APPROVE))
    [thread] = [thread for thread in desk.forge.threads(desk.change) if thread.path]
    assert "Fixed as of" in thread.comments[1].body


@on_gitea
def test_on_gitea_a_reply_names_its_finding_on_the_present_line_and_fit_is_asked_once(shop, desk):
    fit = Fit(verdict="drifts", reason="", question="A second ledger?")
    desk.file(finding("F1"), fit=fit)
    desk.post(desk.call(Call.COMMENT))
    head = shop.push(desk.number, {"refund.py": "# Note\n" * 5 + AFTER["refund.py"]})
    desk.file(fit=fit, earlier=[EarlierFinding(id="F1", verdict=Verdict.OPEN, finding=finding("F1", 10), raised_in=1)])
    desk.post(desk.call(Call.COMMENT))
    assert desk.inline()[1:] == [(10, f"> On `refund.py`: “Is F1 right?”\n\nStill open at {head[:7]}.")]
    assert [body for _, body in desk.reviews()] == ["A second ledger?", ""]


@on_github
def test_a_damaged_decision_is_reported_and_nothing_is_posted_until_it_is_acknowledged(desk, clock):
    desk.file(finding("F1"), finding("F2", 6))
    desk.recorder().drop("F2")
    served, preview = queued(desk, clock), desk.call(Call.COMMENT)
    log = desk.change_store.decisions_path
    log.write_text(log.read_text().replace('"drop"', '"drip"'))

    def check():
        return [each.status for each in healthcheck.report(desk.home, Settings()).checks if each.name == "decisions"]

    with pytest.raises(Failure, match=r"Line 1 of this change's decisions\.jsonl is damaged"):
        desk.post(preview)
    assert (check(), desk.inline()) == (["failing"], [])
    with served.running():
        assert "1 line of your decisions cannot be read" in served.get(f"/reviews/{log.parent.name}/1").text
    desk.recorder().drop("F2")
    assert reviewd("decide", desk.key, "acknowledge").returncode == 0
    post_again(desk)
    assert (check(), [line for line, _ in desk.inline()]) == ([], [5])


@on_github
def test_own_comments_are_posted_as_typed(desk):
    typed = [
        "```python\nround(total, 2)\n```\nLike this?",
        "This sentence is wrapped\nover two lines.",
        "    indented(code)\n\nAnd why?",
        "Two things:\n- one  \n- two\n\n\nThanks, @carol.",
    ]
    desk.file()
    for text in typed:
        desk.recorder().add("refund.py", 5, Side.NEW, text)
    desk.post(desk.call(Call.COMMENT))
    separators = ["\n\n", " ", "\n\n", "\n\n"]
    expected = [f"**Suggestion:**{separator}{text}" for separator, text in zip(separators, typed, strict=True)]
    assert [body for _, body in desk.inline()] == expected


@on_github
def test_code_in_the_markdown_can_be_copied_exactly(desk):
    fix = "new Map<string, RegExp>()"
    desk.file(finding("F1", fix=fix, body="Ask @alice about vec![1]."))
    desk.call(Call.COMMENT)
    printed = reviewd("post", desk.key, "--markdown").stdout
    assert f"```\n{fix}\n```" in printed
    assert "Ask @\u200balice about vec&#33;[1]." in printed
