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
from tests.posting.support import AFTER, finding
from tests.standins.forges import ALL
from tests.support import reviewd

everywhere = pytest.mark.parametrize("kind", ALL)
on_github = pytest.mark.parametrize("kind", ["github"])
on_gitea = pytest.mark.parametrize("kind", [pytest.param("gitea", marks=pytest.mark.long)])


def post_again(person):
    return person.post(person.posting.preview(person.key))


def queued(person, clock):
    served = Served(person.home, clock)
    served.queue(person.change, reviewed=Revision.of(person.change), round=1)
    return served


@on_github
def test_a_comment_added_during_or_after_a_post_is_unsent_and_can_be_sent(person, clock, monkeypatch):
    person.file(finding("F1"))
    served, submit = queued(person, clock), _Post._submit

    def add_then_submit(*arguments):
        person.recorder().add("refund.py", 6, Side.NEW, "During.")
        return submit(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(_Post, "_submit", add_then_submit)
        person.post(person.call(Call.APPROVE))
    person.recorder().add("refund.py", 7, Side.NEW, "After.")
    assert [person.fate(id) for id in ("F1", "P1", "P2")] == ["Posted", "Not posted yet", "Not posted yet"]
    status = InboxListing(served.context).row(person.key).status
    assert (status.section, status.text) == ("Decided, and not posted", "You approved; 2 updates not posted")
    post_again(person)
    assert [line for line, _ in person.inline()] == [5, 6, 7]
    assert InboxListing(served.context).row(person.key).status.section == "Waiting on the author"


@everywhere
def test_a_finding_that_is_reworded_regraded_or_dropped_after_its_post_is_corrected_in_its_thread(person):
    person.file(finding("F1"), finding("F2", 6), finding("F3", 7))
    person.post(person.call(Call.COMMENT))
    recorder = person.recorder()
    recorder.edit("F1", title="Reworded?")
    recorder.regrade("F2", Severity.BLOCKING)
    recorder.drop("F3")
    assert person.fate("F1") == person.fate("F2") == "Edit not posted: the forge has the earlier version"
    assert person.fate("F3") == "Dropped. The forge still has it: your next post withdraws it"
    post_again(person)
    last = {thread.finding: thread.comments[-1].body for thread in person.forge.threads(person.change) if thread.path}
    assert last["F1"].endswith("**Warning:** Reworded?")
    assert last["F2"].endswith("**Blocking:** Is F2 right?")
    assert last["F3"].endswith("I withdraw this.")
    assert (person.fate("F1"), person.fate("F3"), person.state.due) == (
        "Posted",
        "Dropped, and withdrawn on the forge",
        [],
    )


@everywhere
@pytest.mark.parametrize("is_first_release", [False, True])
def test_after_the_folder_is_set_aside_only_what_the_forge_lacks_is_sent(shop, person, tmp_path, is_first_release):
    same = finding("F2", 6)
    person.file(finding("F1"), same)
    preview = person.call(Call.COMMENT, "Two questions.")
    if is_first_release:
        post_as_first_release(shop, person, preview)
    else:
        person.post(preview)
    person.change_store.move_away(tmp_path / "aside" / "change")
    person.file(finding("F1", title="Another thing?"), same)
    person.post(person.call(Call.COMMENT, "Two questions."))
    titles = [body.removeprefix("**Warning:** ") for _, body in person.inline()]
    assert sorted(titles) == ["Another thing?", "Is F1 right?", "Is F2 right?"]
    assert [body for _, body in person.reviews() if body] == ["Two questions."]
    assert person.state.due == []


def post_as_first_release(shop, person, preview):
    comments = [
        (each.path, each.line, Marker(1, "finding", each.finding).under(each.body)) for each in preview.comments
    ]
    shop.review(person.number, preview.call, Marker(1, "review", "0123abcd").under(preview.body), comments)
    person.decide(Action.POST, call=preview.call, text=preview.body, fingerprint="0123abcd")


@everywhere
def test_a_post_of_the_first_release_is_not_repeated_and_its_threads_get_the_replies(shop, person):
    person.file(finding("F1"))
    post_as_first_release(shop, person, person.call(Call.COMMENT, "One question."))
    assert person.posting.preview(person.key).obstacle == "This review has already been posted."
    shop.push(person.number, {"other.py": "x = 1\n"})
    person.file(earlier=[EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=finding("F1"), raised_in=1)])
    person.post(person.call(Call.APPROVE))
    [thread] = [thread for thread in person.forge.threads(person.change) if thread.path]
    assert "Fixed as of" in thread.comments[1].body


@on_gitea
def test_on_gitea_a_reply_names_its_finding_on_the_present_line_and_fit_is_asked_once(shop, person):
    fit = Fit(verdict="drifts", reason="", question="A second ledger?")
    person.file(finding("F1"), fit=fit)
    person.post(person.call(Call.COMMENT))
    head = shop.push(person.number, {"refund.py": "# Note\n" * 5 + AFTER["refund.py"]})
    person.file(
        fit=fit, earlier=[EarlierFinding(id="F1", verdict=Verdict.OPEN, finding=finding("F1", 10), raised_in=1)]
    )
    person.post(person.call(Call.COMMENT))
    assert person.inline()[1:] == [(10, f"> On `refund.py`: “Is F1 right?”\n\nStill open at {head[:7]}.")]
    assert [body for _, body in person.reviews()] == ["A second ledger?", ""]


@on_github
def test_a_damaged_decision_is_reported_and_nothing_is_posted_until_it_is_acknowledged(person, clock):
    person.file(finding("F1"), finding("F2", 6))
    person.recorder().drop("F2")
    served, preview = queued(person, clock), person.call(Call.COMMENT)
    log = person.change_store.decisions_path
    log.write_text(log.read_text().replace('"drop"', '"drip"'))

    def check():
        return [each.status for each in healthcheck.report(person.home, Settings()).checks if each.name == "decisions"]

    with pytest.raises(Failure, match=r"Line 1 of this change's decisions\.jsonl is damaged"):
        person.post(preview)
    assert (check(), person.inline()) == (["failing"], [])
    with served.running():
        assert "1 line of your decisions cannot be read" in served.get(f"/reviews/{log.parent.name}/1").text
    person.recorder().drop("F2")
    assert reviewd("decide", person.key, "acknowledge").returncode == 0
    post_again(person)
    assert (check(), [line for line, _ in person.inline()]) == ([], [5])


@on_github
def test_own_comments_are_posted_as_typed(person):
    typed = [
        "```python\nround(total, 2)\n```\nLike this?",
        "This sentence is wrapped\nover two lines.",
        "    indented(code)\n\nAnd why?",
        "Two things:\n- one  \n- two\n\n\nThanks, @carol.",
    ]
    person.file()
    for text in typed:
        person.recorder().add("refund.py", 5, Side.NEW, text)
    person.post(person.call(Call.COMMENT))
    separators = ["\n\n", " ", "\n\n", "\n\n"]
    expected = [f"**Suggestion:**{separator}{text}" for separator, text in zip(separators, typed, strict=True)]
    assert [body for _, body in person.inline()] == expected


@on_github
def test_code_in_the_markdown_can_be_copied_exactly(person):
    fix = "new Map<string, RegExp>()"
    person.file(finding("F1", fix=fix, body="Ask @alice about vec![1]."))
    person.call(Call.COMMENT)
    printed = reviewd("post", person.key, "--markdown").stdout
    assert f"```\n{fix}\n```" in printed
    assert "Ask @\u200balice about vec&#33;[1]." in printed
