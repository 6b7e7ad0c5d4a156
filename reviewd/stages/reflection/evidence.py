"""Chooses the cases to show the models, and remembers which they have seen."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path

from pydantic import ValidationError

from reviewd.records import Record
from reviewd.records.guidance import BUILT_IN
from reviewd.records.proposal import DecisionCase, PersonResponse, ProposalKind, ProposalState
from reviewd.stages.reflection.past import ReflectionInput
from reviewd.stages.reflection.words import are_similar
from reviewd.storage import write_atomically

MIN_CORRECTED_CHANGES = 2
"""The number of changes in which a correction must have been made. Repeats within one change count once."""
MIN_RECURRING_CHANGES = 3
"""The number of changes of one repository in which a finding must have been kept."""

_KEPT_COMPARED = 300
_KEPT_SHOWN = 20


class SeenCases(Record):
    """The ids of the cases that the models have seen. These are shown again only together with a new one."""

    format: int = 1
    cases: list[str] = []


def seen_in(path: Path) -> set[str]:
    """Returns the ids of the seen cases. A missing or damaged file counts as empty, which only costs one more run."""
    with suppress(FileNotFoundError, ValidationError):
        return set(SeenCases.model_validate_json(path.read_bytes()).cases)
    return set()


def mark_seen(path: Path, shown: Iterable[DecisionCase], past: ReflectionInput) -> None:
    """Adds the shown cases to the file, and drops the ids of cases that are too old to be used."""
    still_remembered = seen_in(path) & {case.id for case in past.cases}
    write_atomically(path, SeenCases(cases=sorted(still_remembered | {case.id for case in shown})).model_dump_json())


def cases_to_show(past: ReflectionInput, seen: set[str]) -> list[DecisionCase]:
    """Returns the cases to show, or none unless a new one could be part of a lesson.

    New, seen and contradicting cases alternate, so that a shortened list still has all three.
    """
    cases = list(_unanswered(past))
    corrections = [case for case in cases if case.response is not PersonResponse.KEPT]
    if count_changes(corrections) < MIN_CORRECTED_CHANGES:
        corrections = []
    kept = [case for case in cases if case.response is PersonResponse.KEPT][:_KEPT_COMPARED]
    candidates = [*islice(_recurring(kept), _KEPT_SHOWN), *corrections]
    if not (new := [case for case in candidates if case.id not in seen]):
        return []
    contradicting = islice(_contradicting(kept, corrections[:_KEPT_COMPARED]), _KEPT_SHOWN)
    old = [case for case in candidates if case.id in seen]
    mixed = (case for row in zip_longest(new, old, contradicting) for case in row if case)
    return list({case.id: case for case in mixed}.values())


def count_changes(cases: Iterable[DecisionCase]) -> int:
    return len({case.key for case in cases})


def _unanswered(past: ReflectionInput) -> Iterator[DecisionCase]:
    """Yields the cases that are not evidence for a proposal, nor like the evidence of a waiting or rejected one.

    A correction that recurs after its lesson was applied is yielded, because it shows that the lesson does not work.
    So are the drops behind a proposal to remove a rule, which may also support a narrower lesson.
    """
    lessons = [proposal for proposal in past.proposals if proposal.kind is not ProposalKind.REMOVE]
    used = {case.id for proposal in lessons for case in proposal.evidence}
    answered = {
        (case.response, case.title)
        for proposal in lessons
        for case in proposal.evidence
        if case.path
        and (proposal.state in (ProposalState.WAITING, ProposalState.REJECTED) or case.response is PersonResponse.KEPT)
    }
    for case in past.cases:
        if case.id not in used and not any(
            case.response is response and are_similar(case.title, title) for response, title in answered
        ):
            yield case


def _contradicting(kept: list[DecisionCase], corrections: list[DecisionCase]) -> Iterator[DecisionCase]:
    """Yields the findings that the person kept, though they dropped or downgraded similar ones."""
    quieted = {case.title for case in corrections if case.response.quiets}
    return (case for case in kept if any(are_similar(case.title, title) for title in quieted))


def _recurring(kept: list[DecisionCase]) -> Iterator[DecisionCase]:
    return (
        case
        for case in kept
        if count_changes(other for other in kept if _is_same_finding(case, other)) >= MIN_RECURRING_CHANGES
    )


def _is_same_finding(case: DecisionCase, other: DecisionCase) -> bool:
    """Returns whether two findings in one repository have similar titles or cite the same rule.

    A built-in rule such as `Defects` is too broad to count.
    """
    written = case.rule is not None and not case.rule.startswith(BUILT_IN)
    return case.repo == other.repo and ((written and case.rule == other.rule) or are_similar(case.title, other.title))
