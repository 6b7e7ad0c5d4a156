"""Pairs the definitions of one name at the base with those at the head: overloads, accessors, conditional twins."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from reviewd.changemap.values import Definition

MIN_SIMILARITY = 0.6
"""The share of their words that a removed and an added definition must have in common to count as one."""

_MAX_COMPARISONS = 400
_WORD = re.compile(rb"\w+")


class DefinitionEdit(NamedTuple):
    """One definition at both commits. It lacks a side if it is added or removed."""

    old: Definition | None
    new: Definition | None


def edited_definitions(old: Sequence[Definition], new: Sequence[Definition]) -> list[DefinitionEdit]:
    """Returns the definitions that come, go or differ. Of several, two are one if their signatures or words agree."""
    if len(old) == len(new) == 1:
        return [DefinitionEdit(old[0], new[0])]
    gone, come = list(old), list(new)
    _take_equal(gone, come, lines_of)
    edits = _take_equal(gone, come, lambda definition: definition.symbol.signature)
    edits += _take_similar(gone, come)
    return [*edits, *(DefinitionEdit(each, None) for each in gone), *(DefinitionEdit(None, each) for each in come)]


def words_in(lines: Iterable[bytes]) -> Counter[bytes]:
    return Counter(_WORD.findall(b" ".join(lines)))


def similarity(old: Counter[bytes], new: Counter[bytes]) -> float:
    """Returns the share of their words that two texts have in common."""
    return 2 * (old & new).total() / max(old.total() + new.total(), 1)


def _take_equal(
    gone: list[Definition], come: list[Definition], key: Callable[[Definition], Hashable]
) -> list[DefinitionEdit]:
    """Removes the pairs with equal keys from both lists, and returns them."""
    waiting: dict[Hashable, list[Definition]] = {}
    for old in gone:
        waiting.setdefault(key(old), []).append(old)
    taken = []
    for new in list(come):
        if equal := waiting.get(key(new)):
            taken.append(_take(gone, equal.pop(0), come, new))
    return taken


def _take_similar(gone: list[Definition], come: list[Definition]) -> list[DefinitionEdit]:
    """Removes the pairs that share most of their words from both lists, the most alike first, and returns them."""
    if len(gone) * len(come) > _MAX_COMPARISONS:
        return []
    words = {definition: words_in(lines_of(definition)) for definition in (*gone, *come)}
    scores = {(old, new): similarity(words[old], words[new]) for old, new in product(gone, come)}
    taken = []
    for old, new in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[old, new] >= MIN_SIMILARITY and old in gone and new in come:
            taken.append(_take(gone, old, come, new))
    return taken


def _take(gone: list[Definition], old: Definition, come: list[Definition], new: Definition) -> DefinitionEdit:
    gone.remove(old)
    come.remove(new)
    return DefinitionEdit(old, new)


def lines_of(definition: Definition) -> tuple[bytes, ...]:
    """Returns all the lines of a definition, without their indentation."""
    symbol = definition.symbol
    return tuple(line.strip() for line in definition.file.lines[symbol.line - 1 : symbol.end_line])
