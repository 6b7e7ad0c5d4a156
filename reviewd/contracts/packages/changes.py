"""Finds the packages that a change adds, removes, or gives another version or other features."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from reviewd.changemap.paths import is_test
from reviewd.contracts.compare import Declaration, contract_of
from reviewd.contracts.doubts import Doubt, edited_lines
from reviewd.contracts.files import FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.packages.ecosystems import bundler, cargo, go, gradle, maven, npm, nuget, python
from reviewd.contracts.packages.indirect import direct_facts
from reviewd.contracts.packages.locks import find_locked_changes
from reviewd.contracts.packages.manifests import ManifestFact, PackageEntry
from reviewd.contracts.packages.projects import failed_counterpart, project_of, unread_counterpart
from reviewd.contracts.packages.versions import ResolvedPackage, is_new_major_version, resolve_versions
from reviewd.records.contract import Contract, ContractChange, ContractKind, ContractNote
from reviewd.records.diff import Side

ECOSYSTEMS: tuple[tuple[FileReader[Any], ...], ...] = (
    (python.MANIFESTS,),
    (python.SCRIPTS,),
    (npm.MANIFESTS,),
    (go.MANIFESTS,),
    (cargo.MANIFESTS,),
    (maven.MANIFESTS, gradle.MANIFESTS),
    (bundler.MANIFESTS,),
    (nuget.MANIFESTS,),
)
"""The readers for each registry. A package that moves between the manifests of one registry has not changed."""

_PROGRAM = re.compile(r"(?:setup\.py|Gemfile|\.gemspec|\.gradle|\.kts)$")
_GO_MAJOR_SUFFIX = re.compile(r"(?<=\w)(?:/v\d+|(?<=[a-z])\.v\d+)$")

_ByManifest = dict[str, dict[str, ResolvedPackage]]
"""The declarations of one package, by manifest and then by version."""


def find_package_changes(index: ContractIndex) -> Iterator[Contract | Doubt]:
    yield from find_locked_changes(index)
    yield from _go_replacements(index)
    for readers in ECOSYSTEMS:
        if index.is_touched(*readers):
            # Without these, the list of the other manifests' packages would look complete.
            for path in _test_manifest_paths(index, readers):
                yield Doubt(path, "the manifests of tests are not read")
            before, after = map(_packages, direct_facts(index.base.facts(*readers), index.head.facts(*readers)))
            for key in after | before:
                contracts = []
                for old, new in _differences(before.get(key, {}), after.get(key, {})):
                    if _follows_its_manifest(index, old, new) and key in before and key in after:
                        continue
                    if doubt := _doubt(index, readers, old, new):
                        yield doubt
                    else:
                        contracts.append(_contract(index, old, new))
                yield from _once_per_edit(contracts)


def _test_manifest_paths(index: ContractIndex, readers: tuple[FileReader[Any], ...]) -> list[str]:
    patterns = [reader.paths for reader in readers if reader is not python.SCRIPTS]
    return [path for path in filter(is_test, index.changed_paths) if any(re.search(one, path) for one in patterns)]


def _go_replacements(index: ContractIndex) -> Iterator[Doubt]:
    paths = go.MANIFESTS.select(index.changed_paths)
    lines = (line for side in Side for line in edited_lines(index, side, paths))
    yield from (Doubt(line.path, "its `replace` directives are not read") for line in lines if "=>" in line.text)


def _once_per_edit(contracts: Sequence[Contract]) -> Iterator[Contract]:
    """One update in twenty manifests is one fact."""
    by_edit = defaultdict(list)
    for contract in contracts:
        by_edit[_edit_of(contract)].append(contract)
    for first, *others in by_edit.values():
        yield first.but(other_paths=sorted({other.path for other in others} - {first.path}))


def _edit_of(contract: Contract) -> Hashable:
    return contract.change, contract.before, contract.after, tuple(contract.parts_removed), tuple(contract.parts_added)


def _packages(facts: Sequence[ManifestFact]) -> dict[str, _ByManifest]:
    packages: dict[str, _ByManifest] = defaultdict(lambda: defaultdict(dict))
    for package in resolve_versions(facts):
        entry = package.entry
        # In Go, each major version has a module path of its own.
        name = _GO_MAJOR_SUFFIX.sub("", entry.name) if entry.path.endswith("go.mod") else entry.name
        versions = packages[name.lower()][entry.path]
        # One manifest may list a package in several sections.
        features = package.features | versions.get(package.version, package).features
        versions[package.version] = package._replace(features=features)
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
        kept = ((package, new[version]) for version, package in old.items() if version in new)
        yield from (pair for pair in kept if pair[0].features != pair[1].features)
        if old and new:
            yield from ((package, None) for package in _other_modules(old_only[len(new_only) :], new))
            yield from ((None, package) for package in _other_modules(new_only[len(old_only) :], old))
        dropped += [] if new else old_only
        added += [] if old else new_only
    if dropped and added:
        old_versions = {package.version for package in dropped}
        yield from ((dropped[0], package) for package in added if package.version not in old_versions)
    else:
        yield from ((package, None) for package in _once_per_project(dropped, after))
        yield from ((None, package) for package in _once_per_project(added, before))


def _other_modules(packages: Sequence[ResolvedPackage], others: dict[str, ResolvedPackage]) -> list[ResolvedPackage]:
    """A Go module may require two major versions of a package, each under its own name."""
    names = {other.entry.name.lower() for other in others.values()}
    return [package for package in packages if package.entry.name.lower() not in names]


def _once_per_project(packages: Sequence[ResolvedPackage], others: _ByManifest) -> list[ResolvedPackage]:
    """A package comes with the first of a project's manifests, and goes with the last. A new URL is always listed."""
    other_projects = set(map(project_of, others))
    other_versions = {version for versions in others.values() for version in versions}
    found: dict[str, ResolvedPackage] = {}
    for package in sorted(packages, key=lambda each: not each.version):
        project = project_of(package.entry.path)
        if project not in other_projects or ("://" in package.version and package.version not in other_versions):
            found.setdefault(project, package)
    return list(found.values())


def _follows_its_manifest(index: ContractIndex, old: ResolvedPackage | None, new: ResolvedPackage | None) -> bool:
    """Whether a package comes with a new manifest, or goes with a deleted one."""
    if old and not new:
        return old.entry.path not in index.head.snapshot.paths
    return new is not None and not old and new.entry.path not in index.base.snapshot.paths


def _doubt(
    index: ContractIndex, readers: tuple[FileReader[Any], ...], old: ResolvedPackage | None, new: ResolvedPackage | None
) -> Doubt | None:
    """The other commit may have the package in a manifest that is not read, or in one that is a program."""
    package = new or old
    assert package
    name = package.entry.name
    if old and new:
        is_computed = "${" in old.version or "${" in new.version
        return Doubt(package.entry.path, f"the version of `{name}` is computed") if is_computed else None

    other_side = Side.OLD if new else Side.NEW
    if unread := unread_counterpart(index, package.entry.path, other_side):
        return Doubt(unread, "this kind of manifest is not read, so its packages cannot be compared")
    if failed := failed_counterpart(index.commit(other_side), readers, package.entry):
        return Doubt(failed, f"it names `{name}`, and cannot be read")

    programs = {path for reader in readers for path in reader.select(index.changed_paths) if _PROGRAM.search(path)}
    facts = [
        fact
        for reader in readers
        for found in index.commit(other_side).read(reader, programs).values()
        for fact in found
    ]
    read = {(fact.path, fact.line) for fact in facts if isinstance(fact, PackageEntry)}
    spelling = re.compile(rf"(?i)(?<![\w.-]){re.escape(name)}(?![\w.-])")
    for line in edited_lines(index, other_side, {*programs, *_test_manifest_paths(index, readers)}):
        if (line.path, line.number) not in read and spelling.search(line.text):
            return Doubt(line.path, f"it names `{name}` in a way that is not understood")
    return None


def _contract(index: ContractIndex, old: ResolvedPackage | None, new: ResolvedPackage | None) -> Contract:
    contract = contract_of(_declaration(old), _declaration(new))
    if not old or not new:
        return contract
    is_major = is_new_major_version(old.version, new.version)
    place = new.version_source if index.workspace.file(new.version_source.path) else new.entry
    if old.version == new.version:
        contract = contract.but(before=None, after=None)
        place = place if old.entry.features == new.entry.features else new.entry
    return contract.but(
        change=ContractChange.CHANGED,
        parts_removed=sorted(old.features - new.features),
        parts_added=sorted(new.features - old.features),
        note=ContractNote.NEW_MAJOR_VERSION if is_major else None,
        path=place.path,
        line=place.line,
    )


def _declaration(package: ResolvedPackage | None) -> Declaration | None:
    if package is None:
        return None
    entry = package.entry
    return Declaration(ContractKind.PACKAGE, entry.name, entry.path, entry.line, package.version or None)
