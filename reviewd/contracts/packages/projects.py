"""Says which manifests describe one project."""

import re
from collections.abc import Iterable
from posixpath import basename, dirname
from typing import Any

from reviewd.contracts.doubts import opposite
from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.packages.manifests import PackageEntry
from reviewd.records.diff import Side

_REQUIREMENTS_FOLDER = re.compile(r"(?:^|/)requirements/(?=.*\.(?:txt|in)$).*")
_UNREAD_MANIFESTS = {
    r"go\.mod$": r"Gopkg\.toml|glide\.yaml|Godeps/Godeps\.json|vendor/vendor\.json|vendor\.conf",
    r"package\.json$": r"bower\.json|deno\.jsonc?|import_map\.json",
    r"(?:pyproject\.toml|Pipfile|setup\.py|setup\.cfg|\.txt|\.in)$": r"environment\.ya?ml|pixi\.toml|buildout\.cfg",
    r"(?:pom\.xml|\.gradle|\.kts|\.versions\.toml)$": r"ivy\.xml|build\.sbt",
    r"(?:proj|\.props|packages\.config)$": r"project\.json|paket\.(?:dependencies|references)",
}
"""For the paths of each ecosystem's manifests, those of its manifests that no reader understands."""


def project_of(manifest: str) -> str:
    """Returns the manifest's folder, or for a file in a `requirements` folder, the folder that holds that one.

    A script with inline metadata is a project by itself.
    """
    if manifest.endswith(".py") and basename(manifest) != "setup.py":
        return manifest
    return dirname(_REQUIREMENTS_FOLDER.sub("/", manifest)).strip("/")


def unread_counterpart(index: ContractIndex, manifest: str, side: Side) -> str | None:
    """Returns a manifest of the same project and ecosystem that is not read, and that only the commit at `side` has."""
    folder = re.escape(f"{project_of(manifest)}/".lstrip("/"))
    patterns = [unread for read, unread in _UNREAD_MANIFESTS.items() if re.search(read, basename(manifest))]
    own_paths, other_paths = index.commit(side).snapshot.paths, index.commit(opposite(side)).snapshot.paths
    for path in index.changed_paths:
        is_unread = any(re.fullmatch(f"{folder}(?:{pattern})", path) for pattern in patterns)
        if is_unread and path in own_paths and path not in other_paths:
            return path
    return None


def failed_counterpart(commit: CommitFiles, readers: Iterable[FileReader[Any]], package: PackageEntry) -> str | None:
    """Returns a manifest of the package's project that has its name, and that its reader gave up on."""
    names = {reader.name for reader in readers}
    for (reader_name, path), result in commit.problems.items():
        is_counterpart = reader_name in names and project_of(path) == project_of(package.path)
        if result.failure and is_counterpart and package.name.lower() in commit.source(path).text.lower():
            return path
    return None
