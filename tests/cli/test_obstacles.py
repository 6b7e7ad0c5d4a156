"""What the terminal says on a full disk, and while another process has the change."""

import errno
import threading

from reviewd.artifacts import decision_log
from reviewd.cli import reviewing
from tests.inbox.support import Served, a_round
from tests.support import reviewd


def test_on_a_full_disk_show_works_and_decide_says_what_to_do(home, clock, monkeypatch):
    def append_line(path, line):
        raise OSError(errno.ENOSPC, "No space left on device")

    Served(home, clock).file(a_round())
    monkeypatch.setattr(decision_log, "append_line", append_line)
    shown = reviewd("show", "shop#412")
    decided = reviewd("decide", "shop#412", "keep", "F1")
    assert (shown.returncode, "F1" in shown.stdout, "The disk is full" in shown.stderr) == (0, True, True)
    assert (decided.returncode, "not saved. Free some disk space" in decided.stderr) == (1, True)
    assert "Errno" not in shown.stderr + decided.stderr


def test_review_says_that_it_waits_for_another_process(shop, monkeypatch):
    said = []
    has_spoken = threading.Event()
    monkeypatch.setattr(reviewing, "progress", lambda text: said.append(text) or has_spoken.set())
    review = threading.Thread(target=shop.review, kwargs={"callbacks": reviewing.PROGRESS})
    with shop.change_store.making_round():
        review.start()
        assert has_spoken.wait(30)
        assert said == [reviewing.WAITING]
    review.join()
    assert shop.change_store.rounds() == [1]
