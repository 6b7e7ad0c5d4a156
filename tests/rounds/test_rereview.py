import shutil

import pytest

from reviewd import agents
from reviewd.errors import Cancelled, Failure
from reviewd.pages.diagrams import of_delta
from reviewd.records.background import Background, FailingCheck
from reviewd.records.change import Call, Comment, Thread
from reviewd.records.decision import Action, DropReason
from reviewd.records.finding import Finding, SetAsideReason, Verdict
from reviewd.records.review import ReviewStatus
from reviewd.records.runs import CaseResult, Runs
from reviewd.rounds import RoundCallbacks
from reviewd.rounds.carrying import with_present_checks
from tests.shop import BEFORE, REFUNDS, finding, graded, quote, verdict
from tests.standins.models import TOO_LONG, Submit

RECORD = "    record(order, amount)\n"
GUARDED = "    order.on_sent(lambda: record(order, amount))\n"
FIX = quote(text=GUARDED)


@pytest.fixture
def reviewed(shop):
    """Round 1 has the blocking finding F1, at line 11."""
    shop.answer({"purpose": "Sends refunds later.", "findings": [finding()]})
    shop.first = shop.review()
    return shop


def verdicts(review):
    return {each.id: each.verdict for each in review.earlier}


def test_a_reviewed_head_is_not_paid_for_twice_however_the_target_moves(reviewed):
    reviewed.repo.checkout("main")
    reviewed.repo.commit({"other.txt": "upstream\n"})
    reviewed.answer()
    assert (reviewed.review(), reviewed.server.requests) == (reviewed.first, [])
    assert reviewed.review(again=True).round == 2


def test_a_push_appends_only_the_delta_to_the_first_conversation(reviewed):
    (before,) = reviewed.requests()
    reviewed.push(RECORD, GUARDED)
    reviewed.answer({"findings": [], "earlier": [verdict("F1", "fixed", FIX)]})
    review = reviewed.review()
    (request,), (_, critique) = reviewed.requests(), reviewed.requests("critic")
    assert (request.system, request.transcript[0]) == (before.system, before.transcript[0])
    assert GUARDED in request.prompt
    assert "note 7" not in request.prompt + critique.text
    assert "now judged `fixed`" in critique.prompt
    assert (review.round, review.delta.files, verdicts(review)) == (2, [REFUNDS], {"F1": Verdict.FIXED})
    assert (review.status, review.recommendation, review.purpose) == (
        ReviewStatus.COMPLETE,
        Call.APPROVE,
        "Sends refunds later.",
    )
    assert [file.shown_to for file in review.files if file.path == "notes.txt"] == [["reviewer", "critic"]]
    assert reviewed.change_store.review(1) == reviewed.first


def test_a_pure_rebase_carries_the_review_over_without_a_model(reviewed):
    reviewed.rebase_over({REFUNDS: '"""Refunds."""\n\n' + BEFORE, "upstream.py": "x = 1\n"})
    reviewed.answer()
    review = reviewed.review()
    assert (reviewed.server.requests, review.carried_from, review.delta.files, review.passes) == ([], 1, [], [])
    assert [(each.id, each.line) for each in review.findings] == [("F1", 13)]
    assert (review.head, review.recommendation) == (reviewed.target.change.head, Call.REQUEST_CHANGES)
    reviewed.push(RECORD, GUARDED)
    reviewed.review()
    assert "### F1: blocking at shop/refunds.py:13" in reviewed.requests()[0].prompts[1]


def test_a_carried_round_has_the_failing_checks_of_its_own_head(shop):
    shop.background_on_forge = Background(failing_checks=[FailingCheck(name="lint")])
    assert [check.name for check in shop.review().failing_checks] == ["lint"]
    for number, failing in enumerate((["types"], [])):
        shop.background_on_forge = Background(failing_checks=[FailingCheck(name=name) for name in failing])
        shop.rebase_over({"upstream.py": f"x = {number}\n"})
        review = shop.review()
        assert (review.carried_from, [check.name for check in review.failing_checks]) == (1, failing)


def test_a_carried_approval_is_not_recommended_once_a_test_fails_with_the_change(shop):
    approved = shop.review().but(recommendation=Call.APPROVE)
    assert with_present_checks(approved, Background()).recommendation is Call.APPROVE
    broken = Runs(tests=[CaseResult(id="test_refund", base="passed", head="failed", confirmed=True)])
    carried = with_present_checks(approved.but(runs=broken), Background())
    assert (carried.recommendation, "tests or checks fail" in carried.rationale) == (Call.COMMENT, True)


@pytest.mark.parametrize("evidence", [[], [quote(text="undo(order)")], [quote()]])
def test_fixed_needs_a_checked_quote_and_an_edit_that_could_have_fixed_it(reviewed, evidence):
    reviewed.push("note 3\n", "note three\n", "notes.txt")
    reviewed.answer({"findings": [], "earlier": [verdict("F1", "fixed", *evidence)]})
    review = reviewed.review()
    assert (verdicts(review), review.recommendation) == ({"F1": Verdict.NOT_CHECKED}, Call.REQUEST_CHANGES)


def test_a_claim_is_shown_beside_the_verdict_and_only_news_is_sent(reviewed):
    asked = Comment(
        id="1", author="bob", body="An old remark", at=reviewed.clock.now.replace(year=2020), by_person=True
    )
    reviewed.clock.advance(minutes=5)
    done = Comment(id="2", author="alice", body="Done!", at=reviewed.clock())
    reviewed.threads_on_forge = [Thread(id="1", finding="F1", comments=[asked, done])]
    reviewed.push("note 3\n", "note three\n", "notes.txt")
    reviewed.answer({"findings": [], "earlier": [verdict("F1", "open", quote())]})
    (earlier,) = reviewed.review().earlier
    assert (earlier.verdict, earlier.claim.text, earlier.disputed) == (Verdict.OPEN, "Done!", True)
    assert ("alice: Done!" in reviewed.requests()[0].prompt, "old remark" in reviewed.requests()[0].prompt) == (
        True,
        False,
    )


def test_the_critic_can_overturn_a_verdict(reviewed):
    reviewed.push(RECORD, GUARDED)
    draft = {"findings": [], "earlier": [verdict("F1", "fixed", FIX)]}
    reviewed.answer(draft, {"grades": [graded("F1", "refuted", quote(10, "order.send_later(amount)"))]})
    review = reviewed.review()
    assert (verdicts(review), review.recommendation) == ({"F1": Verdict.OPEN}, Call.REQUEST_CHANGES)


def test_a_fix_is_checked_again_only_when_disturbed_and_reopens_when_lost(reviewed):
    reviewed.push(RECORD, GUARDED)
    reviewed.answer({"findings": [], "earlier": [verdict("F1", "fixed", FIX)]})
    reviewed.review()
    reviewed.push("note 3\n", "note three\n", "notes.txt")
    reviewed.answer()
    assert (verdicts(reviewed.review()), "### F1" in reviewed.requests()[0].prompt) == ({"F1": Verdict.FIXED}, False)
    reviewed.push(GUARDED, RECORD)
    reviewed.answer({"findings": [finding()], "earlier": [verdict("F1", "open", quote())]})
    review = reviewed.review()
    assert ([(each.id, each.verdict, each.reopened) for each in review.earlier], review.findings) == (
        [("F1", "open", True)],
        [],
    )


def test_new_findings_belong_to_the_delta_and_ids_go_on(reviewed):
    reviewed.push("note 3\nnote 4\n", "note 4\n", "notes.txt")
    beside = finding("Where did note 3 go?", path="notes.txt", line=3, text="note 4")
    untouched = finding("Is note 30 right?", path="notes.txt", line=29, text="note 30")
    reviewed.answer({"findings": [beside, untouched], "earlier": [verdict("F1", "open", quote())]})
    review = reviewed.review()
    assert [(each.id, each.line) for each in review.findings] == [("F2", 3)]
    assert [(each.id, each.reason) for each in review.set_aside] == [("F3", SetAsideReason.OUTSIDE_DELTA)]


def test_a_dropped_finding_stays_dropped_when_its_line_shifts(reviewed):
    reviewed.decide(Action.DROP, finding="F1", reason=DropReason.OUT_OF_SCOPE)
    reviewed.push(RECORD, "    audit(order)\n" + RECORD.replace("\n", "  # Always.\n"))
    reviewed.answer({"findings": [finding(line=12)]})
    review = reviewed.review()
    assert (review.findings, review.earlier, review.recommendation) == ([], [], Call.APPROVE)
    assert {each.reason for each in review.set_aside} == {SetAsideReason.DROPPED}
    assert "Dropped as out of scope" in reviewed.requests()[0].prompt
    reviewed.push("note 3\n", "note three\n", "notes.txt")
    assert "F1" in [each.id for each in reviewed.review().set_aside]


def test_the_persons_edits_findings_and_ticks_carry_over(reviewed):
    (first,), files = reviewed.first.findings, reviewed.first.files
    own = Finding(id="P1", path="notes.txt", line=9, quote="note 9", severity="warning", title="Why nine?", by="person")
    reviewed.decide(Action.EDIT, finding="F1", before=first, after=first.but(title="In my own words?"))
    reviewed.decide(Action.ADD, finding="P1", after=own)
    for file in files:
        reviewed.decide(Action.TICK, path=file.path, fingerprint=file.fingerprint)
    reviewed.push("note 1\n", "note 0\nnote 1\n", "notes.txt")
    reviewed.answer()
    reviewed.review()
    state = reviewed.change_store.state(2)
    assert [(f.id, f.title, f.line) for f in state.standing] == [
        ("F1", "In my own words?", 11),
        ("P1", "Why nine?", 10),
    ]
    assert state.ticked == {REFUNDS}
    assert "The engineer raised this one." in reviewed.requests()[0].prompt


def test_the_page_shows_what_changed_since_the_round_last_read(reviewed):
    reviewed.push("note 3\n", "note three\n", "notes.txt")
    assert reviewed.review().since is None
    reviewed.decide(Action.READ)
    reviewed.push(RECORD, GUARDED)
    reviewed.review()
    reviewed.push("note 5\n", "note five\n", "notes.txt")
    review = reviewed.review()
    assert (review.delta.files, review.since.delta.files) == (["notes.txt"], ["notes.txt", REFUNDS])
    assert (review.since.delta.round, review.talk_instead) == (2, True)
    assert not reviewed.change_store.review(3).talk_instead


def test_the_pictures_since_the_round_last_read_have_its_contracts_and_no_earlier_ones(reviewed):
    reviewed.repo.commit({"requirements.txt": "flask==3.0\n"})
    reviewed.review()
    reviewed.decide(Action.READ)
    reviewed.repo.commit({"requirements.txt": "flask==3.0\nredis==5.0\n"})
    review = reviewed.review()
    assert [contract.name for contract in review.since.contracts] == ["redis"]
    assert of_delta(review).before_after.caption == "Packages change."


def test_changed_guidance_is_appended_and_the_system_prompt_stays(reviewed):
    reviewed.home.guidance.mkdir()
    (reviewed.home.guidance / "direction.md").write_text("No more jobs.")
    reviewed.push(RECORD, GUARDED)
    reviewed.answer()
    reviewed.review()
    request = reviewed.requests()[0]
    assert ("No more jobs." in request.prompt, "No more jobs." in request.system) == (True, False)
    assert "Failure paths" not in request.prompt


@pytest.mark.parametrize("why", ["deleted", "another model", "too long"])
def test_a_conversation_that_cannot_be_reopened_gives_way_to_the_record(reviewed, why):
    if why == "deleted":
        shutil.rmtree(reviewed.change_store.folder / "1/conversations")
    if why == "another model":
        reviewed.server.reviewer = "qwen-successor"
    reviewed.push(RECORD, GUARDED)
    draft = {"findings": [], "earlier": [verdict("F1", "fixed", FIX)]}
    reviewed.answer(lambda request: TOO_LONG if len(request.prompts) > 1 else draft)
    review = reviewed.review()
    assert (verdicts(review), "could not be reopened" in review.notes[0]) == ({"F1": Verdict.FIXED}, True)
    assert "What undoes this entry" in reviewed.requests()[-1].prompt


def test_a_lost_edit_is_shown_as_the_old_patch_beside_the_new(reviewed):
    reviewed.repo.checkout("main")
    reviewed.repo.commit({REFUNDS: BEFORE.replace("order.send(", "order.post(")})
    reviewed.repo.checkout("topic")
    reviewed.repo.git("merge", "-q", "-X", "theirs", "main", "-m", "Merge main")
    reviewed.answer()
    review = reviewed.review()
    assert review.delta.conflicted == [REFUNDS]
    assert "The patch at the last review:" in reviewed.requests()[0].prompt
    assert "the file has left the change" in reviewed.requests()[0].prompt


def test_a_map_only_page_keeps_its_number_and_a_round_is_filed_once(shop):
    mapped = shop.rounds.map(shop.target.change, shop, "No model is set.")
    assert (mapped.status, mapped.gaps, mapped.recommendation) == (ReviewStatus.MAP_ONLY, ["No model is set."], None)
    review = shop.review(callbacks=RoundCallbacks(newer_head=lambda: "f" * 40))
    assert (review.round, review.superseded_by, shop.change_store.steps.exists()) == (1, "f" * 40, False)
    assert shop.rounds.map(shop.target.change, shop, "Another reason.") == review
    with pytest.raises(Failure, match="already been stored"):
        shop.change_store.store_round(mapped, shop.change_store.stored_code(1), "", {})


def test_a_cancelled_round_stops_spending(shop):
    def check():
        if shop.server.requests:
            raise Cancelled

    with pytest.raises(Cancelled):
        shop.review(callbacks=RoundCallbacks(check=check))
    assert (len(shop.server.requests), shop.change_store.latest().status) == (1, ReviewStatus.MAP_ONLY)


def test_a_question_goes_to_the_stored_conversation_and_the_next_round_knows_of_it(reviewed):
    reviewed.answer(Submit(answer="Nothing does.", evidence=[quote(), quote(text="made up")]))
    rounds = reviewed.rounds
    decision = rounds.ask(reviewed.first.key, "Are you sure?", "F1", agents.team(rounds.settings))
    assert decision.answer == "Nothing does.\n\n    shop/refunds.py:11\n    record(order, amount)"
    assert (len(reviewed.requests()[0].prompts), reviewed.change_store.decisions()) == (2, [decision])
    reviewed.push(RECORD, GUARDED)
    reviewed.answer()
    reviewed.review()
    assert "Are you sure?" in reviewed.requests()[0].prompts[1]
