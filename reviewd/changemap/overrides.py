"""Finds the uses of an object's member that may run a subclass's instead, and those that are unlikely to."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewd.changemap.facts import CALLED
from reviewd.changemap.links import Link
from reviewd.changemap.overloads import lines_of
from reviewd.changemap.paths import nearness
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import ParsedBlobs, SourceFile
from reviewd.changemap.values import Definition, Instance, Value
from reviewd.records.changemap import EdgeKind

_MAX_FILES = 12
"""So many files are searched for the subclasses of one type."""
_MAX_BYTES = 300_000
_INTERFACE = re.compile(r"\b(interface|trait)\b")
_ABSTRACT = re.compile(rb"@(abc\.)?abstract|NotImplemented|UnsupportedOperation|(?i:not implemented)")
_STATIC = re.compile(r"\bstatic\b")


class _Member(NamedTuple):
    """A name on an object of a declared type. `call` is the CALLED step that chooses among overloads."""

    receiver: Definition
    name: str
    call: str

    def on(self, type_: Definition, resolver: Resolver) -> Value | None:
        return resolver.member(Instance(type_), self.name, self.call)


def overridable_links(links: Iterable[Link], resolver: Resolver, blobs: ParsedBlobs) -> set[Link]:
    """Returns the links to a member that a subclass of their receiver replaces, outside tests."""
    uses: dict[_Member, list[Link]] = {}
    for link in links:
        if link.receiver and not link.source.test and not _STATIC.search(link.target.symbol.signature):
            arity = link.target.symbol.arity
            member = _Member(link.receiver, link.named[-1], CALLED + (str(arity[0]) if arity else ""))
            uses.setdefault(member, []).append(link)
    candidates = {member: _files_naming(member) for member in uses if _may_be_replaced(member, resolver)}
    blobs.contents([file.blob for files in candidates.values() for file in files])  # One run of git reads them all.

    limit = blobs.bytes_parsed + _MAX_BYTES
    found: set[Link] = set()
    for member, files in candidates.items():
        declaring = (file for file in files if _may_declare(file, member.name))
        affordable = (file for file in declaring if blobs.is_parsed(file) or blobs.bytes_parsed < limit)
        if any(_overrides(file, member, resolver) for file in affordable):
            found.update(uses[member])
    return found


def unlikely_dispatches(links: Sequence[Link], resolver: Resolver) -> set[Link]:
    """Returns the uses of a method with a body of its own, by code that names no subclass that these links go on to."""
    dispatches = [link for link in links if link.kind is EdgeKind.DISPATCH]
    bases = {link.source for link in dispatches}
    overrides = {base: _overrides_of(base, dispatches) for base in bases if _has_own_body(base, resolver)}
    uses = (link for link in links if link.target in overrides and link.kind is not EdgeKind.DISPATCH)
    return {use for use in uses if not any(_names_owner(use.source, one, resolver) for one in overrides[use.target])}


def _overrides_of(base: Definition, dispatches: Sequence[Link]) -> list[Definition]:
    methods = [base]
    for method in methods:
        methods += [link.target for link in dispatches if link.source == method and link.target not in methods]
    return methods[1:]


def _has_own_body(method: Definition, resolver: Resolver) -> bool:
    """Whether a class's method calls something. One that is abstract, or is an empty hook, exists to be overridden."""
    owner = resolver.owner(method)
    if owner is None or _INTERFACE.search(owner.symbol.signature) or _ABSTRACT.search(_text(method)):
        return False
    return any(site.kind is EdgeKind.CALL for site in method.file.lookup.sites_in([method.number]))


def _names_owner(user: Definition, method: Definition, resolver: Resolver) -> bool:
    """Whether a symbol's code has the name of a method's class."""
    owner = resolver.owner(method)
    return owner is not None and bool(re.search(rb"\b%b\b" % re.escape(owner.symbol.bare.encode()), _text(user)))


def _text(definition: Definition) -> bytes:
    return b"\n".join(lines_of(definition))


def _may_be_replaced(member: _Member, resolver: Resolver) -> bool:
    """An interface's method is plainly not what runs, and in Go an outer type does not override an embedded one."""
    receiver = member.receiver
    if receiver.file.suffix == ".go" or _INTERFACE.search(receiver.symbol.signature):
        return False
    return member.on(receiver, resolver) is not None


def _files_naming(member: _Member) -> list[SourceFile]:
    """Returns the nearest files that have the names of both a type and its member."""
    home = member.receiver.file
    mentioning = home.snapshot.files_mentioning(home.language, member.receiver.symbol.bare)
    files = [file for file in mentioning if not file.test and file.mentions(member.name)]
    return sorted(files, key=lambda file: -nearness(file.path, home.path))[:_MAX_FILES]


def _may_declare(file: SourceFile, name: str) -> bool:
    """Whether the file has the name anywhere but after a dot."""
    word = re.escape(name.encode())
    return bool(re.search(rb"%b(?<![\w.]%b)\b" % (word, word), file.snapshot.blobs.content(file)))


def _overrides(file: SourceFile, member: _Member, resolver: Resolver) -> bool:
    """Whether a subclass in this file has something else under the member's name."""
    types = (Definition(file, number) for number in file.types.values())
    subclasses = (type_ for type_ in types if not type_.test and member.receiver in resolver.lineage(type_)[1:])
    return any(member.on(subclass, resolver) != member.on(member.receiver, resolver) for subclass in subclasses)
