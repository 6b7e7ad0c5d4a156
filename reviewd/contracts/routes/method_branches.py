"""Finds the lines of a handler that run only for other HTTP methods than a request's."""

import re
from collections.abc import Iterator, Sequence

from reviewd.changemap.facts import FILE
from reviewd.changemap.values import Definition

_METHOD = re.compile(rb"""(?i)(?:["'`]|\bMethod(?:::)?|\brequest\.(?=\w+\?))(GET|POST|PUT|PATCH|DELETE)\b""")
_TEST = re.compile(rb"(?i)\s*(?:}\s*)?(?:(?:else\s*|els?)?if\b.*(?:method|request\.\w+\?)|case\b|when\b)")
_NEGATION = re.compile(rb"(?i)method(?:\(\))?\s*(?:!=|not in\b)|\bif\s*\(?\s*(?:!|not\b)")
_ELSE = re.compile(rb"\s*(?:}\s*)?(?:else\b|elif\b|elsif\b|default:)")


def lines_skipped(handler: Definition, method: str) -> tuple[int, ...]:
    """Returns the lines that a request with this method is not known to reach. Branches are told by indentation."""
    if handler.number == FILE:
        return ()
    first = handler.symbol.line
    lines = handler.file.lines[first - 1 : handler.symbol.end_line]
    return tuple(sorted({first + index for index in _skipped(lines, method.encode())}))


def _skipped(lines: Sequence[bytes], method: bytes) -> Iterator[int]:
    for index, line in enumerate(lines):
        named = _methods_of_branch(lines, index)
        if not named:
            continue
        end = _block_end(lines, index)
        if (method in named) == bool(_NEGATION.search(line)):
            yield from range(index, end)
        elif _leaves(lines[index + 1 : end]):
            yield from range(end, len(lines))
        else:
            while end < len(lines) and _ELSE.match(lines[end]):
                start, end = end, _block_end(lines, end)
                yield from range(start, end)


def _methods_of_branch(lines: Sequence[bytes], index: int) -> set[bytes]:
    """Returns the methods that a line tests for. Of several cases that share a body, the last has them all."""
    if not _TEST.match(lines[index]) or _are_cases(lines[index : index + 2]):
        return set()
    first = index
    while first and _are_cases(lines[first - 1 : first + 1]):
        first -= 1
    return {name.upper() for line in lines[first : index + 1] for name in _METHOD.findall(line)}


def _are_cases(lines: Sequence[bytes]) -> bool:
    return all(line.lstrip().startswith(b"case ") for line in lines)


def _block_end(lines: Sequence[bytes], index: int) -> int:
    """Returns the index of the first line after the block that this line opens."""
    following = range(index + 1, len(lines))
    ends = (at for at in following if lines[at].strip(b" \t\r{") and _indent(lines[at]) <= _indent(lines[index]))
    return next(ends, len(lines))


def _leaves(block: Sequence[bytes]) -> bool:
    """Whether a block's last statement ends the function."""
    starts = [line for line in block if re.match(rb"\s*\w", line)]
    statements = [line for line in starts if _indent(line) == _indent(starts[0])]
    return bool(statements and re.match(rb"\s*(return|raise|throw)\b", statements[-1]))


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
