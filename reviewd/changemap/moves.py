"""Joins each removed symbol with the added one that it became, in another file or under another owner."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reviewd.changemap.edits import SymbolEdit, SymbolVersion, has_same_name
from reviewd.changemap.facts import FILE, Symbol
from reviewd.changemap.overloads import MIN_SIMILARITY, similarity, words_in
from reviewd.changemap.paths import nearness
from reviewd.records.changemap import Mark, NodeKind

_MIN_LINES_FOR_NEW_OWNER = 3
_MIN_MOVE_SIMILARITY = 0.8
"""The share of its words that a symbol keeps if it goes to another file or owner."""
_MIN_NAMESAKE_SIMILARITY = 0.5
"""That share for a function that keeps a name of several words, and most of its signature."""
_MAX_SHORT_LINES = 5
"""A symbol of up to this many lines goes to another file only with the same strings: one may be all that it does."""
_MAX_MOVE_CANDIDATES = 20
_MAX_ADDED_BESIDE = 200
"""Among more added symbols than this, a function whose name is reused is not sought."""
_COMMENT = re.compile(rb"\s*(//|/\*|\*[\s/]|\*$|#\s)")
_STRING = re.compile(rb"""(["'`])((?:\\.|[^\\\n])*?)\1""")
_SEVERAL_WORDS = re.compile(r"[a-z\d](_[a-z]|[A-Z])")


def with_moves_joined(edits: list[SymbolEdit]) -> Iterator[SymbolEdit]:
    """Yields the edits, with each pair of a removed symbol and the added one that it became joined into one."""
    edits = _with_reused_names_split(edits)
    origins = _clear_origins(list(_possible_moves(edits)))
    taken = set(origins.values())
    for position, edit in enumerate(edits):
        if position in origins:
            yield SymbolEdit(edit.diff, edits[origins[position]].old, edit.new)
        elif position not in taken:
            yield edit


class _PossibleMove(NamedTuple):
    """The positions of a removed and an added symbol that are alike, and how strong the other evidence is."""

    removed: int
    added: int
    rank: tuple[int, ...]


def _possible_moves(edits: list[SymbolEdit]) -> Iterator[_PossibleMove]:
    removed: dict[str, list[int]] = {}
    for position, edit in enumerate(edits):
        if not edit.new and edit.definition.number != FILE:
            removed.setdefault(_plain_name(edit), []).append(position)

    for position, added in enumerate(edits):
        candidates = [] if added.old else removed.get(_plain_name(added), [])
        if len(candidates) > _MAX_MOVE_CANDIDATES:
            candidates = [
                one for one in candidates if edits[one].definition.symbol.name == added.definition.symbol.name
            ]
        for origin in candidates[:_MAX_MOVE_CANDIDATES]:
            joined = SymbolEdit(added.diff, edits[origin].old, added.new)
            if _may_be_one_symbol(joined, edits[origin].latest, added.latest):
                is_namesake = has_same_name(edits[origin].definition, added.definition)
                # Where a tree has a copy, such as one for another runtime, each symbol moves within its own.
                closeness = nearness(edits[origin].diff.path, added.diff.path) if is_namesake else 0
                rank = (joined.old_lines is not None, joined.mark is Mark.UNCHANGED, is_namesake, closeness)
                yield _PossibleMove(origin, position, rank)


def _clear_origins(moves: list[_PossibleMove]) -> dict[int, int]:
    """Returns the removed symbol that each added one was, where neither has another partner of as high a rank."""
    origins: dict[int, int] = {}
    settled: set[int] = set()
    for rank in sorted({move.rank for move in moves}, reverse=True):
        open_moves = [move for move in moves if move.rank == rank and settled.isdisjoint((move.removed, move.added))]
        partners = Counter(end for move in open_moves for end in (move.removed, move.added))
        origins |= {
            move.added: move.removed for move in open_moves if partners[move.removed] == partners[move.added] == 1
        }
        settled |= partners.keys()
    return origins


def _plain_name(edit: SymbolEdit) -> str:
    """Returns a bare name without what only spells its visibility: Go's capital, or a leading `_` or `#`."""
    return edit.definition.symbol.bare.lstrip("_#").lower()


def _may_be_one_symbol(joined: SymbolEdit, old: SymbolVersion, new: SymbolVersion) -> bool:
    """Whether a removed symbol is so like an added one with its plain name that it may have become that."""
    before, after = old.main, new.main
    if before.symbol.bare != after.symbol.bare and not (joined.is_in_place and before.symbol.kind is after.symbol.kind):
        return False
    if before.file.language is not after.file.language or before.test != after.test:
        return False
    if joined.old_lines and not joined.is_touched:  # Only the name of what is around it has changed.
        return old.text == new.text
    if not joined.old_lines and _is_short(old) and _is_short(new) and _strings(old) != _strings(new):
        return False
    if not has_same_name(before, after):
        if min(len(old.text), len(new.text)) < _MIN_LINES_FOR_NEW_OWNER:
            return False
        if not joined.old_lines and _are_parallel_methods(before.symbol, after.symbol):
            return False
    elif before.symbol.promoted or after.symbol.promoted:
        return True
    elif _has_telling_header(before.symbol, after.symbol):
        return _code_similarity(old, new) >= _MIN_NAMESAKE_SIMILARITY
    return _code_similarity(old, new) >= (MIN_SIMILARITY if joined.old_lines else _MIN_MOVE_SIMILARITY)


def _is_short(version: SymbolVersion) -> bool:
    return sum(one.symbol.end_line - one.symbol.line + 1 for one in version.definitions) <= _MAX_SHORT_LINES


def _strings(version: SymbolVersion) -> list[bytes]:
    code = (line for line in version.text if not _COMMENT.match(line))
    return [match[2] for line in code for match in _STRING.finditer(line)]


def _has_telling_header(old: Symbol, new: Symbol) -> bool:
    """Whether both are plain functions with one name of several words, and with much the same signature."""
    if old.owner or not old.kind is new.kind is NodeKind.FUNCTION or not _SEVERAL_WORDS.search(old.bare):
        return False
    return similarity(words_in([old.signature.encode()]), words_in([new.signature.encode()])) >= MIN_SIMILARITY


def _are_parallel_methods(old: Symbol, new: Symbol) -> bool:
    """Whether two types' methods differ in their parameters, as the same boilerplate for two entities does."""
    return bool(old.owner and new.owner) and _parameter_words(old) != _parameter_words(new)


def _parameter_words(method: Symbol) -> Counter[bytes]:
    return words_in([method.signature.partition(f"{method.bare}(")[2].encode()])


def _code_similarity(old: SymbolVersion, new: SymbolVersion) -> float:
    """Returns the share of the words that two symbols have in common, with or without their comment lines."""
    before, after = (words_in(line for line in each.text if not _COMMENT.match(line)) for each in (old, new))
    return max(similarity(old.words, new.words), similarity(before, after))


def _with_reused_names_split(edits: list[SymbolEdit]) -> list[SymbolEdit]:
    """Where a private function is renamed and another one takes its name, makes that a rename and an addition."""
    added = defaultdict(list)
    for position, edit in enumerate(edits):
        if not edit.old and edit.is_touched:
            added[edit.diff.path, edit.definition.symbol.owner].append(position)
    result = list(edits)
    for position, edit in enumerate(edits):
        beside = added[edit.diff.path, edit.definition.symbol.owner]
        if len(beside) > _MAX_ADDED_BESIDE or not _may_have_reused_name(edit):
            continue
        renamed = [one for one in beside if _is_renamed_to(edit, edits[one].latest)]
        if len(renamed) == 1:
            beside.remove(renamed[0])
            result[renamed[0]] = SymbolEdit(edit.diff, edit.old, edits[renamed[0]].new)
            result[position] = SymbolEdit(edit.diff, None, edit.new)
    return result


def _may_have_reused_name(edit: SymbolEdit) -> bool:
    """Whether the edit gives a private function without overloads another signature."""
    old, new = edit.old, edit.new
    if not old or not new or not edit.is_touched or len(old.definitions) + len(new.definitions) > 2:
        return False
    before = old.main.symbol
    return before.kind is NodeKind.FUNCTION and before.private and before.signature != new.main.symbol.signature


def _is_renamed_to(edit: SymbolEdit, added: SymbolVersion) -> bool:
    old, new = edit.old, edit.new
    if not old or not new or new.has_name(added.main.symbol.name):  # Its body may only have been extracted.
        return False
    to_namesake = similarity(old.words, new.words)
    return similarity(old.words, added.words) >= max(_MIN_NAMESAKE_SIMILARITY, 2 * to_namesake)
