"""Guidance files and past decisions, as a person would have left them."""

from reviewd.artifacts import Artifacts
from reviewd.records.changemap import ChangeMap
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import DiffLine, FileDiff, FileStatus, Hunk, StoredCode
from reviewd.records.finding import Finding, Severity
from reviewd.records.review import Review, ReviewStatus
from tests.support import NOON, a_change

DOCSTRING = "Should this private helper have a docstring?"
TIMEOUT = "What happens when the gateway never answers?"


def put(home, name, content):
    path = home.guidance / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def a_finding(title=DOCSTRING, **fields):
    defaults = {"id": "F1", "path": "shop/cart.py", "line": 1, "quote": "def _total():", "severity": Severity.WARNING}
    return Finding(**defaults | {"title": title, "rule": "standard.md § Clarity"} | fields)


class Reviewed:
    """A change with one filed round, on which the person decides."""

    def __init__(self, home, number, *findings, code="def _total():", fit=None, **change):
        change = a_change(number, **change)
        record = {"key": change.key, "round": 1, "base": "0" * 40, "head": change.head, "finished_at": NOON}
        review = Review(
            **record, status=ReviewStatus.COMPLETE, change=change, files=[], map=ChangeMap(), findings=findings, fit=fit
        )
        lines = [DiffLine("+", None, number, text) for number, text in enumerate(code.split("\n"), 1)]
        diff = FileDiff(path="shop/cart.py", status=FileStatus.ADDED, hunks=[Hunk(lines=lines)])
        self.change_store = Artifacts(home)[change.key]
        self.change_store.store_round(review, StoredCode(files=[diff]), "", {})

    def decide(self, action, before=None, after=None, **fields):
        about = before or after
        fields = {"at": NOON, "round": 1, "finding": about and about.id} | fields
        self.change_store.decide(Decision(action=action, before=before, after=after, **fields))
        return self


def dropped(home, numbers, finding=None, **change):
    finding = finding or a_finding()
    for number in numbers:
        Reviewed(home, number, finding, **change).decide(Action.DROP, finding, reason="nit")


def added(home, numbers, title=TIMEOUT, **change):
    for number in numbers:
        Reviewed(home, number, **change).decide(Action.ADD, after=a_finding(title, id="P1", rule=None, by="person"))
