"""Takes one edit back out of a file whose neighbouring lines have changed since, which `git apply` refuses."""

from difflib import SequenceMatcher

from reviewd.guidance import rulefile


def revert(name: str, before: str, after: str, current: str) -> str | None:
    """Returns `current` without the edit that turned `before` into `after`.

    Returns None if a later edit changed the same lines, or wrote more below them in the same rule.
    """
    if not before:
        # The edit created the file. Its front matter now also governs the later rules, so it stays.
        before = after.removesuffix(rulefile.split(name, after)[1])
    old_lines, edited_lines, lines = before.splitlines(), after.splitlines(), current.splitlines()
    places = _surviving_lines(edited_lines, lines)
    steps = SequenceMatcher(None, edited_lines, old_lines, autojunk=False).get_opcodes()
    later_lines = set(range(len(lines))) - set(places.values())
    result = list(lines)
    for kind, start, end, old_start, old_end in reversed(steps):
        if kind == "equal":
            continue
        span = _span_now(places, start, end)
        if span is None or (start < end and _is_continued(lines, span.stop, later_lines)):
            return None
        result[span] = old_lines[old_start:old_end]
    return "\n".join(result).strip("\n") + "\n"


def _surviving_lines(then: list[str], now: list[str]) -> dict[int, int]:
    """Returns the present index of each earlier line that is still there."""
    blocks = SequenceMatcher(None, then, now, autojunk=False).get_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def _span_now(places: dict[int, int], start: int, end: int) -> slice | None:
    """Returns where the lines from `start` to `end` are now, if they are still together and unchanged."""
    if start == end:
        place = places[start - 1] + 1 if start - 1 in places else places.get(start, None if start else 0)
        return None if place is None else slice(place, place)
    if any(index not in places for index in range(start, end)):
        return None
    span = slice(places[start], places[end - 1] + 1)
    return span if span.stop - span.start == end - start else None


def _is_continued(lines: list[str], index: int, later_lines: set[int]) -> bool:
    """Returns whether the next text from `index` on was written later, and does not start a rule of its own."""
    following = next((number for number in range(index, len(lines)) if lines[number].strip()), None)
    return following is not None and following in later_lines and not lines[following].startswith("#")
