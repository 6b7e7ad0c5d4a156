"""Decides whether a test reaches a symbol, and whether the map has all its callers. Doubt gives no verdict."""

import re
from collections.abc import Collection, Container, Iterable, Mapping, Sequence

from reviewd.changemap.certainty import Certainty
from reviewd.changemap.facts import FILE
from reviewd.changemap.graphs import Graph
from reviewd.changemap.language import Language
from reviewd.changemap.languages import language_of
from reviewd.changemap.paths import may_be_test
from reviewd.changemap.search import UsageSearch
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Edge, EdgeKind, Mark, NodeKind

_TEST_SCRIPTS = (".json", ".yml", ".yaml", ".http", ".hurl", ".bru", ".feature", ".robot", ".sh")
_INITIALISED = (NodeKind.VALUE, NodeKind.TYPE)
"""What these call runs when their file is loaded or an object is made, without being named."""
_URL_BUILDERS = ("reverse", "reverse_lazy", "url_for", "url_path_for", "urlFor", "url_map", "urlpatterns")
_PROGRAM_RUNNERS = ("subprocess", "runpy", "child_process", "execa", "exec", "ProcessBuilder", "assert_cmd")


def reached_by_tests(edges: Iterable[Edge], definitions: Mapping[str, Definition]) -> set[str]:
    """Returns the ids of the tests and of all that they lead to at the head."""
    graph = Graph((edge.source, edge.target) for edge in edges if edge.change is not Mark.REMOVED)
    return graph.reachable_from(id_ for id_, definition in definitions.items() if definition.test)


class CallerVerdicts:
    """Judges the symbols of a finished graph. `searched` holds the ids of those whose every candidate file was read."""

    def __init__(
        self,
        edges: Sequence[Edge],
        definitions: Mapping[str, Definition],
        entries: Mapping[str, str],
        searched: Container[str],
        search: UsageSearch,
        certainty: Certainty,
    ) -> None:
        self._edges = [edge for edge in edges if edge.change is not Mark.REMOVED]
        self._callers = Graph((edge.target, edge.source) for edge in self._edges)
        self._definitions = definitions
        self._entries = entries
        self._searched = searched
        self._search = search
        self._certainty = certainty
        calling = {edge.source for edge in self._edges if edge.kind is EdgeKind.CALL}
        self._run_on_import = {id_ for id_ in calling if definitions[id_].symbol.kind in _INITIALISED}
        self._unread_tests: dict[Language, bool] = {}

    def tested(self, functions: Collection[str]) -> dict[str, bool]:
        """Returns whether a test calls each function. Those that a test may reach unseen are left out."""
        reached = reached_by_tests(self._edges, self._definitions)
        unreached = {id_ for id_ in functions if id_ not in reached}
        callers = self._callers.reachable_from(unreached)
        doubtful = {id_ for id_ in callers if id_ in self._run_on_import or self._is_named_in_tests(id_)}
        inner = {id_ for id_ in callers - doubtful if id_ not in self._entries}
        doubtful |= inner - self._fully_traced(inner)
        downwards = Graph((edge.source, edge.target) for edge in self._edges)
        untested = unreached - downwards.reachable_from(doubtful)
        return dict.fromkeys(reached.intersection(functions), True) | dict.fromkeys(untested, False)

    def with_all_callers(self, changed: Iterable[str]) -> set[str]:
        """Of the changed symbols that no unchanged code uses, returns those that certainly have no other user."""
        changed = set(changed)
        unused_elsewhere = [id_ for id_ in changed if self._callers.targets.get(id_, set()) <= changed]
        return self._fully_traced(id_ for id_ in unused_elsewhere if not self._definitions[id_].test)

    def _fully_traced(self, ids: Iterable[str]) -> set[str]:
        """Returns those of the ids whose users were all found."""
        symbols = []
        for id_ in sorted(ids):
            definition = self._definitions[id_]
            if id_ not in self._searched or definition.number == FILE:
                continue
            if self._certainty.may_be_called_by_framework(definition):
                continue
            if id_ in self._callers.targets or not self._certainty.may_run_unnamed(definition):
                symbols.append((definition, self._search.names_of(definition)))
        return self._certainty.fully_traced(symbols)

    def _is_named_in_tests(self, id_: str) -> bool:
        """Whether a test has the symbol's name, or may reach it unseen because it is an entry point."""
        definition = self._definitions[id_]
        entry = self._entries.get(id_)
        snapshot, language = definition.file.snapshot, definition.file.language
        is_run_from_outside = entry is not None or definition.symbol.bare in language.constructors
        if language.outlined or (is_run_from_outside and self._has_unread_tests(definition)):
            return True
        words = _words_that_reach(entry) if entry else []
        if words is None:
            return any(map(may_be_test, snapshot.paths))
        if entry and definition.symbol.owner:
            words.append(definition.symbol.owner.rpartition(".")[2])
        names = [definition.symbol.bare, *words]
        return any(file.test for name in names for file in snapshot.files_mentioning(language, name))

    def _has_unread_tests(self, definition: Definition) -> bool:
        """Whether there are tests in another language or in a format such as Postman's, which may run the program."""
        file = definition.file
        if file.language not in self._unread_tests:
            tests = filter(may_be_test, file.snapshot.paths)
            self._unread_tests[file.language] = any(
                path.endswith(_TEST_SCRIPTS) or language_of(path) not in (None, file.language) for path in tests
            )
        return self._unread_tests[file.language]


def _words_that_reach(entry: str) -> list[str] | None:
    """Returns words of which a test has one if it runs an entry point. None if any test may, as with a listener."""
    kind, _, label = entry.partition(" ")
    if kind in ("main", "command"):
        return [*label.split(), *_PROGRAM_RUNNERS]
    # A test has values in place of a route's parameters, and may put its path together from pieces.
    segments = re.findall(r"/(\w[\w.-]*)", label)
    return [*segments, *_URL_BUILDERS] if segments else None
