"""The routes from which a round's page loads code as it is needed: a file's diff, and the lines around it."""

from functools import lru_cache
from pathlib import Path

from pydantic import Field, ValidationError
from starlette.responses import JSONResponse, Response

from reviewd.artifacts import ChangeStore
from reviewd.errors import Cause, Failure, Misuse
from reviewd.git.workspace import Workspace
from reviewd.home import Home
from reviewd.inbox.screen import Screen, ScreenRequest
from reviewd.pages.diffs import RoundDiffs
from reviewd.pages.highlight import Highlighter
from reviewd.pages.sources import highlighted_lines
from reviewd.records import Record
from reviewd.records.diff import Side
from reviewd.rounds.comparing import compare_rounds
from reviewd.rounds.source import round_workspace

screen = Screen()

KEPT_ROUNDS = 3
"""How many rounds' diffs and files stay in memory between requests."""


class LinesQuery(Record):
    path: str
    side: Side = Side.NEW
    first: int = Field(ge=1)
    last: int | None = Field(None, ge=1)
    """None for the end of the file."""


@screen.get("/reviews/{folder}/{round:int}/files/{anchor}")
def file_rows(visit: ScreenRequest) -> Response:
    diffs = round_diffs(visit)
    file = diffs.file_at(visit.path["anchor"])
    if not file:
        raise Misuse("This round has no such file.", fix="Load the page again.", cause=Cause.NOT_FOUND)
    return visit.render("file_body.html", file=file, symbols=diffs.lookups.for_script(file.diff.path))


@screen.get("/reviews/{folder}/{round:int}/lines")
def lines(visit: ScreenRequest) -> Response:
    """Returns the HTML of some lines of a file at the round's head or base, and how many lines that file has."""
    try:
        query = LinesQuery.model_validate(dict(visit.query))
    except ValidationError:
        raise Misuse("Name a path, a side (new or old), and a first and a last line from 1 up.") from None
    workspace = _workspace(visit.context.home, *_stored_round(visit))
    file_lines = workspace.lines(query.path, query.side)
    if file_lines is None:
        raise Misuse(f"This commit has no text file {query.path} that can be shown.", cause=Cause.NOT_FOUND)
    html = highlighted_lines(query.path, file_lines[query.first - 1 : query.last], query.first, Highlighter())
    return JSONResponse({"lines": html, "total": len(file_lines)})


def round_diffs(visit: ScreenRequest) -> RoundDiffs:
    """Returns the diffs of the round in the request's address. With `?since=N`, it is compared with round N."""
    since = visit.query.get("since", "")
    if since and not (since.isdecimal() and len(since) < 10 and int(since) < visit.path["round"]):
        raise Misuse("A round can be compared only with an earlier one.", fix="Open the later of the two.")
    return _diffs(visit.context.home, *_stored_round(visit), int(since) if since else None)


def _stored_round(visit: ScreenRequest) -> tuple[Path, int, int]:
    """Returns a round's folder, its number and when it was written. An unreviewed round can be written again."""
    folder = visit.context.home.artifacts / visit.path["folder"]
    round = visit.path["round"]
    record = folder / str(round) / "review.json"
    if folder.name.startswith(".") or not record.is_file():
        raise Failure("There is no such round.", cause=Cause.NOT_FOUND)
    return folder, round, record.stat().st_mtime_ns


@lru_cache(KEPT_ROUNDS)
def _diffs(home: Home, folder: Path, round: int, written_ns: int, since: int | None) -> RoundDiffs:
    change_store = ChangeStore(folder)
    review = change_store.review(round)
    listing = change_store.stored_code(round)
    if since is not None and not (review.since and review.since.delta.round == since):
        review, listing = compare_rounds(home, change_store, since, review, listing)
    earlier_rounds = [number for number in change_store.rounds() if number < round]
    return RoundDiffs(review, listing, f"/reviews/{folder.name}/{round}", earlier_rounds)


@lru_cache(KEPT_ROUNDS)
def _workspace(home: Home, folder: Path, round: int, written_ns: int) -> Workspace:
    return round_workspace(home, ChangeStore(folder).review(round))
