"""The forge, the authors and the models of `benchmarks.soak`."""

import os
import random
import subprocess
from datetime import timedelta

from reviewd.clock import now
from tests.standins import github, models
from tests.standins.forge_server import Discussion, Note, Pull, git

HOURS_AWAKE = 10
CALM_DAYS = 2
PUSH_CHANCE = 0.15
COMMENT_CHANCE = 0.5
"""How many comments a pull request gets from others, on average."""

FINDING = {
    "path": "shop/cart.py",
    "line": 2,
    "quote": "return sum(prices)",
    "title": "Is the total meant to be rounded?",
    "severity": "warning",
    "rule": "Defects",
}
ROUTES = """\
import os

from flask import Flask

from shop.cart import total

app = Flask(__name__)


@app.get("/totals/v{version}")
def totals():
    return str(total([int(os.environ["PRICE_{version}"])]))
"""
TEST = "from shop.cart import total\n\n\ndef test_total():\n    assert total([1]) == {version} + 1\n"


def files(version):
    """Each version changes a function, its test, a route, a setting and a table."""
    return {
        "shop/cart.py": f"def total(prices):\n    return sum(prices) + {version}\n",
        "web/routes.py": ROUTES.format(version=version),
        "db/schema.sql": f"CREATE TABLE carts (id integer PRIMARY KEY, fee_{version} integer);\n",
        "tests/test_cart.py": TEST.format(version=version),
    }


class World:
    """The forge, its pull requests' lives, and the models."""

    def __init__(self, folder, options, server, chance):
        self.forge, self.models, self.chance = github.GitHubServer(folder / "forge"), server, chance
        self.forge._http.handle_error = lambda *_: None  # A daemon that is killed leaves in the middle of an answer.
        self.offset = -timedelta(days=options.days + CALM_DAYS)
        self.names = [f"alice/{'thin' if n < options.thin else 'shop'}{n}" for n in range(options.repos)]
        self.sandboxed = self.names[-1]
        each = -(-options.pulls // options.repos)
        self.heads = {name: self._repository(name, each) for name in self.names}
        self.tips = {name: heads[0] for name, heads in self.heads.items()}
        self.unopened = chance.sample(self.names * each, options.pulls)
        self.open = []
        self.drafts = 0
        self._reading = random.Random(0)
        server.script = self._script

    def clock(self):
        return now() + self.offset

    def pulls(self):
        return [pull for name in self.names for pull in self.forge.repos[name].values()]

    def key(self, pull):
        return f"{self.repo_key(pull.repo)}#{pull.number}"

    def repo_key(self, name):
        return f"{self.forge.url.partition('://')[2]}/{name}"

    def live(self, hours_left):
        """One hour. A pull request stays open for about a working day."""
        stamp = self.clock().isoformat()
        for pull in list(self.open):
            if self.chance.random() < 1 / HOURS_AWAKE:
                self._close(pull, stamp)
            elif len(pull.pushes) == 1 and self.chance.random() < PUSH_CHANCE / HOURS_AWAKE:
                self._push(pull, stamp)
            elif self.chance.random() < COMMENT_CHANCE / HOURS_AWAKE:
                note = Note("carol", "Why this fee?", at=stamp)
                pull.discussions.append(Discussion([note], "shop/cart.py", 2, head=pull.head))
        for _ in range(round(len(self.unopened) / hours_left)):
            pulls = self.forge.repos[name := self.unopened.pop()]
            number = len(pulls) + 1
            pulls[number] = Pull(name, number, branch=f"topic-{number}", base=self.tips[name], created_at=stamp)
            self._push(pulls[number], stamp)
            self.open.append(pulls[number])
        self.forge.requests.clear()
        self.models.requests.clear()

    def _close(self, pull, stamp):
        self.open.remove(pull)
        pull.closed_at = stamp
        pull.state = "merged" if self.chance.random() < 0.9 else "closed"
        if pull.state == "merged":
            pull.base = self.tips[pull.repo]
            pull.landed_as = self.tips[pull.repo] = self._merge_commit(pull)
            self._set_ref(pull.repo, "refs/heads/main", pull.landed_as)

    def _merge_commit(self, pull):
        identity = ["-c", "user.name=alice", "-c", "user.email=alice@example.invalid"]
        parents = ["-p", pull.base, "-p", pull.head]
        command = ["git", *identity, "commit-tree", *parents, "-m", pull.title, f"{pull.head}^{{tree}}"]
        environment = os.environ | {"GIT_COMMITTER_DATE": pull.closed_at}
        return subprocess.check_output(command, cwd=self.forge.bare(pull.repo), env=environment, text=True).strip()

    def _push(self, pull, stamp):
        pull.head = self.heads[pull.repo][2 * pull.number - 1 + len(pull.pushes)]
        pull.pushes.append((stamp, pull.head))
        self._set_ref(pull.repo, f"refs/pull/{pull.number}/head", pull.head)

    def _set_ref(self, name, ref, commit):
        path = self.forge.bare(name) / ref
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{commit}\n")

    def _repository(self, name, pulls):
        """The ids of its first commit, and of two heads for each pull request."""
        self.forge.invent(name)
        (bare := self.forge.bare(name)).mkdir(parents=True)
        git(bare, "init", "-q", "--bare", "-b", "main", "--template=")
        stream = ""
        for index in range(2 * pulls + 1):
            parent = f"from :{1 if index % 2 else index}\n" if index else ""
            stream += f"commit refs/{'unopened' if index else 'heads'}/main\nmark :{index + 1}\n"
            stream += f"committer alice <alice@example.invalid> 1700000000 +0000\ndata 4\nWork\n{parent}"
            for path, text in files(index).items():
                stream += f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
            stream += f"get-mark :{index + 1}\n"
        command = ["git", "fast-import", "--quiet", "--force"]
        return subprocess.check_output(command, cwd=bare, input=stream, text=True).split()

    def _script(self, request):
        if request.submit != "submit_review" or "specialist on a" in request.system:
            return None
        if not request.results and self._reading.random() < 0.7:
            return models.Call("read", path="shop/cart.py")
        self.drafts += 1
        return models.Submit(findings=[FINDING]) if self._reading.random() < 0.5 else None
