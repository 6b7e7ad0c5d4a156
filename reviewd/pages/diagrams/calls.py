"""Sets a function's calls at the base beside its calls at the head, in their order.

A call is marked as added or removed only if the other side has no trace of it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from reviewd.pages.diagrams.facts import ComparedStep, StepComparison, StepPair, align
from reviewd.pages.diagrams.graph import MapGraph, lines
from reviewd.pages.diagrams.noise import is_noisy_call
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Span, signed
from reviewd.records.changemap import CallSite, Mark, Node
from reviewd.records.diff import Side
from reviewd.records.review import Review

MAX_PAIRS = 10
MAX_NAME_LENGTH = 32
"""A longer name is shown without its owner."""
SHORT_EDIT = 12
"""An edit of this many lines says more than a list of calls, and takes no more room."""

_OWN_MARKS = {Side.OLD: Mark.REMOVED, Side.NEW: Mark.ADDED}
_OTHER_SIDES = {Side.OLD: Side.NEW, Side.NEW: Side.OLD}


class CallComparer:
    def __init__(self, graph: MapGraph, review: Review) -> None:
        self._nodes = graph.nodes
        self._orders = {order.node: order for order in review.map.call_orders}
        calls = (call for order in review.map.call_orders for call in (*order.before, *order.after))
        self._own_symbols = {call.target for call in calls}

    def compare(self, node: Node) -> StepComparison | None:
        """Returns None unless a call of the repository's own code comes or goes, or such calls change places."""
        before, after = (list(self._steps(node, side)) for side in (Side.OLD, Side.NEW))
        if lines(node) <= SHORT_EDIT or not (before and after and self._differ(before, after)):
            return None
        pairs = list(align(before, after))
        if len(pairs) > MAX_PAIRS and not any(map(_is_marked, pairs)):
            return None
        title = [
            signed(node.change, node.name, place_of(node)),
            Span("calls that were resolved, each at its first use"),
        ]
        return StepComparison(title, _shortened(pairs) if len(pairs) > MAX_PAIRS else pairs)

    def _differ(self, before: Sequence[ComparedStep], after: Sequence[ComparedStep]) -> bool:
        old, new = ([step for step in steps if step.key in self._own_symbols] for steps in (before, after))
        shared = {step.key for step in old} & {step.key for step in new}
        old_order, new_order = ([step.key for step in steps if step.key in shared] for steps in (old, new))
        return old_order != new_order or any(step.mark is not Mark.UNCHANGED for step in (*old, *new))

    def _steps(self, node: Node, side: Side) -> Iterator[ComparedStep]:
        """Leaves out a call that the other side may make unresolved: on one side alone, it would seem to come or go."""
        other_keys = self._calls(node, _OTHER_SIDES[side]).keys()
        for key, call in self._calls(node, side).items():
            step = _step(node, call, side)
            if key in other_keys:
                yield step
            elif not call.is_named_on_both_sides:
                remark = self._new_place(node, key) if side is Side.OLD else ""
                yield step._replace(mark=_OWN_MARKS[side], remark=remark)

    def _new_place(self, node: Node, key: str) -> str:
        """Names the edited function through which a call is still made, so that extracting a function loses none."""
        callers = [node]
        for caller in callers:
            keys = self._calls(caller, Side.NEW)
            if key in keys:
                return f"now in {caller.name.rpartition('.')[2]}"
            callers += [callee for callee in map(self._nodes.get, keys) if callee and callee not in callers]
        return ""

    def _calls(self, node: Node, side: Side) -> dict[str, CallSite]:
        """Returns the first call of each callee by its key, without logging."""
        order = self._orders.get(node.id)
        first_calls: dict[str, CallSite] = {}
        for call in (order.after if side is Side.NEW else order.before) if order else ():
            if not is_noisy_call(call):
                first_calls.setdefault(_key(call), call)
        return first_calls


def _key(call: CallSite) -> str:
    """A package's method is spelled after where its receiver comes from, and that may change."""
    return call.target or f"{call.package}:{call.name.rpartition('.')[2]}"


def _step(caller: Node, call: CallSite, side: Side) -> ComparedStep:
    path = caller.old_id.partition("::")[0] if caller.old_id and side is Side.OLD else caller.path
    own_prefix = f"{caller.name.rpartition('.')[0]}."
    name = call.name.removeprefix(own_prefix) if len(call.name) <= MAX_NAME_LENGTH else call.name.rpartition(".")[2]
    text = f"@{name}" if call.is_decorator else name
    return ComparedStep(text, place=CodePlace(path, call.line, caller.name, side), target=_key(call))


def _shortened(pairs: Sequence[StepPair]) -> list[StepPair]:
    """Replaces each run of rows without a mark with one row, and likewise those for which there is no room."""
    runs: list[list[StepPair]] = []
    for is_marked, group in groupby(pairs, _is_marked):
        run = list(group)
        runs += [[pair] for pair in run] if is_marked else [run]
    rows = [run[0] if _is_marked(run[0]) else _folded(run, "calls on both sides") for run in runs]
    if len(rows) <= MAX_PAIRS + 1:
        return rows
    return [*rows[:MAX_PAIRS], _folded((pair for run in runs[MAX_PAIRS:] for pair in run), "more calls")]


def _is_marked(pair: StepPair) -> bool:
    return any(step and step.mark is not Mark.UNCHANGED for step in pair)


def _folded(pairs: Iterable[StepPair], remark: str) -> StepPair:
    return StepPair(
        *(ComparedStep("", remark=f"⋯ {remark}") if any(side) else None for side in zip(*pairs, strict=True))
    )
