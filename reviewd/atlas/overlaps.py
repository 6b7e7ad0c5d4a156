"""Finds where changes meet: they edit the same symbol, or one calls what the other alters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from reviewd.atlas.changes import Footprint, RecentChange, recent_changes
from reviewd.errors import Failure
from reviewd.git.mirror import Mirror, is_intact
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.review import Overlap, Review

LATELY = timedelta(days=14)
MOST_MERGED = 5
MOST_NAMED = 3


@dataclass(frozen=True)
class Meeting:
    """Two open changes that meet."""

    one: RecentChange
    other: RecentChange
    detail: str
    """Completes a sentence about `one`."""


def overlaps(home: Home, review: Review, now: datetime) -> list[Overlap]:
    """Returns the open changes that meet this one, and then those that have lately merged in its components."""
    ours = RecentChange(review.change, Footprint.of(review))
    meeting, merged = [], []
    for other in recent_changes(home, ours.change.repo.key, now - LATELY):
        if _is_same_change(other.change, ours.change):
            continue
        if other.is_merged:
            merged.append(_overlap(other, _describe_merged(other.footprint, ours.footprint)))
        else:
            meeting.append(_overlap(other, _describe_meeting(home, other, ours, "this change")))
    return [found for found in meeting if found.detail] + [found for found in merged if found.detail][:MOST_MERGED]


def meetings(home: Home, open_changes: Sequence[RecentChange]) -> list[Meeting]:
    pairs = combinations(open_changes, 2)
    candidates = (Meeting(one, other, _describe_meeting(home, one, other, "the other")) for one, other in pairs)
    return [meeting for meeting in candidates if meeting.detail]


def _describe_meeting(home: Home, one: RecentChange, other: RecentChange, other_name: str) -> str:
    """Returns how one change meets another, as the rest of a sentence about it. It is empty if they do not meet."""
    theirs, ours = one.footprint, other.footprint
    both = theirs.edits.keys() & ours.edits.keys()
    clauses = []
    if both:
        clauses.append(f"also changes {_join_names(theirs.edits[symbol] for symbol in both)}")
    if altered := [theirs.alters[symbol] for symbol in (theirs.alters.keys() & ours.calls) - both]:
        clauses.append(f"alters {_join_names(altered)}, which {other_name} calls")
    if called := [ours.alters[symbol] for symbol in (ours.alters.keys() & theirs.calls) - both]:
        clauses.append(f"calls {_join_names(called)}, which {other_name} alters")
    return "; ".join(clauses) if clauses and not _is_stack(home, one, other) else ""


def _is_stack(home: Home, one: RecentChange, other: RecentChange) -> bool:
    """Whether one of the changes is built on the other."""
    for lower, upper in ((one.change, other.change), (other.change, one.change)):
        if lower.branch and lower.branch == upper.target and not lower.from_fork:
            return True
    mirror = Mirror.path_of(home.repos, one.change.repo.url)
    heads = (one.footprint.head, other.footprint.head)
    try:
        return is_intact(mirror) and _share_own_commits(mirror, heads, (one.footprint.base, other.footprint.base))
    except Failure:  # The mirror no longer has one of the commits.
        return False


@lru_cache(maxsize=1000)
def _share_own_commits(mirror_path: Path, heads: tuple[str, str], bases: tuple[str, str]) -> bool:
    """Whether the histories of two changes part only after the base of one of them."""
    mirror = Mirror(mirror_path)
    return any(not mirror.contains(base, fork) for fork in mirror.merge_bases(*heads) for base in bases)


def _describe_merged(theirs: Footprint, ours: Footprint) -> str:
    components = theirs.components & ours.components
    if not components:
        return ""
    symbols = [theirs.edits[symbol] for symbol in theirs.edits.keys() & ours.edits.keys()]
    detail = f"changed {_join_names(symbols or components)}"
    if added := [f"{link.source} on {link.target}" for link in theirs.new_dependencies]:
        detail += f", and added a dependency of {_join_names(added)}"
    return detail


def _is_same_change(other: Change, change: Change) -> bool:
    """The same branch may also be known under the key of a review from the terminal."""
    is_same_branch = change.number is None and bool(change.branch) and change.branch == other.branch
    return other.key == change.key or other.head == change.head or is_same_branch


def _overlap(other: RecentChange, detail: str) -> Overlap:
    change = other.change
    return Overlap(key=change.key, label=change.label, title=change.title, merged=other.is_merged, detail=detail)


def _join_names(names: Iterable[str]) -> str:
    shown = sorted(set(names))
    if len(shown) > MOST_NAMED:
        shown[MOST_NAMED:] = [f"{len(shown) - MOST_NAMED} more"]
    *first, last = shown
    return f"{', '.join(first)} and {last}" if first else last
