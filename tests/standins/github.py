"""A stand-in for GitHub Enterprise Server. Where GitHub's published schema is installed, it validates every query."""

import json
import re
import sys
from functools import cache
from pathlib import Path

import graphql

from tests.standins.forge_server import AnswerError, Discussion, ForgeServer, Note, Review, StandInProject, route

SCHEMA = Path(sys.prefix) / "github/package/schema.json"
INSTALL = 'mkdir -p .venv/github && (cd .venv/github && tar xzf "$(npm pack -s @octokit/graphql-schema@16.0.0)")'

STATES = {"approve": "APPROVED", "comment": "COMMENTED", "request_changes": "CHANGES_REQUESTED", None: "PENDING"}
CI = {"passing": "SUCCESS", "failing": "FAILURE", "pending": "PENDING"}


@cache
def schema():
    published = json.loads(SCHEMA.read_bytes())
    return graphql.build_client_schema(published.get("data", published), assume_valid=True)


@cache
def checked(query):
    """The parsed query, and what the schema has against it."""
    document = graphql.parse(query)
    return document, graphql.validate(schema(), document) if SCHEMA.exists() else []


class FieldError(Exception):
    """With GitHub's type of error, and a message. Raised by a field or given as its value, it makes that null."""


SAML = FieldError("FORBIDDEN", "Resource protected by organization SAML enforcement.")


def connection(items, render=lambda item: item):
    def resolve(first=None, after=None, **filters):
        assert first is None or 1 <= first <= 100, "GitHub takes pages of 1 to 100"
        start = int(after or 0)
        page = {"totalCount": len(items)}
        if first:  # Without it, GitHub gives only the count.
            page["nodes"] = [render(item) for item in items[start : start + first]]
            page["pageInfo"] = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
        return page

    return resolve


class Execution:
    """Runs a query over dicts, in which a field that takes arguments is a function. It needs no schema."""

    def __init__(self, document):
        self.operation, *fragments = document.definitions
        self.fragments = {fragment.name.value: fragment for fragment in fragments}
        self.errors = []

    def run(self, root):
        data = self._select(root, self.operation, [])
        return {"data": data, "errors": self.errors} if self.errors else {"data": data}

    def _select(self, value, node, path):
        if isinstance(value, list):
            return [self._select(item, node, [*path, index]) for index, item in enumerate(value)]
        if isinstance(value, FieldError):
            self.errors.append({"type": value.args[0], "message": value.args[1], "path": path})
            return None
        if value is None or not node.selection_set:
            return value
        result = {}
        for each in node.selection_set.selections:
            if isinstance(each, graphql.FieldNode):
                name = (each.alias or each.name).value
                result[name] = self._select(self._field(value, each), each, [*path, name])
                continue
            fragment = self.fragments[each.name.value] if isinstance(each, graphql.FragmentSpreadNode) else each
            if fragment.type_condition.name.value == value["__typename"]:
                result |= self._select(value, fragment, path)
        return result

    def _field(self, value, node):
        found = value[node.name.value]
        arguments = {each.name.value: graphql.value_from_ast_untyped(each.value) for each in node.arguments or ()}
        try:
            return found(**arguments) if callable(found) else found
        except FieldError as error:
            return error


class GitHubServer(ForgeServer):
    def __init__(self, folder):
        super().__init__(folder)
        self.validated = 0
        self.patience = None
        """A query that lists more pull requests than this times out."""
        self.renamed = {}
        self.forbidden = set()
        """Repositories that are found, but whose pull requests the token may not see."""
        self.hides_checks = False
        self.refuses_resolving = False
        self._rendered = 0

    @route("GET", "/api/v3/meta")
    def meta(self, request):
        return {"installed_version": "3.19.0"}

    @route("POST", "/api/graphql")
    def query(self, request):
        document, errors = checked(request.body["query"])
        if errors:
            return {"errors": [{"message": each.message, "extensions": {"code": "invalid"}} for each in errors]}
        self.validated += SCHEMA.exists()
        self._rendered = 0
        root = {"viewer": {"login": "bob"}, "repository": self._repository, "search": self._search, "node": self._node}
        teams = connection([{"combinedSlug": "acme/payments", "ancestors": connection([{"combinedSlug": "acme/all"}])}])
        root["repositoryOwner"] = lambda login: {"__typename": "Organization", "login": login, "teams": teams}
        root["resolveReviewThread"] = lambda input: self._resolve(input["threadId"], True)
        root["unresolveReviewThread"] = lambda input: self._resolve(input["threadId"], False)
        answer = Execution(document).run(root)
        return (
            (502, {"message": "We couldn't respond in time"})
            if self.patience and self._rendered > self.patience
            else answer
        )

    @route("POST", r"/api/v3/repos/([^/]+/[^/]+)/pulls/(\d+)/reviews")
    def create_review(self, request, name, number):
        pull, sent = self.pull(name, number), request.body
        call = {"APPROVE": "approve", "COMMENT": "comment", "REQUEST_CHANGES": "request_changes"}[sent["event"]]
        self._refuse_if(
            any(each.by == "bob" and not each.call for each in pull.reviews),
            "User can only have one pending review per pull request",
        )
        self._refuse_if(pull.author == "bob" and call != "comment", "Can not approve your own pull request")
        self._refuse_if(call != "approve" and not sent["body"], "Body is missing")
        self._refuse_if(any(len(each["body"]) > 65536 for each in [sent, *sent["comments"]]), "Body is too long")
        self._refuse_if(not all(self._anchors(pull, each) for each in sent["comments"]), "Line could not be resolved")
        review = Review("bob", call, sent["body"], sent["commit_id"])
        pull.reviews.append(review)
        pull.vote("bob", call)
        for each in sent["comments"]:
            line = each["line"] * (1 if each["side"] == "RIGHT" else -1)
            pull.discussions.append(
                Discussion(
                    [Note("bob", each["body"], review)],
                    each["path"],
                    line,
                    each.get("start_line"),
                    head=sent["commit_id"],
                )
            )
        return {"id": review.id, "html_url": self._review(pull, review)["url"]}

    @route("POST", r"/api/v3/repos/([^/]+/[^/]+)/pulls/(\d+)/comments/(\d+)/replies")
    def reply(self, request, name, number, first):
        pull = self.pull(name, number)
        thread = next((each for each in pull.discussions if each.notes[0].id == int(first)), None)
        self._refuse_if(not thread, "Parent comment not found")
        # GitHub wraps each reply in a review without a body.
        pull.reviews.append(Review("bob", "comment", "", pull.head, wraps_reply=True))
        thread.notes.append(Note("bob", request.body["body"], pull.reviews[-1]))
        return 201, {"id": thread.notes[-1].id}

    @route("POST", r"/api/v3/repos/([^/]+/[^/]+)/issues/(\d+)/comments")
    def create_comment(self, request, name, number):
        note = Note("bob", request.body["body"])
        self.pull(name, number).discussions.append(Discussion([note]))
        return 201, {"id": note.id}

    def _resolve(self, id, resolved):
        if self.refuses_resolving:
            raise FieldError("FORBIDDEN", "Resource not accessible by personal access token")
        self._discussion(id).resolved = resolved
        return {"thread": self._node(id)}

    def _refuse_if(self, condition, why):
        if condition:
            raise AnswerError(422, {"message": "Unprocessable Entity", "errors": [why]})

    def _anchors(self, pull, comment):
        start, end = comment.get("start_line"), comment["line"]
        for hunk in self.hunks(pull, comment["path"]):
            lines = {new for _, new in hunk} if comment["side"] == "RIGHT" else {old for old, new in hunk if not new}
            if end in lines and (start is None or (start in lines and start < end)):
                return True
        return False

    def _repository(self, owner, name):
        asked = self.renamed.get(f"{owner}/{name}", f"{owner}/{name}")
        try:
            pulls = self.repos[known := self.named(asked)]
        except AnswerError:
            raise FieldError("NOT_FOUND", f"Could not resolve to a Repository with the name '{asked}'.") from None

        def listed(states, orderBy=None, **page):  # noqa: N803
            found = [pull for pull in pulls.values() if pull.state.upper() == states]
            return connection(found[::-1] if orderBy and orderBy["direction"] == "DESC" else found, self._pull)(**page)

        def one(number):
            if number not in pulls:
                raise FieldError("NOT_FOUND", f"Could not resolve to a PullRequest with the number of {number}.")
            return self._pull(pulls[number])

        return {"nameWithOwner": known, "pullRequests": listed, "pullRequest": one}

    def _search(self, query, type, **page):
        assert {"is:pr", "is:open", "review-requested:@me"} <= set(query.split())
        names = re.findall(r"repo:(\S+)", query) or self.repos
        pulls = [pull for name in names for pull in self.repos[name].values() if pull.state == "open"]
        return connection([pull for pull in pulls if "bob" in pull.requested or "payments" in pull.teams], self._pull)(
            **page
        )

    def _node(self, id):
        return self._thread(self._discussion(id))

    def _discussion(self, id):
        threads = (each for pulls in self.repos.values() for pull in pulls.values() for each in pull.discussions)
        return next(each for each in threads if f"PRRT_{each.id}" == id)

    def _pull(self, pull):
        if pull.repo in self.forbidden:
            return SAML
        self._rendered += 1
        checks = FieldError("FORBIDDEN", "Not accessible") if self.hides_checks else pull.ci and {"state": CI[pull.ci]}
        reviews = [each for each in pull.reviews if each.call or each.by == "bob"]
        own = [self._review(pull, each) for each in reviews if each.by == "bob"]
        asked = [{"__typename": "User", "isViewer": who == "bob"} for who in pull.requested] + [
            {"__typename": "Team"} for _ in pull.teams
        ]
        landed = {"oid": pull.landed_as, "parents": connection([{"oid": pull.base}, {"oid": pull.head}])}

        def listed(states=None, **page):
            return connection(
                [self._review(pull, each) for each in reviews if not states or STATES[each.call] in states]
            )(**page)

        return {
            "__typename": "PullRequest",
            "id": f"PR_{pull.number}",
            "number": pull.number,
            "title": pull.title,
            "body": pull.body,
            "state": pull.state.upper(),
            "isDraft": pull.draft,
            "isCrossRepository": bool(pull.fork),
            "viewerDidAuthor": pull.author == "bob",
            "author": self._actor(pull.author),
            "createdAt": pull.created_at,
            "updatedAt": pull.closed_at or pull.pushes[-1][0],
            "closedAt": pull.closed_at,
            "headRefName": pull.branch,
            "headRefOid": pull.head,
            "baseRefName": pull.target,
            "baseRefOid": pull.base,
            "repository": {"nameWithOwner": pull.repo},
            "labels": connection([{"name": name} for name in pull.labels]),
            "reviewRequests": connection([{"requestedReviewer": each} for each in asked]),
            "reviews": listed,
            "viewerLatestReview": own[-1] if own else None,
            "statusCheckRollup": checks,
            "mergeCommit": landed if pull.landed_as else None,
            "totalCommentsCount": sum(len(each.notes) for each in pull.discussions),
            "comments": connection([each.notes[0] for each in pull.discussions if not each.path], self._said),
            "reviewThreads": connection([each for each in pull.discussions if each.path], self._thread),
        }

    def _actor(self, login):
        """None for an account that was deleted."""
        return login and {
            "__typename": "Bot" if login.endswith("[bot]") else "User",
            "login": login.removesuffix("[bot]"),
        }

    def _said(self, note):
        said = {"fullDatabaseId": str(note.id), "body": note.body, "createdAt": note.at}
        return said | {"viewerDidAuthor": note.by == "bob", "author": self._actor(note.by)}

    def _review(self, pull, review):
        url = f"{self.url}/{pull.repo}/pull/{pull.number}#pullrequestreview-{review.id}"
        state = {"state": STATES[review.call], "submittedAt": review.call and review.at}
        return self._said(review) | state | {"url": url, "commit": {"oid": review.head}}

    def _inline(self, note, thread):
        review = note.review and {"fullDatabaseId": str(note.review.id)}
        return self._said(note) | {
            "state": "PENDING" if note.pending else "SUBMITTED",
            "pullRequestReview": review,
            "originalCommit": thread.head and {"oid": thread.head},
            "diffHunk": lambda: self._hunk(thread),
        }

    def _hunk(self, thread):
        """As on GitHub, it ends with the line that the thread is on."""
        pull = next(pull for pulls in self.repos.values() for pull in pulls.values() if thread in pull.discussions)
        if not thread.head or thread.line < 0 or not self.bare(pull.repo).exists():
            return ""
        return "\n+".join([f"@@ -0,0 +1,{thread.line} @@", *self.lines(pull, thread.head, thread.path)[: thread.line]])

    def _thread(self, thread):
        return {
            "__typename": "PullRequestReviewThread",
            "id": f"PRRT_{thread.id}",
            "path": thread.path,
            "line": abs(thread.line),
            "originalLine": abs(thread.line),
            "diffSide": "RIGHT" if thread.line > 0 else "LEFT",
            "isResolved": thread.resolved,
            "comments": connection(thread.notes, lambda note: self._inline(note, thread)),
        }


class GitHubProject(StandInProject):
    forge = "github"
    server_kind = GitHubServer

    def link(self, number):
        return f"{self.url}/{self.name}/pull/{number}"
