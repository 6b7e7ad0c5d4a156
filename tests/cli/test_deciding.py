import pytest
from typer.testing import CliRunner

from reviewd.cli import app
from reviewd.errors import Failure, Misuse
from reviewd.records.decision import Action
from reviewd.records.diff import StoredCode
from tests.inbox.support import SECRETS, Served, a_round
from tests.shop import AFTER, BEFORE, REFUNDS, finding
from tests.standins.gitea import GiteaProject
from tests.standins.models import ModelServer, Submit
from tests.standins.workstation import Workstation
from tests.support import reviewd


@pytest.fixture
def served(home, clock):
    served = Served(home, clock)
    served.file(a_round())
    return served


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


def decide(*arguments):
    return run("decide", "shop#412", *arguments)


def test_a_review_is_decided_from_the_terminal(served):
    decide("keep", "f2", "fit")
    decide("Drop", "F3", "--reason", "out-of-scope", "-m", "Later.")
    decide("edit", "F1", "--title", "Can this run twice?")
    decide("regrade", "F1", "--severity", "Warning")
    decide("restore", "F4")
    assert "check_balance" in decide("add", "./billing/refunds.py:43", "--old", "-m", "Why drop this?")
    decide("tick", "jobs/refunds.py")
    standing = decide()
    assert "F1  warning  billing/refunds.py:45  Goes in your review\n    Can this run twice?" in standing
    assert "Dropped as out of scope" in standing
    assert SECRETS[0] not in standing
    assert SECRETS[0] in decide("request-changes", "-m", "Nearly.")
    assert served.context.queue.get(a_round().key).state == "decided"
    assert {each.via for each in served.decisions(a_round())} == {"terminal"}
    markdown = run("post", "shop#412", "--markdown")
    assert all(words in markdown for words in ("Nearly.", "Can this run twice?", "Is F4 needed?", "Why drop this?"))
    assert "Is F3 needed?" not in markdown
    with pytest.raises(Failure, match="--markdown prints the review"):
        run("post", "shop#412")


@pytest.mark.parametrize("command", [("decide", "shop#412", "reveal"), ("show", "shop#412")])
def test_seeing_the_recommendation_early_is_recorded(served, command):
    run("show", "shop#412", "--json")
    assert served.decisions(a_round()) == []
    assert SECRETS[0] in run(*command)
    assert [each.action for each in served.decisions(a_round())] == [Action.REVEAL]


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("merge", "Use one of approve, comment, request-changes"),
        ("keep", "keep FINDING"),
        ("keep F1 -m lost", "keep FINDING"),
        ("approve F1", "approve"),
        ("edit F1", "--title"),
        ("drop F1 --reason dull", "wrong, nit or out-of-scope"),
        ("add jobs/refunds.py -m here", "PATH:LINE"),
        ("approve --round 3", "no such round"),
    ],
)
def test_what_is_not_understood_is_refused(served, arguments, why):
    with pytest.raises(Misuse, match=why):
        decide(*arguments.split())
    assert served.decisions(a_round()) == []


def test_a_round_that_came_unseen_is_pointed_out(served):
    decide("keep", "F1")
    served.file(a_round(change={"head": "b" * 40}, round=2), StoredCode(files=[]))
    assert "Round 2 has come since" in decide("keep", "F2", "--round", "1")
    assert "the last that you read was round 1" in decide("approve")


@pytest.mark.long
def test_a_review_is_posted_once(home, clock, tmp_path, monkeypatch):
    shop = GiteaProject(tmp_path / "clone", {REFUNDS: BEFORE}).export(monkeypatch)
    number = shop.open({REFUNDS: AFTER})
    replies = {"submit_review": Submit(findings=[finding()]), "submit_answer": Submit(answer="It is not.")}
    with ModelServer(lambda request: replies.get(request.submit)) as models:
        station = Workstation(home, clock, shop.toml(), models.toml())
        station.discover()
        station.review()
        assert "It is not." in run("decide", shop.key(number), "ask", "F1", "-m", "Is it retried?")
    assert reviewd("post", shop.key(number)).returncode == 2
    run("decide", shop.key(number), "comment", "-m", "One question.")
    assert f"F1 on {REFUNDS}:11" in run("post", shop.key(number), "--dry-run")
    assert shop.reviews(number) == []
    assert "Posted: http" in run("post", shop.key(number))
    with pytest.raises(Failure, match="already been posted"):
        run("post", shop.key(number))
    assert (len(shop.reviews(number)), len(shop.inline(number))) == (1, 1)
