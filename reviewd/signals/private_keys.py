"""Finds the bodies of private keys: in a key file, a string, JSON or a comment."""

import re
from collections.abc import Iterator

from reviewd.signals.tokens import Secret

PRIVATE_KEY = "private key"

_HEADER = re.compile(r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?")
_PUTTY_HEADER = re.compile(r"Private-Lines: \d+")
_BASE64 = re.compile(
    r"""(?:(?<=[\s"'`>#-])|(?<=\\n)) (?:[A-Za-z0-9+/=]|\\/){4,}+ (?=[ \t]*+(?:[\r\n"'`\\<-]|\Z)|(?<=\S{40})[ ])""",
    re.VERBOSE,
)
_GAP = 250
"""The most characters before a line of a key: armour headers, indentation, the quotes of a string."""
_FULL_LINE = 20


def find_private_keys(text: str) -> Iterator[Secret]:
    """Yields each line of each private key.

    Only runs of base64 count, so code that mentions a key header is not masked, and a header cannot be used to hide
    code.
    """
    for pattern in (_HEADER, _PUTTY_HEADER):
        position = 0
        while header := pattern.search(text, position):
            position = header.end()
            for line in _key_lines(text, position):
                position = line.end()
                yield Secret(*line.span(), PRIVATE_KEY)


def _key_lines(text: str, start: int) -> Iterator[re.Match[str]]:
    line = _next_base64_run(text, start)
    while line and not _is_key_start(line[0]):
        line = _next_base64_run(text, line.end()) if line.end() < start + _GAP else None
    while line:
        yield line
        full = len(line[0]) >= _FULL_LINE
        line = _next_base64_run(text, line.end())
        # Only PGP's checksum follows a short line.
        if line and not full and not line[0].startswith("="):
            return


def _next_base64_run(text: str, position: int) -> re.Match[str] | None:
    near = _BASE64.search(text, position, position + _GAP)
    if near is None or "END " in text[position : near.start()]:
        return None
    return _BASE64.match(text, near.start()) or near


def _is_key_start(run: str) -> bool:
    """Returns whether a run of base64 can be a key's first line. Most keys are DER, which starts with `MI`."""
    return (len(run) >= 40 or (run.startswith("MI") and len(run) >= _FULL_LINE)) and len(set(run)) > 2
