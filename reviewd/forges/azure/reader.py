"""Reads Azure DevOps through its REST API."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from urllib.parse import quote

from reviewd.errors import Cause, Failure
from reviewd.forges.azure.answers import (
    AzureConnection,
    AzureIteration,
    AzureList,
    AzureNamed,
    AzurePolicyEvaluation,
    AzurePull,
    AzureRepository,
    AzureStatus,
    AzureThread,
)
from reviewd.forges.client import ForgeClient
from reviewd.forges.hosted import conversation, looks_like_bot
from reviewd.forges.interface import OwnReview
from reviewd.forges.memory import stamp_of
from reviewd.forges.own_reviews import Push, TimedVote, gather, has_reviewed
from reviewd.forges.rest import ListedChange, RestForge
from reviewd.git.mirror import ChangeRefs
from reviewd.records.change import (
    Call,
    Change,
    ChangeState,
    CiState,
    Comment,
    Repo,
    RequestedFrom,
    Thread,
    ThreadOrigin,
)
from reviewd.records.diff import Side

_STATES = {"completed": ChangeState.MERGED, "abandoned": ChangeState.CLOSED}
_CI = {
    CiState.FAILING: {"failed", "error", "rejected", "broken"},
    CiState.PENDING: {"pending", "queued", "running"},
    CiState.PASSING: {"succeeded", "approved"},
}
"""The states of statuses and of build policies, worst first."""
_BUILD_POLICY = "0609b952-1397-4640-95ec-e00a01b2c241"
_RESOLVED = ("fixed", "wontFix", "closed", "byDesign")
_LISTED_DESCRIPTION = 400
"""The length at which a list cuts a description off."""
_PAGE = 100


def route(name: str, number: int | None = None) -> str:
    """Returns the API path of a repository, or of one of its pull requests."""
    project, _, repo = map(quote, name.partition("/"))
    return f"/{project}/_apis/git/repositories/{repo}" + (f"/pullRequests/{number}" if number else "")


class Azure(RestForge):
    @cached_property
    def person(self) -> str | None:
        """The person's id, or None without a token."""
        if not self.token.value:
            return None
        return self.client.get(AzureConnection, "/_apis/connectionData", **_preview(1)).authenticated_user.id

    def repo(self, name: str) -> Repo:
        project, _, repo = map(quote, name.partition("/"))
        return super().repo(name).but(url=f"{self.source.address}/{project}/_git/{repo}")

    def change(self, name: str, number: int) -> Change:
        """A pull request that is read by itself comes without its labels."""
        pull = self.client.get(AzurePull, route(name, number))
        labels = self.client.get(AzureList[AzureNamed], f"{route(name, number)}/labels").value
        return self._change(pull.model_copy(update={"labels": labels}))

    def refs(self, change: Change) -> ChangeRefs:
        """There is no ref for a pull request's head: it is fetched from its branch, which may be on a fork."""
        refs = super().refs(change)
        if change.state is ChangeState.MERGED:
            return replace(refs, head=change.head)
        fork = None
        if change.from_fork:
            fork = self.client.get(AzurePull, route(change.repo.name, change.number)).fork_source
        remote = self._remote(self.repo(fork.repository.full_name)) if fork else None
        return replace(refs, head=f"refs/heads/{change.branch}", head_remote=remote)

    def iterations(self, name: str, number: int | None) -> list[AzureIteration]:
        """Returns the pushes, oldest first. A change of target adds one too, even if the head stays the same."""
        found = self.client.get(AzureList[AzureIteration], f"{route(name, number)}/iterations").value
        return sorted(found, key=lambda iteration: iteration.id)

    def marked_threads(self, change: Change) -> list[Thread]:
        discussions = self._discussions(change.repo.name, change.number)
        has_lines = any(discussion.iteration for discussion in discussions)
        pushes = self.iterations(change.repo.name, change.number) if has_lines else []
        return self._threads(discussions, pushes)

    def own_reviews(self, change: Change) -> list[OwnReview]:
        discussions = self._discussions(change.repo.name, change.number)
        pushes = [Push(push.created_date, push.head) for push in self.iterations(change.repo.name, change.number)]
        return gather(change, self._threads(discussions), self._votes(discussions), pushes)

    def _client(self) -> ForgeClient:
        headers = {"X-TFS-FedAuthRedirect": "Suppress"}
        if self.token.value:
            headers["Authorization"] = f"Basic {base64.b64encode(f':{self.token.value}'.encode()).decode()}"
        return ForgeClient(self.source.host, self.source.address, self.token, headers, {"api-version": "7.1"})

    def _full_name(self, name: str) -> str:
        return self.client.get(AzureRepository, route(name)).full_name

    def _list_open(self, name: str) -> list[ListedChange]:
        return list(map(self._listed, self._pulls(f"{route(name)}/pullrequests", "active")))

    def _list_merged(self, name: str) -> list[ListedChange]:
        pulls = list(islice(self._pulls(f"{route(name)}/pullrequests", "completed"), _PAGE))
        pulls.sort(key=lambda pull: (pull.closed_date or pull.creation_date, pull.pull_request_id), reverse=True)
        return list(map(self._listed, pulls))

    def _listed(self, pull: AzurePull) -> ListedChange:
        def read() -> Change:
            return self._change(self._with_whole_description(pull))

        stamp = stamp_of(pull.model_dump_json(exclude={"merged_target"}))  # That moves with the target branch.
        return ListedChange(pull.repository.full_name, pull.pull_request_id, stamp, read)

    def _is_current(self, change: Change) -> bool:
        """A list shows no comments and no CI, and it shows a push only once the trial merge has been made."""
        if change.ci in (CiState.PENDING, CiState.FAILING):  # Checking CI would cost as much as reading everything.
            return False
        if any(push.head != change.head for push in self.iterations(change.repo.name, change.number)[-1:]):
            return False
        discussions = self._discussions(change.repo.name, change.number)
        return _comment_count(self._threads(discussions), self._votes(discussions)) == change.comments

    def _count(self, name: str) -> tuple[Repo, int]:
        found = self.client.get(AzureRepository, route(name))
        in_project = self._pulls(
            f"/{quote(found.project.name)}/_apis/git/pullrequests", "active", repositoryId=found.id
        )
        return self.repo(found.full_name), len(list(in_project))

    def _requested(self) -> set[tuple[str, int]]:
        reviewers = [self.person or "", *self._teams]
        pulls: list[AzurePull] = []
        for reviewer in reviewers:
            pulls += self._pulls("/_apis/git/pullrequests", "active", reviewerId=reviewer)
        return {(pull.repository.full_name, pull.pull_request_id) for pull in pulls}

    @cached_property
    def _teams(self) -> set[str]:
        """The ids of the person's teams. A token that may read only code sees none."""
        try:
            teams = self.client.get(
                AzureList[AzureNamed], "/_apis/teams", **{"$mine": "true", "$top": "1000"}, **_preview(3)
            )
        except Failure as failure:
            if failure.cause not in (Cause.BAD_TOKEN, Cause.REQUEST_REFUSED):
                raise
            return set()
        return {team.id for team in teams.value}

    def _pulls(self, path: str, status: str, **criteria: str) -> Iterator[AzurePull]:
        params = {f"searchCriteria.{name}": value for name, value in {"status": status, **criteria}.items()}
        for page in count():
            pulls = self.client.get(
                AzureList[AzurePull], path, **params, **{"$top": _PAGE, "$skip": page * _PAGE}
            ).value
            yield from pulls
            if len(pulls) < _PAGE:
                return
            self.client.check_page(page + 1)

    def _with_whole_description(self, pull: AzurePull) -> AzurePull:
        if len(pull.description) < _LISTED_DESCRIPTION:
            return pull
        whole = self.client.get(AzurePull, route(pull.repository.full_name, pull.pull_request_id))
        return pull.model_copy(update={"description": whole.description})

    def _change(self, pull: AzurePull) -> Change:
        repo = self.repo(pull.repository.full_name)
        number = pull.pull_request_id
        state = _STATES.get(pull.status, ChangeState.OPEN)
        # The pull request's own source commit is that of its last trial merge, and lags.
        has_iterations = pull.supports_iterations and state is ChangeState.OPEN
        latest = self.iterations(repo.name, number)[-1:] if has_iterations else []
        discussions = self._discussions(repo.name, number)
        votes = self._votes(discussions)
        threads = self._threads(discussions)
        author = pull.created_by
        return Change(
            key=f"{repo.key}#{number}",
            repo=repo,
            number=number,
            url=f"{repo.url}/pullrequest/{number}",
            title=pull.title,
            description=pull.description,
            author=author.display_name,
            branch=(pull.fork_source.name if pull.fork_source else pull.source_ref_name).removeprefix("refs/heads/"),
            target=pull.target_ref_name.removeprefix("refs/heads/"),
            head=latest[0].head if latest else pull.merged_source,
            fork_point=pull.merged_target if state is ChangeState.MERGED else None,
            state=state,
            draft=pull.is_draft,
            by_bot=looks_like_bot(author.display_name) or "Build Service (" in author.display_name,
            by_person=author.id == self.person,
            from_fork=pull.fork_source is not None,
            labels=[label.name for label in pull.labels],
            asked=self._asked(pull) if state is ChangeState.OPEN else None,
            reviewed_by_person=has_reviewed(threads, votes),
            ci=self._ci(pull, latest[0].id if latest else None) if state is ChangeState.OPEN else None,
            comments=_comment_count(threads, votes),
            created_at=pull.creation_date,
            updated_at=latest[0].created_date if latest else pull.closed_date or pull.creation_date,
            closed_at=pull.closed_date if state is not ChangeState.OPEN else None,
        )

    def _asked(self, pull: AzurePull) -> RequestedFrom | None:
        if own := next((reviewer for reviewer in pull.reviewers if reviewer.id == self.person), None):
            return None if own.vote or own.has_declined else RequestedFrom.PERSON
        groups = {reviewer.id for reviewer in pull.reviewers if reviewer.is_container and not reviewer.vote}
        return RequestedFrom.TEAM if self.person and groups and groups & self._teams else None

    def _ci(self, pull: AzurePull, iteration: int | None) -> CiState | None:
        """Outside services post statuses. Azure Pipelines shows only as a branch policy."""
        posted = self.client.get(
            AzureList[AzureStatus], f"{route(pull.repository.full_name, pull.pull_request_id)}/statuses"
        ).value
        current = [status for status in posted if status.iteration_id in (None, iteration)]
        current.sort(key=lambda status: status.id)
        latest_by_check = {(status.genre, status.name): status.state for status in current}
        states = {*latest_by_check.values(), *self._builds(pull)}
        return next((ci for ci, words in _CI.items() if words & states), None)

    def _builds(self, pull: AzurePull) -> list[str]:
        if not self.token.value:
            return []
        project = pull.repository.project.id
        artifact = f"vstfs:///CodeReview/CodeReviewId/{project}/{pull.pull_request_id}"
        policies = self.client.get(
            AzureList[AzurePolicyEvaluation], f"/{project}/_apis/policy/evaluations", artifactId=artifact, **_preview(1)
        )
        return [evaluation.status for evaluation in policies.value if evaluation.policy == _BUILD_POLICY]

    def _discussions(self, name: str, number: int | None) -> list[AzureThread]:
        found = self.client.get(AzureList[AzureThread], f"{route(name, number)}/threads").value
        return [discussion for discussion in found if not discussion.is_deleted]

    def _votes(self, discussions: list[AzureThread]) -> list[TimedVote]:
        votes = []
        for thread in discussions:
            if thread.vote and self.person and thread.voted_by == self.person:
                call = Call.APPROVE if thread.vote > 0 else Call.REQUEST_CHANGES
                votes.append(TimedVote(thread.published_date, call))
        return votes

    def _threads(self, discussions: list[AzureThread], pushes: Sequence[AzureIteration] = ()) -> list[Thread]:
        general: list[Comment] = []
        inline = []
        for discussion in discussions:
            comments = self._comments(discussion)
            place = discussion.thread_context
            if comments and place.file_path:
                side = Side.OLD if place.old_line and not place.new_line else Side.NEW
                path = place.file_path.removeprefix("/")
                line = place.new_line or place.old_line
                resolved = discussion.status in _RESOLVED
                head = next((push.head for push in pushes if push.id == discussion.iteration), None)
                inline.append(
                    Thread(
                        id=discussion.id,
                        path=path,
                        line=line,
                        side=side,
                        origin=ThreadOrigin.of(head, line),
                        resolved=resolved,
                        is_resolvable=True,
                        comments=comments,
                    )
                )
            else:
                general += comments
        return conversation(general) + inline

    def _comments(self, discussion: AzureThread) -> list[Comment]:
        """A comment's own id is only unique within its thread."""
        return [
            Comment(
                id=f"{discussion.id}-{note.id}",
                author=note.author.display_name,
                body=note.content,
                at=note.published_date,
                by_person=note.author.id == self.person,
            )
            for note in discussion.comments
            if note.comment_type != "system" and not note.is_deleted
        ]


def _comment_count(threads: list[Thread], votes: list[TimedVote]) -> int:
    return len(votes) + sum(len(thread.comments) for thread in threads)


def _preview(revision: int) -> dict[str, str]:
    """Returns the parameter for a route that is still in preview."""
    return {"api-version": f"7.1-preview.{revision}"}
