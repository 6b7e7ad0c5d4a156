"""One round from start to end: fetch, map, brief, review, file. The daemon, the terminal and the gate all use it."""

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
from reviewd.engine.passes import PassSession, RoundResources
from reviewd.engine.review import ReviewEngine
from reviewd.errors import Cancelled, Misuse
from reviewd.home import Home
from reviewd.outcomes.spend import Allowance, Ledger
from reviewd.records.change import Call, Change
from reviewd.records.decision import Action, Channel, Decision
from reviewd.records.outcome import Fault
from reviewd.records.review import Depth, Review, ReviewStatus
from reviewd.records.usage import Conversation
from reviewd.rounds import briefing
from reviewd.rounds.analysis import RoundAnalysis, is_of
from reviewd.rounds.carrying import Carrier
from reviewd.rounds.fetching import ChangeOrigin, fetch, fetch_related

UNDER_WAY = "Its review is under way."
PATIENCE = 3
"""How many rounds may ask for changes before a conversation is suggested instead."""


@dataclass(frozen=True)
class RoundCallbacks:
    """How the caller follows a round, and stops it."""

    step: Callable[[str], None] = lambda name: None
    check: Callable[[], None] = lambda: None
    """Runs before every call to a model, and raises `Cancelled` if the round is no longer wanted."""
    newer_head: Callable[[], str | None] = lambda: None
    drafted: Callable[[DraftReview, Brief], None] = lambda draft, brief: None
    """Sees the draft before its critic does. It is for measuring critics, and never for showing to anyone."""
    preview: bool = True
    """File the diagrams as soon as they are there, for someone who looks before the models have finished."""


class RoundRunner:
    def __init__(self, home: Home, settings: Settings, clock: Clock = now) -> None:
        self.home = home
        self.settings = settings
        self.clock = clock
        self.artifacts = Artifacts(home)

    def map(self, change: Change, origin: ChangeOrigin, why: str) -> Review:
        """A page that is marked as not reviewed, for this reason. A round that has been reviewed stays as it is."""
        change_store = self.artifacts[change.key]
        with change_store.working():
            latest = change_store.latest()
            if latest and is_of(latest, change) and (latest.reviewed or latest.gaps == [why]):
                return latest
            analysis, mapped = self._analyse(change, origin)
            return self._file(analysis, mapped.but(gaps=[why]))

    def review(
        self,
        change: Change,
        origin: ChangeOrigin,
        team: Team,
        *,
        depth: Depth | None = None,
        again: bool = False,
        watch: RoundCallbacks | None = None,
    ) -> Review:
        """A head that has been reviewed is not paid for twice, unless `again` asks for that."""
        change_store, watch = self.artifacts[change.key], watch or RoundCallbacks()
        with change_store.working():
            latest = change_store.latest()
            if latest and latest.reviewed and is_of(latest, change) and not again:
                return latest
            watch.step("mapping")
            analysis, mapped = self._analyse(change, origin)
            if (before := analysis.against_reviewed) and before.delta.empty and not again:
                carrier = Carrier(before.review, change_store.stance(analysis.number), analysis.workspace)
                return self._file(analysis, carrier.review(mapped).but(superseded_by=watch.newer_head()))
            mapped = mapped.but(depth=depth or self.settings.review.depth, same_family=team.same_family)
            if again and mapped.delta:
                mapped = mapped.but(delta=mapped.delta.but(whole="a whole new review was asked for"))
            if watch.preview:
                self._file(analysis, mapped.but(gaps=[UNDER_WAY]))
            return self._review(analysis, mapped, origin, team, watch)

    def ask(self, key: str, question: str, finding: str | None, team: Team, via: Channel = Channel.INBOX) -> Decision:
        """Put the person's question to the reviewer, and keep the answer with their decisions."""
        change_store = self.artifacts[key]
        with change_store.working():
            review = change_store.latest()
            if not (review and review.reviewed):
                raise Misuse(f"{key} has no finished review to ask about.")
            settled = [*review.set_aside, *(earlier.finding for earlier in review.earlier)]
            known = change_store.stance(review.round).findings(review) + settled
            about = next((each for each in known if each.id == finding), None)
            brief = briefing.recall(self.home, self.settings, review, self.clock())
            session = PassSession(briefing.FOLLOW_UP, team.reviewer, 1, brief, self.resources(key, RoundCallbacks()))
            session.conversation = briefing.conversation(change_store, review)
            answer = followup.answer(question, about, session)
            assert session.conversation
            change_store.store_conversation(
                review.carried_from or review.round, briefing.FOLLOW_UP, session.conversation
            )
        asked = Decision(at=self.clock(), round=review.round, action=Action.ASK, via=via, finding=finding)
        change_store.decide(decision := asked.but(text=question, answer=answer))
        return decision

    def resources(self, key: str, watch: RoundCallbacks, steps: Path | None = None) -> RoundResources:
        ledger = Ledger(self.home, self.clock)

        def allowance(role: str, share: float) -> Allowance:
            return Allowance(ledger, self.settings.budget, key=key, role=role, share=share, check=watch.check)

        return RoundResources(allowance, steps, watch.step, watch.drafted)

    def _analyse(self, change: Change, origin: ChangeOrigin) -> tuple[RoundAnalysis, Review]:
        workspace = fetch(self.home, change, origin.refs(change))
        related, notes = fetch_related(self.home, self.settings.related, change.repo)
        analysis = RoundAnalysis(self.home, self.settings, self.artifacts[change.key], change, workspace, related)
        mapped = analysis.record(self.clock())
        return analysis, mapped.but(notes=notes, overlaps=overlaps(self.home, change, mapped.map, self.clock()))

    def _review(
        self, analysis: RoundAnalysis, mapped: Review, origin: ChangeOrigin, team: Team, watch: RoundCallbacks
    ) -> Review:
        panel = None
        try:
            team.require()
            briefed_at = self.clock()
            brief = briefing.brief(analysis, mapped, origin.threads(analysis.change), self.settings)
            panel = ReviewEngine(brief, team, self.resources(mapped.key, watch, analysis.change_store.steps))
            review = panel.review(mapped.but(briefed_at=briefed_at, notes=mapped.notes + brief.guidance.notes))
        except Cancelled:
            self._file(analysis, mapped.but(gaps=["Its review was stopped before it finished."]))
            raise
        except Exception as error:
            fault = Fault.of(error)
            status = ReviewStatus.MAP_ONLY if fault.pause else ReviewStatus.FAILED
            passes = [each for each in (panel.passes if panel else ()) if each.usage.tokens]
            self._file(analysis, mapped.but(status=status, gaps=[str(fault)], passes=passes))
            raise
        review = review.but(superseded_by=watch.newer_head(), talk_instead=self._going_in_circles(analysis, review))
        conversations = {role: each.conversation for role, each in panel.sessions.items() if each.conversation}
        return self._file(analysis, review, conversations)

    def _going_in_circles(self, analysis: RoundAnalysis, review: Review) -> bool:
        """What the person called a round counts; where they made no call, what was recommended."""
        calls = {
            each.carried_from or each.round: analysis.change_store.stance(each.round).call or each.recommendation
            for each in analysis.history
            if each.reviewed
        }
        asked = list(calls.values()).count(Call.REQUEST_CHANGES)
        return asked >= PATIENCE and review.recommendation is Call.REQUEST_CHANGES

    def _file(
        self, analysis: RoundAnalysis, review: Review, conversations: Mapping[str, Conversation] | None = None
    ) -> Review:
        review = review.but(finished_at=self.clock())
        listing = analysis.listing(review)
        return analysis.change_store.file(
            review, listing, pages.render(review, listing, self.home.cache), conversations or {}
        )
