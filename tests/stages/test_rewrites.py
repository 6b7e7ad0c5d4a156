from reviewd.stages import rewrites
from tests.standins.workstation import open_branch


def test_a_rewritten_target_gets_a_new_round_and_one_that_only_grew_does_not(station, repo):
    start = repo.git("rev-parse", "main")
    repo.commit({"withdrawn.py": "x = 1\n"})
    open_branch(repo, "later")
    station.discover()
    station.review()
    repo.git("reset", "-q", "--hard", start)
    repo.commit({"other.py": "x = 1\n"})
    rewrites.queue_new_rounds(station.context)
    assert station.states() == {"fix": "ready", "later": "waiting"}
    station.review()
    assert [file.path for file in station.rounds("later")[-1].files] == ["later.py", "withdrawn.py"]
    assert station.states() == {"fix": "ready", "later": "ready"}
