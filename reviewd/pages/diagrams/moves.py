"""States each move or rename once, however many files, symbols or lines it touches, and lists whole files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, commonpath, dirname

from reviewd.changemap.paths import is_test, left_inline_module
from reviewd.git.build_output import MINIFIED
from reviewd.pages.diagrams.facts import Fact
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.diagrams.spans import Span, SpanTone, replaced, signed
from reviewd.pages.words import code, count, series
from reviewd.records.changemap import WHOLE_FILE_MARKS, Mark, RepeatedEdit, SymbolMove
from reviewd.records.contract import ContractKind
from reviewd.records.diff import Side
from reviewd.records.review import FileSummary, Review

MAX_NAMES = 6
MAX_RENAMED = 2
MAX_FILE_NAMES = 3
MOSTLY_REPEATED = 0.7
"""If repeated edits account for this share of the added lines, no single edit is shown."""
MIN_REPEATED_SHARE = 0.25
"""A replacement is mentioned if it accounts for this share of the added lines."""


_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))


def move_facts(review: Review) -> list[Fact]:
    return [*_file_moves(review.files), *_symbol_moves(review.map.moves)]


def _file_moves(files: Sequence[FileSummary]) -> Iterator[Fact]:
    moves = defaultdict(list)
    for file in files:
        if file.old_path and not _is_rebuilt(file):
            moves[_folders_between(file.old_path, file.path)].append(file)
    for (old, new), moved in sorted(moves.items(), key=lambda item: -len(item[1])):
        if old == new or len(moved) == 1:
            yield from map(_file_move, moved)
            continue
        is_edited = any(file.added or file.removed for file in moved)
        renamed = [file for file in moved if basename(file.old_path or "") != basename(file.path)]
        details = [replaced(basename(file.old_path or ""), basename(file.path)) for file in renamed[:MAX_RENAMED]]
        if len(renamed) > MAX_RENAMED:
            details.append([Span(f"and {count(len(renamed) - MAX_RENAMED, 'more new name')}")])
        line = [Span(f"{len(moved):,} files"), *replaced(old, new, CodePlace(moved[0].path, 1, is_edit=True))]
        yield Fact(line, [Span("with edits")] if is_edited else [], details)


def _is_rebuilt(file: FileSummary) -> bool:
    """Whether a tool's output gets another name in its folder, as a bundle with a hash in its name does."""
    is_output = file.has_generated_header or file.skipped == MINIFIED
    return is_output and dirname(file.old_path or "") == dirname(file.path)


def _file_move(file: FileSummary) -> Fact:
    old_path = file.old_path or ""
    # Of the folders that both paths start with, the first tells tests from the product, and the last tells the place.
    first, *others = commonpath([old_path, file.path]).split("/")
    skipped = "/".join([first, *others[:-1], ""])
    old, new = (path.replace(skipped, f"{first}/…/", 1) if others[1:] else path for path in (old_path, file.path))
    line = replaced(old, basename(new) if dirname(old) == dirname(new) else new, CodePlace(file.path, 1, is_edit=True))
    if file.added or file.removed:
        return Fact(line, [Span("with edits")])
    return Fact(line, [Span("not compared")] if file.skipped else [])


def _folders_between(old_path: str, new_path: str) -> tuple[str, str]:
    """Returns the two folders that a file moved between, without the end that both share."""
    old, new = dirname(old_path), dirname(new_path)
    while "/" in old and "/" in new and basename(old) == basename(new):
        old, new = dirname(old), dirname(new)
    return f"{old}/", f"{new}/"


def _symbol_moves(moves: Sequence[SymbolMove]) -> Iterator[Fact]:
    moved_names = {(move.path, move.name) for move in moves}
    by_ends = defaultdict(list)
    for move in moves:
        old_owner, owner = move.old_name.rpartition(".")[0], move.name.rpartition(".")[0]
        if (move.path, owner) in moved_names:
            continue
        changes_owner = old_owner != owner and not left_inline_module(move.old_name, move.name, move.path)
        ends = (old_owner or move.old_path, owner or move.path) if changes_owner else (move.old_path, move.path)
        by_ends[ends].append(move)
    for (old, new), same in sorted(by_ends.items(), key=lambda item: -len(item[1])):
        symbols = [
            Span(move.name.removeprefix(f"{new}."), SpanTone.NAME, CodePlace(move.path, move.line, move.name))
            for move in same[:MAX_NAMES]
        ]
        symbols[:-1] = [symbol._replace(text=f"{symbol.text},") for symbol in symbols[:-1]]
        if len(same) > MAX_NAMES:
            symbols.append(Span(f"and {len(same) - MAX_NAMES} more"))
        yield Fact([*symbols, Span("from"), Span(old, SpanTone.NAME), Span("to"), Span(new, SpanTone.NAME)])


def whole_file_facts(files: Sequence[FileSummary]) -> Iterator[Fact]:
    """Yields the files that are added or deleted, one row for each folder."""
    by_folder = defaultdict(list)
    for file in sorted(files, key=lambda file: -file.added - file.removed):
        if file.status in WHOLE_FILE_MARKS:
            by_folder[WHOLE_FILE_MARKS[file.status], dirname(file.path)].append(file.path)
    for (mark, folder), paths in by_folder.items():
        side = Side.OLD if mark is Mark.REMOVED else Side.NEW
        places = (CodePlace(path, 1, side=side, is_edit=True) for path in paths[:MAX_FILE_NAMES])
        shown = [signed(mark, basename(place.path), place) for place in places]
        rest = [Span(f"and {len(paths) - MAX_FILE_NAMES} more")] if len(paths) > MAX_FILE_NAMES else []
        yield Fact(shown + rest, [Span(f"{folder}/" if folder else "at the root")])


def stated_repeats(review: Review) -> list[RepeatedEdit]:
    return [edit for edit in _repeats(review) if edit.lines >= MIN_REPEATED_SHARE * _added_lines(review)]


def repeated_facts(review: Review) -> Iterator[Fact]:
    """The counts leave out the lines that have another edit too."""
    for edit in stated_repeats(review):
        files = f" in {edit.files:,} files" if edit.files > 1 else ""
        line = replaced(edit.old, edit.new, CodePlace(edit.path, edit.line))
        yield Fact(line, [Span(f"at least {count(edit.lines, 'line')}{files}")])


def describe_repeats(review: Review) -> str:
    """Returns a sentence for a change that is mostly one replacement or a few, and nothing for any other."""
    replacements = series(f"{code(edit.old)} with {code(edit.new)}" for edit in stated_repeats(review))
    return f"Most added lines replace {replacements}." if is_mostly_repeated(review) else ""


def is_mostly_repeated(review: Review) -> bool:
    return 0 < MOSTLY_REPEATED * _added_lines(review) <= sum(edit.lines for edit in stated_repeats(review))


def _repeats(review: Review) -> list[RepeatedEdit]:
    """Leaves out the edits in tests, lock files and generated code, and new versions of packages."""
    versions = {(one.before, one.after) for one in review.contracts if one.kind is ContractKind.PACKAGE}
    skipped = {file.path for file in review.files if file.skipped}
    if not all(is_test(file.path) for file in review.files):
        skipped |= {file.path for file in review.files if is_test(file.path)}
    edits = (edit for edit in review.map.repeated_edits if (edit.old, edit.new) not in versions)
    return [edit for edit in edits if edit.path not in skipped and _is_readable(edit)]


def _is_readable(edit: RepeatedEdit) -> bool:
    """Whether both texts can be read without their line: they are words with closed brackets, and differ."""
    differs_in_word = re.findall(r"\w+", edit.old) != re.findall(r"\w+", edit.new)
    counts = ((text.count(left), text.count(right)) for text in (edit.old, edit.new) for left, right in _BRACKETS)
    starts_with_word = all(re.match(r"""[\w"'`@#.<]""", text) for text in (edit.old, edit.new))
    is_digit = max(len(edit.old), len(edit.new)) == 1
    return differs_in_word and not is_digit and starts_with_word and all(opened == closed for opened, closed in counts)


def _added_lines(review: Review) -> int:
    return sum(file.added for file in review.files)
