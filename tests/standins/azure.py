"""A stand-in for one organization on Azure DevOps, after the REST specification 7.1."""

import re
from urllib.parse import quote

from tests.standins.forge_server import AnswerError, Discussion, ForgeServer, Note, StandInProject, git, route

REPO = "/acme/([^/]+)/_apis/git/repositories/([^/]+)"
PULL = rf"{REPO}/pullRequests/(\d+)"
STATES = {"open": "active", "merged": "completed", "closed": "abandoned"}
BUILDS = {"passing": "approved", "failing": "rejected", "pending": "running"}
VOTES = {"approve": 10, "request_changes": -5}
BUILD_POLICY, REVIEWERS_POLICY = "0609b952-1397-4640-95ec-e00a01b2c241", "fa4e907d-c16b-4a4c-9dfa-4906e5d171dd"


def identity(name):
    return {"id": f"id-{name}", "displayName": name}


def values(items):
    return {"value": list(items)}


class AzureServer(ForgeServer):
    head_ref = "refs/pull/{}/merge"
    lacking_scope = (401, b"")

    def __init__(self, folder):
        super().__init__(folder)
        self.statuses = []

    def git_path(self, path):
        return re.sub(r"/acme/([^/]+)/_git/([^/]+)", r"/\1/\2.git", path)

    def answer(self, request):
        assert request.query["api-version"].startswith("7.1")
        if request.token not in self.tokens:
            return 203, b"<html>Sign in</html>", {"Content-Type": "text/html"}
        return super().answer(request)

    @route("GET", "/acme/_apis/connectionData")
    def connection(self, request):
        return {"authenticatedUser": identity("bob")}

    @route("GET", "/acme/_apis/teams")
    def teams(self, request):
        return values([{"id": "id-payments", "name": "payments"}])

    @route("GET", REPO)
    def repository(self, request, project, repo):
        return self._repository(self.named(f"{project}/{repo}"))

    @route("GET", f"{REPO}/pullrequests")
    def in_repository(self, request, project, repo):
        return self._list(request, self.repos[self.named(f"{project}/{repo}")].values())

    @route("GET", "/acme/(?:[^/]+/)?_apis/git/pullrequests")
    def everywhere(self, request):
        repo, reviewer = (request.query.get(f"searchCriteria.{name}") for name in ("repositoryId", "reviewerId"))
        pulls = [pull for name, each in self.repos.items() for pull in each.values() if repo in (None, f"id-{name}")]
        return self._list(
            request,
            [pull for pull in pulls if not reviewer or reviewer in [each["id"] for each in self._reviewers(pull)]],
        )

    @route("GET", "/acme/([^/]+)/_apis/policy/evaluations")
    def evaluations(self, request, project):
        number = int(request.query["artifactId"].removeprefix(f"vstfs:///CodeReview/CodeReviewId/{project}/"))
        pull = next(
            each[number] for name, each in self.repos.items() if self._project_id(name) == project and number in each
        )
        policies = {REVIEWERS_POLICY: "queued"} | ({BUILD_POLICY: BUILDS[pull.ci]} if pull.ci else {})
        return values({"status": status, "configuration": {"type": {"id": id}}} for id, status in policies.items())

    @route("GET", PULL)
    def one(self, request, *place):
        return {name: value for name, value in self._pull(self._at(*place)).items() if name != "labels"}

    @route("GET", f"{PULL}/labels")
    def labels(self, request, *place):
        return values(self._pull(self._at(*place))["labels"])

    @route("GET", f"{PULL}/statuses")
    def list_statuses(self, request, *place):
        return values(self.statuses)

    @route("GET", f"{PULL}/iterations")
    def iterations(self, request, *place):
        pushes = enumerate(self._at(*place).pushes, 1)
        return values({"id": id, "createdDate": at, "sourceRefCommit": {"commitId": head}} for id, (at, head) in pushes)

    @route("GET", rf"{PULL}/iterations/\d+/changes")
    def changes(self, request, *place):
        paths = enumerate(self._paths(self._at(*place)), 1)
        return {"changeEntries": [{"changeTrackingId": id, "item": {"path": f"/{path}"}} for id, path in paths]}

    @route("GET", f"{PULL}/threads")
    def threads(self, request, *place):
        pull = self._at(*place)
        summaries = [
            Discussion([Note(each.by, each.body, at=each.at)], id=each.id) for each in pull.reviews if each.body
        ]
        return values(
            [*(self._thread(pull, each) for each in pull.discussions + summaries), *map(self._vote, pull.votes)]
        )

    @route("POST", f"{PULL}/threads")
    def create_thread(self, request, *place):
        pull, text, context = (
            self._at(*place),
            request.body["comments"][0]["content"],
            request.body.get("threadContext"),
        )
        if not context:
            return {"id": pull.summarise(text).id}
        path, tracking = context["filePath"].removeprefix("/"), request.body["pullRequestThreadContext"]
        assert self._paths(pull)[tracking["changeTrackingId"] - 1] == path
        assert set(tracking["iterationContext"].values()) == {len(pull.pushes)}
        side, sign = ("right", 1) if "rightFileStart" in context else ("left", -1)
        start, end = context[f"{side}FileStart"]["line"], context[f"{side}FileEnd"]["line"]
        pull.discussions.append(
            Discussion([Note("bob", text)], path, sign * end, start if start != end else None, head=pull.head)
        )
        return {"id": pull.discussions[-1].id}

    @route("POST", rf"{PULL}/threads/(\d+)/comments")
    def reply(self, request, project, repo, number, id):
        thread = next(each for each in self._at(project, repo, number).discussions if each.id == int(id))
        assert request.body["parentCommentId"] == 1
        thread.notes.append(Note("bob", request.body["content"]))
        return {"id": len(thread.notes)}

    @route("PATCH", rf"{PULL}/threads/(\d+)")
    def set_status(self, request, project, repo, number, id):
        thread = next(each for each in self._at(project, repo, number).discussions if each.id == int(id))
        thread.resolved = {"fixed": True, "active": False}[request.body["status"]]
        return {"id": thread.id}

    @route("PUT", f"{PULL}/reviewers/id-bob")
    def cast(self, request, *place):
        pull, call = self._at(*place), next(call for call, vote in VOTES.items() if vote == request.body["vote"])
        if pull.draft:
            raise AnswerError(400, {"typeKey": "GitPullRequestDraftCannotVoteException"})
        if request.body.get("isReapprove") or [each.call for each in pull.votes[-1:]] != [call]:
            pull.vote("bob", call)
        return request.body

    def _at(self, project, repo, number):
        return self.pull(f"{project}/{repo}", number)

    def _paths(self, pull):
        return git(self.bare(pull.repo), "diff", "--name-only", f"{pull.target}...{pull.head}").splitlines()

    def _project_id(self, name):
        return name.partition("/")[0].encode().hex()

    def _repository(self, name):
        project, _, repo = name.partition("/")
        return {"id": f"id-{name}", "name": repo, "project": {"id": self._project_id(name), "name": project}}

    def _list(self, request, pulls):
        found = [pull for pull in pulls if STATES[pull.state] == request.query["searchCriteria.status"]][::-1]
        page = found[int(request.query["$skip"]) :][: int(request.query["$top"])]
        return values(self._pull(pull) | {"description": pull.body[:400]} for pull in page)

    def _reviewers(self, pull):
        votes = {each.by: VOTES[each.call] for each in pull.votes} | dict.fromkeys(pull.requested, 0)
        teams = [identity(team) | {"vote": 0, "isContainer": True} for team in pull.teams]
        return [identity(who) | {"vote": vote} for who, vote in votes.items()] + teams

    def _pull(self, pull):
        # Until it is merged, the trial merge lags a push behind.
        tried = pull.head if pull.state == "merged" else pull.pushes[-2:][0][1]
        return {
            "pullRequestId": pull.number,
            "repository": self._repository(pull.repo),
            "status": STATES[pull.state],
            "title": pull.title,
            "description": pull.body,
            "createdBy": identity(pull.author),
            "sourceRefName": f"refs/pull/{pull.number}/source" if pull.fork else f"refs/heads/{pull.branch}",
            "targetRefName": f"refs/heads/{pull.target}",
            "forkSource": pull.fork
            and {"name": f"refs/heads/{pull.branch}", "repository": self._repository(pull.fork)},
            "isDraft": pull.draft,
            "supportsIterations": True,
            "labels": [{"name": name} for name in pull.labels],
            "reviewers": self._reviewers(pull),
            "lastMergeSourceCommit": {"commitId": tried},
            "lastMergeTargetCommit": {"commitId": pull.base},
            "creationDate": pull.created_at,
            "closedDate": pull.closed_at,
        }

    def _thread(self, pull, thread):
        iteration = next((id for id, (_, head) in enumerate(pull.pushes, 1) if head == thread.head), None)
        side = "rightFileStart" if (thread.line or 0) > 0 else "leftFileStart"
        notes = [
            {
                "id": id,
                "author": identity(note.by),
                "content": note.body,
                "commentType": "text",
                "publishedDate": note.at,
            }
            for id, note in enumerate(thread.notes, 1)
        ]
        return {
            "id": thread.id,
            "status": "fixed" if thread.resolved else "active",
            "publishedDate": thread.notes[0].at,
            "threadContext": thread.path
            and {"filePath": f"/{thread.path}", side: {"line": abs(thread.line), "offset": 1}},
            "pullRequestThreadContext": thread.path and {"iterationContext": {"secondComparingIteration": iteration}},
            "comments": notes,
        }

    def _vote(self, vote):
        note = {"id": 1, "content": f"{vote.by} voted", "commentType": "system", "publishedDate": vote.at}
        properties = {
            "CodeReviewVoteResult": {"$value": str(VOTES[vote.call])},
            "CodeReviewVotedByIdentity": {"$value": "1"},
        }
        return {
            "id": vote.id,
            "publishedDate": vote.at,
            "comments": [note],
            "properties": properties,
            "identities": {"1": identity(vote.by)},
        }


class AzureProject(StandInProject):
    forge = "azure"
    server_kind = AzureServer
    name = "Web Shop/shop"

    def __init__(self, *args):
        super().__init__(*args)
        self.url += "/acme"

    def link(self, number):
        return f"{self.url}/{quote(self.name).replace('/', '/_git/')}/pullrequest/{number}"
