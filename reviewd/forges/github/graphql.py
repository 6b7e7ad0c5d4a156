"""Sends many GraphQL subqueries to GitHub in few requests."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.client import ForgeClient, ForgeJson
from reviewd.forges.github.queries import PULL, PULL_FIELDS
from reviewd.forges.tokens import Token

BATCH_SIZE = 18
"""Subqueries in one request: 50 repositories and a search take three."""
SMALL_PAGE = 20


@dataclass(frozen=True)
class SubQuery:
    """One top-level field of a query, with the function that takes its answer."""

    about: str
    """The name under which a failure is recorded, usually a repository's."""
    field: Callable[[int], str]
    """Returns the field's text for a page size."""
    take: Callable[[Any], "SubQuery | None"]
    """Uses the answer, and returns the subquery for the next page."""
    size: int = 100

    @classmethod
    def plain(cls, about: str, field: str, take: Callable[[Any], None]) -> "SubQuery":
        """Returns a subquery whose answer has no pages."""
        return cls(about, lambda size: field, take, size=1)


class _Error(ForgeJson):
    type: str = ""
    message: str = ""
    path: list[str | int] = []
    extensions: dict[str, Any] = {}

    @property
    def hides_a_pull(self) -> bool:
        """Whether a whole pull request is withheld, and not just a detail such as its checks."""
        fields = [step for step in self.path[1:] if isinstance(step, str) and step != "nodes"]
        return self.type == "FORBIDDEN" and set(fields) <= PULL_FIELDS


class _Answer(ForgeJson):
    data: dict[str, Any] = {}
    errors: list[_Error] = []


class GraphQlClient:
    def __init__(self, client: ForgeClient, host: str, token: Token) -> None:
        self._client = client
        self._host = host
        self._token = token

    def one(self, field: str) -> Any:
        """Returns the answer to one field."""
        answer = self._send([field], repeatable=True)
        if withheld := _withheld(answer, "q0"):
            raise self._failure(withheld)
        return answer.data["q0"]

    def many(self, subqueries: Iterable[SubQuery], failures: dict[str, Failure]) -> None:
        """Runs the subqueries, and records in `failures` those that fail.

        GitHub gives a request ten seconds. After one that took longer, fewer subqueries or smaller pages are sent.
        """
        waiting = deque(subqueries)
        batch_size = BATCH_SIZE
        while waiting:
            batch = [waiting.popleft() for _ in range(min(batch_size, len(waiting)))]
            try:
                answer = self._send([subquery.field(subquery.size) for subquery in batch], repeatable=len(batch) == 1)
            except Pause as pause:
                if pause.cause not in (Cause.FORGE_DOWN, Cause.TIMEOUT):
                    raise
                self.one("viewer { login }")  # If this fails too, the size was not the cause.
                batch_size = max(len(batch) // 2, 1)
                if len(batch) > 1:
                    waiting.extendleft(reversed(batch))
                elif batch[0].size > SMALL_PAGE:
                    waiting.appendleft(replace(batch[0], size=SMALL_PAGE))
                else:
                    failures[batch[0].about] = pause
            else:
                waiting.extendleft(self._deliver(batch, answer, failures))

    def _deliver(self, batch: list[SubQuery], answer: _Answer, failures: dict[str, Failure]) -> list[SubQuery]:
        """Gives each subquery its part of the answer, and returns the subqueries for further pages."""
        further = []
        for index, subquery in enumerate(batch):
            if withheld := _withheld(answer, f"q{index}"):
                failures.setdefault(subquery.about, self._failure(withheld))
                if "nodes" not in withheld.path:  # The rest of a list is still of use.
                    continue
            try:
                if following := subquery.take(answer.data[f"q{index}"]):
                    further.append(replace(following, size=subquery.size))
            except Failure as failure:
                failures.setdefault(subquery.about, failure)
        return further

    def _send(self, fields: list[str], *, repeatable: bool) -> _Answer:
        if not self._token.value:
            raise Pause(f"{self._host} needs a token.", fix=self._token.fix, cause=Cause.BAD_TOKEN)
        query = "\n".join(["query {", *(f"q{index}: {field}" for index, field in enumerate(fields)), "}"])
        body = {"query": f"{query}\n{PULL}" if "...Pull " in query else query}
        response = self._client.request("POST", "/graphql", body=body, repeatable=repeatable)
        answer = self._client.parse(_Answer, response)
        for error in answer.errors:
            if error.type.startswith("RATE_LIMIT"):
                raise self._client.rate_limit(response)
            if error.type == "INSUFFICIENT_SCOPES":
                raise Pause(f"{self._host} refused {self._token.label}: {error.message}", cause=Cause.BAD_TOKEN)
            if "code" in error.extensions and not answer.data:
                raise Failure(
                    f"{self._host} does not know reviewd's query: {error.message}", cause=Cause.REQUEST_REFUSED
                )
            # Anything else may leave a list with holes in it, which must not be mistaken for the whole list.
            if error.type not in ("NOT_FOUND", "FORBIDDEN"):
                raise Pause(f"{self._host} could not finish a query: {error.message[:300]}", cause=Cause.FORGE_DOWN)
        return answer

    def _failure(self, error: _Error) -> Failure:
        cause = Cause.NOT_FOUND if error.type == "NOT_FOUND" else Cause.REQUEST_REFUSED
        fix = f"Check the name, and that {self._token.label} has access."
        return Failure(f"{self._host}: {error.message.rstrip('.')}.", fix=fix, cause=cause)


def _withheld(answer: _Answer, alias: str) -> _Error | None:
    """Returns the error that hides an answer. Under SAML, pull requests are null just as deleted ones would be."""
    errors = [error for error in answer.errors if error.path[:1] == [alias]]
    if answer.data.get(alias) is None:
        return _Error(type=errors[0].type, message=errors[0].message) if errors else _Error(message="No answer.")
    return next((error for error in errors if error.hides_a_pull), None)
