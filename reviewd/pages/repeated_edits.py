"""Finds the edits that a change repeats mechanically, and the lines that depart from them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from reviewd.changemap.repeats import MIN_LINES, only_replacement
from reviewd.pages.edits import Edit, EditRun, Repeat
from reviewd.pages.words import code, count

MIN_INDENTED_LINES = 6
"""Fewer lines of one file that are indented alike are ordinary edits, since indentation can change what code does."""
MIN_COPIED_LETTERS = 10
"""A shorter edit, such as a blank line or a bracket, is not worth stating once."""
MAX_LABEL_CODE = 70

_NAME = re.compile(r"[^\W\d]\w*")


def mark_repeats(runs: Sequence[EditRun]) -> list[Repeat]:
    """Marks the lines of every repeated edit, and returns the repeated edits, the most frequent first."""
    replacements: dict[tuple[str, str], list[Edit]] = defaultdict(list)
    shifts: dict[int, list[Edit]] = defaultdict(list)
    for new in (edit for run in runs for edit in run.added):
        if not (old := new.partner) or not new.text.strip():
            continue
        if old.text.strip() == new.text.strip():
            shifts[new.indent - old.indent].append(new)
        elif old.indent == new.indent and not new.is_spacing:
            replacement = only_replacement(old.text, new.text)
            if replacement and replacement[0] not in _NAME.findall(new.text):
                replacements[replacement].append(new)

    repeats = []
    for shift, edits in shifts.items():
        lines_per_file = Counter(edit.path for edit in edits)
        if mechanical := [edit for edit in edits if lines_per_file[edit.path] >= MIN_INDENTED_LINES]:
            repeats.append(_mark(_shift_label(shift), mechanical))
    renames: dict[str, Repeat] = {}
    for (old_text, new_text), edits in replacements.items():
        if len(edits) >= MIN_LINES:
            repeats.append(_mark(f"{code(old_text)} → {code(new_text)}", edits))
            if _NAME.fullmatch(old_text):
                renames.setdefault(old_text, repeats[-1])
    repeats += _copied_runs(runs)
    _mark_departures(runs, renames)
    return sorted(repeats, key=lambda repeat: -len(repeat.edits))


def _mark(label: str, edits: list[Edit], example_lines: int = 1) -> Repeat:
    repeat = Repeat(label, edits)
    for index, edit in enumerate(edits):
        for line in filter(None, (edit, edit.partner)):
            line.repeat = repeat
            line.is_example = index < example_lines
    return repeat


def _shift_label(shift: int) -> str:
    if not shift:
        return "Tabs, spaces or trailing whitespace"
    return f"Indented by {count(abs(shift), 'column')} {'more' if shift > 0 else 'less'}"


def _copied_runs(runs: Sequence[EditRun]) -> Iterator[Repeat]:
    """Marks the runs that are the same in several places, such as one import that is added to many files."""
    copies: dict[tuple[str, ...], list[list[Edit]]] = defaultdict(list)
    for run in runs:
        edits = [*run.removed, *run.added]
        if not any(edit.repeat or edit.move for edit in edits):
            lines = [*run.added, *(edit for edit in run.removed if not edit.partner)]
            copies[tuple(edit.line.mark + edit.text for edit in edits)].append(lines)
    for texts, places in copies.items():
        if len(places) >= MIN_LINES and sum(map(str.isalnum, "".join(texts))) >= MIN_COPIED_LETTERS:
            first = places[0]
            telling = next((edit for edit in first if edit.text.strip()), first[0])
            text = telling.text.strip()
            quoted = code(text if len(text) <= MAX_LABEL_CODE else f"{text[:MAX_LABEL_CODE]}…")
            verb = "Changed to" if telling.partner else "Added" if telling.line.mark == "+" else "Removed"
            rest = f" and {count(len(first) - 1, 'more line')}" if len(first) > 1 else ""
            yield _mark(f"{verb} {quoted}{rest}", [edit for place in places for edit in place], len(first))


def _mark_departures(runs: Sequence[EditRun], renames: dict[str, Repeat]) -> None:
    """Marks the added lines that have a renamed name, or replace a line that had it, and are not just the rename."""
    if not renames:
        return
    for new in (edit for run in runs for edit in run.added if not edit.repeat and not edit.is_only_moved):
        names = _NAME.findall(f"{new.text} {new.partner.text if new.partner else ''}")
        if repeat := next((renames[name] for name in names if name in renames), None):
            repeat.departures.append(new)
    for repeat in renames.values():
        # A word that is more often edited in other ways, such as a common one in prose, is not being renamed.
        if len(repeat.departures) > len(repeat.edits):
            repeat.departures.clear()
        for edit in repeat.departures:
            edit.departs_from = repeat
