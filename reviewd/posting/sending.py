"""Sends the person's review to the forge: what they previewed, and once."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from reviewd import forges
from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.clock import Clock, now
from reviewd.config.sources import Source
from reviewd.errors import Cause, Failure, Misuse, Pause
from reviewd.forges import writers
from reviewd.forges.markers import markers
from reviewd.forges.writers.interface import CommentsRejected, ForgeWriter
from reviewd.home import Home
from reviewd.posting.draft import OutgoingReview
from reviewd.posting.preview import Preview, build
from reviewd.records.change import Change, ForgeKind, Thread
from reviewd.records.decision import Action, Channel, Decision
from reviewd.storage import locked


@dataclass(frozen=True)
class Receipt:
    url: str | None
    repeated: bool = False
    """It had been posted before, and nothing was sent now."""
    notes: Sequence[str] = ()


class _Situation(NamedTuple):
    change: Change
    threads: list[Thread]
    preview: Preview


class Poster:
    def __init__(self, home: Home, sources: Sequence[Source], clock: Clock = now) -> None:
        self._artifacts = Artifacts(home)
        self._sources = sources
        self._clock = clock

    def preview(self, key: str, round: int | None = None) -> Preview:
        """Of the latest round, unless told. Whatever keeps it from the forge is its `obstacle`, and no error."""
        draft = self._draft(key, round)
        offline = build(draft, draft.review.change)
        try:
            with self._writer(draft) as writer:
                return _look(writer, draft).preview
        except Failure as failure:
            return offline.but(obstacle=str(failure))

    def post(self, key: str, digest: str, round: int | None = None, via: Channel = Channel.INBOX) -> Receipt:
        """Post the preview that has this digest. After any failure the draft is kept, and it is safe to post again."""
        round = self._draft(key, round).review.round
        with posting_lock(self._artifacts[key]):
            draft = self._draft(key, round)
            if earlier := next((post for post in draft.posts if post.fingerprint == digest), None):
                return Receipt(earlier.url, repeated=True)
            with self._writer(draft) as writer:
                receipt = _send(writer, draft, digest)
            words = {"call": draft.stance.call, "text": draft.summary, "url": receipt.url, "fingerprint": digest}
            self._artifacts[key].decide(Decision(at=self._clock(), round=round, action=Action.POST, via=via, **words))
            return receipt

    def _draft(self, key: str, round: int | None) -> OutgoingReview:
        change_store = self._artifacts[key]
        rounds = [number for number in change_store.rounds() if round in (None, number)]
        if not rounds:
            raise Misuse(f"There is no {f'round {round}' if round else 'review'} of {key}.", cause=Cause.NOT_FOUND)
        return OutgoingReview(
            change_store.review(rounds[-1]), change_store.listing(rounds[-1]).files, change_store.decisions()
        )

    @contextmanager
    def _writer(self, draft: OutgoingReview) -> Iterator[ForgeWriter]:
        repo = draft.review.change.repo
        if repo.forge is ForgeKind.LOCAL:
            raise Misuse("A local branch has no forge to post to.", fix="Copy the Markdown.")
        if not (source := forges.source_of(repo, self._sources)):
            raise Misuse(f"No source in the settings covers {repo.key}.", fix="Add one with a write_token_env.")
        writer = writers.connect(source)
        with closing(writer.forge):
            yield writer


def posting_lock(change_store: ChangeStore) -> AbstractContextManager[None]:
    return locked(change_store.folder / ".posting")


def _look(writer: ForgeWriter, draft: OutgoingReview) -> _Situation:
    # The head is read last, to leave a push the least time to slip in before the post.
    threads = writer.forge.marked_threads(draft.review.change)
    pending = writer.has_pending(draft.review.change)
    change = writer.forge.refresh(draft.review.change)
    preview = build(draft, change, threads)
    if pending and not preview.obstacle:
        preview = preview.but(
            obstacle=f"You have a pending review of your own at {change.url}. Submit or discard it there."
        )
    return _Situation(change, threads, preview)


def _send(writer: ForgeWriter, draft: OutgoingReview, digest: str) -> Receipt:
    change, threads, preview = _look(writer, draft)
    if _arrived(preview.but(digest=digest), threads):
        return Receipt(change.url, repeated=True)
    if preview.obstacle:
        raise Failure(preview.obstacle, fix="Nothing was posted.")
    if preview.digest != digest:
        raise Failure("The review is no longer as it was previewed, so nothing was posted.", fix="Preview it again.")
    try:
        return Receipt(_submit(writer, change, preview, threads), notes=preview.notes)
    except CommentsRejected as refusal:
        in_body = build(draft, change, threads, in_body=refusal.findings).but(digest=digest)
        threads = writer.forge.marked_threads(change)
        if in_body.obstacle or _arrived(preview, threads):
            raise
        note = f"{refusal.message} The review's body has them instead."
        return Receipt(_submit(writer, change, in_body, threads), notes=[*preview.notes, note])


def _submit(writer: ForgeWriter, change: Change, preview: Preview, threads: Sequence[Thread]) -> str | None:
    try:
        return writer.submit(change, preview.unsent(threads)) or change.url
    except Pause as pause:
        # A forge may store a review and then fail to say so.
        with suppress(Failure):
            if _arrived(preview, writer.forge.marked_threads(change)):
                return change.url
        fix = f"{pause.fix} The draft is kept, and posting it again repeats nothing.".strip()
        raise Pause(pause.message, fix=fix, cause=pause.cause, retry_after=pause.retry_after) from None


def _arrived(preview: Preview, threads: Sequence[Thread]) -> bool:
    return any(marker == preview.marker for marker, _ in markers(threads))
