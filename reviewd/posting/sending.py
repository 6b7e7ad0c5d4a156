"""Sends the person's review to the forge: exactly what they previewed, and only once."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass

from reviewd import forges
from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.clock import Clock, now
from reviewd.config.sources import Source
from reviewd.discussion import store_threads
from reviewd.errors import Failure, Misuse, Pause
from reviewd.forges import writers
from reviewd.forges.markers import without_markers
from reviewd.forges.writers.interface import CommentsRejected, ForgeWriter
from reviewd.home import Home
from reviewd.posting.on_forge import PostedComments, reconcile
from reviewd.posting.preview import Preview, build_preview, damage_obstacle
from reviewd.records.change import ForgeKind, Repo
from reviewd.records.decision import Action, Channel, Decision, PostAttempt
from reviewd.records.state import ReviewState
from reviewd.storage import locked


@dataclass(frozen=True)
class Receipt:
    """The result of a post."""

    url: str | None
    repeated: bool = False
    """It had been posted before, and nothing was sent this time."""
    notes: Sequence[str] = ()


class Poster:
    """Previews and posts the reviews of any change."""

    def __init__(self, home: Home, sources: Sequence[Source], clock: Clock = now) -> None:
        self._home = home
        self._artifacts = Artifacts(home)
        self._sources = sources
        self._clock = clock

    def preview(self, key: str, round: int | None = None) -> Preview:
        """Previews a round, by default the latest. A reason why it cannot be posted is its `obstacle`, not an error."""
        change_store = self._artifacts[key]
        state = change_store.state(round)
        files = change_store.stored_code(state.round).files
        offline = build_preview(state, files, state.review.change, PostedComments())
        try:
            with self._connect(state.review.change.repo) as writer, posting_lock(change_store):
                return _Post(writer, self._home, state, self._clock).preview
        except Failure as failure:
            return offline.but(obstacle=damage_obstacle(state) if state.damaged_lines else str(failure))

    def post(self, key: str, digest: str, round: int | None = None, via: Channel = Channel.INBOX) -> Receipt:
        """Posts the preview that has this digest. After any failure the draft is kept, and it is safe to post again."""
        change_store = self._artifacts[key]
        round = change_store.state(round).round
        with posting_lock(change_store):
            state = change_store.state(round)
            if receipt := _earlier_receipt(state, digest):
                return receipt
            with self._connect(state.review.change.repo) as writer:
                return _Post(writer, self._home, state, self._clock).send(digest, via)

    @contextmanager
    def _connect(self, repo: Repo) -> Iterator[ForgeWriter]:
        if repo.forge is ForgeKind.LOCAL:
            raise Misuse("A local branch has no forge to post to.", fix="Copy the Markdown.")
        source = forges.source_of(repo, self._sources)
        if not source:
            raise Misuse(f"No source in the settings covers {repo.key}.", fix="Add one with a write_token_env.")
        writer = writers.connect(source)
        with closing(writer.forge):
            yield writer


def posting_lock(change_store: ChangeStore) -> AbstractContextManager[None]:
    """Returns the lock that is held from reading the forge until what it has is logged."""
    return locked(change_store.folder / ".posting")


class _Post:
    """One post of one round. Creating it reads the forge and builds the preview. The posting lock must be held."""

    def __init__(self, writer: ForgeWriter, home: Home, state: ReviewState, clock: Clock) -> None:
        self._writer = writer
        self._home = home
        self._change_store = Artifacts(home)[state.review.key]
        self._clock = clock
        self._state = state
        self._files = self._change_store.stored_code(state.round).files
        self._read_forge()
        has_pending = writer.has_pending(state.review.change)
        # The head is read last, to leave a push the least time to come between this and the post.
        self._change = writer.forge.refresh(state.review.change)
        self.preview = build_preview(self._state, self._files, self._change, self._posted)
        if has_pending and not self.preview.obstacle:
            obstacle = f"You have a pending review of your own at {self._change.url}. Submit or discard it there."
            self.preview = self.preview.but(obstacle=obstacle)

    def send(self, digest: str, via: Channel) -> Receipt:
        preview = self.preview
        if receipt := _earlier_receipt(self._state, digest):
            return receipt
        if preview.obstacle:
            raise Failure(preview.obstacle, fix="Nothing was posted.")
        if preview.digest != digest:
            message = "The review is no longer as it was previewed, so nothing was posted."
            raise Failure(message, fix="Preview it again.")
        try:
            return Receipt(self._submit(preview, via), notes=preview.notes)
        except CommentsRejected as refusal:
            self._read_forge()
            fallback = build_preview(self._state, self._files, self._change, self._posted, in_body=refusal.findings)
            if fallback.obstacle or fallback.digest != digest:
                raise
            note = f"{refusal.message} The review's body has them instead."
            return Receipt(self._submit(fallback, via), notes=[*preview.notes, note])

    def _submit(self, preview: Preview, via: Channel) -> str | None:
        """Stores the attempt, sends the review and logs it. Returns the review's address."""
        post = Decision(
            at=self._clock(),
            round=preview.round,
            head=preview.head,
            action=Action.POST if preview.call else Action.POST_REPLIES,
            via=via,
            call=self._state.call if preview.call else None,
            text=self._state.summary.text if preview.call else "",
            url=self._change.url,
            fingerprint=preview.digest,
            sent=preview.texts,
        )
        self._change_store.store_attempt(PostAttempt(post=post))
        try:
            url = self._writer.submit(self._change, preview.with_markers()) or self._change.url
        except CommentsRejected:
            raise
        except Failure as failure:
            # A forge may store a review, or part of one, and then fail to say so.
            with suppress(Failure):
                self._read_forge()
            if _earlier_receipt(self._state, preview.digest):
                return self._change.url
            if not isinstance(failure, Pause):
                raise
            fix = f"{failure.fix} The draft is kept, and posting it again repeats nothing.".strip()
            raise Pause(failure.message, fix=fix, cause=failure.cause, retry_after=failure.retry_after) from None
        self._change_store.finish_attempt(post.but(url=url))
        if preview.replies or preview.resolutions:
            with suppress(Failure):  # The post has succeeded. The page reads the threads again when it is opened.
                store_threads(self._home, self._change, self._writer.forge.threads(self._change))
        return url

    def _read_forge(self) -> None:
        change = self._state.review.change
        threads = self._writer.forge.marked_threads(change)
        store_threads(self._home, change, without_markers(threads))
        self._posted = PostedComments(threads)
        self._state = reconcile(self._change_store, self._state.round, self._posted, self._clock())


def _earlier_receipt(state: ReviewState, digest: str) -> Receipt | None:
    post = next((post for post in (*state.posts, *state.reply_posts) if post.fingerprint == digest), None)
    return Receipt(post.url, repeated=True) if post else None
