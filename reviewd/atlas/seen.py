"""When the person last looked at a repository's atlas, and which components they have caught up with."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from pydantic import ValidationError

from reviewd.atlas.system import atlas_folder
from reviewd.home import Home
from reviewd.records.base import Record
from reviewd.records.change import Repo
from reviewd.storage import locked, write_atomically

ONE_VISIT = timedelta(hours=1)
"""Looks that are less than this apart are one visit, so that reloading the page does not empty it."""


class Look(Record):
    """The tip that the atlas showed, and when."""

    tip: str
    at: datetime


class SeenHistory(Record):
    """`seen.json`. Without it, or with a damaged one, more counts as unread and nothing as read."""

    format: int = 1
    latest: Look | None = None
    previous: Look | None = None
    """The last look of the visit before that of `latest`."""
    first: Look | None = None
    """The first visit lists all that has come after this look."""
    caught_up: dict[str, str] = {}
    """For the key of a component, the tip up to which the person has caught up with it."""

    def last_visit(self, now: datetime) -> Look | None:
        """Returns the last look before the present visit."""
        is_same_visit = self.latest is not None and abs(now - self.latest.at) < ONE_VISIT
        return self.previous if is_same_visit else self.latest

    def after_look(self, tip: str, now: datetime) -> "SeenHistory":
        look = Look(tip=tip, at=now)
        return self.but(previous=self.last_visit(now), latest=look, first=self.first or look)

    def with_marks(self, marks: Mapping[str, str | None]) -> "SeenHistory":
        """Marks each component as caught up to a tip, or with None takes its mark away."""
        return self.but(caught_up={key: tip for key, tip in {**self.caught_up, **marks}.items() if tip})


def read_seen(home: Home, repo: Repo) -> SeenHistory:
    try:
        return SeenHistory.model_validate_json((atlas_folder(home, repo) / "seen.json").read_bytes())
    except (FileNotFoundError, ValidationError):
        return SeenHistory()


def update_seen(home: Home, repo: Repo, update: Callable[[SeenHistory], SeenHistory]) -> None:
    folder = atlas_folder(home, repo)
    with locked(folder):
        write_atomically(folder / "seen.json", update(read_seen(home, repo)).model_dump_json())
