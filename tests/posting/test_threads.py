"""Threads on their lines, replies and resolutions, ranges and suggestions, on every forge."""

import httpx2
import pytest

from reviewd.errors import Failure, Misuse
from reviewd.forges.client import ForgeClient
from reviewd.records.change import Call
from reviewd.records.diff import Side
from tests.posting.desk import AFTER, finding

GITEA = pytest.param("gitea", marks=pytest.mark.long)
OTHERS = [pytest.param(kind, marks=pytest.mark.long) for kind in ("gitlab", "azure")]
everywhere = pytest.mark.parametrize("kind", ["github", *OTHERS, GITEA])
on_github = pytest.mark.parametrize("kind", ["github"])
QUESTION = "Why round here?"


def push_lines_above(shop, desk, count, text=AFTER["refund.py"]):
    shop.push(desk.number, {"refund.py": "# Note\n" * count + text})


def bodies(desk):
    return [[comment.body for comment in thread.comments] for thread in desk.forge.threads(desk.change)]


@pytest.fixture
def asked(shop, desk):
    """Returns the name of a colleague's thread on line 5."""
    desk.file(finding("F1", 4))
    desk.read_threads()
    shop.comment(desk.number, QUESTION, "refund.py", 5)
    desk.read_threads()
    return desk.thread(QUESTION).name


@everywhere
def test_a_reply_needs_no_call_follows_its_line_and_joins_its_thread_once(shop, desk, asked, kind):
    desk.recorder().reply(asked, "Half cents add up.")
    desk.recorder().reply("conversation", "I will look again tomorrow.")
    push_lines_above(shop, desk, 3)
    desk.file(finding("F2", 7))
    assert (desk.thread(QUESTION).line, desk.thread(QUESTION).is_outdated) == (8, False)

    preview = desk.posting.preview(desk.key)
    assert (preview.call, preview.comments, preview.obstacle) == (None, [], None)
    assert not desk.post(preview).repeated
    assert desk.post(preview).repeated
    reference = f"> On `refund.py`, in reply to `{QUESTION}`\n\n" if kind == "gitea" else ""
    assert bodies(desk) == [["I will look again tomorrow."], [QUESTION, f"{reference}Half cents add up."]]
    assert desk.thread(QUESTION).comments[-1].by_person
    assert (desk.state.call, desk.state.due_in_threads, desk.state.unsent) == (None, [], ("F2",))
    assert desk.read_back() == []


@pytest.mark.parametrize("kind", ["github", *OTHERS])
def test_a_thread_is_resolved_with_a_review_and_reopened_without_repeating_the_call(shop, desk, asked):
    desk.recorder().resolve(asked)
    desk.post(desk.call(Call.APPROVE))
    assert desk.thread(QUESTION).thread.resolved

    desk.recorder().resolve(asked, resolved=False)
    desk.post(desk.posting.preview(desk.key))
    assert not desk.thread(QUESTION).thread.resolved
    assert desk.reviews() == [("approve", "")]
    assert desk.state.is_call_posted


@on_github
def test_a_resolution_that_is_refused_says_why_and_can_be_taken_back(shop, desk, asked):
    shop.server.refuses_resolving = True
    desk.recorder().reply(asked, "Fine.")
    desk.recorder().resolve(asked)
    with pytest.raises(Failure, match="did not change the thread"):
        desk.post(desk.posting.preview(desk.key))
    desk.recorder().resolve(asked, resolved=False)
    assert (desk.state.due_in_threads, bodies(desk)) == ([], [[QUESTION, "Fine."]])


@pytest.mark.parametrize("kind", ["github", GITEA])
def test_a_thread_on_a_head_without_a_round_is_found_by_its_text_until_the_line_is_gone(shop, desk):
    desk.file()
    push_lines_above(shop, desk, 1)
    shop.comment(desk.number, QUESTION, "refund.py", 6)
    push_lines_above(shop, desk, 4)
    desk.file()
    desk.read_threads()
    assert desk.thread(QUESTION).line == 9
    push_lines_above(shop, desk, 4, AFTER["refund.py"].replace("round(total)", "pass"))
    desk.file()
    assert (desk.thread(QUESTION).line, desk.thread(QUESTION).is_outdated) == (None, True)


@pytest.mark.parametrize("kind", ["github", GITEA])
def test_a_thread_on_a_line_outside_the_diff_follows_it(shop, desk):
    desk.file()
    shop.comment(desk.number, QUESTION, "refund.py", 38)
    push_lines_above(shop, desk, 4)
    desk.file()
    desk.read_threads()
    assert (desk.thread(QUESTION).line, desk.thread(QUESTION).is_outdated) == (42, False)


@on_github
def test_a_reply_stays_new_until_it_is_seen_and_a_draft_outlives_its_thread(shop, desk, asked):
    desk.recorder().read()
    desk.recorder().call(Call.COMMENT)
    assert desk.state.new_replies == 1
    desk.recorder().see([desk.thread(QUESTION).comments[0].id])
    assert desk.state.new_replies == 0

    desk.recorder().reply(asked, "Half cents add up.")
    shop.pulls[desk.number].discussions.clear()
    desk.post(desk.posting.preview(desk.key))
    assert "> On `refund.py`\n\nHalf cents add up." in bodies(desk)[0]


@everywhere
def test_a_suggestion_on_a_range_is_written_as_each_forge_takes_it(shop, desk, kind):
    desk.file()
    desk.recorder().add("refund.py", 5, Side.NEW, "One call will do.", end_line=6)
    desk.recorder().suggest("P1", "    settle(total)")
    desk.post(desk.call(Call.COMMENT))
    words = "**Suggestion:** One call will do.\n\n"
    expected = {
        "github": (6, f"{words}```suggestion\n    settle(total)\n```"),
        "azure": (6, f"{words}```suggestion\n    settle(total)\n```"),
        "gitlab": (5, f"{words}```suggestion:-0+1\n    settle(total)\n```"),
        "gitea": (5, f"`refund.py:5-6`\n\n{words}**Suggested change**\n\n```\n    settle(total)\n```"),
    }
    assert desk.inline() == [expected[kind]]
    if kind in ("github", "azure"):
        assert shop.pulls[desk.number].discussions[0].start_line == 5
    if kind == "azure":
        selected = shop.server.writes()[0].body["threadContext"]
        assert selected["rightFileEnd"] == {"line": 6, "offset": len("step_6()") + 1}


@on_github
def test_a_suggestion_whose_lines_have_changed_cannot_be_committed(shop, desk):
    desk.file()
    desk.recorder().add("refund.py", 5, Side.NEW, "One call will do.", end_line=6)
    desk.recorder().suggest("P1", "settle(total)")
    push_lines_above(shop, desk, 0, AFTER["refund.py"].replace("step_6()", "audit()"))
    desk.file()
    preview = desk.call(Call.COMMENT)
    assert "```suggestion" not in preview.comments[0].body
    assert "posted as plain code" in preview.notes[0]


@on_github
def test_a_range_across_hunks_and_a_suggestion_on_removed_lines_are_refused(desk):
    desk.file()
    with pytest.raises(Misuse, match="not all in one hunk"):
        desk.recorder().add("refund.py", 5, Side.NEW, "All of this.", end_line=28)
    desk.recorder().add("refund.py", 30, Side.OLD, "Keep this.")
    with pytest.raises(Misuse, match="cannot have a suggestion"):
        desk.recorder().suggest("P1", "step_30()")


@pytest.mark.parametrize("kind", [GITEA])
def test_a_gitea_that_has_routes_for_replying_and_resolving_is_sent_those(shop, desk, asked, monkeypatch):
    with pytest.raises(Misuse, match="cannot resolve"):
        desk.recorder().resolve(asked)
    request, writes = ForgeClient.request, []

    def later_version(client, method, path, **options):
        if method == "GET" and path != "/version":
            return request(client, method, path, **options)
        if method != "GET":
            writes.append(path.removeprefix(f"/repos/{shop.name}/pulls/"))
        return httpx2.Response(200, json={"version": "1.27.0"})

    monkeypatch.setattr(ForgeClient, "request", later_version)
    desk.recorder().reply(asked, "Fine.")
    desk.posting.preview(desk.key)
    desk.recorder().resolve(asked)
    desk.post(desk.posting.preview(desk.key))
    comment = desk.thread(QUESTION).thread.id
    assert writes == [f"{desk.number}/comments/{comment}/replies", f"comments/{comment}/resolve"]
