"""Sums up a change's contracts for the caption of "Before and after"."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reviewd.pages.words import count, series
from reviewd.records.contract import Contract, ContractChange, ContractKind
from reviewd.records.review import Review

_NOUNS = ("table", "model", "column", "model field", "route")
"""What is counted, in the caption's order."""
_MODEL_NOUNS = {ContractKind.TABLE: "model", ContractKind.COLUMN: "model field"}
_UNCOUNTED = {
    ContractKind.SETTING: "settings",
    ContractKind.JOB: "CI jobs",
    ContractKind.API: "declarations",
    ContractKind.PACKAGE: "packages",
}
"""No two readers agree on how to count these."""


def contracts_clause(review: Review) -> str:
    """Returns, for example, "2 tables and 25 routes are added; 1 column is renamed; packages change"."""
    clauses = list(_counted_clauses(review.contracts))
    if _may_have_unread_replacements(review):
        clauses.append("routes that were not examined may replace what is removed")
    present = {contract.kind for contract in review.contracts}
    if others := series(words for kind, words in _UNCOUNTED.items() if kind in present):
        clauses.append(f"{others} change")
    return "; ".join(clauses)


def _counted_clauses(contracts: Sequence[Contract]) -> Iterator[str]:
    distinct = {(one.change, _noun(one), one.name, one.path) for one in contracts}
    numbers = Counter((change, noun) for change, noun, *_ in distinct)
    for change in ContractChange:
        counted = {noun: numbers[change, noun] for noun in _NOUNS if numbers[change, noun]}
        if counted:
            things = series(count(number, noun) for noun, number in counted.items())
            yield f"{things} {'is' if sum(counted.values()) == 1 else 'are'} {change}"


def _noun(contract: Contract) -> str:
    return _MODEL_NOUNS[contract.kind] if contract.is_model_only else contract.kind


def _may_have_unread_replacements(review: Review) -> bool:
    routes = (contract for contract in review.contracts if contract.kind is ContractKind.ROUTE)
    removes_route = any(route.change is ContractChange.REMOVED for route in routes)
    return removes_route and any(entry.subject == "routes" for entry in review.not_examined)
