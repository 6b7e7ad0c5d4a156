"""The shipped set: small changes that were written for it, most with one planted bug. Its labels are model-labelled.

Each TOML file here is a case: the files before the change, the edits of each push, and where each bug shows.
"""

import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from reviewd.evaluation.cases import EvalCase, ExpectedFinding, LabelLocation
from reviewd.forges.clone import Clone
from reviewd.git.command import Git
from reviewd.git.mirror import Mirror
from reviewd.records.diff import Side
from reviewd.rounds import targets


class _Edit(BaseModel):
    path: str
    old: str = ""
    new: str


class _BugLocation(BaseModel):
    path: str
    quote: str
    side: Side = Side.NEW


class _Bug(BaseModel):
    text: str
    at: list[_BugLocation]


class _Push(BaseModel):
    edits: list[_Edit]


class _Planted(BaseModel):
    title: str
    description: str = ""
    before: dict[str, str]
    pushes: list[_Push]
    bugs: list[_Bug] = []

    def trees(self) -> list[dict[str, str]]:
        """Returns the files at the base, and after each push."""
        trees = [self.before]
        for push in self.pushes:
            tree = dict(trees[-1])
            for edit in push.edits:
                text = tree.get(edit.path, "")
                assert text.count(edit.old) == 1, edit
                tree[edit.path] = text.replace(edit.old, edit.new)
            trees.append(tree)
        return trees


def cases() -> list[EvalCase]:
    sources = [source for source in files(__package__).iterdir() if source.name.endswith(".toml")]
    loaded = []
    for source in sorted(sources, key=lambda source: source.name):
        planted = _Planted(**tomllib.loads(source.read_text("utf-8")))
        loaded.append(_case(source.name.removesuffix(".toml"), planted))
    return loaded


def _case(name: str, planted: _Planted) -> EvalCase:
    trees = planted.trees()
    labels = [
        ExpectedFinding(places=[_place(location, trees) for location in bug.at], text=bug.text) for bug in planted.bugs
    ]
    return EvalCase(name, labels, partial(_build, planted))


def _place(location: _BugLocation, trees: list[dict[str, str]]) -> LabelLocation:
    text = trees[0 if location.side is Side.OLD else -1][location.path]
    assert text.count(location.quote) == 1, location
    start = text[: text.index(location.quote)].count("\n") + 1
    return LabelLocation(path=location.path, side=location.side, start=start, end=start + location.quote.count("\n"))


def _build(planted: _Planted, folder: Path) -> list[targets.AdHocChange]:
    """Builds a case's repository, with the same commit ids every time.

    Nothing that a model sees has the case's name, which would give the bug away.
    """
    folder.mkdir(parents=True, exist_ok=True)
    Git(folder).run("init", "--quiet", "--bare", "--template=")
    repository = Mirror(folder)
    commits: list[str] = []
    for number, tree in enumerate(planted.trees()):
        with repository.scratch_index() as index:
            for path, text in tree.items():
                blob = repository.run("hash-object", "-w", "--stdin", stdin=text.encode()).decode().strip()
                repository.run("update-index", "--add", "--cacheinfo", f"100644,{blob},{path}", env=index)
            written = repository.text("write-tree", env=index)
        commits.append(repository.commit_tree(written, *commits[-1:], message=planted.title if number else "Start"))
    repository.pin("planted", commits[-1])
    clone = Clone.at(folder)
    repo = clone.repo.but(name="project")
    pushes = []
    for head in commits[1:]:
        pushed = targets.between(clone, commits[0], head)
        change = pushed.change.but(title=planted.title, description=planted.description, repo=repo)
        pushes.append(targets.AdHocChange(change, pushed.where))
    return pushes
