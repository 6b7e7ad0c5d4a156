"""What the forge knows about a change besides its code and threads: the issues that it links, and its failing CI."""

from reviewd.records.base import Record
from reviewd.records.change import CiState


class ForgeLink(Record):
    """The name and web address of something on the forge. This much of it is kept in a round's record."""

    name: str
    url: str = ""


class StoredLinks(Record):
    """The content of `links.json`. CI often ends after the review, and a round without models reads no links."""

    format: int = 1
    head: str
    ci: CiState | None
    """The links are read again once the head or this has changed."""
    linked_issues: list[ForgeLink] = []
    failing_checks: list[ForgeLink] = []


class LinkedIssue(Record):
    reference: str
    """Such as `#12` or `acme/web#7`."""
    title: str
    url: str = ""
    body: str = ""

    @property
    def link(self) -> ForgeLink:
        return ForgeLink(name=f"{self.reference} {self.title}", url=self.url)


class FailingCheck(Record):
    name: str
    url: str = ""
    log: str = ""
    """The end of its log, or else whatever the forge says about the failure."""

    @property
    def link(self) -> ForgeLink:
        return ForgeLink(name=self.name, url=self.url)


class Background(Record):
    """All of it is untrusted text."""

    issues: list[LinkedIssue] = []
    failing_checks: list[FailingCheck] = []
    notes: list[str] = []
    """What could not be read, and why."""
