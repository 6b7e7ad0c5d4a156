"""Pairs the definitions of one name at the base with those at the head: overloads, accessors, conditional twins."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from reviewd.changemap.syntax import syntax_tree
from reviewd.changemap.tokens import SyntaxToken, token_reader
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


def cosmetic_edits(edits: Sequence[DefinitionEdit]) -> list[DefinitionEdit]:
    """Returns the edits of one name's definitions that alter only comments or formatting."""
    pairs = [(old, new) for old, new in edits if old and new and old.symbol.signature == new.symbol.signature]
    if not pairs:
        return []
    before, after = (_tokens_of(side) for side in zip(*pairs, strict=True))
    return [DefinitionEdit(old, new) for old, new in pairs if old in before and before[old] == after.get(new)]


def _tokens_of(definitions: Sequence[Definition]) -> dict[Definition, list[SyntaxToken]]:
    """Returns the tokens of some definitions of one file, or nothing if the file does not parse."""
    file = definitions[0].file
    blobs = file.snapshot.blobs
    tree = None if file.facts.broken else syntax_tree(file.path, blobs.content(file), blobs.trees)
    reader = token_reader(tree, file.suffix) if tree else None
    if reader is None:
        return {}
    spans = {each: range(each.symbol.line, each.symbol.end_line + 1) for each in definitions}
    return {each: [token for line, token in reader.tokens(span) if line in span] for each, span in spans.items()}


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
