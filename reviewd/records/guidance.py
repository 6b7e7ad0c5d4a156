"""The written standard, as routed to one change."""

import hashlib

from reviewd.records.base import Record
from reviewd.records.finding import Severity

BUILT_IN = "built-in"
"""The name of the document that holds the sections on defects, security and data loss."""


class Document(Record):
    """One Markdown file of guidance."""

    name: str
    """As a finding cites it: `standard.md`, `rules/security.md`, `REVIEW.md`."""
    text: str
    """Without its front matter."""
    sections: list[str] = []
    """The headings that can be cited, as `<name> § <heading>`."""
    cap: Severity = Severity.BLOCKING
    """The most severe that a finding which cites this file can be."""

    @property
    def citations(self) -> list[str]:
        """Every way to cite it. A file without headings is cited by its name."""
        return [f"{self.name} § {heading}" for heading in self.sections] or [self.name]

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.cap}\n{self.text}".encode()).hexdigest()[:12]


class Specialist(Record):
    name: str
    document: Document
    paths: list[str]
    """The changed files that it is to look at."""


class Guidance(Record):
    """What applies to one change, and nothing else: given every rule at once, models invent violations."""

    built_in: Document
    """The sections on defects, security and data loss, which every pass can cite."""
    documents: list[Document] = []
    """For the lead reviewer: the standard, the repository's files, and the rules for the touched paths."""
    direction: Document | None = None
    specialists: list[Specialist] = []
    notes: list[str] = []
    """For the reader of the review: guidance that was cut short or left out."""

    @property
    def everything(self) -> list[Document]:
        direction = [self.direction] if self.direction else []
        return [self.built_in, *self.documents, *direction, *(each.document for each in self.specialists)]


class Waiver(Record):
    """A code comment that sets one rule aside for the lines that follow it."""

    path: str
    line: int
    end_line: int
    """The last line that it covers."""
    rule: str
    reason: str
    added: bool
    """The change under review brings it."""
