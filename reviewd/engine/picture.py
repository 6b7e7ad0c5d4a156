"""What the reviewer may add to the diagrams: captions, a choice of flow, and steps that code has checked."""

from textwrap import shorten

from reviewd.engine import quotes
from reviewd.engine.answers import HiddenStep, SubmittedReview
from reviewd.engine.brief import Brief
from reviewd.engine.draft import DraftReview
from reviewd.records.changemap import ChangeMap, Edge, EdgeKind, EdgeOrigin, Mark
from reviewd.records.diff import Side
from reviewd.records.finding import Fit
from reviewd.records.review import Captions, Chapter
from reviewd.records.steps import LogicStep

MAX_STEPS = 8
MAX_LABEL = 30
MAX_CHAPTER_TITLE = 60
MAX_LOGIC_STEPS = 7
"""Before the change, and as many after it."""
MAX_STEP_TEXT = 120


def start_draft(answer: SubmittedReview, brief: Brief) -> DraftReview:
    """Returns a draft without findings: the purpose, the fit, the captions, and the map with the checked steps."""
    graph = brief.map
    for step in answer.hidden_steps[:MAX_STEPS]:
        graph = _with_step(graph, step, brief)
    known = {node.id for node in graph.nodes}
    fit = answer.fit and Fit(
        verdict=answer.fit.verdict,
        reason=answer.fit.reason,
        question=answer.fit.question,
        evidence=quotes.checked(answer.fit.evidence, brief),
    )
    return DraftReview(
        map=graph,
        signals=list(brief.signals),
        purpose=answer.purpose or (brief.revisit.previous.purpose if brief.revisit else ""),
        captions=Captions(**answer.captions.model_dump()),
        chapters=_titled_chapters(answer.chapter_titles, brief),
        flow=[node for node in answer.flow if node in known],
        steps=_checked_steps(answer, brief),
        fit=fit,
    )


def _checked_steps(answer: SubmittedReview, brief: Brief) -> list[LogicStep]:
    """Returns all the steps, or none if a quote is wrong: a missing step would read as one that the code lacks."""
    steps = []
    for prefix, side, claims in (("B", Side.OLD, answer.steps_before), ("A", Side.NEW, answer.steps_after)):
        found = quotes.checked((claim.evidence.model_copy(update={"side": side}) for claim in claims), brief)
        if len(found) < len(claims) or len(claims) > MAX_LOGIC_STEPS:
            return []
        for number, (claim, evidence) in enumerate(zip(claims, found, strict=True), 1):
            text = shorten(claim.text, MAX_STEP_TEXT, placeholder="…")
            steps.append(LogicStep(id=f"{prefix}{number}", text=text, evidence=evidence))
    return steps


def _titled_chapters(titles: list[str], brief: Brief) -> list[Chapter]:
    """Returns the chapters with the reviewer's titles, or none unless it gave one for each."""
    if len(titles) != len(brief.chapters):
        return []
    return [
        chapter.but(title=quotes.squeeze(title)[:MAX_CHAPTER_TITLE] or chapter.title)
        for chapter, title in zip(brief.chapters, titles, strict=True)
    ]


def _with_step(graph: ChangeMap, step: HiddenStep, brief: Brief) -> ChangeMap:
    """Adds an edge for the step, if both of its quotes are in this repository and the map lacks that edge."""
    ends = [quote for quote in quotes.checked([step.sender, step.receiver], brief) if not quote.repo]
    if len(ends) < 2:
        return graph
    source, target = (brief.index.node_at(end.path, end.line, end.side) for end in ends)
    if source.id == target.id or any((edge.source, edge.target) == (source.id, target.id) for edge in graph.edges):
        return graph
    sender = ends[0]
    file = brief.workspace.file(sender.path)
    change = Mark.UNCHANGED
    if file and sender.line in file.changed(sender.side):
        change = Mark.ADDED if sender.side is Side.NEW else Mark.REMOVED
    edge = Edge(
        source=source.id,
        target=target.id,
        kind=EdgeKind.CALL,
        origin=EdgeOrigin.MODEL,
        change=change,
        path=sender.path,
        line=sender.line,
        label=quotes.squeeze(step.label)[:MAX_LABEL],
    )
    known = {node.id for node in graph.nodes}
    nodes = [node for node in (source, target) if node.id not in known]
    return graph.but(nodes=graph.nodes + nodes, edges=[*graph.edges, edge])
