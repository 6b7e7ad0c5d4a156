"""Every screen, with none, one and many of everything that it lists."""

import pytest

from reviewd.config.models import Budget
from reviewd.errors import Cause
from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.guidance.proposals import Proposals
from reviewd.inbox import health_cache
from reviewd.outcomes.spend import Ledger
from reviewd.records.health import HealthCheck, HealthReport, HealthStatus
from reviewd.records.item import ItemState
from reviewd.records.outcome import Fault
from reviewd.records.proposal import ProposalState
from reviewd.records.usage import Usage
from tests.guidance.test_proposals import a_lesson
from tests.inbox.support import a_round
from tests.support import a_change


def fill(served, home, clock, count):
    """Returns the addresses of the pages that it has made."""
    addresses = []
    for number in range(count):
        review = a_round(number + 1)
        addresses.append(served.file(review))
        for offset, pause in ((100, True), (200, False)):
            fault = Fault(cause=Cause.OTHER, message=f"Trouble {offset + number}.", pause=pause)
            served.queue(a_change(offset + number), fault=fault, state=ItemState.WAITING if pause else ItemState.PARKED)
        edit = GuidanceEditor(home).save(f"rules/r{number}.md", "## A rule\n", based_on=version(""))
        addresses += [f"/guidance/edits/{edit.id}", f"/guidance/edit?name=rules/r{number}.md"]
        for state in (ProposalState.WAITING, ProposalState.REFUSED):
            Proposals(home).add(a_lesson(id=f"{state}{number}", state=state, file=f"learned/{state}{number}.md"))
        Ledger(home, clock).reserve(Usage(usd=0.5), Budget(), key=review.key, role="reviewer")
    return addresses[-3:]


@pytest.mark.parametrize("count", [0, 1, 5])
def test_every_screen_renders(served, home, clock, count):
    made = fill(served, home, clock, count)
    for address in [
        "/",
        "/search",
        "/search?q=refund",
        "/atlas",
        "/guidance",
        "/guidance/edit?name=new",
        "/health",
        *made,
    ]:
        assert served.get(address).status_code == 200, address


@pytest.mark.parametrize(("count", "link"), [(1, ">Health</a>"), (3, ">Health</a>"), (4, ">1 more in Health</a>")])
def test_the_inbox_shows_three_troubles_and_counts_the_rest(served, clock, monkeypatch, count, link):
    checks = [HealthCheck(name=f"c{n}", status=HealthStatus.FAILING, detail=f"Trouble {n}.") for n in range(count)]
    report = HealthReport(status=HealthStatus.FAILING, at=clock(), checks=checks)
    monkeypatch.setattr(health_cache.healthcheck, "report", lambda *arguments: report)
    served.get("/health")
    page = served.get("/")
    assert (page.status_code, link in page.text, "Trouble 3." in page.text) == (200, True, False)
