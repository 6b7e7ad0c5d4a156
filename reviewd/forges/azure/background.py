"""Reads linked work items and failing builds from Azure DevOps."""

import html
import re
from collections.abc import Iterator

from pydantic import AliasPath, Field

from reviewd.forges.azure.answers import AzureList, AzurePolicyEvaluation, AzurePull, AzureStatus
from reviewd.forges.azure.reader import Azure, route
from reviewd.forges.background import LOG_BYTES, BackgroundReader, IssueReference
from reviewd.forges.client import CamelCaseJson
from reviewd.records.background import FailingCheck, LinkedIssue

_TEXT_FIELDS = ("System.Description", "Microsoft.VSTS.TCM.ReproSteps", "Microsoft.VSTS.Common.AcceptanceCriteria")


class _Numbered(CamelCaseJson):
    id: int


class _WorkItem(CamelCaseJson):
    fields: dict[str, object] = {}
    url: str = Field("", validation_alias=AliasPath("_links", "html", "href"))


class _Status(AzureStatus):
    description: str = ""
    target_url: str = ""


class _Evaluation(AzurePolicyEvaluation):
    build: int | None = Field(None, validation_alias=AliasPath("context", "buildId"))
    pipeline: str = Field("Build", validation_alias=AliasPath("context", "buildDefinitionName"))


class _Step(CamelCaseJson):
    type: str = ""
    result: str = ""
    log: _Numbered | None = None


class _Timeline(CamelCaseJson):
    records: list[_Step] = []


class AzureBackground(BackgroundReader[Azure]):
    def references(self) -> list[IssueReference]:
        """Work items are linked to a pull request on the server, and `#12` in its description makes such a link."""
        linked = self.client.get(AzureList[_Numbered], f"{self._pull_route}/workitems").value
        return [IssueReference(self.change.repo.name, item.id) for item in linked]

    def issue(self, reference: IssueReference) -> LinkedIssue:
        item = self.client.get(_WorkItem, f"/_apis/wit/workitems/{reference.number}")
        markup = "\n".join(str(item.fields[name]) for name in _TEXT_FIELDS if item.fields.get(name))
        body = html.unescape(re.sub(r"<[^<>]*>", " ", markup)).strip()
        title = str(item.fields.get("System.Title", ""))
        return LinkedIssue(reference=self.label(reference), title=title, url=item.url, body=body)

    def failing_checks(self) -> Iterator[FailingCheck]:
        yield from self._failing_statuses()
        if self.forge.token.value:  # Policies cannot be read without one.
            yield from self._failing_builds()

    def download_log(self, path: str) -> str:
        """Asked for JSON, Azure gives a log as a list of lines."""
        return "\n".join(self.client.get(AzureList[str], path).value)[-LOG_BYTES:]

    @property
    def _pull_route(self) -> str:
        return route(self.change.repo.name, self.change.number)

    def _failing_statuses(self) -> Iterator[FailingCheck]:
        iterations = self.client.get(AzureList[_Numbered], f"{self._pull_route}/iterations").value
        current = max((iteration.id for iteration in iterations), default=None)
        posted = self.client.get(AzureList[_Status], f"{self._pull_route}/statuses").value
        in_order = sorted((status for status in posted if status.iteration_id in (None, current)), key=lambda s: s.id)
        for status in {(status.genre, status.name): status for status in in_order}.values():
            if status.state in ("failed", "error"):
                yield FailingCheck(name=status.name or "status", url=status.target_url, log=status.description)

    def _failing_builds(self) -> Iterator[FailingCheck]:
        project = self.client.get(AzurePull, self._pull_route).repository.project.id
        params = {
            "artifactId": f"vstfs:///CodeReview/CodeReviewId/{project}/{self.change.number}",
            "api-version": "7.1-preview.1",
        }
        for evaluation in self.client.get(
            AzureList[_Evaluation], f"/{project}/_apis/policy/evaluations", **params
        ).value:
            if evaluation.status == "rejected" and evaluation.build:
                url = f"{self.forge.source.address}/{project}/_build/results?buildId={evaluation.build}"
                log = self._log_of_failed_task(f"/{project}/_apis/build/builds/{evaluation.build}")
                yield FailingCheck(name=evaluation.pipeline, url=url, log=log)

    def _log_of_failed_task(self, build_route: str) -> str:
        with self.noting_failure("A failing build's log"):
            for step in self.client.get(_Timeline, f"{build_route}/timeline").records:
                if step.type == "Task" and step.result == "failed" and step.log:
                    return self.log(f"{build_route}/logs/{step.log.id}")
        return ""
