"""Finds the dependencies and the cycles between components that only move with their code."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import product

from reviewd.changemap.components import Components
from reviewd.changemap.dependencies import has_files, on_one_cycle, running_pairs
from reviewd.changemap.relocation import Pair, Relocation
from reviewd.changemap.snapshot import Snapshot
from reviewd.records.changemap import Dependency, Mark
from reviewd.records.diff import FileDiff, Side


def with_moves_marked(
    dependencies: Mapping[Pair, Dependency],
    moves: Collection[Pair],
    diffs: Sequence[FileDiff],
    base: Snapshot,
    head: Snapshot,
    components: Components,
) -> dict[Pair, Dependency]:
    """Marks the dependencies that only move with their code, and unmarks the cycles that do.

    `moves` has the old and the new path of all that moved. A component that stays can still lose a dependency.
    """
    old = {pair: link for pair, link in dependencies.items() if link.change is not Mark.ADDED}
    removed = [pair for pair, link in old.items() if link.change is Mark.REMOVED]
    ended = {pair for pair in removed if not all(has_files(end, head, components) for end in pair)}
    backward = Relocation(((new, former) for former, new in moves), head, base, components.of)
    forward = Relocation(moves, base, head, components.of)
    carried = backward.carried(dependencies.keys() - old, (diff.path for diff in diffs))
    carried |= forward.carried(ended, (diff.path_on(Side.OLD) for diff in diffs))
    carried |= {(source, target) for source, target in ended if forward.other_keys(source) & forward.other_keys(target)}
    cyclic = {pair for pair, link in dependencies.items() if link.new_cycle}
    if cyclic and moves:
        cyclic -= _on_old_cycle(cyclic, old, backward, partial(has_files, snapshot=base, components=components))
    return {
        pair: link.but(new_cycle=pair in cyclic, is_carried=pair in carried and pair not in cyclic)
        for pair, link in dependencies.items()
    }


def _on_old_cycle(
    pairs: set[Pair], old: Mapping[Pair, Dependency], backward: Relocation, existed: Callable[[str], bool]
) -> set[Pair]:
    """Returns the pairs whose code lay in two components on one cycle at the base."""

    def at_base(key: str) -> set[str]:
        """An unedited import counts as unchanged, even if it leads to a new component."""
        return {key} if existed(key) else backward.other_keys(key)

    links = {ends: old[pair] for pair in running_pairs(old) for ends in product(at_base(pair[0]), at_base(pair[1]))}
    origins = {pair: set(product(backward.other_keys(pair[0]), backward.other_keys(pair[1]))) for pair in pairs}
    cyclic = on_one_cycle(links, {ends for each in origins.values() for ends in each if ends[0] != ends[1]})
    return {pair for pair in pairs if origins[pair] & cyclic}
