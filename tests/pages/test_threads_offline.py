from reviewd import pages
from reviewd.records.change import Comment, Thread
from reviewd.records.diff import StoredCode
from reviewd.records.threads import PlacedThread
from tests.pages.samples import FILES, full_review
from tests.support import NOON


def a_thread(id, body):
    comment = Comment(id=id, author="<b>alice", body=body, at=NOON)
    return PlacedThread(Thread(id=id, path="gone.py", comments=[comment]), "gone.py", None)


def test_a_file_shows_threads_as_text_and_counts_those_that_do_not_fit():
    threads = [a_thread("1", "x" * 400_000), a_thread("2", "<img src=x> Why?")]
    html = pages.render(full_review(), StoredCode(files=FILES), threads=threads)
    assert "&lt;img src=x&gt; Why?" in html
    assert "&lt;b&gt;alice" in html
    assert "This file leaves out 1 thread," in html
