"""Reads the issues that a change links and its failing CI checks. Each forge adds its own requests."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Generic, NamedTuple, Protocol, TypeVar

from reviewd.config.sources import Source
from reviewd.errors import Cause, Failure
from reviewd.forges.client import ForgeClient, ForgeJson
from reviewd.records.background import Background, FailingCheck, LinkedIssue
from reviewd.records.change import Change, CiState

MAX_ISSUES = 3
MAX_REFERENCES = 8
"""Some turn out to be pull requests, or nothing at all."""
MAX_CHECKS = 10
MAX_LOGS = 3
"""The jobs of a matrix mostly fail alike."""
LOG_BYTES = 200_000

_NAME = r"\w[\w.-]*(?:/\w[\w.-]*)+"
_NOT_PROSE = re.compile(r"<!--.*?-->|```.*?```|`[^`\n]*`", re.DOTALL)
_CLOSING_WORD = re.compile(r"(?i)\b(clos|fix|resolv|implement)\w*:?\s+$")


class _ConnectedForge(Protocol):
    source: Source

    @property
    def client(self) -> ForgeClient: ...


F = TypeVar("F", bound=_ConnectedForge)


class IssueReference(NamedTuple):
    repo: str
    number: int


class IssueJson(ForgeJson):
    """An issue as GitHub and Gitea give it. Both give a pull request at the same address."""

    title: str
    body: str = ""
    html_url: str = ""
    pull_request: dict[str, object] | None = None

    def as_linked(self, label: str) -> LinkedIssue | None:
        if self.pull_request is not None:
            return None
        return LinkedIssue(reference=label, title=self.title, url=self.html_url, body=self.body)


class BackgroundReader(ABC, Generic[F]):
    """Reads the background of one change. What cannot be read becomes a note, and never stops a review."""

    def __init__(self, forge: F, change: Change) -> None:
        self.forge = forge
        self.client = forge.client
        self.change = change
        self._notes: list[str] = []
        self._logs_read = 0

    def read(self) -> Background:
        issues = list(islice(self._linked_issues(), MAX_ISSUES))
        checks: list[FailingCheck] = []
        # While a pipeline is still running, one of its jobs may already have failed.
        if self.change.ci in (CiState.FAILING, CiState.PENDING):
            with self.noting_failure("The failing CI checks"):
                for check in islice(self.failing_checks(), MAX_CHECKS):
                    checks.append(check)  # One at a time, so that a failure keeps those before it.
        return Background(issues=issues, failing_checks=checks, notes=self._notes)

    @abstractmethod
    def issue(self, reference: IssueReference) -> LinkedIssue | None:
        """Returns None if the reference is to something else, such as a pull request."""

    @abstractmethod
    def failing_checks(self) -> Iterator[FailingCheck]:
        """Yields the checks that have failed on the change's head."""

    def references(self) -> list[IssueReference]:
        """Returns the issues that the title and the description name, with those that they close first."""
        text = _NOT_PROSE.sub(" ", f"{self.change.title}\n{self.change.description}"[:20_000])
        address = re.escape(self.forge.source.address)
        pattern = rf"(?<![\w/&#.-])(?:({_NAME})?#|{address}/({_NAME})(?:/-)?/issues/)(\d{{1,9}})\b"
        mentions = sorted(re.finditer(pattern, text), key=lambda match: not _is_closed_by(match))
        own_repo = self.change.repo.name
        references = [IssueReference(match[1] or match[2] or own_repo, int(match[3])) for match in mentions]
        if self.change.from_fork:
            # An outsider must not be able to have a private repository's issue read with the person's token.
            references = [found for found in references if found.repo.casefold() == own_repo.casefold()]
        return list(dict.fromkeys(references))

    def label(self, reference: IssueReference) -> str:
        repo = "" if reference.repo.casefold() == self.change.repo.name.casefold() else reference.repo
        return f"{repo}#{reference.number}"

    def log(self, path: str) -> str:
        """Returns the last part of a log, or "" if it is gone, cannot be read, or enough logs have been read."""
        self._logs_read += 1
        if self._logs_read <= MAX_LOGS:
            with self.noting_failure("A failing check's log"):
                return self.download_log(path)
        return ""

    def download_log(self, path: str) -> str:
        return self.client.request("GET", path).content[-LOG_BYTES:].decode("utf-8-sig", errors="replace")

    @contextmanager
    def noting_failure(self, what: str) -> Iterator[None]:
        """Something that is not found needs no note: `#123` may be a colour, and logs expire."""
        try:
            yield
        except Failure as failure:
            if failure.cause is not Cause.NOT_FOUND:
                self._notes.append(f"{what} could not be read for the models. {failure}")

    def _linked_issues(self) -> Iterator[LinkedIssue]:
        with self.noting_failure("A linked issue"):
            for reference in self.references()[:MAX_REFERENCES]:
                try:
                    issue = self.issue(reference)
                except Failure as failure:
                    if failure.cause is not Cause.NOT_FOUND:
                        raise
                    continue
                if issue:
                    yield issue


def _is_closed_by(mention: re.Match[str]) -> bool:
    before = mention.string[max(mention.start() - 20, 0) : mention.start()]
    return bool(_CLOSING_WORD.search(before))
