"""Where a change sits: the graph of symbols and components around it."""

from enum import StrEnum

from pydantic import Field

from reviewd.records.base import Record
from reviewd.records.contract import Column


class Mark(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"
    UNCHANGED = "unchanged"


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
    PARSER = "parser"
    MODEL = "model"


class Node(Record):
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
    """For changed code: whether a test calls it, directly or through the graph. None where that was not traced."""
    signature: str | None = None
    old_signature: str | None = None
    """Set only where the change alters the signature."""
    added: int = 0
    removed: int = 0
    repo: str | None = None
    """Set for a node in a related repository."""
    columns: list[Column] = []
    """A table's columns, as far as they are known."""


class Edge(Record):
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


class Component(Record):
    name: str
    path: str
    """Its folder or its one file; empty for the repository's root."""
    change: Mark
    test: bool = False
    files: int = 0
    """How many of its files the change touches."""
    added: int = 0
    removed: int = 0


class Dependency(Record):
    """One component imports another, first at `path` and `line`."""

    source: str = Field(serialization_alias="from", validation_alias="from")
    target: str = Field(serialization_alias="to", validation_alias="to")
    change: Mark
    new_cycle: bool = False
    """It lies on a cycle that did not exist at the base."""
    imports: int = 1
    types_only: bool = False
    """Only a type checker follows these imports, so they make no cycle."""
    path: str
    line: int


class ChangeMap(Record):
    """The whole graph that was found. Pages choose what to draw."""

    nodes: list[Node] = []
    edges: list[Edge] = []
    components: list[Component] = []
    dependencies: list[Dependency] = []
    limits: list[str] = []
    """Where the search stopped short, in sentences for the reader."""
