"""Runs the lead reviewer and the specialists side by side, and merges what they find into one draft."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Self

from reviewd.engine import lead, ranking, specialists, verdicts
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import PassSession
from reviewd.engine.prompt_diff import PromptDiff, share_out
from reviewd.engine.specialists import SpecialistResult
from reviewd.engine.verify import VerifiedFindings
from reviewd.errors import Cause, Failure

Consult = Callable[[PassSession, Brief], SpecialistResult]

# These pass by themselves and say nothing about the one pass, so the round waits rather than go out partial.
_WORTH_WAITING = {Cause.DAY_CAP, Cause.NO_CREDIT, Cause.RATE_LIMITED, Cause.NETWORK, Cause.DISK_FULL}


@dataclass(frozen=True)
class DraftPlan:
    """Who reads what in this round."""

    lead: list[PromptDiff]
    readers: dict[str, Consult]
    consultants: dict[str, Consult]

    @classmethod
    def of(cls, brief: Brief, room: int) -> Self:
        first, *others = share_out(brief.portions.values(), room, brief.readers)
        readers: dict[str, Consult] = {}
        for number, share in enumerate(others, 2):
            readers[f"{lead.ROLE} {number}"] = partial(specialists.read_share, share)
        consultants: dict[str, Consult] = {}
        for specialist in specialists.called_for(brief):
            consultants[specialist.name] = partial(specialists.specialise, specialist)
        if specialists.unanswered(brief):
            consultants[specialists.RISK] = specialists.second_review
        return cls(first, readers, consultants)


def draft(plan: DraftPlan, brief: Brief, sessions: Mapping[str, PassSession]) -> DraftReview:
    beside = plan.readers | plan.consultants
    running = {role: _start(partial(consult, sessions[role], brief)) for role, consult in beside.items()}
    try:
        report = lead.lead(plan.lead, sessions[lead.ROLE], brief)
    except Exception:
        wait(running.values())  # What they finish is saved for the next try.
        raise
    wait(running.values())
    for role, future in running.items():
        try:
            report = _with_opinion(report, future.result())
        except Failure as failure:
            if failure.cause in _WORTH_WAITING:
                raise
            sessions[role].record = sessions[role].record.but(error=failure.message)
    fresh = verdicts.without_repeats(VerifiedFindings(report.findings, report.set_aside), report.earlier, brief)
    names = ranking.ids(brief.first_id)
    return report.but(
        findings=ranking.named(ranking.merged(fresh.findings), names),
        set_aside=ranking.named(ranking.merged(fresh.set_aside), names),
    )


def _with_opinion(report: DraftReview, opinion: SpecialistResult) -> DraftReview:
    answered = opinion.justifications
    return report.but(
        findings=report.findings + opinion.verified.findings,
        set_aside=report.set_aside + opinion.verified.set_aside,
        signals=[each if each.justification else each.but(justification=answered.get(each)) for each in report.signals],
    )


def _start(work: Callable[[], SpecialistResult]) -> Future[SpecialistResult]:
    """Not an executor: its threads would hold up Ctrl-C and SIGTERM until a model had answered."""
    future: Future[SpecialistResult] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
