"""Finds code that still names a symbol which is no longer there. Pages raise an alarm at it, so doubt means no."""

from reviewd.changemap.facts import SYMBOL, WITHIN, Expr
from reviewd.changemap.links import Link
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition, Instance, Shape, Value


def find_dangling(former: Link, source: Definition, resolver: Resolver) -> Link | None:
    """Returns the use that is left over at the head, if there is one.

    `former` is a link at the base, into a symbol that was removed or moved. `source` is its source at the head.
    """
    old_file, new_file = former.source.file, source.file
    if not former.named or _is_rebound(old_file, new_file, former.named):
        return None
    if _may_come_from_elsewhere(former.target, new_file) or _may_be_inherited(former.target, resolver):
        return None
    length = len(former.named)
    spelling = old_file.spelling(former.named)
    for site in new_file.lookup.sites_in([source.number]):
        if new_file.spelling(site.expr[:length]) != spelling:
            continue
        # One spelling has fewer steps outside the type or the inline module that the code has left.
        steps = site.expr[:length]
        values = resolver.trace(new_file, steps)
        # If not even the first step resolves, the imported name or its whole module is missing.
        root_is_missing = not values and _is_missing_root(former, resolver)
        member_is_missing = len(values) == len(steps) - 1 > 0 and _has_known_members(values[-1], resolver)
        if root_is_missing or member_is_missing:
            return former._replace(source=source, line=site.line)
    return None


def _is_missing_root(former: Link, resolver: Resolver) -> bool:
    """Whether the root's failure is due to the target: the root named it, its type or module, or an object of it."""
    root = resolver.trace(former.source.file, former.named)[0]
    is_other_symbol = isinstance(root, Definition) and root.file is not former.target.file
    return not is_other_symbol and not isinstance(root, Shape)


def _has_known_members(value: Value, resolver: Resolver) -> bool:
    """Whether a name that is not found in a value is certainly absent. It may not be in a union or a library's type."""
    owner = resolver.dereference(value)
    if isinstance(owner, Shape):
        return not owner.file.facts.bases.get(owner.key)
    if isinstance(owner, Instance):
        return not resolver.has_unknown_base(owner.type)
    if isinstance(owner, Definition):
        return not resolver.has_unknown_base(owner)
    return owner is not None


def _may_come_from_elsewhere(removed: Definition, user: SourceFile) -> bool:
    """Whether the symbol's file now imports its name, or has a new base or wildcard that may supply it."""
    home = user.snapshot.files.get(removed.file.path)
    if home is None:
        return False
    symbol = removed.symbol
    old_bases = removed.file.facts.bases.get(symbol.owner, [])
    has_new_base = any(base not in old_bases for base in home.facts.bases.get(symbol.owner, []))
    return has_new_base or symbol.bare in home.facts.members.get(symbol.owner, {})


def _may_be_inherited(removed: Definition, resolver: Resolver) -> bool:
    """Whether the language itself, or a base in a library, may supply a method with this name."""
    symbol = removed.symbol
    if symbol.owner and symbol.bare in removed.file.language.implicit_methods:
        return True
    owner = resolver.owner(removed)
    return owner is not None and resolver.has_unknown_base(owner)


def _is_rebound(old: SourceFile, new: SourceFile, named: Expr) -> bool:
    """Whether the user's file now imports or assigns the first name of the expression differently."""
    root = named[1] if named[0].startswith(WITHIN) and named[1:] else named[0]
    before = old.facts.members.get("", {}).get(root, [])
    after = new.facts.members.get("", {}).get(root, [])
    return any(expr not in before and not expr[0].startswith(SYMBOL) for expr in after)
