"""Runs every extractor over a change. One that fails is listed as not examined, and never fails the review."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

from reviewd.changemap import map_change
from reviewd.changemap.edge_lines import with_checked_edges
from reviewd.changemap.values import Definition
from reviewd.contracts.doubts import MAX_DIFFERENCES, TOO_MANY, Doubt, opposite, path_at
from reviewd.contracts.extractors import EXTRACTORS, Extractor
from reviewd.contracts.files import FileResult, describe_failure
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.handlers import entry_of, routes_of
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import Contract, ContractChange, NotExamined
from reviewd.records.diff import Side

_SYNTAX_ERROR = "part of it could not be parsed"


def find_contracts(index: ContractIndex) -> list[Contract]:
    """Returns the contracts that the change adds, removes, changes or renames. It does not need the change's map."""
    contracts = []
    with index.working():
        for extractor in EXTRACTORS:
            with failure_listed(index, extractor.subject):
                contracts += _find(index, extractor)
    return contracts


def map_with_contracts(index: ContractIndex, skipped: Collection[str] = ()) -> ChangeMap:
    """Returns the change's map, with routes as entry points and with its `http` and `data` edges."""

    def route_of(definition: Definition) -> str | None:
        with failure_listed(index, "routes"):
            return entry_of(routes_of(index, definition))
        return None

    with index.working():
        change_map = map_change(index.code, route_of, skipped)
        for extractor in EXTRACTORS:
            if extractor.link:
                with failure_listed(index, extractor.subject):
                    change_map = extractor.link(index, change_map)
    return with_checked_edges(change_map, index.workspace.files)


def _find(index: ContractIndex, extractor: Extractor) -> list[Contract]:
    index.base.problems.clear()
    index.head.problems.clear()
    results = list(islice(extractor.find(index), MAX_DIFFERENCES + 1))
    if len(results) > MAX_DIFFERENCES:
        results[-1] = TOO_MANY
    found = [each for each in results if isinstance(each, Contract)]
    for doubt in (each for each in results if isinstance(each, Doubt)):
        path, reason = path_at(index, Side.NEW, doubt.path), index.workspace.redact(doubt.path, doubt.reason)
        _list_not_examined(index, NotExamined(path=path, subject=extractor.subject, reason=reason))

    unread_at_base, unread_at_head = _unread_files(index, Side.OLD), _unread_files(index, Side.NEW)
    for path, reason in (unread_at_base | unread_at_head).items():
        _list_not_examined(index, NotExamined(path=path, subject=extractor.subject, reason=reason))

    # A contract that is missing from a file which could not be read may well be there.
    doubtful_paths = {ContractChange.ADDED: unread_at_base, ContractChange.REMOVED: unread_at_head}
    certain = []
    for contract in found:
        diff = index.workspace.file(contract.path)
        if not diff or diff.path not in doubtful_paths.get(contract.change, ()):
            certain.append(_redact(index, contract))
    return certain


def _unread_files(index: ContractIndex, side: Side) -> dict[str, str]:
    """Returns the changed files that could not be read at one commit, each with the reason."""
    other_side = opposite(side)
    reasons = {}
    for (reader, path), result in index.commit(side).problems.items():
        diff = index.workspace.file(path)
        if diff is None:
            continue
        # A grammar rejects some valid code. Errors that both commits have hide the same part from both.
        other = index.commit(other_side).problems.get((reader, diff.path_on(other_side)), FileResult())
        if result.failure or result.syntax_errors > other.syntax_errors:
            reasons[diff.path] = result.failure or _SYNTAX_ERROR
    return reasons


def _redact(index: ContractIndex, contract: Contract) -> Contract:
    """Masks secrets: readers see a file's raw bytes, and a path or a default value may hold a token."""
    redact = partial(index.workspace.redact, contract.path)
    return contract.but(
        name=redact(contract.name),
        old_name=contract.old_name and redact(contract.old_name),
        before=contract.before and redact(contract.before),
        after=contract.after and redact(contract.after),
        parts_added=list(map(redact, contract.parts_added)),
        parts_removed=list(map(redact, contract.parts_removed)),
    )


@contextmanager
def failure_listed(index: ContractIndex, subject: str) -> Iterator[None]:
    """Turns any error into an entry of `index.not_examined`."""
    try:
        yield
    except Exception as error:
        _list_not_examined(index, NotExamined(path="", subject=subject, reason=describe_failure(error)))


def _list_not_examined(index: ContractIndex, entry: NotExamined) -> None:
    if entry not in index.not_examined:
        index.not_examined.append(entry)
