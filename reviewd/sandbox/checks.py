"""Runs one of the person's `checks` at both commits, and finds what it prints only at the head."""

import re
from collections import Counter

from reviewd.git.workspace import Workspace
from reviewd.records.diff import Side
from reviewd.records.runs import CaseOutcome, CheckResult, RunProblem
from reviewd.sandbox.sandbox import RunResult, Sandbox, TimeAllowance, masked

MAX_NEW_LINES = 40

# An old complaint moves when lines are added above it, and no two runs take the same time.
_POSITION_OR_DURATION = re.compile(r"^\s*\d+\s*|(?<=[:(,])\d+|\bline \d+|[\d.]+ ?(m?s|seconds)\b")
_ANY_NUMBER = re.compile(r"\s*[\d.]*\d\s*")


def compare_check(
    sandbox: Sandbox, command: str, workspace: Workspace, allowance: TimeAllowance, problems: list[RunProblem]
) -> CheckResult:
    head = sandbox.run(workspace.tree(), command, allowance)
    if head.stopped or head.code in (126, 127):  # The shell's codes for a program that it cannot start.
        problems.append(RunProblem(message=f"At the head, `{command}` {head.ending}.", output=head.tail()))
        return CheckResult(command=command, head=CaseOutcome.ERROR)
    if head.code == 0 and not head.output.strip():
        return CheckResult(command=command, head=CaseOutcome.PASSED)
    base = sandbox.run(workspace.tree(Side.OLD), command, allowance)
    if base.stopped:
        problems.append(RunProblem(message=f"At the base, `{command}` {base.ending}, so nothing is compared."))
    # A check that passes often prints counts, such as that of the files which it has read.
    ignored = _POSITION_OR_DURATION if head.code else _ANY_NUMBER
    is_comparable = not base.stopped and (head.code != 0 or base.code == 0)
    new = _new_lines(base.output, head.output, ignored) if is_comparable else []
    shown = masked("\n".join(line[:1000] for line in new[:MAX_NEW_LINES])).splitlines()
    more = [f"… and {len(new) - MAX_NEW_LINES:,} more lines"] if len(new) > MAX_NEW_LINES else []
    return CheckResult(command=command, base=_outcome(base), head=_outcome(head), new=shown + more)


def _outcome(result: RunResult) -> CaseOutcome:
    if result.stopped:
        return CaseOutcome.ERROR
    return CaseOutcome.FAILED if result.code else CaseOutcome.PASSED


def _new_lines(before: str, after: str, ignored: re.Pattern[str]) -> list[str]:
    """Returns the lines of `after` that `before` lacks, leaving out those that differ only in what is `ignored`."""

    def shape(line: str) -> str:
        return ignored.sub("#", line).strip()

    old_exactly = Counter(before.splitlines())
    differing = []
    for line in filter(str.strip, after.splitlines()):
        old_exactly[line] -= 1
        if old_exactly[line] < 0:
            differing.append(line)
    old_shapes = Counter(map(shape, old_exactly.elements()))
    new = []
    for line in differing:
        old_shapes[shape(line)] -= 1
        if old_shapes[shape(line)] < 0:
            new.append(line)
    return new
