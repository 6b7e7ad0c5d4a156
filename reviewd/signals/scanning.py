"""Runs all machine checks on a change."""

from collections import defaultdict
from collections.abc import Iterator

from reviewd.config.checks import CheckSettings
from reviewd.git.workspace import Workspace
from reviewd.records.change import Change
from reviewd.records.finding import Signal
from reviewd.signals import history, paths, pipelines, secrets, waiving, wording
from reviewd.signals.secrets import redact
from reviewd.signals.skipping import skipped

MAX_MESSAGE = 500
MAX_ALIKE = 10
"""The most signals shown for one check in one file. The rest are counted."""


def scan(workspace: Workspace, change: Change, checks: CheckSettings) -> list[Signal]:
    """Returns the signals for what the change introduces, secrets first."""
    skipped_files = skipped(workspace, checks)
    signals = [
        *secrets.in_description(change),
        *secrets.in_files(workspace),
        # Without a target, the commits would be the whole history of the repository.
        *(history.removed_secrets(workspace) if change.target else ()),
        *wording.in_description(change),
        *wording.in_files(workspace.files, skipped_files),
        *pipelines.changes(workspace),
        *paths.unreadable(workspace.files, checks),
        *paths.risky(workspace, checks, skipped_files),
        *waiving.added(workspace),
    ]
    # Some messages quote raw files, so they are masked first and only then cut.
    return [signal.but(message=_truncate(redact("", signal.message))) for signal in _limit_repeats(signals)]


def _limit_repeats(signals: list[Signal]) -> Iterator[Signal]:
    """Keeps `MAX_ALIKE` signals of each check in each file, and replaces the rest with a count."""
    groups = defaultdict(list)
    for signal in signals:
        groups[signal.check, signal.path].append(signal)
    for alike in groups.values():
        yield from alike[:MAX_ALIKE]
        if rest := alike[MAX_ALIKE:]:
            yield rest[0].but(message=f"And {len(rest):,} more of this kind, from here on.")


def _truncate(message: str) -> str:
    return message if len(message) <= MAX_MESSAGE else f"{message[:MAX_MESSAGE]}…"
