"""The passes of one round, and the order in which they work."""

from reviewd.agents.interface import Team
from reviewd.engine import critic, drafting, lead
from reviewd.engine.brief import Brief
from reviewd.engine.conclusion import conclude
from reviewd.engine.passes import PassSession, RoundResources, room
from reviewd.records.review import Pass, Review

# The round's budget is divided in these proportions, so that the critic's part is there whatever the others spend.
READER, CONSULTANT, CRITIC = 5, 2, 3


class ReviewEngine:
    def __init__(self, brief: Brief, team: Team, resources: RoundResources) -> None:
        self.brief = brief
        self.resources = resources
        self.plan = drafting.DraftPlan.of(brief, room(team.reviewer))
        weights = dict.fromkeys([lead.ROLE, *self.plan.readers], READER)
        weights |= dict.fromkeys(self.plan.consultants, CONSULTANT) | {critic.ROLE: CRITIC}
        total = sum(weights.values())
        self.sessions = {
            role: PassSession(
                role, team.critic if role == critic.ROLE else team.reviewer, weight / total, brief, resources
            )
            for role, weight in weights.items()
        }

    def review(self, mapped: Review) -> Review:
        self.resources.announce("drafting")
        draft = drafting.draft(self.plan, self.brief, self.sessions)
        self.resources.drafted(draft, self.brief)
        self.resources.announce("critiquing")
        report = critic.critique(draft, self.sessions[critic.ROLE], self.brief)
        return conclude(mapped, report, self.passes, {lead.ROLE, *self.plan.readers}, self.brief)

    @property
    def passes(self) -> list[Pass]:
        """What each has done and spent so far, also if the round has failed."""
        return [session.record for session in self.sessions.values()]
