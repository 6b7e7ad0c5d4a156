"""Decides whether a symbol is public.

It is if its language lets other files use it, and either its package publishes it or another file names it. An exported
type in the signature of a public function is public too.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from tree_sitter import Node

from reviewd.changemap.facts import EXPORTS
from reviewd.changemap.index import PUBLIC
from reviewd.changemap.values import Definition
from reviewd.contracts.api.parts import find_declaration, parts_of
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.routes.handlers import routes_of
from reviewd.contracts.syntax import SourceText, text_of
from reviewd.records.changemap import NodeKind
from reviewd.records.diff import Side

_SHORTEST_NAME = 2
"""A single letter, such as a type variable, is in every file."""
_MIGRATION = re.compile(r"(^|/)((migrations|migrate|alembic)/|migration/.*\d{3})", re.IGNORECASE)
_OWN_VUE_OPTION = re.compile(r"default\.(?!props|emits)")
"""A component's methods, computed values and hooks serve its own template."""
_PUBLIC_ONLY_IF_MARKED = (".java", ".cs", ".go", ".rs")
_SECTION_WORDS = ("public", "protected", "private")


def is_public(index: ContractIndex, definition: Definition, *, needs_user: bool = True) -> bool:
    """Without `needs_user`, it is enough that the code marks the symbol as public, as with `export` or `pub`."""
    file, symbol = definition.file, definition.symbol
    if (
        is_private(index, definition)
        or symbol.entry
        or definition.test
        or _MIGRATION.search(file.path)
        or (file.suffix == ".vue" and _OWN_VUE_OPTION.match(symbol.name))
        or routes_of(index, definition)
    ):
        return False
    if index.code.node(definition).entry == PUBLIC:
        return True
    is_marked = file.suffix in _PUBLIC_ONLY_IF_MARKED or EXPORTS in file.facts.members
    is_used = (is_marked and not needs_user) or _is_named_elsewhere(definition)
    if symbol.owner:
        owner = index.code.linker.resolver.owner(definition) or _object_around(definition)
        is_used = is_used or symbol.bare in file.language.constructors
        return is_used and (owner is None or owner == definition or is_public(index, owner))
    return is_exported(index, definition) and (is_used or any(_public_functions_naming(index, definition)))


def _object_around(member: Definition) -> Definition | None:
    """Returns the top-level value, such as an object literal, that a function is a member of."""
    outermost = member.symbol.name.partition(".")[0]
    namesakes = (Definition(member.file, number) for number in member.file.lookup.symbols_named(outermost))
    return next((each for each in namesakes if each.symbol.kind is NodeKind.VALUE), None)


def is_private(index: ContractIndex, definition: Definition) -> bool:
    """Whether its declaration keeps it from other files. The readers of outlined languages do not say."""
    file, symbol = definition.file, definition.symbol
    if symbol.private or not file.language.outlined:
        return symbol.private
    declaration = find_declaration(source_of(index, definition), symbol)
    if declaration is None:
        return False
    if file.suffix == ".rb":
        return _is_private_in_ruby(declaration, symbol.bare)
    keywords = text_of(declaration).partition("(")[0].partition(symbol.bare)[0]
    if file.suffix == ".cs" and _is_method_of_class(declaration):
        return not re.search(r"\b(public|protected|internal)\b", keywords)
    return bool(re.search(r"\b(private|fileprivate)\b", keywords))


def _is_method_of_class(declaration: Node) -> bool:
    owner = declaration.parent and declaration.parent.parent
    return declaration.type == "method_declaration" and owner is not None and owner.type != "interface_declaration"


def _is_private_in_ruby(method: Node, name: str) -> bool:
    """It may stand below `private`, or be an argument of it, as in `private def total` and `private :total`."""
    body = method.parent
    if body is None or method.type != "method":
        return False
    if body.type == "argument_list":
        return text_of(body.parent).startswith("private")
    earlier = [each for each in body.named_children if each.type == "identifier" and each.end_byte < method.start_byte]
    sections = [word for word in map(text_of, earlier) if word in _SECTION_WORDS]
    is_listed = re.search(rf"(?m)^\s*private (:\w+[?!]?,\s*)*:{re.escape(name)}(?![\w?!])", text_of(body))
    return sections[-1:] == ["private"] or bool(is_listed)


def is_exported(index: ContractIndex, definition: Definition) -> bool:
    """A file without a list of exports offers all its names."""
    exports = definition.file.facts.members.get(EXPORTS)
    if exports is None or definition.symbol.name in exports:
        return True
    # A default export may wrap the symbol, as in `export default memo(Chart)`. In `connect(select)(Chart)`, the
    # first argument only configures the wrapper.
    default = rf"(export default|module\.exports =)[^{{;\n]*\b{re.escape(definition.symbol.name)}\b(?!.*\)\()"
    return bool(re.search(default, source_of(index, definition).text))


def source_of(index: ContractIndex, definition: Definition) -> SourceText:
    side = Side.NEW if definition.file.snapshot is index.code.head else Side.OLD
    return index.commit(side).source(definition.file.path)


def _is_named_elsewhere(definition: Definition) -> bool:
    file = definition.file
    if len(definition.symbol.bare) < _SHORTEST_NAME:
        return False
    word = file.layout.mention(file.path, definition.symbol.bare)
    others = [other for other in file.snapshot.files_mentioning(file.language, word) if other is not file]
    if file.suffix == ".py" and not definition.symbol.owner:
        # Every module has its own `logger`. A user also names the module, or for a class its package.
        folder, module = PurePosixPath(file.path).parent.name, PurePosixPath(file.path).stem
        homes = [module, folder] if module == "__init__" or definition.symbol.kind is NodeKind.TYPE else [module]
        others = [other for other in others if any(map(other.mentions, homes))]
    return any(not other.test for other in others)


def functions_taking(index: ContractIndex, type_: Definition) -> set[str]:
    """Returns the names of the public functions in a type's file that have a parameter of that type."""
    annotation = re.compile(rf": (Readonly<)?{re.escape(type_.symbol.name)}\b(?!\[)")
    return {
        function.symbol.name
        for function in _public_functions_naming(index, type_)
        if any(annotation.search(part.text) for part in parts_of(source_of(index, function), function.symbol))
    }


def _public_functions_naming(index: ContractIndex, type_: Definition) -> Iterator[Definition]:
    if type_.symbol.kind is not NodeKind.TYPE:
        return
    word = re.compile(rf"\b{re.escape(type_.symbol.name)}\b")
    functions = (Definition(type_.file, number) for number in type_.file.lookup.functions_naming(type_.symbol.bare))
    yield from (each for each in functions if word.search(each.symbol.signature) and is_public(index, each))
