"""Tables, columns and model classes, in terms that every framework shares."""

from dataclasses import dataclass, field
from enum import Enum, auto


@dataclass(frozen=True)
class TableColumn:
    """A column. Its place takes no part in comparisons, so one that only moves is equal to what it was."""

    name: str
    type: str = ""
    nullable: bool | None = None
    """None where the declaration does not say."""
    default: str | None = None
    """The database's own default, as written."""
    attribute: str = ""
    """The name of the model's field, which is what code uses. Empty if no model declares the column."""
    related: str = ""
    """The class that the field holds. If that is a model, the field is a relation and has no column."""
    joins: str = ""
    """For a many-to-many field, which has a table in place of a column: the model at its other end."""
    stored_as: str | None = None
    """Set if `type` is one of the programming language: the kind of SQL type that it gets, or "" if that is unknown."""
    path: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)

    @property
    def detail(self) -> str:
        """The definition as it is shown and compared: `varchar(32) not null default 'new'`."""
        words = [self.type]
        if self.nullable is False:
            words.append("not null")
        elif self.nullable and not self.type:
            words.append("null")
        if self.default:
            words.append(f"default {self.default}")
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class ModelClass:
    """The class, struct or variable through which code uses a table."""

    name: str
    path: str
    line: int = field(compare=False)
    accessor: str = field(default="", compare=False)
    """The member by which a client or context object offers it: `order` in `prisma.order`."""


@dataclass
class Table:
    name: str
    path: str
    line: int
    columns: dict[str, TableColumn] = field(default_factory=dict)
    """By name in lower case."""
    models: list[ModelClass] = field(default_factory=list)
    """Several, where two servers or a hierarchy of classes share the table."""
    complete: bool = True
    """False if only migrations that alter the table were found, so that it may have more columns."""
    unread_bases: frozenset[str] = frozenset()
    """Its model's base classes from outside the repository, which may give it more columns."""

    @property
    def names(self) -> set[str]:
        """Its own name, and those of its models."""
        return {self.name, *(model.name for model in self.models)}

    def put(self, column: TableColumn) -> None:
        self.columns[column.name.lower()] = column


Schema = dict[str, Table]
"""Tables by name in lower case."""


class Inheritance(Enum):
    """Where a model's columns are stored when its parent has a table too."""

    COPY = auto()
    """In its own table, together with the parent's."""
    EMBED = auto()
    """Likewise, but holding a model does not make a struct one: it may be a view or a response."""
    JOIN = auto()
    """In its own table, without the parent's."""
    SHARE = auto()
    """In the parent's table."""


@dataclass(frozen=True)
class ModelDeclaration:
    """What one file says about a class that is a model, or may be one, or lends its fields to models."""

    model: ModelClass
    table: str
    """Empty for an abstract class or a mixin."""
    columns: tuple[TableColumn, ...] = ()
    bases: tuple[str, ...] = ()
    confirmed: bool = True
    """False if it is a model only when a base class is one, or when a `ModelMapping` names it."""
    inheritance: Inheritance = Inheritance.COPY
    subclass_inheritance: Inheritance | None = None
    """Set if the class decides for all that derive from it."""
    implicit_key: TableColumn | None = None
    """The column that the framework adds unless some field is the primary key."""


@dataclass(frozen=True)
class ModelMapping:
    """A statement outside a class that makes it a model, or that names its table or its columns."""

    model: str
    table: str = ""
    accessor: str = ""
    """The context's property for the model. The table is named after it, unless a mapping gives a name."""
    columns: tuple[tuple[str, str], ...] = ()
    """Pairs of a field and its column. An empty column means that the field is not stored."""
