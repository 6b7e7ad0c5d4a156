"""All that a round's page shows besides the record: what the person has made of it, and where the change now stands."""

from functools import cached_property

from reviewd.artifacts import ChangeStore
from reviewd.atlas.overlaps import overlaps
from reviewd.inbox.fate import fate
from reviewd.inbox.habits import Habits
from reviewd.inbox.rows import InboxRow, InboxSection
from reviewd.inbox.screen import ScreenRequest
from reviewd.pages.page import ReviewPage
from reviewd.posting.draft import OutgoingReview
from reviewd.records.decision import Action, Decision
from reviewd.records.diff import FileDiff, StoredCode
from reviewd.records.finding import EarlierFinding, Finding, Fit
from reviewd.records.review import Review
from reviewd.rounds.deciding import DecisionRecorder


def address(change_store: ChangeStore, round: int) -> str:
    return f"/reviews/{change_store.folder.name}/{round}"


class RoundView:
    def __init__(self, visit: ScreenRequest, desk: DecisionRecorder) -> None:
        self._visit = visit
        self._listing = desk.change_store.listing(desk.review.round)
        self.desk = desk
        self.review = desk.review
        self.address = address(desk.change_store, self.review.round)
        self.draft = OutgoingReview(self.review, self._listing.files, desk.change_store.decisions())
        self.stance = self.draft.stance
        self.ticked = self.stance.ticked(self.review)
        self.item = visit.board.items.get(self.review.key)
        self.entry = visit.board.entries.get(self.review.key)
        self.shown = f"{self.review.head}-{self.review.status}-{self.review.finished_at.timestamp():.0f}"
        """Tells one filing of a round from another."""
        self.abridged = visit.headers.get("x-shown") == self.shown
        """The browser has this filing, and is not sent again the diagrams and code that no decision can bear on."""
        self.open = desk.recommendation_open or not visit.context.settings.inbox.hide_recommendation

    def page(self) -> ReviewPage:
        review, aside = self._as_shown(), {each.id for each in self.review.set_aside}
        findings = [each for each in self.draft.standing if not (each.id in aside and each.id in self.stance.dropped)]
        listing = _abridged(self._listing, review, findings) if self.abridged else self._listing
        return ReviewPage(review, listing, findings)

    def exchanges(self, finding: str | None) -> list[Decision]:
        asked = (each for each in self.draft.decisions if each.action is Action.ASK)
        return [each for each in asked if each.finding == finding and each.round <= self.review.round]

    def original(self, finding: Finding) -> Finding | None:
        """As the person first met it, if they have changed it since."""
        met = next((each.before for each in self.draft.decisions if each.finding == finding.id and each.before), None)
        return met if met and met.by != "person" and self.stance.worded(met) != met else None

    def fate(self, name: str) -> str:
        return fate(self.draft, name)

    @property
    def earlier_call(self) -> Decision | None:
        """The call on the review that this round carries over."""
        first = self.review.carried_from or self.review.round
        calls = (each for each in reversed(self.draft.decisions) if each.action is Action.CALL)
        return next((each for each in calls if first <= each.round < self.review.round), None)

    @cached_property
    def following(self) -> InboxRow | None:
        """The next change that waits for the person."""
        sections = self._visit.board.sections
        rows = (row for section in (InboxSection.BACK, InboxSection.NEEDS) for row in sections.get(section, ()))
        return next((row for row in rows if row.entry and row.change.key != self.review.key), None)

    @property
    def habits(self) -> Habits:
        return Habits.of(self._visit.board.entries.values())

    def _as_shown(self) -> Review:
        """What is closed is not in the record that the templates get, so none of them can let it slip."""
        review, visit = self.review, self._visit
        if self.item and not self.desk.overtaken:
            review = review.but(overlaps=overlaps(visit.context.home, review.change, review.map, visit.now))
        if review.fit and self.stance.fit_question:
            review = review.but(fit=review.fit.but(question=self.stance.fit_question))
        if self.open:
            return review
        return review.but(recommendation=None, rationale="", case_against="", talk_instead=False)


def _abridged(listing: StoredCode, review: Review, findings: list[Finding]) -> StoredCode:
    """Without the lines of the files that nothing on the page points into."""
    placed = [*findings, *review.set_aside, *(each.finding for each in review.earlier)]
    graded: list[Finding | EarlierFinding | Fit] = [*placed, *review.earlier, *filter(None, [review.fit])]
    quoting = [*graded, *(each.critique for each in graded), *(each.justification for each in review.signals)]
    paths = {quote.path for each in quoting if each for quote in each.evidence}
    paths |= {each.path for each in placed} | {each.path for each in review.signals if each.path}

    def cut(files: list[FileDiff]) -> list[FileDiff]:
        return [file if {file.path, file.old_path} & paths else file.but(hunks=[]) for file in files]

    return listing.but(files=cut(listing.files), since=cut(listing.since), conflicts=[])
