"""Gives each dependency the version that central files, lock files and variables hold for it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from posixpath import dirname
from typing import NamedTuple, TypeVar

from reviewd.changemap.paths import nearness
from reviewd.contracts.packages.manifests import ManifestFact, PackageEntry, PackageRole, VersionVariable

Fact = TypeVar("Fact", PackageEntry, VersionVariable)

_VARIABLE = re.compile(r"\$\{([^}]+)\}")
_MAX_SUBSTITUTIONS = 10
_FIRST_YEAR = 1990
_LEADING_NUMBER = re.compile(r"(?:npm:.+@)?[\s^~=>v\[(]*(\d+)(?:[.,\s+-]|$)")


class ResolvedPackage(NamedTuple):
    entry: PackageEntry
    version: str
    version_source: ManifestFact
    """The line to edit to get another version."""
    features: frozenset[str]
    """Its own, and those of its central entry."""


def resolve_versions(facts: Sequence[ManifestFact]) -> list[ResolvedPackage]:
    """Returns the direct dependencies, and the central entries from which none of them takes its version."""
    variables: dict[str, list[VersionVariable]] = defaultdict(list)
    entries: dict[tuple[PackageRole, str], list[PackageEntry]] = defaultdict(list)
    for fact in facts:
        if isinstance(fact, VersionVariable):
            variables[fact.name].append(fact)
        else:
            entries[fact.role, fact.name.lower()].append(fact)

    resolved = []
    used = set()
    for entry in (fact for fact in facts if isinstance(fact, PackageEntry) and fact.role is PackageRole.DIRECT):
        name = entry.name.lower()
        locked = [each for each in entries[PackageRole.LOCKED, name] if dirname(each.path) == dirname(entry.path)]
        central = [each for each in entries[PackageRole.CENTRAL, name] if each.catalog == entry.catalog]
        holder = _nearest(locked or ([] if entry.version else central), entry.path) or entry
        used.add(holder)
        # An entry that refers to a central list which lacks it is one of the repository's own packages.
        if holder is not entry or not entry.catalog:
            resolved.append(_substituted(entry, holder, variables))
    unused = [each for (role, _), listed in entries.items() if role is PackageRole.CENTRAL for each in listed]
    return resolved + [_substituted(entry, entry, variables) for entry in unused if entry not in used]


def is_new_major_version(before: str, after: str) -> bool:
    """Whether the first number of the version, or of a range's lower bound, goes up. A year is no major version."""
    old, new = _LEADING_NUMBER.match(before), _LEADING_NUMBER.match(after)
    return old is not None and new is not None and int(old[1]) < int(new[1]) < _FIRST_YEAR


def _substituted(
    entry: PackageEntry, holder: PackageEntry, variables: dict[str, list[VersionVariable]]
) -> ResolvedPackage:
    version = holder.version
    source: ManifestFact = holder
    for _ in range(_MAX_SUBSTITUTIONS):
        reference = _VARIABLE.search(version)
        variable = _nearest(variables.get(reference[1], ()), entry.path) if reference else None
        if not reference or not variable:
            break
        version, source = version.replace(reference[0], variable.value, 1), variable
    return ResolvedPackage(entry, version, source, frozenset((*entry.features, *holder.features)))


def _nearest(facts: Iterable[Fact], path: str) -> Fact | None:
    """Returns the fact from the same file, or else from the closest folder above it, or else from the closest other."""

    def closeness(fact: Fact) -> tuple[bool, bool, int]:
        is_above = path.startswith(f"{dirname(fact.path)}/".lstrip("/"))
        return fact.path == path, is_above, nearness(fact.path, path)

    return max(facts, key=closeness, default=None)
