"""Stores every round of every change, and what the person decided about it.

    artifacts/<change>/change.json        the change as last seen, once it has left the queue
                       decisions.jsonl    append-only
                       attempt.json       a post that is not known to have finished
                       threads.json       the forge's threads, as last read
                       links.json         its linked issues and failing checks, as last read
                       1/, 2/, …          review.json, listing.json, index.html, conversations/
                       steps/             the saved steps of a round that is not finished

A round exists once its `review.json` does, so that file is written last.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from reviewd.artifacts import journal
from reviewd.artifacts.decision_log import DecisionLog, append_decision, read_log
from reviewd.artifacts.folding import fold
from reviewd.artifacts.history import RoundHistory
from reviewd.artifacts.threads import place_thread
from reviewd.errors import Cause, Failure, Misuse
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.background import StoredLinks
from reviewd.records.change import Change
from reviewd.records.decision import Decision, PostAttempt
from reviewd.records.diff import FileDiff, StoredCode
from reviewd.records.review import FORMAT, Review
from reviewd.records.state import ReviewState
from reviewd.records.threads import PlacedThread, StoredThreads
from reviewd.records.usage import Conversation
from reviewd.storage import locked, slug, write_atomically

R = TypeVar("R", bound=Record)


class ClosedChange(Record):
    """The content of `change.json`."""

    format: int = 1
    change: Change


class ChangeStore:
    """All that is stored about one change."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def rounds(self) -> list[int]:
        names = (path.parent.name for path in self.folder.glob("*/review.json"))
        return sorted(int(name) for name in names if name.isdigit())

    def review(self, round: int) -> Review:
        review = _read(Review, self._round_folder(round) / "review.json")
        if review.format > FORMAT:
            raise Failure(f"{review.key} was stored by a newer reviewd.", fix="Upgrade to read it.")
        return review.but(page=str(self.page(round)))

    def latest(self) -> Review | None:
        rounds = self.rounds()
        return self.review(rounds[-1]) if rounds else None

    def readable_review(self, round: int) -> Review | None:
        """Returns None if the round's record is missing or damaged."""
        try:
            return self.review(round)
        except Failure as failure:
            if failure.cause not in (Cause.DAMAGED, Cause.NOT_FOUND):
                raise
        return None

    def readable_latest(self) -> Review | None:
        """Returns the last round, or None if there is none or it is damaged."""
        rounds = self.rounds()
        return self.readable_review(rounds[-1]) if rounds else None

    def readable_reviews(self) -> list[Review]:
        """Returns the rounds whose records are intact, oldest first."""
        return [review for review in map(self.readable_review, self.rounds()) if review]

    def state(self, round: int | None = None) -> ReviewState:
        """Returns what the person has decided and posted, as of a round. By default that is the latest."""
        rounds = self.rounds()
        if not rounds:
            raise Misuse("There is no such review.", cause=Cause.NOT_FOUND)
        if round is not None and round not in rounds:
            raise Misuse("There is no such round.", fix=f"The latest is {rounds[-1]}.", cause=Cause.NOT_FOUND)
        review = self.review(round or rounds[-1])

        def load_review(number: int) -> Review | None:
            return review if number == review.round else self.readable_review(number)

        # The attempt is read first: it is deleted after its post is logged, so one of the two is always seen.
        attempt = self._attempt()
        history = RoundHistory(rounds, load_review, self._readable_diff)
        return fold(review, history, self.decision_log(), attempt, self.threads())

    def threads(self) -> StoredThreads | None:
        """Returns None if they have not been read, or the file is damaged. The forge still has them."""
        with suppress(Failure):
            return _read(StoredThreads, self.folder / "threads.json")
        return None

    def store_threads(self, threads: StoredThreads) -> None:
        with self._writing():
            write_atomically(self.folder / "threads.json", threads.model_dump_json())

    def links(self) -> StoredLinks | None:
        """Returns None if they have not been read, or the file is damaged."""
        with suppress(Failure):
            return _read(StoredLinks, self.folder / "links.json")
        return None

    def store_links(self, links: StoredLinks) -> None:
        with self._writing():
            write_atomically(self.folder / "links.json", links.model_dump_json())

    def threads_on(self, review: Review, listing: StoredCode) -> list[PlacedThread]:
        """Returns the stored threads on the lines of a round that is not stored yet."""
        history = RoundHistory(self.rounds(), self.readable_review, self._readable_diff)

        def diff_at(head: str) -> Sequence[FileDiff]:
            return listing.files if head == review.head else history.diff_at(head)

        stored = self.threads() or StoredThreads()
        has_same_base = partial(history.has_round, review.base)
        return [place_thread(thread, diff_at, review.head, has_same_base) for thread in stored.threads]

    def stored_code(self, round: int) -> StoredCode:
        return _read(StoredCode, self._round_folder(round) / "listing.json")

    def page(self, round: int) -> Path:
        return self._round_folder(round) / "index.html"

    def store_round(
        self, review: Review, listing: StoredCode, page: str, conversations: Mapping[str, Conversation]
    ) -> Review:
        """Stores a round. One that models have reviewed is never written again."""
        folder = self._round_folder(review.round)
        review = review.but(page=str(self.page(review.round)))
        with self._writing():
            if review.round in self.rounds() and self.review(review.round).reviewed:
                raise Failure(f"Round {review.round} of {review.key} has already been stored.")
            for role, conversation in conversations.items():
                self.store_conversation(review.round, role, conversation)
            write_atomically(folder / "listing.json", listing.model_dump_json())
            write_atomically(folder / "index.html", page)
            write_atomically(folder / "review.json", review.model_dump_json(indent=1))
            if review.reviewed:
                shutil.rmtree(self.steps, ignore_errors=True)
        return review

    def conversation(self, round: int, role: str) -> Conversation | None:
        """Returns None if it has been deleted or is damaged. A conversation only saves money, so that is no error."""
        try:
            return _read(Conversation, self._conversation_path(round, role))
        except Failure:
            return None

    def store_conversation(self, round: int, role: str, conversation: Conversation) -> None:
        write_atomically(self._conversation_path(round, role), conversation.model_dump_json())

    @property
    def steps(self) -> Path:
        return self.folder / "steps"

    @contextmanager
    def making_round(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Holds the lock under which a round is made, so that two processes do not both pay for it.

        `on_wait` is called first if another process has the lock.
        """
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self.folder / ".working", wait=False))
            except BlockingIOError:
                on_wait()
                stack.enter_context(locked(self.folder / ".working"))
            yield

    @property
    def decisions_path(self) -> Path:
        return self.folder / "decisions.jsonl"

    def decision_log(self) -> DecisionLog:
        return read_log(self.decisions_path)

    def decisions(self) -> list[Decision]:
        """Returns the log's intact lines. What they add up to is in `state`."""
        return self.decision_log().decisions

    def decide(self, decision: Decision) -> None:
        """Appends a decision to the log."""
        with self._writing():
            append_decision(self.decisions_path, decision)

    def store_attempt(self, attempt: PostAttempt) -> None:
        with self._writing():
            write_atomically(self._attempt_path, attempt.model_dump_json(exclude_none=True))

    def finish_attempt(self, post: Decision) -> None:
        """Logs a post that the forge has in full, and deletes its attempt."""
        with self._writing():
            append_decision(self.decisions_path, post)
            self._attempt_path.unlink(missing_ok=True)

    def closed(self) -> Change | None:
        """Returns the change as it was when it left the queue, or None if it has not left."""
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
        journal.reset(self.folder.parent)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Locks the change, and records the write in the journal: also beforehand, in case the process is killed."""
        with locked(self.folder):
            journal.record_write(self.folder)
            try:
                yield
            finally:
                journal.record_write(self.folder)

    @property
    def _attempt_path(self) -> Path:
        return self.folder / "attempt.json"

    def _attempt(self) -> PostAttempt | None:
        """A damaged attempt counts as none, since the markers on the forge also tell what has arrived."""
        with suppress(Failure):
            return _read(PostAttempt, self._attempt_path)
        return None

    def _readable_diff(self, round: int) -> list[FileDiff]:
        with suppress(Failure):
            return self.stored_code(round).files
        return []

    def _round_folder(self, round: int) -> Path:
        return self.folder / str(round)

    def _conversation_path(self, round: int, role: str) -> Path:
        return self._round_folder(round) / "conversations" / f"{slug(role)}.json"


class Artifacts:
    """The stores of all changes, by key."""

    def __init__(self, home: Home) -> None:
        self.folder = home.artifacts

    def __getitem__(self, key: str) -> ChangeStore:
        return ChangeStore(self.folder / slug(key))

    def find(self, name: str) -> ChangeStore:
        """Returns the store of the change that has a round, and whose key is `name` or ends in it."""
        if self[name].rounds():
            return self[name]
        ending = slug(name).rpartition("-")[0]
        folders = self.folder.glob(f"*{ending}-*/")
        reviews = (ChangeStore(folder).latest() for folder in folders)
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
