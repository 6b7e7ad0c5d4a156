"""Computes the parts of a round that need no model: its number, its map, its signals and its delta."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from reviewd import pages, signals
from reviewd.artifacts import ChangeStore
from reviewd.atlas.system import RepositorySystem
from reviewd.changemap import CodeIndex, with_headings, with_users_elsewhere
from reviewd.changemap.chapters import find_chapters, with_earlier_titles
from reviewd.config import Settings
from reviewd.contracts import ContractIndex, LeftBehindResult, find_contracts, find_left_behind, map_with_contracts
from reviewd.errors import Cause, Misuse
from reviewd.git.delta import AuthorDelta, author_delta
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import Contract
from reviewd.records.diff import Excerpt, Side, StoredCode
from reviewd.records.finding import Signal
from reviewd.records.review import Chapter, Delta, FileSummary, Review, ReviewStatus, SinceLastRead
from reviewd.rounds.carrying import Carrier


def covers(review: Review, change: Change) -> bool:
    """Returns whether a round covers the change as it is. Only the head and the target's name count, not its tip."""
    return (review.head, review.change.target) == (change.head, change.target)


@dataclass(frozen=True)
class Comparison:
    """What the author has changed since an earlier round."""

    review: Review
    before: Workspace
    delta: AuthorDelta
    map: ChangeMap
    contract_index: ContractIndex | None
    """None if the author has edited nothing."""

    @property
    def record(self) -> Delta:
        return Delta(
            round=self.review.round,
            head=self.review.head,
            files=self.delta.paths,
            conflicted=[conflict.path for conflict in self.delta.conflicts],
            now_included=self.delta.now_included,
            lines=self.delta.lines,
            whole=self.delta.whole,
        )


class RoundAnalysis:
    """One head of a change, with everything about it that code can compute."""

    def __init__(
        self,
        home: Home,
        settings: Settings,
        change_store: ChangeStore,
        change: Change,
        workspace: Workspace,
        related: dict[str, Workspace],
    ) -> None:
        if not workspace.files:
            raise Misuse(
                f"There is nothing to review: {change.label} does not differ from {change.target}.", cause=Cause.GIT
            )
        self.home = home
        self.change_store = change_store
        self.workspace = workspace
        self.related = related
        self.system = RepositorySystem.of_change(home, change.repo, workspace)
        self.index = CodeIndex(workspace, home.cache, self.system.components)
        self.contract_index = ContractIndex(self.index, home.cache)
        self._scanned = signals.scan(workspace, change, settings.checks)
        self.skipped = signals.skipped(workspace, settings.checks)
        self.change = change.but(
            title=signals.redact("", change.title), description=signals.redact("", change.description)
        )
        self.history = change_store.readable_reviews()

    @cached_property
    def number(self) -> int:
        """The round's number. It replaces a last round that no model reviewed, unless the person acted on its head."""
        numbers = self.change_store.rounds()
        if not numbers:
            return 1
        if numbers[-1] in self._damaged_rounds:
            return numbers[-1] + 1
        last = self.history[-1]
        was_acted_on = self.change_store.state(last.round).last_read == last.round
        is_kept = last.reviewed or (was_acted_on and not covers(last, self.change))
        return last.round + 1 if is_kept else last.round

    @cached_property
    def _damaged_rounds(self) -> list[int]:
        return sorted(set(self.change_store.rounds()) - {review.round for review in self.history})

    @property
    def map(self) -> ChangeMap:
        return self._left_behind.map

    @cached_property
    def signals(self) -> list[Signal]:
        return [
            *self._scanned,
            *signals.for_left_behind(self._left_behind.places),
            *signals.for_boundaries(self.map.system),
        ]

    @cached_property
    def _left_behind(self) -> LeftBehindResult:
        graph = map_with_contracts(self.contract_index, self.skipped)
        graph = self.system.added_to(graph, self.index)
        others = {name: CodeIndex(workspace, self.home.cache) for name, workspace in self.related.items()}
        graph = with_users_elsewhere(graph, self.index, others) if others else graph
        related = {name: ContractIndex(other, self.home.cache) for name, other in others.items()}
        return find_left_behind(self.contract_index, self.contracts, graph, related)

    @cached_property
    def contracts(self) -> list[Contract]:
        return find_contracts(self.contract_index)

    @cached_property
    def against_reviewed(self) -> Comparison | None:
        """The comparison with the last round that models reviewed."""
        previous = next((review for review in reversed(self.history) if review.reviewed), None)
        return self._compare(previous) if previous else None

    @cached_property
    def against_read(self) -> Comparison | None:
        """The comparison with the last round that the person read."""
        earlier_rounds = [review.round for review in self.history if review.round < self.number]
        last_read = self.change_store.state(earlier_rounds[-1]).last_read if earlier_rounds else None
        if self.against_reviewed and self.against_reviewed.review.round == last_read:
            return self.against_reviewed
        read = next((review for review in self.history if review.round == last_read), None)
        return self._compare(read) if read else None

    def carrier(self, comparison: Comparison) -> Carrier:
        """Returns what moves the compared round's findings to this head."""
        return Carrier(comparison.review, self.change_store.state(self.history[-1].round), self.workspace)

    def record(self, at: datetime) -> Review:
        """Returns the round's record as it is before any model has seen it."""
        since = self.against_read
        return Review(
            key=self.change.key,
            round=self.number,
            base=self.workspace.base,
            head=self.workspace.head,
            status=ReviewStatus.MAP_ONLY,
            notes=[*map(_damage_note, self._damaged_rounds), *(self.map.system.problems if self.map.system else [])],
            change=self.change,
            finished_at=at,
            files=self._summaries(self.workspace),
            map=self.map,
            chapters=self._chapters(),
            contracts=self.contracts,
            left_behind=self._left_behind.places,
            not_examined=self.contract_index.not_examined,
            signals=self.signals,
            delta=self.against_reviewed.record if self.against_reviewed else None,
            since=self._since_last_read(since) if since else None,
        )

    def stored_code(self, review: Review) -> StoredCode:
        since = self.against_read
        return StoredCode(
            files=with_headings(self.workspace.files, review.map),
            since=with_headings(since.delta.workspace.files, since.map) if since else [],
            conflicts=since.delta.conflicts if since else [],
            excerpts=self._excerpts(review),
        )

    def _summaries(self, workspace: Workspace) -> list[FileSummary]:
        generated = signals.new_generated_paths(workspace)
        return [
            FileSummary(
                path=file.path,
                old_path=file.old_path,
                status=file.status,
                added=file.added,
                removed=file.removed,
                fingerprint=file.fingerprint,
                skipped=self.skipped.get(file.path),
                has_generated_header=file.path in generated,
            )
            for file in workspace.files
        ]

    def _since_last_read(self, since: Comparison) -> SinceLastRead:
        index = since.contract_index
        return SinceLastRead(
            delta=since.record,
            map=since.map,
            files=self._summaries(since.delta.workspace),
            contracts=find_contracts(index) if index else [],
            not_examined=index.not_examined if index else [],
        )

    def _chapters(self) -> list[Chapter]:
        chapters = find_chapters(self.workspace.files, self.map, self.skipped)
        return with_earlier_titles(chapters, self.against_reviewed.review.chapters if self.against_reviewed else [])

    def _compare(self, earlier: Review) -> Comparison:
        before = Workspace(self.workspace.git, earlier.base, earlier.head, self.workspace.redact)
        delta = author_delta(before, self.workspace, retargeted=earlier.change.target != self.change.target)
        graph, index = self._map_delta(delta.workspace) if delta.workspace.files else (ChangeMap(), None)
        return Comparison(earlier, before, delta, graph, index)

    def _map_delta(self, delta: Workspace) -> tuple[ChangeMap, ContractIndex]:
        # The delta may touch files that neither end of the change has. Its system file is still the change's.
        system = RepositorySystem(self.home, self.change.repo, self.workspace.tree(Side.OLD), delta.paths)
        index = CodeIndex(delta, self.home.cache, system.components)
        contract_index = ContractIndex(index, self.home.cache)
        return system.added_to(map_with_contracts(contract_index), index), contract_index

    def _excerpts(self, review: Review) -> list[Excerpt]:
        """Returns the code of each box in the diagrams, and the code around each finding."""
        wanted = [(place.repo, place.path, place.side, *place.shown_lines) for place in pages.drawn_places(review)]
        findings = [*review.findings, *review.set_aside, *(earlier.finding for earlier in review.earlier)]
        for finding in findings:
            last_line = finding.end_line or finding.line
            wanted.append((None, finding.path, finding.side, max(finding.line - 2, 1), last_line + 2))
        self.workspace.load({path for repo, path, side, *_ in wanted if not repo and side is Side.NEW})
        excerpts = []
        for repo, path, side, start, end in dict.fromkeys(wanted):
            workspace = self.related.get(repo) if repo else self.workspace
            file_lines = workspace.lines(path, side) if workspace else None
            if lines := (file_lines or [])[start - 1 : end]:
                excerpts.append(Excerpt(path=path, side=side, start=start, lines=list(lines), repo=repo))
        return excerpts


def _damage_note(round: int) -> str:
    return f"The record of round {round} is damaged. Findings that only that round had are not carried over."
