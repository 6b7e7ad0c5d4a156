"""Finds code that still names a symbol which the change removes. Pages raise an alarm at it, so doubt means no."""

from reviewd.changemap.facts import SYMBOL, WITHIN, Expr
from reviewd.changemap.links import Link
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.tested import has_unknown_base
from reviewd.changemap.values import Definition


def dangling(former: Link, source: Definition, resolver: Resolver) -> Link | None:
    """`former` is a link at the base, into the removed symbol; `source` is its source at the head."""
    old, new = former.source.file, source.file
    if not former.named or _may_come_from_elsewhere(former.target, new) or _rebound(old, new, former.named):
        return None
    if _may_be_inherited(former.target, resolver):
        return None
    length, spelling = len(former.named), old.spelling(former.named)
    for site in new.facts.sites:
        if site.symbol == source.number and new.spelling(site.expr[:length]) == spelling:
            # Either the name itself is missing, or the whole module is.
            followed = len(resolver.trace(new, site.expr[:length]))
            if followed in (0, length - 1):
                return former._replace(source=source, line=site.line)
    return None


def _may_come_from_elsewhere(removed: Definition, user: SourceFile) -> bool:
    """The name's old home now imports it, or has a new base or wildcard."""
    home, symbol = user.snapshot.files.get(removed.file.path), removed.symbol
    if home is None:
        return False
    bases = removed.file.facts.bases.get(symbol.owner, [])
    rebased = any(base not in bases for base in home.facts.bases.get(symbol.owner, []))
    return rebased or symbol.bare in home.facts.members.get(symbol.owner, {})


def _may_be_inherited(removed: Definition, resolver: Resolver) -> bool:
    """From the language itself, or from a base in a library."""
    given = removed.symbol.owner and removed.symbol.bare in removed.file.language.given_methods
    return bool(given) or has_unknown_base(removed, resolver)


def _rebound(old: SourceFile, new: SourceFile, named: Expr) -> bool:
    root = named[1] if named[0].startswith(WITHIN) and named[1:] else named[0]
    before, after = (file.facts.members.get("", {}).get(root, []) for file in (old, new))
    return any(expr not in before and not expr[0].startswith(SYMBOL) for expr in after)
