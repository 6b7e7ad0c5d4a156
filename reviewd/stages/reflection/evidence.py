"""Which cases are put before the models, and whether there is anything new to put."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

from pydantic import ValidationError

from reviewd.records import Record
from reviewd.records.guidance import BUILT_IN
from reviewd.records.proposal import DecisionCase, PersonResponse, ProposalKind, ProposalState
from reviewd.stages.reflection.past import ReflectionInput
from reviewd.stages.reflection.words import alike
from reviewd.storage import write_atomically

CORRECTED = 2
"""In how many changes a correction must have been made. Within one change, repeats are one opinion."""
RECURRING = 3
"""In how many changes of one repository a finding must have been kept."""

_KEPT_COMPARED = 300
_KEPT_SHOWN = 20


class SeenCases(Record):
    """The cases that the models have been shown. They are shown again only beside a new one."""

    format: int = 1
    cases: list[str] = []


def seen_in(path: Path) -> set[str]:
    """If the file is lost, so is no more than the price of one run."""
    with suppress(FileNotFoundError, ValidationError):
        return set(SeenCases.model_validate_json(path.read_bytes()).cases)
    return set()


def note_seen(path: Path, shown: Iterable[DecisionCase], past: ReflectionInput) -> None:
    still_remembered = seen_in(path) & {case.id for case in past.cases}
    write_atomically(path, SeenCases(cases=sorted(still_remembered | {case.id for case in shown})).model_dump_json())


def to_show(past: ReflectionInput, seen: set[str]) -> list[DecisionCase]:
    """Empty unless a new case could be part of a lesson. The sorts alternate, so that any first part has each."""
    cases = list(_unanswered(past))
    corrections = [case for case in cases if case.response is not PersonResponse.KEPT]
    if changes_in(corrections) < CORRECTED:
        corrections = []
    kept = [case for case in cases if case.response is PersonResponse.KEPT][:_KEPT_COMPARED]
    candidates = [*islice(_recurring(kept), _KEPT_SHOWN), *corrections]
    if not (new := [case for case in candidates if case.id not in seen]):
        return []
    against = islice(_contradicting(kept, corrections[:_KEPT_COMPARED]), _KEPT_SHOWN)
    old = [case for case in candidates if case.id in seen]
    mixed = (case for row in zip_longest(new, old, against) for case in row if case)
    return list({case.id: case for case in mixed}.values())


def changes_in(cases: Iterable[DecisionCase]) -> int:
    return len({case.key for case in cases})


def _unanswered(past: ReflectionInput) -> Iterator[DecisionCase]:
    """Not yet evidence for a proposal, nor more of the same for one that waits or was rejected.

    More of the same after a lesson was put in force is news: the lesson does not work. And the drops that speak
    for removing a rule may also teach something narrower.
    """
    lessons = [each for each in past.proposals if each.kind is not ProposalKind.REMOVE]
    used = {case.id for each in lessons for case in each.evidence}
    answered = {
        (case.response, case.title)
        for each in lessons
        for case in each.evidence
        if case.path
        and (each.state in (ProposalState.WAITING, ProposalState.REJECTED) or case.response is PersonResponse.KEPT)
    }
    for case in past.cases:
        if case.id not in used and not any(case.response is did and alike(case.title, to) for did, to in answered):
            yield case


def _contradicting(kept: list[DecisionCase], corrections: list[DecisionCase]) -> Iterator[DecisionCase]:
    """Findings that the person kept, though they dropped or downgraded others like them."""
    quieted = {case.title for case in corrections if case.response.quiets}
    return (case for case in kept if any(alike(case.title, title) for title in quieted))


def _recurring(kept: list[DecisionCase]) -> Iterator[DecisionCase]:
    return (case for case in kept if changes_in(other for other in kept if _same(case, other)) >= RECURRING)


def _same(case: DecisionCase, other: DecisionCase) -> bool:
    """Two findings under `Defects` need have nothing in common, but two under a written rule do."""
    written = case.rule is not None and not case.rule.startswith(BUILT_IN)
    return case.repo == other.repo and ((written and case.rule == other.rule) or alike(case.title, other.title))
