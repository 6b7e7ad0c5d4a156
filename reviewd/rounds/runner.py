"""Runs one review round: fetch, map, brief, review, store. The daemon, the CLI and the gate all call it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from reviewd import pages
from reviewd.agents.interface import Team
from reviewd.artifacts import Artifacts
from reviewd.atlas.overlaps import overlaps
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.engine import followup
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.engine.passes import WHOLE_CAP, PassSession, RoundResources
from reviewd.engine.review import ReviewEngine
from reviewd.errors import Cancelled, Cause, Misuse
from reviewd.home import Home
from reviewd.outcomes.spend import Allowance, Ledger
from reviewd.records.change import Call, Change, ChangeState
from reviewd.records.decision import FIT, Action, Channel, Decision
from reviewd.records.outcome import Fault
from reviewd.records.review import Depth, Review, ReviewStatus
from reviewd.records.usage import Conversation
from reviewd.rounds import briefing
from reviewd.rounds.analysis import RoundAnalysis, covers
from reviewd.rounds.background import prepare
from reviewd.rounds.carrying import with_present_checks
from reviewd.rounds.fetching import ChangeOrigin, again_if_damaged, fetch, fetch_related, is_target_rewritten
from reviewd.rounds.ownership import with_ownership
from reviewd.rounds.running import RoundSandbox
from reviewd.storage import locked

UNDER_WAY = "Its review is under way."
MOST_REQUESTS_FOR_CHANGES = 3
"""How many rounds may ask for changes before a conversation is suggested instead."""


@dataclass(frozen=True)
class RoundCallbacks:
    """The callbacks by which the caller follows a round, and stops it."""

    step: Callable[[str], None] = lambda name: None
    check: Callable[[], None] = lambda: None
    """Runs before every call to a model, and raises `Cancelled` if the round is no longer wanted."""
    newer_head: Callable[[], str | None] = lambda: None
    drafted: Callable[[DraftReview, Brief], None] = lambda draft, brief: None
    """Receives the draft before the critic does. It is for evaluating critics, and the draft must not be shown."""
    waiting: Callable[[], None] = lambda: None
    """Called if the round has to wait, because another process is working on the same change."""
    preview: bool = True
    """Whether to store the diagrams at once, for a person who opens the page before the models have finished."""


class RoundRunner:
    """Makes and stores the rounds of any change."""

    def __init__(self, home: Home, settings: Settings, clock: Clock = now) -> None:
        self.home = home
        self.settings = settings
        self.clock = clock
        self.artifacts = Artifacts(home)

    def map(
        self,
        change: Change,
        origin: ChangeOrigin,
        why: str,
        *,
        callbacks: RoundCallbacks | None = None,
        run: bool = False,
        again: bool = False,
    ) -> Review:
        """Stores a round with diagrams and no review, for the reason `why`. A reviewed round stays as it is.

        With `run`, its tests and checks are run too, if its repository has a sandbox. With `again`, a stored map
        is computed anew.
        """
        change_store = self.artifacts[change.key]
        callbacks = callbacks or RoundCallbacks()
        with change_store.making_round(callbacks.waiting):
            latest = change_store.readable_latest()
            run = run and bool(self.settings.sandbox)
            is_mapped = latest and latest.gaps == [why] and not (run or again)
            if latest and covers(latest, change) and (latest.reviewed or is_mapped):
                return latest
            analysis, mapped = self._analyse(change, origin)
            if run:
                with RoundSandbox(self.settings, analysis, origin) as sandbox:
                    mapped = sandbox.with_runs(mapped, callbacks.step, callbacks.check)
            if change.state is ChangeState.OPEN or not analysis.against_reviewed:
                return self._store(analysis, mapped.but(gaps=[why]))

            # No later round will follow a closed change, so its last page has to show the review that it did get.
            carrier = analysis.carrier(analysis.against_reviewed)
            if analysis.against_reviewed.delta.empty:
                return self._store(analysis, carrier.review(mapped))
            reviewed = carrier.previous
            gap = (
                f"Round {reviewed.round} reviewed {reviewed.head[:7]}. The author then pushed {change.head[:7]}, "
                f"which was {change.state} before any model had reviewed it."
            )
            return self._store(analysis, carrier.unchecked(mapped).but(gaps=[gap]))

    def review(
        self,
        change: Change,
        origin: ChangeOrigin,
        team: Team,
        *,
        depth: Depth | None = None,
        again: bool = False,
        callbacks: RoundCallbacks | None = None,
    ) -> Review:
        """Reviews the change's head. One that has been reviewed is not paid for twice, unless `again` is set."""
        change_store = self.artifacts[change.key]
        callbacks = callbacks or RoundCallbacks()
        with change_store.making_round(callbacks.waiting):
            latest = change_store.readable_latest()
            if latest and not again and self._still_applies(latest, change, origin):
                return latest
            callbacks.step("mapping")
            analysis, mapped = self._analyse(change, origin)
            comparison = analysis.against_reviewed
            if comparison and comparison.delta.empty and not again:
                with RoundSandbox(self.settings, analysis, origin) as sandbox:
                    mapped = sandbox.with_runs(mapped, callbacks.step, callbacks.check)
                carried = analysis.carrier(comparison).review(mapped)
                carried = with_present_checks(carried, prepare(origin.background(change)))
                return self._store(analysis, carried.but(superseded_by=callbacks.newer_head()))
            mapped = mapped.but(depth=depth or self.settings.review.depth, same_family=team.same_family)
            if again and mapped.delta:
                mapped = mapped.but(delta=mapped.delta.but(whole="a whole new review was asked for"))
            if callbacks.preview:
                self._store(analysis, mapped.but(gaps=[UNDER_WAY]))
            with RoundSandbox(self.settings, analysis, origin) as sandbox:
                return self._review(analysis, mapped, origin, team, callbacks, sandbox)

    def ask(
        self,
        key: str,
        question: str,
        finding_id: str | None,
        team: Team,
        via: Channel = Channel.INBOX,
        round: int | None = None,
    ) -> Decision:
        """Asks the reviewer of `round`, or of the last reviewed round before it, and logs the question and answer."""
        change_store = self.artifacts[key]
        candidates = [review for review in change_store.readable_reviews() if round is None or review.round <= round]
        review = next((review for review in reversed(candidates) if review.reviewed), None)
        if not review:
            raise Misuse(f"{key} has no finished review to ask about.")
        settled = [*review.set_aside, *(earlier.finding for earlier in review.earlier)]
        known = change_store.state(review.round).standing + settled
        finding = next((finding for finding in known if finding.id == finding_id), None)
        if finding_id and not finding and not (finding_id == FIT and review.fit):
            raise Misuse(f"Round {review.round} has no finding {finding_id}.", cause=Cause.NOT_FOUND)

        # Questions extend one conversation, so they take turns. They do not wait for a round that is being made.
        with locked(change_store.folder / ".asking"):
            brief = briefing.recall(self.home, self.settings, review, self.clock())
            resources = self.resources(key, RoundCallbacks())
            session = PassSession(briefing.FOLLOW_UP, team.reviewer, WHOLE_CAP, brief, resources)
            session.conversation = briefing.conversation(change_store, review)
            answer = followup.answer(question, finding, session)
            assert session.conversation
            reviewed_in = review.carried_from or review.round
            change_store.store_conversation(reviewed_in, briefing.FOLLOW_UP, session.conversation)
        decision = Decision(
            at=self.clock(),
            round=review.round,
            head=review.head,
            action=Action.ASK,
            via=via,
            finding=finding_id,
            text=question,
            answer=answer,
        )
        change_store.decide(decision)
        return decision

    def resources(self, key: str, callbacks: RoundCallbacks, steps: Path | None = None) -> RoundResources:
        ledger = Ledger(self.home, self.clock)

        def allowance(role: str, share: float) -> Allowance:
            return Allowance(ledger, self.settings.budget, key=key, role=role, share=share, check=callbacks.check)

        return RoundResources(allowance, steps, callbacks.step, callbacks.drafted)

    def _still_applies(self, review: Review, change: Change, origin: ChangeOrigin) -> bool:
        """Returns whether models reviewed this round, and the change has the same diff as then."""
        if not (review.reviewed and covers(review, change)):
            return False
        return not again_if_damaged(lambda: is_target_rewritten(self.home, review, change, origin.refs(change)))

    def _analyse(self, change: Change, origin: ChangeOrigin) -> tuple[RoundAnalysis, Review]:
        return again_if_damaged(lambda: self._fetch_and_analyse(change, origin))

    def _fetch_and_analyse(self, change: Change, origin: ChangeOrigin) -> tuple[RoundAnalysis, Review]:
        workspace = fetch(self.home, change, origin.refs(change))
        related, notes = fetch_related(self.home, self.settings.related, change.repo)
        analysis = RoundAnalysis(self.home, self.settings, self.artifacts[change.key], change, workspace, related)
        mapped = with_ownership(analysis.record(self.clock()), self.settings.sources, workspace)
        return analysis, mapped.but(notes=mapped.notes + notes, overlaps=overlaps(self.home, mapped, self.clock()))

    def _review(
        self,
        analysis: RoundAnalysis,
        mapped: Review,
        origin: ChangeOrigin,
        team: Team,
        callbacks: RoundCallbacks,
        sandbox: RoundSandbox,
    ) -> Review:
        engine = None
        try:
            mapped = sandbox.with_runs(mapped, callbacks.step, callbacks.check)
            if mapped.runs and callbacks.preview:
                self._store(analysis, mapped.but(gaps=[UNDER_WAY]))
            team.require()
            briefed_at = self.clock()
            brief = sandbox.added_to(briefing.brief(analysis, mapped, origin, self.settings), mapped)
            engine = ReviewEngine(brief, team, self.resources(mapped.key, callbacks, analysis.change_store.steps))
            review = engine.review(mapped.but(briefed_at=briefed_at, notes=mapped.notes + brief.guidance.notes))
        except Cancelled:
            self._store(analysis, mapped.but(gaps=["Its review was stopped before it finished."]))
            raise
        except Exception as error:
            fault = Fault.of(error)
            status = ReviewStatus.MAP_ONLY if fault.pause else ReviewStatus.FAILED
            passes = [paid for paid in engine.passes if paid.usage.tokens] if engine else []
            self._store(analysis, mapped.but(status=status, gaps=[str(fault)], passes=passes))
            raise
        review = review.but(
            superseded_by=callbacks.newer_head(), talk_instead=self._should_talk_instead(analysis, review)
        )
        conversations = {
            role: session.conversation for role, session in engine.sessions.items() if session.conversation
        }
        return self._store(analysis, review, conversations)

    def _should_talk_instead(self, analysis: RoundAnalysis, review: Review) -> bool:
        """Counts the reviews that asked for changes: by the person's call, or without one by the recommendation."""
        calls = {
            earlier.carried_from or earlier.round: analysis.change_store.state(earlier.round).call
            or earlier.recommendation
            for earlier in analysis.history
            if earlier.reviewed
        }
        requests = list(calls.values()).count(Call.REQUEST_CHANGES)
        return requests >= MOST_REQUESTS_FOR_CHANGES and review.recommendation is Call.REQUEST_CHANGES

    def _store(
        self, analysis: RoundAnalysis, review: Review, conversations: Mapping[str, Conversation] | None = None
    ) -> Review:
        review = review.but(finished_at=self.clock())
        listing = analysis.stored_code(review)
        threads = analysis.change_store.threads_on(review, listing)
        page = pages.render(review, listing, self.home.cache, analysis.workspace, threads)
        return analysis.change_store.store_round(review, listing, page, conversations or {})
