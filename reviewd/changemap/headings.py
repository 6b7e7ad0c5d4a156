"""Names the symbols that a hunk edits. Git's own heading is the last unindented line above it, which is often wrong."""

from collections.abc import Iterable, Iterator, Sequence

from reviewd.changemap.languages import language_of
from reviewd.records.changemap import ChangeMap, Mark, Node, NodeKind
from reviewd.records.diff import FileDiff, Hunk, Side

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
        changed = [node for node in symbols if node.change is not Mark.UNCHANGED]
        self._at_head = _innermost_by_line(changed, Side.NEW)
        self._at_base = _innermost_by_line(changed, Side.OLD)

    def at_head(self, line: int) -> Node | None:
        return self._at_head.get(line)

    def at_base(self, line: int, previous: int) -> Node | None:
        """Returns the symbol that loses a line. `previous` is the last line before it at the head."""
        # A round that was stored without `old_lines` has only the lines on either side to go by.
        neighbours = filter(None, (self.at_head(previous + 1), self.at_head(previous)))
        guesses = (node for node in neighbours if node.removed and not (node.old_lines or node.old_id))
        return self._at_base.get(line) or next(guesses, None)

    def edited_in(self, hunk: Hunk) -> list[Node]:
        """Returns the innermost symbol of each added or removed line, without repeats."""
        return list({node.id: node for node in self._symbols_of_lines(hunk) if node}.values())

    def _symbols_of_lines(self, hunk: Hunk) -> Iterator[Node | None]:
        previous = next((line.new - 1 for line in hunk.lines if line.new), 0)
        for line in hunk.lines:
            previous = line.new or previous
            if line.mark != " " and line.text.strip():
                yield self.at_head(previous) if line.new else self.at_base(line.old or 0, previous)


def _heading(edited: Sequence[Node]) -> str:
    names = list(dict.fromkeys(node.name for node in edited))
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _innermost_by_line(symbols: Iterable[Node], side: Side) -> dict[int, Node]:
    placed = [(lines, node) for node in symbols for lines in _lines_of(node, side)]
    innermost: dict[int, Node] = {}
    for lines, node in sorted(placed, key=lambda pair: -len(pair[0])):
        innermost |= dict.fromkeys(lines, node)
    return innermost


def _lines_of(node: Node, side: Side) -> list[range]:
    """Returns the lines of a symbol's definitions on one side, as far as they are known."""
    own_side = Side.OLD if node.change is Mark.REMOVED else Side.NEW
    definitions = [(own_side, node.line, node.end_line), *node.other_definitions]
    if node.old_lines:
        definitions.append((Side.OLD, *node.old_lines))
    return [range(first, last + 1) for one_side, first, last in definitions if one_side is side]
