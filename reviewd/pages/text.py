"""Shows the characters that cannot be seen, or that reorder their neighbours, by their number."""

import re

_DECEPTIVE = (
    r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb\ufffe\uffff"
    r"\U000e0000-\U000e0fff"
)
# Emoji and some scripts need these in a sentence. In code or in a name they are nearly always a mistake or a trick.
_SUSPECT = (
    r"\r\n\xa0\xad\u034f\u061c\u115f\u1160\u1680\u17b4\u17b5\u180b-\u180f\u2000-\u200f\u202f\u205f\u2800\u3164"
    r"\ufe00-\ufe0e\uffa0\U0001d173-\U0001d17a"
)

UNSEEN_IN_CODE = re.compile(f"[{_DECEPTIVE}{_SUSPECT}]")
_UNSEEN_IN_PROSE = re.compile(f"[{_DECEPTIVE}]")


def plain(name: str) -> str:
    """Returns a name, a path or one line of code, with every invisible character shown."""
    return UNSEEN_IN_CODE.sub(_bracketed, name)


def legible(prose: str) -> str:
    """Returns prose with the invisible characters shown that no language needs."""
    return _UNSEEN_IN_PROSE.sub(_bracketed, prose)


def number_of(character: str) -> str:
    return f"U+{ord(character):04X}"


def _bracketed(match: re.Match[str]) -> str:
    return f"‹{number_of(match[0])}›"
