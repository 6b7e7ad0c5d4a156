"""Caches results for batches of neighbouring files, so that a commit costs only the batches that are new in it."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from reviewd.changemap.cache import ParseCache

Result = TypeVar("Result")

MEAN_BATCH_SIZE = 64


class Batch(NamedTuple):
    """Some files that follow each other in a commit."""

    key: str
    """A digest of what is known of the files: their paths, and perhaps their blobs."""
    paths: Sequence[str]


def in_batches(paths: Sequence[str], descriptions: Sequence[str]) -> list[Batch]:
    """Divides paths into batches, whose keys are digests of one description for each path.

    A path's checksum decides whether it starts a batch. So adding or removing a file leaves the other batches alone.
    """
    starts = [index for index, path in enumerate(paths) if crc32(path.encode()) % MEAN_BATCH_SIZE == 0]
    bounds = sorted({0, *starts, len(paths)})
    return [Batch(digest(descriptions[start:end]), paths[start:end]) for start, end in pairwise(bounds)]


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:32]


class BatchResults:
    """The results for batches, in memory and in a cache, if there is one. They must be of types that it can hold."""

    def __init__(self, cache: ParseCache | None) -> None:
        self._cache = cache
        self._known: dict[str, Any] = {}

    def get(
        self,
        name: str,
        batches: Sequence[Batch],
        compute: Callable[[list[Batch]], Iterable[Result]],
        contexts: Sequence[str] = (),
    ) -> list[Result]:
        """Returns each batch's result. `compute` is given all the batches that have none, and returns one for each.

        `name` has to stand for the computation, and for all that it depends on beyond a batch's key and context.
        """
        in_context = zip(batches, contexts or [""] * len(batches), strict=True)
        by_key = {f"{name} {batch.key} {context}": batch for batch, context in in_context}
        if self._cache:
            self._known |= self._cache.load([key for key in by_key if key not in self._known])
        if missing := {key: batch for key, batch in by_key.items() if key not in self._known}:
            for key, result in zip(missing, compute(list(missing.values())), strict=True):
                self._known[key] = result
                if self._cache:
                    self._cache.add(key, result)
        return [self._known[key] for key in by_key]
