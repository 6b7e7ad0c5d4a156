"""Tells from the `test` line which runner it starts."""

import json
import re

from reviewd.git.tree import Tree
from reviewd.sandbox.runners.go import GoRunner
from reviewd.sandbox.runners.javascript import JestRunner, VitestRunner
from reviewd.sandbox.runners.pytest import PytestRunner
from reviewd.sandbox.runners.runner import SuiteRunner

RUNNERS: dict[str, type[SuiteRunner]] = {
    r"pytest": PytestRunner,
    r"vitest(\.mjs)?": VitestRunner,
    r"jest(\.js)?": JestRunner,
    r"go test": GoRunner,
}
_PACKAGE_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn|bun(?= run)) (?:run )?([\w:.-]+)")


def runner_for(line: str, tree: Tree, copy: str) -> SuiteRunner:
    """Flags are added at the end of the line, so only its last command counts."""
    command = _last_command(line)
    if script := _PACKAGE_SCRIPT.search(command):
        command += f" {_last_command(package_scripts(tree).get(script[1], ''))}"
    # A line that writes the reports itself is left as it is.
    if "REVIEWD_REPORTS" not in line:
        for pattern, runner in RUNNERS.items():
            if re.search(rf"(^|[\s/]){pattern}(\s|$)", command):
                return runner(line, tree, copy)
    return SuiteRunner(line, tree, copy)


def package_scripts(tree: Tree) -> dict[str, str]:
    try:
        scripts = json.loads(tree.read(["package.json"])["package.json"])["scripts"]
        return {name: str(command) for name, command in scripts.items()}
    except (LookupError, ValueError, TypeError, AttributeError):
        return {}


def _last_command(line: str) -> str:
    return re.split(r"&&|\|\||[;|\n]", line)[-1]
