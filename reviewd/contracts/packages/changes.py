"""Finds the packages that a change adds, removes, or moves to another version."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.packages.ecosystems import bundler, cargo, go, gradle, maven, npm, nuget, python
from reviewd.contracts.packages.versions import ResolvedPackage, is_new_major_version, resolve_versions
from reviewd.records.contract import Contract, ContractChange, ContractKind, ContractNote
from reviewd.records.diff import Side

ECOSYSTEMS: tuple[tuple[FileReader[Any], ...], ...] = (
    (python.MANIFESTS,),
    (npm.MANIFESTS,),
    (go.MANIFESTS,),
    (cargo.MANIFESTS,),
    (maven.MANIFESTS, gradle.MANIFESTS),
    (bundler.MANIFESTS,),
    (nuget.MANIFESTS,),
)
"""The readers for each registry. A package that moves between the manifests of one registry has not changed."""

_GO_MAJOR_SUFFIX = re.compile(r"(?<=\w)(?:/v\d+|(?<=[a-z])\.v\d+)$")

_ByManifest = dict[str, dict[str, ResolvedPackage]]
"""The declarations of one package, by manifest and then by version."""


def find_package_changes(index: ContractIndex) -> Iterator[Contract]:
    for readers in ECOSYSTEMS:
        if index.is_touched(*readers):
            before, after = _packages(index, readers, Side.OLD), _packages(index, readers, Side.NEW)
            for key in after | before:
                pairs = _differences(before.get(key, {}), after.get(key, {}))
                contracts = [_contract(index, old, new) for old, new in pairs]
                # One update in twenty manifests is one fact.
                yield from {(each.change, each.before, each.after): each for each in reversed(contracts)}.values()


def _packages(index: ContractIndex, readers: tuple[FileReader[Any], ...], side: Side) -> dict[str, _ByManifest]:
    packages: dict[str, _ByManifest] = defaultdict(lambda: defaultdict(dict))
    for package in resolve_versions(index.commit(side).facts(*readers)):
        entry = package.entry
        # In Go, each major version has a module path of its own.
        name = _GO_MAJOR_SUFFIX.sub("", entry.name) if entry.path.endswith("go.mod") else entry.name
        packages[name.lower()][entry.path][package.version] = package
    return packages


def _differences(
    before: _ByManifest, after: _ByManifest
) -> Iterator[tuple[ResolvedPackage | None, ResolvedPackage | None]]:
    """Yields pairs of an old and a new declaration, first within each manifest and then across manifests."""
    dropped: list[ResolvedPackage] = []
    added: list[ResolvedPackage] = []
    for path in after | before:
        old, new = before.get(path, {}), after.get(path, {})
        old_only = [package for version, package in old.items() if version not in new]
        new_only = [package for version, package in new.items() if version not in old]
        yield from zip(old_only, new_only, strict=False)
        dropped += [] if new else old_only
        added += [] if old else new_only
    if dropped and added:
        old_versions = {package.version for package in dropped}
        yield from ((dropped[0], package) for package in added if package.version not in old_versions)
    else:
        yield from ((package, None) for package in dropped)
        yield from ((None, package) for package in added)


def _contract(index: ContractIndex, old: ResolvedPackage | None, new: ResolvedPackage | None) -> Contract:
    contract = contract_of(_declaration(old), _declaration(new))
    if not old or not new:
        return contract
    is_major = is_new_major_version(old.version, new.version)
    place = new.version_source if index.workspace.file(new.version_source.path) else new.entry
    return contract.but(
        change=ContractChange.CHANGED,
        note=ContractNote.NEW_MAJOR_VERSION if is_major else None,
        path=place.path,
        line=place.line,
    )


def _declaration(package: ResolvedPackage | None) -> Declaration | None:
    if package is None:
        return None
    entry = package.entry
    return Declaration(ContractKind.PACKAGE, entry.name, entry.path, entry.line, package.version or None)
