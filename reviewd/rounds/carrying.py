"""Carries what an earlier round found, and what the person made of it, to a new head."""

import re
from collections.abc import Container, Iterable, Sequence
from typing import TypeVar

from reviewd.engine.verify import aside
from reviewd.git.remap import Remap
from reviewd.git.workspace import Workspace
from reviewd.records.change import Thread
from reviewd.records.changemap import ChangeMap, EdgeOrigin, Mark
from reviewd.records.decision import Stance
from reviewd.records.diff import Side
from reviewd.records.finding import (
    AuthorReply,
    Critique,
    EarlierFinding,
    Evidence,
    Finding,
    SetAside,
    SetAsideReason,
    Signal,
    Verdict,
)
from reviewd.records.review import FileSummary, Review

F = TypeVar("F", bound=Finding)

_DONE = re.compile(r"(?<!not )(?<!n't )\b(done|fixed|addressed|resolved|updated|changed|removed)\b", re.IGNORECASE)


class Carrier:
    def __init__(self, previous: Review, stance: Stance, workspace: Workspace) -> None:
        self.previous = previous
        self.stance = stance
        self.workspace = workspace
        self._remaps = {
            Side.NEW: Remap(workspace.git, previous.head, workspace.head),
            Side.OLD: Remap(workspace.git, previous.base, workspace.base),
        }

    def earlier(self, threads: Sequence[Thread] = ()) -> list[EarlierFinding]:
        """Every finding so far that the person has not dropped, their own included, with its last verdict."""
        previous = self.previous
        recorded = {each.id for each in previous.earlier} | {each.id for each in previous.findings}
        restored = [
            each for each in previous.set_aside if each.reason is SetAsideReason.DROPPED and each.id in self.stance.kept
        ]
        own = {each.id: each for each in (*self.stance.brought.values(), *restored) if each.id not in recorded}
        new = [
            EarlierFinding(id=each.id, verdict=Verdict.OPEN, finding=_plain(each), raised_in=previous.round)
            for each in (*previous.findings, *own.values())
        ]
        return [
            self._verdict(each).but(claim=_claim(each.id, threads) or each.claim)
            for each in (*previous.earlier, *new)
            if each.id not in self.stance.dropped
        ]

    def dropped(self) -> list[SetAside]:
        previous = self.previous
        known = (*self.stance.brought.values(), *(each.finding for each in previous.earlier), *previous.findings)
        findings = {each.id: each for each in (*known, *previous.set_aside)}
        return [
            aside(
                self._finding(findings[name]),
                SetAsideReason.DROPPED,
                f"Dropped{f' as {why}'.replace('_', ' ') if why else ''}.",
            )
            for name, why in self.stance.dropped.items()
            if name in findings
        ]

    def review(self, mapped: Review) -> Review:
        """The previous review on a head where the author has changed nothing."""
        previous, dropped = self.previous, self.dropped()
        gone = {each.id for each in dropped}
        files = {file.path: file for file in previous.files}
        current = {finding.id for finding in previous.findings}
        earlier = [each for each in self.earlier() if each.id not in current]
        gone |= {each.id for each in earlier}
        fit = previous.fit and previous.fit.but(
            evidence=self._evidence(previous.fit.evidence),
            critique=self._critique(previous.fit.critique),
            question=self.stance.fit_question or previous.fit.question,
        )
        return previous.but(
            **{name: getattr(mapped, name) for name in ("round", "base", "head", "change", "finished_at", "overlaps")},
            **{name: getattr(mapped, name) for name in ("delta", "since")},
            carried_from=previous.carried_from or previous.round,
            superseded_by=None,
            notes=mapped.notes,
            passes=[],
            files=[_with_coverage(file, files.get(file.path)) for file in mapped.files],
            map=self.map(mapped.map),
            signals=self.signals(mapped.signals, edited=()),
            fit=fit,
            findings=[self._finding(each) for each in previous.findings if each.id not in gone],
            earlier=earlier,
            set_aside=[self._finding(each) for each in previous.set_aside if each.id not in gone] + dropped,
        )

    def signals(self, signals: Iterable[Signal], edited: Container[str | None]) -> list[Signal]:
        """A signal that was justified stays so, until its file is edited."""
        answers = {(s.check, s.path, s.message): s.justification for s in self.previous.signals if s.path not in edited}
        return [each.but(justification=answers.get((each.check, each.path, each.message))) for each in signals]

    def map(self, graph: ChangeMap) -> ChangeMap:
        """With those of the reviewer's cited steps whose lines are still there."""
        nodes, old = {node.id: node for node in graph.nodes}, {node.id: node for node in self.previous.map.nodes}
        edges = {(edge.source, edge.target): edge for edge in graph.edges}
        steps = []
        for edge in self.previous.map.edges:
            if edge.origin is not EdgeOrigin.MODEL or (edge.source, edge.target) in edges:
                continue
            places = [self._remaps[Side.OLD if edge.change is Mark.REMOVED else Side.NEW].line(edge.path, edge.line)]
            ends = [old[name] for name in (edge.source, edge.target) if name not in nodes]
            places += [self._remaps[Side.NEW].line(node.path, node.line) for node in ends]
            lines = [place.line for place in places if place and place.exact]
            if len(lines) == len(places):
                steps.append(edge.but(line=lines[0]))
                for node, line in zip(ends, lines[1:], strict=True):
                    nodes[node.id] = node.but(
                        line=line, end_line=node.end_line + line - node.line, change=Mark.UNCHANGED
                    )
        return graph.but(nodes=list(nodes.values()), edges=graph.edges + steps)

    def _verdict(self, earlier: EarlierFinding) -> EarlierFinding:
        return earlier.but(
            finding=self._finding(earlier.finding),
            evidence=self._evidence(earlier.evidence),
            critique=self._critique(earlier.critique),
        )

    def _finding(self, finding: F) -> F:
        finding = self.stance.worded(finding)
        file = next((file for file in self.previous.files if file.path == finding.path), None)
        path = file.old_path if file and file.old_path and finding.side is Side.OLD else finding.path
        if moved := self._remaps[finding.side].line(path, finding.line):
            now = self.workspace.file(moved.path)
            end = finding.end_line + moved.line - finding.line if finding.end_line and moved.exact else None
            finding = finding.but(path=now.path if now else moved.path, line=moved.line, end_line=end)
        return finding.but(evidence=self._evidence(finding.evidence), critique=self._critique(finding.critique))

    def _critique(self, critique: Critique | None) -> Critique | None:
        return critique and critique.but(evidence=self._evidence(critique.evidence))

    def _evidence(self, evidence: Iterable[Evidence]) -> list[Evidence]:
        """A quote whose line has been rewritten is no longer evidence."""
        kept = []
        for each in evidence:
            if each.repo:
                kept.append(each)
            elif (moved := self._remaps[each.side].line(each.path, each.line)) and moved.exact:
                kept.append(each.but(path=moved.path, line=moved.line))
        return kept


def _with_coverage(file: FileSummary, before: FileSummary | None) -> FileSummary:
    return file.but(skipped=before.skipped, shown_to=before.shown_to) if before else file


def _plain(finding: Finding) -> Finding:
    return Finding(**{name: getattr(finding, name) for name in Finding.model_fields})


def _claim(finding: str, threads: Iterable[Thread]) -> AuthorReply | None:
    for thread in threads:
        if thread.finding == finding:
            if replies := [comment for comment in thread.comments[1:] if not comment.by_person]:
                last = replies[-1]
                return AuthorReply(
                    done=thread.resolved or bool(_DONE.search(last.body)), author=last.author, text=last.body
                )
            return AuthorReply(done=True) if thread.resolved else None
    return None
