"""Writes the facts of the three panels as a nested list, for the Markdown output."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewd.pages.diagrams.before_after import BeforeAfterDiagram
from reviewd.pages.diagrams.building import Diagrams
from reviewd.pages.diagrams.facts import ComparedStep, StepComparison
from reviewd.pages.diagrams.flow import Flow, FlowBox
from reviewd.pages.diagrams.picture import Diagram
from reviewd.pages.diagrams.places import PlaceList
from reviewd.pages.diagrams.spans import SIGNS, Line, Span, SpanTone
from reviewd.pages.diagrams.where import WhereDiagram
from reviewd.pages.words import code, names, series

MAX_LISTED = 8


class OutlineItem(NamedTuple):
    depth: int
    text: str
    """One line of Markdown."""


def outline(diagrams: Diagrams) -> Iterator[OutlineItem]:
    yield from _panel(diagrams.where, _where_items(diagrams.where))
    yield from _panel(diagrams.touches, iter(()))
    yield from _panel(diagrams.before_after, _before_after_items(diagrams.before_after))


def _panel(diagram: Diagram, items: Iterator[OutlineItem]) -> Iterator[OutlineItem]:
    yield OutlineItem(0, f"**{diagram.title}.** {diagram.caption}")
    yield from items
    yield from (OutlineItem(1, note) for note in diagram.notes)


def _where_items(diagram: WhereDiagram) -> Iterator[OutlineItem]:
    for number, flow in enumerate(diagram.flows, 1):
        yield OutlineItem(1, f"Flow {number}:" if len(diagram.flows) > 1 else "Flow:")
        yield from (OutlineItem(2, text) for text in _flow_lines(flow))
    for heading, boxes in diagram.loose_rows.items():
        yield from (OutlineItem(1, f"{heading}: {_box(box)}") for box in boxes)
    for listed in diagram.undrawn:
        yield OutlineItem(1, f"Not drawn, {listed.title}: {_members(listed)}")


def _flow_lines(flow: Flow) -> Iterator[str]:
    """Yields a line for each box, with the boxes that it leads to."""
    labels = {box.id: box.label for box in flow.boxes}
    for box in sorted(flow.boxes, key=lambda box: box.lane):
        arrows = [arrow for arrow in flow.arrows if arrow.source == box.id]
        targets = [code(labels[arrow.target]) + (f" ({arrow.label})" if arrow.label else "") for arrow in arrows]
        yield _box(box) + (f" → {series(targets)}" if targets else "")


def _box(box: FlowBox) -> str:
    parts = [code(box.entry) if box.entry else "", code(f"{SIGNS[box.mark] * box.has_heading} {box.label}".lstrip())]
    if isinstance(box.target, PlaceList):
        parts.append(f"with {_members(box.target)}")
    else:
        parts.append(f"in {code(box.target.path)}")
    parts.append(f"**{box.alarm}**" if box.alarm else "")
    return " ".join(filter(None, parts))


def _members(listed: PlaceList) -> str:
    return names((item.label for item in listed.items), MAX_LISTED)


def _before_after_items(diagram: BeforeAfterDiagram) -> Iterator[OutlineItem]:
    for table in diagram.tables:
        columns = series(code(f"{column.name} {column.type}".strip()) for column in table.columns)
        warning = f" **{table.warning}**" if table.warning else ""
        yield OutlineItem(1, f"table {code(f'{SIGNS[table.mark]} {table.name}')}{warning}: {columns or 'no columns'}")
    for group in diagram.groups:
        for fact in group.facts:
            remark = f" ({_line(fact.remark)})" if fact.remark else ""
            yield OutlineItem(1, f"{group.label}: {_line(fact.line)}{remark}")
            yield from (OutlineItem(2, _line(line)) for line in fact.details)
        if group.note:
            yield OutlineItem(2, group.note)
    for comparison in diagram.comparisons:
        yield OutlineItem(1, f"{_line(comparison.title)}:")
        yield from _side("Before", [pair.before for pair in comparison.pairs if pair.before], comparison)
        yield from _side("After", [pair.after for pair in comparison.pairs if pair.after], comparison)
    if diagram.edits:
        yield OutlineItem(1, f"edited: {names((node.name for node in diagram.edits), MAX_LISTED)}")


def _side(title: str, steps: Sequence[ComparedStep], comparison: StepComparison) -> Iterator[OutlineItem]:
    texts = []
    for step in steps:
        text = f"{SIGNS[step.mark]} {step.text}".strip()
        shown = code(text) if text and comparison.are_calls else text
        texts.append(f"{shown} ({step.remark})".lstrip() if step.remark else shown)
    if texts:
        yield OutlineItem(2, f"{title}: {' → '.join(texts)}")


def _line(spans: Line) -> str:
    return " ".join(map(_span, spans))


def _span(span: Span) -> str:
    if span.tone is SpanTone.WORDS:
        return span.text
    return f"**{span.text}**" if span.tone is SpanTone.WARNING else code(span.text)
