"""Small pieces of English, for captions and notes. Those are Markdown, so names go through `code`."""

import re
from collections.abc import Iterable


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def size(added: int, removed: int) -> str:
    """`+31 −18`, without a part that is zero."""
    return " ".join(f"{sign}{number:,}" for sign, number in (("+", added), ("−", removed)) if number)


def ending(path: str, room: int = 22) -> str:
    """A file's name, with as many of its folders as there is room for."""
    while len(path) > room and "/" in path:
        path = path.partition("/")[2]
    return path


def code(name: str) -> str:
    """A Markdown code span that nothing in the name can break out of."""
    name = re.sub(r"[\r\n]", " ", name) or " "
    fence = "`" * (1 + longest_ticks(name))
    return f"{fence} {name} {fence}" if "`" in name else f"{fence}{name}{fence}"


def fenced(text: str) -> str:
    """Returns a Markdown code block that nothing in the text can break out of, or nothing for an empty text."""
    fence = "`" * max(3, longest_ticks(text) + 1)
    return f"{fence}\n{text}\n{fence}" if text else ""


def longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def series(parts: Iterable[str]) -> str:
    """`a, b and c`, without the empty parts."""
    *first, last = [part for part in parts if part] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def names(items: Iterable[str], limit: int = 3, noun: str = "") -> str:
    """`a, b, c and 4 more`, each name as code."""
    distinct = list(dict.fromkeys(items))
    if (rest := len(distinct) - limit) <= 1:
        return series(map(code, distinct))
    return series([*map(code, distinct[:limit]), count(rest, f"other {noun}") if noun else f"{rest:,} more"])


def noted(heading: str, parts: Iterable[str]) -> str:
    """Nothing, if there are no parts."""
    return f"{heading}: {text}." if (text := ", ".join(part for part in parts if part)) else ""


def sentence(clauses: Iterable[str]) -> str:
    text = "; ".join(clause for clause in clauses if clause)
    return f"{text[:1].upper()}{text[1:]}." if text else ""
