"""Adds what the sandbox shows to a round and to its brief. Nothing that goes wrong there fails the round."""

from collections.abc import Callable
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING, Self

from reviewd.config import Settings
from reviewd.engine import verdicts
from reviewd.engine.brief import Brief
from reviewd.errors import Cancelled, Failure
from reviewd.git.mirror import Mirror
from reviewd.records.finding import EarlierFinding
from reviewd.records.review import Review
from reviewd.rounds.analysis import RoundAnalysis
from reviewd.rounds.fetching import ChangeOrigin

if TYPE_CHECKING:
    from reviewd.sandbox.session import SandboxSession

FROM_FORK = "Nothing was run, because this change comes from a fork. `forks = true` under [[sandbox]] allows it."


class RoundSandbox:
    """The sandbox of one round, if the settings give its repository one. Use it in a `with` statement."""

    def __init__(self, settings: Settings, analysis: RoundAnalysis, origin: ChangeOrigin) -> None:
        self._tables = settings.sandbox
        self._analysis = analysis
        self._origin = origin
        self._session: SandboxSession | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        if self._session:
            self._session.sandbox.close()

    def with_runs(self, mapped: Review, step: Callable[[str], None], check: Callable[[], None]) -> Review:
        """Returns the round with its `runs`, or with a note that says why it has none."""
        if not self._tables or not mapped.change.target:
            return mapped
        try:
            return self._run(mapped, step, check)
        except Cancelled:
            raise
        except Exception as error:
            self.__exit__(None, None, None)
            self._session = None
            reason = str(error) if isinstance(error, Failure | OSError) else f"reviewd failed: {error!r}."
            return mapped.but(notes=[*mapped.notes, f"Nothing was run. {reason}"])

    def added_to(self, brief: Brief, mapped: Review) -> Brief:
        """Gives the models the results and the sandbox, and runs the proofs of the findings that need a verdict."""
        due = {earlier.id for earlier in verdicts.due(brief)}
        revisit = brief.revisit
        if revisit:
            revisit = replace(revisit, earlier=[self._rerun(earlier, earlier.id in due) for earlier in revisit.earlier])
        return replace(brief, runs=mapped.runs, sandbox=self._session, revisit=revisit)

    def _run(self, mapped: Review, step: Callable[[str], None], check: Callable[[], None]) -> Review:
        from reviewd.sandbox import session  # Most people have no sandbox, and need not pay for this import.

        analysis, change = self._analysis, mapped.change
        settings = session.settings_for(change.repo, self._tables)
        if not settings:
            return mapped
        if not settings.forks and session.is_from_fork(change):
            return mapped.but(notes=[*mapped.notes, FROM_FORK])
        step("running")
        steps = analysis.change_store.steps
        self._session = session.SandboxSession(analysis.home, settings, analysis.workspace, check, steps)
        remote = self._origin.refs(change).remote
        mirror = Mirror.of(analysis.home.repos, remote.url)
        self._session.install(lambda: session.default_branch(mirror, change.repo, remote))

        # A round that was paused or killed has stored its results, and is not run again at each attempt.
        last = analysis.history[-1] if analysis.history else None
        is_same = last and not last.reviewed and (last.base, last.head) == (mapped.base, mapped.head)
        if last and is_same and last.runs and last.runs.settings == self._session.digest and not last.runs.problems:
            return mapped.but(runs=last.runs, map=last.map)
        runs, graph = self._session.gather(mapped.map)
        has_run = runs.tests or runs.checks or runs.problems
        return mapped.but(runs=runs if has_run else None, map=graph)

    def _rerun(self, earlier: EarlierFinding, is_due: bool) -> EarlierFinding:
        proof = earlier.finding.proof
        if not proof:
            return earlier
        if self._session and is_due and proof.reproduced:
            proof = self._session.rerun(proof)
        return earlier.but(finding=earlier.finding.but(proof=proof))
