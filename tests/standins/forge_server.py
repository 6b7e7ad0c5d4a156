"""What the stand-ins for GitHub, GitLab and Azure DevOps share: pull requests over real bare repositories, served on
loopback together with git's own HTTP protocol, and faults on demand. Each stand-in adds its forge's routes.

    with GitHubProject(tmp_path / "clone") as shop:
        shop.server.fail("POST", "/reviews$", 502, after=True)
"""

import base64
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.standins.project import START, Project

READ_TOKEN, WRITE_TOKEN = "stand-in-read-token", "stand-in-write-token"
_ids = count(1000)


def stamp():
    return datetime.now(UTC).isoformat()


@dataclass
class Review:
    by: str
    call: str | None
    body: str
    head: str
    id: int = field(default_factory=lambda: next(_ids))
    at: str = field(default_factory=stamp)
    wraps_reply: bool = False


@dataclass
class Note:
    by: str
    body: str
    review: Review | None = None
    id: int = field(default_factory=lambda: next(_ids))
    at: str = field(default_factory=stamp)

    @property
    def pending(self):
        return bool(self.review) and self.review.call is None


@dataclass
class Discussion:
    notes: list[Note]
    path: str | None = None
    line: int | None = None
    """Negative on the old side."""
    start_line: int | None = None
    resolved: bool = False
    head: str | None = None
    """The commit whose line numbers it has."""
    id: int = field(default_factory=lambda: next(_ids))


@dataclass
class Pull:
    repo: str
    number: int
    title: str = "Round refunds"
    body: str = ""
    branch: str = "topic"
    target: str = "main"
    head: str = "a" * 40
    base: str = "b" * 40
    """The target, as last noted."""
    landed_as: str | None = None
    state: str = "open"
    draft: bool = False
    fork: str | None = None
    author: str = "alice"
    ci: str | None = None
    labels: list[str] = field(default_factory=list)
    requested: set[str] = field(default_factory=set)
    teams: set[str] = field(default_factory=set)
    """Asked to review. bob is in `payments`."""
    discussions: list[Discussion] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    votes: list[Review] = field(default_factory=list)
    pushes: list[tuple[str, str]] = field(default_factory=list)
    created_at: str = field(default_factory=stamp)
    closed_at: str | None = None

    def vote(self, by, call):
        self.requested.discard(by)
        if call != "comment":
            self.votes.append(Review(by, call, "", self.head))

    def summarise(self, body):
        """Where reviews are not objects, a note on the whole by bob stands for one, with the vote cast before it."""
        since = self.reviews[-1].at if self.reviews else ""
        calls = [vote.call for vote in self.votes if vote.at > since]
        self.reviews.append(Review("bob", calls[-1] if calls else "comment", body, self.head))
        return self.reviews[-1]


@dataclass
class Request:
    method: str
    path: str
    query: dict
    body: object
    token: str

    @property
    def writes(self):
        if self.path.endswith("/graphql"):
            return self.body["query"].startswith("mutation")
        return self.method != "GET"


@dataclass
class Fault:
    method: str
    pattern: str
    answer: tuple
    times: int
    skip: int
    after: bool


class AnswerError(Exception):
    """Raised with a status, a body and perhaps headers."""


def git(folder, *args):
    identity = ["-c", "user.name=forge", "-c", "user.email=forge@example.invalid"]
    return subprocess.run(
        ["git", *identity, *args], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.strip()


@lru_cache
def _file_at(folder, commit_id, path):
    command = ["git", "show", f"{commit_id}:{path}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def route(method, pattern):
    def mark(handler):
        handler.route = (method, re.compile(pattern))
        return handler

    return mark


class ForgeServer:
    head_ref = "refs/pull/{}/head"
    lacking_scope = (403, {"message": "This token may only read"})

    def __init__(self, folder):
        self.folder = Path(folder)
        self.repos = {}
        """Each repository's pull requests, by number."""
        self.requests = []
        self.tokens = {READ_TOKEN, WRITE_TOKEN}
        self.faults = []
        self.quota = None
        """How many more requests are answered before the rate limit. None for no limit."""
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.forge = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._http.shutdown()
        self._http.server_close()

    def use_tls(self, context):
        """Speaks TLS from now on, and returns its new address."""
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        return self.url.replace("http://", "https://")

    def fail(self, method, pattern, status, body=None, headers=None, *, times=1, skip=0, after=False):
        """Answer so to the next matching requests, having let `skip` pass. With `after`, each is carried out first."""
        self.faults.append(
            Fault(method, pattern, (status, body or {"message": "Trouble"}, headers or {}), times, skip, after)
        )

    def writes(self):
        return [each for each in self.requests if each.writes]

    def invent(self, name, pulls=0, **fields):
        """A repository with no git behind it, for tests of listing."""
        known = self.repos.setdefault(name, {})
        for number in range(len(known) + 1, len(known) + 1 + pulls):
            known[number] = Pull(name, number, **fields)
            known[number].pushes.append((stamp(), known[number].head))
        return known

    def bare(self, name):
        return self.folder / f"{name}.git"

    def named(self, name):
        """Forges are blind to letter case."""
        found = next((each for each in self.repos if each.casefold() == unquote(name).casefold()), None)
        if not found:
            raise AnswerError(404, {"message": "Not Found"})
        return found

    def pull(self, name, number):
        if not (pull := self.repos[self.named(name)].get(int(number))):
            raise AnswerError(404, {"message": "Not Found"})
        return pull

    def hunks(self, pull, path):
        """For each hunk, the lines that it shows: `(old, new)`, with None for the side that lacks it."""
        hunks = []
        for line in git(self.bare(pull.repo), "diff", f"{pull.target}...{pull.head}", "--", path).splitlines():
            if header := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                old, new = count(int(header[1])), count(int(header[2]))
                hunks.append([])
            elif hunks and line[:1] != "\\":
                hunks[-1].append((None if line[:1] == "+" else next(old), None if line[:1] == "-" else next(new)))
        return hunks

    def lines(self, pull, commit, path):
        return _file_at(self.bare(pull.repo), commit, path).split("\n")

    def land(self, pull, tree=None):
        bare = self.bare(pull.repo)
        pull.base = git(bare, "rev-parse", pull.target)
        tree = tree or git(bare, "merge-tree", "--write-tree", pull.base, pull.head)
        pull.landed_as = git(bare, "commit-tree", "-p", pull.base, "-p", pull.head, "-m", pull.title, tree)
        git(bare, "update-ref", f"refs/heads/{pull.target}", pull.landed_as)
        git(bare, "update-ref", "-d", f"refs/heads/{pull.branch}")
        pull.state, pull.closed_at = "merged", stamp()

    def git_path(self, path):
        return path

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            if self.quota == 0:
                return 429, {"message": "Too many requests"}, {"Retry-After": 900}
            self.quota = self.quota and self.quota - 1
            fault = self._fault(request)
            if fault and not fault.after:
                return fault.answer
            try:
                answer = self._dispatch(request)
            except AnswerError as error:
                answer = error.args
            return fault.answer if fault else (*answer, {})[:3]

    def _fault(self, request):
        for fault in self.faults:
            if fault.times and fault.method == request.method and re.search(fault.pattern, request.path):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault
        return None

    def _dispatch(self, request):
        names = (name for kind in type(self).__mro__ for name, each in vars(kind).items() if hasattr(each, "route"))
        for handler in (getattr(self, name) for name in names):
            if handler.route[0] == request.method and (match := handler.route[1].fullmatch(request.path)):
                self._authorise(request)
                answer = handler(request, *match.groups())
                return answer if isinstance(answer, tuple) else (200, answer)
        return 404, {"message": "No such route"}

    def _authorise(self, request):
        if request.token not in self.tokens:
            raise AnswerError(401, {"message": "Bad credentials"})
        if request.writes and request.token != WRITE_TOKEN:
            raise AnswerError(*self.lacking_scope)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, forge = urlsplit(self.path), self.server.forge
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        token = base64.b64decode(token).decode().partition(":")[2] if scheme == "Basic" else token
        if url.path.endswith(("/info/refs", "/git-upload-pack", "/git-receive-pack")):
            allowed = forge.tokens & {WRITE_TOKEN} if self.path.endswith("git-receive-pack") else forge.tokens
            self._send(*(self._git(url, data) if token in allowed else (401, b"", {})))
            return
        status, body, headers = forge.answer(
            Request(self.command, url.path, dict(parse_qsl(url.query)), json.loads(data or "null"), token)
        )
        if isinstance(body, bytes):
            self._send(status, body, headers)
        else:
            self._send(
                status,
                b"" if status == 204 else json.dumps(body).encode(),
                {"Content-Type": "application/json", **headers},
            )

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def _git(self, url, data):
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.forge.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bob",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "PATH_INFO": self.server.forge.git_path(unquote(url.path)),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
        }
        output = subprocess.run(
            ["git", "http-backend"], input=data, env=environment, capture_output=True, check=False
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), body, headers

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


class StandInProject(Project):
    server_kind: type[ForgeServer]
    name = "alice/shop"
    read_token, write_token = READ_TOKEN, WRITE_TOKEN

    def __init__(self, folder, files=START):
        super().__init__(folder)
        self.server = self.server_kind(Path(f"{folder}-forge"))
        self.url = self.server.url
        self.remote = self._bare(self.name)
        self.pulls = self.server.invent(self.name)
        self.commit(files, message="Start")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.server.stop()

    def fork(self):
        return self._bare("carol/shop")

    def create(self, branch, target, title, body, draft, fork):
        number = len(self.pulls) + 1
        self.pulls[number] = Pull(
            self.name, number, title, body, branch, target, draft=draft, fork="carol/shop" if fork else None
        )
        self.pushed(number)
        return number

    def pushed(self, number):
        pull = self.pulls[number]
        pull.head, pull.base = self.clone.git("rev-parse", pull.branch), git(self.remote, "rev-parse", pull.target)
        pull.pushes.append((stamp(), pull.head))
        self.clone.git("push", "-q", "--force", self.remote, f"{pull.head}:{self.server.head_ref.format(number)}")

    def retarget(self, number, target):
        self.pulls[number].target = target
        self.pushed(number)

    def request_review(self, number):
        self.pulls[number].requested.add("bob")

    def comment(self, number, body, path=None, line=None, by="alice"):
        self._say(self.pulls[number], Note(by, body), path, line)

    def review(self, number, call, body="", comments=(), by="bob"):
        pull = self.pulls[number]
        review = Review(by, call, body, pull.head)
        pull.reviews.append(review)
        for path, line, text in comments:
            self._say(pull, Note(by, text, review), path, line)
        if call:
            pull.vote(by, call)

    def reviews(self, number):
        own = (each for each in self.pulls[number].reviews if each.by == "bob" and not each.wraps_reply)
        return [(each.call, each.body) for each in own if each.call]

    def inline(self, number):
        notes = [(note, each) for each in self.pulls[number].discussions for note in each.notes if each.path]
        notes.sort(key=lambda pair: pair[0].id)
        return [(each.path, each.line, note.body) for note, each in notes if not note.pending]

    def set_ci(self, number, state):
        self.pulls[number].ci = state

    def merge(self, number):
        self.server.land(self.pulls[number])

    def close(self, number):
        self.pulls[number].state, self.pulls[number].closed_at = "closed", stamp()

    def _say(self, pull, note, path, line):
        if there := next((each for each in pull.discussions if path and (each.path, each.line) == (path, line)), None):
            there.notes.append(note)
        else:
            pull.discussions.append(Discussion([note], path, line, head=pull.head))

    def _bare(self, name):
        self.server.bare(name).mkdir(parents=True, exist_ok=True)
        git(self.server.bare(name), "init", "-q", "--bare", "-b", "main", "--template=")
        return str(self.server.bare(name))
