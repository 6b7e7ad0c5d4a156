"""A pull request with filed rounds, and the person deciding about them."""

from reviewd import forges
from reviewd.artifacts import Artifacts
from reviewd.clock import now
from reviewd.discussion import store_threads
from reviewd.forges.markers import unmarked
from reviewd.git.command import Git
from reviewd.git.workspace import Workspace
from reviewd.inbox.fate import describe_fate
from reviewd.posting import Poster, read_back
from reviewd.records.change import Call
from reviewd.records.changemap import ChangeMap
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import StoredCode
from reviewd.records.finding import Finding
from reviewd.records.review import Review, ReviewStatus
from reviewd.rounds.deciding import DecisionRecorder
from tests.support import NOON

_LINES = [f"step_{number}()\n" for number in range(1, 41)]
BEFORE = {"refund.py": "".join(_LINES)}
AFTER = {"refund.py": "".join([*_LINES[:4], "round(total)\n", *_LINES[5:29], *_LINES[30:]])}
"""Line 5 is changed and old line 30 is removed: the hunks show new lines 2 to 8 and 27 to 32."""


def finding(id, line=5, **fields):
    defaults = {"path": "refund.py", "quote": "round(total)", "severity": "warning", "title": f"Is {id} right?"}
    return Finding(id=id, line=line, **defaults | fields)


def a_review(change, findings=(), round=1, **fields):
    defaults = {"status": ReviewStatus.COMPLETE, "finished_at": NOON, "recommendation": Call.COMMENT}
    fixed = {"key": change.key, "base": "b" * 40, "head": change.head, "files": [], "map": ChangeMap()}
    return Review(round=round, change=change, findings=list(findings), **fixed, **defaults | fields)


class Person:
    def __init__(self, shop, home):
        self.shop, self.home = shop, home
        self.number = shop.open(AFTER)
        self.key = shop.key(self.number)
        self.change_store = Artifacts(home)[self.key]
        self.forge = forges.connect(shop.source())
        self.posting = Poster(home, [shop.source()])

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.forge.close()

    @property
    def change(self):
        return self.forge.change(self.shop.name, self.number)

    def file(self, *findings, **fields):
        review = a_review(self.change, findings, len(self.change_store.rounds()) + 1, **fields)
        base = self.shop.clone.git("merge-base", "main", review.head)
        files = Workspace(Git(self.shop.clone.path), base, review.head, lambda path, text: text).files
        self.change_store.store_round(review, StoredCode(files=files), "", {})

    def decide(self, action, **fields):
        self.change_store.decide(
            Decision(**{"at": now(), "round": self.change_store.rounds()[-1], "action": action} | fields)
        )

    @property
    def state(self):
        return self.change_store.state()

    def recorder(self, round=None):
        return DecisionRecorder(self.home, self.change_store, round)

    def read_threads(self):
        store_threads(self.home, self.change, self.forge.threads(self.change))

    def thread(self, first_words):
        return next(
            placed for placed in self.state.threads if first_words in [each.body for each in placed.comments[:1]]
        )

    def fate(self, id):
        return describe_fate(self.state, id)

    def call(self, call, text=""):
        self.decide(Action.CALL, call=call, text=text)
        return self.posting.preview(self.key)

    def post(self, preview):
        return self.posting.post(self.key, preview.digest)

    def posts(self):
        return [each for each in self.change_store.decisions() if each.action is Action.POST]

    def read_back(self):
        return [(each.action, each.finding or each.call) for each in read_back(self.home, self.forge, self.change)]

    def inline(self):
        return [(line, unmarked(body)) for _, line, body in self.shop.inline(self.number)]

    def reviews(self):
        return [(call, unmarked(body)) for call, body in self.shop.reviews(self.number)]
