import pytest

from reviewd.guidance.casebook import RuleTally, all_cases, tallies
from reviewd.records.decision import FIT, Action
from reviewd.records.finding import Fit, FitVerdict, Severity
from reviewd.records.proposal import PersonResponse
from tests.guidance.support import Reviewed, a_finding, dropped

MET = a_finding()
SOFTER = MET.but(severity=Severity.SUGGESTION)
HARDER = MET.but(severity=Severity.BLOCKING)


@pytest.mark.parametrize(
    ("log", "responses"),
    [
        ([(Action.DROP, MET), (Action.KEEP, MET), (Action.DROP, MET)], [PersonResponse.DROPPED]),
        ([(Action.DROP, MET), (Action.RESTORE, MET, MET)], [PersonResponse.KEPT]),
        ([(Action.REGRADE, MET, SOFTER)], [PersonResponse.DOWNGRADED]),
        ([(Action.REGRADE, MET, SOFTER), (Action.REGRADE, SOFTER, HARDER)], [PersonResponse.UPGRADED]),
        ([(Action.REGRADE, MET, SOFTER), (Action.REGRADE, SOFTER, MET)], [PersonResponse.KEPT]),
        ([(Action.EDIT, MET, MET.but(body="Shorter."))], [PersonResponse.EDITED]),
        ([(Action.RESTORE, MET, MET)], [PersonResponse.RESTORED]),
        ([(Action.ADD, None, MET)], [PersonResponse.ADDED]),
        ([(Action.ADD, None, MET), (Action.DROP, MET)], []),
        ([(Action.READ,), (Action.ASK, MET)], []),
        ([(Action.POST,)], [PersonResponse.KEPT]),
        ([(Action.DROP, MET), (Action.POST,)], [PersonResponse.DROPPED]),
    ],
)
def test_a_case_is_the_net_effect_of_the_decisions(home, log, responses):
    change = Reviewed(home, 1, MET)
    for decision in log:
        change.decide(*decision)
    assert [case.response for case in all_cases(home)] == responses


def test_calls_that_differed_and_the_question_of_fit_are_cases(home):
    change = Reviewed(home, 1, fit=Fit(verdict=FitVerdict.NO, reason="", question="Is a second queue meant?"))
    change.decide(Action.DROP, finding=FIT, reason="wrong")
    change.decide(Action.CALL, call="approve", recommendation="comment")
    change.decide(Action.CALL, call="request_changes", recommendation="comment", text="No rollback.")
    Reviewed(home, 2).decide(Action.CALL, call="approve", recommendation="approve")
    assert [(case.response, case.title, case.note) for case in all_cases(home)] == [
        (PersonResponse.DROPPED, "Is a second queue meant?", ""),
        (PersonResponse.STRICTER_CALL, "Called request changes, where the review recommended comment", "No rollback."),
    ]


def test_only_a_change_with_new_decisions_is_read_again(home):
    dropped(home, [1])
    second, third = (Reviewed(home, number, MET).decide(Action.DROP, MET) for number in (2, 3))
    assert tallies(all_cases(home)) == [RuleTally(rule=MET.rule, kept=0, dropped=3)]
    (third.change_store.folder / "1" / "review.json").write_text("damaged")
    second.decide(Action.KEEP, MET)
    assert tallies(all_cases(home)) == [RuleTally(rule=MET.rule, kept=1, dropped=2)]
    (home.cache / "cases-2.json").write_text("damaged")
    assert tallies(all_cases(home)) == [RuleTally(rule=MET.rule, kept=1, dropped=1)]
