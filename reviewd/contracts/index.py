"""Both commits of a change, as the extractors of contracts see them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from reviewd.changemap import CodeIndex
from reviewd.contracts.files import CommitFiles, FileReader, ResultCache
from reviewd.records.contract import NotExamined
from reviewd.records.diff import Side

Result = TypeVar("Result")


class ContractIndex:
    """Nothing is read until an extractor asks for it."""

    def __init__(self, code: CodeIndex, cache: Path) -> None:
        self.code = code
        self.workspace = code.workspace
        self._results = ResultCache(cache)
        self.base = CommitFiles(code.base, self._results)
        self.head = CommitFiles(code.head, self._results)
        self.not_examined: list[NotExamined] = []
        """What `find_contracts` and `map_with_contracts` could not read."""
        self._computed: dict[tuple[Callable[[CommitFiles], Any], Side], Any] = {}

    def commit(self, side: Side) -> CommitFiles:
        return self.head if side is Side.NEW else self.base

    @cached_property
    def changed_paths(self) -> list[str]:
        """The paths of the changed files, with both names of a renamed one."""
        return list(dict.fromkeys(diff.path_on(side) for diff in self.workspace.files for side in Side))

    def is_touched(self, *readers: FileReader[Any]) -> bool:
        """Whether one of these readers finds a fact in a changed file, at either commit. It reads no other file."""
        found = [commit.read(reader, self.changed_paths) for reader in readers for commit in (self.base, self.head)]
        return any(found)

    def computed(self, function: Callable[[CommitFiles], Result], side: Side) -> Result:
        """Returns `function(commit)`, which is called once for each commit."""
        if (function, side) not in self._computed:
            self._computed[function, side] = function(self.commit(side))
        result: Result = self._computed[function, side]
        return result

    @contextmanager
    def working(self) -> Iterator[None]:
        """Holds the code index's lock, and saves the new results to the cache at the end."""
        with self.code.locked():
            try:
                yield
            finally:
                self._results.save()
