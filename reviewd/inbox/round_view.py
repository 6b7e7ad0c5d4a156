"""What a round's page in the inbox shows besides the record: the person's decisions, and where the change stands."""

from functools import cached_property

from reviewd.artifacts import ChangeStore
from reviewd.atlas.overlaps import overlaps
from reviewd.guidance.folder import DIRECTION, GuidanceFolder, applies
from reviewd.inbox.fate import describe_fate
from reviewd.inbox.habits import Habits
from reviewd.inbox.reading import round_diffs
from reviewd.inbox.rows import InboxRow
from reviewd.inbox.screen import ScreenRequest
from reviewd.pages.page import ReviewPage
from reviewd.posting.proofs import body_with_proof
from reviewd.records.change import Thread
from reviewd.records.decision import Decision
from reviewd.records.diff import FileDiff
from reviewd.records.finding import Finding
from reviewd.records.review import Review
from reviewd.records.state import ReviewState
from reviewd.records.threads import CONVERSATION, PlacedThread
from reviewd.records.wording import PERSON, join_typed
from reviewd.rounds.suggesting import replaceable_lines, starting_text


def round_address(change_store: ChangeStore, round: int) -> str:
    return f"/reviews/{change_store.folder.name}/{round}"


class RoundView:
    """The templates get it as `view`."""

    def __init__(self, visit: ScreenRequest, change_store: ChangeStore, state: ReviewState) -> None:
        self._visit = visit
        self.change_store = change_store
        self.state = state
        self.review = review = state.review
        self.address = round_address(change_store, review.round)
        self.row = visit.listing.row(review.key)
        self.version = f"{review.head}-{review.status}-{review.finished_at.timestamp():.0f}"
        """Changes when the round is stored again, as it is when its review follows its diagrams."""
        is_hidden_by_default = visit.context.settings.inbox.hide_recommendation
        self.shows_recommendation = state.is_recommendation_open or not is_hidden_by_default

    def page(self) -> ReviewPage:
        set_aside_ids = {finding.id for finding in self.review.set_aside}
        findings = [
            finding
            for finding in self.state.standing
            if not (finding.id in set_aside_ids and self.state.is_dropped(finding.id))
        ]
        return ReviewPage(self._review_as_shown(), round_diffs(self._visit), findings)

    def exchanges(self, id: str | None) -> list[Decision]:
        """Returns the questions and answers about a finding or, for None, about the whole change."""
        return [exchange for exchange in self.state.exchanges if exchange.finding == id]

    def original(self, finding: Finding) -> Finding | None:
        """Returns a model's finding as the person first saw it, if they have changed it since."""
        judgment = self.state.judgments.get(finding.id)
        original = judgment.original if judgment else None
        if original and original.by != PERSON and self.state.reword(original).but(suggestion=None) != original:
            return original
        return None

    def typed_text(self, finding: Finding) -> str | None:
        """Returns the text of a comment of the person's own, and None for a model's finding."""
        return join_typed(finding) if finding.by == PERSON else None

    def guidance_files(self, document: str) -> list[str]:
        """Returns the files on the guidance screen that a document of this round was made from."""
        names = GuidanceFolder(self._visit.context.home.guidance).names()
        if document == DIRECTION:
            repo = self.review.change.repo.key
            return [name for name in names if name.rpartition("/")[2] == DIRECTION and applies(name, repo)]
        return [document] if document in names else []

    def fate(self, id: str) -> str:
        return describe_fate(self.state, id)

    @cached_property
    def next_row(self) -> InboxRow | None:
        """The next change that waits for the person."""
        return self._visit.listing.next_waiting(self.review.key)

    @property
    def threads(self) -> list[PlacedThread]:
        """The conversation comes first. It is there even if it is empty, so that the person can start it."""
        threads = sorted(self.state.threads, key=lambda placed: (placed.path or "", placed.line or 0))
        if threads and not threads[0].path:
            return threads
        return [PlacedThread(Thread(id=CONVERSATION, comments=[]), None, None), *threads]

    def has_thread_on_line(self, finding: Finding) -> bool:
        """Returns whether the diff shows the thread that posting the finding started."""
        return any(placed.line and placed.thread.finding == finding.id for placed in self.state.threads)

    def body_with_proof(self, finding: Finding) -> str | None:
        return body_with_proof(finding)

    def suggestion_text(self, finding: Finding, diff: FileDiff) -> str | None:
        """Returns what the form for a suggestion starts with, or None if the finding cannot have one."""
        lines = replaceable_lines(finding, [diff])
        return starting_text(finding, lines) if lines else None

    @property
    def habits(self) -> Habits:
        return Habits.of(self._visit.listing.entries.values())

    def _review_as_shown(self) -> Review:
        """A hidden recommendation is removed from the record that the templates get, so that none can show it."""
        review, visit = self.review, self._visit
        if self.row and self.row.item and self.state.is_latest:
            review = review.but(overlaps=overlaps(visit.context.home, review, visit.now))
        links = self.change_store.links()
        if links and links.head == review.head:
            review = review.but(
                change=review.change.but(ci=links.ci),
                linked_issues=links.linked_issues,
                failing_checks=links.failing_checks,
            )
        if review.fit:
            review = review.but(fit=review.fit.but(question=self.state.question.text))
        if self.shows_recommendation:
            return review
        return review.but(recommendation=None, rationale="", case_against="", talk_instead=False)
