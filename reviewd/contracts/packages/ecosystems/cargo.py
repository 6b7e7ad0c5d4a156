"""Rust: Cargo.toml, with a workspace's shared dependencies."""

from collections.abc import Iterator
from typing import Any

from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import (
    PackageEntry,
    PackageRole,
    line_naming,
    parse_toml,
    table_at,
    version_of,
)
from reviewd.contracts.syntax import SourceText

_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")


def _read(source: SourceText) -> Iterator[PackageEntry]:
    document = parse_toml(source)
    for holder in (document, *table_at(document, "target").values()):
        for section in _SECTIONS:
            yield from _entries(source, table_at(holder, section), section, PackageRole.DIRECT)
    shared = table_at(document, "workspace", "dependencies")
    yield from _entries(source, shared, "workspace.dependencies", PackageRole.CENTRAL)


def _entries(source: SourceText, table: dict[str, Any], section: str, role: PackageRole) -> Iterator[PackageEntry]:
    for key, specification in table.items():
        options = table_at(specification)
        is_shared = role is PackageRole.CENTRAL or options.get("workspace")
        if "path" not in options:
            line = line_naming(source, key, section)
            name = options.get("package", key)
            catalog = "workspace" if is_shared else ""
            yield PackageEntry(name, version_of(specification), source.path, line, role, catalog, _features(options))


def _features(options: dict[str, Any]) -> tuple[str, ...]:
    """Cargo adds the feature `default` unless it is turned off. A member of a workspace leaves that to the root."""
    has_default = options.get("default-features", options.get("default_features", "workspace" not in options))
    return (*map(str, options.get("features", ())), *(["default"] if has_default else []))


MANIFESTS = FileReader("cargo packages", r"(?:^|/)Cargo\.toml$", _read)
