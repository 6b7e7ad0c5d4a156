"""Proposes to remove rules whose findings the person nearly always drops. It counts, and calls no model."""

from collections.abc import Iterator

from reviewd.guidance.casebook import tallies
from reviewd.records.proposal import PersonResponse, Proposal, ProposalKind
from reviewd.stages.reflection.evidence import count_changes
from reviewd.stages.reflection.past import ReflectionInput

MIN_DROPS = 5
MIN_CHANGES = 3
DROPS_PER_KEPT = 10


def retirements(past: ReflectionInput) -> Iterator[Proposal]:
    """Yields a proposal for each such rule, unless its removal was proposed before."""
    written = {citation for file in past.rules.values() for citation in file.document.citations}
    asked = {earlier.rule for earlier in past.proposals if earlier.kind is ProposalKind.REMOVE}
    for tally in tallies(past.cases):
        rule, kept, dropped = tally.rule, tally.kept, tally.dropped
        if rule not in written or rule in asked or dropped < max(MIN_DROPS, DROPS_PER_KEPT * kept):
            continue
        drops = [case for case in past.cases if case.rule == rule and case.response is PersonResponse.DROPPED]
        if count_changes(drops) >= MIN_CHANGES:
            proposal = past.proposal(ProposalKind.REMOVE, rule, drops, rule=rule)
            reason = f"You dropped {dropped} findings under this rule, and kept {kept}."
            yield proposal.but(reason=reason, why="It removes a rule.", affected=past.affected(proposal))
