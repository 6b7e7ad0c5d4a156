import pytest

from reviewd.errors import Cause
from reviewd.outcomes.spend import Ledger
from reviewd.records.outcome import Stage
from reviewd.stages import triage
from tests.standins.models import BAD_REQUEST, Submit
from tests.standins.workstation import local, open_branch, push

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def observe(station, repo, models):
    station.configure(local(repo), models.toml(triage="openai-compatible"))

    def observe():
        station.discover()
        station.map()
        triage.run(station.context)

    return observe


def test_a_change_gets_one_short_line_once_and_it_is_paid_for_in_the_ledger(station, repo, models, observe, clock):
    models.script = lambda request: Submit(observation="Adds\na total. " + "word " * 100)
    observe()
    push(repo, "fix", {"more.py": "x = 1\n"})
    observe()
    (request,) = models.requests
    ledger = Ledger(station.home, clock)
    assert "added fix.py::total" in request.prompt
    assert station["fix"].observation.startswith("Adds a total. word")
    assert len(station["fix"].observation) <= triage.MAX_OBSERVATION_CHARS
    assert [charge.role for charge in ledger.charges(ledger.today())] == ["triage"]


def test_a_secret_in_the_description_is_not_sent(repo, models, observe):
    repo.checkout("fix")
    repo.git("commit", "-q", "--amend", "-m", f"Use {TOKEN}\n\nThe token is {TOKEN}")
    observe()
    assert "The token is" in models.requests[0].text
    assert TOKEN not in models.requests[0].text


def test_a_retired_model_stalls_nothing_and_the_lines_come_later(station, repo, models, observe):
    open_branch(repo, "other")
    models.retire(models.triage)
    observe()
    station.review()
    assert station.states() == {"fix": "ready", "other": "ready"}
    assert (station.streak(Stage.TRIAGE).failures, station.streak(Stage.TRIAGE).fault.cause) == (1, Cause.MODEL_RETIRED)
    models.restore(models.triage)
    models.script = lambda request: Submit(observation="Adds a total.")
    observe()
    assert station["other"].observation == "Adds a total."


def test_a_refused_request_is_not_repeated(models, observe):
    models.faults[models.triage] = BAD_REQUEST
    observe()
    observe()
    assert len(models.requests) == 1
