"""Builds the engine's brief: the guidance, the forge's threads and, for a re-review, the previous round."""

from datetime import datetime

from reviewd import guidance, signals
from reviewd.artifacts import ChangeStore
from reviewd.changemap import CodeIndex
from reviewd.config import Settings
from reviewd.discussion import store_threads
from reviewd.engine import lead
from reviewd.engine.brief import Brief, PreviousRound
from reviewd.errors import Failure
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.review import Depth, Review
from reviewd.records.usage import Conversation
from reviewd.rounds.analysis import RoundAnalysis
from reviewd.rounds.background import prepare
from reviewd.rounds.fetching import ChangeOrigin

FOLLOW_UP = "follow-up"
USD_PER_READER = 2
"""A review of a whole repository is split among one reader for each so many dollars of its budget."""


def brief(analysis: RoundAnalysis, mapped: Review, origin: ChangeOrigin, settings: Settings) -> Brief:
    """Returns the brief of a new round."""
    workspace = analysis.workspace
    threads = store_threads(analysis.home, analysis.change, origin.threads(analysis.change))
    paths = [file.path for file in workspace.files if file.path not in analysis.skipped]
    graph = mapped.map
    raised = mapped.signals
    revisit = None
    if comparison := analysis.against_reviewed:
        previous, delta = comparison.review, comparison.delta
        carrier = analysis.carrier(comparison)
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
            state=carrier.state,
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
        chapters=mapped.chapters,
        contracts=mapped.contracts,
        left_behind=mapped.left_behind,
        not_examined=mapped.not_examined,
        waivers=signals.waivers(workspace),
        threads=threads,
        background=prepare(origin.background(analysis.change)),
        overlaps=mapped.overlaps,
        related=analysis.related,
        revisit=revisit,
        first_id=_highest_id(analysis) + 1,
        readers=1 if analysis.change.target else max(int(settings.budget.per_review / USD_PER_READER), 1),
    )


def recall(home: Home, settings: Settings, review: Review, at: datetime) -> Brief:
    """Returns the brief of a stored round. Its commits are pinned in the mirror, so nothing is fetched."""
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
    """Returns the reviewer's conversation in a round, with the questions that the person has asked since."""
    round = review.carried_from or review.round
    return change_store.conversation(round, FOLLOW_UP) or change_store.conversation(round, lead.ROLE)


def _highest_id(analysis: RoundAnalysis) -> int:
    """Returns the highest number of a finding so far. The log counts too, since a round's record may be damaged."""
    findings = [finding for review in analysis.history for finding in (*review.findings, *review.set_aside)]
    ids = [finding.id for finding in findings]
    ids += [merged.id for finding in findings for merged in finding.merged]
    ids += [earlier.id for review in analysis.history for earlier in review.earlier]
    for decision in analysis.change_store.decisions():
        ids += [decision.finding or "", *(text.id for text in decision.sent or ())]
    return max((int(id[1:]) for id in ids if id.startswith("F")), default=0)
