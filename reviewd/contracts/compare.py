"""Compares the contracts that are declared at the base with those at the head."""

from collections.abc import Iterable
from typing import NamedTuple

from reviewd.records.contract import Column, Contract, ContractChange, ContractKind


class Declaration(NamedTuple):
    """A contract as one commit has it."""

    kind: ContractKind
    name: str
    path: str
    line: int
    detail: str | None = None
    """A version, a type or the like. The contract has changed if this differs between the commits."""
    columns: tuple[Column, ...] = ()
    scope: str = ""
    """Tells apart contracts of one name that come and go separately, such as the routes of two servers."""


def compare_sets(before: Iterable[Declaration], after: Iterable[Declaration]) -> list[Contract]:
    """Returns what is added, changed and removed. A declaration that only moves is in none of those.

    Of several declarations with one kind, scope and name, the first counts.
    """
    old, new = _by_identity(before), _by_identity(after)
    contracts = []
    for identity, declaration in new.items():
        if identity not in old:
            contracts.append(contract_of(None, declaration))
        elif old[identity].detail != declaration.detail:
            contracts.append(contract_of(old[identity], declaration))
    return contracts + [contract_of(declaration, None) for identity, declaration in old.items() if identity not in new]


def contract_of(old: Declaration | None, new: Declaration | None) -> Contract:
    """Returns the record of a contract that went from `old` to `new`. With two different names, it is a rename."""
    latest = new or old
    assert latest
    if old and new:
        change = ContractChange.CHANGED if old.name == new.name else ContractChange.RENAMED
    else:
        change = ContractChange.ADDED if new else ContractChange.REMOVED
    return Contract(
        kind=latest.kind,
        name=latest.name,
        change=change,
        old_name=old.name if old and change is ContractChange.RENAMED else None,
        before=old.detail if old else None,
        after=new.detail if new else None,
        path=latest.path,
        line=latest.line,
        columns=[] if old and new else list(latest.columns),
    )


def _by_identity(declarations: Iterable[Declaration]) -> dict[tuple[str, str, str], Declaration]:
    found: dict[tuple[str, str, str], Declaration] = {}
    for declaration in declarations:
        found.setdefault((declaration.kind, declaration.scope, declaration.name), declaration)
    return found
