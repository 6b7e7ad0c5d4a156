"""Puts what the sandbox showed into words, which the page, Markdown and the terminal share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from reviewd.pages.text import plain
from reviewd.pages.words import count, names
from reviewd.records.runs import CaseOutcome, CaseResult, CheckResult, Runs

MAX_OPEN_ENTRIES = 8


class ResultTone(StrEnum):
    GOOD = "good"
    NEUTRAL = "neutral"
    DOUBT = "doubt"
    BAD = "bad"


@dataclass(frozen=True)
class RunStatement:
    """One statement about a run, with the tests, lines or output that it is about. Names in `text` are in backticks."""

    tone: ResultTone
    text: str
    tests: Sequence[CaseResult] = ()
    lines: Mapping[str, list[range]] = field(default_factory=dict)
    output: str = ""

    @property
    def needs_attention(self) -> bool:
        return self.tone in (ResultTone.DOUBT, ResultTone.BAD)

    @property
    def starts_open(self) -> bool:
        entries = len(self.tests) + len(self.lines) + len(self.output.splitlines())
        return self.needs_attention and entries <= MAX_OPEN_ENTRIES


def run_results(runs: Runs) -> list[RunStatement]:
    results = [RunStatement(ResultTone.DOUBT, problem.message, output=problem.output) for problem in runs.problems]
    if runs.old_dependencies:
        manifests = names(map(plain, runs.old_dependencies))
        text = f"It ran with the old dependencies: its edits to {manifests} were not installed."
        results.append(RunStatement(ResultTone.DOUBT, text))
    results += [*_failures(runs), *_totals(runs), *_new_tests(runs), *_coverage(runs)]
    return results + [_check(check, runs) for check in runs.checks if check.head is not CaseOutcome.ERROR]


def line_range(lines: range) -> str:
    """Returns `7` or `7–9`."""
    return f"{lines[0]}–{lines[-1]}" if len(lines) > 1 else str(lines[0])


def subjects(result: RunStatement, limit: int = 10) -> list[str]:
    """Returns the tests or the lines of a result that needs attention, for text that cannot be unfolded."""
    if not result.needs_attention:
        return []
    listed = [test.id for test in result.tests]
    listed += [f"{path}:{', '.join(map(line_range, ranges))}" for path, ranges in result.lines.items()]
    rest = [f"and {len(listed) - limit:,} more"] if listed[limit:] else []
    return [*map(plain, listed[:limit]), *rest]


def _group(
    tone: ResultTone, tests: Sequence[CaseResult], noun: str, singular: str, plural: str
) -> Iterator[RunStatement]:
    if tests:
        yield RunStatement(tone, f"{count(len(tests), noun)} {singular if len(tests) == 1 else plural}", tests)


def _failures(runs: Runs) -> Iterator[RunStatement]:
    old = [test for test in runs.other_failures if test.base and test.base.is_failure]
    unexplained = [test for test in runs.other_failures if not (test.base and test.base.is_failure)]
    cause_unknown = "failed, and it is not known whether the change is the cause"
    for tone, tests, singular, plural in (
        (ResultTone.BAD, runs.broken, "fails with this change, twice", "fail with this change, twice"),
        (ResultTone.NEUTRAL, old, "fails, and did at the base too", "fail, and did at the base too"),
        (ResultTone.DOUBT, unexplained, cause_unknown, cause_unknown),
        (
            ResultTone.DOUBT,
            runs.flaky,
            "is flaky: it failed, and then passed",
            "are flaky: they failed, and then passed",
        ),
    ):
        yield from _group(tone, tests, "test", singular, plural)


def _totals(runs: Runs) -> Iterator[RunStatement]:
    passed = sum(test.head is CaseOutcome.PASSED for test in runs.tests)
    skipped = sum(test.head is CaseOutcome.SKIPPED for test in runs.tests)
    and_skipped = f", and {skipped:,} {_was(skipped)} skipped" if skipped else ""
    if passed:
        is_clean = passed + skipped == len(runs.tests) and not runs.problems
        text = f"{passed:,} of {count(len(runs.tests), 'test')} passed{and_skipped}"
        yield RunStatement(ResultTone.GOOD if is_clean else ResultTone.NEUTRAL, text)
    elif skipped:
        yield RunStatement(ResultTone.DOUBT, f"No test passed{and_skipped}")


def _new_tests(runs: Runs) -> Iterator[RunStatement]:
    passing = runs.new_tests(CaseOutcome.PASSED)
    failing = runs.new_tests(CaseOutcome.FAILED)
    not_run = runs.new_tests(None) + runs.new_tests(CaseOutcome.SKIPPED)
    unloadable = "cannot be loaded or set up on the base's code"
    passes_too = ("does not bite: it passes on the base's code too", "do not bite: they pass on the base's code too")
    for tone, tests, singular, plural in (
        (ResultTone.DOUBT, passing, *passes_too),
        (ResultTone.GOOD, failing, "bites: it fails on the base's code", "bite: they fail on the base's code"),
        (ResultTone.NEUTRAL, runs.new_tests(CaseOutcome.ERROR), unloadable, unloadable),
        (ResultTone.DOUBT, not_run, "has no result on the base's code", "have no result on the base's code"),
    ):
        yield from _group(tone, tests, "new test", singular, plural)


def _coverage(runs: Runs) -> Iterator[RunStatement]:
    if not_run := len(runs.not_run):
        text = f"{count(not_run, 'added line')} {_was(not_run)} not run by these tests"
        yield RunStatement(ResultTone.DOUBT, text, lines=runs.not_run_ranges)
    elif measured := len(runs.measured):
        text = f"Every added line of code ran, in the {count(measured, 'file')} that {_was(measured)} measured"
        yield RunStatement(ResultTone.GOOD, text)


def _check(check: CheckResult, runs: Runs) -> RunStatement:
    if check.head is CaseOutcome.PASSED:
        tone, outcome = ResultTone.GOOD, "passes"
    else:
        tone = ResultTone.BAD if check in runs.newly_failing_checks else ResultTone.NEUTRAL
        at_base = {CaseOutcome.PASSED: ", and passed at the base", CaseOutcome.FAILED: ", and did at the base too"}
        outcome = "fails" + (at_base.get(check.base, "") if check.base else "")
    new_output = ", with new output" if check.new else ""
    return RunStatement(tone, f"`{plain(check.command)}` {outcome}{new_output}", output="\n".join(check.new))


def _was(number: int) -> str:
    return "was" if number == 1 else "were"
