"""Sets a function's calls at the base beside its calls at the head, in their order."""

from collections.abc import Sequence
from itertools import groupby

from reviewd.pages.diagrams.facts import ComparedStep, StepComparison, StepPair, align
from reviewd.pages.diagrams.graph import MapGraph, lines
from reviewd.pages.diagrams.noise import is_noisy_call
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Span, signed
from reviewd.pages.words import count
from reviewd.records.changemap import Mark, Node
from reviewd.records.diff import Side
from reviewd.records.review import Review

MAX_PAIRS = 10
MAX_NESTED = 3
SHORT_EDIT = 12
"""An edit of this many lines says more than a list of calls, and takes no more room."""


class CallComparer:
    def __init__(self, graph: MapGraph, review: Review) -> None:
        self._nodes = graph.nodes
        self._orders = {order.node: order for order in review.map.call_orders}
        self.nested_ids: set[str] = set()
        """The functions whose calls have been shown under their caller's."""

    def compare(self, node: Node) -> StepComparison | None:
        """Returns None if the function's calls, logging apart, do not differ enough to be worth showing."""
        before, after = self._own_calls(node, Side.OLD), self._own_calls(node, Side.NEW)
        if lines(node) <= SHORT_EDIT or [call.key for call in before] == [call.key for call in after]:
            return None
        before, after = self._with_nested(before, after, Side.OLD), self._with_nested(after, before, Side.NEW)
        # Rows that are alike are merged only now: before the alignment, that would make a call seem to come or go.
        pairs = [next(run) for _, run in groupby(align(before, after), _row_key)]
        if len(pairs) > MAX_PAIRS:
            pairs = _shortened(pairs)
        return StepComparison(
            [signed(node.change, node.name, place_of(node)), Span("calls, in the order of its source")], pairs
        )

    def _with_nested(
        self, calls: Sequence[ComparedStep], other_calls: Sequence[ComparedStep], side: Side
    ) -> list[ComparedStep]:
        """Adds the calls of each callee that exists on this side only, so that extracting a function loses none."""
        other_side = Side.OLD if side is Side.NEW else Side.NEW
        callees = filter(None, (self._one_sided_callee(call, other_side) for call in other_calls))
        indirect_calls = [call for callee in callees for call in self._own_calls(callee, other_side)]
        other_keys = {call.key for call in (*other_calls, *indirect_calls)}
        expanded = []
        for call in calls:
            expanded.append(call)
            callee = self._one_sided_callee(call, side)
            if callee and callee.id not in self.nested_ids:
                self.nested_ids.add(callee.id)
                nested_calls = enumerate(self._own_calls(callee, side))
                shown = MAX_NESTED if side is Side.NEW else 0
                kept = (nested for position, nested in nested_calls if nested.key in other_keys or position < shown)
                expanded += [nested._replace(is_nested=True) for nested in kept]
        return expanded

    def _one_sided_callee(self, call: ComparedStep, side: Side) -> Node | None:
        callee = self._nodes.get(call.key)
        return callee if callee and callee.change is (Mark.ADDED if side is Side.NEW else Mark.REMOVED) else None

    def _own_calls(self, node: Node, side: Side) -> list[ComparedStep]:
        """Returns a function's calls without logging."""
        order = self._orders.get(node.id)
        if order is None:
            return []
        path = node.old_id.partition("::")[0] if node.old_id and side is Side.OLD else node.path
        own_prefix = f"{node.name.rpartition('.')[0]}."
        return [
            ComparedStep(
                f"@{call.name}" if call.is_decorator else call.name.removeprefix(own_prefix),
                place=CodePlace(path, call.line, node.name, side),
                # A package's method is spelled after where its receiver comes from, and that may change.
                target=call.target or f"{call.package}:{call.name.rpartition('.')[2]}",
            )
            for call in (order.after if side is Side.NEW else order.before)
            if not is_noisy_call(call)
        ]


def _row_key(pair: StepPair) -> list[tuple[str, Mark] | None]:
    return [(step.key, step.mark) if step else None for step in pair]


def _shortened(pairs: Sequence[StepPair]) -> list[StepPair]:
    """Replaces each run of unchanged calls with its count, and likewise the calls for which there is no room."""
    runs: list[list[StepPair]] = []
    for is_unchanged, group in groupby(pairs, lambda pair: all(step and step.mark is Mark.UNCHANGED for step in pair)):
        run = list(group)
        runs += [run] if is_unchanged else [[pair] for pair in run]
    rows = [run[0] if len(run) == 1 else _folded(run, "unchanged") for run in runs]
    if len(rows) <= MAX_PAIRS + 1:
        return rows
    rest = [pair for run in runs[MAX_PAIRS:] for pair in run]
    return [*rows[:MAX_PAIRS], _folded(rest, "more")]


def _folded(pairs: Sequence[StepPair], adjective: str) -> StepPair:
    """Returns a row that counts the rows that it replaces."""
    numbers = (sum(step is not None for step in side) for side in zip(*pairs, strict=True))
    return StepPair(*(ComparedStep("", remark=count(n, f"{adjective} call")) if n else None for n in numbers))
