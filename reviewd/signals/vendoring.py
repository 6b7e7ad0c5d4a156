"""Tells other people's code from a team's own folder that happens to be called `vendor` or `pods`."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from reviewd.git.tree import Tree

_INSTALLED = re.compile(r"(^|/)(node_modules|bower_components|\.yarn/(cache|plugins|releases|sdks))/")
"""Folders that only a package manager writes."""
_FOLDERS = {"vendor", "vendored", "_vendor", "third_party", "third-party", "thirdparty", "pods"}
_TOOL_FILES = ("modules.txt", "autoload.php", "composer/installed.json", "vendor.txt", "vendor.json", "Manifest.lock")
"""What Go, Composer, pip's vendoring, govendor and CocoaPods write at the top of the folder that they fill."""
_PACKAGE_MARK = re.compile(r"(?i)(licen[cs]e|copying)([.-](txt|md|rst|mit|apache\S*|bsd))?|\.cargo-checksum\.json")


class VendoredCode:
    """The vendored files of one commit.

    A folder with one of the usual names counts only with evidence: a file by which a vendoring tool tracks it, or a
    licence of its own around the file in question.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def __contains__(self, path: str) -> bool:
        if _INSTALLED.search(path):
            return True
        folders = PurePosixPath(path).parents[:-1]  # The nearest comes first.
        for depth, folder in enumerate(folders):
            if folder.name.lower() not in _FOLDERS:
                continue
            is_tracked = any(f"{folder}/{name}" in self._tree.entries for name in _TOOL_FILES)
            if is_tracked or any(str(inner) in self._package_folders for inner in folders[: depth + 1]):
                return True
        return False

    @cached_property
    def _package_folders(self) -> set[str]:
        split_paths = (path.rpartition("/") for path in self._tree.entries)
        return {folder for folder, _, name in split_paths if _PACKAGE_MARK.fullmatch(name)}
