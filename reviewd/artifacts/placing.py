"""Finds the line that a comment was written on in a later round's diff. It needs only the two stored diffs."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from reviewd.records.diff import DiffLine, FileDiff, Side
from reviewd.records.finding import Finding
from reviewd.records.state import Placement

_LEAST_SIMILARITY = 0.6
"""How alike a new line must be to count as an edit of the old one. It is the cut-off that difflib recommends."""


def line_text(files: Sequence[FileDiff], finding: Finding) -> str | None:
    """Returns the text of the finding's first line, or None if the diff does not show that line."""
    lines = _lines(_file_named(files, finding.path), finding.side)
    return next((line.text for line in lines if line.number(finding.side) == finding.line), None)


def is_on_its_quote(files: Sequence[FileDiff], finding: Finding) -> bool:
    text = line_text(files, finding)
    first_quoted_line = finding.quote.strip().partition("\n")[0].strip()
    return text is not None and text.strip() == first_quoted_line


def follow_line(finding: Finding, before: Sequence[FileDiff], after: Sequence[FileDiff]) -> tuple[Finding, Placement]:
    """Moves a finding from its line in the diff `before` to the same line in the diff `after`."""
    old_file = _file_named(before, finding.path)
    new_file = _file_named(after, finding.path) or _renamed(old_file, after)
    old_lines = _lines(old_file, finding.side)
    new_lines = _lines(new_file, finding.side)
    old_numbers = [line.number(finding.side) for line in old_lines]
    old_texts = [line.text.strip() for line in old_lines]
    new_texts = [line.text.strip() for line in new_lines]
    if finding.line in old_numbers:
        old_index = old_numbers.index(finding.line)
        new_index = _aligned_index(old_texts, new_texts, old_index)
        quote = old_texts[old_index]
    else:
        quote = finding.quote.strip()
        new_index = new_texts.index(quote) if new_texts.count(quote) == 1 else None
    if new_file is None or new_index is None:
        return finding.but(line=0, end_line=None), Placement.LOST

    line = new_lines[new_index].number(finding.side) or finding.line
    if new_texts[new_index] != quote:
        return finding.but(path=new_file.path, line=line, end_line=None), Placement.EDITED
    end_line = finding.end_line + line - finding.line if finding.end_line else None
    return finding.but(path=new_file.path, line=line, end_line=end_line), Placement.EXACT


def follow_untouched_line(path: str, line: int, before: Sequence[FileDiff], after: Sequence[FileDiff]) -> int | None:
    """Returns the new number of a line that neither diff edits, or None. Both diffs must have the same base."""
    old_file = _file_named(before, path)
    new_file = _file_named(after, path)
    if not (old_file and new_file) or old_file.opaque or new_file.opaque or old_file.old_path != new_file.old_path:
        return None
    at_base = _on_other_side(old_file, Side.NEW, line)
    return _on_other_side(new_file, Side.OLD, at_base) if at_base else None


def _on_other_side(file: FileDiff, side: Side, line: int) -> int | None:
    """Returns the number that an unchanged line has on the other side of a diff. None for a changed line."""
    own_changes = file.changed(side)
    if line in own_changes:
        return None
    other_line = line - sum(changed < line for changed in own_changes)
    for changed in sorted(file.changed(Side.OLD if side is Side.NEW else Side.NEW)):
        if changed <= other_line:
            other_line += 1
    return other_line


def _aligned_index(old: list[str], new: list[str], index: int) -> int | None:
    """Returns where line `index` of `old` is in `new`: unchanged, moved, or else edited in place."""
    opcodes = SequenceMatcher(None, old, new, autojunk=len(old) > 2000).get_opcodes()
    tag, old_start, _, new_start, new_end = next(opcode for opcode in opcodes if opcode[1] <= index < opcode[2])
    if tag == "equal":
        return new_start + index - old_start
    text = old[index]
    if text and old.count(text) == new.count(text) == 1:
        return new.index(text)
    similarity = {other: SequenceMatcher(None, text, new[other]).ratio() for other in range(new_start, new_end)}
    best = max(similarity, key=similarity.__getitem__, default=None)
    return best if best is not None and similarity[best] >= _LEAST_SIMILARITY else None


def _file_named(files: Sequence[FileDiff], path: str) -> FileDiff | None:
    return next((file for file in files if file.path == path), None)


def _renamed(old_file: FileDiff | None, files: Sequence[FileDiff]) -> FileDiff | None:
    """Returns the file that has the same path at the base."""
    base_path = old_file.path_on(Side.OLD) if old_file else None
    return next((file for file in files if file.path_on(Side.OLD) == base_path), None)


def _lines(file: FileDiff | None, side: Side) -> list[DiffLine]:
    return [line for line in file.lines() if line.number(side)] if file else []
