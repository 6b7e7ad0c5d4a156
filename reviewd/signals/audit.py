"""Runs zizmor on both versions of the changed workflows, and raises what only the head has."""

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
"""Checks of our own raise these, and can tell a version bump from a new action."""


class WorkflowVersions(NamedTuple):
    path: str
    old: bytes | None
    new: bytes


class _Flaw(NamedTuple):
    audit: str
    note: str
    text: str
    """Of its line. It identifies the flaw wherever the line has moved."""


def audit(workflows: Sequence[WorkflowVersions]) -> Iterator[Signal]:
    if not workflows:
        return
    inputs = {_name(index, each, "new"): each.new for index, each in enumerate(workflows)}
    inputs |= {_name(index, each, "old"): each.old for index, each in enumerate(workflows) if each.old}
    try:
        flaws, log = _run(inputs)
    except (OSError, ValueError, subprocess.SubprocessError) as error:
        why = _why(error)
        yield from (_not_audited(each, why) for each in workflows)
        return
    for index, each in enumerate(workflows):
        if f"completed {_name(index, each, 'new')}" not in log:
            yield _not_audited(each, "it does not fit the schema")
        known = Counter(flaw for flaw, _ in flaws[_name(index, each, "old")])
        for flaw, line in flaws[_name(index, each, "new")]:
            known[flaw] -= 1
            if known[flaw] < 0:
                yield SignalName.WORKFLOW_AUDIT.at(each.path, line, f"zizmor, {flaw.audit}: {flaw.note}.")


def _not_audited(workflow: WorkflowVersions, why: str) -> Signal:
    return SignalName.NOT_CHECKED.at(workflow.path, None, f"zizmor did not audit this workflow: {why}.")


def _name(index: int, workflow: WorkflowVersions, side: str) -> str:
    """Never a name that the change chose. zizmor tells an action from a workflow by it."""
    path = PurePosixPath(workflow.path)
    return f"{side}{index}/{'workflow' if path.parent.name == 'workflows' else 'action'}.yml"


def _run(inputs: dict[str, bytes]) -> tuple[dict[str, list[tuple[_Flaw, int]]], str]:
    """Each input's flaws with their lines, and the log. zizmor gets no environment, and so no token."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    command = [shutil.which("zizmor", path=folders) or "zizmor", *_FLAGS.split(), *_LEVELS.split()]
    with TemporaryDirectory(prefix="reviewd-") as folder:
        for name, content in inputs.items():
            Path(folder, name).parent.mkdir()
            Path(folder, name).write_bytes(content.removeprefix(BOM_UTF8))
        done = subprocess.run(
            [*command, *inputs], cwd=folder, env={"HOME": folder}, capture_output=True, timeout=DEADLINE, check=False
        )
    if done.returncode != _NOTHING_TO_AUDIT:
        done.check_returncode()
    flaws = defaultdict(list)
    for finding in json.loads(done.stdout or "[]"):
        if finding["ident"] not in _COVERED:
            name, flaw, line = _read(finding, inputs)
            flaws[name].append((flaw, line))
    return flaws, done.stderr.decode(errors="replace")


def _read(finding: Any, inputs: dict[str, bytes]) -> tuple[str, _Flaw, int]:
    place = next(place for place in finding["locations"] if place["symbolic"]["kind"] == "Primary")
    name = place["symbolic"]["key"]["Local"]["verbatim_path"]
    row = place["concrete"]["location"]["start_point"]["row"]
    text = inputs[name].split(b"\n")[row].decode(errors="replace")
    note = f"{finding['desc']} ({place['symbolic']['annotation']})"
    # The version of an action is not part of its flaw.
    return name, _Flaw(finding["ident"], note, text.partition("@")[0].strip()), row + 1


def _why(error: Exception) -> str:
    if isinstance(error, subprocess.TimeoutExpired):
        return f"it gave no answer within {DEADLINE} s"
    if isinstance(error, subprocess.CalledProcessError):
        return f"it exited with {error.returncode}"
    return f"it could not be run ({error.strerror})" if isinstance(error, OSError) else "its answer was not JSON"
