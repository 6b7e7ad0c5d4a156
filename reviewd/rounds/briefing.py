"""Gathers what the engine is told: the guidance, the threads, and on a return, what happened before."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from reviewd import guidance, signals
from reviewd.artifacts import ChangeStore
from reviewd.changemap import CodeIndex
from reviewd.config import Settings
from reviewd.engine import lead
from reviewd.engine.brief import Brief, PreviousRound
from reviewd.errors import Failure
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.change import Thread
from reviewd.records.review import Depth, Review
from reviewd.records.usage import Conversation
from reviewd.rounds.analysis import RoundAnalysis
from reviewd.rounds.carrying import Carrier

FOLLOW_UP = "follow-up"
USD_PER_READER = 2
"""A whole repository is shared out among as many readers as its budget can keep working."""


def brief(analysis: RoundAnalysis, mapped: Review, threads: Iterable[Thread], settings: Settings) -> Brief:
    workspace, threads = analysis.workspace, [_redacted(thread) for thread in threads]
    paths = [file.path for file in workspace.files if file.path not in analysis.skipped]
    graph, raised, revisit = mapped.map, mapped.signals, None
    if comparison := analysis.against_reviewed:
        previous, delta = comparison.review, comparison.delta
        carrier = Carrier(previous, analysis.change_store.stance(analysis.number), workspace)
        whole = bool(mapped.delta and mapped.delta.whole)
        graph = carrier.map(graph)
        if not whole and previous.change.description == analysis.change.description:
            raised = carrier.signals(raised, edited={*delta.paths, *delta.now_included})
        revisit = PreviousRound(
            previous=previous,
            tree=comparison.before.tree(),
            delta=None if whole else delta,
            conflicts=delta.conflicts,
            map=graph if whole else comparison.map,
            earlier=carrier.earlier(threads),
            dropped=carrier.dropped(),
            stance=carrier.stance,
            conversation=conversation(analysis.change_store, previous),
        )
    return Brief(
        change=analysis.change,
        workspace=workspace,
        index=analysis.index,
        map=graph,
        guidance=guidance.route(analysis.home, settings.guidance, analysis.change.repo, workspace, paths, mapped.depth),
        today=mapped.finished_at.astimezone().date(),
        skipped=analysis.skipped,
        signals=raised,
        waivers=signals.waivers(workspace),
        threads=threads,
        overlaps=mapped.overlaps,
        related=analysis.related,
        revisit=revisit,
        first_id=_highest_id(analysis.history) + 1,
        readers=1 if analysis.change.target else max(int(settings.budget.per_review / USD_PER_READER), 1),
    )


def recall(home: Home, settings: Settings, review: Review, at: datetime) -> Brief:
    """The brief of a round that has been filed. Its commits are pinned, so nothing is fetched."""
    repo = review.change.repo
    mirror = Mirror.of(home.repos, repo.url)
    if not mirror.commit(review.head):
        raise Failure(f"The code of {review.key} is no longer stored here.", fix="Review it again first.")
    workspace = Workspace(mirror, review.base, review.head, signals.redact)
    return Brief(
        change=review.change,
        workspace=workspace,
        index=CodeIndex(workspace, home.cache),
        map=review.map,
        guidance=guidance.route(home, settings.guidance, repo, workspace, [f.path for f in review.files], Depth.QUICK),
        today=at.astimezone().date(),
        skipped=signals.skipped(workspace, settings.checks),
    )


def conversation(change_store: ChangeStore, review: Review) -> Conversation | None:
    """The reviewer's, as far as it has got: the person's questions extend it."""
    round = review.carried_from or review.round
    return change_store.conversation(round, FOLLOW_UP) or change_store.conversation(round, lead.ROLE)


def _redacted(thread: Thread) -> Thread:
    return thread.but(comments=[each.but(body=signals.redact("", each.body)) for each in thread.comments])


def _highest_id(history: Sequence[Review]) -> int:
    names = (each.id for review in history for each in (*review.findings, *review.set_aside))
    return max((int(name[1:]) for name in names if name.startswith("F")), default=0)
