"""Finds the dependencies and the cycles between components that only move with their code."""

from collections.abc import Collection, Mapping
from itertools import product

from reviewd.changemap.dependencies import ComponentImports, has_files, on_one_cycle, running_pairs
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.relocation import CodeMove, Pair, Relocation, SameModules
from reviewd.records.changemap import Dependency, Mark
from reviewd.records.diff import Side


def with_moves_marked(
    dependencies: Mapping[Pair, Dependency],
    before: Mapping[Pair, ComponentImports],
    moves: Collection[CodeMove],
    index: CodeIndex,
) -> dict[Pair, Dependency]:
    """Marks the dependencies that only move with their code, and unmarks the cycles that do.

    `before` has the imports at the base. A component that stays can still lose a dependency.
    """
    diffs, base, head, components = index.workspace.files, index.base, index.head, index.components
    removed = [pair for pair, link in dependencies.items() if link.change is Mark.REMOVED]
    ended = {pair for pair in removed if not all(has_files(end, head, components) for end in pair)}
    backward = Relocation(map(CodeMove.reversed, moves), head, base, components.of)
    forward = Relocation(moves, base, head, components.of)
    carried = backward.carried(dependencies.keys() - before, (diff.path for diff in diffs))
    carried |= forward.carried(ended, (diff.path_on(Side.OLD) for diff in diffs))
    carried |= {(source, target) for source, target in ended if forward.other_keys(source) & forward.other_keys(target)}
    modules = SameModules(diffs, base, head, components)
    carried |= modules.among(dependencies.keys() - before, before)
    carried |= modules.among(removed, dependencies.keys() - removed)
    cyclic = {pair for pair, link in dependencies.items() if link.new_cycle}
    cyclic -= _on_old_cycle_of_modules(cyclic, before, modules)
    if cyclic and moves:
        kept = {pair: dependencies[pair] for pair in {*before, *carried}.difference(removed)}
        cyclic -= _on_old_cycle(on_one_cycle(kept, cyclic), before, backward, index)
    return {
        pair: link.but(new_cycle=pair in cyclic, is_carried=pair in carried and pair not in cyclic)
        for pair, link in dependencies.items()
    }


def _on_old_cycle_of_modules(
    pairs: set[Pair], before: Mapping[Pair, ComponentImports], modules: SameModules
) -> set[Pair]:
    """Returns the pairs that were on one cycle at the base, if a module's file and its folder count as one."""
    if not pairs:
        return set()
    links = {modules.ends(pair): before[pair] for pair in running_pairs(before)}
    return modules.among(pairs, on_one_cycle(links, map(modules.ends, pairs)))


def _predecessors(key: str, backward: Relocation, index: CodeIndex) -> set[str]:
    """Returns what a component was at the base: itself and those merged into it, or the one that it is split from."""
    origins = backward.other_keys(key) - {key}
    merged = {origin for origin in origins if not has_files(origin, index.head, index.components)}
    if has_files(key, index.base, index.components):
        return {key, *merged}
    return origins if len(origins) == 1 else merged


def _on_old_cycle(
    pairs: set[Pair], before: Mapping[Pair, ComponentImports], backward: Relocation, index: CodeIndex
) -> set[Pair]:
    """Returns the pairs whose predecessors were on one cycle at the base."""
    keys = {key for pair in (*pairs, *before) for key in pair}
    predecessors = {key: _predecessors(key, backward, index) for key in keys}
    # An unedited import is in `before` even if it leads to a new component.
    at_base = {key: {key} if key in found else found for key, found in predecessors.items()}
    links = {ends: before[pair] for pair in running_pairs(before) for ends in _spread(pair, at_base)}
    cyclic = on_one_cycle(links, {ends for pair in pairs for ends in _spread(pair, predecessors)})
    return {pair for pair in pairs if _spread(pair, predecessors) & cyclic}


def _spread(pair: Pair, keys: Mapping[str, set[str]]) -> set[Pair]:
    """Returns the pairs of two different keys that stand for a pair's ends."""
    return {(source, target) for source, target in product(keys[pair[0]], keys[pair[1]]) if source != target}
