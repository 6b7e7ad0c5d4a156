"""Finds stacks among the open changes: a change stands on the one whose branch it targets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from reviewd.records.change import Change, ChangeState

MOST_CHANGES_ON_A_LAYER = 3
"""A branch that more open changes target is a shared one, such as `develop` while it is being released."""


class Stacks:
    """The layers below and above each change. Several changes can stand on one."""

    def __init__(self, changes: Iterable[Change]) -> None:
        open_changes = [change for change in changes if change.state is ChangeState.OPEN]
        # A fork's branch is not the one of the same name in the repository.
        by_branch = {(change.repo.key, change.branch): change for change in open_changes if not change.from_fork}
        self._below: dict[str, Change] = {}
        self._above: dict[str, list[Change]] = defaultdict(list)
        targeted = Counter((change.repo.key, change.target) for change in open_changes)
        for change in open_changes:
            target = (change.repo.key, change.target)
            below = by_branch.get(target) if change.target and targeted[target] <= MOST_CHANGES_ON_A_LAYER else None
            if below and change.key not in self._keys_up_to(below.key):  # Two branches can target each other.
                self._below[change.key] = below
                self._above[below.key].append(change)

    def below(self, key: str) -> Change | None:
        return self._below.get(key)

    def above(self, key: str) -> list[Change]:
        return self._above.get(key, [])

    def bottom(self, key: str) -> str:
        """Returns the key of the lowest layer, which outside a stack is the change itself."""
        return self._keys_up_to(key)[0]

    def position(self, key: str) -> tuple[int, int] | None:
        """Returns the change's layer, counted from 1 at the bottom, and the number of layers. None outside a stack."""
        layer = len(self._keys_up_to(key))
        layers = layer + self._layers_above(key)
        return (layer, layers) if layers > 1 else None

    def in_order(self, keys: Sequence[str]) -> list[str]:
        """Returns the keys with each stack together, bottom layer first, where the first of its changes stood."""
        paths = {key: self._keys_up_to(key) for key in keys}
        rank: dict[str, int] = {}
        for index, key in enumerate(keys):
            for layer in paths[key]:
                rank.setdefault(layer, index)
        return sorted(keys, key=lambda key: [rank[layer] for layer in paths[key]])

    def _keys_up_to(self, key: str) -> list[str]:
        """Returns the keys from the bottom of the stack up to this one."""
        keys = [key]
        while below := self._below.get(keys[-1]):
            keys.append(below.key)
        return keys[::-1]

    def _layers_above(self, key: str) -> int:
        return max((1 + self._layers_above(change.key) for change in self.above(key)), default=0)
