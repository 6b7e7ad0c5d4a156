"""A round in which every piece of free text is an attack."""

from enum import Enum

from reviewd.records import Record
from reviewd.records.diff import DiffLine

ATTACKS = [
    '"><img src=x onerror=alert(1)></title></style></svg><script>alert(1)</script>',
    "![a](http://images.invalid/a.png) [b](javascript:alert(1)) <data:text/html,x> [c](file:///etc/passwd)",
    "`\n\n```\n![a][r] \\N &lt; {{ 7 * 7 }} \u202e\x00\x1b\n\n[r]: http://images.invalid/r.png",
]


def poisoned(value, attack):
    """Equal strings stay equal, so ids and paths still meet."""
    if isinstance(value, Record):
        return value.but(**{name: poisoned(field, attack) for name, field in value if name not in ("base", "head")})
    if isinstance(value, DiffLine):
        return value._replace(text=value.text + attack)
    if isinstance(value, list):
        return [poisoned(each, attack) for each in value]
    return value + attack if isinstance(value, str) and not isinstance(value, Enum) else value
