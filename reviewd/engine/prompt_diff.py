"""The numbered diff as models read it, and how much of it goes into a prompt."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Self

from reviewd.agents.prompting import one_line as one_line
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.diff import Conflict, FileDiff, Hunk, Side

MAX_LINE = 4000
CUT = " [the rest of this line is not shown]"


def numbered(number: int | None, mark: str, text: str) -> str:
    return f"{number or ''} {mark} {text[:MAX_LINE]}{CUT if len(text) > MAX_LINE else ''}"


def describe(file: FileDiff) -> str:
    status = f"renamed from {one_line(file.old_path)}" if file.old_path else str(file.status)
    size = file.opaque or (f"+{file.added} -{file.removed}" if file.hunks else "text unchanged")
    return f"{one_line(file.path)} ({'; '.join(filter(None, (status, size, file.note)))})"


@dataclass(frozen=True)
class PromptDiff:
    """What a round has to read of one file."""

    path: str
    heading: str
    rows: list[str]
    edited: FileDiff | None = None
    """In a re-review, the author's edits since the last. None where all of the file's diff is up for review."""

    @classmethod
    def whole(cls, file: FileDiff, symbols: Sequence[Node]) -> Self:
        return cls(file.path, describe(file), list(_rows(file, symbols)))

    @classmethod
    def since(cls, file: FileDiff, symbols: Sequence[Node]) -> Self:
        # Its old side is a commit that the model cannot open, so those numbers would only mislead.
        rows = _rows(file.but(hunks=[part for hunk in file.hunks for part in _tight(hunk)]), symbols, {Side.NEW})
        return cls(file.path, f"{describe(file)}, since the last review", list(rows), file)

    @classmethod
    def conflicted(cls, conflict: Conflict) -> Self:
        before = list(_rows(conflict.before, sides=())) if conflict.before else ["(none)"]
        after = list(_rows(conflict.after)) if conflict.after else ["(none: the file has left the change)"]
        heading = f"{one_line(conflict.path)} (conflicted with the target: check that no edit was lost)"
        return cls(conflict.path, heading, ["The patch at the last review:", *before, "The patch now:", *after])

    @property
    def size(self) -> int:
        return len(self.heading) + sum(len(row) + 1 for row in self.rows)

    @property
    def legible(self) -> bool:
        return not any(len(row) > MAX_LINE and row.endswith(CUT) for row in self.rows)

    def edited_lines(self) -> set[int]:
        """Lines at the head that the author has just written, or that border on what they have just removed."""
        assert self.edited
        lines = self.edited.changed(Side.NEW)
        for hunk in self.edited.hunks:
            for pair in pairwise(hunk.lines):
                if {line.mark for line in pair} == {" ", "-"}:
                    lines |= {line.new for line in pair if line.new}
        return lines


@dataclass(frozen=True)
class PackedDiff:
    included: list[PromptDiff]
    left_out: list[PromptDiff]


def pack(portions: Iterable[PromptDiff], room: int) -> PackedDiff:
    """Whole files, in the order given, for as long as they fit in `room` characters."""
    packed = PackedDiff([], [])
    for portion in portions:
        if fits := (size := portion.size) <= room:
            room -= size
        (packed.included if fits else packed.left_out).append(portion)
    return packed


def share_out(portions: Iterable[PromptDiff], room: int, readers: int) -> list[list[PromptDiff]]:
    """A share that fits `room` for each reader that is needed. The first also gets whatever is left over."""
    shares: list[list[PromptDiff]] = []
    rest = list(portions)
    while len(shares) < readers and (packed := pack(rest, room)).included:
        shares.append(packed.included)
        rest = packed.left_out
    return [shares[0] + rest, *shares[1:]] if shares else [rest]


def _rows(file: FileDiff, symbols: Sequence[Node] = (), sides: Collection[Side] = tuple(Side)) -> Iterator[str]:
    for hunk in file.hunks:
        yield f"@@ {_inside(hunk, symbols)}".rstrip()
        for line in hunk.lines:
            side = Side.OLD if line.mark == "-" else Side.NEW
            yield numbered(line.number(side) if side in sides else None, line.mark, line.text)


def _tight(hunk: Hunk) -> Iterator[Hunk]:
    """With one line of context. Fixes are scattered one-liners, whose usual context is several times their size."""
    marks = f" {''.join(line.mark for line in hunk.lines)} "
    for near, group in groupby(enumerate(hunk.lines), key=lambda pair: not marks[pair[0] : pair[0] + 3].isspace()):
        if near:
            yield Hunk(lines=[line for _, line in group])


def _inside(hunk: Hunk, symbols: Sequence[Node]) -> str:
    """The function in which a hunk begins, with the lines that it spans. For an unparsed file, git's guess."""
    first = next((line.new for line in hunk.lines if line.new), 0)
    if not (functions := [node for node in symbols if node.kind is NodeKind.FUNCTION]):
        return hunk.context
    around = [node for node in functions if node.line <= first <= node.end_line]
    node = max(around, key=lambda node: node.line, default=None)
    return one_line(f"in {node.name}, lines {node.line}-{node.end_line}") if node else ""
