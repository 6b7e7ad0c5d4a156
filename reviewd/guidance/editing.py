"""Edits the guidance. What the person changes by hand is recorded first, so that nothing of theirs is lost."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewd.clock import Clock, now
from reviewd.errors import Cause, Failure, Misuse
from reviewd.guidance import rulefile
from reviewd.guidance.folder import DIRECTION, LEARNED, STANDARD, GuidanceFolder, folder_for
from reviewd.guidance.history import EditAuthor, GuidanceEdit, GuidanceHistory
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
    """The file is no longer the one that the edit was based on."""


class GuidanceFile(Record):
    name: str
    own: bool
    """It is in the person's folder. Otherwise it is the shipped text, which an upgrade may renew."""
    shipped: bool
    in_force: bool = False
    front: FrontMatter | None = None
    problem: str | None = None
    """Why it cannot be read. Reviews that it could apply to wait until it is mended."""


class GuidanceEditor:
    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.folder = home.guidance
        self._history = GuidanceHistory(self.folder, clock)

    def entries(self) -> list[GuidanceFile]:
        guidance_folder = GuidanceFolder(self.folder)
        return [_entry(guidance_folder, name) for name in guidance_folder.names()]

    def name(self, typed: str, repo: str = "") -> str:
        """The file that the person means: `security` is `rules/security.md`. It need not exist yet."""
        name = f"{folded(typed.strip()).removesuffix('.md')}.md"
        if not repo and name in GuidanceFolder(self.folder).own:
            return name
        name = name.replace(" ", "-")
        if repo:
            name = f"repos/{folder_for(repo)}/{name}"
        return _safe(name if "/" in name or name in (STANDARD, DIRECTION) else f"rules/{name}")

    def read(self, name: str) -> str:
        """The person's text, or else the shipped one; empty if there is neither."""
        return GuidanceFolder(self.folder).text(name)

    def starter(self, name: str) -> str:
        """What an editor opens on, for a file that does not exist yet."""
        return "" if name.rpartition("/")[2] == DIRECTION else _NEW_RULE_FILE

    def save(
        self, name: str, text: str | None, *, based_on: str, reason: str = "", author: EditAuthor = EditAuthor.PERSON
    ) -> GuidanceEdit | None:
        """Write a file, or with None remove the person's copy. Returns None if that changes nothing.

        `based_on` is the `version` of the text that was edited: a newer file raises `EditConflict`.
        """
        if text is not None:
            text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
            rulefile.parse(name, text)
        with self._editing():
            guidance_folder = GuidanceFolder(self.folder)
            path, current = self._path(guidance_folder, name), guidance_folder.text(name)
            if version(current) != based_on:
                raise EditConflict(f"{name} has changed since it was opened.", fix="Open it again, and redo the edit.")
            if text == current:
                return None
            _put(path, text)
            try:
                return self._history.commit(
                    author, reason.strip() or f"{'Remove' if text is None else 'GuidanceEdit'} {name}"
                )
            except Failure:
                _put(path, current if name in guidance_folder.own else None)  # Else it would pass for an edit by hand.
                raise

    def history(self, limit: int = -1) -> list[GuidanceEdit]:
        """Newest first."""
        if not self.folder.exists():
            return []
        with self._editing():
            return self._history.edits(limit)

    def diff(self, edit_id: str) -> str:
        with self._editing():
            return self._history.diff(self._find(edit_id))

    def undo(self, edit_id: str | None = None) -> GuidanceEdit:
        """Undo one edit, by default the latest that stands, and return it. The undo is an edit too."""
        with self._editing():
            edit = self._find(edit_id)
            if edit.undone:
                raise Failure(f"Edit {edit.id} has already been undone.")
            self._history.reverse(edit)
            self._history.commit(EditAuthor.PERSON, f"Undo: {edit.reason}", undoes=edit.id)
            return edit

    @contextmanager
    def _editing(self) -> Iterator[None]:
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
        path = guidance_folder.own.get(name) or self.folder / _safe(name)
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise Misuse(f"{name} is a link that leads out of {self.folder}.", fix="Edit the file where it is.")
        return path.resolve()


def version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _put(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, text)


def _safe(name: str) -> str:
    if not _SAFE_NAME.fullmatch(name) or name != folded(name) or len(name.encode()) > _MAX_NAME_BYTES:
        fix = "Use standard, direction, rules/NAME or repos/REPOSITORY/NAME, with letters, digits and hyphens."
        raise Misuse(f"{name[:_MAX_NAME_BYTES]} cannot be the name of a guidance file.", fix=fix)
    return name


def _entry(guidance_folder: GuidanceFolder, name: str) -> GuidanceFile:
    entry = GuidanceFile(name=name, own=name in guidance_folder.own, shipped=name in guidance_folder.shipped)
    try:
        file = guidance_folder.load(name)
    except (Misuse, OSError) as error:
        return entry.but(problem=str(error))
    return entry.but(front=file.front, in_force=file.in_force)
