"""An inbox in the test's own process, over rounds and items that are written by hand."""

from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2

from reviewd import inbox
from reviewd.config import Settings
from reviewd.queue import moves
from reviewd.records.decision import Decision
from reviewd.records.diff import StoredCode
from reviewd.stages.context import StageContext
from tests.pages.samples import FILES, full_review
from tests.support import a_change

PLAIN = {"trust_env": False, "timeout": 60, "verify": False}
"""For a client of loopback, which need not load certificates."""
SECRETS = ("The ledger can drift from the gateway.", "Declines are rare")
"""From the sample round's rationale, and from the case against its recommendation."""


def a_round(number=412, base=None, change=None, **fields):
    """The sample round, for this pull request. `change` has more of its fields."""
    review = base or full_review()
    change = a_change(number, **{"title": review.change.title, "head": review.head} | (change or {}))
    files = [each.but(fingerprint=diff.fingerprint) for each, diff in zip(review.files, FILES, strict=True)]
    return review.but(key=change.key, change=change, head=change.head, files=files).but(**fields)


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def follow(page, name):
    """Click a link, and wait until its page takes keys."""
    with page.expect_navigation():
        page.get_by_role("link", name=name).click()


class Served:
    def __init__(self, home, clock):
        self.context = StageContext(home, Settings(), clock)

    @contextmanager
    def running(self, port=0):
        with inbox.serve(lambda: self.context, port) as self.link:
            self.origin = f"http://{urlsplit(self.link).netloc}"
            with httpx2.Client(base_url=self.origin, follow_redirects=True, **PLAIN) as self.client:
                self.client.get(self.link)
                yield self

    def configure(self, **settings):
        self.context = StageContext(self.context.home, Settings(**settings), self.context.clock)

    def file(self, review, listing=None, *, queued=True):
        """Store a round, as the daemon would, and return the address of its page."""
        change_store = self.context.artifacts[review.key]
        change_store.store_round(review, listing or StoredCode(files=FILES), "The page as a file.", {})
        if queued:
            item = self.context.queue.get(review.key) or moves.found(review.change, self.context.clock())
            item = item.but(change=review.change)
            self.put(moves.reviewed(item, review) if review.reviewed else item)
        return f"/reviews/{change_store.folder.name}/{review.round}"

    def put(self, item):
        with self.context.queue.transaction() as transaction:
            transaction.put(item)

    def queue(self, change, **fields):
        self.put(moves.found(change, self.context.clock()).but(**fields))

    def decide(self, review, action, **fields):
        decision = Decision(at=self.context.clock(), round=review.round, action=action, **fields)
        self.context.artifacts[review.key].decide(decision)

    def decisions(self, review, *besides):
        return [each for each in self.context.artifacts[review.key].decisions() if each.action not in besides]

    def get(self, address, **options):
        return self.client.get(address, **options)

    def post(self, address, **fields):
        return self.client.post(address, json=fields, headers={"origin": self.origin})
