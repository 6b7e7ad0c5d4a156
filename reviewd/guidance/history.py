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
_TRACKED_PATHS = (".", ":(exclude,glob)**/.*", ":(exclude,glob)**/.*/**", ":(exclude)*~")


class EditAuthor(StrEnum):
    PERSON = "person"
    REFLECTION = "reflection"


class GuidanceEdit(Record):
    """One commit in the guidance's history."""

    id: str
    at: datetime
    author: str
    """An `EditAuthor`, or the name of someone who committed with git directly."""
    reason: str
    files: list[str]
    undoes: str | None
    undone: bool = False


class GuidanceHistory:
    """Runs git in the guidance folder. The caller must hold the folder's lock."""

    def __init__(self, folder: Path, clock: Clock) -> None:
        self._folder = folder
        self._clock = clock

    def commit(self, author: EditAuthor, reason: str, *, undoes: str | None = None) -> GuidanceEdit | None:
        """Commits whatever has changed in the folder. Returns None if nothing has."""
        if not (self._folder / ".git" / "HEAD").exists():
            self._git("init", "--quiet", "--template=", "--initial-branch=main")
        if not self._git("status", "--porcelain", "--", *_TRACKED_PATHS):
            return None
        self._git("add", "--all", "--", *_TRACKED_PATHS)
        message = " ".join(reason.replace("\0", "").split())
        if undoes:
            message += f"\n\n{_UNDOES}: {undoes}"
        self._git("commit", "--quiet", "--allow-empty", "--file=-", stdin=message.encode(errors="replace"), by=author)
        return self.edits(1)[0]

    def edits(self, limit: int = -1) -> list[GuidanceEdit]:
        """Returns the edits, newest first. An edit counts as undone unless its undo was itself undone."""
        flags = (f"--max-count={limit}", "--abbrev=10", "--name-only", "--no-renames", "-z", _FORMAT)
        log = self._git("log", *flags, "--ignore-missing", "HEAD", "--")
        edits = []
        undone: set[str | None] = set()
        for edit in map(_parse_edit, log.split(b"\x01")[1:]):
            edits.append(edit.but(undone=edit.id in undone))
            if edit.id not in undone:
                undone.add(edit.undoes)
        return edits

    def diff(self, edit: GuidanceEdit) -> str:
        return self._patch(edit).decode(errors="replace")

    def reverse(self, edit: GuidanceEdit) -> bool:
        """Reverts one edit in the files, and keeps the later ones. Returns False if git cannot, and changes nothing."""
        try:
            self._git("apply", "--reverse", "--whitespace=nowarn", stdin=self._patch(edit, "--binary"))
        except Failure as error:
            if error.cause is not Cause.GIT:
                raise
            return False
        return True

    def text_at(self, revision: str, path: str) -> str:
        """Returns a file's text in a commit, or an empty string if there is no such commit or file."""
        return self._git("cat-file", "blob", f"{revision}:{path}", ok=(0, 128)).decode("utf-8-sig", "replace")

    def _patch(self, edit: GuidanceEdit, *flags: str) -> bytes:
        return self._git("show", "--format=", "--no-renames", *flags, edit.id, "--")

    def _git(
        self, *args: str, stdin: bytes = b"", by: EditAuthor = EditAuthor.PERSON, ok: tuple[int, ...] = (0,)
    ) -> bytes:
        """Runs git without the user's own settings, which could sign commits, ignore files or rewrite line endings."""
        identity = {"NAME": by.value, "EMAIL": f"{by}@localhost", "DATE": f"@{self._clock().timestamp():.0f} +0000"}
        env = {f"GIT_{who}_{what}": value for who in ("AUTHOR", "COMMITTER") for what, value in identity.items()}
        env |= {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        env |= {"GIT_CEILING_DIRECTORIES": str(self._folder.resolve().parent)}
        options = ("-c", "core.excludesFile=/dev/null", "-c", "core.quotePath=false")
        return Git(self._folder).run(*options, *args, stdin=stdin, env=env, ok=ok)


def _parse_edit(entry: bytes) -> GuidanceEdit:
    name, seconds, author, reason, undoes, *files = (decode_path(field).strip() for field in entry.split(b"\0"))
    at = datetime.fromtimestamp(int(seconds), UTC)
    return GuidanceEdit(
        id=name, at=at, author=author, reason=reason, files=list(filter(None, files)), undoes=undoes or None
    )
