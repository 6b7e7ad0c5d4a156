"""The two grounds for naming a line: it is tied to the owner of an old name, or nothing else defines that name."""

from collections.abc import Iterator
from posixpath import basename, dirname, splitext

from reviewd.changemap.values import Definition
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import is_distinctive, words_of
from reviewd.contracts.left_behind.ties import MemberOwner, is_tied, is_undefined, receiver_types


def member_uses(search: NameSearch, name: str, owner: MemberOwner) -> Iterator[Occurrence]:
    """Yields the uses that are tied to the owner; and the other reads, if nothing else defines the name."""
    occurrences = search.occurrences(name)
    sources = {each.source for each in occurrences}
    near = {source for source in sources if _may_know(source.text, owner)}
    tied = {each for each in occurrences if each.source in near and is_tied(search, each, owner)}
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


def undefined_reads(search: NameSearch, removed: Definition) -> Iterator[Occurrence]:
    """Yields the old lines that read a name which nothing defines: in the symbol's language, or in a template."""
    if not is_distinctive(removed.symbol.bare) or search.is_related:
        return
    files = search.index.code.head.files
    for occurrence in search.occurrences(removed.symbol.bare):
        file = files.get(occurrence.path)
        if search.is_added(occurrence) or (file and file.language is not removed.file.language):
            continue
        if is_undefined(search, occurrence) and occurrence.role in (Role.MEMBER, Role.NAME):
            types = receiver_types(search, occurrence) if occurrence.role is Role.MEMBER else None
            if types is None or any(type_.symbol.name == removed.symbol.owner for type_ in types):
                yield occurrence


def module_name(path: str) -> str:
    stem = splitext(basename(path))[0]
    return basename(dirname(path)) if stem in ("__init__", "index", "mod") or path.endswith(".go") else stem
