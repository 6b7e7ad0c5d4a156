"""Finds out, with no model, which tests fail, which new tests fail without the change, and which lines no test ran."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

from reviewd.changemap.paths import is_test
from reviewd.errors import Failure
from reviewd.git.workspace import Workspace
from reviewd.records.changemap import ChangeMap, Mark, Node, NodeKind
from reviewd.records.diff import FileStatus, Side
from reviewd.records.runs import CaseOutcome, CaseResult, CheckResult, NotRunLine, RunProblem, Runs
from reviewd.sandbox import archives, choosing
from reviewd.sandbox.archives import ArchivedFile
from reviewd.sandbox.checks import compare_check
from reviewd.sandbox.functions import FunctionBodies
from reviewd.sandbox.runners.runner import CaseId, Selection
from reviewd.sandbox.sandbox import OutOfTime, RunResult, Sandbox, TimeAllowance, masked
from reviewd.sandbox.suite import Suite, SuiteRun

MAX_SINGLE_RUNS = 20
MAX_STORED_TESTS = 5000
MAX_STORED_OUTPUTS = 20

_HAS_NO_CODE = re.compile(r"[\s()[\]{};,]*(//.*|/\*.*|\*( .*|/)?|#.*)?")


class SuiteComparison:
    """Runs a change's tests at both commits. Whatever it has found stays if it is interrupted."""

    def __init__(self, suite: Suite, workspace: Workspace, graph: ChangeMap) -> None:
        self.suite = suite
        self.workspace = workspace
        self.graph = graph
        self.results: dict[CaseId, CaseResult] = {}
        self.problems: list[RunProblem] = []
        self._reported_lines: dict[str, dict[int, bool]] = {}
        self._has_added_code = False

    def run_head(self) -> None:
        runner = self.suite.runner
        sources = choosing.changed_sources(self.workspace, runner)
        if not (sources or self._chosen):
            return
        if len(self._chosen) > choosing.MAX_FILES:
            self._note(f"Of {len(self._chosen)} test files that reach it, the first {choosing.MAX_FILES} were run.")
        head = self.suite.run(self.workspace.tree(), replace(self._selection, measure=sources))
        if head.loaded_elsewhere:
            path = masked(head.loaded_elsewhere[0])[:200]
            self._note(
                f"The tests loaded an installed copy of `{path}`, and not the change's, so their results are left out. "
                "Install the project with `prepare`, or start the `test` line with `PYTHONPATH=` and its folder."
            )
            return
        has_failure = any(case.outcome.is_failure for case in head.cases.values())
        if not head.cases or (head.result.code and not has_failure):
            reported = "No test that it reported failed" if head.cases else "It reported no test"
            self._note(f"At the head, the test command {head.result.ending}. {reported}.", head.result)
        outputs = 0
        for test, case in head.cases.items():
            outputs += case.outcome.is_failure
            output = RunResult(0, case.message).tail(1200) if case.message and outputs <= MAX_STORED_OUTPUTS else ""
            path = test.path if test.path in self.workspace.tree().entries else ""
            self.results[test] = CaseResult(id=str(test), path=path, head=case.outcome, output=output)
        self._reported_lines = head.lines if head.cases else {}
        self._has_added_code = any(map(self._added_lines, sources))

    @property
    def lines(self) -> dict[str, dict[int, bool]]:
        """Whether each line was executed. Empty if the change keeps a test file from loading, which might run any."""
        unloaded = [result for test, result in self.results.items() if not test.name and result.head.is_failure]
        return {} if any(result.base is not CaseOutcome.ERROR for result in unloaded) else self._reported_lines

    def run_failures_again(self) -> None:
        """Repeats the same command, because a failure may depend on the tests before it."""
        failed = [test for test, result in self.results.items() if result.head.is_failure]
        if not failed:
            return
        again = self.suite.run(self.workspace.tree(), self._selection)
        for test in failed:
            outcome = again.outcome_of(test)
            if outcome is CaseOutcome.PASSED:
                self.results[test] = self.results[test].but(head=outcome, flaky=True)
            elif outcome and outcome.is_failure:
                self.results[test] = self.results[test].but(confirmed=True)

    def run_base(self) -> None:
        """Runs the base's own version of the same tests, which also shows which of the head's are new."""
        if not self.results:
            return
        runner = self.suite.runner
        tree = self.workspace.tree(Side.OLD)
        old_paths = {file.path: file.path_on(Side.OLD) for file in self.workspace.files}
        deleted = [file.path for file in self.workspace.files if file.status is FileStatus.DELETED]
        paths = [old_paths.get(path, path) for path in self._selection.paths]
        paths += [path for path in deleted if paths and is_test(path) and runner.is_test_file(path)]
        paths = [path for path in paths if path in tree.entries]
        base = SuiteRun(RunResult(0, ""))
        if paths or not (self._selection.paths and runner.can_select):
            base = self.suite.run(tree, Selection(paths))
        if not base.cases and base.result.code not in (0, runner.nothing_to_run):
            self._note(f"At the base, the test command {base.result.ending}, so nothing is compared.", base.result)
            return
        edited = {runner.unit_of(file.path) for file in self.workspace.files if is_test(file.path)}
        moved = {test.name: case.outcome for test, case in base.cases.items() if test not in self.results}
        for test, result in self.results.items():
            outcome = base.outcome_of(test) or moved.get(test.name)
            is_new = outcome is None and (test.path in edited or (bool(edited) and not runner.can_select))
            self.results[test] = result.but(base=outcome, new=is_new)
        outcomes = {outcome for result in self.results.values() for outcome in (result.head, result.base)}
        if base.cases and CaseOutcome.PASSED not in outcomes:
            self._note("No test passes at either commit. Try the `test` line with `reviewd sandbox check`.")
            self.results = {test: result.but(confirmed=False) for test, result in self.results.items()}

    def run_new_tests_on_base(self) -> None:
        """A test that fails can leave state behind that fails others, so a failure counts only from a run by itself."""
        new = [test for test, result in self.results.items() if result.new and result.head is not CaseOutcome.SKIPPED]
        if not new:
            return
        tree = self.workspace.tree(Side.OLD)
        can_select = self.suite.runner.can_select
        if len(new) > MAX_SINGLE_RUNS or not can_select:
            units = {test.path for test in new}
            paths = [path for path in self._selection.paths if self.suite.runner.unit_of(path) in units]
            together = self.suite.run(tree, Selection(paths if can_select else self._selection.paths), self._head_tests)
            for test in new:
                outcome = together.outcome_of(test)
                if outcome is CaseOutcome.PASSED or not can_select or test not in together.cases:
                    self.results[test] = self.results[test].but(base=outcome)
        unloadable = set()
        runs = 0
        for test in (test for test in new if can_select and not self.results[test].base):
            if test.path in unloadable:
                self.results[test] = self.results[test].but(base=CaseOutcome.ERROR)
            elif runs < MAX_SINGLE_RUNS:
                runs += 1
                selection = Selection(only=test) if test.name else Selection([test.path])
                alone = self.suite.run(tree, selection, self._head_tests)
                self.results[test] = self.results[test].but(base=alone.outcome_of(test))
                if CaseId(test.path, "") in alone.cases and test not in alone.cases:
                    unloadable.add(test.path)

    def add_to(self, runs: Runs) -> Runs:
        def is_ordinary(result: CaseResult) -> bool:
            return not (result.new or result.flaky or result.head.is_failure)

        if self.results and self._has_added_code and not self.lines:
            self._note("Which lines ran is not known: a test file failed to load, or there was no coverage report.")
        results = sorted(self.results.values(), key=is_ordinary)
        if len(results) > MAX_STORED_TESTS:
            self._note(f"{len(results):,} tests were run, and the record lists {MAX_STORED_TESTS:,} of them.")
        stored = results[:MAX_STORED_TESTS]
        # Ids are masked in one call, which is much quicker than one for each.
        ids = masked("\n".join(" ".join(result.id.splitlines())[:300] for result in stored)).split("\n")
        not_run = [
            NotRunLine(path=path, line=line)
            for path, was_run in sorted(self.lines.items())
            for line in self._added_lines(path)
            if was_run.get(line) is False
        ]
        return runs.but(
            tests=[result.but(id=id) for result, id in zip(stored, ids, strict=False)],
            not_run=not_run,
            measured=sorted(self.lines),
            problems=self.problems + runs.problems,
        )

    def measured_map(self) -> ChangeMap:
        """Returns the map with what was measured in place of its guess at which functions are tested."""
        lines = self.lines
        return self.graph.but(nodes=[self._measured(node, lines.get(node.path)) for node in self.graph.nodes])

    def _measured(self, node: Node, was_run: dict[int, bool] | None) -> Node:
        if node.kind is not NodeKind.FUNCTION or node.change not in (Mark.ADDED, Mark.CHANGED) or node.repo:
            return node
        if not was_run:
            return node
        body = [was_run[line] for line in self._bodies.within(node.path, node.line, node.end_line) if line in was_run]
        return node.but(tested=any(body), is_measured=True) if body else node

    @cached_property
    def _bodies(self) -> FunctionBodies:
        return FunctionBodies(self.workspace.tree())

    @cached_property
    def _chosen(self) -> list[str]:
        return choosing.chosen_tests(self.workspace, self.graph, self.suite.runner)

    @cached_property
    def _selection(self) -> Selection:
        """Where no test is known to reach the change, all are run."""
        return Selection(sorted(self._chosen[: choosing.MAX_FILES]))

    @cached_property
    def _head_tests(self) -> dict[str, ArchivedFile]:
        """The change's tests, with their helpers and fixtures."""
        tree = self.workspace.tree()
        paths = [file.path for file in self.workspace.files if is_test(file.path) and file.path in tree.entries]
        batches = archives.files_of(
            tree, {path: tree.entries[path] for path in paths}, self.suite.sandbox.settings.disk
        )
        return {path: file for batch in batches for path, file in batch.items()}

    def _added_lines(self, path: str) -> list[int]:
        """Some tools report on every line of a block, so comments and lone brackets are left out here."""
        file = self.workspace.file(path)
        added = [line for line in file.lines() if line.mark == "+"] if file else []
        return [line.new for line in added if line.new and not _HAS_NO_CODE.fullmatch(line.text)]

    def _note(self, message: str, result: RunResult | None = None) -> None:
        self.problems.append(RunProblem(message=message, output=result.tail() if result else ""))


def gather(
    sandbox: Sandbox, suite: Suite | None, workspace: Workspace, graph: ChangeMap, allowance: TimeAllowance
) -> tuple[Runs, ChangeMap]:
    """Runs the tests and the checks, the most telling first. Returns their results, and the corrected map."""
    checks: list[CheckResult] = []
    problems: list[RunProblem] = []

    def check(command: str) -> None:
        checks.append(compare_check(sandbox, command, workspace, allowance, problems))

    steps: list[tuple[str, Callable[[], None]]] = [
        (f"run `{command}`", partial(check, command)) for command in sandbox.settings.checks
    ]
    comparison = SuiteComparison(suite, workspace, graph) if suite else None
    if comparison:
        steps = [
            ("run the tests", comparison.run_head),
            ("run the failures again", comparison.run_failures_again),
            ("run the tests at the base", comparison.run_base),
            *steps,
            ("run every new test against the base's code", comparison.run_new_tests_on_base),
        ]
    for purpose, step in steps:
        try:
            step()
        except OutOfTime as failure:
            problems.append(RunProblem(message=f"There was no time to {purpose}. {failure.fix}"))
        except (Failure, OSError) as error:
            problems.append(RunProblem(message=f"It was not possible to {purpose}. {error}"))
    runs = Runs(checks=checks, problems=problems)
    return (comparison.add_to(runs), comparison.measured_map()) if comparison else (runs, graph)
