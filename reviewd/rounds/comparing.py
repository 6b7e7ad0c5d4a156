"""Compares any two stored rounds of a change."""

from reviewd.artifacts import ChangeStore
from reviewd.git.delta import author_delta
from reviewd.home import Home
from reviewd.records.changemap import ChangeMap
from reviewd.records.diff import StoredCode
from reviewd.records.review import Delta, Review, SinceLastRead
from reviewd.rounds.source import round_workspace


def compare_rounds(
    home: Home, change_store: ChangeStore, earlier_round: int, review: Review, listing: StoredCode
) -> tuple[Review, StoredCode]:
    """Returns a round and its code, with the author's edits since `earlier_round` as what is new in it.

    What a rebase brought in is left out. The edits are not mapped, so they have no diagrams. The mirror must have the
    commits of both rounds.
    """
    earlier = change_store.review(earlier_round)
    is_retargeted = earlier.change.target != review.change.target
    edits = author_delta(round_workspace(home, earlier), round_workspace(home, review), retargeted=is_retargeted)
    delta = Delta(
        round=earlier.round,
        head=earlier.head,
        files=edits.paths,
        conflicted=[conflict.path for conflict in edits.conflicts],
        now_included=edits.now_included,
        lines=edits.lines,
        whole=edits.whole,
    )
    compared = review.but(since=SinceLastRead(delta=delta, map=ChangeMap()))
    return compared, listing.but(since=edits.workspace.files, conflicts=edits.conflicts)
