"""The input of a reflection run: the cases, the earlier proposals and the guidance."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Self

from reviewd.guidance.editing import version
from reviewd.guidance.folder import DIRECTION, GuidanceFolder, applies
from reviewd.guidance.rulefile import RuleFile
from reviewd.home import Home
from reviewd.records.proposal import DecisionCase, PersonResponse, Proposal, ProposalKind, ProposalState
from reviewd.stages.reflection.words import are_similar

MAX_CASE_AGE = timedelta(days=180)
"""Older corrections are ignored: they were made under other guidance, and perhaps other models."""

MAX_AFFECTED = 30


@dataclass(frozen=True)
class ReflectionInput:
    """The cases, proposals and guidance as they were when the run started."""

    now: datetime
    cases: list[DecisionCase]
    """Newest first."""
    proposals: list[Proposal]
    """Earlier proposals, without the refused ones, which the person was never asked about."""
    rules: dict[str, RuleFile]
    """The enabled files that reflection may propose to change. `direction.md` is never among them."""
    versions: dict[str, str]

    @classmethod
    def of(cls, home: Home, cases: list[DecisionCase], proposals: list[Proposal], now: datetime) -> Self:
        guidance_folder = GuidanceFolder(home.guidance)
        versions = {name: version(guidance_folder.text(name)) for name in guidance_folder.names()}
        files = {name: guidance_folder.load(name) for name in versions if name.rpartition("/")[2] != DIRECTION}
        return cls(
            now=now,
            cases=[case for case in cases if now - case.at <= MAX_CASE_AGE],
            proposals=[proposal for proposal in proposals if proposal.state is not ProposalState.REFUSED],
            rules={name: file for name, file in files.items() if file.in_force},
            versions=versions,
        )

    def with_proposals(self, proposals: Iterable[Proposal]) -> Self:
        return replace(self, proposals=[*proposals, *self.proposals])

    def proposal(
        self, kind: ProposalKind, title: str, evidence: list[DecisionCase], *, text: str = "", rule: str = ""
    ) -> Proposal:
        """Returns a new proposal, with its id, repository and file worked out from the evidence and the rule."""
        seed = "\n".join([self.now.isoformat(), kind, title, text, rule, *(case.id for case in evidence)])
        repos = {case.repo for case in evidence}
        file = rule.partition(" § ")[0]
        proposal = Proposal(
            id=hashlib.sha256(seed.encode()).hexdigest()[:8],
            at=self.now,
            kind=kind,
            title=title,
            text=text,
            evidence=evidence,
            repo=repos.pop() if len(repos) == 1 else None,
        )
        return proposal.but(rule=rule, file=file, version=self.versions[file]) if rule else proposal

    def affected(self, proposal: Proposal) -> list[DecisionCase]:
        """Returns the findings under the proposal's rule or, for a new lesson, those similar to its evidence."""
        if proposal.rule:
            touched = [case for case in self.cases if case.rule == proposal.rule]
        else:
            titles = {case.title for case in proposal.evidence}
            near = (case for case in self.cases if case.path and applies(proposal.file or "", case.repo))
            touched = [case for case in near if any(are_similar(case.title, title) for title in titles)]
        return sorted(touched, key=lambda case: case.response is PersonResponse.DROPPED)[:MAX_AFFECTED]
