import html
import json
import re

from reviewd.posting.draft import OutgoingReview
from reviewd.records.runs import Proof, ProofRun
from tests.inbox.support import a_round


def test_a_proof_is_shown_as_text_and_posted_only_once_the_person_adds_it(served):
    proof = Proof(
        path="tests/test_proof.py",
        script="assert refund() == '<script>'",
        head=ProofRun(commit="a" * 40, outcome="failed", output="```\n/close @everyone"),
        base=ProofRun(commit="b" * 40, outcome="passed"),
        reproduced=True,
    )
    review = a_round()
    review = review.but(findings=[review.findings[0].but(proof=proof), *review.findings[1:]])
    here = served.file(review)

    def outgoing():
        return OutgoingReview(served.context.artifacts[review.key].state()).markdown()

    page = served.get(here).text
    assert "&lt;script&gt;" in page
    assert "assert refund()" not in outgoing()
    fields = re.search(r"data-fields='([^']*)'>Add the proof", page)[1]
    served.post(f"{here}/decide", **json.loads(html.unescape(fields)))
    assert "assert refund() == '<script>'" in outgoing()
    assert "\n/close" not in outgoing()
    assert "Add the proof" not in served.get(here).text
