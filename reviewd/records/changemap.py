"""The map of a change: the graph of the symbols and components around it."""

from enum import StrEnum

from pydantic import Field

from reviewd.records.base import Record
from reviewd.records.contract import Column
from reviewd.records.diff import FileStatus, Side
from reviewd.records.system import SystemMap


class Mark(StrEnum):
    """What a change does to a node, an edge or a component."""

    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    UNCHANGED = "unchanged"


WHOLE_FILE_MARKS = {FileStatus.ADDED: Mark.ADDED, FileStatus.DELETED: Mark.REMOVED}
"""The mark of a file that comes or goes. Any other file of a change is changed."""


class NodeKind(StrEnum):
    FUNCTION = "function"
    TYPE = "type"
    VALUE = "value"
    """A constant or variable at the top of a module."""
    FILE = "file"
    """A whole file, or the code in it that belongs to no symbol."""
    TABLE = "table"
    """A database table. Its id is `table:NAME`, and its place is where it is declared."""


class EdgeKind(StrEnum):
    CALL = "call"
    REFERENCE = "reference"
    """Named without being called: passed as a callback, say."""
    INHERIT = "inherit"
    DISPATCH = "dispatch"
    """From a method to one that overrides or implements it."""
    IMPORT = "import"
    HTTP = "http"
    """From a client's call to the handler of the route that it names."""
    DATA = "data"
    """From code to a table that it uses."""


class EdgeOrigin(StrEnum):
    """Whether an edge was computed, or added by a model."""

    PARSER = "parser"
    MODEL = "model"


class FormerDefinition(Record):
    """One definition of a removed symbol, at the base."""

    id: str
    lines: tuple[int, int]
    removed: int


class Node(Record):
    """A symbol or a file."""

    id: str
    """`path::Qualified.name`, or the path alone for a file."""
    path: str
    name: str
    """Qualified within its file: `RefundService.issue`."""
    line: int
    """At the head; for a removed node, at the base."""
    end_line: int
    change: Mark
    kind: NodeKind = NodeKind.FUNCTION
    component: str = ""
    entry: str | None = None
    """How the outside world gets here, if it does: `POST /refunds`, `command sync`, `main`, `public API`."""
    test: bool = False
    tested: bool | None = None
    """For changed code: whether a test calls it, directly or through the graph. None where that is not known."""
    is_measured: bool = False
    """`tested` comes from a run of the tests, and not from the graph."""
    is_cosmetic: bool = False
    """Only its comments, imports or formatting are edited."""
    is_now_imported: bool = False
    """Its definition is removed, and its file imports that name instead."""
    was_imported: bool = False
    """Its definition is added, and its file imported that name before."""
    has_unknown_prefix: bool = False
    """Its route is served under a prefix that is decided at run time, and `entry` lacks that."""
    has_other_paths: bool = False
    """It also handles routes with other paths than that of `entry`."""
    may_have_old_entry: bool = False
    """It is added, but a removed line quotes the name of its command or job."""
    callers_complete: bool = False
    """Set for a changed symbol that no unchanged code uses, if every use of its name was understood."""
    old_id: str | None = None
    """Set for a symbol that moved to another file or another owner, or whose name changed in case or visibility."""
    successor: str | None = None
    """For a removed symbol that is renamed in place: the id of the added one that has its untouched lines."""
    former_definitions: tuple[FormerDefinition, ...] = ()
    """The definitions that are renamed to it in place. Overloads may have had several names."""
    keeps_most_lines: bool = False
    """It is added or removed, but most of its lines are at both commits, in the same place or in another."""
    overload_change: Mark | None = None
    """For a changed symbol: set if definitions of its name only come, or only go, and the others stay as they are."""
    old_lines: tuple[int, int] | None = None
    """The first and the last line at the base of a changed symbol that stays in its file."""
    other_definitions: tuple[tuple[Side, int, int], ...] = ()
    """The side, the first and the last line of each further edited definition of its name, such as an overload."""
    signature: str | None = None
    old_signature: str | None = None
    """Set only where the change alters the signature."""
    added: int = 0
    removed: int = 0
    repo: str | None = None
    """Set for a node in a related repository."""
    columns: tuple[Column, ...] = ()
    """A table's columns, as far as they are known."""


class Edge(Record):
    """A call or another use, from one node to another."""

    source: str = Field(serialization_alias="from", validation_alias="from")
    target: str = Field(serialization_alias="to", validation_alias="to")
    kind: EdgeKind
    origin: EdgeOrigin = EdgeOrigin.PARSER
    change: Mark
    path: str
    line: int
    """At the head; for a removed edge, at the base."""
    label: str | None = None
    """How a step that no parser sees happens: `via job queue`."""
    skipped_lines: tuple[int, ...] = ()
    """For a request: the lines of the handler that run only for other HTTP methods."""
    has_default_path: bool = False
    """For a request: its path is only a default value, which a caller may replace."""
    is_through_super: bool = False
    """It runs the target itself, and never a method that overrides it."""
    may_run_override: bool = False
    """The object may be of a subclass that has its own member of the target's name."""
    has_unlikely_dispatch: bool = False
    """Its target has a body of its own, and its source names none of the subclasses whose overrides are on the map."""
    calls_unedited_overload: bool = False
    """Its target is changed, but the call goes to an unedited overload, and is not known to reach an edited one."""
    is_in_anonymous_class: bool = False
    """It is made only by an anonymous class that the source declares."""
    meets_edit: bool = False
    """It is made on an edited line, or it is a query by a function that names a changed column of the table."""
    is_unconfirmed: bool = False
    """It is added or removed, but the diff does not show that: its line may be untouched, or may only have moved."""


class Component(Record):
    """A part of the repository: a folder, or a single file."""

    name: str
    path: str
    """The folder or the one file that holds all of it; empty for the repository's root."""
    group: str = ""
    """The label of its group on the system's map."""
    change: Mark
    test: bool = False
    files: int = 0
    """How many of its files the change touches."""
    moved_files: int = 0
    """How many of those go to another component, or come from one."""
    added: int = 0
    removed: int = 0


class Dependency(Record):
    """One component imports another, first at `path` and `line`."""

    source: str = Field(serialization_alias="from", validation_alias="from")
    target: str = Field(serialization_alias="to", validation_alias="to")
    change: Mark
    new_cycle: bool = False
    """It lies on a cycle, and its two ends were not on one cycle at the base."""
    is_carried: bool = False
    """It is added or removed only because code moves: the same code has that import at the other commit."""
    imports: int = 1
    types_only: bool = False
    """Only a type checker follows these imports, so they make no cycle."""
    path: str
    line: int


class Coverage(StrEnum):
    """How a source file falls short of being fully read."""

    OUTLINED = "outlined"
    """Its symbols and imports are known, but only some of its calls."""
    SCRIPTS_ONLY = "scripts_only"
    """It is a Vue or Svelte file, whose markup is not read."""
    SYNTAX_ERRORS = "syntax_errors"
    OVER_LIMIT = "over_limit"
    """Too much source changed for it to be parsed."""
    UNPARSED = "unparsed"
    """Its language has no grammar here, or it is vendored or too large to read."""
    MINIFIED = "minified"


class PartlyRead(Record):
    """A changed source file whose calls the map may lack."""

    path: str
    coverage: Coverage


class CallSite(Record):
    """One call in a function."""

    name: str
    line: int
    target: str | None = None
    """The id of the symbol that is called, if it is in this repository."""
    package: str | None = None
    """Otherwise, the imported module that it comes from."""
    is_decorator: bool = False
    is_named_on_both_sides: bool = False
    """The function's text has the callee's name at the other commit too, where the call may not have been resolved."""


class CallOrder(Record):
    """The calls of an edited function, in the order of its source, at the base and at the head."""

    node: str
    before: list[CallSite] = []
    after: list[CallSite] = []


class RepeatedEdit(Record):
    """A replacement that is the only edit on several lines, first at `path` and `line`."""

    old: str
    new: str
    lines: int
    files: int = 0
    """How many files those lines are in. Zero in a round that was stored without this count."""
    path: str
    line: int


class SymbolMove(Record):
    """A symbol that went to another file. `path` and `line` are at the head."""

    old_name: str
    name: str
    old_path: str
    path: str
    line: int


class ChangeMap(Record):
    """The whole graph that was found. Pages choose what to draw."""

    nodes: list[Node] = []
    edges: list[Edge] = []
    components: list[Component] = []
    dependencies: list[Dependency] = []
    folder_dependencies: list[Dependency] = []
    """The imports between two folders of one component that are added or removed. Their ends are the folders' paths."""
    folder_changes: dict[str, Mark] = {}
    """What the change does to each of those folders."""
    unresolved_imports: list[str] = []
    """The specifiers of the new imports that lead neither to a file nor to a known package."""
    system: SystemMap | None = None
    call_orders: list[CallOrder] = []
    moves: list[SymbolMove] = []
    repeated_edits: list[RepeatedEdit] = []
    partly_read: list[PartlyRead] = []
    """A page may say that no call changes only if this is empty."""
    has_tests: bool = True
    """Whether the repository has a test file."""
    limits: list[str] = []
    """Where the search stopped short, in sentences for the reader."""

    @property
    def paths_with_markup(self) -> set[str]:
        """The changed files of which only the scripts were read."""
        return {file.path for file in self.partly_read if file.coverage is Coverage.SCRIPTS_ONLY}

    @property
    def product_dependencies(self) -> list[Dependency]:
        """Those of components that are not tests. One that moves with its code is unchanged, at its new place."""
        tests = {component.name for component in self.components if component.test}
        links = (link for link in self.dependencies if link.source not in tests)
        return [
            link.but(change=Mark.UNCHANGED) if link.is_carried else link
            for link in links
            if not (link.is_carried and link.change is Mark.REMOVED)
        ]

    @property
    def altered_dependencies(self) -> list[Dependency]:
        """Those that the page, the atlas and the reviewer's prompt call added or removed."""
        return [link for link in self.product_dependencies if link.change is not Mark.UNCHANGED]

    @property
    def unparsed_paths(self) -> list[str]:
        """The changed source files that have no symbols on the map because they were not parsed."""
        unparsed = (Coverage.OVER_LIMIT, Coverage.UNPARSED, Coverage.MINIFIED)
        return [file.path for file in self.partly_read if file.coverage in unparsed]
