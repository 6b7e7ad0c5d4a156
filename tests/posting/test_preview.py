import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from reviewd.artifacts import Artifacts
from reviewd.artifacts.decision_log import DecisionLog
from reviewd.artifacts.folding import fold
from reviewd.artifacts.history import RoundHistory
from reviewd.forges.markers import Marker
from reviewd.git.command import Git
from reviewd.git.workspace import Workspace
from reviewd.posting import Poster
from reviewd.posting.escaping import code, defuse
from reviewd.posting.on_forge import PostedComments, marker_for
from reviewd.posting.preview import build_preview
from reviewd.records.change import Call, ChangeState, Comment, ForgeKind, Thread
from reviewd.records.decision import FIT, Action, Decision, SentText
from reviewd.records.diff import StoredCode
from reviewd.records.finding import EarlierFinding, Fit, Verdict
from tests.posting.support import AFTER, BEFORE, a_review, finding
from tests.support import NOON, Repository, a_change

CHANGE = a_change(repo=a_change().repo.but(forge=ForgeKind.GITHUB))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    repo = Repository(tmp_path_factory.mktemp("preview") / "shop")
    return Workspace(Git(repo.path), repo.commit(BEFORE), repo.commit(AFTER), lambda path, text: text).files


def decision(action, round=1, **fields):
    return Decision(at=NOON, round=round, action=action, **fields)


@pytest.fixture
def preview(files):
    def preview(*findings, decided=(), change=CHANGE, threads=(), summary="", round=1, **fields):
        decisions = [*decided, decision(Action.CALL, round, call=Call.APPROVE, text=summary)]
        review = a_review(change, findings, round, **fields)
        history = RoundHistory([round], {round: review}.get, lambda _: files)
        return build_preview(fold(review, history, DecisionLog(decisions, [])), files, change, PostedComments(threads))

    return preview


@pytest.mark.parametrize(
    ("place", "anchor"),
    [
        ({"line": 5}, ("new", None, 5, None)),
        ({"line": 8}, ("new", None, 8, 8)),
        ({"line": 9}, None),
        ({"line": 5, "end_line": 28}, ("new", 5, 8, 8)),
        ({"line": 20, "end_line": 28}, ("new", 27, 28, 28)),
        ({"line": 5, "end_line": 2}, ("new", None, 5, None)),
        ({"line": 29, "end_line": 31, "side": "old"}, ("old", None, 30, None)),
        ({"line": 32, "side": "old"}, ("new", None, 31, 32)),
        ({"line": 5, "path": "untouched.py"}, None),
    ],
)
def test_a_finding_is_clamped_to_a_hunk_or_moved_to_the_body(preview, place, anchor):
    shown = preview(finding("F1", **place))
    assert [(each.side, each.start_line, each.line, each.old_line) for each in shown.comments] == [anchor] * bool(
        anchor
    )
    assert ("Is F1 right?" in shown.body, bool(shown.notes)) == (not anchor, not anchor)


def test_what_is_folded_or_already_raised_is_posted_only_if_kept(preview):
    findings = [finding("F1", folded=True), finding("F2", raised_by="carol"), finding("F3", folded=True)]
    shown = preview(*findings, decided=[decision(Action.KEEP, finding="F3")])
    assert [each.finding for each in shown.comments] == ["F3"]
    assert [note.partition(". ")[0] for note in shown.notes] == [
        "F1 is left out: it was folded",
        "F2 is left out: carol has already raised it",
    ]


def test_the_question_of_fit_is_asked_where_there_is_doubt_or_the_person_wants_it(preview):
    doubt, none = (Fit(verdict=verdict, reason="", question="A second ledger?") for verdict in ("drifts", "fits"))
    assert (
        preview(fit=doubt).body
        == preview(fit=none, decided=[decision(Action.KEEP, finding=FIT)]).body
        == doubt.question
    )
    assert preview(fit=none).body == preview(fit=doubt, decided=[decision(Action.DROP, finding=FIT)]).body == ""
    assert preview(fit=doubt, decided=[decision(Action.EDIT, finding=FIT, text="Why, @carol?")]).body == "Why, @carol?"


def test_the_person_may_mention_and_command_and_a_model_may_not(preview):
    original = finding("F1", body="Ask @alice.\n/merge")
    edited = original.but(body="Ask @alice and @carol.\n/merge\n/hold")
    own = finding("P1", by="person", body="@dave?")
    decided = [
        decision(Action.EDIT, finding="F1", before=original, after=edited),
        decision(Action.ADD, finding="P1", after=own),
    ]
    shown = preview(original, decided=decided, summary="Thanks @alice!\n/lgtm")
    assert shown.body == "Thanks @alice!\n/lgtm"
    assert [each.body.partition("\n\n")[2] for each in shown.comments] == [
        "Ask @\u200balice and @carol.\n\u200b/merge\n/hold",
        "@dave?",
    ]


def test_what_a_finding_assumes_is_posted_unless_the_person_removes_it(preview):
    assumed = finding("F1", body="It is lost.", assumption="@carol's queue does not retry.")
    assert (
        preview(assumed).comments[0].body.endswith("It is lost.\n\n**Assumes:** @\u200bcarol's queue does not retry.")
    )
    checked = decision(Action.EDIT, finding="F1", before=assumed, after=assumed.but(assumption=""))
    assert preview(assumed, decided=[checked]).comments[0].body.endswith("It is lost.")
    assert preview(assumed, decided=[checked]).digest != preview(assumed).digest


def test_a_settled_finding_is_answered_once_and_only_in_a_thread_of_the_persons(preview):
    def replies(*kinds, by_person=True):
        sent = [SentText(id="F1", kind=kind, round=n + 1, digest="abc", sequence=n) for n, kind in enumerate(kinds)]
        comments = [
            Comment(id="1", author="bob", body=marker_for(text).under("…"), at=NOON, by_person=by_person)
            for text in sent
        ]
        earlier = [EarlierFinding(id="F1", verdict=Verdict.FIXED, finding=finding("F1"), raised_in=1)]
        posts = [decision(Action.POST, text.round, sent=[text]) for text in sent]
        threads = [Thread(id="1", path="refund.py", comments=comments)]
        return len(preview(round=3, earlier=earlier, decided=posts, threads=threads).replies)

    assert (replies("finding"), replies("finding", "open")) == (1, 1)
    assert (replies("finding", "fixed"), replies("finding", by_person=False)) == (0, 0)


def test_a_merged_change_gets_a_comment_and_an_endless_text_gets_a_message(preview):
    assert preview(summary="Late.", change=CHANGE.but(state=ChangeState.MERGED)).call is Call.COMMENT
    assert "nothing to post" in preview(change=CHANGE.but(by_person=True)).obstacle
    assert "65,000 characters" in preview(finding("F1", body="word " * 14_000)).obstacle


def test_a_local_branch_gets_markdown(home, files):
    change = CHANGE.but(number=None, repo=CHANGE.repo.but(forge=ForgeKind.LOCAL))
    change_store = Artifacts(home)[change.key]
    change_store.store_round(a_review(change, [finding("F1")]), StoredCode(files=files), "", {})
    change_store.decide(decision(Action.CALL, call=Call.COMMENT))
    shown = Poster(home, []).preview(change.key)
    assert ("Copy the Markdown" in shown.obstacle, "Is F1 right?" in shown.markdown) == (True, True)


@pytest.mark.parametrize(
    "text",
    [
        "Use `@property` or `List<T>`.",
        "```python\n@cache\n// note\n/usr/bin/env x\n```",
        "Mail a@b.test if a < b && !c.",
        "See /etc and a/b.",
    ],
)
def test_code_and_harmless_text_stay_as_they_are(text):
    assert defuse(text) == text


PIECES = [
    "@bob",
    "@<1f>",
    "/merge",
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "|",
    "|-|-|",
    "\\",
    "> ",
    "- ",
    "a",
    "_",
    "*",
]
PIECES += [
    "<b>",
    "<!--",
    "![x](http://x.test)",
    "&#64;bob",
    "&commat;bob",
    "[x](",
    ")",
    "\ue000",
    Marker(1, "finding", "F1").under("x"),
]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@given(texts, texts)
@example("", "`a\n<!-- @bob`")
def test_whatever_a_model_writes_is_inert(one, other):
    posted = f"{defuse(one)}\n\n---\n\n{defuse(other)}"
    html = MarkdownIt("commonmark").enable("table").render(f"{posted}\n\nThe end")
    prose = re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert html.endswith("<p>The end</p>\n")
    assert not re.search(r"(?<![A-Za-z0-9])@bob|<b>|<!--|<img", prose)
    assert not re.search(r"(?m)^\s*/merge(\s|$)|@<", posted)
    assert Marker.of(defuse(other)) is None


@given(st.text("a` \n@", min_size=1))
def test_a_path_stays_inside_its_code_span(path):
    assert [token.type for token in MarkdownIt().parseInline(code(path))[0].children] == ["code_inline"]
