"""Gives each edited row of a file to a symbol, and weighs how much it tells a reader.

The weights are guesses. They only decide what is shown first, and the page never states them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from reviewd.changemap.headings import SymbolsByLine
from reviewd.changemap.languages import is_code
from reviewd.changemap.repeats import MAX_LINE_LENGTH, only_replacement
from reviewd.pages.code import DiffRow, ShownFile
from reviewd.pages.edits import MAX_MATCHED_LINES, Edit, runs_of
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.diff import FileStatus

MAX_HIGHLIGHTED_ROWS = 400
"""Comments are known by their colour, so later rows of an edit all count as code."""
MAX_ROWS_FOR_MOVES = 20_000
MIN_RESPACED_LINES = 3
MIN_MOVED_LETTERS = 12

NEW_WEIGHT = 1.0
REMOVED_WEIGHT = 0.35
REORDERED_WEIGHT = 0.2
MECHANICAL_WEIGHT = 0.02
"""For a line that only replaces a name, moves into a block or out of one, or is too long to read."""

_IMPORT = re.compile(
    r"\s*(import\b|from \S+ import\b|} from [\"']|(pub )?(use \S+(::.*|;)|mod \w+;)$|using [\w. =]+;|#include\b"
    r"|require(_relative)? [\"']|const .* = require\()"
)
_IMPORT_END = re.compile(r"} from [\"']")
_GO_IMPORT = re.compile(r'\t([\w.]+ )?"[^" ]+"$')
_LISTED_NAME = re.compile(r'\s+(type )?\w+( as \w+)?,?$|\t([\w.]+ )?"[^" ]+"$|\)$')
_COMMENT_START = re.compile(r"\s*(#|/[/*]|\*|--|<!--|[\"']{3})")
_CODE = re.compile(r"[={}\[\]]|\w\(|^\s*(return|raise|if|else|pass|break|continue)\b")
_PROSE = re.compile(r"\s*(?!(?:if|elif|for|while|return|assert|raise|with|from|and|or|not)\b)[A-Za-z]+( [^\s=\"]+){5,}")
_WORD = re.compile(r"(\w+)")
_STYLE = re.compile(r"""[\s,;'"]+""")


class MovedLines:
    """The lines whose text, indentation apart, a change removes in one place and adds in another."""

    def __init__(self, files: Sequence[ShownFile]) -> None:
        totals = accumulate(file.row_count for file in files)
        searched = (file for file, total in zip(files, totals, strict=True) if total <= MAX_ROWS_FOR_MOVES)
        blocks = [block for file in searched for run in runs_of(file.hunks) for block in (run.removed, run.added)]
        self._counts = Counter(_marked_text(edit) for block in blocks for edit in block if not edit.is_spacing)
        self._edits: set[Edit] = set()
        for block in blocks:
            edits = (edit for edit in block if not edit.is_spacing)
            for is_on_both_sides, group in groupby(edits, lambda edit: self._count_opposite(edit) > 0):
                if is_on_both_sides and self._is_distinct(stretch := list(group)):
                    self._edits.update(stretch)

    def __contains__(self, row: DiffRow) -> bool:
        return bool(row.edit and not row.edit.is_spacing and (row.edit.is_only_moved or row.edit in self._edits))

    def _count_opposite(self, edit: Edit) -> int:
        is_added, text = _marked_text(edit)
        return self._counts[not is_added, text]

    def _is_distinct(self, stretch: Sequence[Edit]) -> bool:
        """Whether consecutive lines have enough text that is not also copied, so that they are not alike by chance."""
        accounted = (edit for edit in stretch if self._counts[_marked_text(edit)] <= self._count_opposite(edit))
        return sum(letter.isalnum() for edit in accounted for letter in edit.text) >= MIN_MOVED_LETTERS


def _marked_text(edit: Edit) -> tuple[bool, str]:
    return edit.line.mark == "+", edit.text.strip()


def rows_by_node(file: ShownFile, nodes: Sequence[Node]) -> dict[str, list[DiffRow]]:
    """Returns the edited rows by the id of the innermost changed symbol around each, or else by the file's path."""
    symbols = SymbolsByLine([node for node in nodes if node.kind is not NodeKind.FILE])
    owned = defaultdict(list)
    position = 0
    for row in file.rows:
        position = row.new or position
        if row.kind != "context":
            owner = symbols.at_head(row.new) if row.new else symbols.at_base(row.line, position)
            owned[owner.id if owner else file.diff.path].append(row)
    return owned


def weigh(rows: Sequence[DiffRow], file: ShownFile, node: Node, moved: MovedLines) -> dict[DiffRow, float]:
    """Returns the weights of a node's rows, without those that do not seem to alter what the code does."""
    if node.is_cosmetic:
        return {}
    imports = _find_imports(file) if node.kind is NodeKind.FILE else set()
    comments = set(filter(_is_comment, rows[:MAX_HIGHLIGHTED_ROWS]))
    comments |= {row for row in rows if node.kind is not NodeKind.FILE and _is_docstring_text(row, file)}
    restyled = _find_restyled(rows, file) | find_respaced(rows, file).keys()
    own_texts = {(bool(row.new), row.text.strip()) for row in rows}
    code = []
    for row in rows:
        moves_to_other_symbol = row in moved and (not row.new, row.text.strip()) not in own_texts
        if has_word(row) and not (row in imports or row in comments or row in restyled or moves_to_other_symbol):
            code.append(row)
    weights = {row: NEW_WEIGHT if row.new else REMOVED_WEIGHT for row in code}
    weights |= {row: MECHANICAL_WEIGHT for row in code if len(row.text) > MAX_LINE_LENGTH}
    marked_texts = {(row.kind, row.text) for row in code}
    for row in filter(moved.__contains__, code):
        keeps_depth = {("added", row.text), ("removed", row.text)} <= marked_texts
        weights[row] = REORDERED_WEIGHT if keeps_depth else MECHANICAL_WEIGHT
    return weights | dict.fromkeys(_find_renamed(code), MECHANICAL_WEIGHT)


def find_respaced(rows: Sequence[DiffRow], file: ShownFile) -> dict[DiffRow, int]:
    """Returns the rows that stay if whitespace is ignored, with their old lines, provided that enough are edited."""
    own = set(rows)
    kept: dict[DiffRow, int] = {}
    for span in file.spanning(rows):
        kept |= _kept_rows([row for row in span if row in own or not row.edit])
    return kept if sum(row in own for row in kept) >= 2 * MIN_RESPACED_LINES else {}


def _kept_rows(span: Sequence[DiffRow]) -> dict[DiffRow, int]:
    """Git takes some lines of an indented block for unchanged by chance, so the block is compared as a whole.

    If that loses an unchanged line that is like no edited one, code has moved past it, and each run is compared alone.
    """
    pairs = _same_apart_from_whitespace(span)
    unchanged = {row for row in span if not row.edit and has_word(row)}
    lost = unchanged - ({old for old, _ in pairs} & {new for _, new in pairs})
    if {row.text.strip() for row in lost} - {row.text.strip() for row in span if row.edit}:
        runs = (list(run) for _, run in groupby(span, unchanged.__contains__))
        pairs = [pair for run in runs for pair in _same_apart_from_whitespace(run)]
    return {old: old.line for old, _ in pairs} | {new: old.old or 0 for old, new in pairs}


def _same_apart_from_whitespace(rows: Sequence[DiffRow]) -> list[tuple[DiffRow, DiffRow]]:
    """Returns pairs of a row at the base and a row at the head."""
    old, new = [row for row in rows if row.old], [row for row in rows if row.new]
    if max(len(old), len(new)) > MAX_MATCHED_LINES:
        return []
    old_texts, new_texts = ([" ".join(row.text.split()) for row in side] for side in (old, new))
    pairs: list[tuple[DiffRow, DiffRow]] = []
    for old_start, new_start, size in SequenceMatcher(None, old_texts, new_texts).get_matching_blocks():
        before = old[old_start : old_start + size]
        # Blank lines and lone brackets match by chance.
        if any(map(has_word, before)):
            pairs += zip(before, new[new_start : new_start + size], strict=True)
    return pairs


def replacement_in(row: DiffRow) -> tuple[str, str] | None:
    """Returns the one replacement that is all that differs between a row and its partner, if there is one."""
    texts = _old_and_new(row)
    return only_replacement(*texts) if texts else None


def has_word(row: DiffRow) -> bool:
    return bool(_WORD.search(row.text))


def _is_comment(row: DiffRow) -> bool:
    """A hunk that starts inside a docstring is coloured the wrong way round, so the text must agree with the colour."""
    return bool(_COMMENT_START.match(row.text) or not _CODE.search(row.text)) and row.is_comment


def _is_docstring_text(row: DiffRow, file: ShownFile) -> bool:
    return file.diff.path.endswith(".py") and bool(_PROSE.fullmatch(row.text))


def _find_imports(file: ShownFile) -> set[DiffRow]:
    """Returns the rows of import statements. A statement of several lines is known by its first line or its last."""
    if not is_code(file.diff.path):
        return set()
    imports: set[DiffRow] = set()
    for section in file.sections:
        for is_listed, group in groupby(enumerate(section.rows), lambda pair: bool(_LISTED_NAME.match(pair[1].text))):
            indexes, rows = zip(*group, strict=True)
            around = section.rows[max(indexes[0] - 1, 0) : indexes[-1] + 2]
            if not is_listed:
                imports.update(row for row in rows if _IMPORT.match(row.text) or _is_first_package_line(row, file))
            elif _IMPORT.match(around[0].text) or _IMPORT_END.match(around[-1].text) or _is_go_imports(rows, file):
                imports.update(rows)
    return imports


def _is_first_package_line(row: DiffRow, file: ShownFile) -> bool:
    """A new file's package follows from its path. In an old file, another package is news."""
    return row.text.startswith("package ") and file.diff.status is FileStatus.ADDED


def _is_go_imports(rows: Sequence[DiffRow], file: ShownFile) -> bool:
    return file.diff.path.endswith(".go") and any(_GO_IMPORT.match(row.text) for row in rows)


def _find_restyled(rows: Sequence[DiffRow], file: ShownFile) -> set[DiffRow]:
    """Returns the rows that differ only in whitespace, quotes and separators: from their partner, or as a run."""
    restyled = {row for row in rows if len({_STYLE.sub("", text) for text in _old_and_new(row) or ()}) == 1}
    own = set(rows)
    for span in file.spanning(rows):
        for is_own, group in groupby(span, own.__contains__):
            if is_own and _is_restyled(run := list(group)):
                restyled.update(run)
    return restyled


def _is_restyled(run: Sequence[DiffRow]) -> bool:
    old, new = ("".join(row.text for row in run if row.kind == kind) for kind in ("removed", "added"))
    return _STYLE.sub("", old) == _STYLE.sub("", new)


def _old_and_new(row: DiffRow) -> tuple[str, str] | None:
    if not (row.edit and row.edit.partner):
        return None
    return (row.edit.partner.text, row.text) if row.new else (row.text, row.edit.partner.text)


def _find_renamed(rows: Sequence[DiffRow]) -> list[DiffRow]:
    """Returns the rows that differ from their partner only by words that other rows of the edit replace alike."""
    replacements = {row: _replaced_words(row) for row in rows}
    counts = Counter(pair for row, pairs in replacements.items() if row.new for pair in pairs)
    return [row for row, pairs in replacements.items() if pairs and all(counts[pair] > 1 for pair in pairs)]


def _replaced_words(row: DiffRow) -> set[tuple[str, str]]:
    """Returns each old and new word, if nothing else differs between a row and its partner."""
    old, new = (_WORD.split(text.strip()) for text in _old_and_new(row) or ("", ""))
    if old[::2] != new[::2]:
        return set()
    pairs = {pair for pair in zip(old[1::2], new[1::2], strict=True) if pair[0] != pair[1]}
    return pairs if all(word.isidentifier() for pair in pairs for word in pair) else set()
