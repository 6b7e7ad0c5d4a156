"""What a change does to the names that other code, or stored data, depends on."""

from enum import StrEnum

from reviewd.records.base import Record


class ContractKind(StrEnum):
    ROUTE = "route"
    TABLE = "table"
    COLUMN = "column"
    SETTING = "setting"
    PACKAGE = "package"
    API = "api"
    JOB = "job"
    """A CI job's permissions, triggers and secrets."""


class ContractChange(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    RENAMED = "renamed"


class ContractNote(StrEnum):
    """Something about a contract's change that the reader should not miss."""

    NO_MIGRATION = "no migration"
    NEW_MAJOR_VERSION = "new major version"


class Column(Record):
    name: str
    type: str = ""


class JobAccess(Record):
    """When a CI job runs, and what it may use."""

    permissions: list[str] = []
    triggers: list[str] = []
    secrets: list[str] = []


class Contract(Record):
    """One contract that the change adds, removes, changes or renames."""

    kind: ContractKind
    name: str
    """`GET /full/path/{id}`, a table's SQL name, `table.column`, a variable, or a package as its registry names it."""
    change: ContractChange
    old_name: str | None = None
    """Set for a rename."""
    before: str | None = None
    after: str | None = None
    """The version, type, signature or other detail at the base and at the head."""
    path: str
    line: int
    """At the head; for a removed contract, at the base."""
    columns: list[Column] = []
    """The columns of an added or removed table."""
    old_access: JobAccess | None = None
    access: JobAccess | None = None
    """For a CI job, at the base and at the head."""
    note: ContractNote | None = None
    node: str | None = None
    """The id of the map's node that handles or owns the contract."""


class LeftBehind(Record):
    """A place that still uses a name which the change removes or renames."""

    name: str
    """The old name."""
    path: str
    line: int
    """At the head."""
    repo: str | None = None
    """Set for a place in a related repository."""


class NotExamined(Record):
    """A changed file whose contracts could not be read, so the list of contracts may be incomplete."""

    path: str
    """Empty if the whole subject could not be read."""
    subject: str
    """What was looked for: `routes`, `tables`."""
    reason: str
