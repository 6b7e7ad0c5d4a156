"""Real repositories, a clock that is moved by hand, and the programs that some tests need."""

import atexit
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent
from unittest import mock

import pytest
from typer.testing import CliRunner

from reviewd.cli import main
from reviewd.git.command import Git, configured
from reviewd.git.workspace import Workspace
from reviewd.records.change import Change, ForgeKind, Repo

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


class FakeClock:
    def __init__(self, start=NOON):
        self.now = start

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


_prepared = {}


def _as_bytes(content):
    return content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()


def _as_import(files, mark, parent=""):
    """A commit on `main` in the language of `git fast-import`, and the request for its id."""
    stream = f"commit refs/heads/main\nmark {mark}\ncommitter alice <alice@example.invalid> now\n".encode()
    stream += f"data 16\nChange something\n{parent}".encode()
    for name, content in files.items():
        if content is None:
            stream += b"D %s\n" % os.fsencode(name)
        else:
            data = _as_bytes(content)
            stream += b"M 644 inline %s\ndata %d\n%s\n" % (os.fsencode(name), len(data), data)
    return stream + f"\nget-mark {mark}\n".encode()


def _init(repo):
    repo.git("init", "-q", "-b", "main", "--template=")


class Repository:
    """A clone with a working tree, on the branch `main`."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.prepare(_init)

    def prepare(self, steps):
        """Bring a new repository to the state that `steps(repo)` leaves. They run once; later callers get a copy."""
        if steps in _prepared:
            shutil.copytree(_prepared[steps].name, self.path, dirs_exist_ok=True)
            return
        steps(self)
        _prepared[steps] = copy = TemporaryDirectory()
        atexit.register(copy.cleanup)
        shutil.copytree(self.path, copy.name, dirs_exist_ok=True)

    def git(self, *args, check=True, stdin=None):
        options = configured("user.name=alice", "user.email=alice@example.invalid", "maintenance.auto=false")
        done = subprocess.run(["git", *options, *args], cwd=self.path, input=stdin, capture_output=True, check=False)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.decode(errors="replace").strip()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(_as_bytes(content))

    def commit(self, files, message="Change something"):
        self.write(files)
        self.git("add", "-A")
        summary = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,64})\] ", summary)[1]

    def branch(self, name, start="HEAD"):
        self.git("checkout", "-q", "-b", name, start)

    def checkout(self, name):
        self.git("checkout", "-q", name)

    def workspace(self, before, after, redact=lambda path, text: text):
        """Commit `before`, then `after` on top of it, and compare the two."""
        return Workspace(Git(self.path), self.commit(before), self.commit(after), redact)

    def imported(self, before, after, redact=lambda path, text: text):
        """Like `workspace`, but leaves an empty working tree empty, and then takes one git command instead of four."""
        if any(path.name != ".git" for path in self.path.iterdir()):
            return self.workspace(before, after, redact)
        parent = "from refs/heads/main^0\n" if (self.path / ".git/refs/heads/main").exists() else ""
        stream = _as_import(before, ":1", parent) + _as_import(after, ":2")
        # Left in their pack, the objects need no second process to unpack them.
        command = (*configured("fastimport.unpackLimit=0", "core.fsync=none"), "fast-import", "--date-format=now")
        base, head = self.git(*command, "--quiet", stdin=stream).split()
        return Workspace(Git(self.path), base, head, redact)


def a_change(number=1, **fields):
    repo = Repo(forge=ForgeKind.GITEA, host="forge.test", name="alice/shop", url="https://forge.test/alice/shop.git")
    defaults = {"key": f"{repo.key}#{number}", "repo": repo, "number": number, "title": "Round refunds"}
    defaults |= {"author": "alice", "branch": f"topic-{number}", "target": "main", "head": f"{number:040x}"}
    return Change(**{"created_at": NOON, "updated_at": NOON} | defaults | fields)


def program(name):
    """The path of a program that a test needs: from the variable of that name in capitals, or from PATH."""
    if path := os.environ.get(name.upper()) or shutil.which(name):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is missing, and CI must run the tests that need it")
    pytest.skip(f"needs {name}: put it on PATH, or name it in {name.upper()}")


def reviewd(*args, cwd=None, stdin=""):
    """Run the command in this process. What it does to the environment, such as loading keys, is undone."""
    argv = ["reviewd", *map(str, args)]
    code = 0
    with (
        mock.patch.dict(os.environ),
        mock.patch.object(sys, "argv", argv),
        mock.patch("gc.freeze"),
        chdir(cwd or "."),
        CliRunner().isolation(input=stdin) as (stdout, stderr, _),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code or 0
        sys.stdout.flush()
        sys.stderr.flush()
        return subprocess.CompletedProcess(argv, code, stdout.getvalue().decode(), stderr.getvalue().decode())


def reviewd_process(*args, cwd=None, stdin=""):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "reviewd", *map(str, args)]
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    return done
