"""What a framework's reader finds in one file."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias, runtime_checkable

from reviewd.contracts.routes.values import Binding, CallValue, Value

if TYPE_CHECKING:
    from reviewd.contracts.routes.resolver import ValueResolver

ANY = "ANY"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


class Route(NamedTuple):
    """A handler that is registered on a router."""

    router: Value
    method: Value
    path: Value
    handler: Value
    line: int
    keeps_slash: bool = False
    """The framework tells `/orders/` from `/orders`."""
    tokens: Mapping[str, str] = {}
    """The text for each `[token]` in the path and its prefixes."""
    may_be_mount: bool = False
    """It is no route if its handler turns out to be a router."""
    file: str | None = None
    """The file that its path, handler and line belong to, if a generator found them in another."""


class Mount(NamedTuple):
    """The routes of `child` are served under those of `parent`: an include, a mount or a group."""

    parent: Value
    prefix: Value
    child: Value
    replaces_prefix: bool = False
    """The child's own prefix is dropped."""
    fallback: bool = False
    """It counts only if nothing else mounts the child."""
    tokens: Mapping[str, str] = {}


def unknown_mount(router: Value) -> Mount:
    """Says that a router serves nothing by itself: if no mount of it is understood, its prefix is not known."""
    return Mount(None, None, router, fallback=True)


class Prefix(NamedTuple):
    """A router's own prefix, or a client's base URL."""

    router: Value
    prefix: Value


class SlugTokens(NamedTuple):
    """Every `[token]` in the routes of this file's project is written as a slug: `SignIn` as `sign-in`."""

    manifest_suffix: str
    """A project is a folder that holds a file with this suffix."""


class Invocation(NamedTuple):
    """A call that passes a router or a piece of a path to one of the repository's functions."""

    call: CallValue


class Request(NamedTuple):
    """A client's call."""

    client: Value
    method: Value
    url: Value
    line: int


class ViewClass(NamedTuple):
    """A class whose methods become routes where it is registered."""

    key: str
    actions: tuple["ViewSetAction", ...]
    allowed_methods: tuple[str, ...] | None


class ViewSetAction(NamedTuple):
    """A further route of a Django REST framework view set, below its list or below one item."""

    route: Route
    is_detail: bool


@runtime_checkable
class RouteGenerator(Protocol):
    """A registration whose routes depend on a class, which may be in another file."""

    def generate(self, path: str, resolver: "ValueResolver") -> Iterable[Route]: ...


Fact: TypeAlias = Route | Mount | Prefix | SlugTokens | Invocation | Request | Binding | ViewClass | RouteGenerator
