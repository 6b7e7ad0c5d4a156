"""Turns the state of a change into cases for reflection. A decision that the person took back gives no case."""

from collections.abc import Iterator

from reviewd.artifacts import ChangeStore
from reviewd.records.change import Call, Change
from reviewd.records.decision import FIT, Action, Decision, SentKind
from reviewd.records.finding import Finding
from reviewd.records.proposal import DecisionCase, PersonResponse, Wording
from reviewd.records.state import Judgment, MadeCall, ReviewState


def cases_in(change_store: ChangeStore) -> list[DecisionCase]:
    if not change_store.rounds():
        return []
    state = change_store.state()
    change = state.review.change
    judged = (_judged_finding(change, judgment) for id, judgment in state.judgments.items() if id != FIT)
    return [
        *_posted_untouched(change_store, state),
        *filter(None, judged),
        *_question_of_fit(change_store, state),
        *_calls_against_recommendation(state),
    ]


def _judged_finding(change: Change, judgment: Judgment) -> DecisionCase | None:
    original = judgment.original
    if not original:
        return None
    final = judgment.reword(original)
    response = _response(judgment, original, final)
    if not response:
        return None
    case = _case_about(change, judgment.last, original, response)
    if response is PersonResponse.KEPT:
        return case
    is_added = response is PersonResponse.ADDED
    return case.but(
        before=None if is_added else _wording(original),
        after=_wording(final) if is_added or final != original else None,
        reason=judgment.last.reason,
        note=judgment.last.text,
    )


def _response(judgment: Judgment, original: Finding, final: Finding) -> PersonResponse | None:
    if judgment.first.action in (Action.ADD, Action.RESTORE):
        if judgment.is_dropped:
            return None
        return PersonResponse.ADDED if judgment.first.action is Action.ADD else PersonResponse.RESTORED
    if judgment.is_dropped:
        return PersonResponse.DROPPED
    if final.severity is not original.severity:
        return PersonResponse.DOWNGRADED if final.severity.rank > original.severity.rank else PersonResponse.UPGRADED
    return PersonResponse.KEPT if final == original else PersonResponse.EDITED


def _posted_untouched(change_store: ChangeStore, state: ReviewState) -> Iterator[DecisionCase]:
    """A finding that was posted without any decision on it counts as kept."""
    untouched = [text for text in state.sent if text.kind is SentKind.FINDING and text.id not in state.judgments]
    for round, post in {post.round: post for post in state.posts}.items():
        ids = {text.id for text in untouched if text.round == round}
        review = change_store.readable_review(round) if ids else None
        for finding in review.standing if review else ():
            if finding.id in ids:
                yield _case_about(state.review.change, post, finding, PersonResponse.KEPT)


def _question_of_fit(change_store: ChangeStore, state: ReviewState) -> Iterator[DecisionCase]:
    judgment = state.judgments.get(FIT)
    if not judgment or not (judgment.is_dropped or state.edited_question):
        return
    review = change_store.readable_review(judgment.last.round)
    question = review.fit.question if review and review.fit else ""
    response = PersonResponse.DROPPED if judgment.is_dropped else PersonResponse.EDITED
    case = _case(state.review.change, judgment.last, FIT, response, question)
    yield case.but(reason=judgment.last.reason, note=judgment.last.text or state.edited_question or "")


def _calls_against_recommendation(state: ReviewState) -> Iterator[DecisionCase]:
    last_in_each_round = {made.round: made for made in state.calls}
    for made in last_in_each_round.values():
        if made.recommendation and made.call is not made.recommendation:
            is_stricter = list(Call).index(made.call) > list(Call).index(made.recommendation)
            response = PersonResponse.STRICTER_CALL if is_stricter else PersonResponse.LAXER_CALL
            title = f"Called {made.call}, where the review recommended {made.recommendation}".replace("_", " ")
            yield _case(state.review.change, made, f"call-{made.round}", response, title).but(note=made.summary)


def _case_about(change: Change, decision: Decision, finding: Finding, response: PersonResponse) -> DecisionCase:
    case = _case(change, decision, finding.id, response, finding.title)
    return case.but(path=finding.path, rule=finding.rule, by=finding.by)


def _case(
    change: Change, decision: Decision | MadeCall, subject: str, response: PersonResponse, title: str
) -> DecisionCase:
    return DecisionCase(
        key=change.key,
        label=change.label,
        repo=change.repo.key,
        round=decision.round,
        at=decision.at,
        subject=subject,
        response=response,
        title=title,
    )


def _wording(finding: Finding) -> Wording:
    return Wording(severity=finding.severity, title=finding.title, body=finding.body, fix=finding.fix)
