import pytest

from tests.standins.workstation import Workstation, local, open_branch


def _start(repo):
    repo.commit({"README.md": "# Shop\n"})
    open_branch(repo, "fix")


@pytest.fixture
def station(home, clock, repo, models):
    """Watches a local clone that has one open branch, `fix`."""
    repo.prepare(_start)
    return Workstation(home, clock, local(repo), models.toml())
