"""The guidance documents that apply to one change, and waivers of their rules."""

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
    """The headings, each of which can be cited as `<name> § <heading>`."""
    cap: Severity = Severity.BLOCKING
    """The highest severity of a finding that cites this file."""

    @property
    def citations(self) -> list[str]:
        """The citation of each section. A file without headings is cited by its name."""
        return [f"{self.name} § {heading}" for heading in self.sections] or [self.name]

    @property
    def digest(self) -> str:
        return hashlib.sha256(f"{self.cap}\n{self.text}".encode()).hexdigest()[:12]


class Specialist(Record):
    """A rule file that gets a review pass of its own."""

    name: str
    document: Document
    paths: list[str]
    """The changed files that the pass reviews."""


class Guidance(Record):
    """The guidance for one change. It has only the rules that apply, because models invent violations if given all."""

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
        specialists = [specialist.document for specialist in self.specialists]
        return [self.built_in, *self.documents, *direction, *specialists]


class Waiver(Record):
    """A code comment that exempts the following lines from one rule."""

    path: str
    line: int
    end_line: int
    """The last line that it covers."""
    rule: str
    reason: str
    added: bool
    """Whether the change under review adds it."""
