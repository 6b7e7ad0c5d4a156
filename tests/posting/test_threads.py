"""Threads on their lines, replies and resolutions, ranges and suggestions, on every forge."""

import httpx2
import pytest

from reviewd.errors import Failure, Misuse
from reviewd.forges.client import ForgeClient
from reviewd.records.change import Call
from reviewd.records.diff import Side
from tests.posting.support import AFTER, finding

GITEA = pytest.param("gitea", marks=pytest.mark.long)
OTHERS = [pytest.param(kind, marks=pytest.mark.long) for kind in ("gitlab", "azure")]
everywhere = pytest.mark.parametrize("kind", ["github", *OTHERS, GITEA])
on_github = pytest.mark.parametrize("kind", ["github"])
QUESTION = "Why round here?"


def push_lines_above(shop, person, count, text=AFTER["refund.py"]):
    shop.push(person.number, {"refund.py": "# Note\n" * count + text})


def bodies(person):
    return [[comment.body for comment in thread.comments] for thread in person.forge.threads(person.change)]


@pytest.fixture
def asked(shop, person):
    """Returns the name of a colleague's thread on line 5."""
    person.file(finding("F1", 4))
    person.read_threads()
    shop.comment(person.number, QUESTION, "refund.py", 5)
    person.read_threads()
    return person.thread(QUESTION).name


@everywhere
def test_a_reply_needs_no_call_follows_its_line_and_joins_its_thread_once(shop, person, asked, kind):
    person.recorder().reply(asked, "Half cents add up.")
    person.recorder().reply("conversation", "I will look again tomorrow.")
    push_lines_above(shop, person, 3)
    person.file(finding("F2", 7))
    assert (person.thread(QUESTION).line, person.thread(QUESTION).is_outdated) == (8, False)

    preview = person.posting.preview(person.key)
    assert (preview.call, preview.comments, preview.obstacle) == (None, [], None)
    assert not person.post(preview).repeated
    assert person.post(preview).repeated
    reference = f"> On `refund.py`, in reply to `{QUESTION}`\n\n" if kind == "gitea" else ""
    assert bodies(person) == [["I will look again tomorrow."], [QUESTION, f"{reference}Half cents add up."]]
    assert person.thread(QUESTION).comments[-1].by_person
    assert (person.state.call, person.state.due_in_threads, person.state.unsent) == (None, [], ("F2",))
    assert person.read_back() == []


@pytest.mark.parametrize("kind", ["github", *OTHERS])
def test_a_thread_is_resolved_with_a_review_and_reopened_without_repeating_the_call(shop, person, asked):
    person.recorder().resolve(asked)
    person.post(person.call(Call.APPROVE))
    assert person.thread(QUESTION).thread.resolved

    person.recorder().resolve(asked, resolved=False)
    person.post(person.posting.preview(person.key))
    assert not person.thread(QUESTION).thread.resolved
    assert person.reviews() == [("approve", "")]
    assert person.state.is_call_posted


@on_github
def test_a_resolution_that_is_refused_says_why_and_can_be_taken_back(shop, person, asked):
    shop.server.refuses_resolving = True
    person.recorder().reply(asked, "Fine.")
    person.recorder().resolve(asked)
    with pytest.raises(Failure, match="did not change the thread"):
        person.post(person.posting.preview(person.key))
    person.recorder().resolve(asked, resolved=False)
    assert (person.state.due_in_threads, bodies(person)) == ([], [[QUESTION, "Fine."]])


@pytest.mark.parametrize("kind", ["github", GITEA])
def test_a_thread_on_a_head_without_a_round_is_found_by_its_text_until_the_line_is_gone(shop, person):
    person.file()
    push_lines_above(shop, person, 1)
    shop.comment(person.number, QUESTION, "refund.py", 6)
    push_lines_above(shop, person, 4)
    person.file()
    person.read_threads()
    assert person.thread(QUESTION).line == 9
    push_lines_above(shop, person, 4, AFTER["refund.py"].replace("round(total)", "pass"))
    person.file()
    assert (person.thread(QUESTION).line, person.thread(QUESTION).is_outdated) == (None, True)


@pytest.mark.parametrize("kind", ["github", GITEA])
def test_a_thread_on_a_line_outside_the_diff_follows_it(shop, person):
    person.file()
    shop.comment(person.number, QUESTION, "refund.py", 38)
    push_lines_above(shop, person, 4)
    person.file()
    person.read_threads()
    assert (person.thread(QUESTION).line, person.thread(QUESTION).is_outdated) == (42, False)


@on_github
def test_a_reply_stays_new_until_it_is_seen_and_a_draft_outlives_its_thread(shop, person, asked):
    person.recorder().read()
    person.recorder().call(Call.COMMENT)
    assert person.state.new_replies == 1
    person.recorder().see([person.thread(QUESTION).comments[0].id])
    assert person.state.new_replies == 0

    person.recorder().reply(asked, "Half cents add up.")
    shop.pulls[person.number].discussions.clear()
    person.post(person.posting.preview(person.key))
    assert "> On `refund.py`\n\nHalf cents add up." in bodies(person)[0]


@everywhere
def test_a_suggestion_on_a_range_is_written_as_each_forge_takes_it(shop, person, kind):
    person.file()
    person.recorder().add("refund.py", 5, Side.NEW, "One call will do.", end_line=6)
    person.recorder().suggest("P1", "    settle(total)")
    person.post(person.call(Call.COMMENT))
    words = "**Suggestion:** One call will do.\n\n"
    expected = {
        "github": (6, f"{words}```suggestion\n    settle(total)\n```"),
        "azure": (6, f"{words}```suggestion\n    settle(total)\n```"),
        "gitlab": (5, f"{words}```suggestion:-0+1\n    settle(total)\n```"),
        "gitea": (5, f"`refund.py:5-6`\n\n{words}**Suggested change**\n\n```\n    settle(total)\n```"),
    }
    assert person.inline() == [expected[kind]]
    if kind in ("github", "azure"):
        assert shop.pulls[person.number].discussions[0].start_line == 5
    if kind == "azure":
        selected = shop.server.writes()[0].body["threadContext"]
        assert selected["rightFileEnd"] == {"line": 6, "offset": len("step_6()") + 1}


@on_github
def test_a_suggestion_whose_lines_have_changed_cannot_be_committed(shop, person):
    person.file()
    person.recorder().add("refund.py", 5, Side.NEW, "One call will do.", end_line=6)
    person.recorder().suggest("P1", "settle(total)")
    push_lines_above(shop, person, 0, AFTER["refund.py"].replace("step_6()", "audit()"))
    person.file()
    preview = person.call(Call.COMMENT)
    assert "```suggestion" not in preview.comments[0].body
    assert "posted as plain code" in preview.notes[0]


@on_github
def test_a_range_across_hunks_and_a_suggestion_on_removed_lines_are_refused(person):
    person.file()
    with pytest.raises(Misuse, match="not all in one hunk"):
        person.recorder().add("refund.py", 5, Side.NEW, "All of this.", end_line=28)
    person.recorder().add("refund.py", 30, Side.OLD, "Keep this.")
    with pytest.raises(Misuse, match="cannot have a suggestion"):
        person.recorder().suggest("P1", "step_30()")


@pytest.mark.parametrize("kind", [GITEA])
def test_a_gitea_that_has_routes_for_replying_and_resolving_is_sent_those(shop, person, asked, monkeypatch):
    with pytest.raises(Misuse, match="cannot resolve"):
        person.recorder().resolve(asked)
    request, writes = ForgeClient.request, []

    def later_version(client, method, path, **options):
        if method == "GET" and path != "/version":
            return request(client, method, path, **options)
        if method != "GET":
            writes.append(path.removeprefix(f"/repos/{shop.name}/pulls/"))
        return httpx2.Response(200, json={"version": "1.27.0"})

    monkeypatch.setattr(ForgeClient, "request", later_version)
    person.recorder().reply(asked, "Fine.")
    person.posting.preview(person.key)
    person.recorder().resolve(asked)
    person.post(person.posting.preview(person.key))
    comment = person.thread(QUESTION).thread.id
    assert writes == [f"{person.number}/comments/{comment}/replies", f"comments/{comment}/resolve"]
