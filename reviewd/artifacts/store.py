"""The artifacts: every round of every change, and what the person decided about it.

    artifacts/<change>/change.json        the change as last seen, once it has left the queue
                       decisions.jsonl    append-only
                       1/, 2/, …          review.json, listing.json, index.html, conversations/
                       steps/             the saved steps of a round that is not finished

A round exists once its `review.json` does, so that file is written last.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from reviewd.artifacts import journal
from reviewd.errors import Cause, Failure, Misuse
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.change import Change
from reviewd.records.decision import Decision, Stance
from reviewd.records.diff import StoredCode
from reviewd.records.review import FORMAT, Review
from reviewd.records.usage import Conversation
from reviewd.storage import append_line, locked, read_lines, slug, write_atomically

R = TypeVar("R", bound=Record)


class ClosedChange(Record):
    format: int = 1
    change: Change


class ChangeStore:
    """All that is stored about one change."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def rounds(self) -> list[int]:
        return sorted(int(path.parent.name) for path in self.folder.glob("*/review.json") if path.parent.name.isdigit())

    def review(self, round: int) -> Review:
        review = _read(Review, self._round(round) / "review.json")
        if review.format > FORMAT:
            raise Failure(f"{review.key} was stored by a newer reviewd.", fix="Upgrade to read it.")
        return review.but(page=str(self.page(round)))

    def latest(self) -> Review | None:
        return self.review(rounds[-1]) if (rounds := self.rounds()) else None

    def listing(self, round: int) -> StoredCode:
        return _read(StoredCode, self._round(round) / "listing.json")

    def page(self, round: int) -> Path:
        return self._round(round) / "index.html"

    def file(self, review: Review, listing: StoredCode, page: str, conversations: Mapping[str, Conversation]) -> Review:
        """Store a round. One that models have reviewed is never written again."""
        folder = self._round(review.round)
        review = review.but(page=str(self.page(review.round)))
        with self._writing():
            if review.round in self.rounds() and self.review(review.round).reviewed:
                raise Failure(f"Round {review.round} of {review.key} has already been filed.")
            for role, conversation in conversations.items():
                self.store_conversation(review.round, role, conversation)
            write_atomically(folder / "listing.json", listing.model_dump_json())
            write_atomically(folder / "index.html", page)
            write_atomically(folder / "review.json", review.model_dump_json(indent=1))
            if review.reviewed:
                shutil.rmtree(self.steps, ignore_errors=True)
        return review

    def conversation(self, round: int, role: str) -> Conversation | None:
        """None once it has been cleared away, or if it is damaged: a conversation only saves money."""
        try:
            return _read(Conversation, self._conversation(round, role))
        except Failure:
            return None

    def store_conversation(self, round: int, role: str, conversation: Conversation) -> None:
        write_atomically(self._conversation(round, role), conversation.model_dump_json())

    @property
    def steps(self) -> Path:
        return self.folder / "steps"

    def working(self) -> AbstractContextManager[None]:
        """Held while a round is made, so that the daemon and the terminal do not both pay for it."""
        return locked(self.folder / ".working")

    def decisions(self) -> list[Decision]:
        return list(Decision.from_log(read_lines(self.folder / "decisions.jsonl")))

    def decide(self, decision: Decision) -> None:
        with self._writing():
            append_line(self.folder / "decisions.jsonl", decision.model_dump_json(exclude_none=True))

    def stance(self, round: int) -> Stance:
        return Stance.of(self.decisions(), round)

    def closed(self) -> Change | None:
        """The change as it was when it left the queue."""
        path = self.folder / "change.json"
        return _read(ClosedChange, path).change if path.exists() else None

    def close(self, change: Change) -> None:
        with self._writing():
            write_atomically(self.folder / "change.json", ClosedChange(change=change).model_dump_json(indent=1))

    def reopen(self) -> None:
        if (self.folder / "change.json").exists():
            with self._writing():
                (self.folder / "change.json").unlink(missing_ok=True)

    def move_away(self, place: Path) -> None:
        place.parent.mkdir(exist_ok=True)
        self.folder.rename(place)
        journal.begin_anew(self.folder.parent)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The index and the inbox notice a write by the journal. It is noted beforehand too, in case of a kill."""
        with locked(self.folder):
            journal.note(self.folder)
            try:
                yield
            finally:
                journal.note(self.folder)

    def _round(self, round: int) -> Path:
        return self.folder / str(round)

    def _conversation(self, round: int, role: str) -> Path:
        return self._round(round) / "conversations" / f"{slug(role)}.json"


class Artifacts:
    def __init__(self, home: Home) -> None:
        self.folder = home.artifacts

    def __getitem__(self, key: str) -> ChangeStore:
        return ChangeStore(self.folder / slug(key))

    def find(self, name: str) -> ChangeStore:
        """The change that has a round and whose key is `name`, or ends in it."""
        if self[name].rounds():
            return self[name]
        ending = slug(name).rpartition("-")[0]
        reviews = (ChangeStore(folder).latest() for folder in self.folder.glob(f"*{ending}-*/"))
        keys = sorted(review.key for review in reviews if review and review.key.lower().endswith(name.lower()))
        if len(keys) == 1:
            return self[keys[0]]
        if keys:
            raise Misuse(f"{name} could be {' or '.join(keys[:5])}.", fix="Give more of the key.")
        raise Misuse(f"There is no review of {name}.", fix="`reviewd queue` lists the keys.", cause=Cause.NOT_FOUND)

    def __iter__(self) -> Iterator[ChangeStore]:
        return (ChangeStore(folder) for folder in sorted(self.folder.glob("*/")))


def _read(kind: type[R], path: Path) -> R:
    try:
        return kind.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise Failure(f"{path} is missing.", cause=Cause.NOT_FOUND) from None
    except ValidationError:
        fix = "Restore it from a backup, or move its folder away to have the change reviewed again."
        raise Failure(f"{path} is damaged.", fix=fix, cause=Cause.DAMAGED) from None
