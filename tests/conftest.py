"""Every test runs with a scrubbed environment and a home of its own."""

import gc
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import pytest
from hypothesis import settings

from reviewd import pages
from reviewd.home import Home
from reviewd.pages import templating
from reviewd.pages.templating import environment
from tests.shop import Shop
from tests.standins.models import ModelServer
from tests.support import FakeClock, Repository

pytest_plugins = ["tests.golden"]

KEPT = {"CI", "GITEA", "LANG", "TMPDIR", "PYTEST_CURRENT_TEST", "PYTEST_XDIST_WORKER"}
MEMORY = "/dev/shm"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # As the command does. The SDKs make each collection slow.


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """The first tier keeps its files in memory where it can: on a disk, tests wait for `fsync`, and git is slower."""
    if config.option.markexpr == "not long" and not config.option.basetemp and _has_room_for_tests(MEMORY):
        folder = TemporaryDirectory(prefix="reviewd-tests-", dir=MEMORY, ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        config.option.basetemp = folder.name


def _has_room_for_tests(folder):
    if not os.access(folder, os.W_OK):
        return False
    runs_programs = not os.statvfs(folder).f_flag & os.ST_NOEXEC
    return runs_programs and shutil.disk_usage(folder).free > 4 * 2**30


def pytest_xdist_auto_num_workers():
    """One more than there are cores, because some test is always waiting for a server."""
    return min(os.cpu_count() + 1, 12)


@pytest.fixture(scope="session", autouse=True)
def scrubbed_environment(tmp_path_factory, pytestconfig):
    """No key, token, proxy or git setting of the machine reaches a test, nor a fixture that outlives one."""
    with pytest.MonkeyPatch.context() as patch:
        path = os.environ["PATH"]
        for name in os.environ.keys() - KEPT:
            patch.delenv(name)
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{path}")
        # A process that a test starts runs this checkout, even if another one is installed.
        patch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("user")))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        # No stand-in speaks TLS, and each new client would load all of the machine's certificates.
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.mktemp("certificates")))
        yield


@pytest.fixture(scope="session", autouse=True)
def shared_templates():
    """Each home would compile the templates into its own cache, which takes longer than most tests."""
    with mock.patch.object(templating, "environment", lambda *packages, compiled=None: environment(*packages)):
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "user").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    monkeypatch.setenv("REVIEWD_HOME", str(tmp_path / "home"))
    return Home.locate().create()


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "shop")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture
def shop(repo, home, clock, models):
    yield Shop(repo, home, models, clock)
    assert not models.rejections


@pytest.fixture
def rendered():
    """Ask for this to have each round's page rendered in spite of `no_rendering`."""


@pytest.fixture
def no_rendering(request, monkeypatch):
    """Spares a test that never looks at a page the cost of drawing one for each round."""
    if "rendered" not in request.fixturenames:
        monkeypatch.setattr(pages, "render", lambda *arguments, **options: "")
