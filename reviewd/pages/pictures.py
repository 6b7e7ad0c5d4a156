"""Joins the diagrams to a page: where each box leads, and the code that is shown for it."""

import sys
from collections.abc import Callable

from reviewd.pages.code import DiffRow, ShownExcerpt, ShownFile, dedented, signature_rows
from reviewd.pages.diagrams import Diagrams, of_change, of_delta, unchanged_code
from reviewd.pages.diagrams.picture import Box
from reviewd.pages.highlight import Highlighter
from reviewd.records.changemap import Mark, Node, NodeKind
from reviewd.records.diff import Side, StoredCode
from reviewd.records.review import Review

EDIT_ROWS = 9
"""Removed rows, and as many added ones, for all the edits that stand in for a diagram."""

FindFile = Callable[[str], ShownFile | None]


class PagePictures:
    """The diagrams of the whole change, and those of what changed since the round that the person last read."""

    def __init__(
        self, review: Review, code: StoredCode, whole_file: FindFile, since_file: FindFile, highlighter: Highlighter
    ) -> None:
        self.highlighter = highlighter
        self._excerpts = code.excerpts
        whole = of_change(review)
        since = of_delta(review)
        self.whole = LinkedDiagrams(self, whole, whole_file, review.map.limits)
        self.since = since and review.since and LinkedDiagrams(self, since, since_file, review.since.map.limits)
        found = (self.excerpt_for(node) for node in unchanged_code(whole, since))
        self.excerpts = list({shown.anchor: shown for shown in found if shown}.values())

    def excerpt_for(self, node: Node) -> ShownExcerpt | None:
        holding = [
            excerpt
            for excerpt in self._excerpts
            if (excerpt.repo, excerpt.path, excerpt.side) == (node.repo, node.path, Side.NEW)
            and 0 <= node.line - excerpt.start < len(excerpt.lines)
        ]
        nearest = max(holding, key=lambda excerpt: (excerpt.start, len(excerpt.lines)), default=None)
        return ShownExcerpt(nearest, f"excerpt{self._excerpts.index(nearest)}", self.highlighter) if nearest else None


class LinkedDiagrams:
    """Three diagrams, and the diff that their boxes lead to."""

    def __init__(self, page: PagePictures, diagrams: Diagrams, file: FindFile, limits: list[str]) -> None:
        self._page = page
        self.diagrams = diagrams
        self.file = file
        self.limits = limits

    def link(self, box: Box) -> str | None:
        return self.link_to(box.code) if box.code else None

    def link_to(self, node: Node) -> str | None:
        """A changed node leads to its first edit, and any other to its excerpt."""
        if node.change is Mark.UNCHANGED and (excerpt := self._page.excerpt_for(node)):
            return f"#{excerpt.anchor}"
        if node.repo or not (file := self.file(node.path)):
            return None
        at_line = file.at(_side(node), node.line)
        if at_line and (node.change is Mark.UNCHANGED or at_line.kind != "context"):
            return f"#{at_line.anchor}"
        edits = self._edits(node) if node.change is not Mark.UNCHANGED else []
        return f"#{(edits[0][0] if edits else file).anchor}"

    def signature(self, node: Node) -> list[DiffRow]:
        return signature_rows(node.path, node.old_signature or "", node.signature or "", self._page.highlighter)

    def main_edit(self, node: Node, among: int) -> tuple[list[DiffRow], int]:
        """A node's longest edit, cut to its share of the room, and how many more of its lines are edited."""
        room = max(EDIT_ROWS // among, 3)
        edits = [[row for row in rows if row.html.strip()] for rows in self._edits(node)]
        longest = max(edits, key=lambda rows: (sum(not row.is_comment for row in rows), len(rows)), default=[])
        shown = []
        for kind in ("removed", "added"):
            side = [row for row in longest if row.kind == kind]
            shown += (side if len(side) <= room else [row for row in side if not row.is_comment] or side)[:room]
        return dedented(shown), sum(map(len, edits)) - len(shown)

    def _edits(self, node: Node) -> list[list[DiffRow]]:
        first, last = (0, sys.maxsize) if node.kind is NodeKind.FILE else (node.line, node.end_line)
        return list(file.edits_within(_side(node), first, last)) if (file := self.file(node.path)) else []


def _side(node: Node) -> Side:
    return Side.OLD if node.change is Mark.REMOVED else Side.NEW
