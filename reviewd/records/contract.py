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
    MODEL_ONLY = "in the model only"
    """The repository has SQL or migrations too, and the change does not edit them for this table or column."""
    NEW_MAJOR_VERSION = "new major version"
    UNKNOWN_PREFIX = "prefix not known"
    """The route is served under a prefix that is decided at run time, and its name lacks that."""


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
    is_still_named: bool = False
    """For a removed setting: some file at the head has its name."""
    is_in_one_commit: bool = False
    """For a setting: no file of the other commit has its name."""
    other_paths: list[str] = []
    """For a package: the other manifests that have the same edit."""
    parts_added: list[str] = []
    parts_removed: list[str] = []
    """For an API: the parameters, fields, props, bases or result that come and go. An altered one is in both.

    For a package: its features or extras.
    """
    old_access: JobAccess | None = None
    access: JobAccess | None = None
    """For a CI job, at the base and at the head."""
    note: ContractNote | None = None
    node: str | None = None
    """The id of the map's node that handles or owns the contract."""

    @property
    def is_model_only(self) -> bool:
        """Whether a model changes, while the database's table may stay as it is."""
        return self.note in (ContractNote.NO_MIGRATION, ContractNote.MODEL_ONLY)


class LeftBehind(Record):
    """A line that still uses a name which the change removes or renames, or that imports what does not exist."""

    name: str
    """The old name, as the line spells it."""
    path: str
    line: int
    """At the head."""
    repo: str | None = None
    """Set for a place in a related repository."""
    text: str = ""
    """The line itself, without its indentation."""
    node: str | None = None
    """The id of the map's node in which the line lies."""
    kind: ContractKind = ContractKind.API
    owner: str = ""
    """What the name stood for, in full: `orders.total`, `GET /orders/{id}`, `Ledger.record`."""
    owner_node: str | None = None
    """The id of the map's node that had the name, if the map has one."""
    new_name: str | None = None
    """Set for a rename."""
    is_new_import: bool = False
    """The change adds this line, which imports something that the repository does not define or export."""


class NotExamined(Record):
    """A changed file whose contracts could not be read, so the list of contracts may be incomplete."""

    path: str
    """Empty if the whole subject could not be read."""
    subject: str
    """What was looked for: `routes`, `tables`."""
    reason: str
