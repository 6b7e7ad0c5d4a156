"""Builds the atlas from a branch's history, the summaries that exist so far, and what the person has read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from reviewd.atlas.drift import Drift, find_drift
from reviewd.atlas.history import BranchHistory, LandedCommit
from reviewd.atlas.pages_read import pages_of
from reviewd.atlas.report import Atlas, AtlasCommit, AtlasComponent, LandedContract
from reviewd.atlas.seen import read_seen
from reviewd.atlas.summaries import CommitSummary, Summaries
from reviewd.atlas.system import RepositorySystem
from reviewd.changemap.components import Components
from reviewd.git.tree import Tree
from reviewd.records.contract import ContractKind

FIRST_PERIOD = timedelta(days=7)
"""What is shown to a person who has not looked before."""

_KIND_ORDER = sorted(ContractKind, key=lambda kind: (kind is ContractKind.API, kind is ContractKind.PACKAGE))


@dataclass(frozen=True)
class Period:
    """The commits that an atlas covers, newest first."""

    commits: list[LandedCommit]
    since: datetime
    is_since_last_look: bool = False
    notice: str = ""


def find_period(history: BranchHistory, now: datetime, since: datetime | None = None) -> Period:
    """Returns what has landed since a time or, without one, since the person last looked."""
    if since or not history.state.tip:
        since = since or now - FIRST_PERIOD
        return Period(history.since(since), since)
    seen = read_seen(history.home, history.repo)
    look = seen.last_visit(now)
    if look is None:
        recent = history.since(now - FIRST_PERIOD)
        # A pull during the first visit may bring commits whose dates lie before the period.
        if seen.first and len(pulled := history.after(seen.first.tip) or []) > len(recent):
            return Period(pulled, seen.first.at, is_since_last_look=True)
        return Period(recent, now - FIRST_PERIOD)
    commits = history.after(look.tip)
    if commits is None:
        notice = "The commit that you last saw is gone from the history, so commits are chosen by their dates."
        return Period(history.since(look.at), look.at, is_since_last_look=True, notice=notice)
    return Period(commits, look.at, is_since_last_look=True)


def system_at_tip(
    history: BranchHistory, tree: Tree, commits: Sequence[LandedCommit] = (), *, store_places: bool = True
) -> RepositorySystem:
    """Returns the components at the tip, together with those that the commits have removed."""
    paths = dict.fromkeys([*tree.entries, *(path for commit in commits for path in commit.paths)])
    return RepositorySystem(history.home, history.repo, tree, paths, store_places=store_places)


def build_atlas(history: BranchHistory, period: Period) -> Atlas:
    """It fetches and parses nothing, so it is quick however much is still to be read."""
    state = history.state
    atlas = Atlas(
        repo=history.repo,
        tip=state.tip,
        fetched_at=state.fetched_at,
        since=period.since,
        since_last_look=period.is_since_last_look,
        notices=list(_history_notices(history, period)),
    )
    if not state.tip:
        return atlas
    tree = Tree(history.mirror, state.tip)
    system = system_at_tip(history, tree, period.commits)
    cached = Summaries(history)
    summaries = {commit.id: summary for commit in period.commits if (summary := cached.of(commit))}
    tip_imports = cached.tip_imports()
    run = _unbroken_run(period.commits, summaries)
    drift = find_drift(system, tip_imports.by_path, run, cached) if tip_imports else Drift()

    activity = _Activity(history, period, system.components)
    commits = [activity.describe(commit, summaries.get(commit.id), drift) for commit in period.commits]
    compared = sum(commit.summarised for commit in commits)
    is_complete = tip_imports is not None and compared == len(commits)
    progress = [] if is_complete else [_describe_progress(compared, len(commits))]
    return atlas.but(
        complete=is_complete,
        notices=[*atlas.notices, *system.map.problems, *progress],
        commits=commits,
        components=activity.components(commits, tree),
        boundaries=drift.trends,
        groups=system.map.groups,
    )


class _Activity:
    """Which commits changed each component, and which of them the person has not read."""

    def __init__(self, history: BranchHistory, period: Period, components: Components) -> None:
        self._components = components
        self._pages = pages_of(history, period.commits)
        self._commits: dict[str, list[str]] = defaultdict(list)
        self._unread: dict[str, list[str]] = defaultdict(list)
        self._caught_up: set[str] = set()
        marks = read_seen(history.home, history.repo).caught_up
        commits_after = {tip: history.count_after(tip) for tip in set(marks.values())}
        for position, commit in enumerate(period.commits):
            for key in self._keys_of(commit):
                self._commits[key].append(commit.id)
                newer = commits_after[marks[key]] if key in marks else None
                if newer is not None and position >= newer:
                    self._caught_up.add(key)
                elif not self._is_page_read(commit):
                    self._unread[key].append(commit.id)
        self._unread_ids = {commit_id for ids in self._unread.values() for commit_id in ids}

    def describe(self, commit: LandedCommit, summary: CommitSummary | None, drift: Drift) -> AtlasCommit:
        page = self._pages.get(commit.id)
        return AtlasCommit(
            id=commit.id,
            title=commit.title,
            author=commit.author,
            at=commit.at,
            components=sorted(map(self._components.name, self._keys_of(commit))),
            read=commit.id not in self._unread_ids if commit.paths else self._is_page_read(commit),
            page=page.folder if page else None,
            summarised=commit.id in drift.crossings,
            contracts=summary.contracts if summary else [],
            dependencies=drift.dependencies.get(commit.id, []),
            crossings=drift.crossings.get(commit.id, []),
            not_examined=[*summary.not_examined, *drift.not_examined.get(commit.id, [])] if summary else [],
        )

    def components(self, commits: Sequence[AtlasCommit], tree: Tree) -> list[AtlasComponent]:
        contracts = defaultdict(list)
        for commit in commits:
            for contract in commit.contracts:
                contracts[self._components.of(contract.path)].append(
                    LandedContract(commit=commit.id, contract=contract)
                )
        described = [
            AtlasComponent(
                name=self._components.name(key),
                path=self._components.path(key),
                commits=self._commits[key],
                unread=self._unread[key],
                caught_up=key in self._caught_up,
                removed=not any(path in tree.entries for path in paths),
                contracts=sorted(contracts[key], key=lambda landed: _KIND_ORDER.index(landed.contract.kind)),
            )
            for key, paths in self._components.files.items()
        ]
        return sorted(described, key=lambda part: (-len(part.unread), -len(part.commits), part.name))

    def _keys_of(self, commit: LandedCommit) -> set[str]:
        return set(map(self._components.of, commit.paths))

    def _is_page_read(self, commit: LandedCommit) -> bool:
        return commit.id in self._pages and self._pages[commit.id].is_read


def _unbroken_run(
    commits: Sequence[LandedCommit], summaries: Mapping[str, CommitSummary]
) -> list[tuple[LandedCommit, CommitSummary]]:
    """Returns the commits up to the first that has no summary. Imports cannot be followed across a gap."""
    run = []
    for commit in commits:
        if commit.id not in summaries:
            break
        run.append((commit, summaries[commit.id]))
    return run


def _history_notices(history: BranchHistory, period: Period) -> Iterator[str]:
    state = history.state
    if state.failure:
        known = f"What landed after {_date(state.fetched_at)} is missing here." if state.fetched_at else ""
        yield f"The default branch could not be fetched. {state.failure} {known}".strip()
    elif not state.tip:
        yield "The repository has no commit yet." if state.fetched_at else "The default branch is being fetched."
    if state.rewritten_at and state.rewritten_at >= period.since:
        yield (
            f"A force-push rewrote the default branch, as noticed on {_date(state.rewritten_at)}. "
            "The commits that it dropped are not listed."
        )
    if period.commits and history.is_cut_at(oldest := period.commits[-1]):
        yield (
            f"The clone is shallow: commit {oldest.id[:10]} and the history before it could not be read. "
            "Run `git fetch --unshallow` in it."
        )
    if period.notice:
        yield period.notice


def _describe_progress(summarised: int, total: int) -> str:
    if summarised == total:
        return "The imports are still being read, so boundaries are not counted yet."
    return (
        f"{total - summarised:,} of {total:,} commits are still to be read for contracts, dependencies and boundaries. "
        "The counts of commits are complete."
    )


def _date(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
