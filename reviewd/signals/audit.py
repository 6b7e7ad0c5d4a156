"""Runs zizmor on both versions of the changed workflows, and reports the flaws that only the head has."""

import json
import os
import shutil
import subprocess
import sysconfig
from codecs import BOM_UTF8
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from reviewd.records.finding import Signal
from reviewd.signals.names import SignalName

DEADLINE = 60

_FLAGS = "--offline --no-config --no-ignores --no-exit-codes --no-progress --color=never --format=json-v1"
_LEVELS = "--min-severity=high --min-confidence=medium"
_NOTHING_TO_AUDIT = 3
_COVERED = {"unpinned-uses", "excessive-permissions"}
"""reviewd's own checks report these, and can tell a version bump from a new action."""


class WorkflowVersions(NamedTuple):
    """A workflow file's content at the base (None if it is new) and at the head."""

    path: str
    old: bytes | None
    new: bytes


class _Flaw(NamedTuple):
    audit: str
    note: str
    text: str
    """The text of the flaw's line, which identifies the flaw even if the line has moved."""


def audit(workflows: Sequence[WorkflowVersions]) -> Iterator[Signal]:
    """Yields a signal for each new flaw, and for each workflow that zizmor could not audit."""
    if not workflows:
        return
    inputs = {_input_name(index, workflow, "new"): workflow.new for index, workflow in enumerate(workflows)}
    inputs |= {
        _input_name(index, workflow, "old"): workflow.old for index, workflow in enumerate(workflows) if workflow.old
    }
    try:
        flaws, log = _run_zizmor(inputs)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        reason = _failure_reason(error)
        yield from (_not_audited(workflow, reason) for workflow in workflows)
        return
    for index, workflow in enumerate(workflows):
        if f"completed {_input_name(index, workflow, 'new')}" not in log:
            yield _not_audited(workflow, "it does not fit the schema")
        old_flaws = Counter(flaw for flaw, _ in flaws[_input_name(index, workflow, "old")])
        for flaw, line in flaws[_input_name(index, workflow, "new")]:
            old_flaws[flaw] -= 1
            if old_flaws[flaw] < 0:
                yield SignalName.WORKFLOW_AUDIT.at(workflow.path, line, f"zizmor, {flaw.audit}: {flaw.note}.")


def _not_audited(workflow: WorkflowVersions, reason: str) -> Signal:
    return SignalName.NOT_CHECKED.at(workflow.path, None, f"zizmor did not audit this workflow: {reason}.")


def _input_name(index: int, workflow: WorkflowVersions, side: str) -> str:
    """Returns the file name to give zizmor, which tells an action from a workflow by it.

    The author's own file name is never used.
    """
    path = PurePosixPath(workflow.path)
    return f"{side}{index}/{'workflow' if path.parent.name == 'workflows' else 'action'}.yml"


def _run_zizmor(inputs: dict[str, bytes]) -> tuple[dict[str, list[tuple[_Flaw, int]]], str]:
    """Returns each input's flaws with their lines, and zizmor's log. It runs with no environment, and so no token."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    command = [shutil.which("zizmor", path=folders) or "zizmor", *_FLAGS.split(), *_LEVELS.split()]
    with TemporaryDirectory(prefix="reviewd-") as folder:
        for name, content in inputs.items():
            Path(folder, name).parent.mkdir()
            Path(folder, name).write_bytes(content.removeprefix(BOM_UTF8))
        process = subprocess.run(
            [*command, *inputs], cwd=folder, env={"HOME": folder}, capture_output=True, timeout=DEADLINE, check=False
        )
    if process.returncode != _NOTHING_TO_AUDIT:
        process.check_returncode()
    flaws = defaultdict(list)
    for finding in json.loads(process.stdout or "[]"):
        if finding["ident"] not in _COVERED:
            name, flaw, line = _parse_finding(finding, inputs)
            flaws[name].append((flaw, line))
    return flaws, process.stderr.decode(errors="replace")


def _parse_finding(finding: Any, inputs: dict[str, bytes]) -> tuple[str, _Flaw, int]:
    place = next(place for place in finding["locations"] if place["symbolic"]["kind"] == "Primary")
    name = place["symbolic"]["key"]["Local"]["verbatim_path"]
    row = place["concrete"]["location"]["start_point"]["row"]
    text = inputs[name].split(b"\n")[row].decode(errors="replace")
    note = f"{finding['desc']} ({place['symbolic']['annotation']})"
    # The version of an action is not part of its flaw.
    return name, _Flaw(finding["ident"], note, text.partition("@")[0].strip()), row + 1


def _failure_reason(error: Exception) -> str:
    if isinstance(error, subprocess.TimeoutExpired):
        return f"it gave no answer within {DEADLINE} s"
    if isinstance(error, subprocess.CalledProcessError):
        return f"it exited with {error.returncode}"
    if isinstance(error, OSError):
        return f"it could not be run ({error.strerror})"
    return "its answer was not JSON"
