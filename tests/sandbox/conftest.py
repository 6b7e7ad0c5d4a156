import sys
from contextlib import ExitStack, closing

import pytest

from reviewd.config.sandbox import SandboxSettings
from reviewd.git.command import Git
from reviewd.git.tree import Tree
from reviewd.sandbox.sandbox import Sandbox
from tests.support import program


@pytest.fixture
def table(repo):
    """Returns the repository's `[[sandbox]]` table, with the Python that runs these tests."""
    program("bwrap")
    # A virtual environment may borrow its packages from another one.
    folders = [sys.prefix, sys.base_prefix, str(pytest.__path__[0]).rpartition("/")[0]]

    def make(**values):
        defaults = {"repo": str(repo.path), "test": f"{sys.executable} -m pytest", "read": folders}
        return SandboxSettings(**defaults | values)

    return make


@pytest.fixture
def run(repo, home, table):
    """Runs a shell command on the repository's last commit."""
    repo.commit({"hello.txt": "hello\n"})
    with ExitStack() as stack:

        def run(command, **settings):
            sandbox = stack.enter_context(closing(Sandbox(home, table(**settings))))
            return sandbox.run(Tree(Git(repo.path), repo.git("rev-parse", "HEAD")), command, sandbox.allowance())

        yield run
