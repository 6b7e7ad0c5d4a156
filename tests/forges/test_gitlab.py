import pytest

from reviewd.records.change import Call, RequestedFrom

pytestmark = pytest.mark.parametrize("kind", ["gitlab"])


def test_the_person_is_asked_again_once_a_push_has_reset_their_approval(shop, forge):
    number = shop.open({"refund.py": "cents = 1\n"})
    shop.review(number, Call.APPROVE)
    assert forge.change(shop.name, number).asked is None
    shop.push(number, {"refund.py": "cents = 2\n"})
    assert forge.change(shop.name, number).asked is RequestedFrom.PERSON
