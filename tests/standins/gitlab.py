"""A stand-in for a self-managed GitLab, after its API's documentation and source."""

from tests.standins.forge_server import AnswerError, Discussion, ForgeServer, Note, StandInProject, git, route

PROJECT = "/api/v4/projects/([^/]+)"
REQUEST = rf"{PROJECT}/merge_requests/(\d+)"
STATES = {"open": "opened", "merged": "merged", "closed": "closed"}
PIPELINES = {"passing": "success", "failing": "failed", "pending": "running"}
VOTES = {"approve": "approved this merge request", "request_changes": "requested changes"}


class GitLabServer(ForgeServer):
    head_ref = "refs/merge-requests/{}/head"
    lacking_scope = (403, {"error": "insufficient_scope"})

    def __init__(self, folder):
        super().__init__(folder)
        self.drafts = {}
        self.refuses_approval = None
        """The status with which it does: 401 for a rule, 403 for a role."""
        self.collapsed = set()
        """Files whose diff GitLab has not kept."""

    @route("GET", "/api/v4/user")
    def user(self, request):
        return {"id": 2, "username": "bob"}

    @route("GET", "/api/v4/groups")
    def groups(self, request):
        assert "min_access_level" in request.query, "an administrator would get every group"
        return [{"full_path": "acme/payments"}]

    @route("GET", PROJECT)
    def project(self, request, name):
        return {"id": 1, "path_with_namespace": self.named(name)}

    @route("GET", "/api/v4/merge_requests")
    def everywhere(self, request):
        assert request.query["scope"] == "all", "by default, only one's own are listed"
        pulls = [pull for each in self.repos.values() for pull in each.values()]
        return self._list(
            request, [pull for pull in pulls if request.query["reviewer_username"] in self._reviewers(pull)]
        )

    @route("GET", f"{PROJECT}/merge_requests")
    def in_project(self, request, name):
        return self._list(request, self.repos[self.named(name)].values())

    @route("GET", REQUEST)
    def one(self, request, name, number):
        pull = self.pull(name, number)
        return self._listed(pull) | {
            "diff_refs": self._refs(pull),
            "head_pipeline": pull.ci and {"status": PIPELINES[pull.ci]},
        }

    @route("GET", f"{REQUEST}/reviewers")
    def reviewers(self, request, name, number):
        pull = self.pull(name, number)
        states = dict.fromkeys(self._reviewers(pull), "reviewed")
        for vote in pull.votes:  # A push resets an approval.
            approval = "approved" if vote.head == pull.head else "unapproved"
            states[vote.by] = approval if vote.call == "approve" else "requested_changes"
        states |= dict.fromkeys(pull.requested, "unreviewed")
        return self._page(request, [{"user": {"username": who}, "state": state} for who, state in states.items()])

    @route("GET", f"{REQUEST}/versions")
    def versions(self, request, name, number):
        pushes = reversed(self.pull(name, number).pushes)
        return self._page(request, [{"head_commit_sha": head, "created_at": at} for at, head in pushes])

    @route("GET", f"{REQUEST}/discussions")
    def discussions(self, request, name, number):
        pull = self.pull(name, number)
        found = [
            (each.id, [self._note(note, each) for note in each.notes if not note.pending]) for each in pull.discussions
        ]
        found += [(each.id, [self._note(each)]) for each in pull.reviews if each.call and each.body]
        found += [(each.id, [self._note(each) | {"system": True, "body": VOTES[each.call]}]) for each in pull.votes]
        return self._page(request, [{"id": f"{id:040x}", "notes": notes} for id, notes in sorted(found) if notes])

    @route("GET", f"{REQUEST}/draft_notes")
    def list_drafts(self, request, name, number):
        by_hand = [note for each in self.pull(name, number).discussions for note in each.notes if note.pending]
        return [{"id": note.id, "note": note.body} for note in by_hand] + list(self.drafts.values())

    @route("POST", f"{REQUEST}/draft_notes")
    def create_draft(self, request, name, number):
        id = Note("bob", "").id
        self.drafts[id] = {"id": id, **request.body}
        return 201, self.drafts[id]

    @route("DELETE", rf"{REQUEST}/draft_notes/(\d+)")
    def delete_draft(self, request, name, number, id):
        del self.drafts[int(id)]
        return 204, None

    @route("POST", f"{REQUEST}/draft_notes/bulk_publish")
    def publish(self, request, name, number):
        pull = self.pull(name, number)
        assert not any(note.pending for each in pull.discussions for note in each.notes), (
            "published the person's drafts"
        )
        for draft in self.drafts.values():
            note, place = Note("bob", draft["note"]), draft.get("position")
            if not place:
                thread = self._discussion(pull, draft["in_reply_to_discussion_id"])
                thread.notes.append(note)
                thread.resolved = draft.get("resolve_discussion", False)
            elif self._on_diff(pull, place):  # GitLab drops the others without a word.
                pull.discussions.append(
                    Discussion([note], place["new_path"], place.get("new_line") or -place["old_line"], head=pull.head)
                )
        self.drafts.clear()
        pull.vote("bob", "request_changes" if request.body.get("reviewer_state") == "requested_changes" else "comment")
        return 204, None

    @route("POST", f"{REQUEST}/notes")
    def create_note(self, request, name, number):
        return 201, self._note(self.pull(name, number).summarise(request.body["body"]))

    @route("POST", rf"{REQUEST}/discussions/(\w+)/notes")
    def reply(self, request, name, number, id):
        thread = self._discussion(self.pull(name, number), id)
        thread.notes.append(Note("bob", request.body["body"]))
        return 201, self._note(thread.notes[-1], thread)

    @route("PUT", rf"{REQUEST}/discussions/(\w+)")
    def resolve(self, request, name, number, id):
        self._discussion(self.pull(name, number), id).resolved = request.body["resolved"]
        return {"id": id}

    @route("GET", f"{REQUEST}/approvals")
    def approvals(self, request, name, number):
        return {"user_has_approved": self._approved(self.pull(name, number))}

    @route("POST", f"{REQUEST}/approve")
    def approve(self, request, name, number):
        pull = self.pull(name, number)
        if request.body["sha"] != pull.head:
            raise AnswerError(409, {"message": "SHA does not match HEAD of source branch"})
        if self._approved(pull) or self.refuses_approval:
            raise AnswerError(self.refuses_approval or 401, {"message": "Refused"})
        pull.vote("bob", "approve")
        return 201, {}

    @route("POST", f"{REQUEST}/unapprove")
    def unapprove(self, request, name, number):
        self.pull(name, number).votes.pop()
        return 201, {}

    def _discussion(self, pull, id):
        return next(each for each in pull.discussions if each.id == int(id, 16))

    def _approved(self, pull):
        return [(vote.call, vote.head) for vote in pull.votes[-1:]] == [("approve", pull.head)]

    def _on_diff(self, pull, place):
        lines = [line for hunk in self.hunks(pull, place["new_path"]) for line in hunk]
        current = self._refs(pull).items() <= place.items() and place["new_path"] not in self.collapsed
        return current and (place.get("old_line"), place.get("new_line")) in lines

    def _refs(self, pull):
        real = self.bare(pull.repo).exists() and pull.head != "a" * 40
        base = git(self.bare(pull.repo), "merge-base", pull.base, pull.head) if real else pull.base
        return {"base_sha": base, "start_sha": pull.base, "head_sha": pull.head}

    def _reviewers(self, pull):
        return sorted(pull.requested | {each.by for each in pull.reviews if each.call})

    def _list(self, request, pulls):
        found = [self._listed(pull) for pull in pulls if STATES[pull.state] == request.query["state"]]
        return self._page(request, found if request.query.get("sort") == "asc" else found[::-1])

    def _page(self, request, items):
        size, page = min(int(request.query.get("per_page", 20)), 100), int(request.query.get("page", 1))
        link = {"Link": f'<https://elsewhere.invalid/?page={page + 1}>; rel="next"'} if page * size < len(items) else {}
        return 200, items[(page - 1) * size : page * size], {"X-Total": len(items), **link}

    def _listed(self, pull):
        return {
            "iid": pull.number,
            "project_id": 1,
            "source_project_id": 2 if pull.fork else 1,
            "references": {"full": f"{pull.repo}!{pull.number}"},
            "title": pull.title,
            "description": pull.body or None,
            "state": STATES[pull.state],
            "draft": pull.draft,
            "author": {"username": pull.author},
            "reviewers": [{"username": who} for who in self._reviewers(pull)],
            "source_branch": pull.branch,
            "target_branch": pull.target,
            "sha": pull.head,
            "labels": pull.labels,
            "created_at": pull.created_at,
            "user_notes_count": sum(len(thread.notes) for thread in pull.discussions),
            "updated_at": max(pull.closed_at or "", pull.pushes[-1][0], *(review.at for review in pull.reviews)),
            "merged_at": pull.closed_at if pull.state == "merged" else None,
            "closed_at": pull.closed_at if pull.state == "closed" else None,
        }

    def _note(self, note, thread=None):
        said = {
            "id": note.id,
            "body": note.body,
            "author": {"username": note.by},
            "created_at": note.at,
            "system": False,
        }
        if not thread or not thread.path:
            return said
        lines = (
            {"new_line": thread.line, "old_line": None}
            if thread.line > 0
            else {"new_line": None, "old_line": -thread.line}
        )
        return said | {
            "resolvable": True,
            "resolved": thread.resolved,
            "position": {"head_sha": thread.head, "new_path": thread.path, "old_path": thread.path, **lines},
        }


class GitLabProject(StandInProject):
    forge = "gitlab"
    server_kind = GitLabServer
    name = "acme/payments/shop"

    def link(self, number):
        return f"{self.url}/{self.name}/-/merge_requests/{number}"
