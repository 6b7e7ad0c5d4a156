"""Compares texts by their words: whether two are similar, and whether one copies from another."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from reviewd.guidance.rulefile import folded

RUN_WORDS = 4
RUN_LETTERS = 24
"""A shorter run is an ordinary phrase, which two people could write independently."""

_SHARED = 0.6
_FILLER = re.compile(
    "and|any|are|but|can|could|does|for|from|has|have|here|how|its|not|should|that|the|there|this|was|what|when|where"
    "|why|will|with|would"
)


def are_similar(one: str, other: str) -> bool:
    """Returns whether the texts share most of their words."""
    these, those = _terms(one), _terms(other)
    return one == other or 2 * len(these & those) > _SHARED * (len(these) + len(those))


def runs(texts: Iterable[str]) -> set[str]:
    """Returns every run of consecutive words that is long enough to count as copied."""
    return {run for text in texts for run, _, _ in _runs(text)}


def mask_runs(text: str, copied: Container[str]) -> str:
    """Returns the text with `[…]` in place of each of the `copied` runs."""
    pieces: list[str] = []
    position = 0
    for run, start, end in _runs(text):
        if run in copied:
            if start > position or not pieces:
                pieces.append(f"{text[position:start]}[…]")
            position = end
    return "".join(pieces) + text[position:]


def _runs(text: str) -> Iterator[tuple[str, int, int]]:
    """Yields, from each word, the shortest run that is long enough, with its span. Case and punctuation are ignored."""
    words = list(re.finditer(r"[^\W\u3040-\u9fff]+|\w", text))
    letters = [folded(word[0]) for word in words]
    for first in range(len(words)):
        run = ""
        for last in range(first, len(words)):
            run += letters[last]
            if len(run) >= RUN_LETTERS and last - first + 1 >= RUN_WORDS:
                yield run, words[first].start(), words[last].end()
                break


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    found = re.findall(r"\w{3,}", folded(text))
    return frozenset(word.removesuffix("s") for word in found if not _FILLER.fullmatch(word))
