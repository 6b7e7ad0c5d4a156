"""Decides which requirements are direct, in the same way for both commits."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from reviewd.contracts.packages.manifests import ManifestFact, PackageEntry, PackageRole
from reviewd.contracts.packages.projects import project_of

_EXACT_VERSION = re.compile(r"\d[^,*]*|.*://.*")


def direct_facts(before: Sequence[ManifestFact], after: Sequence[ManifestFact]) -> list[list[ManifestFact]]:
    """Returns each commit's facts without indirect requirements. One that is direct at either commit stays in both."""
    entries = [fact for fact in (*before, *after) if isinstance(fact, PackageEntry)]
    direct = {(entry.path, entry.name) for entry in entries if entry.role is not PackageRole.INDIRECT}
    direct -= _exported_pins(entries)
    return [
        [_as_direct(fact) for fact in facts if not isinstance(fact, PackageEntry) or (fact.path, fact.name) in direct]
        for facts in (before, after)
    ]


def _as_direct(fact: ManifestFact) -> ManifestFact:
    is_indirect = isinstance(fact, PackageEntry) and fact.role is PackageRole.INDIRECT
    return replace(fact, role=PackageRole.DIRECT) if isinstance(fact, PackageEntry) and is_indirect else fact


def _exported_pins(entries: Sequence[PackageEntry]) -> set[tuple[str, str]]:
    """Returns the path and name of each package that only an exported requirements file has.

    Such a file pins all its packages, among them half or more of those of the Pipfile or pyproject.toml beside it.
    """
    declared: dict[str, set[str]] = defaultdict(set)
    by_file: dict[str, list[PackageEntry]] = defaultdict(list)
    for entry in entries:
        if entry.path.endswith(("Pipfile", "pyproject.toml")):
            declared[project_of(entry.path)].add(entry.name)
        elif entry.path.endswith(".txt"):
            by_file[entry.path].append(entry)
    pins = set()
    for path, listed in by_file.items():
        names, own = {entry.name for entry in listed}, declared[project_of(path)]
        if own and 2 * len(names & own) >= len(own) and all(_EXACT_VERSION.fullmatch(one.version) for one in listed):
            pins |= {(path, name) for name in names - own}
    return pins
