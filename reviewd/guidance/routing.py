"""Picks the guidance for one change. It reads the files each time, so an edit applies to the next review."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from reviewd.config.guidance import GuidanceSettings
from reviewd.errors import Misuse
from reviewd.git.workspace import Workspace
from reviewd.guidance.folder import DIRECTION, GuidanceFolder, built_in
from reviewd.guidance.repository import repository_files
from reviewd.guidance.rulefile import RuleFile, make_document, matching
from reviewd.home import Home
from reviewd.records.change import Repo
from reviewd.records.guidance import Document, Guidance, Specialist
from reviewd.records.review import Depth

MAX_CHARS = 200_000
"""The limit on the person's guidance in one prompt."""

_ROLES = {"reviewer", "critic", "risk", "triage", "person", "reflection"}


def route(
    home: Home, settings: GuidanceSettings, repo: Repo, workspace: Workspace, paths: Iterable[str], depth: Depth
) -> Guidance:
    """Returns the guidance for a change to `paths`. Raises `Misuse` if a file that could apply is faulty."""
    paths = list(paths)
    files = GuidanceFolder(home.guidance).in_force(repo)
    general = [
        file.document
        for file in files
        if not file.front.specialist and (not file.front.paths or matching(file.front.paths, paths))
    ]
    _check_size(general)
    from_repository, notes = repository_files(workspace, paths) if settings.repository_files else ([], [])
    specialists = (_specialist(file, paths, depth) for file in files if file.front.specialist)
    directions = [document for document in general if _is_direction(document)]
    return Guidance(
        built_in=built_in(),
        documents=[document for document in general if not _is_direction(document)] + from_repository,
        direction=_join_directions(directions),
        specialists=[specialist for specialist in specialists if specialist.paths and depth is not Depth.QUICK],
        notes=notes,
    )


def _specialist(file: RuleFile, paths: list[str], depth: Depth) -> Specialist:
    """Returns the specialist for a rule file, named after it.

    Passes are identified by name, so the full path is used where the short name could clash with another pass.
    """
    path = PurePosixPath(file.document.name)
    name = path.stem if path.parent.parts == ("rules",) and path.stem not in _ROLES else file.document.name
    its_paths = paths if depth is Depth.DEEP else matching(file.front.paths, paths)
    return Specialist(name=name, document=file.document, paths=its_paths)


def _is_direction(document: Document) -> bool:
    return PurePosixPath(document.name).name == DIRECTION


def _join_directions(notes: list[Document]) -> Document | None:
    """Joins the general and the repository's `direction.md` into one document."""
    if not notes:
        return None
    cap = max((note.cap for note in notes), key=lambda severity: severity.rank)
    return make_document(DIRECTION, "\n\n".join(note.text for note in notes), cap)


def _check_size(documents: list[Document]) -> None:
    if (size := sum(len(document.text) for document in documents)) > MAX_CHARS:
        message = f"The guidance for this change is {size:,} characters long, and the limit is {MAX_CHARS:,}."
        raise Misuse(message, fix="Narrow the rule files with `paths`, or turn some off.")
