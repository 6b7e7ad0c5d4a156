"""Reads the guidance files on disk. The person's own replace those of the same name that ship with reviewd.

    standard.md, direction.md, rules/*.md    for every repository
    repos/<repository>/*.md                  for one
    learned/[<repository>/]*.md              the only place where reflection writes without approval

A file's name is its path in lower case.
"""

import os
import re
from functools import cache
from pathlib import Path, PurePosixPath

from reviewd.errors import Misuse
from reviewd.guidance import rulefile
from reviewd.guidance.rulefile import RuleFile, folded
from reviewd.records.change import Repo
from reviewd.records.guidance import BUILT_IN, Document

STANDARD = "standard.md"
DIRECTION = "direction.md"
LEARNED = "learned"

_PACKAGE = Path(__file__).parent


class GuidanceFolder:
    """A read-only view of the guidance files, which are listed once, when it is created."""

    def __init__(self, folder: Path) -> None:
        self.own = _markdown_in(folder)
        self.shipped = _markdown_in(_PACKAGE / "shipped")

    def names(self) -> list[str]:
        """Returns all file names, general ones before those of one repository, and learned ones last."""
        return sorted(
            self.own | self.shipped,
            key=lambda name: (name.startswith(f"{LEARNED}/"), scope(name), name != STANDARD, name),
        )

    def text(self, name: str) -> str:
        """Returns a file's text, or an empty string if there is no such file."""
        path = self.own.get(name) or self.shipped.get(name)
        return read(path) if path else ""

    def load(self, name: str) -> RuleFile:
        return rulefile.parse(name, self.text(name))

    def in_force(self, repo: Repo) -> list[RuleFile]:
        """Returns the enabled, non-empty files that apply to a repository."""
        files = (self.load(name) for name in self.names() if applies(name, repo.key))
        return [file for file in files if file.in_force]


@cache
def built_in() -> Document:
    """Returns the rules on defects, security and data loss, which cannot be edited."""
    return rulefile.make_document(BUILT_IN, read(_PACKAGE / "built-in.md"))


def read(path: Path) -> str:
    """Returns a guidance file's text, or raises `Misuse` if it is too large or not UTF-8."""
    if path.stat().st_size > rulefile.MAX_BYTES:
        raise rulefile.too_large(str(path))
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise Misuse(f"{path} is not UTF-8 text.", fix="Save it as UTF-8.")
    return text


def scope(name: str) -> str:
    """Returns the repository that a file is for, as its folder spells it, or an empty string if it is for all."""
    top, *folders = PurePosixPath(name).parent.parts or ("",)
    if top == "repos":
        return "/".join(folders).removesuffix("/rules") or PurePosixPath(name).stem
    return "/".join(folders) if top == LEARNED else ""


def applies(name: str, repo_key: str) -> bool:
    """Returns whether a file applies to a repository, which a folder names as `shop`, `alice/shop` or in full."""
    return not scope(name) or f"/{folder_for(repo_key)}".endswith(f"/{folder_for(scope(name))}")


def folder_for(repository: str) -> str:
    """Returns a repository's name as a safe relative path."""
    parts = folded(repository).split("/")
    return "/".join(re.sub(r"[^\w.-]+", "-", part).strip(".") or "-" for part in parts)


def _markdown_in(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            if name.startswith(".") or not name.lower().endswith(".md"):
                continue
            path = Path(parent, name)
            other = found.setdefault(folded(path.relative_to(folder).as_posix()), path)
            if other != path:
                raise Misuse(f"{path} and {other} differ only in letter case.", fix="Rename or remove one.")
    return found
