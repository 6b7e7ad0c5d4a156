"""What the reviewer may add to the diagrams: captions, a choice of flow, and steps that code has checked."""

from reviewd.engine import quotes
from reviewd.engine.answers import HiddenStep, SubmittedReview
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, EdgeOrigin, Mark
from reviewd.records.diff import Side
from reviewd.records.finding import Fit
from reviewd.records.review import Captions

MAX_STEPS = 8
MAX_LABEL = 30


def picture(draft: SubmittedReview, brief: Brief) -> DraftReview:
    graph = brief.map
    for step in draft.hidden_steps[:MAX_STEPS]:
        graph = _with_step(graph, step, brief)
    known = {node.id for node in graph.nodes}
    fit = draft.fit and Fit(
        verdict=draft.fit.verdict,
        reason=draft.fit.reason,
        question=draft.fit.question,
        evidence=quotes.checked(draft.fit.evidence, brief),
    )
    return DraftReview(
        map=graph,
        signals=list(brief.signals),
        purpose=draft.purpose or (brief.revisit.previous.purpose if brief.revisit else ""),
        captions=Captions(**draft.captions.model_dump()),
        flow=[node for node in draft.flow if node in known],
        fit=fit,
    )


def _with_step(graph: ChangeMap, step: HiddenStep, brief: Brief) -> ChangeMap:
    ends = [each for each in quotes.checked([step.sender, step.receiver], brief) if not each.repo]
    if len(ends) < 2:
        return graph
    source, target = (brief.index.node_at(end.path, end.line, end.side) for end in ends)
    if source.id == target.id or any((edge.source, edge.target) == (source.id, target.id) for edge in graph.edges):
        return graph
    sender, file = ends[0], brief.workspace.file(ends[0].path)
    edited = file is not None and sender.line in file.changed(sender.side)
    edge = Edge(
        source=source.id,
        target=target.id,
        kind=EdgeKind.CALL,
        origin=EdgeOrigin.MODEL,
        change=(Mark.ADDED if sender.side is Side.NEW else Mark.REMOVED) if edited else Mark.UNCHANGED,
        path=sender.path,
        line=sender.line,
        label=quotes.squeeze(step.label)[:MAX_LABEL],
    )
    known = {node.id for node in graph.nodes}
    nodes = [node for node in (source, target) if node.id not in known]
    return graph.but(nodes=graph.nodes + nodes, edges=[*graph.edges, edge])
