"""Whether a test reaches a symbol. "No" is said only where no way in could have been missed."""

from collections.abc import Container, Iterable, Mapping

from reviewd.changemap.graphs import Graph
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.values import Definition
from reviewd.records.changemap import Edge, Mark


def reached_by_tests(edges: Iterable[Edge], definitions: Mapping[str, Definition]) -> set[str]:
    graph = Graph((edge.source, edge.target) for edge in edges if edge.change is not Mark.REMOVED)
    return graph.reachable_from(id_ for id_, definition in definitions.items() if definition.test)


def in_doubt(
    edges: Iterable[Edge],
    definitions: Mapping[str, Definition],
    entries: Mapping[str, str],
    searched: Container[str],
    resolver: Resolver,
) -> set[str]:
    """What a test may reach unseen. `searched` holds the symbols whose every possible user has been read."""
    graph = Graph((edge.source, edge.target) for edge in edges if edge.change is not Mark.REMOVED)
    used = {target for targets in graph.targets.values() for target in targets}

    def doubtful(id_: str, definition: Definition) -> bool:
        if entry := entries.get(id_):
            return _tests_mention(definition, entry.split()[-1], definition.symbol.bare)
        if id_ not in searched or _tests_mention(definition, definition.symbol.bare):
            return True
        return id_ not in used and _called_implicitly(definition, resolver)

    return graph.reachable_from(id_ for id_, definition in definitions.items() if doubtful(id_, definition))


def _tests_mention(definition: Definition, *names: str) -> bool:
    """A test may request a route by its path, or call a method on something of unknown type."""
    snapshot, language = definition.file.snapshot, definition.file.language
    return any(file.test for name in names for file in snapshot.files_mentioning(language, name))


def _called_implicitly(definition: Definition, resolver: Resolver) -> bool:
    """By the language, by a name that is put together, or by a base class in a library."""
    return definition.symbol.private or has_unknown_base(definition, resolver)


def has_unknown_base(member: Definition, resolver: Resolver) -> bool:
    owner = resolver.owner(member)
    lineage = resolver.lineage(owner) if owner else ()
    bases = ((type_.file, base) for type_ in lineage for base in type_.file.facts.bases.get(type_.symbol.name, ()))
    return any(resolver.evaluate(file, base) is None for file, base in bases)
