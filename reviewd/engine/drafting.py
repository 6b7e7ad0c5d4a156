"""Runs the lead reviewer and the specialists side by side, and merges what they find into one draft."""

import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

from reviewd.engine import lead, ranking, specialists, verdicts
from reviewd.engine.brief import Brief
from reviewd.engine.budget import RoundBudget
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.engine.prompt_diff import PromptDiff, share_out
from reviewd.engine.specialists import SpecialistResult
from reviewd.engine.verify import VerifiedFindings
from reviewd.errors import Failure, Pause

SidePass = Callable[[PassSession, Brief], SpecialistResult]
"""A pass that runs beside the lead reviewer's."""


@dataclass(frozen=True)
class DraftPlan:
    """Which pass reads what in this round."""

    lead: list[PromptDiff]
    readers: dict[str, SidePass]
    """Further reviewers, for the files of a whole repository that do not fit the lead's prompt."""
    specialists: dict[str, SidePass]
    """In order of priority: the second review of risky files comes first."""

    @classmethod
    def of(cls, brief: Brief, room: int) -> Self:
        first, *others = share_out(brief.diffs.values(), room, brief.readers)
        readers: dict[str, SidePass] = {}
        for number, share in enumerate(others, 2):
            readers[f"{lead.ROLE} {number}"] = partial(specialists.review_share, share)
        called: dict[str, SidePass] = {}
        if specialists.unanswered_signals(brief):
            called[specialists.RISK] = specialists.review_risky_files
        for specialist in specialists.needed(brief):
            called[specialist.name] = partial(specialists.review_as, specialist)
        return cls(first, readers, called)


def draft(plan: DraftPlan, brief: Brief, sessions: Mapping[str, PassSession], budget: RoundBudget) -> DraftReview:
    """Returns the verified draft. A side pass that fails leaves a gap; one that is paused pauses the round."""

    def run_side_pass(role: str, side_pass: SidePass) -> SpecialistResult | None:
        session = sessions[role]
        with _releasing(budget, role):
            try:
                return side_pass(session, brief)
            except Pause:
                raise
            except Failure as failure:
                session.record = session.record.but(error=str(failure))
                return None

    side_passes = plan.readers | plan.specialists
    running = [_start(partial(run_side_pass, role, side_pass)) for role, side_pass in side_passes.items()]
    try:
        with _releasing(budget, lead.ROLE):
            report = lead.review(plan.lead, sessions[lead.ROLE], brief)
    except Exception:
        wait(running)  # What they finish is saved for the next attempt.
        raise
    wait(running)
    for future in running:
        if result := future.result():
            report = _with_result(report, result)
    fresh = verdicts.without_repeats(VerifiedFindings(report.findings, report.set_aside), report.earlier, brief)
    ids = ranking.ids_from(brief.first_id)
    return report.but(
        findings=ranking.with_ids(ranking.merged(fresh.findings), ids),
        set_aside=ranking.with_ids(ranking.merged(fresh.set_aside), ids),
    )


@contextmanager
def _releasing(budget: RoundBudget, role: str) -> Iterator[None]:
    """Tells the budget how a pass has ended, since other passes may be waiting for that."""
    try:
        yield
    except BaseException:
        budget.interrupt(role)
        raise
    budget.finish(role)


def _with_result(report: DraftReview, result: SpecialistResult) -> DraftReview:
    signals = [
        signal if signal.justification else signal.but(justification=result.justifications.get(signal))
        for signal in report.signals
    ]
    return report.but(
        findings=report.findings + result.verified.findings,
        set_aside=report.set_aside + result.verified.set_aside,
        signals=signals,
    )


def _start(work: Callable[[], SpecialistResult | None]) -> Future[SpecialistResult | None]:
    """Runs `work` in a daemon thread. An executor's threads would hold up Ctrl-C until a model had answered."""
    future: Future[SpecialistResult | None] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
