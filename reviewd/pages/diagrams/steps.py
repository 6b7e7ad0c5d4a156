"""Sets the reviewer's steps before a change beside its steps after it."""

from collections.abc import Sequence

from reviewd.pages.diagrams.facts import ComparedStep, StepComparison, StepPair, align
from reviewd.pages.diagrams.places import CodePlace
from reviewd.pages.diagrams.spans import Span
from reviewd.records.changemap import Mark, NodeKind
from reviewd.records.diff import Side
from reviewd.records.finding import Evidence, Grade
from reviewd.records.review import Review
from reviewd.records.steps import LogicStep

_REMARKS = {Grade.CONFIRMED: "", Grade.PLAUSIBLE: "not confirmed", None: "not graded"}


def compare_steps(review: Review) -> StepComparison | None:
    """Returns None if there are no steps, or if the critic refuted one: the others would tell only a part."""
    if not review.steps or refuted_steps(review.steps):
        return None
    sides: dict[Side, list[ComparedStep]] = {Side.OLD: [], Side.NEW: []}
    for step in review.steps:
        place = _place(step.evidence, review)
        sides[step.evidence.side].append(ComparedStep(step.text, place=place, remark=_REMARKS[step.grade]))
    on_both_sides = {step.key for step in sides[Side.OLD]} & {step.key for step in sides[Side.NEW]}
    pairs = [_marked(pair, on_both_sides) for pair in align(sides[Side.OLD], sides[Side.NEW])]
    return StepComparison([Span("In the reviewer's words, each on a checked quote")], pairs, are_calls=False)


def refuted_steps(steps: Sequence[LogicStep]) -> list[LogicStep]:
    return [step for step in steps if step.grade is Grade.REFUTED]


def _marked(pair: StepPair, on_both_sides: set[str]) -> StepPair:
    """Marks the steps of a row as removed, added or moved, unless they are the same."""

    def marked(step: ComparedStep | None, mark: Mark) -> ComparedStep | None:
        if step and step.key in on_both_sides:
            return step._replace(mark=Mark.CHANGED, remark=", ".join(filter(None, ["moved", step.remark])))
        return step._replace(mark=mark) if step else None

    return pair if pair.is_same else StepPair(marked(pair.before, Mark.REMOVED), marked(pair.after, Mark.ADDED))


def _place(quote: Evidence, review: Review) -> CodePlace:
    """The map has the lines of functions at the head only, so a quote from the base has no function's name."""
    functions = (node for node in review.map.nodes if node.kind is NodeKind.FUNCTION and quote.side is Side.NEW)
    names = [
        node.name
        for node in functions
        if (node.repo, node.path) == (quote.repo, quote.path) and node.line <= quote.line <= node.end_line
    ]
    return CodePlace(quote.path, quote.line, max(names, key=len, default=""), quote.side, quote.repo)
