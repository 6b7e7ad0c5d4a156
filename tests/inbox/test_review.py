import re

import pytest

from reviewd.config.inbox import InboxSettings
from reviewd.records.change import Call
from tests.inbox.support import SECRETS, a_round
from tests.pages.samples import second_round

HEALTH = re.compile(r"""<nav.*?</nav>|<div [^>]*id="troubles">.*?</div>\n""", re.DOTALL)
"""It is judged in the background, and so may change between two requests."""


def disclosed(served, address, **options):
    text = served.get(address, **options).text
    return [secret in text for secret in SECRETS]


def test_nothing_that_is_served_depends_on_a_closed_recommendation(served):
    here = served.file(review := a_round())
    record = served.context.artifacts[review.key].folder / "1" / "review.json"
    addresses = [here, f"{here}/post", "/search", "/search?q=refunds", "/", "/guidance"]

    def everything():
        served.decide(review, "read")  # Has the index read the record again.
        return [HEALTH.sub("", served.get(address).text) for address in addresses]

    before = everything()
    other = review.but(recommendation=Call.APPROVE, rationale="Fine.", case_against="Or not.", talk_instead=True)
    record.write_text(other.model_dump_json())
    assert everything() == before


@pytest.mark.parametrize(("path", "fields"), [("call", {"call": "approve"}), ("decide", {"action": "reveal"})])
def test_a_call_or_one_key_opens_it_and_is_recorded(served, path, fields):
    here = served.file(review := a_round())
    assert disclosed(served, here) == [False, False]
    served.post(f"{here}/{path}", **fields)
    assert disclosed(served, here) == [True, True]
    assert [each.action for each in served.decisions(review)] == [fields.get("action", "call")]
    later = served.file(a_round(change={"head": "b" * 40}, round=2))
    assert disclosed(served, later) == [False, False]


def test_a_setting_leaves_it_open(served):
    served.configure(inbox=InboxSettings(hide_recommendation=False))
    assert disclosed(served, served.file(a_round())) == [True, True]


def test_a_decision_on_an_overtaken_round_is_saved_and_told(served):
    here = served.file(review := a_round())
    second, listing = second_round()
    later = served.file(a_round(base=second, change={"head": "b" * 40}), listing)
    assert "Round 2 is ready" in served.get(here).text
    told = served.post(f"{here}/decide", action="drop", finding="F1", reason="nit").json()
    assert (told["warning"], told["link"]) == (True, later)
    assert "Dropped as a nit" in served.get(later).text
    assert "needs a call of its own" in served.post(f"{here}/call", call="approve").json()["message"]
    assert served.context.queue.get(review.key).state == "ready"
    assert served.get(here.removesuffix("/1")).url.path == later


def test_bad_forms_are_explained_and_save_nothing(served):
    here = served.file(review := a_round())
    forms = [
        ({"action": "keep", "finding": "F99"}, "no standing finding F99"),
        ({"action": "shred"}, "The action could not be read"),
        ({"action": "post"}, "address of its own"),
        ({"action": "edit", "finding": "F1", "body": "x" * 70_000}, "the limit is 60,000"),
    ]
    for fields, why in forms:
        answer = served.post(f"{here}/decide", **fields)
        assert (answer.is_client_error, why in answer.json()["message"]) == (True, True)
    assert served.post(f"{here}/decide", action="add", text="x" * 3_000_000).status_code == 413
    assert "no call yet" in served.post(f"{here}/call").json()["message"]
    assert served.get(f"{here}9").status_code == 404
    assert served.decisions(review) == []
