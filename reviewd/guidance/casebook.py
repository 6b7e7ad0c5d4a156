"""Every case, across all changes. A change is read again only when its log of decisions has grown."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.errors import Failure
from reviewd.guidance.cases import cases_in
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.proposal import DecisionCase, PersonResponse
from reviewd.storage import write_atomically


class RuleTally(Record):
    """How the findings under one rule fared."""

    rule: str
    kept: int
    dropped: int


class _Read(Record):
    log_bytes: int
    cases: list[DecisionCase]


class _Cache(Record):
    changes: dict[str, _Read] = {}


def all_cases(home: Home) -> list[DecisionCase]:
    """Newest first. A change whose record is damaged is left out until it is mended."""
    path = home.cache / "cases-1.json"
    known = _cached(path)
    current = {}
    for change_store in Artifacts(home):
        with suppress(Failure, FileNotFoundError):
            current[change_store.folder.name] = _read(change_store, known.get(change_store.folder.name))
    if current != known:
        with suppress(OSError):
            write_atomically(path, _Cache(changes=current).model_dump_json(exclude_defaults=True))
    return sorted((case for read in current.values() for case in read.cases), key=lambda case: case.at, reverse=True)


def tallies(cases: Iterable[DecisionCase]) -> list[RuleTally]:
    """The most dropped first."""
    counts = Counter((case.rule, case.response is PersonResponse.DROPPED) for case in cases if case.rule)
    rules = {rule for rule, _ in counts}
    counted = (RuleTally(rule=rule, kept=counts[rule, False], dropped=counts[rule, True]) for rule in rules)
    return sorted(counted, key=lambda tally: (-tally.dropped, -tally.kept, tally.rule))


def _cached(path: Path) -> dict[str, _Read]:
    try:
        return _Cache.model_validate_json(path.read_bytes()).changes
    except (FileNotFoundError, ValidationError):
        return {}


def _read(change_store: ChangeStore, known: _Read | None) -> _Read:
    size = (change_store.folder / "decisions.jsonl").stat().st_size
    return known if known and known.log_bytes == size else _Read(log_bytes=size, cases=cases_in(change_store))
