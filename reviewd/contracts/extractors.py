"""The table of extractors. Each finds one family of contracts, and has its own table of frameworks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from reviewd.contracts.api.changes import find_api_changes
from reviewd.contracts.doubts import Doubt
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.jobs import find_job_changes
from reviewd.contracts.packages.changes import find_package_changes
from reviewd.contracts.routes.changes import find_routes
from reviewd.contracts.routes.linking import link_routes
from reviewd.contracts.settings.changes import find_setting_changes
from reviewd.contracts.tables.changes import find_table_changes
from reviewd.contracts.tables.edges import link_tables
from reviewd.records.changemap import ChangeMap
from reviewd.records.contract import Contract


@dataclass(frozen=True)
class Extractor:
    subject: str
    """What it finds, as the list of files that were not examined names it: `routes`."""
    find: Callable[[ContractIndex], Iterable[Contract | Doubt]]
    """It starts with `index.is_touched(...)`, so that a change which cannot bear on it reads no other file."""
    link: Callable[[ContractIndex, ChangeMap], ChangeMap] | None = None
    """Adds the nodes and edges that no call shows to the map of the change."""


EXTRACTORS: list[Extractor] = [
    Extractor("tables", find_table_changes, link_tables),
    # After the tables, whose users may be handlers that need their route.
    Extractor("routes", find_routes, link_routes),
    Extractor("settings", find_setting_changes),
    Extractor("packages", find_package_changes),
    Extractor("CI jobs", find_job_changes),
    Extractor("exported names", find_api_changes),
]
