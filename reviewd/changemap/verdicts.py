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
from reviewd.records.changemap import Edge, Mark

_TEST_SCRIPTS = (".json", ".yml", ".yaml", ".http", ".hurl", ".bru", ".feature", ".robot", ".sh")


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
        self._unread_tests: dict[Language, bool] = {}

    def tested(self, functions: Collection[str]) -> dict[str, bool]:
        """Returns whether a test calls each function. Those that a test may reach unseen are left out."""
        reached = reached_by_tests(self._edges, self._definitions)
        unreached = {id_ for id_ in functions if id_ not in reached}
        callers = self._callers.reachable_from(unreached)
        doubtful = {id_ for id_ in callers if self._is_named_in_tests(id_)}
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
            if id_ in self._callers.targets or not self._certainty.may_run_unnamed(definition):
                symbols.append((definition, self._search.names_of(definition)))
        return self._certainty.fully_traced(symbols)

    def _is_named_in_tests(self, id_: str) -> bool:
        """Whether a test has the symbol's name or its route. It may request the route, or call a method unseen."""
        definition = self._definitions[id_]
        names = [definition.symbol.bare]
        if id_ in self._entries:
            # A test has values in place of the route's parameters.
            names.append(re.sub(r"\{\w*\}", "", self._entries[id_].split()[-1]))
        snapshot, language = definition.file.snapshot, definition.file.language
        is_run_from_outside = id_ in self._entries or definition.symbol.bare in language.constructors
        if language.outlined or (is_run_from_outside and self._has_unread_tests(definition)):
            return True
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
