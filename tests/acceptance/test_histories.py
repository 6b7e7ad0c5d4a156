"""One pull request's life, through the real daemon against Gitea."""

import pytest

from tests.acceptance.harness import RealDaemon, configure
from tests.standins.models import Hang, in_turn
from tests.standins.workstation import CODE

pytestmark = pytest.mark.long


@pytest.mark.timeout(300)
def test_the_histories_of_a_re_review(home, shop, models):
    configure(home, shop.toml(write=False), models.toml())
    number = shop.open({"refund.py": CODE, "notes.py": "".join(f"line{n} = {n}\n" for n in range(40))})
    branch, git = shop.branches[number][0], shop.clone.git

    def next_round(round):
        daemon.discover()
        review = daemon.reviewed("#1", round)
        assert (review.round, review.head, review.status) == (round, shop.head(number), "complete")
        return review

    with RealDaemon(home) as daemon:
        next_round(1)

        # A push is reviewed in the first round's conversation.
        shop.push(number, {"pushed.py": "x = 1\n"})
        assert next_round(2).delta.files == ["pushed.py"]
        first, second = (request for request in models.requests if request.model == models.reviewer)
        assert second.prompts[:-1] == first.prompts

        # A force-push.
        shop.clone.write({"pushed.py": "x = 2\n"})
        git("commit", "-qa", "--amend", "--no-edit")
        shop.push(number)
        assert (next_round(3).delta.files, calls := len(models.requests)) == (["pushed.py"], 9)

        # The target moves and somebody replies: no round.
        shop.commit({"upstream.py": "y = 1\n"})
        shop.comment(number, "Done.")
        daemon.discover()
        assert (daemon["#1"].state, daemon["#1"].round, daemon["#1"].new_replies) == ("ready", 3, 1)

        # A pure rebase: a round, and still no call to a model.
        git("rebase", "-q", "main", branch)
        shop.push(number)
        assert (next_round(4).carried_from, len(models.requests)) == (3, calls)

        # Another target, which lacks that upstream commit.
        git("push", "-q", shop.remote, "main~1:refs/heads/release")
        shop.retarget(number, "release")
        assert next_round(5).delta.now_included == ["upstream.py"]

        # A push during a review.
        models.script = in_turn(slow := Hang())
        first = shop.push(number, {"pushed.py": "x = 3\n"})
        daemon.discover()
        assert slow.reached.wait(90)
        second = shop.push(number, {"late.py": "z = 1\n"})
        slow.release()
        assert daemon.reviewed("#1", 7).delta.files == ["late.py"]
        assert [(each.head, each.superseded_by) for each in daemon.rounds("#1")[-2:]] == [
            (first, second),
            (second, None),
        ]

        # Closed, and reopened with its history.
        calls = len(models.requests)
        shop.close(number)
        daemon.discover()
        assert daemon["#1"] is None
        shop.api("PATCH", f"/pulls/{number}", {"state": "open"})
        daemon.discover()
        assert (daemon["#1"].state, daemon["#1"].round, len(models.requests)) == ("ready", 7, calls)
