"""Leaves out the parts of a declaration that only seem to come or go."""

import re
from collections.abc import Sequence

from reviewd.changemap.values import Definition
from reviewd.contracts.api.edits import DeclarationEdit
from reviewd.contracts.api.parts import Part, is_alias
from reviewd.contracts.api.visibility import source_of
from reviewd.contracts.index import ContractIndex
from reviewd.records.changemap import NodeKind

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_NO_NAMED_ARGUMENTS = (*_SCRIPTS, ".go", ".java", ".rs")
_IMPORT = r"(?m)^(import {package}\.{name};?\s*$|using {package};|from {package} import .*\b{name}\b(?! as))"
_FULL_NAME = re.compile(r"(?<![\w.])((?:\w+\.)*\w+)\.([A-Z]\w*)")
_INSTANCE_ATTRIBUTE = re.compile(r"\b(?:self|this)\.(\w+)(?::[^=\n]+)? = ")


def without_same_parts(index: ContractIndex, edit: DeclarationEdit) -> DeclarationEdit:
    """Leaves out fields that stay in another form, and names that no caller can use."""
    old, new = edit.old, edit.new
    if not old or not new:
        return edit
    before = _unless_kept(index, edit.old_parts, edit.new_parts, new)
    after = _unless_kept(index, edit.new_parts, edit.old_parts, old)
    before = _with_new_spellings(index, before, after, old, new)
    if new.symbol.kind is NodeKind.FUNCTION and new.file.suffix in _NO_NAMED_ARGUMENTS:
        before = _with_new_names(before, after, is_go=new.file.suffix == ".go")
    return edit._replace(old_parts=before, new_parts=after)


def without_unknown_parts(index: ContractIndex, edit: DeclarationEdit) -> DeclarationEdit:
    """Leaves out the fields and props that the other commit may have from a type which is not read."""
    old, new, before, after = edit
    if not old or not new:
        return edit
    if _has(before, "props") != _has(after, "props") and any(part.is_prop for part in (*before, *after)):
        before, after = ([one for one in each if not one.is_prop and one.name != "props"] for each in (before, after))
    if _has_other_unread_base(index, new, after, before):
        before = [part for part in before if not part.is_field or _has(after, part.name)]
    if _has_other_unread_base(index, old, before, after):
        after = [part for part in after if not part.is_field or _has(before, part.name)]
    return edit._replace(old_parts=before, new_parts=after)


def _has(parts: Sequence[Part], name: str) -> bool:
    return any(part.name == name for part in parts)


def _has_other_unread_base(
    index: ContractIndex, type_: Definition, parts: Sequence[Part], other_parts: Sequence[Part]
) -> bool:
    """An interface that a class implements gives it no field."""
    bases = [part for part in parts if not part.is_field and not part.text.startswith("implements ")]
    if type_.file.suffix == ".go":
        bases += [part for part in parts if " " not in part.text]  # An embedded struct
    if type_.symbol.kind is not NodeKind.TYPE or all(_has(other_parts, base.name) for base in bases):
        return False
    return has_unread_base(index, type_)


def has_unread_base(index: ContractIndex, type_: Definition) -> bool:
    """Whether a type may have members from a library's class, or from what an alias names, which is not followed."""
    return is_alias(source_of(index, type_), type_.symbol) or index.code.linker.resolver.has_unknown_base(type_)


def _with_new_spellings(
    index: ContractIndex, before: Sequence[Part], after: Sequence[Part], old: Definition, new: Definition
) -> list[Part]:
    """Replaces each part by its new version if they differ only in whether a type is imported or named in full."""
    old_source, new_source = source_of(index, old).text, source_of(index, new).text
    respelt = {_as_imported(part, old_source, new_source): part for part in after}
    keys = {part.key for part in after}
    return [
        part if part.key in keys else respelt.get(_as_imported(part, new_source, old_source), part) for part in before
    ]


def _as_imported(part: Part, other_source: str, own_source: str) -> str:
    """Returns a part's key with the short name of each type that the other commit imports, and this one does not."""

    def short_name(full_name: re.Match[str]) -> str:
        package, name = map(re.escape, full_name.groups())
        statement = _IMPORT.format(package=package, name=name)
        is_newly_spelt = re.search(statement, other_source) and not re.search(statement, own_source)
        return full_name[2] if is_newly_spelt else full_name[0]

    return part._replace(text=_FULL_NAME.sub(short_name, part.text)).key


def _with_new_names(before: Sequence[Part], after: Sequence[Part], *, is_go: bool) -> list[Part]:
    """Replaces each parameter that keeps its position, type and default by its renamed version."""
    parts = list(before)
    for position, (old, new) in enumerate(zip(before, after, strict=False)):
        is_key = any(part.is_prop or part.is_field for part in (old, new))
        if is_key or _has(after, old.name) or _has(before, new.name):
            continue
        # A parameter in Go may be only a type.
        is_named = not is_go or all(part.text.startswith(f"{part.name} ") for part in (old, new))
        renamed = re.sub(rf"(?<![\w$]){re.escape(old.name)}(?![\w$])", new.name, old.text, count=1)
        if is_named and renamed == new.text and "async" not in (old.name, new.name):
            parts[position] = new
    return parts


def _unless_kept(
    index: ContractIndex, parts: Sequence[Part], other_parts: Sequence[Part], other: Definition
) -> list[Part]:
    """Leaves out fields that are a method, a getter, inherited or set on `self` or `this` at the other commit."""
    members = (other.file.facts.symbols[number] for number in other.file.lookup.symbols_in(other.symbol.name))
    methods = {symbol.bare for symbol in members if symbol.kind is NodeKind.FUNCTION}
    if other.file.suffix in (".py", *_SCRIPTS):
        lines = other.file.snapshot.text(other.file.path).split("\n")[other.symbol.line - 1 : other.symbol.end_line]
        methods.update(_INSTANCE_ATTRIBUTE.findall("\n".join(lines)))
    if other.symbol.kind is NodeKind.TYPE:
        for ancestor in index.code.linker.resolver.lineage(other)[1:]:
            methods.update(ancestor.file.facts.members.get(ancestor.symbol.name, ()))
    methods -= {part.name for part in other_parts}
    return [part for part in parts if not (part.is_field and part.name in methods)]
