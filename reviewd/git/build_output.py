"""Recognises the output of a build or a test run by its content, whatever the file is called."""

import re

MINIFIED = "minified"
COVERAGE_REPORT = "coverage report"

_MINIFIABLE = (".js", ".mjs", ".cjs", ".css")
_LONG_LINE = 500
_LONG_LINES_SHARE = 0.9
_MAX_BYTES_PER_MARK = 200
"""Code has a brace or a semicolon at least this often. An embedded image, font or text does not."""

# Every line must fit the format: a first line alone does not make a file a report.
_GO_PROFILE = re.compile(rb"mode: (?:set|count|atomic)\s++(?:[\w./@~+-]++:\d++\.\d++,\d++\.\d++ \d++ \d++\s*+)++")
_LCOV = re.compile(rb"(?:(?:TN:[\w,]*+\s++)?SF:[\w./\\:@~+ -]++\s++(?:[A-Z]{2,4}:[^\s;]*+\s++)++end_of_record\s*+)++")


def kind_of_output(path: str, content: bytes) -> str | None:
    """Returns MINIFIED, COVERAGE_REPORT, or None for any other file."""
    if is_minified(path, content):
        return MINIFIED
    return COVERAGE_REPORT if _GO_PROFILE.fullmatch(content) or _LCOV.fullmatch(content) else None


def may_be_minified(path: str) -> bool:
    return path.endswith(_MINIFIABLE)


def is_minified(path: str, content: bytes) -> bool:
    """Whether nearly all of a script or a style sheet is very long lines of code."""
    if not may_be_minified(path):
        return False
    long_lines = b"".join(line for line in content.split(b"\n") if len(line) > _LONG_LINE)
    if len(long_lines) <= _LONG_LINES_SHARE * len(content):
        return False
    marks = sum(map(long_lines.count, (b"{", b"}", b";")))
    return marks * _MAX_BYTES_PER_MARK >= len(long_lines)
