"""The parts of "Before and after": rows of facts, tables, and steps side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.diagrams.spans import Line
from reviewd.records.changemap import Mark
from reviewd.records.contract import Column

OPEN_FACTS = 6
"""How many facts of one kind are shown before the rest are folded."""


@dataclass(frozen=True)
class Fact:
    """One row: a contract, a move or a rename."""

    line: Line
    remark: Line = ()
    """Stands at the right: the file, or what happened."""
    details: Sequence[Line] = ()

    def places(self) -> Iterator[CodePlace]:
        return (span.place for line in (self.line, self.remark, *self.details) for span in line if span.place)


class FactGroup(NamedTuple):
    label: str
    facts: Sequence[Fact]
    room: int = OPEN_FACTS
    note: str = ""
    """What the rows leave out."""

    @property
    def open_count(self) -> int:
        """Folding a single fact would save no room."""
        return len(self.facts) if len(self.facts) <= self.room + 1 else self.room

    @property
    def open_lines(self) -> int:
        return sum(1 + len(fact.details) for fact in self.facts[: self.open_count])


class WholeTable(NamedTuple):
    """A table that is added or removed."""

    name: str
    mark: Mark
    columns: Sequence[Column]
    place: CodePlace
    warning: str = ""


class ComparedStep(NamedTuple):
    """A call, or one of the reviewer's steps."""

    text: str
    mark: Mark = Mark.UNCHANGED
    place: CodePlace | None = None
    remark: str = ""
    target: str | None = None
    """The id of the symbol that is called. It stays the same if the symbol moves."""

    @property
    def key(self) -> str:
        return self.target or self.text


class StepPair(NamedTuple):
    before: ComparedStep | None
    after: ComparedStep | None

    @property
    def is_same(self) -> bool:
        return bool(self.before and self.after and self.before.key == self.after.key)


class StepComparison(NamedTuple):
    """Steps in their order, at the base and at the head."""

    title: Line
    pairs: Sequence[StepPair]
    are_calls: bool = True
    """The steps are names in the code, and not the reviewer's words."""

    @property
    def has_before(self) -> bool:
        return any(pair.before for pair in self.pairs)

    @property
    def has_after(self) -> bool:
        return any(pair.after for pair in self.pairs)

    def places(self) -> Iterator[CodePlace]:
        yield from (span.place for span in self.title if span.place)
        yield from (step.place for pair in self.pairs for step in pair if step and step.place)


def align(before: Sequence[ComparedStep], after: Sequence[ComparedStep]) -> Iterator[StepPair]:
    """Yields the steps side by side, with equal ones in one row as far as their order allows."""
    matcher = SequenceMatcher(None, [step.key for step in before], [step.key for step in after], autojunk=False)
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        yield from (StepPair(*pair) for pair in zip_longest(before[old_start:old_end], after[new_start:new_end]))
