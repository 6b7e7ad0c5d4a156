"""Formats counts, lists and sentences for captions and notes. Those are Markdown, so names go through `code`."""

import re
from collections.abc import Iterable

_LONGEST_WHOLE_WORD = 20
_LONGEST_PATH_PART = 30
_PATH_JOINT = r"(?<=\w/)(?=\w)|(?<=\w\.)(?=[^\W\d])(?![a-z]+$)"

FILE_SUFFIX = r"(?:[a-z]{1,3}|java|html|json|yaml|toml|scss|swift|svelte|cshtml|razor|csproj|proto|prisma)(?![\w.])"
WORD_JOINT = rf"(?:(?<=[^\W_][_/-])|(?<=[^\W_]\.)(?!{FILE_SUFFIX}))(?=[^\W_])|(?<=[a-z]{{2}})(?=[A-Z])"
"""Matches between two words of a name. A file's suffix stays with the word before it."""


def count(number: int, noun: str, plural: str = "") -> str:
    """Returns `1 file` or `1,200 files`."""
    plural = plural or f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def size(added: int, removed: int) -> str:
    """Returns `+31 −18`, without a part that is zero."""
    return " ".join(f"{sign}{number:,}" for sign, number in (("+", added), ("−", removed)) if number)


def code(name: str) -> str:
    """Returns a Markdown code span that nothing in the name can break out of."""
    name = re.sub(r"[\r\n]", " ", name) or " "
    fence = "`" * (1 + longest_ticks(name))
    return f"{fence} {name} {fence}" if "`" in name else f"{fence}{name}{fence}"


def fenced(text: str) -> str:
    """Returns a Markdown code block that nothing in the text can break out of, or nothing for an empty text."""
    fence = "`" * max(3, longest_ticks(text) + 1)
    return f"{fence}\n{text}\n{fence}" if text else ""


def longest_ticks(text: str) -> int:
    """Returns the length of the longest run of backticks."""
    return max(map(len, re.findall("`+", text)), default=0)


def name_parts(name: str) -> list[str]:
    """Splits a name between its words: `db_`, `models` or `Endpoint`, `Card`."""
    return re.split(WORD_JOINT, name)


def path_parts(text: str) -> list[str]:
    """Splits a text with a long word after its slashes and dots. A sign and a suffix stay with the name."""
    if all(len(word) <= _LONGEST_WHOLE_WORD for word in text.split()):
        return [text]
    joined = re.sub(r"^([+−~]) ", "\\1\N{NO-BREAK SPACE}", text)
    parts = re.split(_PATH_JOINT, joined)
    return [piece for part in parts for piece in (name_parts(part) if len(part) > _LONGEST_PATH_PART else [part])]


def series(parts: Iterable[str]) -> str:
    """Returns `a, b and c`, without the empty parts."""
    *first, last = [part for part in parts if part] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def names(items: Iterable[str], limit: int = 3, noun: str = "") -> str:
    """Returns `a, b, c and 4 more`, each name as code."""
    distinct = list(dict.fromkeys(items))
    rest = len(distinct) - limit
    if rest <= 1:
        return series(map(code, distinct))
    others = count(rest, f"other {noun}") if noun else f"{rest:,} more"
    return series([*map(code, distinct[:limit]), others])


def sentence(clauses: Iterable[str]) -> str:
    """Joins the clauses that are not empty with semicolons, and adds a capital and a full stop."""
    text = "; ".join(clause for clause in clauses if clause)
    return f"{text[:1].upper()}{text[1:]}." if text else ""
