"""Collects the cases of all changes. A change is read again only when its log of decisions has grown."""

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
    """How many of the findings under one rule were kept, and how many were dropped."""

    rule: str
    kept: int
    dropped: int


class _CachedCases(Record):
    log_bytes: int
    cases: list[DecisionCase]


class _CacheFile(Record):
    changes: dict[str, _CachedCases] = {}


def all_cases(home: Home) -> list[DecisionCase]:
    """Returns the cases, newest first. A change whose latest round is damaged is left out until it is repaired."""
    path = home.cache / "cases-2.json"
    known = _load_cache(path)
    current = {}
    for change_store in Artifacts(home):
        with suppress(Failure, FileNotFoundError):
            current[change_store.folder.name] = _current_cases(change_store, known.get(change_store.folder.name))
    if current != known:
        with suppress(OSError):
            write_atomically(path, _CacheFile(changes=current).model_dump_json(exclude_defaults=True))
    cases = [case for cached in current.values() for case in cached.cases]
    return sorted(cases, key=lambda case: case.at, reverse=True)


def tallies(cases: Iterable[DecisionCase]) -> list[RuleTally]:
    """Returns a tally for each rule, the most dropped first."""
    counts = Counter((case.rule, case.response is PersonResponse.DROPPED) for case in cases if case.rule)
    rules = {rule for rule, _ in counts}
    counted = (RuleTally(rule=rule, kept=counts[rule, False], dropped=counts[rule, True]) for rule in rules)
    return sorted(counted, key=lambda tally: (-tally.dropped, -tally.kept, tally.rule))


def _load_cache(path: Path) -> dict[str, _CachedCases]:
    try:
        return _CacheFile.model_validate_json(path.read_bytes()).changes
    except (FileNotFoundError, ValidationError):
        return {}


def _current_cases(change_store: ChangeStore, known: _CachedCases | None) -> _CachedCases:
    size = change_store.decisions_path.stat().st_size
    return known if known and known.log_bytes == size else _CachedCases(log_bytes=size, cases=cases_in(change_store))
