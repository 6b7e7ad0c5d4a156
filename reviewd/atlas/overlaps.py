"""Where one change meets the others."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from reviewd.atlas.traffic import Footprint, RecentChange, traffic
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.changemap import ChangeMap, Mark
from reviewd.records.review import Overlap

LATELY = timedelta(days=14)
MOST_MERGED = 5
MOST_NAMED = 3


def overlaps(home: Home, change: Change, graph: ChangeMap, now: datetime) -> list[Overlap]:
    """The open changes that meet this one in a symbol, and then what has lately merged in its components."""
    ours = Footprint.of(graph)
    others = [each for each in traffic(home, change.repo.key, now - LATELY) if not _is_itself(each, change)]
    meeting = [_overlap(each, meets(each.footprint, ours)) for each in others if not each.merged]
    merged = [_overlap(each, _went_before(each.footprint, ours)) for each in others if each.merged]
    return [each for each in meeting if each.detail] + [each for each in merged if each.detail][:MOST_MERGED]


def meets(theirs: Footprint, ours: Footprint, us: str = "this change") -> str:
    """How another change meets ours, as the rest of a sentence about it. Empty if it does not."""
    both = theirs.edits.keys() & ours.edits.keys()
    shared = [theirs.edits[each] for each in both]
    under_us = [theirs.alters[each] for each in (theirs.alters.keys() & ours.calls) - both]
    over_us = [ours.alters[each] for each in (ours.alters.keys() & theirs.calls) - both]
    clauses = [
        f"also changes {_some(shared)}" if shared else "",
        f"alters {_some(under_us)}, which {us} calls" if under_us else "",
        f"calls {_some(over_us)}, which {us} alters" if over_us else "",
    ]
    return "; ".join(filter(None, clauses))


def _went_before(theirs: Footprint, ours: Footprint) -> str:
    if not (shared := theirs.components & ours.components):
        return ""
    both = [theirs.edits[each] for each in theirs.edits.keys() & ours.edits.keys()]
    added = [f"{each.source} on {each.target}" for each in theirs.dependencies if each.change is Mark.ADDED]
    return f"changed {_some(both or shared)}" + (f", and added a dependency of {_some(added)}" if added else "")


def _is_itself(passage: RecentChange, change: Change) -> bool:
    """The same branch may also be known under the key of a review from the terminal."""
    other = passage.entry.change
    same_branch = change.number is None and bool(change.branch) and change.branch == other.branch
    return other.key == change.key or other.head == change.head or same_branch


def _overlap(passage: RecentChange, detail: str) -> Overlap:
    change = passage.entry.change
    return Overlap(key=change.key, label=change.label, title=change.title, merged=passage.merged, detail=detail)


def _some(names: Iterable[str]) -> str:
    unique = sorted(set(names))
    shown = unique[:MOST_NAMED] + [f"{len(unique) - MOST_NAMED} more"] * (len(unique) > MOST_NAMED)
    return " and ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))
