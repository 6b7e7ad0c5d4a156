"""Finds the uses of removed functions, types and fields that the map's calls do not show.

Those are in templates, in strings, in outlined languages, and on values whose type is not evident.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import basename, dirname, splitext

from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import DeclarationEdit, declaration_edits
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.members import member_uses
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import OldName, is_distinctive
from reviewd.contracts.left_behind.ties import MemberOwner, is_undefined, receiver_types
from reviewd.records.changemap import NodeKind
from reviewd.records.contract import Contract, ContractChange, ContractKind

_OVERRIDES = re.compile(rb"\b(super|[oO]verride|base\.)")
_DYNAMIC = re.compile(rb"__getattr__|method_missing|\[\w+: string\]")
_RUBY_INHERITED = re.compile(r"to_\w+|as_json|\w+_(path|url|params)")


def old_symbol_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    # A new package may supply what the change removes, under the same name.
    adds_package = any(each.kind is ContractKind.PACKAGE and each.change is ContractChange.ADDED for each in contracts)
    for edit in declaration_edits(index):
        if edit.old is None or edit.old.test:
            continue
        yield from _old_fields(index, edit)
        if edit.new is None or edit.new.symbol.bare != edit.old.symbol.bare:
            symbol = edit.old.symbol
            if symbol.owner:
                find_uses = partial(_method_uses, index, edit.old)
            else:
                find_uses = partial(_top_level_uses, index, edit.old, trusts_absence=not adds_package)
            new_name = edit.new.symbol.bare if edit.new else None
            node = index.code.at_head(edit.old).id
            yield OldName(symbol.bare, ContractKind.API, symbol.name, node, find_uses, new_name)


def _old_fields(index: ContractIndex, edit: DeclarationEdit) -> Iterator[OldName]:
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
    if gains_base and (edit.new.symbol.type or index.code.linker.resolver.has_unknown_base(edit.new)):
        return
    for name, part in before.items():
        if name not in after and not _is_still_member(index, edit.new, name):
            same_type = [each.name for each in added if each.text.replace(each.name, name, 1) == part.text]
            owner = MemberOwner({edit.old.symbol.bare, edit.new.symbol.bare}, path=edit.new.file.path)
            find_uses = partial(member_uses, name=name, owner=owner)
            new_name = same_type[0] if len(same_type) == 1 else None
            yield OldName(name, ContractKind.API, f"{edit.old.symbol.name}.{name}", edit.new.id, find_uses, new_name)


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


def _method_uses(index: ContractIndex, method: Definition, search: NameSearch) -> Iterator[Occurrence]:
    file, symbol = method.file, method.symbol
    body = b"\n".join(index.base.source(file.path).lines[symbol.line - 1 : symbol.end_line])
    is_inherited = _OVERRIDES.search(body) or (file.suffix == ".rb" and _RUBY_INHERITED.fullmatch(symbol.bare))
    if is_inherited or symbol.bare in file.language.implicit_methods or symbol.bare in file.language.constructors:
        return
    owner_name = symbol.owner.rpartition(".")[2]
    home = index.code.head.files.get(file.path)
    if (
        home
        and symbol.owner in home.types
        and not _is_still_member(index, Definition(home, home.types[symbol.owner]), symbol.bare)
    ):
        by_likeness = is_distinctive(symbol.bare) and file.suffix in (".py", ".rb")
        owner = MemberOwner({owner_name}, path=file.path, by_likeness=by_likeness)
        if not _may_be_in_subtype(search, method):
            tied = member_uses(search, symbol.bare, owner)
            yield from (each for each in tied if by_likeness or is_undefined(search, each))
    if not is_distinctive(symbol.bare) or search.is_related:
        return
    for occurrence in _undefined_reads(search, method):
        is_bare = occurrence.role is Role.NAME or occurrence.receiver in ("self", "this")
        if occurrence.node is None or file.language.outlined:
            if not is_bare or file.language.outlined:
                yield occurrence
        elif not is_bare and _knows_owner(occurrence, method):
            yield occurrence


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
    words = (method.symbol.owner.rpartition(".")[2], _module_name(method.file.path))
    return any(re.search(rf"\b{re.escape(word)}\b", occurrence.source.text, re.IGNORECASE) for word in words)


def _top_level_uses(
    index: ContractIndex, removed: Definition, search: NameSearch, *, trusts_absence: bool
) -> Iterator[Occurrence]:
    file, symbol = removed.file, removed.symbol
    home = index.code.head.files.get(file.path)
    if not home or not re.search(rf"\b{re.escape(symbol.name)}\b", index.head.source(file.path).text):
        yield from _dotted_path_uses(search, file.path, symbol.name)
    if not is_distinctive(symbol.name) or search.is_related:
        return
    for occurrence in _undefined_reads(search, removed):
        if occurrence.node is None:
            # A template calls a function, or applies it as a filter or a tag. Its variables come from elsewhere.
            is_applied = occurrence.after.startswith(b"(") or re.search(rb"(\||\{%)\s*$", occurrence.before)
            if is_applied and symbol.kind is NodeKind.FUNCTION:
                yield occurrence
        elif trusts_absence and (occurrence.role is Role.NAME or occurrence.receiver == _module_name(file.path)):
            yield occurrence


def _undefined_reads(search: NameSearch, removed: Definition) -> Iterator[Occurrence]:
    """Yields the old lines that read a name which nothing defines: in the symbol's language, or in a template."""
    files = search.index.code.head.files
    for occurrence in search.occurrences(removed.symbol.bare):
        file = files.get(occurrence.path)
        if search.is_added(occurrence) or (file and file.language is not removed.file.language):
            continue
        if is_undefined(search, occurrence) and occurrence.role in (Role.MEMBER, Role.NAME):
            types = receiver_types(search, occurrence) if occurrence.role is Role.MEMBER else None
            if types is None or any(type_.symbol.name == removed.symbol.owner for type_ in types):
                yield occurrence


def _dotted_path_uses(search: NameSearch, path: str, name: str) -> Iterator[Occurrence]:
    """Yields strings such as `"shop.billing.charge"`, which name a Python symbol for a mock, a task or a setting."""
    if not path.endswith(".py"):
        return
    module = "." + splitext(path)[0].removesuffix("/__init__").replace("/", ".")
    for occurrence in search.occurrences(name):
        spelt = re.search(rb"""["']([\w.]+\.\w+)[.:]$""", occurrence.before)
        if spelt and module.endswith(f".{spelt[1].decode()}") and occurrence.role and not search.is_added(occurrence):
            yield occurrence


def _module_name(path: str) -> str:
    stem = splitext(basename(path))[0]
    return basename(dirname(path)) if stem in ("__init__", "index", "mod") or path.endswith(".go") else stem
