"""Edits the guidance. Changes made outside reviewd are committed first, so that they are never lost."""

import hashlib
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewd.clock import Clock, now
from reviewd.errors import Cause, Failure, Misuse
from reviewd.guidance import rulefile
from reviewd.guidance.folder import DIRECTION, LEARNED, STANDARD, GuidanceFolder, folder_for, read
from reviewd.guidance.history import EditAuthor, GuidanceEdit, GuidanceHistory
from reviewd.guidance.reverting import revert
from reviewd.guidance.rulefile import FrontMatter, folded
from reviewd.home import Home
from reviewd.records import Record
from reviewd.storage import locked, write_atomically

_SAFE_NAME = re.compile(rf"((rules|repos|{LEARNED})/(\w[\w.-]*/)*)?\w[\w.-]*\.md")
_MAX_NAME_BYTES = 220

_NEW_RULE_FILE = """\
---
# paths: ["src/api/", "*.sql"]    # as in .gitignore; without it, the file applies to every change
# cap: warning                    # the most severe that a finding under these rules can be
# specialist: true                # review these paths in a pass of their own
---
"""


class EditConflict(Failure):
    """The file has changed since the edit was started."""


class UndoConflict(Failure):
    """Later edits have changed what this edit wrote, so the person has to take it back by hand."""

    def __init__(self, edit: GuidanceEdit) -> None:
        self.edit = edit
        message = f"“{edit.reason}” cannot be undone: that part of {', '.join(edit.files)} has changed since."
        fix = f"Undo the later edits first, or correct the file: `reviewd guidance edit {shlex.quote(edit.files[0])}`."
        super().__init__(message, fix=fix)


class GuidanceFile(Record):
    """A file's name, origin and settings, for listing."""

    name: str
    own: bool
    """Whether it is in the person's folder. If not, the shipped text applies, which an upgrade may change."""
    shipped: bool
    in_force: bool = False
    front: FrontMatter | None = None
    problem: str | None = None
    """Why it cannot be read. Reviews that it could apply to wait until it is fixed."""
    matches: int | None = None
    """How many files of the watched repositories its `paths` select. None without `paths`, or if that is unknown."""


class GuidanceEditor:
    """Reads and writes the person's guidance files, and commits each edit to the history."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.folder = home.guidance
        self._history = GuidanceHistory(self.folder, clock)

    def entries(self) -> list[GuidanceFile]:
        guidance_folder = GuidanceFolder(self.folder)
        return [_describe_file(guidance_folder, name) for name in guidance_folder.names()]

    def name(self, typed: str, repo: str = "") -> str:
        """Returns the file name for what was typed: `security` is `rules/security.md`. The file need not exist."""
        name = f"{folded(typed.strip()).removesuffix('.md')}.md"
        if not repo and name in GuidanceFolder(self.folder).own:
            return name
        name = name.replace("++", "pp").replace("#", "-sharp").replace("+", "-plus")
        name = re.sub(r"[^\w./\\\0-]+", "-", name).replace("-.md", ".md").strip("-")
        if repo:
            name = f"repos/{folder_for(repo)}/{name}"
        return _checked_name(name if "/" in name or name in (STANDARD, DIRECTION) else f"rules/{name}")

    def read(self, name: str) -> str:
        """Returns the person's text, or else the shipped one, or else an empty string."""
        return GuidanceFolder(self.folder).text(name)

    def starter(self, name: str) -> str:
        """Returns the initial text for a new file."""
        return "" if name.rpartition("/")[2] == DIRECTION else _NEW_RULE_FILE

    def save(
        self, name: str, text: str | None, *, based_on: str, reason: str = "", author: EditAuthor = EditAuthor.PERSON
    ) -> GuidanceEdit | None:
        """Writes a file, or removes the person's copy if `text` is None. Returns None if that changes nothing.

        `based_on` is the `version` of the text that was edited: a newer file raises `EditConflict`.
        """
        if text is not None:
            text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
            rulefile.parse(name, text)
        with self._editing():
            guidance_folder = GuidanceFolder(self.folder)
            path = self._path(guidance_folder, name)
            current = guidance_folder.text(name)
            if version(current) != based_on:
                raise EditConflict(f"{name} has changed since it was opened.", fix="Open it again, and redo the edit.")
            if text == current:
                return None
            _write_or_remove(path, text)
            verb = "Remove" if text is None else "Edit"
            try:
                return self._history.commit(author, reason.strip() or f"{verb} {name}")
            except Failure:
                # Restore the file, or the next commit would record this as an edit by hand.
                _write_or_remove(path, current if name in guidance_folder.own else None)
                raise

    def save_file(self, path: Path, text: str, reason: str) -> None:
        """Writes a file in the guidance folder that holds no rules, such as a system file."""
        with self._editing():
            write_atomically(path, text)
            self._history.commit(EditAuthor.PERSON, reason)

    def history(self, limit: int = -1) -> list[GuidanceEdit]:
        """Returns the edits, newest first."""
        if not self.folder.exists():
            return []
        with self._editing():
            return self._history.edits(limit)

    def diff(self, edit_id: str) -> str:
        with self._editing():
            return self._history.diff(self._find(edit_id))

    def undo(self, edit_id: str | None = None) -> GuidanceEdit:
        """Undoes an edit and returns it: by default the latest that is not undone. The undo is recorded as an edit."""
        with self._editing():
            edit = self._find(edit_id)
            if edit.undone:
                raise Failure(f"“{edit.reason}” has already been undone.")
            if not self._history.reverse(edit):
                self._revert_among_later_edits(edit)
            self._history.commit(EditAuthor.PERSON, f"Undo: {edit.reason}", undoes=edit.id)
            return edit

    def _revert_among_later_edits(self, edit: GuidanceEdit) -> None:
        path, *others = edit.files
        name = folded(path)
        guidance_folder = GuidanceFolder(self.folder)
        if others or name not in guidance_folder.own:
            raise UndoConflict(edit)
        before = self._history.text_at(f"{edit.id}^", path)
        if not before and name in guidance_folder.shipped:
            before = read(guidance_folder.shipped[name])
        text = revert(name, before, self._history.text_at(edit.id, path), guidance_folder.text(name))
        if text is None:
            raise UndoConflict(edit)
        write_atomically(self._path(guidance_folder, name), text)

    @contextmanager
    def _editing(self) -> Iterator[None]:
        """Locks the folder, and first commits any changes that were made by hand."""
        with locked(self.folder):
            self._history.commit(EditAuthor.PERSON, "Edited by hand")
            yield

    def _find(self, edit_id: str | None) -> GuidanceEdit:
        for edit in self._history.edits():
            if edit.id == edit_id or (edit_id is None and not edit.undone and not edit.undoes):
                return edit
        message = f"The guidance has no edit {edit_id or 'to undo'}."
        raise Misuse(message, fix="`reviewd guidance list` shows the history.", cause=Cause.NOT_FOUND)

    def _path(self, guidance_folder: GuidanceFolder, name: str) -> Path:
        path = guidance_folder.own.get(name) or self.folder / _checked_name(name)
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise Misuse(f"{name} is a link that leads out of {self.folder}.", fix="Edit the file where it is.")
        return path.resolve()


def version(text: str) -> str:
    """Returns a digest of a file's text, by which a concurrent edit is detected."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _write_or_remove(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, text)


def _checked_name(name: str) -> str:
    if not _SAFE_NAME.fullmatch(name) or name != folded(name) or len(name.encode()) > _MAX_NAME_BYTES:
        fix = "Use standard, direction, rules/NAME or repos/REPOSITORY/NAME, with letters, digits and hyphens."
        raise Misuse(f"{name[:_MAX_NAME_BYTES]} cannot be the name of a guidance file.", fix=fix)
    return name


def _describe_file(guidance_folder: GuidanceFolder, name: str) -> GuidanceFile:
    entry = GuidanceFile(name=name, own=name in guidance_folder.own, shipped=name in guidance_folder.shipped)
    try:
        file = guidance_folder.load(name)
    except (Misuse, OSError) as error:
        return entry.but(problem=str(error))
    return entry.but(front=file.front, in_force=file.in_force)
