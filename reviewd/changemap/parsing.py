"""Turns a file's bytes into its facts, and facts to and from the plain values that the cache holds."""

from collections.abc import Collection
from typing import Any

from reviewd.changemap.facts import Expr, FileFacts, Import, Site, Symbol
from reviewd.changemap.language import Language
from reviewd.changemap.promotion import promote
from reviewd.changemap.syntax import KeptTrees, parse_tree
from reviewd.records.changemap import EdgeKind, NodeKind

MAX_REPEATED_CALLS = 100

_NODE_KINDS = {kind.value: kind for kind in NodeKind}
_EDGE_KINDS = {kind.value: kind for kind in EdgeKind}


def parse(
    language: Language, suffix: str, code: bytes, promoted: Collection[str] = (), trees: KeptTrees | None = None
) -> FileFacts:
    """Returns the facts of some code. Fields and locals with the `promoted` qualified names become symbols."""
    parsed = trees.parse(language, suffix, code) if trees else parse_tree(language, suffix, code)
    facts = language.reader(parsed.source).read(parsed.tree)
    if promoted:
        facts = promote(facts, parsed, language, promoted)
    return facts._replace(sites=_without_repeats(facts.sites))


def _without_repeats(sites: list[Site]) -> list[Site]:
    """Keeps the first of the sites at which one symbol uses one expression, with the lines of the later calls."""
    firsts: dict[tuple[int, Expr, str | None, bool, bool], Site] = {}
    for site in sites:
        key = (site.symbol, site.expr, site.entry, site.is_inert, site.is_in_anonymous_class)
        first = firsts.setdefault(key, site)
        if first is not site and site.kind is EdgeKind.CALL and len(first.later_lines) < MAX_REPEATED_CALLS:
            firsts[key] = first._replace(later_lines=(*first.later_lines, site.line))
    return list(firsts.values())


def pack_facts(facts: FileFacts) -> Any:
    symbols = [(name, kind.value, *rest) for name, kind, *rest in facts.symbols]
    sites = [(symbol, kind.value, *rest) for symbol, kind, *rest in facts.sites]
    imports = [tuple(imported) for imported in facts.imports]
    return symbols, sites, imports, *facts[3:]


def unpack_facts(packed: Any) -> FileFacts:
    symbols, sites, imports, *others = packed
    return FileFacts(
        [Symbol(name, _NODE_KINDS[kind], *rest) for name, kind, *rest in symbols],
        [Site(symbol, _EDGE_KINDS[kind], *rest) for symbol, kind, *rest in sites],
        list(map(Import._make, imports)),
        *others,
    )
