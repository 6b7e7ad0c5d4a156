"""Runs the operator's cycle for each repository that has opted in, and records the outcome.

Models only propose text; code does all the writing. To read it, start at `cycle.run`.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.config.merging import OperatorSettings
from reviewd.config.sources import Source
from reviewd.errors import Cause, Failure, Misuse
from reviewd.forges.tokens import named_token
from reviewd.forges.writers import controls
from reviewd.git.mirror import Mirror
from reviewd.home import Home
from reviewd.merging import cycle
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction, OperatorJournal
from reviewd.merging.target_branch import TargetBranch
from reviewd.outcomes import Outcomes
from reviewd.records.outcome import Fault, Outcome, Stage
from reviewd.storage import locked

RESUME = "Look into it, then run `reviewd operate resume`."


def operated_repositories(settings: Settings) -> list[tuple[OperatorSettings, Source]]:
    """Returns the policy and source of each `[[operate]]` entry. Raises `Misuse` if there is none, or a duplicate."""
    if not settings.operate:
        fix = 'To switch it on, add [[operate]] with repo = "OWNER/REPO" to config.toml.'
        raise Misuse("No repository has opted in to the operator.", fix=fix)
    pairs = [(policy, policy.source(settings.sources)) for policy in settings.operate]
    counts = Counter((source.host, source.repos[0].casefold()) for _, source in pairs)
    for (_, repo), count in counts.items():
        if count > 1:
            raise Misuse(f"[[operate]] names {repo} more than once.")
    return pairs


def require_token(source: Source) -> None:
    """Raises unless the source has a write token."""
    if not source.write_token_env:
        fix = "Add one, or try the operator with --dry-run."
        raise Misuse(f"The source of {source.repos[0]} has no write_token_env.", fix=fix)
    named_token(source.write_token_env)


@contextmanager
def single_instance(home: Home) -> Iterator[None]:
    """Holds the lock that allows one operator for each home. It is released if the process dies."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(home.operator, wait=False))
        except BlockingIOError:
            raise Failure("An operator is already running.", fix="Stop it first, or use --dry-run.") from None
        yield


def resume(journal: OperatorJournal, clock: Clock = now) -> list[JournalEntry]:
    """Ends the pauses, and returns them."""
    if pauses := journal.pauses:
        journal.write(
            JournalEntry(at=clock(), act=OperatorAction.RESUME, about=pauses[-1].about, summary="you resumed merging")
        )
    return pauses


@dataclass
class Operator:
    """Runs cycles when they are due, and remembers the faults of each repository's last one."""

    home: Home
    obstacle: Callable[[Settings], str | None]
    """Returns the health problem that forbids unattended action, if there is one."""
    say: Callable[[str], None]
    clock: Clock = now
    dry: bool = False
    _last_cycles: dict[OperatorSettings, tuple[datetime, list[Fault]]] = field(default_factory=dict)
    _waiting: dict[str, str] = field(default_factory=dict)

    def is_due(self, policy: OperatorSettings) -> bool:
        """Returns whether a cycle is due. It uses the wall clock, which keeps running while the machine sleeps."""
        if policy not in self._last_cycles:
            return True
        began = self._last_cycles[policy][0]
        return not began <= self.clock() < began + policy.every

    def run(self, settings: Settings) -> Outcome:
        """Runs a cycle for each repository that is due. The outcome includes the last faults of the others."""
        started = time.monotonic()
        acted = Counter[str]()
        for policy, source in operated_repositories(settings):
            if self.is_due(policy):
                self._last_cycles[policy] = (self.clock(), self._cycle(settings, policy, source, acted))
        faults = [fault for policy in settings.operate for fault in self._last_cycles[policy][1]]
        summary = ", ".join(f"{count} {act.replace('_', ' ')}" for act, count in acted.items()) or "Nothing to do"
        return self.record(_combine_faults(faults), summary, round(time.monotonic() - started, 3))

    def record(self, fault: Fault | None, summary: str = "", seconds: float = 0) -> Outcome:
        """Returns the outcome of a run and, except in a dry run, stores it for the health check."""
        outcome = Outcome(stage=Stage.OPERATOR, at=self.clock(), seconds=seconds, fault=fault, summary=summary)
        if not self.dry:
            with suppress(OSError):
                Outcomes(self.home).record(outcome)
        return outcome

    def _cycle(self, settings: Settings, policy: OperatorSettings, source: Source, acted: Counter[str]) -> list[Fault]:
        context = None
        faults = []
        try:
            with self._open_context(settings, policy, source) as context:
                cycle.run(context, self.obstacle(settings), self._report_waiting)
        except Exception as error:
            faults.append(Fault.of(error))
        if context:
            acted.update(entry.act.value for entry in context.acted)
            faults += context.faults
            for pause in context.journal.pauses:
                faults.append(Fault(cause=Cause.OTHER, message=f"Merging is paused. {pause.reasons[0]}", fix=RESUME))
        return [fault.but(message=f"{source.repos[0]}: {fault.message}") for fault in faults]

    @contextmanager
    def _open_context(self, settings: Settings, policy: OperatorSettings, source: Source) -> Iterator[OperatorContext]:
        if not self.dry:
            require_token(source)
        with closing(controls.connect(source)) as forge, self._mirror(forge.remote().url) as mirror:
            target_branch = TargetBranch(mirror, forge, policy.branch or forge.default_branch())
            journal = OperatorJournal(self.home, source, dry=self.dry)
            yield OperatorContext(
                self.home, settings, policy, forge, journal, target_branch, self.clock, self.say, self.dry
            )

    @contextmanager
    def _mirror(self, url: str) -> Iterator[Mirror]:
        """Yields the mirror. A dry run fetches into a temporary one that shares the real one's objects."""
        if not self.dry:
            yield Mirror.of(self.home.repos, url)
            return
        with TemporaryDirectory(prefix="reviewd-") as folder:
            mirror = Mirror.of(Path(folder), url)
            objects = Mirror.path_of(self.home.repos, url) / "objects"
            if objects.exists():
                (mirror.path / "objects/info/alternates").write_text(f"{objects}\n")
            yield mirror

    def _report_waiting(self, label: str, waiting: str) -> None:
        """Prints what something waits for, unless that is the same as in the last cycle."""
        if self._waiting.get(label) != waiting:
            self._waiting[label] = waiting
            self.say(f"{label}: {waiting}")


def _combine_faults(faults: list[Fault]) -> Fault | None:
    """Returns the first fault, with a count of the other distinct ones."""
    faults = list({fault.message: fault for fault in faults}.values())
    if len(faults) <= 1:
        return faults[0] if faults else None
    return faults[0].but(message=f"{faults[0].message} ({len(faults) - 1} more failed.)")
