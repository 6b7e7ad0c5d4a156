"""The numbered diff as models read it, and how much of it goes into a prompt."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

from reviewd.agents.prompting import one_line
from reviewd.changemap.headings import MOST_NAMED, SymbolsByLine
from reviewd.engine.hunks import with_one_line_of_context, with_whole_functions
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import Conflict, FileDiff, Side

MAX_LINE = 4000
CUT = " [the rest of this line is not shown]"


def numbered(number: int | None, mark: str, text: str) -> str:
    """Returns one row of a diff or a file."""
    ending = CUT if len(text) > MAX_LINE else ""
    return f"{number or ''} {mark} {text[:MAX_LINE]}{ending}"


def describe(file: FileDiff) -> str:
    """Returns a file's path, with its status and the size of its diff."""
    status = f"renamed from {one_line(file.old_path)}" if file.old_path else str(file.status)
    lines = f"+{file.added} -{file.removed}" if file.hunks else "text unchanged"
    facts = filter(None, (status, file.opaque or lines, file.note))
    return f"{one_line(file.path)} ({'; '.join(facts)})"


@dataclass(frozen=True)
class PromptDiff:
    """What a round has to read of one file."""

    path: str
    heading: str
    rows: list[str]
    edited: FileDiff | None = None
    """In a re-review, the author's edits since the last. None where all of the file's diff is up for review."""
    file: FileDiff | None = None
    """The hunks that the rows show. None for a conflict."""
    symbols: Sequence[Node] = ()
    """The file's symbols at the head, as far as the map has them."""

    @classmethod
    def whole(cls, file: FileDiff, symbols: Sequence[Node]) -> Self:
        """Returns the file's diff against the base."""
        return cls(file.path, describe(file), list(_rows(file, symbols)), None, file, symbols)

    @classmethod
    def since(cls, edited: FileDiff, symbols: Sequence[Node]) -> Self:
        """Returns the author's edits since the last review."""
        file = with_one_line_of_context(edited)
        # The old side is a commit that the model cannot open, so its numbers would only mislead.
        rows = list(_rows(file, symbols, {Side.NEW}))
        return cls(file.path, f"{describe(file)}, since the last review", rows, edited, file, symbols)

    @classmethod
    def conflicted(cls, conflict: Conflict) -> Self:
        """Returns the old patch above the new one."""
        before = list(_rows(conflict.before, sides=())) if conflict.before else ["(none)"]
        after = list(_rows(conflict.after)) if conflict.after else ["(none: the file has left the change)"]
        heading = f"{one_line(conflict.path)} (conflicted with the target: check that no edit was lost)"
        return cls(conflict.path, heading, ["The patch at the last review:", *before, "The patch now:", *after])

    @property
    def size(self) -> int:
        return len(self.heading) + sum(len(row) + 1 for row in self.rows)

    @property
    def is_legible(self) -> bool:
        """False if a line had to be cut."""
        return not any(len(row) > MAX_LINE and row.endswith(CUT) for row in self.rows)

    def widened(self, head_lines: Sequence[str]) -> Self:
        """Returns this diff with the whole function around each small hunk."""
        assert self.file
        # A test function is often a long table of cases, which says nothing about the one that was added.
        functions = [node for node in self.symbols if node.kind is NodeKind.FUNCTION and not node.test]
        file = with_whole_functions(self.file, functions, head_lines)
        sides = {Side.NEW} if self.edited else set(Side)
        return replace(self, rows=list(_rows(file, self.symbols, sides)))

    def edited_lines(self) -> set[int]:
        """Returns the lines at the head that the author has just written, or that border on what they just removed."""
        assert self.edited
        lines = self.edited.changed(Side.NEW)
        for hunk in self.edited.hunks:
            for pair in pairwise(hunk.lines):
                if {line.mark for line in pair} == {" ", "-"}:
                    lines |= {line.new for line in pair if line.new}
        return lines


@dataclass(frozen=True)
class PackedDiff:
    """The diffs that are in a prompt, and those that the model must fetch."""

    included: list[PromptDiff]
    left_out: list[PromptDiff]


def pack(diffs: Iterable[PromptDiff], room: int) -> PackedDiff:
    """Includes whole files, in the order given, for as long as they fit in `room` characters."""
    packed = PackedDiff([], [])
    for diff in diffs:
        if diff.size <= room:
            room -= diff.size
            packed.included.append(diff)
        else:
            packed.left_out.append(diff)
    return packed


def share_out(diffs: Iterable[PromptDiff], room: int, readers: int) -> list[list[PromptDiff]]:
    """Returns a share that fits `room` for each reader that is needed. The first also gets whatever is left over."""
    shares: list[list[PromptDiff]] = []
    rest = list(diffs)
    while len(shares) < readers:
        packed = pack(rest, room)
        if not packed.included:
            break
        shares.append(packed.included)
        rest = packed.left_out
    return [shares[0] + rest, *shares[1:]] if shares else [rest]


def _rows(file: FileDiff, symbols: Sequence[Node] = (), sides: Collection[Side] = tuple(Side)) -> Iterator[str]:
    """Yields the file's rows, with line numbers on `sides`. An unparsed file's hunks have git's headings."""
    is_parsed = any(node.kind is not NodeKind.FILE for node in symbols)
    by_line = SymbolsByLine(symbols)
    for hunk in file.hunks:
        heading = _hunk_heading(by_line.edited_in(hunk)) if is_parsed else hunk.context
        yield f"@@ {heading}".rstrip()
        for line in hunk.lines:
            side = Side.OLD if line.mark == "-" else Side.NEW
            yield numbered(line.number(side) if side in sides else None, line.mark, line.text)


def _hunk_heading(edited: Sequence[Node]) -> str:
    """Names the functions that a hunk edits, with the lines that each spans."""
    functions = [node for node in edited if node.kind is NodeKind.FUNCTION]
    present = [node for node in functions if node.change is not Mark.REMOVED][:MOST_NAMED]
    return one_line("; ".join(f"in {node.name}, lines {node.line}-{node.end_line}" for node in present))
