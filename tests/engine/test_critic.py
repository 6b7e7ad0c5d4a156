import pytest

from reviewd.errors import Cause, Failure, Pause
from reviewd.records.change import Call
from reviewd.records.finding import Grade, SetAsideReason, Severity
from reviewd.records.review import ReviewStatus
from tests.shop import finding, graded, quote
from tests.standins.models import BAD_REQUEST, OVERLOADED, Prose

CASES = {"case_for_merging": "It is small.", "case_against_merging": "It is untested."}


def test_a_draft_without_findings_is_critiqued_in_a_fresh_context(shop):
    shop.answer(critique={"grades": [], **CASES})
    review = shop.review()
    request = shop.requests("critic")[0]
    assert len(request.transcript) == 1
    assert request.tools.keys() - {"submit_own_view", "submit_critique"} == shop.requests()[0].tools.keys() - {
        "submit_review",
        "submit_answer",
    }
    assert (review.status, review.recommendation) == (ReviewStatus.COMPLETE, Call.APPROVE)
    assert review.case_against == "It is untested."
    assert [each.role for each in review.passes if each.usage.usd] == ["reviewer", "critic"]


@pytest.mark.parametrize("word", ["confirmed", "refuted"])
@pytest.mark.parametrize("evidence", [[], [quote(text="never written")]])
def test_a_grade_without_checkable_evidence_counts_as_plausible(shop, word, evidence):
    shop.answer({"findings": [finding()]}, {"grades": [graded("F1", word, *evidence)]})
    assert [each.grade for each in shop.review().findings] == [Grade.PLAUSIBLE]


def test_grades_with_evidence_decide_what_is_shown(shop):
    drafted = [
        finding(title) for title in ("Who undoes it?", "Can it overflow?", "Is the name apt?", "Was it so before?")
    ]
    grades = [
        graded("F1", "confirmed", quote(10, "order.send_later(amount)")),
        graded("F2", "refuted", quote()),
        graded("F3", "confirmed", quote(), wrong_rule=True),
        graded("F4", "confirmed", quote(11, "order.send(amount)", side="old"), pre_existing=True),
        graded("fit", "confirmed", quote()),
    ]
    fit = {"verdict": "drifts", "reason": "Refunds were sent at once.", "evidence": [quote(text="made up")]}
    shop.answer({"findings": drafted, "fit": fit}, {"grades": grades, **CASES})
    review = shop.review()
    assert [(f.id, f.grade, f.severity) for f in review.findings] == [
        ("F1", Grade.CONFIRMED, Severity.BLOCKING),
        ("F3", Grade.CONFIRMED, Severity.BLOCKING),
    ]
    assert [(each.id, each.reason) for each in review.set_aside] == [
        ("F2", SetAsideReason.REFUTED),
        ("F4", SetAsideReason.PRE_EXISTING),
    ]
    assert (review.fit.grade, review.fit.evidence) == (Grade.CONFIRMED, [])
    assert review.case_against == "It is small."


def test_what_the_critic_adds_is_verified_too(shop):
    shop.answer(critique={"grades": [], "findings": [finding(), finding("Invented?", text="nothing like it")]})
    review = shop.review()
    assert [(each.id, each.by, each.grade) for each in review.findings] == [("F1", "critic", Grade.PLAUSIBLE)]
    assert [(each.id, each.reason) for each in review.set_aside] == [("F2", SetAsideReason.UNVERIFIED)]
    assert review.recommendation is Call.REQUEST_CHANGES


def test_a_finding_that_the_critic_will_not_grade_makes_the_review_partial(shop):
    shop.answer({"findings": [finding()]}, {"grades": []})
    review = shop.review()
    assert (review.status, review.gaps) == (ReviewStatus.PARTIAL, ["The critic did not grade F1."])


def test_nothing_is_drafted_for_a_retired_critic(shop):
    shop.models = {"reviewer": "openai", "critic": "anthropic", "key_env": "HOME"}
    shop.server.catalogue["claude-fable-5-2"] = {"lifecycle": "retired"}
    with pytest.raises(Pause, match=r"models\.critic\.model") as pause:
        shop.review()
    assert (pause.value.cause, shop.server.requests) == (Cause.MODEL_RETIRED, [])
    assert shop.change_store.latest().status is ReviewStatus.MAP_ONLY


def test_a_draft_waits_unseen_for_its_critic_and_is_paid_for_once(shop, rendered):
    shop.answer({"findings": [finding()]}, BAD_REQUEST)
    with pytest.raises(Failure):
        shop.review()
    waiting = shop.change_store.latest()
    assert (waiting.findings, waiting.recommendation, waiting.status) == ([], None, ReviewStatus.FAILED)
    assert "What undoes" not in shop.change_store.page(1).read_text()
    shop.answer(OVERLOADED)
    review = shop.review()
    assert (review.round, len(review.findings), shop.requests()) == (1, 1, [])
    assert review.passes[0].usage == waiting.passes[0].usage


@pytest.mark.parametrize("reply", [BAD_REQUEST, Prose("I could not read the diff, and saw no problems.")])
def test_no_submission_is_no_review(shop, reply):
    shop.answer(reply)
    with pytest.raises(Failure):
        shop.review()
    review = shop.change_store.latest()
    assert (review.status, review.recommendation, shop.requests("critic")) == (ReviewStatus.FAILED, None, [])


def test_the_critic_merges_one_point_in_two_wordings_but_cannot_bury_a_graver_one(shop):
    drafted = [finding("Who undoes it?"), finding("Is the ledger wrong?"), finding("A nicer name?", "suggestion")]
    grades = [
        graded("F1", "plausible", repeats="F3"),
        graded("F2", "plausible", repeats="F1"),
        graded("F3", "plausible"),
    ]
    shop.answer({"findings": drafted}, {"grades": grades})
    assert [each.id for each in shop.review().findings] == ["F1", "F3"]
