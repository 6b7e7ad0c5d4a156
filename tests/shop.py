"""A small repository with a branch under review, and the words in which stand-in models talk about it."""

from reviewd import agents
from reviewd.artifacts import Artifacts
from reviewd.config import Settings
from reviewd.forges.clone import Clone
from reviewd.records.background import Background
from reviewd.records.decision import Decision
from reviewd.rounds import RoundRunner, targets
from tests.standins.models import Submit

BEFORE = """\
from shop.ledger import record


def check(order, amount):
    if amount > order.total:
        raise ValueError("too much")


def refund(order, amount):
    check(order, amount)
    order.send(amount)
    return order
"""
AFTER = BEFORE.replace(
    "    check(order, amount)\n    order.send(amount)\n", "    order.send_later(amount)\n    record(order, amount)\n"
)
LEDGER = "def record(order, amount):\n    order.entries.append(amount)\n"
NOTES = "".join(f"note {number}\n" for number in range(1, 41))
REFUNDS = "shop/refunds.py"


def quote(line=11, text="record(order, amount)", path=REFUNDS, **more):
    return {"path": path, "line": line, "quote": text, **more}


def finding(title="What undoes this entry if sending fails?", severity="blocking", rule="built-in § Defects", **place):
    return {"title": title, "severity": severity, "rule": rule, "body": "", **quote(**place)}


def graded(id, grade, *evidence, **more):
    return {"id": id, "grade": grade, "evidence": list(evidence), "reason": "Traced it.", **more}


def verdict(id, word, *evidence):
    return {"id": id, "verdict": word, "evidence": list(evidence), "reason": "See the code."}


def _start_shop(repo):
    repo.commit({REFUNDS: BEFORE, "shop/ledger.py": LEDGER, "shop/__init__.py": ""}, "Start the shop")
    repo.branch("topic")
    repo.commit({REFUNDS: AFTER, "notes.txt": NOTES}, "Send refunds later")


class Shop:
    """The branch `topic` drops a check at old line 10, and adds lines 10 and 11 and a page of notes."""

    def __init__(self, repo, home, server, clock):
        self.repo, self.home, self.server, self.clock = repo, home, server, clock
        self.threads_on_forge = []
        self.background_on_forge = Background()
        self.settings = {}
        self.models = {}
        self._targets = {}
        repo.prepare(_start_shop)

    def answer(self, draft=None, critique=None, correction=None, other=None, own_view=None):
        """What each role submits, or a function of the request. Whatever is left out gets the stand-in's default."""

        def script(request):
            if request.model == self.server.critic:
                reply = own_view if request.submit == "submit_own_view" else critique
            elif "You are a senior engineer" not in request.system:
                reply = other
            else:
                reply = correction if request.prompt.startswith("A program has checked") and correction else draft
            reply = reply(request) if callable(reply) else reply
            return Submit(**reply) if isinstance(reply, dict) else reply

        self.server.requests.clear()
        self.server.script = script

    def requests(self, role="reviewer"):
        return [request for request in self.server.requests if request.model == getattr(self.server, role)]

    @property
    def rounds(self):
        return RoundRunner(self.home, Settings(models=self.server.settings(**self.models), **self.settings), self.clock)

    @property
    def target(self):
        """Describing the change takes a dozen git commands, so it is done again only if a branch has moved."""
        tips = self.repo.git("rev-parse", "main", "topic")
        if tips not in self._targets:
            self._targets[tips] = targets.between(Clone.at(self.repo.path), "main", "topic")
        return self._targets[tips]

    @property
    def change_store(self):
        return Artifacts(self.home)[self.target.change.key]

    def refs(self, change):
        return self.target.where

    def threads(self, change):
        return self.threads_on_forge

    def background(self, change):
        return self.background_on_forge

    def review(self, **options):
        rounds = self.rounds
        self.clock.advance(hours=1)
        return rounds.review(self.target.change, self, agents.team(rounds.settings), **options)

    def decide(self, action, **fields):
        change_store = self.change_store
        change_store.decide(Decision(at=self.clock(), round=change_store.rounds()[-1], action=action, **fields))

    def push(self, old, new, path=REFUNDS):
        text = (self.repo.path / path).read_text()
        assert old in text
        return self.repo.commit({path: text.replace(old, new).encode()})

    def rebase_over(self, files):
        self.repo.checkout("main")
        self.repo.commit(files, "Upstream work")
        self.repo.checkout("topic")
        self.repo.git("rebase", "-q", "main")
