"""Moves an earlier round's findings, with the person's decisions on them, to the lines of a new head."""

from collections.abc import Container, Iterable, Sequence
from typing import TypeVar

from reviewd.engine.conclusion import recommend
from reviewd.engine.verify import aside
from reviewd.git.remap import Remap
from reviewd.git.workspace import Workspace
from reviewd.records.background import Background
from reviewd.records.change import Call, Thread
from reviewd.records.changemap import ChangeMap, EdgeOrigin, Mark
from reviewd.records.diff import Side
from reviewd.records.finding import (
    Critique,
    EarlierFinding,
    Evidence,
    Finding,
    Fit,
    SetAside,
    SetAsideReason,
    Signal,
    Verdict,
)
from reviewd.records.review import FileSummary, Review
from reviewd.records.state import ReviewState
from reviewd.records.steps import LogicStep
from reviewd.rounds.replies import author_reply

F = TypeVar("F", bound=Finding)


class Carrier:
    """Carries parts of the round `previous` to the head of `workspace`. `state` is the change's latest."""

    def __init__(self, previous: Review, state: ReviewState, workspace: Workspace) -> None:
        self.previous = previous
        self.state = state
        self.workspace = workspace
        self._remaps = {
            Side.NEW: Remap(workspace.git, previous.head, workspace.head),
            Side.OLD: Remap(workspace.git, previous.base, workspace.base),
        }

    def earlier(self, threads: Sequence[Thread] = ()) -> list[EarlierFinding]:
        """Returns every finding so far that the person has not dropped, their own included, with its last verdict."""
        previous = self.previous
        recorded_ids = {earlier.id for earlier in previous.earlier} | {finding.id for finding in previous.findings}
        brought_back = [
            finding
            for finding in previous.set_aside
            if finding.reason is SetAsideReason.DROPPED and self.state.is_kept(finding.id)
        ]
        by_person = {finding.id: finding for finding in (*self.state.added, *brought_back)}
        unrecorded = [finding for finding in by_person.values() if finding.id not in recorded_ids]
        newly_earlier = [
            EarlierFinding(id=finding.id, verdict=Verdict.OPEN, finding=as_finding(finding), raised_in=previous.round)
            for finding in (*previous.findings, *unrecorded)
        ]
        return [
            self._move_earlier(earlier).but(claim=author_reply(earlier.id, threads) or earlier.claim)
            for earlier in (*previous.earlier, *newly_earlier)
            if not self.state.is_dropped(earlier.id)
        ]

    def dropped(self) -> list[SetAside]:
        """Returns the findings that the person has dropped, as findings that are set aside."""
        previous = self.previous
        earlier_findings = [earlier.finding for earlier in previous.earlier]
        known = [*self.state.added, *earlier_findings, *previous.findings, *previous.set_aside]
        by_id = {finding.id: finding for finding in known}
        dropped = []
        for id in self.state.judgments:
            if id in by_id and self.state.is_dropped(id):
                reason = self.state.drop_reason(id)
                detail = f"Dropped as {reason.replace('_', ' ')}." if reason else "Dropped."
                dropped.append(aside(self._move_finding(by_id[id]), SetAsideReason.DROPPED, detail))
        return dropped

    def review(self, mapped: Review) -> Review:
        """Returns the previous review as the round `mapped`, in which the author has changed nothing."""
        previous = self.previous
        dropped = self.dropped()
        previous_ids = {finding.id for finding in previous.findings}
        earlier = [earlier for earlier in self.earlier() if earlier.id not in previous_ids]
        listed_ids = {finding.id for finding in dropped} | {finding.id for finding in earlier}
        set_aside = [self._move_finding(finding) for finding in previous.set_aside if finding.id not in listed_ids]
        files_before = {file.path: file for file in previous.files}
        # What code computes is taken from `mapped`, and only what the models said is taken from `previous`.
        return mapped.but(
            carried_from=previous.carried_from or previous.round,
            status=previous.status,
            gaps=previous.gaps,
            briefed_at=previous.briefed_at,
            linked_issues=previous.linked_issues,
            failing_checks=previous.failing_checks if previous.head == mapped.head else [],
            depth=previous.depth,
            same_family=previous.same_family,
            files=[_with_coverage(file, files_before.get(file.path)) for file in mapped.files],
            map=self.map(mapped.map),
            signals=self.signals(mapped.signals, edited=()),
            purpose=previous.purpose,
            captions=previous.captions,
            flow=previous.flow,
            steps=self._move_steps(previous.steps),
            fit=self._move_fit(previous.fit) if previous.fit else None,
            findings=[self._move_finding(finding) for finding in previous.findings if finding.id not in listed_ids],
            earlier=earlier,
            set_aside=set_aside + dropped,
            recommendation=previous.recommendation,
            rationale=previous.rationale,
            case_against=previous.case_against,
            talk_instead=previous.talk_instead,
            guidance=previous.guidance,
        )

    def unchecked(self, mapped: Review) -> Review:
        """Returns `mapped` with the previous findings, for a head that no model will review."""
        earlier = [
            earlier.but(verdict=Verdict.NOT_CHECKED, reason="", evidence=[], grade=None, critique=None)
            if earlier.standing
            else earlier
            for earlier in self.earlier()
        ]
        return mapped.but(purpose=self.previous.purpose, earlier=earlier, set_aside=self.dropped())

    def signals(self, signals: Iterable[Signal], edited: Container[str | None]) -> list[Signal]:
        """Gives each signal the justification that it had, unless its file has been edited since."""
        justifications = {
            (signal.check, signal.path, signal.message): signal.justification
            for signal in self.previous.signals
            if signal.path not in edited
        }
        return [
            signal.but(justification=justifications.get((signal.check, signal.path, signal.message)))
            for signal in signals
        ]

    def map(self, graph: ChangeMap) -> ChangeMap:
        """Adds to `graph` the edges that the reviewer had cited, if their lines and their ends are unchanged."""
        nodes = {node.id: node for node in graph.nodes}
        nodes_before = {node.id: node for node in self.previous.map.nodes}
        drawn = {(edge.source, edge.target) for edge in graph.edges}
        cited = []
        for edge in self.previous.map.edges:
            if edge.origin is not EdgeOrigin.MODEL or (edge.source, edge.target) in drawn:
                continue
            side = Side.OLD if edge.change is Mark.REMOVED else Side.NEW
            missing_ends = [nodes_before[id] for id in (edge.source, edge.target) if id not in nodes]
            places = [self._remaps[side].line(edge.path, edge.line)]
            places += [self._remaps[Side.NEW].line(node.path, node.line) for node in missing_ends]
            lines = [place.line for place in places if place and place.exact]
            if len(lines) < len(places):
                continue
            cited.append(edge.but(line=lines[0]))
            for node, line in zip(missing_ends, lines[1:], strict=True):
                nodes[node.id] = node.but(line=line, end_line=node.end_line + line - node.line, change=Mark.UNCHANGED)
        return graph.but(nodes=list(nodes.values()), edges=graph.edges + cited)

    def _move_steps(self, steps: Sequence[LogicStep]) -> list[LogicStep]:
        """Returns no step if the line of any has been rewritten, since the others would tell only a part."""
        moved = self._move_evidence(step.evidence for step in steps)
        if len(moved) < len(steps):
            return []
        return [
            step.but(evidence=evidence, critique=self._move_critique(step.critique))
            for step, evidence in zip(steps, moved, strict=True)
        ]

    def _move_fit(self, fit: Fit) -> Fit:
        return fit.but(
            evidence=self._move_evidence(fit.evidence),
            critique=self._move_critique(fit.critique),
            question=self.state.edited_question or fit.question,
        )

    def _move_earlier(self, earlier: EarlierFinding) -> EarlierFinding:
        return earlier.but(
            finding=self._move_finding(earlier.finding),
            evidence=self._move_evidence(earlier.evidence),
            critique=self._move_critique(earlier.critique),
        )

    def _move_finding(self, finding: F) -> F:
        """Returns the finding at the new head, in the person's words."""
        finding = self.state.reword(finding)
        file_before = next((file for file in self.previous.files if file.path == finding.path), None)
        old_path = file_before.old_path if file_before and finding.side is Side.OLD else None
        if moved := self._remap_for(finding).line(old_path or finding.path, finding.line):
            file_now = self.workspace.file(moved.path)
            end_line = finding.end_line + moved.line - finding.line if finding.end_line and moved.exact else None
            finding = finding.but(path=file_now.path if file_now else moved.path, line=moved.line, end_line=end_line)
        evidence = self._move_evidence(finding.evidence)
        return finding.but(evidence=evidence, critique=self._move_critique(finding.critique))

    def _remap_for(self, finding: Finding) -> Remap:
        """A comment that no round has recorded yet has the line numbers of the head on which it was written."""
        previous = self.previous
        recorded = [*previous.findings, *previous.set_aside, *(earlier.finding for earlier in previous.earlier)]
        judgment = self.state.judgments.get(finding.id)
        written_on = judgment.addition.head if judgment and judgment.addition else None
        if written_on and finding.side is Side.NEW and all(other.id != finding.id for other in recorded):
            return Remap(self.workspace.git, written_on, self.workspace.head)
        return self._remaps[finding.side]

    def _move_critique(self, critique: Critique | None) -> Critique | None:
        return critique.but(evidence=self._move_evidence(critique.evidence)) if critique else None

    def _move_evidence(self, evidence: Iterable[Evidence]) -> list[Evidence]:
        """Leaves out each quote whose line has been rewritten. A quote from a related repository stays as it is."""
        kept = []
        for quote in evidence:
            if quote.repo:
                kept.append(quote)
                continue
            moved = self._remaps[quote.side].line(quote.path, quote.line)
            if moved and moved.exact:
                kept.append(quote.but(path=moved.path, line=moved.line))
        return kept


def with_present_checks(carried: Review, background: Background) -> Review:
    """Gives a carried round the CI results of its own head. If its tests now fail, it no longer recommends approval."""
    carried = carried.but(failing_checks=[check.link for check in background.failing_checks])
    now_fails = carried.runs and (carried.runs.broken or carried.runs.newly_failing_checks)
    if not (now_fails and carried.recommendation is Call.APPROVE):
        return carried
    call, rationale = recommend(carried)
    return carried.but(recommendation=call, rationale=rationale, case_against="")


def as_finding(finding: Finding) -> Finding:
    """Returns a plain `Finding`, without the fields that a subclass such as `SetAside` adds."""
    return Finding(**{name: getattr(finding, name) for name in Finding.model_fields})


def _with_coverage(file: FileSummary, before: FileSummary | None) -> FileSummary:
    if before:
        return file.but(skipped=before.skipped, missed=before.missed, shown_to=before.shown_to)
    has_edits = file.added or file.removed or file.skipped
    return file if has_edits else file.but(skipped="its text is unchanged, and no model has seen it")
