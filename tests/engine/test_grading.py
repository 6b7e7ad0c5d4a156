"""The critic's own view, what it may do to a finding, and the recommendation that follows."""

import pytest

from reviewd.records.change import Call
from reviewd.records.finding import Basis, Grade, SetAsideReason, Severity
from reviewd.records.review import ReviewStatus
from tests.shop import REFUNDS, finding, graded, quote, verdict
from tests.standins.models import TOO_LONG, Prose

LATER = {"line": 10, "text": "order.send_later(amount)"}


def page_of(shop):
    return shop.change_store.page(1).read_text()


def test_the_critic_records_its_view_before_it_sees_the_draft_in_the_same_conversation(shop, rendered):
    own = [finding("Who reverses the ledger?", **LATER), finding("Is the job idempotent?", "warning", **LATER)]
    grades = [graded("F1", "confirmed", quote(), same_as_own="V1")]
    shop.answer({"purpose": "Defers refunds.", "findings": [finding()]}, {"grades": grades}, own_view={"findings": own})
    both, only_critic = shop.review().findings
    first, second = shop.requests("critic")
    assert (first.submit, second.submit) == ("submit_own_view", "submit_critique")
    assert finding()["title"] not in first.text
    assert "Defers refunds." not in first.text
    assert second.prompts[0] == first.prompt
    assert "What undoes" in second.prompt
    assert (both.also_found_by, both.merged[0].title) == (["critic"], "Who reverses the ledger?")
    assert (only_critic.id, only_critic.by, only_critic.grade) == ("F2", "critic", Grade.PLAUSIBLE)
    assert page_of(shop).count("Found independently by: critic") == 1


def test_agreeing_after_reading_the_draft_is_not_independent(shop):
    critique = {"grades": [graded("F1", "plausible", same_as_own="V1")], "findings": [finding()]}
    shop.answer({"findings": [finding()]}, critique)
    assert [found.also_found_by for found in shop.review().findings] == [[]]


def test_the_critic_may_withdraw_its_own_finding_only_with_evidence(shop):
    own = [finding("Who undoes it?"), finding("Is later too late?", **LATER), finding("Invented?", text="no such line")]
    shop.answer(
        critique={"grades": [graded("V1", "refuted", quote()), graded("V2", "refuted")]}, own_view={"findings": own}
    )
    review = shop.review()
    assert [found.title for found in review.findings] == ["Is later too late?"]
    assert [(found.title, found.reason) for found in review.set_aside] == [
        ("Who undoes it?", SetAsideReason.REFUTED),
        ("Invented?", SetAsideReason.UNVERIFIED),
    ]


def test_a_critic_that_records_no_view_still_grades_and_the_page_says_so(shop):
    shop.answer({"findings": [finding()]}, own_view=Prose("It looks fine."))
    review = shop.review()
    assert review.status is ReviewStatus.COMPLETE
    assert review.notes[0].startswith("The critic recorded no view of its own")
    assert "send_later" in shop.requests("critic")[-1].text


def test_a_critic_whose_context_is_full_grades_in_a_new_conversation(shop):
    own = {"findings": [finding("Is later too late?", **LATER)]}
    shop.answer(critique=lambda request: TOO_LONG if len(request.prompts) > 1 else None, own_view=own)
    assert [found.title for found in shop.review().findings] == ["Is later too late?"]
    assert "Is later too late?" in shop.requests("critic")[-1].prompt


@pytest.mark.parametrize(("right_rule", "rule"), [("", None), ("built-in § Data loss", "built-in § Data loss")])
def test_a_defect_under_the_wrong_heading_still_blocks(shop, right_rule, rule):
    grade = graded("F1", "confirmed", quote(), wrong_rule=True, right_rule=right_rule)
    shop.answer({"findings": [finding()]}, {"grades": [grade]})
    review = shop.review()
    assert [(found.severity, found.rule) for found in review.findings] == [(Severity.BLOCKING, rule)]
    assert review.recommendation is Call.REQUEST_CHANGES


BASE_QUOTE = quote(11, "order.send(amount)", side="old")
HELD_TO_BE_BLOCKING = {
    "lowered by the critic": (finding(), graded("F1", "confirmed", quote(), severity="suggestion"), []),
    "lowered and folded": (finding(), graded("F1", "plausible", severity="suggestion", not_worth_sending=True), []),
    "without a rule": (finding(rule=None), graded("F1", "plausible"), []),
    "raised without a rule": (
        finding(severity="suggestion", rule=None),
        graded("F1", "plausible", severity="blocking"),
        [],
    ),
    "in the critic's own view": (finding(severity="suggestion"), graded("F1", "plausible"), [finding()]),
    "put down to the base": (finding(), graded("F1", "confirmed", BASE_QUOTE, pre_existing=True), []),
    "refuted without evidence": (finding(), graded("F1", "refuted", severity="suggestion"), []),
}


@pytest.mark.parametrize(("drafted", "grade", "own"), HELD_TO_BE_BLOCKING.values(), ids=HELD_TO_BE_BLOCKING)
def test_what_a_model_held_to_be_blocking_prevents_approval_unless_it_is_refuted(shop, drafted, grade, own):
    shop.answer({"findings": [drafted]}, {"grades": [grade]}, own_view={"findings": own})
    review = shop.review()
    assert review.recommendation is Call.COMMENT
    assert "F1" in review.rationale


def test_an_approval_does_not_say_that_nothing_was_found_when_something_was_refuted(shop):
    shop.answer({"findings": [finding()]}, {"grades": [graded("F1", "refuted", quote())]})
    review = shop.review()
    assert (review.recommendation, review.rationale[:26]) == (Call.APPROVE, "Nothing above a suggestion")


@pytest.mark.parametrize("mark", ["`", ""])
def test_two_questions_about_different_names_on_one_line_are_both_kept(shop, mark):
    titles = [f"Is {mark}{name}{mark} checked for None here?" for name in ("order", "amount")]
    shop.answer({"findings": [finding(title) for title in titles]})
    assert [found.title for found in shop.review().findings] == titles


def test_a_repeat_of_an_earlier_finding_stays_in_the_record(shop):
    shop.answer({"findings": [finding(severity="suggestion")]})
    shop.review()
    shop.push("record(order, amount)", "record(order, amount)  # for now")
    shop.answer({"findings": [finding() | {"body": "Worse."}], "earlier": [verdict("F1", "open", quote())]})
    review = shop.review()
    assert [(found.reason, found.body) for found in review.set_aside] == [(SetAsideReason.REPEATED, "Worse.")]
    assert review.recommendation is Call.COMMENT


def test_the_critic_reweighs_corrects_merges_and_folds(shop, rendered):
    drafted = [
        finding("Who undoes it?", "warning") | {"body": "It crashes, and loses money."},
        finding("Can the job run twice?", "warning", **LATER) | {"body": "Same fix."},
        finding("Is `record` the best name?", "warning", line=1, text="note 1", path="notes.txt"),
    ]
    weightier = {"severity": "blocking", "severity_reason": "Every customer is hit."}
    grades = [
        graded("F1", "confirmed", quote(), correction={"body": "It loses money."}, **weightier),
        graded("F2", "confirmed", quote(), repeats="F1"),
        graded("F3", "confirmed", quote(), not_worth_sending=True),
    ]
    shop.answer({"findings": drafted}, {"grades": grades})
    serious, minor = shop.review().findings
    assert (serious.severity, serious.severity_change.before) == (Severity.BLOCKING, Severity.WARNING)
    assert (serious.body, serious.corrected_from.body) == ("It loses money.", "It crashes, and loses money.")
    assert [(said.id, said.body) for said in serious.merged] == [("F2", "Same fix.")]
    assert [place.line for place in serious.evidence] == [10]
    assert (serious.folded, minor.folded, minor.not_worth_sending) == (False, True, True)
    assert minor.severity is Severity.SUGGESTION
    shown = ["Every customer is hit.", "It crashes, and", "Can the job run twice?", "Not worth sending"]
    assert [text for text in shown if text not in page_of(shop)] == []


def test_a_correction_without_evidence_and_folding_a_blocking_finding_are_ignored(shop):
    grade = graded("F1", "plausible", correction={"title": "Is it fine?"}, not_worth_sending=True)
    shop.answer({"findings": [finding()]}, {"grades": [grade]})
    (found,) = shop.review().findings
    assert (found.title, found.folded, found.not_worth_sending) == (finding()["title"], False, False)


def test_a_finding_says_what_it_rests_on_and_the_critic_may_name_a_hidden_assumption(shop, rendered):
    drafted = [
        finding("Who undoes it?") | {"rests_on": "traced"},
        finding("Is later too late?", **LATER) | {"rests_on": "traced"},
        finding("Can it overflow?") | {"rests_on": "assumed", "assumption": "The column has 32 bits."},
        finding("Was a basis given?"),
    ]
    grades = [graded(f"F{number}", "plausible") for number in (1, 3, 4)]
    shop.answer(
        {"findings": drafted}, {"grades": [*grades, graded("F2", "confirmed", quote(), assumption="Celery retries.")]}
    )
    assert [(found.rests_on, found.assumption) for found in shop.review().findings] == [
        (Basis.TRACED, ""),
        (Basis.ASSUMED, "Celery retries."),
        (Basis.ASSUMED, "The column has 32 bits."),
        (None, ""),
    ]
    assert [page_of(shop).count(text) for text in ("Traced in the code", "Rests on an assumption")] == [1, 2]
    assert "Celery retries." in page_of(shop)


def test_a_search_is_evidence_only_if_code_finds_no_match(shop, rendered):
    searches = [
        {"pattern": "def undo", "glob": "*.py"},
        {"pattern": "def record"},
        {"pattern": "def undo", "glob": "no/such/folder"},
        {"pattern": r"note \d"},
        {"pattern": "(unclosed"},
    ]
    grades = [
        graded("F2", "confirmed", empty_searches=searches[:1]),
        graded("F1", "refuted", empty_searches=searches[:1]),
    ]
    drafted = [finding("Is later too late?", **LATER), finding() | {"empty_searches": searches}]
    shop.answer({"findings": drafted}, {"grades": grades})
    missing, other = shop.review().findings
    assert [(search.pattern, search.glob) for search in missing.empty_searches] == [("def undo", "*.py")]
    assert (missing.grade, other.grade, missing.path) == (Grade.CONFIRMED, Grade.PLAUSIBLE, REFUNDS)
    assert "`def record` matches shop/ledger.py:1" in shop.requests()[1].prompt
    assert "matched <code>def undo</code>" in page_of(shop)
