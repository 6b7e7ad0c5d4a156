"""Sets a function's calls at the base beside its calls at the head, in their order.

A call is marked as added or removed only if the other side has no trace of it.
"""

from collections.abc import Iterator, Mapping, Sequence

from reviewd.pages.diagrams.facts import ComparedStep, StepComparison, align
from reviewd.pages.diagrams.graph import MapGraph, lines
from reviewd.pages.diagrams.noise import is_noisy_call
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Span, signed
from reviewd.records.changemap import CallOrder, CallSite, Mark, Node
from reviewd.records.diff import Side
from reviewd.records.review import Review

MAX_PAIRS = 7
"""A longer list has only the calls that come and go, and is shown only if there are both."""
MAX_NAME_LENGTH = 32
"""A longer name is shown without its owner."""
SHORT_EDIT = 12
"""An edit of this many lines says more than a list of calls, and takes no more room."""

_OWN_MARKS = {Side.OLD: Mark.REMOVED, Side.NEW: Mark.ADDED}
_OTHER_SIDES = {Side.OLD: Side.NEW, Side.NEW: Side.OLD}


class CallComparer:
    def __init__(self, graph: MapGraph, review: Review) -> None:
        self._nodes = graph.nodes
        self._orders = {order.node: order for order in _with_renamed_callees(review.map.call_orders, graph.nodes)}
        calls = (call for order in self._orders.values() for call in (*order.before, *order.after))
        self._own_symbols = {call.target for call in calls}

    def compare(self, node: Node) -> StepComparison | None:
        """Returns None unless a call of the repository's own code comes or goes, or such calls change places.

        The calls of several edited overloads are in no one order, so they get no list.
        """
        if node.other_definitions:
            return None
        before, after = (list(self._steps(node, side)) for side in (Side.OLD, Side.NEW))
        if lines(node) <= SHORT_EDIT or not (before and after and self._differ(before, after)):
            return None
        # Where some calls went into another function, the rest may have too, on a value of unknown type.
        if any(step.remark for step in before):
            before = [step for step in before if step.remark or step.mark is Mark.UNCHANGED]
        name = signed(node.change, node.name, place_of(node))
        pairs = list(align(before, after))
        if len(pairs) <= MAX_PAIRS:
            return StepComparison([name, Span("some of its calls, in order")], pairs)
        gone, new = ([step for step in steps if step.mark is not Mark.UNCHANGED] for steps in (before, after))
        pairs = list(align(_shortened(gone), _shortened(new)))
        return StepComparison([name, Span("some calls that go, and some that come")], pairs) if gone and new else None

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
        """Names the one function below this one that gains a call, so that extracting a function loses none."""
        callers = [node]
        gainers = []
        for caller in callers:
            keys = self._calls(caller, Side.NEW)
            if key in keys and key not in self._calls(caller, Side.OLD) and not keys[key].is_named_on_both_sides:
                gainers.append(caller)
            callers += [callee for callee in map(self._nodes.get, keys) if callee and callee not in callers]
        return f"now in {gainers[0].name.rpartition('.')[2]}" if len(gainers) == 1 else ""

    def _calls(self, node: Node, side: Side) -> dict[str, CallSite]:
        """Returns the first call of each callee by its key, without logging."""
        order = self._orders.get(node.id)
        first_calls: dict[str, CallSite] = {}
        for call in (order.after if side is Side.NEW else order.before) if order else ():
            if not is_noisy_call(call):
                first_calls.setdefault(_key(call), call)
        return first_calls


def _with_renamed_callees(orders: Sequence[CallOrder], nodes: Mapping[str, Node]) -> Iterator[CallOrder]:
    """Leads each call at the base to the symbol that its callee has become."""
    new_ids: dict[str | None, str] = {}
    for node in nodes.values():
        old_ids = [node.old_id, *(former.id for former in node.former_definitions)]
        new_ids |= {old_id: node.id for old_id in old_ids if old_id and old_id not in nodes}
    for order in orders:
        yield order.but(before=[call.but(target=new_ids.get(call.target, call.target)) for call in order.before])


def _key(call: CallSite) -> str:
    """A package's method is spelled after where its receiver comes from, and that may change."""
    return call.target or f"{call.package}:{call.name.rpartition('.')[2]}"


def _step(caller: Node, call: CallSite, side: Side) -> ComparedStep:
    path = caller.old_id.partition("::")[0] if caller.old_id and side is Side.OLD else caller.path
    own_prefix = f"{caller.name.rpartition('.')[0]}."
    name = call.name.removeprefix(own_prefix) if len(call.name) <= MAX_NAME_LENGTH else call.name.rpartition(".")[2]
    text = f"@{name}" if call.is_decorator else name
    return ComparedStep(text, place=CodePlace(path, call.line, caller.name, side), target=_key(call))


def _shortened(steps: Sequence[ComparedStep]) -> Sequence[ComparedStep]:
    return steps if len(steps) <= MAX_PAIRS else [*steps[: MAX_PAIRS - 1], ComparedStep("", remark="and more")]
