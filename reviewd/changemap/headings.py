"""Names the symbols that a hunk edits. Git's own heading is the last unindented line above it, which is often wrong."""

from collections.abc import Iterable, Iterator, Sequence

from reviewd.changemap.languages import language_of
from reviewd.records.changemap import ChangeMap, Mark, Node, NodeKind
from reviewd.records.diff import FileDiff, Hunk

MOST_NAMED = 3


def with_headings(files: Iterable[FileDiff], change_map: ChangeMap) -> list[FileDiff]:
    """Returns the diffs with each hunk's `context` naming what it edits. An unparsed file keeps git's heading."""
    unparsed = set(change_map.unparsed_paths)
    symbols: dict[str, list[Node]] = {}
    for node in change_map.nodes:
        if node.kind is not NodeKind.FILE and node.change is not Mark.UNCHANGED and not node.repo:
            symbols.setdefault(node.path, []).append(node)

    headed = []
    for file in files:
        if language_of(file.path) and file.path not in unparsed:
            in_file = [node for path in {file.path, file.old_path} for node in symbols.get(path or "", ())]
            by_line = SymbolsByLine(in_file)
            hunks = [hunk.but(context=_heading(by_line.edited_in(hunk))) for hunk in file.hunks]
            headed.append(file.but(hunks=hunks))
        else:
            headed.append(file)
    return headed


class SymbolsByLine:
    """The changed symbols among one file's nodes."""

    def __init__(self, symbols: Sequence[Node]) -> None:
        self._removed = innermost_by_line(node for node in symbols if node.change is Mark.REMOVED)
        self._present = innermost_by_line(node for node in symbols if node.change in (Mark.ADDED, Mark.CHANGED))

    def edited_in(self, hunk: Hunk) -> list[Node]:
        """Returns the innermost symbol of each added or removed line, without repeats."""
        nodes = _symbols_of_lines(hunk, self._removed, self._present)
        return list({node.id: node for node in nodes if node}.values())


def _heading(edited: Sequence[Node]) -> str:
    names = list(dict.fromkeys(node.name for node in edited))
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _symbols_of_lines(hunk: Hunk, removed: dict[int, Node], present: dict[int, Node]) -> Iterator[Node | None]:
    previous = next((line.new - 1 for line in hunk.lines if line.new), 0)
    for line in hunk.lines:
        previous = line.new or previous
        if line.mark == "+" and line.text.strip():
            yield present.get(previous)
        elif line.mark == "-" and line.text.strip():
            # The map has a changed symbol's lines at the head only. There, a removed line lies between two others.
            neighbours = (present.get(previous + 1), present.get(previous))
            yield removed.get(line.old or 0) or next((node for node in neighbours if node and node.removed), None)


def innermost_by_line(symbols: Iterable[Node]) -> dict[int, Node]:
    """Returns the innermost symbol at each line."""
    innermost: dict[int, Node] = {}
    for node in sorted(symbols, key=lambda node: node.line - node.end_line):
        innermost |= dict.fromkeys(range(node.line, node.end_line + 1), node)
    return innermost
