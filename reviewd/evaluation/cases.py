"""The cases and labels of which every evaluation set consists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records import Record
from reviewd.records.change import Change
from reviewd.records.diff import Side
from reviewd.rounds.targets import AdHocChange


class LabelLocation(Record):
    """A range of lines at which a problem shows."""

    path: str
    side: Side = Side.NEW
    start: int
    end: int


class ExpectedFinding(Record):
    """A problem that a good review raises."""

    places: list[LabelLocation]
    """A finding at any one of these matches."""
    text: str


@dataclass(frozen=True)
class EvalCase:
    """One change, and the findings that are expected for it."""

    name: str
    labels: Sequence[ExpectedFinding]
    pushes: Callable[[Path], Sequence[AdHocChange]]
    """Builds the change in a given folder, and returns it as of each push. Only the last push's review is scored."""


def target(change: Change) -> AdHocChange:
    """Returns a review target for a change that has a `fork_point`, in a repository that serves commits by id."""
    assert change.fork_point
    return AdHocChange(change, ChangeRefs(Remote(change.repo.url), change.head, change.fork_point))
