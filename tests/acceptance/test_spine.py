"""The real daemon and the real SDKs, from an open pull request to a page, and out of the queue again."""

import threading
from pathlib import Path

import httpx2
import pytest

from tests.acceptance.harness import RealDaemon, configure
from tests.standins.models import Hang
from tests.standins.workstation import CODE

pytestmark = pytest.mark.long


@pytest.mark.timeout(300)
def test_pull_requests_are_reviewed_three_at_a_time_shown_and_leave_when_merged(home, shop, models):
    slow, drafting = Hang(), threading.Semaphore(0)

    def script(request):
        if request.submit == "submit_review":
            drafting.release()
            return slow
        return None

    models.script = script
    configure(home, shop.toml(write=False), models.toml(reviewer="anthropic", critic="openai", triage="openai"))
    numbers = [shop.open({f"part{number}.py": CODE}, f"Add part {number}") for number in range(4)]
    with RealDaemon(home) as daemon:
        assert all(drafting.acquire(timeout=90) for _ in range(3))
        assert sorted(daemon.states().values()) == ["running"] * 3 + ["waiting"]

        # No slot is free, and yet the queue moves and every change has its diagrams.
        draft = shop.open({"later.py": CODE}, draft=True)
        assert daemon.discover().summary == "5 open, 1 new"
        assert daemon[f"#{draft}"].why == "A draft"
        daemon.until(lambda: all(daemon.rounds(f"#{number}") for number in numbers))
        assert not drafting.acquire(blocking=False)

        slow.release()
        reviews = [daemon.reviewed(f"#{number}") for number in numbers]
        assert {(review.status, tuple(each.model.provider for each in review.passes)) for review in reviews} == {
            ("complete", ("anthropic", "openai"))
        }
        assert all("<svg" in Path(review.page).read_text() for review in reviews)
        daemon.until(lambda: all(daemon[f"#{number}"].observation is not None for number in numbers))
        with httpx2.Client(follow_redirects=True) as browser:
            inbox = browser.get(daemon.link).text
        assert all(review.change.title in inbox for review in reviews)

        for number in numbers[:2]:
            shop.merge(number)
        assert daemon.discover().summary == "3 open, 2 merged"
        assert [bool(daemon[f"#{number}"]) for number in numbers] == [False, False, True, True]
        assert daemon.context.artifacts[shop.key(numbers[0])].closed().state == "merged"

    stored = b"".join(path.read_bytes() for path in home.data.rglob("*") if path.is_file())
    assert shop.read_token.encode() not in stored + daemon.output.encode()
