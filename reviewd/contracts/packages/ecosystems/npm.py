"""npm: package.json, and the catalogs of pnpm and Bun."""

import json
from collections.abc import Iterator
from typing import Any

from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import PackageEntry, PackageRole, line_naming, table_at
from reviewd.contracts.syntax import SourceText, UnreadableFile

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_LOCAL = ("workspace:", "file:", "link:", "portal:")


def _read(source: SourceText) -> Iterator[PackageEntry]:
    document = _parse_json(source) if source.path.endswith(".json") else _parse_yaml(source)
    for section in _SECTIONS:
        for name, version in table_at(document, section).items():
            line = line_naming(source, name, f'"{section}"')
            if str(version).startswith("catalog:"):
                yield PackageEntry(name, "", source.path, line, catalog=version.removeprefix("catalog:") or "default")
            elif not str(version).startswith(_LOCAL):
                yield PackageEntry(name, str(version), source.path, line)
    for holder in (document, table_at(document, "workspaces")):
        catalogs = {"default": table_at(holder, "catalog")} | table_at(holder, "catalogs")
        for catalog, versions in catalogs.items():
            for name, version in table_at(versions).items():
                line = line_naming(source, name, "catalog" if catalog == "default" else catalog)
                yield PackageEntry(name, str(version), source.path, line, PackageRole.CENTRAL, catalog)


def _parse_json(source: SourceText) -> Any:
    try:
        return json.loads(source.text)
    except json.JSONDecodeError as error:
        raise UnreadableFile(f"it is not valid JSON (line {error.lineno})") from None


def _parse_yaml(source: SourceText) -> Any:
    import yaml  # Few changes need it, and it is slow to import.

    try:
        # This loader keeps every scalar a string, so that version 1.10 does not become 1.1.
        return yaml.load(source.text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise UnreadableFile("it is not valid YAML") from None


MANIFESTS = FileReader("npm packages", r"(?:^|/)(?:package\.json|pnpm-workspace\.yaml)$", _read)
