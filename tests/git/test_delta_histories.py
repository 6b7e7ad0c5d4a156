"""Random histories on real git. Every line is unique and says who wrote it, so each can be traced."""

import itertools
import random

import pytest

from reviewd.git.delta import author_delta
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace

pytestmark = pytest.mark.long


class History:
    def __init__(self, repo, seed):
        self.repo = repo
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        repo.commit({f"d{n % 2}/f{n}": self.lines("start", 20) for n in range(5)})
        self.upstream = self.text()
        repo.branch("topic")
        self.work("author", 4)

    def lines(self, who, count):
        return "".join(f"{who} {next(self.numbers)} {self.random.random()}\n" for _ in range(count))

    def files(self):
        return {str(path.relative_to(self.repo.path)): path.read_text() for path in sorted(self.repo.path.glob("d*/*"))}

    def text(self):
        return {line for text in self.files().values() for line in text.splitlines()}

    def edit(self, who):
        path, text = self.random.choice(list(self.files().items()))
        fresh = f"d{self.random.randrange(3)}/f{next(self.numbers)}"
        rows = text.splitlines(keepends=True)
        at = self.random.randrange(len(rows))
        rewritten = "".join([*rows[:at], self.lines(who, 1), *rows[at + self.random.randrange(3) :]])
        indented = "".join([*rows[:at], f"{' ' if who == 'author' else '>'}{rows[at]}", *rows[at + 1 :]])
        choices = [{path: rewritten}] * 5 + [{path: indented}, {fresh: self.lines(who, 10)}, {path: None, fresh: text}]
        choices += [{path: None}] * (len(self.files()) > 3)
        self.repo.write({name: text and text.encode() for name, text in self.random.choice(choices).items()})

    def work(self, who, edits):
        for _ in range(edits):
            self.edit(who)
        self.repo.commit({})

    def take_in_the_target(self):
        """Merge it, with conflicts settled for either side, and perhaps rewrite the result as a rebase would."""
        self.repo.checkout("main")
        self.work("upstream", self.random.randint(1, 4))
        self.upstream = self.text()
        self.repo.checkout("topic")
        self.repo.git("merge", "--no-commit", "-X", self.random.choice(["ours", "theirs"]), "main", check=False)
        conflicted = self.repo.git("diff", "--name-only", "--diff-filter=U").split()
        self.repo.write({path: None for path in conflicted if (self.repo.path / path).exists()})
        self.repo.commit({f"d0/f{next(self.numbers)}": self.lines("settled", 5)} if conflicted else {})
        if self.random.random() < 0.5:
            self.repo.git("reset", "--soft", "main")
            self.repo.commit({})

    def round(self):
        mirror = Mirror(self.repo.path)
        return Workspace(mirror, mirror.base_of("main", "topic"), mirror.commit("topic"), lambda path, text: text)


def marked(mark, files):
    return {line.text for file in files if file for line in file.lines() if line.mark == mark}


@pytest.mark.parametrize("seed", range(12))
def test_the_delta_is_all_of_the_authors_work_and_none_of_upstreams(repo, seed):
    history = History(repo, seed)
    for _ in range(2):
        old = history.round()
        if history.random.random() < 0.8:
            history.take_in_the_target()
        merged = history.text()
        history.work("author", history.random.randrange(3))
        written, erased = history.text() - merged, merged - history.text()
        new = history.round()
        delta = author_delta(old, new, retargeted=False)
        plus, minus = (marked(mark, delta.workspace.files) for mark in "+-")
        before, after = ([getattr(conflict, side) for conflict in delta.conflicts] for side in ("before", "after"))

        # Outside conflicts, only what the author did. Lines that settled a conflict are the author's too.
        assert {line for line in plus if not line.startswith("settled")} <= written
        assert minus <= erased
        # Every line written, erased or lost is in the delta, or in one of a conflict's patches.
        assert written <= plus | marked("+", after) | marked("-", before)
        assert erased & history.upstream <= minus | marked("-", after)
        assert marked("+", old.files) - history.text() <= minus | marked("+", before)
        assert delta.empty == (not delta.paths)
