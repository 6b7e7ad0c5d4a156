import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest

from reviewd.errors import Cause, Failure, Pause
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror, Remote, private_ref
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace

TIP = private_ref("key", "head")


def plain(path, text):
    return text


def configure(settings):
    """The user's own git settings."""
    for key, value in settings.items():
        Git(Path.home()).run("config", "--global", key, value)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def refusing_forge():
    """Refuses every token, and notes the headers and the arguments of the processes that brought it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.headers += self.headers.get_all("Authorization", [])
            server.arguments += [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="forge"')
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.headers, server.arguments = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/shop.git"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_token_travels_only_in_its_header(home, refusing_forge):
    mirror = Mirror.of(home.repos, refusing_forge.url)
    remote = Remote(refusing_forge.url, "t0ken")
    with pytest.raises(Pause) as refusal:
        mirror.fetch(remote, {"HEAD": TIP})
    encoded = base64.b64encode(b"x-access-token:t0ken").decode()
    assert refusal.value.cause is Cause.BAD_TOKEN
    assert refusing_forge.headers == [f"Basic {encoded}"]
    stored = [path.read_text() for path in mirror.path.rglob("*") if path.is_file()]
    seen = " ".join([*refusing_forge.arguments, *stored, str(refusal.value), repr(remote)])
    assert "git-remote-http" in seen
    assert "t0ken" not in seen
    assert encoded not in seen


def test_a_refused_token_leaves_the_users_own_login_alone(home, refusing_forge):
    login = Path.home() / ".git-credentials"
    login.write_text(saved := f"http://alice:pw@127.0.0.1:{refusing_forge.server_port}\n")
    configure({"credential.helper": "store", "http.extraHeader": "Authorization: Bearer other"})
    with pytest.raises(Pause):
        Mirror.of(home.repos, refusing_forge.url).fetch(Remote(refusing_forge.url, "t0ken"), {"HEAD": TIP})
    assert login.read_text() == saved
    assert len(refusing_forge.headers) == 1


def test_locks_left_by_a_killed_git_stop_nothing(repo, home):
    repo.commit({"a": "1"})
    mirror = Mirror.of(home.repos, str(repo.path))
    head = repo.commit({"a": "2"})
    (mirror.path / TIP).parent.mkdir(parents=True)
    (mirror.path / f"{TIP}.lock").touch()
    mirror.fetch(Remote(str(repo.path)), {"HEAD": TIP})
    (mirror.path / f"{private_ref('key', head)}.lock").touch()
    mirror.pin("key", head)
    assert mirror.commit(TIP) == mirror.commit(private_ref("key", head)) == head


def test_a_shallow_clone_works_once_it_is_deep_enough(repo, home, tmp_path):
    repo.commit({"a": "0"})
    fork = repo.commit({"a": "1"})
    repo.branch("topic")
    head = repo.commit({"b": "2"})
    repo.checkout("main")
    target = repo.commit({"a": "3"})
    clone = Git(tmp_path / "ci")
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{repo.path}", clone.path)
    clone.run("checkout", "-q", "--detach", head)
    mirror = Mirror.of(home.repos, str(clone.path))

    def base():
        mirror.fetch(Remote(str(clone.path)), {head: TIP, "refs/remotes/origin/main": private_ref("key", "target")})
        return mirror.base_of(target, head)

    with pytest.raises(Failure, match="git fetch --unshallow"):
        base()
    clone.run("fetch", "-q", "--deepen=1")
    assert base() == fork
    clone.run("fetch", "-q", "--unshallow")
    assert base() == fork
    assert len(Workspace(mirror, fork, head, plain).history("a")) == 2


def test_merge_bases_that_conflict_give_a_base_without_markers(repo):
    repo.commit({"a": "start\n"})
    repo.branch("topic")
    mine = repo.commit({"a": "mine\n", "b": "b\n"})
    repo.checkout("main")
    theirs = repo.commit({"a": "theirs\n", "c": "c\n"})
    repo.git("merge", "-X", "ours", mine)
    repo.checkout("topic")
    repo.git("merge", "-X", "ours", theirs)
    mirror = Mirror(repo.path)
    base = mirror.base_of("main", "topic")
    assert base == mirror.base_of("topic", "main")
    files = Tree(mirror, base).read("abc")
    assert files.pop("a") in (b"mine\n", b"theirs\n")
    assert files == {"b": b"b\n", "c": b"c\n"}


@pytest.mark.parametrize("script", ["sleep 30 & echo $! >pid; wait", "sleep 30 & echo $! >pid"])
def test_a_hung_git_is_ended_with_all_that_it_started(repo, script):
    with pytest.raises(Pause, match="git hang gave no answer") as late:
        Git(repo.path).run("-c", f"alias.hang=!{script}", "hang", deadline=1)
    assert late.value.cause is Cause.TIMEOUT
    pid = int((repo.path / "pid").read_text())
    deadline = time.monotonic() + 10
    while is_running(pid):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.path))
    with pytest.raises(Failure, match="Install git"):
        Git(repo.path).commit("HEAD")


@pytest.mark.parametrize("pattern", ["a\0b", "\ud800", "x" * 3_000_000, "("], ids=["nul", "surrogate", "long", "open"])
def test_a_pattern_that_git_cannot_take_is_a_failure(repo, pattern):
    with pytest.raises(Failure, match="git grep"):
        repo.workspace({}, {"a": "x\n"}).search(pattern)


def test_the_users_settings_do_not_change_what_is_read(repo, home, monkeypatch):
    base, head = repo.commit({"a": "x\n\ny\n"}), repo.commit({"a": "x\n\nz\n"})
    configure({"diff.suppressBlankEmpty": "true", "safe.bareRepository": "explicit", "color.ui": "always"})
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    workspace = Workspace(Mirror.of(home.repos, str(repo.path)), base, head, plain)
    assert [line.mark + line.text for line in workspace.file("a").lines()] == [" x", " ", "-y", "+z"]
    assert len(workspace.history("a")) == 2


@pytest.mark.parametrize(
    "content",
    [b"\n", b"\r", b"a\n\n", b"diff --git a/x b/x\n@@ -1 +1 @@\n\\ x", b"\xe2\n\x80\n", b"x" * 9000 + b"\n\0\n"],
    ids=["blank", "return", "blank end", "a patch", "torn character", "late nul"],
)
def test_odd_content_is_diffed_and_searched_line_for_line(repo, content):
    workspace = repo.workspace({}, {"a": content, "b": "after\n"})
    lines = workspace.lines("a")
    assert [[line.text for line in file.lines()] for file in workspace.files] == [lines, ["after"]]
    assert [match.text for match in workspace.search("^", "a")] == lines
    assert all(match.text == "" for match in workspace.search("^$"))
