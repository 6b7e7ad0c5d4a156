"""Lists the calls that each edited function makes, in the order of its source, at both commits."""

import re
from collections.abc import Iterator, Sequence

from reviewd.changemap.edits import SymbolEdit, SymbolVersion
from reviewd.changemap.facts import MODULE, Expr, Site, is_name
from reviewd.changemap.index import CodeIndex
from reviewd.changemap.snapshot import SourceFile
from reviewd.changemap.values import Definition
from reviewd.records.changemap import CallOrder, CallSite, EdgeKind, Mark, NodeKind

MAX_FUNCTIONS = 60
"""Only the functions with the most edited lines get a list."""
_MAX_LINE = 1000
_WRAPPED_FUNCTION = re.compile(rb"\((?:async )?(?:function\b|(?:\([^()]*\)|\w+) =>)")


def find_call_orders(index: CodeIndex) -> list[CallOrder]:
    edits = sorted(filter(_is_edited_function, index.edits), key=lambda edit: -edit.added - edit.removed)
    orders = (_call_order(index, edit) for edit in edits[:MAX_FUNCTIONS])
    return [order for order in orders if order.before or order.after]


def _call_order(index: CodeIndex, edit: SymbolEdit) -> CallOrder:
    """Both lists cover the same overloads: those that are edited, added or removed."""
    before = _calls(index, [old for old, _ in edit.by_definition if old], edit.new)
    after = _calls(index, [new for _, new in edit.by_definition if new], edit.old)
    return CallOrder(node=edit.definition.id, before=list(before), after=list(after))


def _is_edited_function(edit: SymbolEdit) -> bool:
    return edit.mark is not Mark.UNCHANGED and not edit.definition.test and _is_function(edit.definition)


def _is_function(definition: Definition) -> bool:
    """A value that wraps a function counts as one: `middleware(async (request) => {`."""
    symbol = definition.symbol
    if symbol.kind is NodeKind.VALUE:
        return bool(_WRAPPED_FUNCTION.search(definition.file.lines[symbol.line - 1][:_MAX_LINE]))
    return symbol.kind is NodeKind.FUNCTION


def _calls(index: CodeIndex, definitions: Sequence[Definition], other: SymbolVersion | None) -> Iterator[CallSite]:
    """Yields the calls of the repository's own symbols and of imported packages. Others cannot be named."""
    if not definitions:
        return
    file = definitions[0].file
    calls = []
    for site in file.lookup.sites_in([definition.number for definition in definitions]):
        if site.kind is EdgeKind.CALL and not site.is_inert:
            calls += [_call_at(index, file, site._replace(line=line)) for line in (site.line, *site.later_lines)]
    for call in sorted(filter(None, calls), key=lambda call: call.line):
        # In Ruby, `@` starts an instance variable.
        is_decorator = file.suffix != ".rb" and file.lines[call.line - 1].lstrip().startswith(b"@")
        is_named = other is not None and other.has_name(call.name)
        yield call.but(is_decorator=is_decorator, is_named_on_both_sides=is_named)


def _call_at(index: CodeIndex, file: SourceFile, site: Site) -> CallSite | None:
    for link in index.linker.at(file, site, ()):
        if link.kind is EdgeKind.CALL:
            target = index.at_head(link.target)
            return CallSite(name=link.target.symbol.name, line=site.line, target=target.id)
    if (package := _outside_package(file, site.expr)) and (name := _spelling(file, site)):
        return CallSite(name=name, line=site.line, package=index.redacted(file.path, package))
    return None


def _outside_package(file: SourceFile, expr: Expr) -> str | None:
    """Returns the module that an expression starts from, if it is imported from outside the repository."""
    bindings = file.facts.members.get("", {}).get(expr[0]) or [expr]
    root = bindings[0][0] if bindings[0] else ""
    specifier = root.removeprefix(MODULE)
    is_absolute_import = root.startswith(MODULE) and not specifier.startswith(".")
    return specifier if is_absolute_import and file.layout.module(specifier, file.path) is None else None


def _spelling(file: SourceFile, site: Site) -> str | None:
    """Returns a callee's name as its line has it: `mongo.Connect`, `client.Ping`, or `Ping` in a chain of calls.

    An expression has values in place of locals. So it does not name a function that a local holds, and that gives None.
    """
    last_step = site.expr[-2]
    if not is_name(last_step) or last_step.isdigit():  # A number picks one of several results.
        return None
    line = file.lines[site.line - 1].decode(errors="replace")[:_MAX_LINE]
    qualified = rf"(?<![\w$])(?:([\w$]+)(?:[?!]?\.|::|->))?{re.escape(last_step)}(?![\w$])"
    written = re.search(rf"{qualified}(?=\s*\()", line) or re.search(qualified, line)
    if written is None:
        return None
    return f"{written[1]}.{last_step}" if written[1] else last_step
