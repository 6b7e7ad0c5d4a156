"""Computes summaries in a process of low priority, so that a review need not wait for the CPU or the GIL."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from tempfile import TemporaryFile

from reviewd.atlas.building import system_at_tip
from reviewd.atlas.drift import ImportGraph
from reviewd.atlas.history import BranchHistory, LandedCommit
from reviewd.atlas.summaries import Summaries, code_version
from reviewd.errors import Failure
from reviewd.git.tree import Tree
from reviewd.home import Home
from reviewd.records.base import Record
from reviewd.records.change import Repo

SMALL_JOB = 1000
"""Up to this many files times commits, starting a process would take longer than the work."""
_NICENESS = 10
_POLL_SECONDS = 0.2


class SummaryJob(Record):
    home: Home
    repo: Repo
    commits: list[LandedCommit]
    code_version: int = 0
    """That of the process that asks. It would never find the summaries of another version."""


def fill(history: BranchHistory, commits: Sequence[LandedCommit], should_stop: Callable[[], bool]) -> bool:
    """Computes the tip's imports, and then what the commits lack, from the newest back. Returns whether it finished."""
    tip = history.state.tip
    if not tip:
        return True
    cached = Summaries(history)
    tip_imports = cached.tip_imports() or cached.compute_tip_imports(tip)
    # A component that is long gone needs no place on the map until the person opens that period.
    system = system_at_tip(history, Tree(history.mirror, tip), commits, store_places=False)
    graph = ImportGraph(system, tip_imports.by_path)
    for commit in commits:
        summary = cached.of(commit)
        if summary is None and should_stop():
            return False
        summary = summary or cached.compute(commit)
        change = graph.undo(commit, summary.import_edits)
        if change.marks and not cached.dependencies(change, system.components):
            if should_stop():
                return False
            cached.compute_dependencies(change, system.components)
    return True


def fill_in_background(history: BranchHistory, commits: Sequence[LandedCommit], stopping: threading.Event) -> None:
    """Returns when the commits have summaries, or when `stopping` is set."""
    if not history.state.tip or _is_filled(history, commits):
        return
    files = len(Tree(history.mirror, history.state.tip).entries)
    # After a regrouping no summary is missing, but any commit may have to be read again.
    unread = Summaries(history).missing(commits) or commits
    if files * (len(unread) + 1) <= SMALL_JOB:
        fill(history, commits, stopping.is_set)
        return

    job = SummaryJob(home=history.home, repo=history.repo, commits=list(commits), code_version=code_version())
    _run_process(job, stopping)


def _is_filled(history: BranchHistory, commits: Sequence[LandedCommit]) -> bool:
    return Summaries(history).tip_imports() is not None and fill(history, commits, should_stop=lambda: True)


def _run_process(job: SummaryJob, stopping: threading.Event) -> None:
    # -P keeps the working directory, which may be a repository under review, off the module path.
    command = [sys.executable, "-P", "-m", __name__]
    with TemporaryFile() as job_file, TemporaryFile() as errors:
        job_file.write(job.model_dump_json().encode())
        job_file.seek(0)
        with subprocess.Popen(command, stdin=job_file, stderr=errors) as process:
            while process.poll() is None:
                if stopping.wait(_POLL_SECONDS):
                    process.kill()
                    return
        if process.returncode:
            errors.seek(0)
            last_line = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise Failure(f"The commits of {job.repo.title} could not be read. {last_line}".strip())


def _main() -> None:
    os.nice(max(_NICENESS - os.nice(0), 0))
    gc.set_threshold(200_000)  # Parsing creates many objects, which the collector would scan again and again.
    parent = os.getppid()
    job = SummaryJob.model_validate_json(sys.stdin.buffer.read())
    if job.code_version != code_version():
        sys.exit("reviewd was upgraded while it was running. Restart it.")
    fill(BranchHistory(job.home, job.repo), job.commits, should_stop=lambda: os.getppid() != parent)


if __name__ == "__main__":
    _main()
