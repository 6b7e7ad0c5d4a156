"""Runs readers over the files of one commit, and caches each result by the file's path and blob id."""

import hashlib
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from reviewd.changemap.batches import Batch
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.paths import is_test, is_vendored
from reviewd.changemap.snapshot import Snapshot
from reviewd.contracts.packing import pack, unpack
from reviewd.contracts.syntax import SourceText, UnreadableFile
from reviewd.git.build_output import is_minified
from reviewd.git.tree import SYMLINK

Fact = TypeVar("Fact")

_FILES_PER_READ = 400


@dataclass(frozen=True, eq=False)
class FileReader(Generic[Fact]):
    """Reads one framework's facts from one file at a time. Tests and vendored code are never given to it."""

    name: str
    """Unique among readers. It is part of the cache's key."""
    paths: str
    """A regular expression that is found in the path of each file to read."""
    read: Callable[[SourceText], Iterable[Fact]]
    """Its facts must depend on the file's path and content alone, and be of types that `packing` knows."""
    marker: bytes = b""
    """A regular expression. A file in whose content it is not found has no facts, and is not parsed."""

    def select(self, paths: Iterable[str]) -> list[str]:
        """Returns those of the paths that this reader reads."""
        matching = filter(re.compile(self.paths).search, paths)
        return [path for path in matching if _is_own_code(path)]


class FileResult(NamedTuple):
    facts: Sequence[Any] = ()
    syntax_errors: int = 0
    failure: str | None = None
    """Why the reader gave up on the file."""


_EMPTY = FileResult()
_NOT_TEXT = FileResult(failure="it is binary or too large")
_EMPTY_BLOBS = {hashlib.new(algorithm, b"blob 0\0").hexdigest() for algorithm in ("sha1", "sha256")}


class ResultCache:
    """The readers' results, in memory and on disk. Commits share it, as they share most of their files."""

    def __init__(self, folder: Path) -> None:
        self._disk = ParseCache(folder)
        self._results: dict[str, FileResult] = {}

    def results(self, reader: FileReader[Any], snapshot: Snapshot, paths: Sequence[str]) -> dict[str, FileResult]:
        entries = snapshot.paths
        prefix = f"{_code_version()} {reader.name}"
        keys = {path: f"{prefix} {entries[path].blob} {path!a}" for path in paths}
        if unknown := [key for key in keys.values() if key not in self._results]:
            stored = self._disk.load(unknown)
            self._results |= {key: unpack(value) if value else _EMPTY for key, value in stored.items()}

        trees = snapshot.blobs.trees
        unread = [path for path, key in keys.items() if key not in self._results]
        for start in range(0, len(unread), _FILES_PER_READ):
            batch = unread[start : start + _FILES_PER_READ]
            contents = snapshot.blobs.contents([entries[path].blob for path in batch])
            for path, content in zip(batch, contents, strict=True):
                is_withheld = not content and entries[path].blob not in _EMPTY_BLOBS
                result = _NOT_TEXT if is_withheld else _read(reader, SourceText(path, content, trees))
                self._results[keys[path]] = result
                self._disk.add(keys[path], None if result == _EMPTY else pack(result))
        return {path: self._results[key] for path, key in keys.items()}

    def save(self) -> None:
        self._disk.close()


class CommitFiles:
    """The files of one commit, as readers see them."""

    def __init__(self, snapshot: Snapshot, results: ResultCache) -> None:
        self.snapshot = snapshot
        self._cache = results
        self._sources: dict[str, SourceText] = {}
        self.problems: dict[tuple[str, str], FileResult] = {}
        """By reader's name and path, the results so far that have a failure or a syntax error."""

    def read(self, reader: FileReader[Fact], paths: Iterable[str] | None = None) -> dict[str, Sequence[Fact]]:
        """Returns the facts of each file that has any: among `paths`, or else in the whole commit."""
        results = self._results(reader, self._paths_with_results(reader) if paths is None else paths)
        for path, result in results.items():
            if result.failure or result.syntax_errors:
                self.problems[reader.name, path] = result
        return {path: result.facts for path, result in results.items() if result.facts}

    def source(self, path: str) -> SourceText:
        return self.sources([path])[0]

    def sources(self, paths: Sequence[str]) -> list[SourceText]:
        """Returns these files of the commit. Each is read and parsed at most once."""
        unread = [path for path in paths if path not in self._sources]
        contents = self.snapshot.blobs.contents([self.snapshot.paths[path].blob for path in unread])
        for path, content in zip(unread, contents, strict=True):
            self._sources[path] = SourceText(path, content, self.snapshot.blobs.trees)
        return [self._sources[path] for path in paths]

    def facts(self, *readers: FileReader[Fact]) -> list[Fact]:
        """Returns all that these readers find in the whole commit, by reader and then by path."""
        return [fact for reader in readers for facts in self.read(reader).values() for fact in facts]

    def _results(self, reader: FileReader[Any], paths: Iterable[str]) -> dict[str, FileResult]:
        entries = self.snapshot.paths
        present = [path for path in reader.select(paths) if path in entries and entries[path].mode != SYMLINK]
        return self._cache.results(reader, self.snapshot, present)

    def _paths_with_results(self, reader: FileReader[Any]) -> list[str]:
        """Returns the files of the whole commit in which a reader finds a fact or a problem."""

        def search(batches: list[Batch]) -> Iterator[list[str]]:
            results = self._results(reader, [path for batch in batches for path in batch.paths])
            for batch in batches:
                yield [path for path in batch.paths if results.get(path, _EMPTY) != _EMPTY]

        found = self.snapshot.blobs.by_batch.get(f"{_code_version()} {reader.name}", self.snapshot.batches, search)
        return [path for paths in found for path in paths]


def describe_failure(error: Exception) -> str:
    """Returns the reason to show. Other exceptions' messages are left out, because they may quote a secret."""
    return str(error) if isinstance(error, UnreadableFile) else f"the reader failed with {type(error).__name__}"


def _read(reader: FileReader[Any], source: SourceText) -> FileResult:
    if not re.search(reader.marker, source.content):
        return _EMPTY
    if is_minified(source.path, source.content):
        return FileResult(failure="it is minified")
    try:
        facts = tuple(reader.read(source))
    except Exception as error:  # No file, however odd, may fail a review.
        return FileResult(failure=describe_failure(error))
    return FileResult(facts, source.syntax_errors)


@lru_cache(maxsize=65536)
def _is_own_code(path: str) -> bool:
    return not is_test(path) and not is_vendored(path)


@cache
def _code_version() -> int:
    """Returns a checksum of this package's source, so that an edited reader never meets stale results."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))
