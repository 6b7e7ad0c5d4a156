"""What running a change in the sandbox showed. The change's own code wrote these results."""

from enum import StrEnum

from reviewd.records.base import Record


class CaseOutcome(StrEnum):
    """How a test or a check ended."""

    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    """It could not be loaded or set up, or it was stopped."""
    SKIPPED = "skipped"

    @property
    def is_failure(self) -> bool:
        return self in (CaseOutcome.FAILED, CaseOutcome.ERROR)


class CaseResult(Record):
    """One test, at both commits."""

    id: str
    path: str = ""
    base: CaseOutcome | None = None
    """For a new test, against the base's code. None if it was not run there."""
    head: CaseOutcome
    new: bool = False
    flaky: bool = False
    """It failed at the head, and passed when it was run again."""
    confirmed: bool = False
    """It failed at the head twice."""
    output: str = ""
    """What its failure at the head said."""

    @property
    def is_broken_by_change(self) -> bool:
        return self.confirmed and (self.new or self.base is CaseOutcome.PASSED)


class NotRunLine(Record):
    """An added line that no test executed."""

    path: str
    line: int


class CheckResult(Record):
    """One of the person's `checks`."""

    command: str
    base: CaseOutcome | None = None
    """None if it was not run there, because it passed at the head and printed nothing."""
    head: CaseOutcome
    new: list[str] = []
    """The lines that it printed at the head and not at the base."""


class RunProblem(Record):
    """Something that could not be found out, and why."""

    message: str
    output: str = ""


class Runs(Record):
    tests: list[CaseResult] = []
    not_run: list[NotRunLine] = []
    measured: list[str] = []
    """The changed files whose executed lines are known. `not_run` says nothing about any other."""
    checks: list[CheckResult] = []
    problems: list[RunProblem] = []
    old_dependencies: list[str] = []
    """The manifests that the change edits. It ran with the dependencies from before those edits."""
    seconds: float = 0
    settings: str = ""
    """A digest of the settings that it ran with."""

    @property
    def broken(self) -> list[CaseResult]:
        return [test for test in self.tests if test.is_broken_by_change]

    @property
    def other_failures(self) -> list[CaseResult]:
        """The tests that fail at the head, but that are not shown to fail because of the change."""
        return [test for test in self.tests if test.head.is_failure and not test.is_broken_by_change]

    @property
    def flaky(self) -> list[CaseResult]:
        return [test for test in self.tests if test.flaky]

    def new_tests(self, base: str | None) -> list[CaseResult]:
        """Returns the new tests that pass at the head, and have this outcome against the base's code."""
        return [test for test in self.tests if test.new and test.head is CaseOutcome.PASSED and test.base == base]

    @property
    def newly_failing_checks(self) -> list[CheckResult]:
        failing = [check for check in self.checks if check.head is CaseOutcome.FAILED]
        return [check for check in failing if check.new or check.base is CaseOutcome.PASSED]

    @property
    def not_run_ranges(self) -> dict[str, list[range]]:
        """`not_run` as ranges of consecutive lines, by path."""
        by_path: dict[str, list[range]] = {}
        for place in self.not_run:
            ranges = by_path.setdefault(place.path, [])
            start = ranges.pop().start if ranges and ranges[-1].stop == place.line else place.line
            ranges.append(range(start, place.line + 1))
        return by_path


class ProofOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    """One of its assertions failed."""
    ERROR = "error"
    """It failed in another way, was stopped, or could not be run."""


class ProofRun(Record):
    commit: str
    outcome: ProofOutcome
    output: str = ""


class Proof(Record):
    """A model's test that asserts the right behaviour, and what happened when code ran it."""

    path: str
    """Where the script is put in the copy of the repository."""
    script: str
    head: ProofRun | None = None
    base: ProofRun | None = None
    reproduced: bool = False
    refusal: str = ""
    """Why it does not count as reproduced."""
    rerun: ProofRun | None = None
    """At the head of the latest re-review."""
