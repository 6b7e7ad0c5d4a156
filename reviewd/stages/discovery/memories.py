"""Keeps each source's `ScanMemory` in the cache folder, so that it outlives the process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import ValidationError

from reviewd.forges.memory import ScanMemory
from reviewd.home import Home
from reviewd.records.change import Change, ChangeState
from reviewd.signals import redact
from reviewd.storage import write_atomically


@contextmanager
def remembering(home: Home, source_id: str) -> Iterator[ScanMemory]:
    """Yields the source's memory, and stores it afterwards, even if the block raises."""
    path = home.cache / "sources" / f"{source_id}.json"
    try:
        memory = ScanMemory.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        memory = ScanMemory()
    before = memory.model_copy(update={"changes": dict(memory.changes), "repo_names": dict(memory.repo_names)})
    try:
        yield memory
    finally:
        for key, known in memory.changes.items():
            if known is not before.changes.get(key):
                memory.changes[key] = known.but(change=_fit_to_store(known.change))
        if memory != before:
            with suppress(OSError):  # On a full disk, the next scan just reads more.
                write_atomically(path, memory.model_dump_json(exclude_defaults=True))


def _fit_to_store(change: Change) -> Change:
    """A description may hold a secret. Only a merged change needs its own, because that is archived as it is."""
    return change.but(description=redact("", change.description) if change.state is ChangeState.MERGED else "")
