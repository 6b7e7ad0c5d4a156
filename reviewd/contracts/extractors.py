"""The table of extractors. Each finds one family of contracts, and has its own table of frameworks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reviewd.contracts.index import ContractIndex
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import Contract


@dataclass(frozen=True)
class Extractor:
    subject: str
    """What it finds, as the list of files that were not examined names it: `routes`."""
    find: Callable[[ContractIndex], Iterable[Contract]]
    """It starts with `index.is_touched(...)`, so that a change which cannot bear on it reads no other file."""
    link: Callable[[ContractIndex, ChangeMap], ChangeMap] | None = None
    """Adds the nodes and edges that no call shows to the map of the change."""


EXTRACTORS: list[Extractor] = []
