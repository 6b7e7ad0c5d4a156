"""Reads a repository's own guidance files, at the base, so that a change cannot write its own rules."""

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from reviewd.git.tree import SYMLINK
from reviewd.git.workspace import Workspace
from reviewd.guidance.rulefile import make_document
from reviewd.records.diff import Side
from reviewd.records.guidance import Document

NAMES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
MAX_CHARS = 48_000
"""The limit for all of them together. The person cannot shorten these files, so the excess is cut, not refused."""
MAX_IMPORT_DEPTH = 5

_CODE = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(^[ \t]*\1|\Z)|`[^`\n]*`")
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s#])+)")


def repository_files(workspace: Workspace, paths: Iterable[str]) -> tuple[list[Document], list[str]]:
    """Returns the files at the root and above the changed paths, each followed by the files that it imports.

    The second value has a note for each file that was cut or left out.
    """
    documents = []
    notes = []
    chars_left = MAX_CHARS
    seen = {""}
    waiting = deque((name, 0) for name in _guidance_paths(workspace, paths))
    while waiting:
        name, depth = waiting.popleft()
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
            imported, import_notes = _imports(workspace, name, text, depth)
            waiting.extendleft((path, depth + 1) for path in reversed(imported))
            notes += import_notes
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


def _imports(workspace: Workspace, name: str, text: str, depth: int) -> tuple[list[str], list[str]]:
    """Returns the paths that a file imports with `@path`, and a note for each import that is not followed."""
    entries = workspace.tree(Side.OLD).entries
    folder = posixpath.dirname(_link_target(workspace, name))
    paths = []
    notes = []
    for written in _written_imports(text):
        path = posixpath.normpath(posixpath.join(folder, written))
        if written.startswith("~/") or path.startswith(("/", "../")):
            notes.append(f"{name} imports {written}, which was not read: it is outside the repository.")
        elif path not in entries:
            if written.lower().endswith((".md", ".mdc", ".txt")):  # Anything else may be a mention or a package.
                notes.append(f"{name} imports {written}, which is not in the base commit.")
        elif depth >= MAX_IMPORT_DEPTH:
            notes.append(f"{name} imports {written}, which was not read: imports go {MAX_IMPORT_DEPTH} files deep.")
        else:
            paths.append(path)
    return paths, notes


def _written_imports(text: str) -> Iterator[str]:
    """Yields each `@path` outside code, without the punctuation that may follow it in a sentence."""
    for written in _IMPORT.findall(_CODE.sub("", text)):
        yield written.replace("\\ ", " ").rstrip(".,;:!?)*")


def _link_target(workspace: Workspace, path: str) -> str:
    """Returns the path that a symbolic link points to, or `path` itself if it is no link."""
    if workspace.tree(Side.OLD).entries[path].mode != SYMLINK:
        return path
    target = "".join(workspace.lines(path, Side.OLD) or ())
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))


def _text(workspace: Workspace, path: str) -> str | None:
    """Returns a file's text at the base, following one symbolic link. None if it cannot be read as text."""
    entries = workspace.tree(Side.OLD).entries
    path = _link_target(workspace, path)
    lines = workspace.lines(path, Side.OLD) if path in entries else None
    return None if lines is None else "\n".join(lines).strip()
