"""Checks by the other commit's text that a use comes or goes. The resolver may merely have missed it there."""

import re
from collections.abc import Iterable

from reviewd.changemap.edits import SymbolEdit, SymbolVersion
from reviewd.changemap.facts import FILE
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.links import Link
from reviewd.records.changemap import EdgeKind
from reviewd.records.diff import Side


class UnresolvedUses:
    """The uses at one commit that are in the changed symbols' text, but gave none of the links `resolved`."""

    def __init__(self, index: CodeIndex, side: Side, resolved: Iterable[Link]) -> None:
        self._index = index
        self._side = side
        self._resolved = set(map(self._use, resolved))

    def may_include(self, link: Link) -> bool:
        """Whether the source of a link of the other commit names its target here, with no link to say what it means."""
        if link.kind not in (EdgeKind.CALL, EdgeKind.REFERENCE) or link.target.number == FILE:
            return False
        edit = self._index.edit_of(link.source)
        if edit is None or self._use(link) in self._resolved:
            return False
        return _has_text(edit, edit.old if self._side is Side.OLD else edit.new, [_use_pattern(link)])

    def _use(self, link: Link) -> tuple[str, str]:
        return self._index.at_head(link.source).id, link.target.symbol.bare


def had_text(edit: SymbolEdit | None, patterns: Iterable[str]) -> bool:
    """Whether a symbol's lines at the base match one of these patterns, from the start of a word."""
    return edit is not None and _has_text(edit, edit.old, patterns)


def _has_text(edit: SymbolEdit, version: SymbolVersion | None, patterns: Iterable[str]) -> bool:
    if version is None or (edit.definition.number == FILE and not edit.is_whole_file):
        return False
    text = b"\n".join(version.full_text).decode(errors="replace")
    return any(re.search(rf"(?<![\w$]){pattern}(?![\w$])", text) for pattern in patterns)


def _use_pattern(link: Link) -> str:
    name = link.target.symbol.bare
    call = rf"{re.escape(name)}(?=\s*\()"
    if name == link.source.symbol.bare:  # The source's own header has that name too.
        return rf"(?<=\.){call}"
    return call if link.kind is EdgeKind.CALL else re.escape(name)
