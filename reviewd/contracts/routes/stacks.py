"""The table of frameworks, by language."""

from collections.abc import Iterable
from dataclasses import dataclass

from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.routes import clients
from reviewd.contracts.routes.facts import Fact
from reviewd.contracts.routes.frameworks import (
    aspnet,
    axum_actix,
    django,
    express_hono,
    flask_fastapi,
    go_routers,
    nestjs,
    nextjs,
    rails,
    spring,
    view_classes,
)
from reviewd.contracts.routes.languages import csharp, go, java, javascript, python, rust
from reviewd.contracts.routes.matching import ClientCall, resolve_calls
from reviewd.contracts.routes.resolver import ValueResolver
from reviewd.contracts.routes.table import RouteTable
from reviewd.contracts.routes.values import Binding


@dataclass(frozen=True, eq=False)
class Stack:
    """A language, with the readers of its frameworks and of its HTTP clients."""

    bindings: FileReader[Binding]
    frameworks: tuple[FileReader[Fact], ...]
    clients: FileReader[Fact] | None = None

    def routes(self, commit: CommitFiles) -> RouteTable:
        facts: dict[str, list[Fact]] = {}
        for reader in self.frameworks:
            for path, found in commit.read(reader).items():
                facts.setdefault(path, []).extend(found)
        return RouteTable(ValueResolver(commit, self.bindings, facts))

    def requests(self, commit: CommitFiles, paths: Iterable[str] | None = None) -> list[ClientCall]:
        """Returns the clients' calls in these files, or in all."""
        return resolve_calls(commit, self.bindings, self.clients, paths) if self.clients else []


STACKS = (
    Stack(python.BINDINGS, (flask_fastapi.READER, django.READER, view_classes.READER), clients.PYTHON),
    Stack(javascript.BINDINGS, (express_hono.READER, nestjs.READER, nextjs.READER), clients.JAVASCRIPT),
    Stack(go.BINDINGS, (go_routers.READER,)),
    Stack(java.BINDINGS, (spring.READER,)),
    Stack(rails.BINDINGS, (rails.READER,)),
    Stack(csharp.BINDINGS, (aspnet.READER,)),
    Stack(rust.BINDINGS, (axum_actix.READER,)),
)
