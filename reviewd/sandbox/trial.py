"""Runs the configured commands on the default branch, so that the person can see whether they work."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reviewd.changemap.paths import is_product
from reviewd.errors import Failure
from reviewd.git.tree import Tree
from reviewd.sandbox import dependencies
from reviewd.sandbox.runners.registry import runner_for
from reviewd.sandbox.runners.runner import Selection
from reviewd.sandbox.sandbox import Sandbox, TimeAllowance
from reviewd.sandbox.suite import Suite

SECONDS = 3600
"""The person is waiting and can interrupt it. A first install, or all of the tests, may take long."""
MEASURED_FILES = 20


class TrialStep(NamedTuple):
    name: str
    worked: bool
    detail: str
    output: str = ""


def try_commands(sandbox: Sandbox, default_branch: Tree) -> Iterator[TrialStep]:
    """Yields the result of each command as it ends. What `prepare` installs is kept for the reviews."""
    settings = sandbox.settings
    allowance = TimeAllowance(SECONDS, SECONDS)
    runner = runner_for(settings.test, default_branch, str(sandbox.copy)) if settings.test else None
    try:
        dependencies.install(sandbox, default_branch, runner.warm_up if runner else "", allowance)
    except Failure as failure:
        yield TrialStep(settings.prepare or "prepare", False, failure.message)
        return
    if settings.prepare:
        yield TrialStep(settings.prepare, True, "installed, and kept until the manifests change")
    if runner:
        yield _try_tests(Suite(sandbox, runner, allowance), default_branch)
    for command in settings.checks:
        result = sandbox.run(default_branch, command, allowance)
        yield TrialStep(command, result.code == 0, result.ending, result.tail() if result.code != 0 else "")


def _try_tests(suite: Suite, tree: Tree) -> TrialStep:
    line = suite.runner.line
    sources = [path for path in tree.entries if path.endswith(suite.runner.suffixes) and is_product(path)]
    run = suite.run(tree, Selection(measure=sources[:MEASURED_FILES]))
    if run.loaded_elsewhere:
        return TrialStep(line, False, f"loaded an installed copy of {run.loaded_elsewhere[0]}, and not the commit's")
    if not run.cases:
        return TrialStep(line, False, f"{run.result.ending}, and reported no test", run.result.tail())
    counts = Counter(case.outcome for case in run.cases.values())
    detail = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    if not run.lines:
        detail += "; no coverage report, so lines that no test runs cannot be marked"
    failures = [str(test) for test, case in run.cases.items() if case.outcome.is_failure]
    return TrialStep(line, not failures, detail, "\n".join(failures[:20]))
