"""The git repository that gives every edit of the guidance an author, a reason and an undo."""

from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from reviewd.clock import Clock
from reviewd.errors import Cause, Failure
from reviewd.git.command import Git, decode_path
from reviewd.records import Record

_UNDOES = "Undoes"
_FORMAT = f"--format=%x01%h%x00%at%x00%an%x00%s%x00%(trailers:key={_UNDOES},valueonly)"
_VISIBLE = (".", ":(exclude,glob)**/.*", ":(exclude,glob)**/.*/**", ":(exclude)*~")


class EditAuthor(StrEnum):
    PERSON = "person"
    REFLECTION = "reflection"


class GuidanceEdit(Record):
    id: str
    at: datetime
    author: str
    """An `EditAuthor`, or whoever committed with git itself."""
    reason: str
    files: list[str]
    undoes: str | None
    undone: bool = False


class GuidanceHistory:
    """The caller holds the folder's lock."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._folder = folder
        self._clock = clock

    def commit(self, author: EditAuthor, reason: str, *, undoes: str | None = None) -> GuidanceEdit | None:
        """Record whatever has changed in the folder, if anything has."""
        if not (self._folder / ".git" / "HEAD").exists():
            self._git("init", "--quiet", "--template=", "--initial-branch=main")
        if not self._git("status", "--porcelain", "--", *_VISIBLE):
            return None
        self._git("add", "--all", "--", *_VISIBLE)
        message = " ".join(reason.replace("\0", "").split()) + (f"\n\n{_UNDOES}: {undoes}" if undoes else "")
        self._git("commit", "--quiet", "--allow-empty", "--file=-", stdin=message.encode(errors="replace"), by=author)
        return self.edits(1)[0]

    def edits(self, limit: int = -1) -> list[GuidanceEdit]:
        """Newest first."""
        flags = (f"--max-count={limit}", "--abbrev=10", "--name-only", "--no-renames", "-z", _FORMAT)
        edits, undone = [], set[str | None]()
        for edit in map(_edit, self._git("log", *flags, "--ignore-missing", "HEAD", "--").split(b"\x01")[1:]):
            edits.append(edit.but(undone=edit.id in undone))
            if edit.id not in undone:
                undone.add(edit.undoes)
        return edits

    def diff(self, edit: GuidanceEdit) -> str:
        return self._patch(edit).decode(errors="replace")

    def reverse(self, edit: GuidanceEdit) -> None:
        """Take one edit out of the files, and leave the later ones. Git applies all of it or none."""
        try:
            self._git("apply", "--reverse", "--whitespace=nowarn", stdin=self._patch(edit, "--binary"))
        except Failure as error:
            if error.cause is not Cause.GIT:
                raise
            message = f"Edit {edit.id} cannot be undone: that part of {', '.join(edit.files)} has changed since."
            raise Failure(message, fix="Undo the later edits first, or edit the file.") from None

    def _patch(self, edit: GuidanceEdit, *flags: str) -> bytes:
        return self._git("show", "--format=", "--no-renames", *flags, edit.id, "--")

    def _git(self, *args: str, stdin: bytes = b"", by: EditAuthor = EditAuthor.PERSON) -> bytes:
        """Without the user's own settings, which could sign commits, ignore files or rewrite line ends."""
        identity = {"NAME": by.value, "EMAIL": f"{by}@localhost", "DATE": f"@{self._clock().timestamp():.0f} +0000"}
        env = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in identity.items()}
        env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        env |= {"GIT_CEILING_DIRECTORIES": str(self._folder.resolve().parent)}
        options = ("-c", "core.excludesFile=/dev/null", "-c", "core.quotePath=false")
        return Git(self._folder).run(*options, *args, stdin=stdin, env=env)


def _edit(entry: bytes) -> GuidanceEdit:
    name, seconds, author, reason, undoes, *files = (decode_path(field).strip() for field in entry.split(b"\0"))
    at = datetime.fromtimestamp(int(seconds), UTC)
    return GuidanceEdit(
        id=name, at=at, author=author, reason=reason, files=list(filter(None, files)), undoes=undoes or None
    )
