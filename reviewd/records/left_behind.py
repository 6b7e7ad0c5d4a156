"""Groups left-behind lines by name and file, which is how pages, signals and prompts show them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reviewd.records.contract import ContractKind, LeftBehind

SHOWN_LINES = 6


class LeftBehindFile(NamedTuple):
    """The lines of one file that use one old name."""

    places: list[LeftBehind]

    @property
    def first(self) -> LeftBehind:
        return self.places[0]

    @property
    def path(self) -> str:
        """With the repository in front, if that is a related one."""
        return f"{self.first.repo}:{self.first.path}" if self.first.repo else self.first.path

    @property
    def shown(self) -> list[LeftBehind]:
        return self.places[:SHOWN_LINES]

    @property
    def line_numbers(self) -> str:
        """`line 4`, `lines 4, 9`, or `lines 4, 9, … and 3 more`."""
        numbers = ", ".join(str(place.line) for place in self.shown)
        hidden = len(self.places) - len(self.shown)
        return f"line{'s' * (len(self.places) > 1)} {numbers}" + (f" and {hidden} more" if hidden else "")

    @property
    def problem(self) -> str:
        """Says what is wrong with the file, as the rest of a sentence that starts with its path."""
        place = self.first
        name, owner, new_name = (_ticked(text) for text in (place.name, place.owner, place.new_name or ""))
        if place.is_new_import:
            source = "" if name == owner else f" from {owner}"
            return f"imports {name}{source}, which this repository does not define or export"
        if place.kind is ContractKind.SETTING:
            return f"still sets {name}, which this change stops reading"
        subject = owner if place.owner.endswith(place.name) else f"{name} (of {owner})"
        kind, removal = (
            ("", "removes or moves") if place.kind is ContractKind.API else (f"the {place.kind} ", "removes")
        )
        fate = f"renames to {new_name}" if place.new_name else removal
        return f"still uses {kind}{subject}, which this change {fate}"


def by_file(places: Iterable[LeftBehind]) -> list[LeftBehindFile]:
    groups = defaultdict(list)
    for place in places:
        groups[place.repo, place.path, place.name, place.owner].append(place)
    return [LeftBehindFile(group) for group in groups.values()]


def _ticked(text: str) -> str:
    return f"`{text.replace('`', '')}`"
