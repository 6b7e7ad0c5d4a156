"""Says of each edited row of a file which symbol it belongs to, and whether it tells a reader anything."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import Enum
from itertools import groupby

from reviewd.changemap.headings import innermost_by_line
from reviewd.changemap.languages import is_code
from reviewd.changemap.repeats import only_replacement
from reviewd.pages.code import DiffRow, ShownFile
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import FileStatus

MAX_COMPARED_ROWS = 400

_IMPORT = re.compile(
    r"\s*(import\b|from \S+ import\b|} from [\"']|(pub )?(use \S+(::.*|;)|mod \w+;)$|using [\w. =]+;|#include\b"
    r"|require(_relative)? [\"'])"
)
_IMPORT_END = re.compile(r"} from [\"']")
_GO_IMPORT = re.compile(r'\t([\w.]+ )?"[^" ]+"$')
_LISTED_NAME = re.compile(r'\s+(type )?\w+( as \w+)?,?$|\t([\w.]+ )?"[^" ]+"$|\)$')
_COMMENT_START = re.compile(r"\s*(#|/[/*]|\*|--|<!--|[\"']{3})")
_CODE = re.compile(r"[={}\[\]]|\w\(|^\s*(return|raise|if|else|pass|break|continue)\b")
_WORD = re.compile(r"(\w+)")
_LAYOUT = re.compile(r"\s+|,(?=\s*[)\]}])")


class Omission(Enum):
    """Why an edited row is left out. The value completes "3 lines"."""

    CUT_REMOVED = "removed (not shown)"
    CUT_ADDED = "added (not shown)"
    ELSEWHERE = "removed in another place"
    REPEATED = "with the repeated edit above"
    RENAMED = "with only a name replaced"
    MOVED_IN = "moved from elsewhere"
    MOVED_OUT = "moved elsewhere"
    REORDERED = "moved or realigned"
    LAYOUT = "indented or wrapped anew"
    COMMENT = "of comments"
    IMPORT = "of imports"


def rows_by_node(file: ShownFile, nodes: Sequence[Node]) -> dict[str, list[DiffRow]]:
    """Gives each edited row to the innermost of the file's changed nodes around it."""
    symbols = [node for node in nodes if node.kind is not NodeKind.FILE]
    at_base = innermost_by_line(node for node in symbols if node.change is Mark.REMOVED)
    at_head = innermost_by_line(node for node in symbols if node.change is not Mark.REMOVED)
    whole_file = next((node for node in nodes if node.kind is NodeKind.FILE), None)
    owned = defaultdict(list)
    position = 0
    for row in file.rows:
        position = row.new or position
        if row.kind == "context":
            continue
        owner = at_head.get(row.new) if row.new else at_base.get(row.line) or _losing_node(row, position, at_head)
        owner = owner or whole_file or min(nodes, key=lambda node: abs(node.line - row.line))
        owned[owner.id].append(row)
    return owned


def _losing_node(row: DiffRow, position: int, at_head: dict[int, Node]) -> Node | None:
    """Returns the edited symbol that a removed row was in. `position` is the last line before it at the head."""
    partner = row.edit.partner.number if row.edit and row.edit.partner else 0
    around = (at_head.get(line) for line in (partner, position, position + 1))
    return next((node for node in around if node and node.change is Mark.CHANGED and node.removed), None)


def find_omissions(rows: Sequence[DiffRow], imports: Collection[DiffRow]) -> dict[DiffRow, Omission]:
    """Returns the rows of a node's edit that do not alter what its code does, as far as their text shows."""
    omitted = dict.fromkeys(filter(_is_indented_anew, rows[:MAX_COMPARED_ROWS]), Omission.LAYOUT)
    # Lines that move within one function change the order of its steps, so they are shown.
    own_edits = {row.edit for row in rows}
    for row in rows[:MAX_COMPARED_ROWS]:
        if row in imports:
            omitted[row] = Omission.IMPORT
        elif row.edit and row.edit.is_only_moved and row.edit.counterpart not in own_edits:
            omitted[row] = Omission.MOVED_IN if row.new else Omission.MOVED_OUT
        elif row not in omitted and _is_comment(row):
            omitted[row] = Omission.COMMENT
    return omitted


def _is_comment(row: DiffRow) -> bool:
    """A hunk that starts inside a docstring is coloured the wrong way round, so the text must agree with the colour."""
    return bool(_COMMENT_START.match(row.text) or not _CODE.search(row.text)) and row.is_comment


def find_imports(file: ShownFile) -> set[DiffRow]:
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


def is_only_laid_out_anew(rows: Sequence[DiffRow], file: ShownFile) -> bool:
    """Whether the text from a node's first edited row to its last differs in nothing but whitespace."""
    own, all_rows = set(rows), file.rows
    span = all_rows[all_rows.index(rows[0]) : all_rows.index(rows[-1]) + 1]
    span = [row for row in span if row.kind == "context" or row in own]
    sides = ([row.text for row in span if row.kind != other_side] for other_side in ("removed", "added"))
    return len({_LAYOUT.sub("", "".join(texts)) for texts in sides}) == 1


def _is_indented_anew(row: DiffRow) -> bool:
    return bool(row.edit and row.edit.partner and row.edit.partner.text.strip() == row.text.strip())


def only_replaces(row: DiffRow, replacements: Collection[tuple[str, str]]) -> bool:
    """Whether one of these replacements is all that differs between a row and its partner."""
    texts = _old_and_new(row)
    return bool(replacements and texts) and only_replacement(*texts) in replacements


def _old_and_new(row: DiffRow) -> tuple[str, ...]:
    if not (row.edit and row.edit.partner):
        return ()
    return (row.edit.partner.text, row.text) if row.new else (row.text, row.edit.partner.text)


def find_reordered(rows: Sequence[DiffRow]) -> list[DiffRow]:
    """Returns the rows whose text, spaces apart, the edit removes as often as it adds it.

    Lone brackets match by chance, so they count only beside rows with words.
    """
    texts = {row: " ".join(row.text.split()) for row in rows}
    added = Counter(texts[row] for row in rows if row.new)
    removed = Counter(texts[row] for row in rows if not row.new)
    kept = [row for row in rows if added[texts[row]] == removed[texts[row]] and has_word(row)]
    brackets = [row for row in rows if not has_word(row) and added[texts[row]] and removed[texts[row]]]
    return kept + brackets if kept else []


def has_word(row: DiffRow) -> bool:
    return bool(_WORD.search(row.text))


def find_renamed(rows: Sequence[DiffRow]) -> list[DiffRow]:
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
