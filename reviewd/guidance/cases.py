"""From a change's log of decisions to what the person made of each finding. A decision taken back leaves no trace."""

from collections import defaultdict
from collections.abc import Iterator

from reviewd.artifacts import ChangeStore
from reviewd.records.change import Call, Change
from reviewd.records.decision import FIT, Action, Decision, Stance
from reviewd.records.finding import Finding
from reviewd.records.proposal import DecisionCase, PersonResponse, Wording

_JUDGING = (Action.KEEP, Action.EDIT, Action.REGRADE, Action.DROP, Action.RESTORE, Action.ADD)


def cases_in(change_store: ChangeStore) -> list[DecisionCase]:
    decisions = [each for each in change_store.decisions() if each.action in (*_JUDGING, Action.CALL, Action.POST)]
    if not decisions or not (review := change_store.latest()):
        return []
    judged = defaultdict[str, list[Decision]](list)
    for decision in decisions:
        if decision.finding and decision.action in _JUDGING:
            judged[decision.finding].append(decision)
    fit = judged.pop(FIT, [])
    stance = Stance.of(decisions, max(each.round for each in decisions))
    posted = {case.subject: case for case in _posted(change_store, decisions) if case.subject not in judged}
    findings = (_finding(review.change, log, stance) for log in judged.values())
    return [
        *posted.values(),
        *filter(None, findings),
        *_fit(change_store, fit, stance),
        *_calls(review.change, decisions),
    ]


def _finding(change: Change, log: list[Decision], stance: Stance) -> DecisionCase | None:
    first, last = log[0], log[-1]
    if not (met := first.before or first.after):
        return None
    left = stance.worded(met)
    if not (response := _response(first.action, met, left, dropped=met.id in stance.dropped)):
        return None
    case = _about(change, last, met, response)
    if response is PersonResponse.KEPT:
        return case
    return case.but(
        before=None if response is PersonResponse.ADDED else _wording(met),
        after=_wording(left) if response is PersonResponse.ADDED or left != met else None,
        reason=stance.dropped.get(met.id),
        note=last.text,
    )


def _response(first: Action, met: Finding, left: Finding, *, dropped: bool) -> PersonResponse | None:
    if first in (Action.ADD, Action.RESTORE):
        return None if dropped else PersonResponse.ADDED if first is Action.ADD else PersonResponse.RESTORED
    if dropped:
        return PersonResponse.DROPPED
    if left.severity is not met.severity:
        return PersonResponse.DOWNGRADED if left.severity.rank > met.severity.rank else PersonResponse.UPGRADED
    return PersonResponse.KEPT if left == met else PersonResponse.EDITED


def _posted(change_store: ChangeStore, decisions: list[Decision]) -> Iterator[DecisionCase]:
    """A finding that went out untouched was kept."""
    for post in (each for each in decisions if each.action is Action.POST):
        review = change_store.review(post.round)
        yield from (_about(review.change, post, finding, PersonResponse.KEPT) for finding in review.standing)


def _fit(change_store: ChangeStore, log: list[Decision], stance: Stance) -> Iterator[DecisionCase]:
    if not log or (FIT not in stance.dropped and not stance.fit_question):
        return
    review = change_store.review(log[-1].round)
    response = PersonResponse.DROPPED if FIT in stance.dropped else PersonResponse.EDITED
    case = _case(review.change, log[-1], FIT, response, review.fit.question if review.fit else "")
    yield case.but(reason=stance.dropped.get(FIT), note=log[-1].text or stance.fit_question or "")


def _calls(change: Change, decisions: list[Decision]) -> Iterator[DecisionCase]:
    for last in {each.round: each for each in decisions if each.action is Action.CALL}.values():
        if last.call and last.recommendation and last.call is not last.recommendation:
            stricter = list(Call).index(last.call) > list(Call).index(last.recommendation)
            response = PersonResponse.STRICTER_CALL if stricter else PersonResponse.LAXER_CALL
            title = f"Called {last.call}, where the review recommended {last.recommendation}".replace("_", " ")
            yield _case(change, last, f"call-{last.round}", response, title).but(note=last.text)


def _about(change: Change, decision: Decision, finding: Finding, response: PersonResponse) -> DecisionCase:
    case = _case(change, decision, finding.id, response, finding.title)
    return case.but(path=finding.path, rule=finding.rule, by=finding.by)


def _case(change: Change, decision: Decision, subject: str, response: PersonResponse, title: str) -> DecisionCase:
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
