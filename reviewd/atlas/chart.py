"""One repository's components as they stand, with the traffic of the last days laid over them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations

from pydantic import ValidationError

from reviewd.artifacts import Artifacts
from reviewd.artifacts.index import index_of
from reviewd.atlas.overlaps import meets
from reviewd.atlas.traffic import RecentChange, traffic
from reviewd.changemap import CodeIndex, map_components
from reviewd.git.mirror import Mirror
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.records.change import Repo
from reviewd.records.changemap import ChangeMap, Dependency, Mark
from reviewd.signals import redact
from reviewd.storage import write_atomically


@dataclass(frozen=True)
class ActiveComponent:
    """A component that has seen traffic."""

    name: str
    passages: list[RecentChange]

    @property
    def merged(self) -> list[RecentChange]:
        return [each for each in self.passages if each.merged]

    @property
    def unread(self) -> bool:
        """It has changed, and the person has opened none of the changes that did it."""
        return bool(self.merged) and not any(each.read for each in self.merged)


@dataclass(frozen=True)
class NewDependency:
    dependency: Dependency
    passages: list[RecentChange]
    """The changes that bring it."""

    @property
    def merged(self) -> bool:
        return any(each.merged for each in self.passages)


@dataclass(frozen=True)
class ChangeOverlap:
    one: RecentChange
    other: RecentChange
    detail: str
    """Completes a sentence about `one`."""


@dataclass(frozen=True)
class Atlas:
    repo: Repo
    commit: str | None
    """Whose components these are. None if no code of the repository is stored any longer."""
    structure: ChangeMap
    passages: list[RecentChange]
    regions: list[ActiveComponent]
    new: list[NewDependency]
    meetings: list[ChangeOverlap]


def chart(home: Home, repo: Repo, since: datetime) -> Atlas:
    passages = traffic(home, repo.key, since)
    commit, structure = _structure(home, repo, passages)
    regions = defaultdict(list)
    for passage in passages:
        for name in passage.footprint.components:
            regions[name].append(passage)
    busiest = sorted(regions, key=lambda name: (-len(regions[name]), name))
    pairs = combinations((each for each in passages if not each.merged), 2)
    meetings = (ChangeOverlap(one, other, meets(one.footprint, other.footprint, "the other")) for one, other in pairs)
    return Atlas(
        repo=repo,
        commit=commit,
        structure=structure,
        passages=passages,
        regions=[ActiveComponent(name, regions[name]) for name in busiest],
        new=_new_dependencies(passages),
        meetings=[each for each in meetings if each.detail],
    )


def _new_dependencies(passages: Sequence[RecentChange]) -> list[NewDependency]:
    """Cycles first. One that a later merge took out again is no news."""
    found: dict[tuple[str, str], NewDependency] = {}
    for passage in reversed(passages):
        for each in passage.footprint.dependencies:
            ends = (each.source, each.target)
            if each.change is Mark.ADDED:
                found.setdefault(ends, NewDependency(each, [])).passages.append(passage)
            elif passage.merged and ends in found and all(other.merged for other in found[ends].passages):
                del found[ends]
    return sorted(found.values(), key=lambda each: (not each.dependency.new_cycle, not each.merged))


def _structure(home: Home, repo: Repo, passages: Sequence[RecentChange]) -> tuple[str | None, ChangeMap]:
    """At the newest commit of a target that any round started from. The atlas fetches nothing."""
    mirror, bases = Mirror.of(home.repos, repo.url), [each.base for each in passages] or _last_base(home, repo)
    commit = mirror.text("rev-list", "-1", "--ignore-missing", *bases[:200], "--") if bases else ""
    if not commit:
        return None, ChangeMap()
    cached = home.cache / "atlas-1" / f"{commit}.json"
    with suppress(FileNotFoundError, ValidationError):
        return commit, ChangeMap.model_validate_json(cached.read_bytes())
    structure = map_components(CodeIndex(Workspace(mirror, commit, commit, redact), home.cache))
    with suppress(OSError):
        write_atomically(cached, structure.model_dump_json())
    return commit, structure


def _last_base(home: Home, repo: Repo) -> list[str]:
    entries = (each for each in index_of(home).entries().values() if each.change.repo.key == repo.key)
    last = max(entries, key=lambda each: each.finished_at, default=None)
    return [Artifacts(home)[last.change.key].review(last.round).base] if last else []
