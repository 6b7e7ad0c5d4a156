"""Reads a repository's own guidance files, at the base, so that a change cannot write its own rules."""

import posixpath
from collections.abc import Iterable
from pathlib import PurePosixPath

from reviewd.git.tree import SYMLINK
from reviewd.git.workspace import Workspace
from reviewd.guidance.rulefile import make_document
from reviewd.records.diff import Side
from reviewd.records.guidance import Document

NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_CHARS = 48_000
"""The limit for all of them together. The person cannot shorten these files, so the excess is cut, not refused."""


def repository_files(workspace: Workspace, paths: Iterable[str]) -> tuple[list[Document], list[str]]:
    """Returns the files at the root and above the changed paths, and a note for each that was cut or left out."""
    documents = []
    notes = []
    chars_left = MAX_CHARS
    seen = {""}
    for name in _guidance_paths(workspace, paths):
        text = _text(workspace, name)
        if text is None:
            notes.append(f"{name} was not used as guidance: it is not a text file that can be read.")
        elif text not in seen:
            seen.add(text)
            if len(text) > chars_left:
                notes.append(f"{name} was cut short: a repository's guidance is limited to {MAX_CHARS:,} characters.")
            if chars_left > 0:
                documents.append(make_document(name, text[:chars_left]))
            chars_left -= len(text)
    return documents, notes


def _guidance_paths(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Returns the guidance files' paths, shallowest first.

    Below the root the name must be in capitals, since `docs/agents.md` is just a page about agents.
    """
    entries = workspace.tree(Side.OLD).entries
    at_root = [path for path in entries if "/" not in path]
    folders = {folder for path in paths for folder in PurePosixPath(path).parents[:-1]}
    by_depth = sorted(folders, key=lambda folder: (len(folder.parts), folder))
    nested = [f"{folder}/{name}" for folder in by_depth for name in NAMES]
    root_files = [path for name in NAMES for path in at_root if path.lower() == name.lower()]
    return root_files + [path for path in nested if path in entries]


def _text(workspace: Workspace, path: str) -> str | None:
    """Returns a file's text at the base, following one symbolic link. None if it cannot be read as text."""
    entries = workspace.tree(Side.OLD).entries
    if entries[path].mode == SYMLINK:
        target = "".join(workspace.lines(path, Side.OLD) or ())
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    lines = workspace.lines(path, Side.OLD) if path in entries else None
    return None if lines is None else "\n".join(lines).strip()
