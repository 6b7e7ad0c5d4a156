import pytest

from reviewd.stages import atlas, housekeeping
from tests.standins.workstation import open_branch


@pytest.mark.long
@pytest.mark.parametrize("stage", [atlas, housekeeping])
def test_a_rewritten_target_gets_a_new_round_and_one_that_only_grew_does_not(station, repo, stage):
    start = repo.git("rev-parse", "main")
    repo.commit({"withdrawn.py": "x = 1\n"})
    open_branch(repo, "later")
    station.discover()
    station.review()
    stage.run(station.context)
    repo.git("reset", "-q", "--hard", start)
    repo.commit({"other.py": "x = 1\n"})
    stage.run(station.context)
    assert station.states() == {"fix": "ready", "later": "waiting"}
    station.review()
    assert [file.path for file in station.rounds("later")[-1].files] == ["later.py", "withdrawn.py"]
    assert station.states() == {"fix": "ready", "later": "ready"}
