"""Finds the reviewed changes whose target has been rewritten, and queues a new round for each."""

from collections import defaultdict
from contextlib import closing, suppress

from reviewd import forges
from reviewd.errors import Failure
from reviewd.git.mirror import Mirror
from reviewd.queue import moves
from reviewd.records.change import Repo
from reviewd.records.item import QueueItem
from reviewd.rounds.fetching import fetch_target
from reviewd.stages.context import StageContext


def queue_new_rounds(context: StageContext, repo: Repo | None = None) -> None:
    """Fetches each target in `repo`, or in every repository, once.

    One that cannot be fetched is passed over, as discovery reports such faults. So is a damaged queue.
    """
    items = []
    with suppress(Failure):
        items = context.queue.items()
    by_target = defaultdict(list)
    for item in items:
        is_wanted = repo is None or item.change.repo.key.casefold() == repo.key.casefold()
        if is_wanted and not item.behind:
            by_target[item.change.repo.key, item.change.target].append(item)
    for same_target in by_target.values():
        with suppress(Failure):
            _check_target(context, same_target)


def _check_target(context: StageContext, items: list[QueueItem]) -> None:
    change = items[0].change.but(fork_point=None)
    with closing(forges.serving(change.repo, context.settings.sources)) as forge:
        refs = forge.refs(change)
    mirror = Mirror.of(context.home.repos, refs.remote.url)
    tip = fetch_target(mirror, change, refs)
    for item in items:
        review = context.artifacts[item.key].readable_review(item.round)
        if review and mirror.commit(review.head) and not mirror.keeps_base(review.base, tip, review.head):
            context.queue.update(item.key, moves.target_rewritten)
