"""Changes how much unchanged code surrounds the changed lines of a diff."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from reviewd.records.changemap import Node
from reviewd.records.diff import DiffLine, FileDiff, Hunk

SMALL_HUNK_LINES = 30
LONGEST_FUNCTION_LINES = 150
"""A longer function is not shown whole. The hunk's heading gives its lines, and the model can read them."""


def with_one_line_of_context(file: FileDiff) -> FileDiff:
    """Fixes are often scattered single lines, whose usual context would be several times their size."""
    return file.but(hunks=[part for hunk in file.hunks for part in _tightened(hunk)])


def with_whole_functions(file: FileDiff, functions: Sequence[Node], head_lines: Sequence[str]) -> FileDiff:
    """Adds the rest of each function that a small hunk changes. Hunks that then meet become one."""
    placed = [pair for hunk in file.hunks for pair in _with_positions(hunk)]
    wanted: set[int] = set()
    for hunk in file.hunks:
        changed = [position for position, line in _with_positions(hunk) if line.mark != " "]
        if len(changed) <= SMALL_HUNK_LINES:
            for position in changed:
                wanted.update(_lines_of_function_at(position, functions))
    missing = wanted - {line.new for _, line in placed}
    placed += [(n, DiffLine(" ", None, n, head_lines[n - 1])) for n in missing if 0 < n <= len(head_lines)]
    if len(placed) == sum(len(hunk.lines) for hunk in file.hunks):
        return file
    hunks: list[Hunk] = []
    previous = -2.0
    for position, line in sorted(placed, key=lambda pair: pair[0]):
        if position - previous > 1:
            hunks.append(Hunk(lines=[]))
        hunks[-1].lines.append(line)
        previous = position
    return file.but(hunks=hunks)


def _tightened(hunk: Hunk) -> Iterator[Hunk]:
    changed = {index for index, line in enumerate(hunk.lines) if line.mark != " "}

    def is_near_a_change(index: int) -> bool:
        return not changed.isdisjoint((index - 1, index, index + 1))

    for is_near, indexes in groupby(range(len(hunk.lines)), key=is_near_a_change):
        if is_near:
            yield Hunk(lines=[hunk.lines[index] for index in indexes])


def _with_positions(hunk: Hunk) -> Iterator[tuple[float, DiffLine]]:
    """Yields each line with its place at the head. A removed line stands halfway between its neighbours there."""
    previous = next((line.new for line in hunk.lines if line.new), 1) - 1
    for line in hunk.lines:
        previous = line.new or previous
        yield line.new or previous + 0.5, line


def _lines_of_function_at(position: float, functions: Sequence[Node]) -> range:
    """Returns the lines of the outermost function around a position that is short enough to show."""
    spans = [range(node.line, node.end_line + 1) for node in functions if node.line <= position < node.end_line + 1]
    return max((span for span in spans if len(span) <= LONGEST_FUNCTION_LINES), key=len, default=range(0))
