"""Runs a finding's proof at both commits, and decides whether it reproduces the finding."""

import re

from reviewd.errors import Failure
from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Finding
from reviewd.records.runs import CaseOutcome, Proof, ProofOutcome, ProofRun
from reviewd.sandbox import choosing
from reviewd.sandbox.archives import ArchivedFile, is_safe_path
from reviewd.sandbox.functions import FunctionBodies
from reviewd.sandbox.runners.runner import Selection
from reviewd.sandbox.sandbox import RunResult, masked
from reviewd.sandbox.suite import Suite, SuiteRun

MAX_SCRIPT_CHARS = 6000

# Where the changed code is new, the base cannot run a script at all, and so cannot show that it always fails.
_FAILS_UNCONDITIONALLY = re.compile(
    r"(?m)^( {0,4}|\t)(assert (False|0|1 == [02])\b|raise AssertionError|(pytest|assert|expect)\.fail\("
    r"|t\.(Fatal|Error|Fail)|expect\((true|false|\d+)\)|assert(\.ok)?\(false\b)"
)


class ProofChecker:
    """Runs proofs about one change. A proof is a test file, which the repository's own test runner runs."""

    def __init__(self, suite: Suite, workspace: Workspace) -> None:
        self.suite = suite
        self.workspace = workspace
        self._sources = choosing.changed_sources(workspace, suite.runner)
        self._bodies = FunctionBodies(workspace.tree())

    def check(self, script: str, path: str, finding: Finding | None = None) -> Proof:
        """Returns the proof with its results. `path` may be empty."""
        near = finding.path if finding else next(iter(self._sources), "proof")
        path = path.removeprefix("./") or self.suite.runner.proof_path(near)
        proof = Proof(path=masked(path)[:200], script=masked(script[:MAX_SCRIPT_CHARS]))
        if len(script) > MAX_SCRIPT_CHARS:
            return proof.but(refusal=f"It is longer than {MAX_SCRIPT_CHARS:,} characters.")
        is_taken = any(path in self.workspace.tree(side).entries for side in Side)
        if is_taken or not is_safe_path(path) or path != proof.path:
            return proof.but(refusal="Its path must be that of a new file in the repository.")
        try:
            at_head = self._run(proof, Side.NEW)
            proof = proof.but(head=self._record(at_head, Side.NEW))
            proof = proof.but(base=self._record(self._run(proof, Side.OLD), Side.OLD))
        except (Failure, OSError) as error:
            return proof.but(refusal=f"It could not be run at both commits. {error}")
        refusal = self._refusal(proof, at_head, finding)
        return proof.but(reproduced=not refusal, refusal=refusal)

    def rerun(self, proof: Proof) -> Proof:
        """Returns a proof of an earlier round with its result at this head."""
        try:
            return proof.but(rerun=self._record(self._run(proof, Side.NEW), Side.NEW))
        except (Failure, OSError) as error:
            return proof.but(rerun=ProofRun(commit=self.workspace.head, outcome=ProofOutcome.ERROR, output=str(error)))

    def _run(self, proof: Proof, side: Side) -> SuiteRun:
        # Go runs a whole package, so the proof's tests are named.
        names = re.findall(r"(?m)^func (Test\w*)\(", proof.script)
        selection = Selection([proof.path], measure=self._sources if side is Side.NEW else (), names=names)
        return self.suite.run(self.workspace.tree(side), selection, {proof.path: ArchivedFile(proof.script.encode())})

    def _record(self, run: SuiteRun, side: Side) -> ProofRun:
        failures = [case for case in run.cases.values() if case.outcome.is_failure]
        has_passed = any(case.outcome is CaseOutcome.PASSED for case in run.cases.values())
        # A Python script may assert at its top level, and have no test function.
        is_plain_script = not run.cases and run.result.code == self.suite.runner.nothing_to_run != 0
        if run.loaded_elsewhere:
            outcome = ProofOutcome.ERROR
        elif any(case.by_assertion for case in failures):
            outcome = ProofOutcome.FAILED
        elif not failures and (has_passed or is_plain_script):
            outcome = ProofOutcome.PASSED
        else:
            outcome = ProofOutcome.ERROR
        output = RunResult(0, "\n".join(case.message for case in failures) or run.result.output).tail(1500)
        if run.result.stopped:
            output = f"{output}\nIt {run.result.ending}.".strip()
        return ProofRun(commit=self.workspace.tree(side).commit, outcome=outcome, output=output)

    def _refusal(self, proof: Proof, at_head: SuiteRun, finding: Finding | None) -> str:
        assert proof.head and proof.base
        if proof.head.outcome is ProofOutcome.PASSED:
            return "It passes at the head."
        if proof.head.outcome is ProofOutcome.ERROR:
            return "At the head it does not fail by an assertion."
        if proof.base.outcome is ProofOutcome.FAILED:
            return "It fails by an assertion at the base too."
        if proof.base.outcome is ProofOutcome.ERROR and _FAILS_UNCONDITIONALLY.search(proof.script):
            return "It fails whatever the code does."
        if not at_head.lines:
            return "There is no coverage report to show that it runs the changed code."
        if not any(self._runs_changed_code(path, was_run, finding) for path, was_run in at_head.lines.items()):
            return "It does not run the changed code."
        return ""

    def _runs_changed_code(self, path: str, was_run: dict[int, bool], finding: Finding | None) -> bool:
        """Loading a file runs its top level, so a line there counts only if the finding is about that line."""
        file = self.workspace.file(path)
        edited = _edited_lines(file) if file else set()
        wanted = self._bodies.around(path, edited)
        at_top_level = {line for line in edited if not self._bodies.around(path, [line])}
        if finding is None and not wanted:
            wanted = at_top_level
        elif finding and finding.path == path and finding.line in at_top_level:
            wanted.add(finding.line)
        return any(was_run.get(line) for line in wanted)


def _edited_lines(file: FileDiff) -> set[int]:
    """Returns the added lines, and the line before each removed one."""
    edited = file.changed(Side.NEW)
    previous = 0
    for line in file.lines():
        if line.mark == "-":
            edited.add(previous)
        previous = line.new or previous
    return edited
