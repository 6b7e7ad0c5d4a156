"""Turns a file's bytes into its facts, and facts to and from the plain values that the cache holds."""

from collections.abc import Collection
from typing import Any

from reviewd.changemap.facts import Expr, FileFacts, Import, Site, Symbol
from reviewd.changemap.language import Language
from reviewd.changemap.promotion import promote
from reviewd.changemap.syntax import parse_tree
from reviewd.records.changemap import EdgeKind, NodeKind

_NODE_KINDS = {kind.value: kind for kind in NodeKind}
_EDGE_KINDS = {kind.value: kind for kind in EdgeKind}


def parse(language: Language, suffix: str, code: bytes, promoted: Collection[str] = ()) -> FileFacts:
    """Returns the facts of some code. Fields and locals with the `promoted` qualified names become symbols."""
    parsed = parse_tree(language, suffix, code)
    facts = language.reader(parsed.source).read(parsed.tree)
    if promoted:
        facts = promote(facts, parsed, language, promoted)
    return facts._replace(sites=_without_repeats(facts.sites))


def _without_repeats(sites: list[Site]) -> list[Site]:
    """Keeps the first of the sites at which one symbol uses one expression."""
    first: dict[tuple[int, Expr, str | None], Site] = {}
    for site in sites:
        first.setdefault((site.symbol, site.expr, site.entry), site)
    return list(first.values())


def pack_facts(facts: FileFacts) -> Any:
    symbols = [(name, kind.value, *rest) for name, kind, *rest in facts.symbols]
    sites = [(symbol, kind.value, expr, line, entry) for symbol, kind, expr, line, entry in facts.sites]
    imports = [tuple(imported) for imported in facts.imports]
    return symbols, sites, imports, *facts[3:]


def unpack_facts(packed: Any) -> FileFacts:
    symbols, sites, imports, *others = packed
    return FileFacts(
        [Symbol(name, _NODE_KINDS[kind], *rest) for name, kind, *rest in symbols],
        [Site(symbol, _EDGE_KINDS[kind], expr, line, entry) for symbol, kind, expr, line, entry in sites],
        list(map(Import._make, imports)),
        *others,
    )
