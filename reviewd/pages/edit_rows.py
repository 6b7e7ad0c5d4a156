"""Gives each edited row of a file to a symbol, and weighs how much it tells a reader.

The weights are guesses. They only decide what is shown first, and the page never states them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate, groupby

from reviewd.changemap.headings import SymbolsByLine
from reviewd.changemap.languages import is_code
from reviewd.changemap.repeats import MAX_LINE_LENGTH, only_replacement
from reviewd.pages.code import DiffRow, ShownFile
from reviewd.records.changemap import Node, NodeKind
from reviewd.records.diff import FileStatus

MAX_HIGHLIGHTED_ROWS = 400
"""Comments are known by their colour, so later rows of an edit all count as code."""
MAX_ROWS_FOR_MOVES = 20_000
MIN_MOVED_LETTERS = 12

NEW_WEIGHT = 1.0
REMOVED_WEIGHT = 0.35
REORDERED_WEIGHT = 0.2
MECHANICAL_WEIGHT = 0.02
"""For a line that only replaces a name, or is too long to read."""
ROUTINE_WEIGHT = 0.25
"""For logging, passing an error on, and a tag that only lays out a page."""
DECISION_WEIGHT = 1.6
"""For a condition or a loop."""

_ROUTINE = re.compile(
    r"""\s*((\w+\.)*(_?log(ger|ging)?|console)\.|(debug|info|warn|trace|e?println)!\(|if err != nil|return .*\berr\b"""
    r"""|</[\w.-]+>$|(<(div|span|p|li|ul|tr|td) ?)?(class(Name)?="[^"{<]*")?>?$)"""
)
_OPENS_GROUP = re.compile(r"(const|var|type|import) \($")
_DECISION = re.compile(r"(?i)\b(if|elif|elsif|unless|case|match|switch|for|while|where)[ (=]")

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


class MovedTexts:
    """The texts, indentation apart, that a change both removes and adds. They may be alike by chance."""

    def __init__(self, files: Sequence[ShownFile]) -> None:
        totals = accumulate(file.row_count for file in files)
        searched = (file for file, total in zip(files, totals, strict=True) if total <= MAX_ROWS_FOR_MOVES)
        self._counts = Counter((line.mark, line.text.strip()) for file in searched for line in file.diff.lines())

    def __contains__(self, row: DiffRow) -> bool:
        text = row.text.strip()
        added, removed = self._counts["+", text], self._counts["-", text]
        is_accounted_for = added <= removed if row.new else removed <= added
        is_distinct = is_accounted_for and sum(map(str.isalnum, text)) >= MIN_MOVED_LETTERS
        return bool(row.edit and not row.edit.is_spacing and (row.edit.is_only_moved or is_distinct))


def rows_by_node(file: ShownFile, symbols: SymbolsByLine) -> dict[str, list[DiffRow]]:
    """Returns the edited rows by the id of the innermost changed symbol around each, or else by the file's path."""
    owned = defaultdict(list)
    position = 0
    for row in file.rows:
        position = row.new or position
        if row.kind != "context":
            owner = symbols.at_head(row.new) if row.new else symbols.at_base(row.line, position)
            owned[owner.id if owner else file.diff.path].append(row)
    return owned


def weigh(rows: Sequence[DiffRow], file: ShownFile, node: Node, moved: MovedTexts) -> dict[DiffRow, float]:
    """Returns the weights of a node's rows, without those that do not seem to alter what the code does."""
    if node.is_cosmetic:
        return {}
    imports = _find_imports(file) if node.kind is NodeKind.FILE else set()
    comments = set(filter(_is_comment, rows[:MAX_HIGHLIGHTED_ROWS]))
    comments |= {row for row in rows if node.kind is not NodeKind.FILE and _is_docstring_text(row, file)}
    restyled = _find_restyled(rows, file)
    own_texts = {(bool(row.new), row.text.strip()) for row in rows}
    code = []
    for row in rows:
        moves_to_other_symbol = row in moved and (not row.new, row.text.strip()) not in own_texts
        says_little = not has_word(row) or _OPENS_GROUP.match(row.text)
        if not (says_little or row in imports or row in comments or row in restyled or moves_to_other_symbol):
            code.append(row)
    weights = {row: _weight_of_text(row.text) * (NEW_WEIGHT if row.new else REMOVED_WEIGHT) for row in code}
    weights |= dict.fromkeys(filter(moved.__contains__, code), REORDERED_WEIGHT)
    return weights | dict.fromkeys(_find_renamed(code), MECHANICAL_WEIGHT)


def _weight_of_text(text: str) -> float:
    if len(text) > MAX_LINE_LENGTH:
        return MECHANICAL_WEIGHT
    if _ROUTINE.match(text):
        return ROUTINE_WEIGHT
    return DECISION_WEIGHT if _DECISION.search(text) else 1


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
