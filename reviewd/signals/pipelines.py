"""Finds the changed CI files. Workflows are parsed; the pipelines of other systems are read line by line."""

import re
from collections import Counter
from collections.abc import Iterator

from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileDiff
from reviewd.records.finding import Signal
from reviewd.signals.names import SignalName

_WORKFLOW = re.compile(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|(?:.*/)?action\.ya?ml", re.IGNORECASE)
_PIPELINE = re.compile(r"(?:.*\.gitlab-ci|\.gitlab/ci/.*|\.?azure-pipelines.*|\.circleci/.*|\.buildkite/.*)\.ya?ml")
_IGNORES_FAILURE = re.compile(
    r"^[ -]*+(?:allow_failure|continueOnError|soft_fail):(?! *false)|^[^#]*\|\| *(?:true|exit 0)\b"
)


def changes(workspace: Workspace) -> Iterator[Signal]:
    """Yields the signals for all changed CI files."""
    for file in workspace.files:
        if _PIPELINE.fullmatch(file.path):
            yield from _ignored_failures(file)
    workflow_paths = {
        path for file in workspace.files for path in (file.path, file.old_path) if path and _WORKFLOW.fullmatch(path)
    }
    if workflow_paths:
        # Most changes touch no workflow, and need not wait for a YAML parser to load.
        from reviewd.signals import workflow_changes

        yield from workflow_changes.compare(workspace, workflow_paths)


def _ignored_failures(file: FileDiff) -> Iterator[Signal]:
    """Yields a signal for each added line that lets a pipeline pass when a step fails."""
    removed = Counter(line.text.strip() for line in file.lines() if line.mark == "-")
    for line in file.lines():
        if line.mark == "+" and _IGNORES_FAILURE.search(line.text):
            text = line.text.strip()
            removed[text] -= 1
            if removed[text] < 0:
                yield SignalName.ALLOWED_TO_FAIL.at(file.path, line.new, f"`{text}` can hide a failure.")
