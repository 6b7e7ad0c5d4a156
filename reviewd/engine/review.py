"""Runs the passes of one round in order: the drafters side by side, and then the critic."""

from reviewd.agents.interface import Team
from reviewd.engine import critic, drafting, lead
from reviewd.engine.brief import Brief
from reviewd.engine.conclusion import conclude
from reviewd.engine.passes import WHOLE_CAP, PassSession, RoundResources, diff_room
from reviewd.records.review import Pass, Review

# The shares of the round's cap that are held for these passes, whatever the others spend.
CRITIC_FLOOR = 0.3
LEAD_FLOOR = 0.3
ALL_READERS_FLOOR = 0.5
"""Where several readers share a whole repository, this is divided among them."""


class ReviewEngine:
    """The models' work on one round."""

    def __init__(self, brief: Brief, team: Team, resources: RoundResources) -> None:
        self.brief = brief
        self.resources = resources
        self.plan = drafting.DraftPlan.of(brief, diff_room(team.reviewer))
        self.readers = [lead.ROLE, *self.plan.readers]
        floors = dict.fromkeys(self.readers, min(LEAD_FLOOR, ALL_READERS_FLOOR / len(self.readers)))
        floors |= dict.fromkeys(self.plan.specialists, 0.0)
        floors[critic.ROLE] = CRITIC_FLOOR
        self.budget = resources.shared_budget(floors, brief)
        self.sessions: dict[str, PassSession] = {}
        for role in floors:
            agent = team.critic if role == critic.ROLE else team.reviewer
            self.sessions[role] = PassSession(role, agent, WHOLE_CAP, brief, resources, self.budget)

    def review(self, mapped: Review) -> Review:
        """Returns the finished record of a round that so far has only its map."""
        self.resources.announce("drafting")
        draft = drafting.draft(self.plan, self.brief, self.sessions, self.budget)
        self.resources.drafted(draft, self.brief)
        self.resources.announce("critiquing")
        critiqued = critic.critique(draft, self.sessions[critic.ROLE], self.brief)
        return conclude(mapped, critiqued, self.passes, set(self.readers), self.brief)

    @property
    def passes(self) -> list[Pass]:
        """What each pass has done and spent so far, also if the round has failed."""
        return [session.record for session in self.sessions.values()]
