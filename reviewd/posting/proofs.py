"""Writes a finding's proof as Markdown, for a person who chooses to post it."""

from reviewd.posting.draft import paragraphs
from reviewd.posting.escaping import code, code_block, defuse
from reviewd.records.finding import Finding
from reviewd.records.runs import ProofOutcome

MAX_OUTPUT_CHARS = 800


def body_with_proof(finding: Finding) -> str | None:
    """Returns the finding's body followed by its proof. None if it has no reproduced proof, or has it there already."""
    proof = finding.proof
    if not (proof and proof.reproduced and proof.head and proof.base):
        return None
    at_base = "passes" if proof.base.outcome is ProofOutcome.PASSED else "cannot run"
    introduction = f"This test, as {code(proof.path)}, fails at {proof.head.commit[:7]} and {at_base} at the base:"
    if introduction in finding.body:
        return None
    suffix = proof.path.rpartition(".")[2]
    script = code_block(proof.script.strip("\n"), suffix if suffix.isalpha() else "")
    output = code_block(proof.head.output[-MAX_OUTPUT_CHARS:]) if proof.head.output else ""
    return paragraphs(finding.body, defuse(paragraphs(introduction, script, output)))
