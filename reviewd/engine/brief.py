"""Everything that the models are told about a change, or may look up."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from reviewd.changemap import CodeIndex
from reviewd.engine.prompt_diff import PromptDiff, one_line
from reviewd.git.delta import AuthorDelta
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.records.change import Change, Thread
from reviewd.records.changemap import ChangeMap, Mark, Node
from reviewd.records.diff import Conflict, FileDiff
from reviewd.records.finding import EarlierFinding, SetAside, Signal
from reviewd.records.guidance import Guidance, Waiver
from reviewd.records.review import Overlap, Review
from reviewd.records.state import ReviewState
from reviewd.records.usage import Conversation


@dataclass(frozen=True)
class PreviousRound:
    """What a re-review starts from. Every line number in it has been moved to the new head."""

    previous: Review
    tree: Tree
    """The previous round's head."""
    delta: AuthorDelta | None
    """None where the whole change is reviewed again."""
    conflicts: Sequence[Conflict]
    map: ChangeMap
    """Of the delta, if there is one."""
    earlier: Sequence[EarlierFinding]
    """With the verdicts that they had after the previous round."""
    dropped: Sequence[SetAside]
    state: ReviewState
    """What the person has decided so far."""
    conversation: Conversation | None

    @cached_property
    def shown_to(self) -> dict[str, list[str]]:
        """The files that earlier rounds have reviewed, and who saw each."""
        return {file.path: file.shown_to for file in self.previous.files if not file.skipped}


@dataclass(frozen=True)
class Brief:
    change: Change
    workspace: Workspace
    index: CodeIndex
    map: ChangeMap
    guidance: Guidance
    today: date
    skipped: Mapping[str, str] = field(default_factory=dict)
    signals: Sequence[Signal] = ()
    waivers: Sequence[Waiver] = ()
    threads: Sequence[Thread] = ()
    overlaps: Sequence[Overlap] = ()
    related: Mapping[str, Workspace] = field(default_factory=dict)
    revisit: PreviousRound | None = None
    first_id: int = 1
    readers: int = 1
    """How many passes may share out what is too much for one. More than one only for a whole repository."""

    @property
    def delta(self) -> AuthorDelta | None:
        return self.revisit.delta if self.revisit else None

    def path_named(self, name: str) -> str:
        """The path that a model means: it has seen odd names escaped, and is fond of a leading `./`."""
        return self._escaped_paths.get(name) or name.removeprefix("./")

    @cached_property
    def _escaped_paths(self) -> dict[str, str]:
        return {one_line(file.path): file.path for file in self.workspace.files}

    @cached_property
    def portions(self) -> dict[str, PromptDiff]:
        """What this round has to read, by path, riskiest first."""
        portions = {file.path: self.whole(file) for file in self.workspace.files if not self._reviewed(file.path)}
        for file in self.delta.workspace.files if self.delta else ():
            portions.setdefault(file.path, PromptDiff.since(file, self._symbols[file.path]))
        if self.revisit:
            portions |= {conflict.path: PromptDiff.conflicted(conflict) for conflict in self.revisit.conflicts}
        risk = self._risk()
        order = sorted(portions.keys() - self.skipped.keys(), key=lambda path: (-risk.get(path, 0), path))
        return {path: portions[path] for path in order}

    def whole(self, file: FileDiff) -> PromptDiff:
        return PromptDiff.whole(file, self._symbols[file.path])

    @cached_property
    def _symbols(self) -> dict[str, list[Node]]:
        """Those at the head, by path."""
        symbols = defaultdict(list)
        for node in self.map.nodes:
            if node.change is not Mark.REMOVED and not node.repo:
                symbols[node.path].append(node)
        return symbols

    def _reviewed(self, path: str) -> bool:
        """An earlier round has covered the file, so that only the author's edits since are left to read."""
        if not (self.revisit and self.delta):
            return False
        return path in self.revisit.shown_to and path not in self.delta.now_included

    def _risk(self) -> dict[str, int]:
        """Flagged files come first, then code by how much depends on it, then other files, and tests last."""
        paths = {node.id: node.path for node in self.map.nodes if not node.test}
        risk = {node.path: -1 for node in self.map.nodes if node.test}
        risk |= {node.path: 1 for node in self.map.nodes if not node.test and node.id != node.path}
        for edge in self.map.edges:
            if edge.source in paths and edge.target in paths:
                risk[paths[edge.target]] = risk.get(paths[edge.target], 1) + 1
        return risk | {signal.path: len(self.map.edges) + 2 for signal in self.signals if signal.path}
