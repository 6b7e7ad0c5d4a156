"""A repository on a forge, the stages that review it, and the operator, all driven a step at a time."""

import re
from datetime import UTC, datetime

import tomlkit

from reviewd.merging import Operator
from reviewd.merging.journal import OperatorJournal
from tests.shop import finding, graded, quote
from tests.standins.models import Submit
from tests.standins.workstation import Workstation

PRICES = "TAX = 20\nCURRENCY = 'EUR'\n"
START = {"README.md": "# Shop\n", "prices.py": PRICES}
AGREED = Submit(agree=True, reason="Both edits are kept.")


class OperatorScenario:
    def __init__(self, home, clock, shop, models):
        clock.now = datetime.now(UTC)
        self.home, self.clock, self.shop, self.models = home, clock, shop, models
        self.station = Workstation(home, clock)
        self.obstacle = None
        self.answers = {"submit_opinion": AGREED}
        """What the models submit, by the tool's name: a reply, or a function of the request."""
        self.lines = []
        models.script = self._script
        self.configure()

    def configure(self, *tables, **policy):
        """By default a passing review is enough, and CI is not waited for."""
        policy = {"repo": self.shop.name, "merge": "reviewed", "wait_for_ci": False} | policy
        operate = tomlkit.dumps({"operate": [{name: value for name, value in policy.items() if value is not None}]})
        self.station.configure(self.shop.toml(), self.models.toml(), operate, *tables)

    def review(self):
        assert self.station.discover().ok
        self.station.review()

    def open(self, *args, **options):
        number = self.shop.open(*args, **options)
        self.review()
        return number

    def operate(self, *, dry=False, fails=False):
        """One cycle, by an operator that has just started. Returns all that it said."""
        self.lines = []
        operator = Operator(self.home, lambda settings: self.obstacle, self.lines.append, self.clock, dry)
        self.fault = operator.run(self.station.context.settings).fault
        assert bool(self.fault) == fails, self.fault
        return "\n".join(self.lines)

    def merged(self, *args, **options):
        """Take a new change all the way to `main`, and return its number."""
        number = self.open(*args, **options)
        said = self.operate()
        assert self.shop.state(number) == "merged", said
        return number

    def finds(self, path, text, grade="confirmed", severity="blocking", line=1):
        """The next review raises one finding, on a new line."""
        place = {"path": path, "line": line, "text": text}
        self.answers["submit_review"] = Submit(findings=[finding(f"Is {text} right?", severity, **place)])
        self.answers["submit_critique"] = lambda request: Submit(
            grades=[graded(name, grade, quote(**place)) for name in re.findall(r"(?m)^### (F\d+)", request.prompt)]
        )

    def resolves(self, text):
        self.answers["submit_resolution"] = Submit(sure=True, reason="Keeps both.", hunks=[{"id": "H1", "text": text}])

    def repairs(self, path, old, new):
        edits = [{"path": path, "old": old, "new": new}]
        self.answers["submit_repair"] = Submit(cause="A name is misspelt.", mechanical=True, edits=edits)

    def tip(self, branch="main"):
        self.shop.clone.git("fetch", "-q", self.shop.remote, branch)
        return self.shop.clone.git("rev-parse", "FETCH_HEAD")

    def read(self, path, branch="main"):
        return self.shop.clone.git("show", f"{self.tip(branch)}:{path}") + "\n"

    def comment_headings(self, number):
        """The bold words with which each comment on a pull request begins."""
        return [re.match(r"\*\*(.+?)[:.]?\*\*", text)[1] for text in self.shop.said(number)]

    @property
    def journal(self):
        return OperatorJournal(self.home, self.shop.source())

    def _script(self, request):
        reply = self.answers.get(request.submit)
        return reply(request) if callable(reply) else reply
