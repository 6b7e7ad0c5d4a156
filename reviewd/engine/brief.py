"""Everything that the models are told about a change, or may look up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from reviewd.agents.prompting import one_line
from reviewd.changemap import CodeIndex
from reviewd.engine.prompt_diff import PromptDiff
from reviewd.git.delta import AuthorDelta
from reviewd.git.tree import Tree
from reviewd.git.workspace import Workspace
from reviewd.records.background import Background
from reviewd.records.change import Change, Thread
from reviewd.records.changemap import ChangeMap, Mark, Node
from reviewd.records.contract import Contract, LeftBehind, NotExamined
from reviewd.records.diff import Conflict, FileDiff
from reviewd.records.finding import EarlierFinding, SetAside, Signal
from reviewd.records.guidance import Guidance, Waiver
from reviewd.records.review import Chapter, Overlap, Review
from reviewd.records.runs import Runs
from reviewd.records.state import ReviewState
from reviewd.records.usage import Conversation

if TYPE_CHECKING:
    from reviewd.sandbox.session import SandboxSession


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
        """The files that earlier rounds have reviewed, and the passes that saw each."""
        return {file.path: file.shown_to for file in self.previous.files if not file.skipped}


@dataclass(frozen=True)
class Brief:
    """The change of one round, with its map, its guidance and what has been said about it."""

    change: Change
    workspace: Workspace
    index: CodeIndex
    map: ChangeMap
    guidance: Guidance
    today: date
    skipped: Mapping[str, str] = field(default_factory=dict)
    signals: Sequence[Signal] = ()
    chapters: Sequence[Chapter] = ()
    contracts: Sequence[Contract] = ()
    left_behind: Sequence[LeftBehind] = ()
    not_examined: Sequence[NotExamined] = ()
    waivers: Sequence[Waiver] = ()
    threads: Sequence[Thread] = ()
    background: Background = field(default_factory=Background)
    overlaps: Sequence[Overlap] = ()
    related: Mapping[str, Workspace] = field(default_factory=dict)
    runs: Runs | None = None
    sandbox: "SandboxSession | None" = None
    """Set if the models may run scripts and submit proofs."""
    revisit: PreviousRound | None = None
    first_id: int = 1
    readers: int = 1
    """How many passes may share out what is too much for one. More than one only for a whole repository."""

    @property
    def delta(self) -> AuthorDelta | None:
        return self.revisit.delta if self.revisit else None

    @property
    def earlier(self) -> Sequence[EarlierFinding]:
        return self.revisit.earlier if self.revisit else ()

    def path_named(self, name: str) -> str:
        """Returns the path that a model means. It has seen unusual names escaped, and often adds a leading `./`."""
        return self._escaped_paths.get(name) or name.removeprefix("./")

    @cached_property
    def diffs(self) -> dict[str, PromptDiff]:
        """What this round has to read, by path, riskiest first."""
        unreviewed = [file for file in self.workspace.files if not self._was_reviewed(file.path)]
        diffs = {file.path: self.whole_diff(file) for file in unreviewed}
        for file in self.delta.workspace.files if self.delta else ():
            diffs.setdefault(file.path, PromptDiff.since(file, self._symbols[file.path]))
        if self.revisit:
            diffs |= {conflict.path: PromptDiff.conflicted(conflict) for conflict in self.revisit.conflicts}
        risk = self._risk_by_path()
        order = sorted(diffs.keys() - self.skipped.keys(), key=lambda path: (-risk.get(path, 0), path))
        return {path: diffs[path] for path in order}

    def whole_diff(self, file: FileDiff) -> PromptDiff:
        """Returns a file's diff against the base, also in a re-review."""
        return PromptDiff.whole(file, self._symbols[file.path])

    def with_whole_functions(self, diffs: Iterable[PromptDiff], room: int) -> list[PromptDiff]:
        """Widens each diff to the functions around its small hunks, for as long as that adds at most `room` in all."""
        result = []
        for diff in diffs:
            if diff.symbols and room > 0:
                widened = diff.widened(self.workspace.lines(diff.path) or [])
                if widened.size - diff.size <= room:
                    room -= widened.size - diff.size
                    diff = widened
            result.append(diff)
        return result

    @cached_property
    def _escaped_paths(self) -> dict[str, str]:
        return {one_line(file.path): file.path for file in self.workspace.files}

    @cached_property
    def _symbols(self) -> dict[str, list[Node]]:
        """The map's symbols at the head, by path."""
        symbols = defaultdict(list)
        for node in self.map.nodes:
            if node.change is not Mark.REMOVED and not node.repo:
                symbols[node.path].append(node)
        return symbols

    def _was_reviewed(self, path: str) -> bool:
        """Returns whether an earlier round covered the file, so that only the author's edits since are left to read."""
        if not (self.revisit and self.delta):
            return False
        return path in self.revisit.shown_to and path not in self.delta.now_included

    def _risk_by_path(self) -> dict[str, int]:
        """Flagged files score highest, then code by how much depends on it, then other files, and tests lowest."""
        paths = {node.id: node.path for node in self.map.nodes if not node.test}
        risk = {node.path: -1 for node in self.map.nodes if node.test}
        risk |= {node.path: 1 for node in self.map.nodes if not node.test and node.id != node.path}
        for edge in self.map.edges:
            if edge.source in paths and edge.target in paths:
                path = paths[edge.target]
                risk[path] = risk.get(path, 1) + 1
        above_all_code = len(self.map.edges) + 2
        return risk | {signal.path: above_all_code for signal in self.signals if signal.path}
