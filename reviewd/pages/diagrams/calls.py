"""Sets a function's calls at the base beside its calls at the head, in their order."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest

from reviewd.pages.diagrams.facts import ComparedStep, StepComparison, StepPair
from reviewd.pages.diagrams.graph import MapGraph
from reviewd.pages.diagrams.noise import is_noisy_call
from reviewd.pages.diagrams.places import CodePlace, place_of
from reviewd.pages.diagrams.spans import Span, signed
from reviewd.pages.words import count
from reviewd.records.changemap import Mark, Node
from reviewd.records.diff import Side
from reviewd.records.review import Review

MAX_PAIRS = 10
MAX_NESTED = 4

Calls = dict[str, ComparedStep]
"""A function's calls in their order, by what is called. Only the first call of each is kept."""


class CallComparer:
    def __init__(self, graph: MapGraph, review: Review) -> None:
        self._nodes = graph.nodes
        self._orders = {order.node: order for order in review.map.call_orders}
        self.nested_ids: set[str] = set()
        """The functions whose calls have been shown under their caller's."""

    def compare(self, node: Node) -> StepComparison | None:
        """Returns None if the function's calls, logging apart, are the same and in the same order."""
        if list(self._own_calls(node, Side.OLD)) == list(self._own_calls(node, Side.NEW)):
            return None
        before, after = self._calls(node, Side.OLD), self._calls(node, Side.NEW)
        pairs = list(_aligned(before, after))
        if len(pairs) > MAX_PAIRS:
            pairs = list(_with_unchanged_folded(pairs))
        if len(pairs) > MAX_PAIRS + 1:
            pairs = [*pairs[:MAX_PAIRS], _folded(pairs[MAX_PAIRS:], "more")]
        return StepComparison([signed(node.change, node.name, place_of(node)), Span("calls, in this order")], pairs)

    def _calls(self, node: Node, side: Side) -> Calls:
        """Includes the calls of a callee that exists on this side only, so that extracting a function loses none."""
        own_calls = self._own_calls(node, side)
        other_calls = self._own_calls(node, Side.OLD if side is Side.NEW else Side.NEW)
        calls: Calls = {}
        for key, step in own_calls.items():
            calls[key] = step
            callee = self._nodes.get(key)
            if callee and callee.change is (Mark.ADDED if side is Side.NEW else Mark.REMOVED) and other_calls:
                self.nested_ids.add(callee.id)
                nested = [item for item in self._own_calls(callee, side).items() if item[0] not in own_calls]
                for position, (nested_key, nested_step) in enumerate(nested):
                    if position < MAX_NESTED or nested_key in other_calls:
                        calls.setdefault(nested_key, nested_step._replace(is_nested=True))
        return calls

    def _own_calls(self, node: Node, side: Side) -> Calls:
        order = self._orders.get(node.id)
        if order is None:
            return {}
        path = node.old_id.partition("::")[0] if node.old_id and side is Side.OLD else node.path
        calls: Calls = {}
        for call in order.after if side is Side.NEW else order.before:
            if not is_noisy_call(call):
                name = f"@{call.name}" if call.is_decorator else call.name
                calls.setdefault(
                    call.target or name, ComparedStep(name, place=CodePlace(path, call.line, node.name, side))
                )
        return calls


def _aligned(before: Calls, after: Calls) -> Iterator[StepPair]:
    old_keys, new_keys = list(before), list(after)
    matcher = SequenceMatcher(None, old_keys, new_keys, autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old_steps = [before[key] for key in old_keys[old_start:old_end]]
        new_steps = [after[key] for key in new_keys[new_start:new_end]]
        if tag != "equal":
            old_steps = [_marked(before[key], Mark.REMOVED, key in after) for key in old_keys[old_start:old_end]]
            new_steps = [_marked(after[key], Mark.ADDED, key in before) for key in new_keys[new_start:new_end]]
        yield from (StepPair(*pair) for pair in zip_longest(old_steps, new_steps))


def _marked(step: ComparedStep, mark: Mark, is_on_other_side: bool) -> ComparedStep:
    return step._replace(mark=Mark.CHANGED, remark="moved") if is_on_other_side else step._replace(mark=mark)


def _with_unchanged_folded(pairs: Sequence[StepPair]) -> Iterator[StepPair]:
    """Keeps the first and the last of each long run of unchanged calls."""
    for is_unchanged, group in groupby(pairs, lambda pair: all(step and step.mark is Mark.UNCHANGED for step in pair)):
        run = list(group)
        if is_unchanged and len(run) > 3:
            run = [run[0], _folded(run[1:-1], "unchanged"), run[-1]]
        yield from run


def _folded(pairs: Sequence[StepPair], adjective: str) -> StepPair:
    """Returns a row that counts the rows that it replaces."""
    numbers = (sum(step is not None for step in side) for side in zip(*pairs, strict=True))
    return StepPair(*(ComparedStep("", remark=count(n, f"{adjective} call")) if n else None for n in numbers))
