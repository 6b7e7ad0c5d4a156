"""Finds the uses of a removed column, field or method."""

from collections.abc import Iterator

from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import is_distinctive, words_of
from reviewd.contracts.left_behind.ties import MemberOwner, is_tied, is_undefined, receiver_types


def member_uses(search: NameSearch, name: str, owner: MemberOwner) -> Iterator[Occurrence]:
    """Yields the uses that are tied to the owner; and the other reads, if nothing else defines the name."""
    occurrences = search.occurrences(name)
    sources = {each.source for each in occurrences}
    near = {source for source in sources if _may_know(source.text, owner)}
    tied = [each for each in occurrences if each.source in near and is_tied(search, each, owner)]
    yield from (each for each in tied if not search.is_added(each) or each.role is Role.MEMBER)

    if is_distinctive(name) and not search.is_related:
        for each in occurrences:
            if each not in tied and not search.is_added(each) and is_undefined(search, each, excused=tied):
                is_read = each.role is Role.MEMBER or (each.role is Role.NAME and _may_omit_receiver(each, owner))
                if is_read and (each.source in near or not each.node) and receiver_types(search, each) is None:
                    yield each


def _may_omit_receiver(occurrence: Occurrence, owner: MemberOwner) -> bool:
    return occurrence.path == owner.path or occurrence.path.endswith((".rb", ".erb"))


def _may_know(text: str, owner: MemberOwner) -> bool:
    """Whether a file has the owner's name in any spelling. This saves parsing most files."""
    letters = text.lower().replace("_", "")
    stems = ("".join(words_of(name)).removesuffix("s").removesuffix("y") for name in (*owner.names, *owner.holders))
    return any(stem in letters for stem in stems)
