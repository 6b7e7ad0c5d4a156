"""Runs a repository's tests in the sandbox, and gives their results by the repository's own paths."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reviewd.git.tree import Tree
from reviewd.records.runs import CaseOutcome
from reviewd.sandbox import reports
from reviewd.sandbox.archives import ArchivedFile
from reviewd.sandbox.reports import ReportedCase
from reviewd.sandbox.runners.runner import CaseId, Selection, SuiteRunner
from reviewd.sandbox.sandbox import COPY, RunResult, Sandbox, TimeAllowance

_ELSEWHERE, _UNKNOWN = "elsewhere:", "unknown:"
"""How the Python tracer marks a module that was loaded from outside the copy, and a file that it lost track of."""


@dataclass(frozen=True)
class SuiteRun:
    """One run of some tests."""

    result: RunResult
    cases: dict[CaseId, ReportedCase] = field(default_factory=dict)
    lines: dict[str, dict[int, bool]] = field(default_factory=dict)
    """For each measured file, whether each line that has code was executed."""
    loaded_elsewhere: list[str] = field(default_factory=list)
    """The measured files in whose place the tests loaded an installed copy."""

    def outcome_of(self, test: CaseId) -> CaseOutcome | None:
        """A test whose file failed to load counts as an error. None means that the run says nothing about it."""
        case = self.cases.get(test) or self.cases.get(CaseId(test.path, ""))
        if case:
            return case.outcome
        has_loaded = not test.name and any(other.path == test.path for other in self.cases)
        return CaseOutcome.PASSED if has_loaded else None


@dataclass(frozen=True)
class Suite:
    """The tests of one repository, and the time that they may take."""

    sandbox: Sandbox
    runner: SuiteRunner
    allowance: TimeAllowance

    def run(self, tree: Tree, selection: Selection, added: Mapping[str, ArchivedFile] | None = None) -> SuiteRun:
        """Runs tests in a copy of `tree`, to which the files in `added` are written first."""
        added = added or {}
        files = {f"{COPY}/{path}": file for path, file in added.items()} | self.runner.files(selection)
        result = self.sandbox.run(tree, self.runner.command(selection), self.allowance, files)
        parsed = reports.parse(result.reports)
        if selection.measure and self.runner.can_select and not parsed.cases and not result.stopped:
            # Vitest refuses to start if it is asked for coverage and has no package for it.
            unmeasured = self.run(tree, replace(selection, measure=()), added)
            if unmeasured.cases:
                return unmeasured

        known_paths = [*added, *selection.paths]
        cases: dict[CaseId, ReportedCase] = {}
        for case in parsed.cases:
            test = self.runner.case_id(case.group, case.name, known_paths)
            # Where two tests have one name, a failure of either counts.
            if test not in cases or _weight(case.outcome) > _weight(cases[test].outcome):
                cases[test] = case
        elsewhere, unknown = (self._marked(parsed, mark) for mark in (_ELSEWHERE, _UNKNOWN))
        by_path = {self.runner.source_path(name): lines for name, lines in parsed.lines.items()}
        measured = {path: _lines_of(path, by_path) for path in selection.measure if path not in elsewhere + unknown}
        return SuiteRun(result, cases, {path: lines for path, lines in measured.items() if lines}, elsewhere)

    def _marked(self, parsed: reports.ParsedReports, mark: str) -> list[str]:
        return [self.runner.source_path(name.removeprefix(mark)) for name in parsed.lines if name.startswith(mark)]


def _weight(outcome: CaseOutcome) -> tuple[bool, bool]:
    return outcome.is_failure, outcome is CaseOutcome.PASSED


def _lines_of(path: str, by_path: Mapping[str, dict[int, bool]]) -> dict[int, bool] | None:
    """Cobertura names a file from its source folder, so a unique ending of the path will do."""
    if path in by_path:
        return by_path[path]
    endings = [lines for name, lines in by_path.items() if path.endswith(f"/{name}")]
    return endings[0] if len(endings) == 1 else None
