"""What every set is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records import Record
from reviewd.records.change import Change
from reviewd.records.diff import Side
from reviewd.rounds.targets import AdHocChange


class LabelLocation(Record):
    path: str
    side: Side = Side.NEW
    start: int
    end: int


class ExpectedFinding(Record):
    """A problem that a good review raises."""

    places: list[LabelLocation]
    """Any one of them will do."""
    text: str


@dataclass(frozen=True)
class EvalCase:
    name: str
    labels: Sequence[ExpectedFinding]
    pushes: Callable[[Path], Sequence[AdHocChange]]
    """The change after each push, given a folder to build it in. Only the review of the last is scored."""


def target(change: Change) -> AdHocChange:
    """For a change that has its `fork_point`, in a repository that serves commits by their ids."""
    assert change.fork_point
    return AdHocChange(change, ChangeRefs(Remote(change.repo.url), change.head, change.fork_point))
