"""Finds the uses of the fields and methods that a type loses."""

import re
from collections.abc import Iterator
from functools import partial

from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import DeclarationEdit
from reviewd.contracts.api.sameness import has_unread_base
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import OldName, is_distinctive
from reviewd.contracts.left_behind.ties import MemberOwner, is_undefined
from reviewd.contracts.left_behind.uses import member_uses, module_name, undefined_reads
from reviewd.records.contract import ContractKind

_OVERRIDES = re.compile(rb"\b(super|[oO]verride|base\.)")
_DYNAMIC = re.compile(rb"__getattr__|method_missing|\[\w+: string\]")
_RUBY_INHERITED = re.compile(r"to_\w+|as_json|\w+_(path|url|params)")


def old_field_names(index: ContractIndex, edit: DeclarationEdit) -> Iterator[OldName]:
    if not edit.old or not edit.new:
        return
    before, after = ({part.name: part for part in parts if part.is_field} for parts in (edit.old_parts, edit.new_parts))
    added = [part for name, part in after.items() if name not in before]
    # A nested class, such as Django's `Meta`, is read by a framework. In Go, a new embedded struct may have the field.
    is_nested_options = edit.new.symbol.owner and edit.new.symbol.bare in ("Meta", "Config")
    embeds_more = edit.new.file.suffix == ".go" and any(" " not in part.text for part in added)
    if is_nested_options or embeds_more:
        return
    gains_base = any(
        not part.is_field and part.text not in {old.text for old in edit.old_parts} for part in edit.new_parts
    )
    if gains_base and (edit.new.symbol.type or has_unread_base(index, edit.new)):
        return
    for name, part in before.items():
        if name not in after and not _is_still_member(index, edit.new, name):
            same_type = [each.name for each in added if each.text.replace(each.name, name, 1) == part.text]
            owner = MemberOwner({edit.old.symbol.bare, edit.new.symbol.bare}, path=edit.new.file.path)
            find_uses = partial(_field_uses, name=name, owner=owner)
            new_name = same_type[0] if len(same_type) == 1 else None
            yield OldName(name, ContractKind.API, f"{edit.old.symbol.name}.{name}", edit.new.id, find_uses, new_name)


def _field_uses(search: NameSearch, name: str, owner: MemberOwner) -> Iterator[Occurrence]:
    """A line that the author has just written is taken to mean another type's field of that name."""
    return (use for use in member_uses(search, name, owner) if not search.is_added(use))


def _is_still_member(index: ContractIndex, type_: Definition, name: str) -> bool:
    """Whether the type or an ancestor still declares the name, or may: a base in a library can have any member."""
    resolver = index.code.linker.resolver
    for ancestor in resolver.lineage(type_):
        file, symbol = ancestor.file, ancestor.symbol
        lines = index.head.source(file.path).lines[symbol.line - 1 : symbol.end_line]
        body, word = b"\n".join(lines), re.escape(name.encode())
        # In the type itself a mere mention may be a use that was left behind.
        declaration = rb"\b%b\b" % word if ancestor != type_ else rb"(?m)^\s*(def |self\.)%b\b\s*[(:=]" % word
        if name in file.facts.members.get(symbol.name, {}) or re.search(declaration, body) or _DYNAMIC.search(body):
            return True
        has_outside_base = any(resolver.evaluate(file, base) is None for base in file.facts.bases.get(symbol.name, ()))
        if has_outside_base and not is_distinctive(name):
            return True
    return resolver.member(type_, name) is not None


def method_uses(index: ContractIndex, method: Definition, search: NameSearch) -> Iterator[Occurrence]:
    if not _may_be_inherited(index, method):
        yield from _tied_method_uses(index, method, search)
        if not _wraps_namesake(index, method):
            yield from (each for each in undefined_reads(search, method) if _is_likely_use(each, method))


def _wraps_namesake(index: ContractIndex, method: Definition) -> bool:
    """Whether a method calls one of its own name on another object. A call on an unknown value may then mean that."""
    call = rb"(?<!\bself)(?<!\bthis)\.%b\(" % re.escape(method.symbol.bare.encode())
    return bool(re.search(call, _old_body(index, method)))


def _old_body(index: ContractIndex, method: Definition) -> bytes:
    return b"\n".join(index.base.source(method.file.path).lines[method.symbol.line - 1 : method.symbol.end_line])


def _may_be_inherited(index: ContractIndex, method: Definition) -> bool:
    file, symbol = method.file, method.symbol
    is_implicit = symbol.bare in (*file.language.implicit_methods, *file.language.constructors)
    is_from_rails = file.suffix == ".rb" and _RUBY_INHERITED.fullmatch(symbol.bare)
    return bool(is_implicit or is_from_rails or _OVERRIDES.search(_old_body(index, method)))


def _tied_method_uses(index: ContractIndex, method: Definition, search: NameSearch) -> Iterator[Occurrence]:
    name, home = method.symbol.bare, index.code.head.files.get(method.file.path)
    if home is None or method.symbol.owner not in home.types:
        return
    type_ = Definition(home, home.types[method.symbol.owner])
    if _is_still_member(index, type_, name) or _may_be_in_subtype(search, method):
        return
    by_likeness = is_distinctive(name) and home.suffix in (".py", ".rb")
    is_closed = not index.code.linker.resolver.has_unknown_base(type_)
    for each in member_uses(search, name, MemberOwner({type_.symbol.bare}, path=home.path, by_likeness=by_likeness)):
        if by_likeness or (is_closed and each.receiver == type_.symbol.bare) or is_undefined(search, each):
            yield each


def _is_likely_use(occurrence: Occurrence, method: Definition) -> bool:
    """Whether a read of a name that nothing defines means this method, and not one of a library."""
    if method.file.suffix == ".rb":
        # Ruby's files import nothing, so only a constant as the receiver shows that the method is another's.
        return not occurrence.receiver[:1].isupper() or occurrence.receiver == method.symbol.owner.rpartition(".")[2]
    if occurrence.role is Role.NAME or occurrence.receiver in ("self", "this"):
        # In a resolved language, the map follows these.
        return method.file.language.outlined and occurrence.path == method.file.path
    return occurrence.node is None or _knows_owner(occurrence, method)


def _may_be_in_subtype(search: NameSearch, method: Definition) -> bool:
    """Whether the name is still declared in a file that derives from the method's type, or in a Ruby module."""
    derives = re.compile(rf"class \w+.*\b{re.escape(method.symbol.owner.rpartition('.')[2])}\b|^module ", re.MULTILINE)
    declaration = re.compile(rf"\b(def|has_\w+|belongs_to|attr_\w+|scope) (self\.|:)?{re.escape(method.symbol.bare)}\b")
    occurrences = search.occurrences(method.symbol.bare)
    declared = (each for each in occurrences if declaration.search(each.text))
    is_column = any(each.path.endswith("schema.rb") for each in occurrences)
    return is_column or any(derives.search(each.source.text) or each.path == method.file.path for each in declared)


def _knows_owner(occurrence: Occurrence, method: Definition) -> bool:
    """Whether the file names the method's type or its module, so that the method is unlikely to be a library's."""
    words = (method.symbol.owner.rpartition(".")[2], module_name(method.file.path))
    return any(re.search(rf"\b{re.escape(word)}\b", occurrence.source.text, re.IGNORECASE) for word in words)
