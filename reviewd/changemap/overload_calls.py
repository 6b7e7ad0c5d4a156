"""Tells the calls that reach the edited overloads of a changed function from those that go to its other ones."""

from collections.abc import Iterable, Iterator

from reviewd.changemap.index import CodeIndex
from reviewd.changemap.links import Link
from reviewd.changemap.values import Definition
from reviewd.records.changemap import EdgeKind, Mark


def calls_of_unedited_overloads(index: CodeIndex, links: Iterable[Link]) -> set[Link]:
    """Returns the calls at the head that fit no edited overload, and may go to one that does not lead to any."""
    calls = [link for link in links if link.kind is EdgeKind.CALL and link.target.file.snapshot is index.head]
    targets = {link.target for link in calls if link.target.symbol.arity}
    unedited = {target for target in targets if _may_miss_edit(index, target)}
    return {link for link in calls if link.target in unedited}


def _may_miss_edit(index: CodeIndex, target: Definition) -> bool:
    edit = index.edit_of(target)
    if not edit or not edit.new or edit.mark is not Mark.CHANGED or edit.has_moved:
        return False
    # If an overload comes, goes or changes its signature, a call may now go to another one than before.
    if not all(old and new and old.symbol.signature == new.symbol.signature for old, new in edit.by_definition):
        return False
    overloads = edit.new.definitions
    edited = {new for _, new in edit.by_definition if new}
    fitting = _confusable_with(target, overloads)
    if not edited or not edited.isdisjoint(fitting):
        return False
    return not fitting <= _leading_to(edited, overloads, index)


def _confusable_with(target: Definition, overloads: list[Definition]) -> set[Definition]:
    """Only the number of arguments chooses an overload, so a call of one may go to any that takes as many."""
    own = target.symbol.arity
    arities = ((each, each.symbol.arity) for each in overloads)
    return {each for each, arity in arities if not own or not arity or (arity[0] <= own[1] and own[0] <= arity[1])}


def _leading_to(edited: set[Definition], overloads: list[Definition], index: CodeIndex) -> set[Definition]:
    """Returns the edited overloads, and those that may call one of them, directly or through the others."""
    calls = list(_calls_among(overloads, index))
    leading = set(edited)
    while more := {source for source, target in calls if target in leading} - leading:
        leading |= more
    return leading


def _calls_among(overloads: list[Definition], index: CodeIndex) -> Iterator[tuple[Definition, Definition]]:
    first = overloads[0]
    for link in index.linker.out_of(first.file, {each.number for each in overloads}, {first.id}):
        if link.target.id == first.id:
            yield from ((link.source, target) for target in _confusable_with(link.target, overloads))
