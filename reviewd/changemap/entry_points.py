"""Finds the route, command or job through which a symbol on the map is entered."""

import re
from collections.abc import Callable
from functools import cached_property

from reviewd.changemap.index import PUBLIC, CodeIndex
from reviewd.changemap.links import Link
from reviewd.changemap.paths import is_product
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Mark, Node, NodeKind

_QUOTED_NAME = re.compile(r"""["']([\w:.-]+)(?=["'])""")

RouteLookup = Callable[[Definition], str | None]
"""Returns the route that a symbol handles, as `GET /orders`."""


class EntryPoints:
    """A symbol's entry point comes from `route_of`, from its own declaration, or from a link that registers it."""

    def __init__(self, index: CodeIndex, route_of: RouteLookup) -> None:
        self._index = index
        self._route_of = route_of
        self._routed: dict[str, str] = {}
        """By id, the entry points that a table of routes gives to symbols."""

    def note(self, link: Link, target_id: str) -> None:
        """Records the entry point that a link gives to its target, if it gives one."""
        if link.entry and not link.source.test and not _routes_to_value(link):
            self._routed.setdefault(target_id, link.entry)

    def of(self, definition: Definition) -> str | None:
        return self._route_of(definition) or definition.symbol.entry or self._routed.get(definition.id)

    def node(self, definition: Definition) -> Node:
        """Returns a symbol's node, with the entry point that a link gave it."""
        node = self._index.node(definition)
        if node.entry in (None, PUBLIC) and node.id in self._routed:
            node = node.but(entry=self._index.redacted(node.path, self._routed[node.id]))
        kind, _, name = (node.entry or "").partition(" ")
        if node.change is Mark.ADDED and kind in ("command", "job") and name in self._removed_names:
            return node.but(may_have_old_entry=True)
        return node

    @cached_property
    def _removed_names(self) -> set[str]:
        """The names that the removed lines of the product's code have in quotes."""
        diffs = (diff for diff in self._index.workspace.files if is_product(diff.path))
        removed = (line.text for diff in diffs for line in diff.lines() if line.mark == "-")
        return {name for text in removed for name in _QUOTED_NAME.findall(text)}


def _routes_to_value(link: Link) -> bool:
    """Whether a route names a variable, which may be only an argument of what makes the handler."""
    return " /" in (link.entry or "") and link.target.symbol.kind is NodeKind.VALUE
