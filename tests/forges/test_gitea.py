from contextlib import closing

import pytest

from reviewd import forges
from reviewd.records.change import RequestedFrom
from tests.standins.gitea import GiteaProject

pytestmark = pytest.mark.long


def test_an_empty_repository_a_request_to_a_team_and_reading_without_a_token(tmp_path, monkeypatch):
    shop = GiteaProject(tmp_path / "clone", files={}, team="payments").export(monkeypatch)
    with closing(forges.connect(shop.source())) as forge:
        scan = forge.scan([])
        assert (scan.changes, len(scan.repos), scan.failures) == ([], 1, {})

        shop.commit({"README.md": "# Shop\n"})
        number = shop.open({"refund.py": "cents = 1\n"})
        shop.api("POST", f"/pulls/{number}/requested_reviewers", {"team_reviewers": ["payments"]})
        [change] = forge.scan([]).changes
        assert change.asked is forge.refresh(change).asked is RequestedFrom.TEAM

    shop.api("PATCH", "", {"private": False})
    with closing(forges.connect(shop.source(token_env=None))) as forge:
        assert [(each.key, each.head, each.asked) for each in forge.scan([]).changes] == [
            (change.key, change.head, None)
        ]
