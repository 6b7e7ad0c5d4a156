"""Words the old and the new version of a declaration, or of one of its parts, as `old → new`."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile

from reviewd.pages.diagrams.spans import Line, Span, replaced, signed
from reviewd.records.changemap import Mark

MAX_PARTS = 8
MAX_PART_LENGTH = 56
MAX_ALTERED_PARTS = 4
MAX_ALTERED_LENGTH = 90
MAX_DIFFERENCE_LENGTH = 160
"""What is left once the shared pieces are out is what changes, so it is seldom cut."""

_MODIFIERS = ("private", "protected", "public", "non-public", "readonly", "static", "final")
_KEYWORDS = ("returns", "extends")
_TYPE_FIRST = (".java", ".cs", ".php", ".c", ".h", ".cc", ".cpp", ".hpp")
_TYPE_ARGUMENTS = r"\[(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*\]"
_PIECE = re.compile(rf"(?:[^,;()\[\]{{}}]|(?<=\w){_TYPE_ARGUMENTS})+|[,;] ?|.")
"""A bracket, a comma or what stands between them. `rows: dict[str, int]` is one piece, so that it keeps its name."""
_STYLE = re.compile(r"\b(final|mut) |[\s,;]")
_QUALIFIER = re.compile(r"(?<![\w.\"'])(?:[a-z]\w*\.)*(?=[A-Z][a-z])")
_OMISSIONS = re.compile(r"…(?:[,; ]*…)+")
_SHORTEST_OMISSION = 12


def part_lines(removed: Sequence[str], added: Sequence[str], path: str) -> list[Line]:
    """Returns a line for each part that is altered, and one for all those that come or go."""
    name_of = partial(_part_name, type_first=path.endswith(_TYPE_FIRST))
    gone, come, pairs = [], list(added), []
    for old in removed:
        if new := next((part for part in come if name_of(part) == name_of(old)), None):
            come.remove(new)
            pairs.append((old, new))
        else:
            gone.append(old)
    lines: list[Line] = [altered(old, new) for old, new in pairs]
    if len(lines) > MAX_ALTERED_PARTS + 1:
        lines[MAX_ALTERED_PARTS:] = [[Span(f"and {len(lines) - MAX_ALTERED_PARTS} more that change")]]
    return [*lines, signed_parts(gone, come)] if gone or come else lines


def signed_parts(removed: Sequence[str], added: Sequence[str]) -> list[Span]:
    gone = [signed(Mark.REMOVED, shortened(part)) for part in removed]
    new = [signed(Mark.ADDED, shortened(part)) for part in added]
    return limited(gone) + limited(new)


def altered(old: str, new: str) -> list[Span]:
    """If the two are long, what they share is left out."""
    length = max(len(old), len(new))
    if length > MAX_PART_LENGTH:
        abridged = _without_shared_pieces(old, new)
        # `func load(…) (…)` says too little to be recognised.
        if length > MAX_ALTERED_LENGTH or not any("(…) (…)" in text for text in abridged):
            old, new = abridged
    return replaced(*told_apart(old, new, MAX_DIFFERENCE_LENGTH))


def told_apart(old: str, new: str, length: int = MAX_PART_LENGTH) -> tuple[str, str]:
    """Shortens both. If they would then look alike, each keeps its first word and goes on where they differ."""
    if old != new and shortened(old, length) == shortened(new, length):
        shared = "".join(one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
        start = max(shared.rfind(" ") + 1, len(shared) - _SHORTEST_OMISSION)
        name = shortened(shared.partition(" ")[0], length // 3).removesuffix("…")
        old, new = f"{name} …{old[start:]}", f"{name} …{new[start:]}"
    return shortened(old, length), shortened(new, length)


def differs_beyond_style(old: str, new: str) -> bool:
    """Spacing, quotes, a parameter's `final` or `mut`, and a type's full name for its short one are style."""
    if _without_style(_QUALIFIER.sub("", old)) != _without_style(_QUALIFIER.sub("", new)):
        return True
    qualifiers = zip(_QUALIFIER.findall(old), _QUALIFIER.findall(new), strict=False)
    return any(before and after and before != after for before, after in qualifiers)


def _without_style(signature: str) -> str:
    name, bracket, rest = (
        signature.replace("'", '"').replace("interface{}", "any").replace("&mut ", "&mut_").partition("(")
    )
    return "".join(name.split()) + bracket + _STYLE.sub("", rest)


def _without_shared_pieces(old: str, new: str) -> tuple[str, str]:
    """Splits both at their brackets and commas, and puts `…` for each long run that they share, except the name."""
    before, after = _PIECE.findall(old), _PIECE.findall(new)
    runs = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    old_text = new_text = ""
    for tag, old_start, old_end, new_start, new_end in runs:
        old_run, new_run = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        if tag == "equal":
            old_run = new_run = _abridged(before[old_start:old_end], has_name=old_start == 0)
        elif old_run.endswith("…") or new_run.endswith("…"):
            # What follows the last shared piece may lie beyond the cut in the other.
            old_run = new_run = "…"
        old_text, new_text = old_text + old_run, new_text + new_run
    if old_text == new_text:
        return old, new
    return _OMISSIONS.sub("…", old_text), _OMISSIONS.sub("…", new_text)


def _abridged(pieces: Sequence[str], *, has_name: bool) -> str:
    """Keeps a run's unmatched brackets, and of what stands between them only the short stretches."""
    opened, unmatched = [], []
    for position, piece in enumerate(pieces):
        if piece in "([{":
            opened.append(position)
        elif piece in ")]}" and opened:
            opened.pop()
        elif piece in ")]}":
            unmatched.append(position)
    text, start = "", 0
    for kept in sorted({*opened, *unmatched, *([0] if has_name else [])}):
        text += _omission("".join(pieces[start:kept])) + pieces[kept]
        start = kept + 1
    return text + _omission("".join(pieces[start:]))


def _omission(stretch: str) -> str:
    content = stretch.strip(",; ")
    if len(content) < _SHORTEST_OMISSION:
        return stretch
    return stretch.replace(content, "(…)" if content[0] + content[-1] == "()" else "…")


def _part_name(part: str, *, type_first: bool) -> str:
    """Returns the name in `limit?: int` and `limit int`, or else in `int limit`. A result and a base have a keyword."""
    words = [word for word in re.split(r"[?]?:|[=(]", part)[0].split() if word not in _MODIFIERS] or [part]
    return words[-1] if type_first and words[0] not in _KEYWORDS else words[0]


def limited(spans: list[Span]) -> list[Span]:
    hidden = len(spans) - MAX_PARTS
    return [*spans[:MAX_PARTS], Span(f"and {hidden} more")] if hidden > 1 else spans


def shortened(text: str, length: int = MAX_PART_LENGTH) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"
