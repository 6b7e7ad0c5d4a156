"""What reflection knows when it starts: the cases, its earlier proposals, and the guidance."""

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
from reviewd.stages.reflection.words import alike

MEMORY = timedelta(days=180)
"""An older correction was made to other guidance, and perhaps to other models."""

MAX_AFFECTED = 30


@dataclass(frozen=True)
class ReflectionInput:
    now: datetime
    cases: list[DecisionCase]
    """Newest first."""
    proposals: list[Proposal]
    """Without the refused ones, which the person was never asked about."""
    rules: dict[str, RuleFile]
    """The files in force that reflection may propose to change. The direction is the person's alone."""
    versions: dict[str, str]

    @classmethod
    def of(cls, home: Home, cases: list[DecisionCase], proposals: list[Proposal], now: datetime) -> Self:
        guidance_folder = GuidanceFolder(home.guidance)
        versions = {name: version(guidance_folder.text(name)) for name in guidance_folder.names()}
        files = {name: guidance_folder.load(name) for name in versions if name.rpartition("/")[2] != DIRECTION}
        return cls(
            now=now,
            cases=[case for case in cases if now - case.at <= MEMORY],
            proposals=[each for each in proposals if each.state is not ProposalState.REFUSED],
            rules={name: file for name, file in files.items() if file.in_force},
            versions=versions,
        )

    def but_also(self, proposals: Iterable[Proposal]) -> Self:
        return replace(self, proposals=[*proposals, *self.proposals])

    def proposal(
        self, kind: ProposalKind, title: str, evidence: list[DecisionCase], *, text: str = "", rule: str = ""
    ) -> Proposal:
        """With its id, and what follows from its evidence and its rule."""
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
        """The findings under its rule; for a new lesson, those that are like its evidence."""
        if proposal.rule:
            touched = [case for case in self.cases if case.rule == proposal.rule]
        else:
            titles = {case.title for case in proposal.evidence}
            near = (case for case in self.cases if case.path and applies(proposal.file or "", case.repo))
            touched = [case for case in near if any(alike(case.title, title) for title in titles)]
        return sorted(touched, key=lambda case: case.response is PersonResponse.DROPPED)[:MAX_AFFECTED]
