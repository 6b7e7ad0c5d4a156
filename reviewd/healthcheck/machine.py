"""Checks the settings, git and the disk."""

import re
import shutil
import tempfile
from collections.abc import Iterator

from reviewd import config
from reviewd.errors import Cause, Failure
from reviewd.git.command import OLDEST_VERSION, Git
from reviewd.healthcheck.evidence import HealthEvidence
from reviewd.records.health import HealthCheck, HealthStatus
from reviewd.records.outcome import Fault, Stage

GIT_SECONDS = 5
LOW_BYTES = 500_000_000
FULL_BYTES = 50_000_000


def settings(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    path = evidence.home.settings
    fault = evidence.summary(Stage.SETTINGS).streak.fault if evidence.daemon_running else None
    try:
        config.load(path)
        evidence.home.saved_keys()
    except (Failure, OSError) as error:
        fault = fault or Fault.of(error)
    detail = f"{path} is valid." if path.exists() else "There is no settings file, so the defaults hold."
    yield HealthCheck.of("settings", fault) if fault else HealthCheck(name="settings", detail=detail)


def git(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    output = Git(evidence.home.data).run("version", deadline=GIT_SECONDS).decode(errors="replace")
    version = tuple(map(int, re.findall(r"\d+", output)[:2]))
    if version < OLDEST_VERSION:
        detail = f"git {_dotted(version)} is too old."
        fix = f"Install git {_dotted(OLDEST_VERSION)} or later."
        yield HealthCheck(name="git", status=HealthStatus.FAILING, detail=detail, fix=fix, cause=Cause.GIT)
    else:
        yield HealthCheck(name="git", detail=f"Version {_dotted(version)}.")


def disk(evidence: HealthEvidence) -> Iterator[HealthCheck]:
    """Checks the free space directly, as a full disk cannot store an outcome, and writes a file to detect a quota."""
    folder = evidence.home.data
    free = shutil.disk_usage(folder).free
    check = HealthCheck(name="disk", detail=f"{free / 1e9:,.2f} GB is free for {folder}.")
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"reviewd")
    except OSError as error:
        yield HealthCheck.of("disk", Fault.of(error), f"Nothing can be written to {folder}.")
        return
    if free < LOW_BYTES:
        fix = f"Free some disk space. {evidence.home.cache} is safe to delete."
        check = check.but(
            status=HealthStatus.FAILING if free < FULL_BYTES else HealthStatus.DEGRADED, fix=fix, cause=Cause.DISK_FULL
        )
    yield check


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
