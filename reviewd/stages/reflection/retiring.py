"""Proposes to retire the rules that only make noise. Counting needs no model."""

from collections.abc import Iterator

from reviewd.guidance.casebook import tallies
from reviewd.records.proposal import PersonResponse, Proposal, ProposalKind
from reviewd.stages.reflection.evidence import changes_in
from reviewd.stages.reflection.past import ReflectionInput

MIN_DROPS = 5
MIN_CHANGES = 3
DROPS_PER_KEPT = 10


def retirements(past: ReflectionInput) -> Iterator[Proposal]:
    """A rule that the person has been asked about is not brought up again."""
    written = {citation for file in past.rules.values() for citation in file.document.citations}
    asked = {each.rule for each in past.proposals if each.kind is ProposalKind.REMOVE}
    for tally in tallies(past.cases):
        rule, kept, dropped = tally.rule, tally.kept, tally.dropped
        if rule not in written or rule in asked or dropped < max(MIN_DROPS, DROPS_PER_KEPT * kept):
            continue
        drops = [case for case in past.cases if case.rule == rule and case.response is PersonResponse.DROPPED]
        if changes_in(drops) >= MIN_CHANGES:
            proposal = past.proposal(ProposalKind.REMOVE, rule, drops, rule=rule)
            reason = f"You dropped {dropped} findings under this rule, and kept {kept}."
            yield proposal.but(reason=reason, why="It removes a rule.", affected=past.affected(proposal))
