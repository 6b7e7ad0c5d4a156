"""A real daemon, with changes whose tests misbehave."""

from pathlib import Path

import pytest
import tomlkit

from tests.acceptance.harness import RealDaemon, configure
from tests.standins.workstation import local, open_branch, push
from tests.support import program

pytestmark = pytest.mark.long

SCRIPTS = {
    "loops": ("sleep 60", "ran out of time"),
    "forks": ("bash -c 'for i in {1..200}; do sleep 60 & done; wait'", "processes"),
    "writes": ("head -c 100000000 /dev/zero >big", "disk"),
    "prints": ("head -c 200000000 /dev/zero", "print"),
}


def test_each_is_stopped_and_reviewed_and_the_daemon_goes_on(home, repo, models):
    program("bwrap")
    repo.commit({"test.sh": "true\n"})
    for name, (script, _) in SCRIPTS.items():
        open_branch(repo, name)
        push(repo, name, {"test.sh": f"{script}\n"})
    limits = {"timeout": "8s", "processes": 20, "disk": "5MB", "output": "1MB"}
    sandbox = {"sandbox": [{"repo": str(repo.path), "test": "sh test.sh", **limits}]}
    configure(home, local(repo), models.toml(), tomlkit.dumps(sandbox))
    with RealDaemon(home) as daemon:
        for name, (_, reason) in SCRIPTS.items():
            review = daemon.reviewed(name)
            assert (review.status, review.runs.tests) == ("complete", [])
            assert reason in review.runs.problems[0].message
            assert reason in Path(review.page).read_text()
        open_branch(repo, "later")
        daemon.discover()
        assert daemon.reviewed("later").status == "complete"
