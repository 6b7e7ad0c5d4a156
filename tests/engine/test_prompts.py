"""Pins every prompt of the engine as a model receives it. To renew them: `pytest -k golden --renew-golden`."""

import json
import re

import pytest

from reviewd import agents
from reviewd.records.background import Background, FailingCheck, LinkedIssue
from reviewd.records.change import Comment, Thread
from tests.shop import REFUNDS, finding, graded, quote, verdict
from tests.standins.models import TOO_LONG
from tests.support import NOON

FOUND = finding(evidence=[quote(2, "order.entries.append(amount)", "shop/ledger.py")]) | {
    "body": "The entry stays when the job fails.",
    "fix": "Record it in the job.",
    "rests_on": "assumed",
    "assumption": "The job can fail.",
    "empty_searches": [{"pattern": "def undo", "glob": "*.py"}],
}
DRAFT = {
    "purpose": "Sends refunds from a job.",
    "fit": {"verdict": "drifts", "reason": "Refunds were sent at once.", "question": "May they wait?"},
    "findings": [FOUND, finding("Invented?", text="no such line")],
}


@pytest.fixture
def pin(shop, golden):
    shop.home.guidance.mkdir()
    (shop.home.guidance / "direction.md").write_text("Billing must never wait for a job.")
    comment = Comment(id="1", author="bob", body="Is this undone?", at=NOON)
    shop.threads_on_forge = [Thread(id="1", path=REFUNDS, line=11, comments=[comment])]
    shop.background_on_forge = Background(
        issues=[LinkedIssue(reference="#7", title="Refunds are slow", body="The request waits for the bank.")],
        failing_checks=[FailingCheck(name="tests", log="FAILED test_too_much")],
    )
    shop.repo.commit({"notes.txt": None, "shop/auth.py": "def is_allowed(user):\n    return True\n"}, "Allow all")

    def pin_text(name, text):
        # The standard is pinned by its own files, and a commit's id depends on the time.
        text = re.sub(r"(?s)(<standard [^>]*>).*?(</standard>)", r"\1…\2", text)
        golden(name, re.sub(r"(?m)^> [0-9a-f]{7,} ", "> COMMIT ", text))

    return pin_text


def test_golden_prompts_of_a_first_review(shop, pin):
    own = [finding("Who reverses it?"), finding("Misquoted?", text="no such line")]
    shop.answer(DRAFT, own_view={"findings": own})
    shop.review()

    def first_with(text):
        return next(request for request in shop.server.requests if text in request.system)

    first_requests = {
        "reviewer": first_with("You are a senior engineer"),
        "specialist": first_with("the security specialist"),
        "risk": first_with("a second, independent review"),
        "critic": shop.requests("critic")[0],
    }
    for role, request in first_requests.items():
        pin(f"{role}.md", f"{request.system}\n\n======== USER ========\n\n{request.prompt}")
    pin("critique.md", shop.requests("critic")[1].prompt)
    pin("correction.md", next(request.prompt for request in shop.requests() if len(request.prompts) > 1))
    tools = first_requests["reviewer"].tools | first_requests["critic"].tools
    pin("tools.json", "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(tools[name])}" for name in tools) + "\n}")


@pytest.mark.parametrize("is_resumed", [True, False])
def test_golden_prompts_after_a_first_review(shop, pin, is_resumed):
    def unless_refused(reply):
        return lambda request: reply if is_resumed or len(request.prompts) == 1 else TOO_LONG

    ending = "" if is_resumed else "_from_record"
    shop.answer(DRAFT | {"findings": [FOUND]})
    key = shop.review().key
    shop.answer(unless_refused({"answer": "Yes."}))
    shop.rounds.ask(key, "Can the job fail?", "F1", agents.team(shop.rounds.settings))
    pin(f"question{ending}.md", shop.requests()[-1].prompt)
    shop.push("    return order", "    return order  # undone on failure")
    answer = {"purpose": "Sends refunds from a job.", "findings": [], "earlier": [verdict("F1", "fixed", quote())]}
    shop.answer(unless_refused(answer), unless_refused({"grades": [graded("F1", "plausible")]}))
    shop.review()
    of_the_lead = [request for request in shop.requests() if "You are a senior engineer" in request.system]
    pin(f"rereview{ending}.md", of_the_lead[-1].prompt)
    pin(f"critic_rereview{ending}.md", "\n\n======== USER ========\n\n".join(shop.requests("critic")[-1].prompts))
