"""Fills the room that "Before and after" has for edits, and accounts for every edited line that it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

from reviewd.pages.code import MAX_SNIPPET_LINE, DiffRow, ShownFile, dedented
from reviewd.pages.diagrams.before_after import GENERATED_LINES, BeforeAfterDiagram
from reviewd.pages.diagrams.graph import is_changed, lines
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.edit_rows import (
    Omission,
    find_imports,
    find_omissions,
    find_renamed,
    find_reordered,
    has_word,
    is_only_laid_out_anew,
    only_replaces,
    rows_by_node,
)
from reviewd.pages.edits import Repeat
from reviewd.pages.words import count, series
from reviewd.records.changemap import Node, NodeKind

MIN_ROWS = 12
"""An edit is not cut to fewer rows than this."""
SHORT_EDIT = 6
"""The room is shared among up to three edits that have more lines than this."""
SPARE_ROWS = 4
"""An edit may exceed its room by this many rows, if it is then shown whole."""
HEADING_ROWS = 2
ROW_CHARACTERS = 68
MAX_BRIDGED_ROWS = 2
"""This many rows between two shown ones are shown too, since saying that they are left out would take a row."""
MAX_EXAMINED_NODES = 100
MAX_NAMED_REPEATS = 2
MAX_INDENT = 12
"""A part that would be indented further than this starts at the margin."""

_INDENTED_LANGUAGES = (".py", ".yml", ".yaml")
_PAIRED = (Omission.REORDERED, Omission.LAYOUT, Omission.REPEATED, Omission.RENAMED)
"""Such a row would seem to be lost or new if it were shown without the other of its pair."""

FindFile = Callable[[str], ShownFile | None]


class EditPart(NamedTuple):
    """Consecutive rows, and what is left out after them."""

    rows: list[DiffRow]
    omitted: str = ""


class ShownEdit(NamedTuple):
    node: Node
    place: CodePlace
    parts: list[EditPart]
    repeats: list[Repeat]
    """The edits in it that the change also makes in other files."""


class EditSelection:
    """Makes the choice when it is created. Room is counted in rows on the screen, where a long line takes several."""

    def __init__(self, diagram: BeforeAfterDiagram, map_nodes: Iterable[Node], file: FindFile) -> None:
        candidates, room = diagram.edits, diagram.edit_rows
        self._stated = diagram.replacements
        self._file = file
        self._nodes_in = defaultdict(list)
        for node in {node.id: node for node in (*map_nodes, *candidates)}.values():
            if is_changed(node) and node.kind is not NodeKind.TABLE and not node.repo:
                self._nodes_in[node.path].append(node)
        self._rows_in: dict[str, dict[str, list[DiffRow]]] = {}
        self._shown_repeats: set[Repeat] = set()
        self._omissions: Counter[Omission] = Counter()
        self._cut_lines = 0
        self.is_example = False
        """No row tells anything new, so one edit is shown as an example, and `other_omissions` covers all."""
        self.shown: list[ShownEdit] = []
        self.unshown: list[Node] = []
        """The nodes for which there is no room."""
        self.total_lines = lines(*candidates)

        rivals = sum(lines(node) > SHORT_EDIT for node in candidates) if self.total_lines > room else 1
        share = max(room // min(rivals or 1, 3), MIN_ROWS)
        for number, node in enumerate(candidates):
            is_bulk = self.shown and node.kind is NodeKind.FILE and lines(node) > GENERATED_LINES
            if room > 0 and not self.unshown and not is_bulk and number < MAX_EXAMINED_NODES:
                room -= self._take(node, min(share, room))
            else:
                self.unshown.append(node)
        if candidates and not self.shown and not self.unshown:
            self._take_anyway(candidates[0])
        self.unshown.sort(key=lines, reverse=True)

    @property
    def unshown_lines(self) -> int:
        return lines(*self.unshown) + self._cut_lines

    @property
    def other_omissions(self) -> str:
        """What the nodes hold that are not shown because no row of theirs tells anything new."""
        return _describe(self._omissions)

    def _take(self, node: Node, room: int) -> int:
        """Shows a node's edit if it tells anything and there is room. Returns the rows that this takes."""
        rows = self._rows_of(node)
        omitted = self._omitted(rows, node)
        if len(omitted) == len(rows):
            self._omissions.update(omitted.values())
            return 0
        if room < min(MIN_ROWS, _height(row for row in rows if row not in omitted) - SPARE_ROWS):
            self.unshown.append(node)
            return 0
        return self._show(node, rows, omitted, room)

    def _take_anyway(self, node: Node) -> None:
        """Shows the first edit of a change that has only comments, imports, moves or no text at all."""
        rows = self._rows_of(node)
        self.is_example = True
        self._show(node, rows, {}, MIN_ROWS)

    def _show(self, node: Node, rows: Sequence[DiffRow], omitted: dict[DiffRow, Omission], room: int) -> int:
        file = self._file(node.path)
        all_rows = file.rows if file else []
        if _height(row for row in rows if row not in omitted) > room + SPARE_ROWS:
            omitted |= dict.fromkeys(find_renamed([row for row in rows if row not in omitted]), Omission.RENAMED)
            # If only one end of a move were shown, its lines would seem to be lost or new.
            omitted |= dict.fromkeys(find_reordered([row for row in rows if row not in omitted]), Omission.REORDERED)
        elif sum(reason is Omission.COMMENT for reason in omitted.values()) <= MAX_BRIDGED_ROWS:
            omitted = {row: reason for row, reason in omitted.items() if reason is not Omission.COMMENT}
        telling = [row for row in rows if row not in omitted]
        chosen = set(telling) if _height(telling) <= room + SPARE_ROWS else _longest_runs(all_rows, set(telling), room)
        cut = [row for row in telling if row not in chosen]
        omitted |= {row: Omission.CUT_ADDED if row.new else Omission.CUT_REMOVED for row in cut}
        self._cut_lines += len(cut)
        parts = _parts(file, chosen, omitted) if file else []
        if parts and (elsewhere := self._removed_elsewhere(node)):
            parts.append(EditPart([], _describe({Omission.ELSEWHERE: elsewhere})))
        repeats = dict.fromkeys(repeat for row in telling if row in chosen and (repeat := _repeat_of(row)))
        self._shown_repeats.update(repeats)
        is_stated = any(only_replaces(row, self._stated) for row in chosen)
        widespread = [repeat for repeat in repeats if repeat.files > 1 and not is_stated]
        self.shown.append(ShownEdit(node, place_of(node), parts, widespread[:MAX_NAMED_REPEATS]))
        return HEADING_ROWS + sum(_height(part.rows) + bool(part.omitted) for part in parts)

    def _omitted(self, rows: Sequence[DiffRow], node: Node) -> dict[DiffRow, Omission]:
        repeated = [row for row in rows if _repeat_of(row) in self._shown_repeats or only_replaces(row, self._stated)]
        omitted = dict.fromkeys(repeated, Omission.REPEATED)
        file = self._file(node.path)
        if not (file and rows):
            return {}
        imports = find_imports(file) if node.kind is NodeKind.FILE else ()
        omitted |= find_omissions([row for row in rows if row not in omitted], imports)
        if not node.path.endswith(_INDENTED_LANGUAGES):
            return dict.fromkeys(rows, Omission.LAYOUT) if is_only_laid_out_anew(rows, file) else omitted
        # Where indentation is syntax and nothing else changes, it is the edit.
        if len(omitted) == len(rows):
            return {row: reason for row, reason in omitted.items() if reason is not Omission.LAYOUT}
        return omitted

    def _rows_of(self, node: Node) -> list[DiffRow]:
        if node.path not in self._rows_in:
            file = self._file(node.path)
            self._rows_in[node.path] = rows_by_node(file, self._nodes_in[node.path]) if file else {}
        return [row for row in self._rows_in[node.path].get(node.id, []) if row.text.strip()]

    def _removed_elsewhere(self, node: Node) -> int:
        """Returns how many of a symbol's removed lines are not at its place, as when it has moved."""
        rows = self._rows_in[node.path].get(node.id, [])
        return 0 if node.kind is NodeKind.FILE else max(node.removed - sum(row.kind == "removed" for row in rows), 0)


def _repeat_of(row: DiffRow) -> Repeat | None:
    return row.edit.repeat if row.edit else None


def _height(rows: Iterable[DiffRow]) -> int:
    return sum(1 + min(len(row.text.strip()), MAX_SNIPPET_LINE) // ROW_CHARACTERS for row in rows)


def _first_rows(rows: list[DiffRow], room: int) -> list[DiffRow]:
    """Returns as many rows as fit, and at least one."""
    heights = accumulate(_height([row]) for row in rows[:room])
    return rows[: max(sum(height <= room for height in heights), 1)]


def _longest_runs(all_rows: Sequence[DiffRow], telling: Collection[DiffRow], room: int) -> set[DiffRow]:
    """Returns the longest runs of edits that fit.

    A removed line without its replacement would seem to be lost. So only the first run may be cut, and one that only
    removes lines is shown only if none adds any.
    """
    # A bracket or a blank line that both sides share by chance does not end a run.
    groups = groupby(filter(_is_edit_or_has_word, all_rows), lambda row: row.kind == "context")
    runs = [[row for row in run if row in telling] for is_context, run in groups if not is_context]
    longest, *others = sorted(runs, key=lambda run: (any(row.new for row in run), len(run)), reverse=True)
    removed = [row for row in longest if row.kind == "removed"]
    added = [row for row in longest if row.kind == "added"]
    removed = _first_rows(removed, max(room // 3, room - _height(added)))
    chosen = {*removed, *_first_rows(added, room - _height(removed))}
    for run in others:
        if any(row.new for row in run) and _height(chosen) + _height(run) <= room:
            chosen.update(run)
    return chosen


def _is_edit_or_has_word(row: DiffRow) -> bool:
    return row.kind != "context" or has_word(row)


def _parts(file: ShownFile, chosen: set[DiffRow], omitted: Mapping[DiffRow, Omission]) -> list[EditPart]:
    """Returns the chosen rows with the context that joins them, parted wherever something is left out."""
    may_bridge = {row for row, reason in omitted.items() if reason not in _PAIRED}
    shown = {row for section in file.sections for row in _with_context(section.rows, chosen, may_bridge)}
    parts: list[tuple[list[DiffRow], Counter[Omission]]] = [([], Counter())]
    for section in file.sections:
        is_parted = True
        for row in section.rows:
            if row in shown:
                if is_parted:
                    parts.append(([], Counter()))
                parts[-1][0].append(row)
            elif row in omitted:
                parts[-1][1][omitted[row]] += 1
            is_parted = row not in shown and (is_parted or bool(row.text.strip()))
    depths = [min(map(_indent, rows)) for rows, _ in parts if rows]
    is_deep = bool(depths) and max(depths) - min(depths) > MAX_INDENT
    depth = None if is_deep else min(depths, default=0)
    return [EditPart(dedented(rows, depth), _describe(counts)) for rows, counts in parts if rows or counts]


def _with_context(rows: Sequence[DiffRow], chosen: set[DiffRow], omitted: Collection[DiffRow]) -> Iterator[DiffRow]:
    """Yields a hunk's chosen rows, the few rows between two of them, and the line that opens their block."""
    filled = (row for row in rows if row.text.strip())
    runs = [list(run) for _, run in groupby(filled, chosen.__contains__)]
    for index, run in enumerate(runs):
        is_bridge = 0 < index < len(runs) - 1 and len(run) <= MAX_BRIDGED_ROWS
        if run[0] in chosen or (is_bridge and all(row.kind == "context" or row in omitted for row in run)):
            yield from run
        elif index < len(runs) - 1 and run[-1].kind == "context" and _indent(run[-1]) < _indent(runs[index + 1][0]):
            yield run[-1]


def _indent(row: DiffRow) -> int:
    return len(row.text) - len(row.text.lstrip())


def _describe(counts: Mapping[Omission, int]) -> str:
    return series(f"{count(counts[reason], 'line')} {reason.value}" for reason in Omission if counts.get(reason))
