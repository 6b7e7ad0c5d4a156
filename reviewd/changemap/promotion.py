"""Makes a symbol of a field or a local that is a symbol at the other commit.

Readers make symbols of functions, but not of fields or locals. So a method that becomes a field, or an inner function
that gets wrapped in a call, would look removed, and its calls would look like new calls of the code around it.
The same goes for a constant that moves into a block, or that `require` or unpacking binds.
"""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from reviewd.changemap.facts import FILE, UNKNOWN, FileFacts, Symbol, symbol_expr
from reviewd.changemap.language import Language
from reviewd.changemap.reader import last_line_of, line_of
from reviewd.changemap.syntax import SyntaxTree
from reviewd.records.changemap import NodeKind

_NAMING_FIELDS = ("name", "key", "left", "pattern", "property")
_OWN_MEMBER = (b"self.", b"this.")
_VARIABLE_BINDINGS = ("assignment", "variable_declarator", "let_declaration")
_UNPACKING = re.compile(r"pattern_list|(object|array|pair|(object_)?assignment|rest|tuple|list|list_splat)_pattern")
_FUNCTION_LITERAL = re.compile(r"lambda|function|closure|method_definition")


def promote(facts: FileFacts, parsed: SyntaxTree, language: Language, names: Collection[str]) -> FileFacts:
    """Adds a symbol for each qualified name that the file binds in the same place. Other symbols keep their indexes."""
    owners = facts.symbols_by_line(parsed.source.count(b"\n") + 1)
    types = {symbol.name for symbol in facts.symbols if symbol.kind is NodeKind.TYPE}
    sites_by_line: dict[int, list[int]] = {}
    for position, site in enumerate(facts.sites):
        sites_by_line.setdefault(site.line, []).append(position)

    # Outer names come first, so that the sites of an inner one are still found under the symbol around them.
    for name in sorted(names):
        owner, _, bare = name.rpartition(".")
        binding = _binding_of(name, facts, owners, parsed, language)
        if binding is None and not owner:
            binding = _top_level_unpacking(name, parsed)
        if binding is None:
            continue
        index = len(facts.symbols)
        symbol = _new_symbol(name, binding, parsed.source)
        if owner in types:
            meanings = facts.members.setdefault(owner, {}).setdefault(bare, [])
            symbol = symbol._replace(kind=NodeKind.VALUE, type=meanings[0] if meanings else UNKNOWN, private=False)
            meanings[:] = [symbol_expr(index)]
        elif not owner:
            symbol = symbol._replace(kind=NodeKind.VALUE, private=False)
        around = owners[symbol.line]
        facts.symbols.append(symbol._replace(test=around != FILE and facts.symbols[around].test))
        for line in range(symbol.line, symbol.end_line + 1):
            if owners[line] == around:
                owners[line] = index
            for position in sites_by_line.get(line, ()):
                if facts.sites[position].symbol == around:
                    facts.sites[position] = facts.sites[position]._replace(symbol=index)
    return facts


def plain_locals(facts: FileFacts, parsed: SyntaxTree, language: Language, names: Collection[str]) -> Iterator[str]:
    """Yields the qualified names of those local variables in whose value no function is written."""
    owners = facts.symbols_by_line(parsed.source.count(b"\n") + 1)
    for name in names:
        binding = _binding_of(name, facts, owners, parsed, language)
        if binding and binding.type in _VARIABLE_BINDINGS and not _holds_function(binding):
            yield name


def _binding_of(name: str, facts: FileFacts, owners: list[int], parsed: SyntaxTree, language: Language) -> Node | None:
    """Returns the first binding of a qualified name that belongs to its owner."""
    owner, _, bare = name.rpartition(".")
    bindings = _bindings_of(bare, parsed, language)
    return next((node for node in bindings if _binds_in(owner, node, facts, owners, parsed.source)), None)


def _holds_function(binding: Node) -> bool:
    nodes = [binding]
    for node in nodes:
        nodes += node.named_children
    return any(_FUNCTION_LITERAL.search(node.type) for node in nodes)


def _bindings_of(name: str, parsed: SyntaxTree, language: Language) -> Iterator[Node]:
    """Yields the declarations, assignments and object members that bind this name."""
    for match in _occurrences(name, parsed):
        node = parsed.root.named_descendant_for_byte_range(*match.span())
        # The name may be the end of a longer target, as in `self.name = …`.
        while node and node.end_byte == match.end() and (parent := node.parent):
            if parent.type in language.bindings and node in map(parent.child_by_field_name, _NAMING_FIELDS):
                target = parsed.source[node.start_byte : match.start()]
                if not target or target in _OWN_MEMBER:
                    yield parent
                break
            node = parent


def _top_level_unpacking(name: str, parsed: SyntaxTree) -> Node | None:
    """Returns the binding outside functions and types that has the name among its targets, as `a, b = …` does."""
    for match in _occurrences(name, parsed):
        target = node = parsed.root.named_descendant_for_byte_range(*match.span())
        while node and node.parent and _UNPACKING.fullmatch(node.parent.type) and not _is_key_or_default(node):
            node = node.parent
        binding = node.parent if node and node != target else None
        is_target = binding and binding.type in _VARIABLE_BINDINGS and binding.child(0) == node
        if binding and is_target and not _is_in_function_or_class(binding):
            return binding
    return None


def _is_key_or_default(node: Node) -> bool:
    return node.parent is not None and node in map(node.parent.child_by_field_name, ("key", "right"))


def _is_in_function_or_class(node: Node) -> bool:
    while node.parent and not _FUNCTION_LITERAL.search(node.type) and "class" not in node.type:
        node = node.parent
    return node.parent is not None


def _occurrences(name: str, parsed: SyntaxTree) -> Iterator[re.Match[bytes]]:
    return re.finditer(rb"(?<![\w$])%b(?![\w$])" % re.escape(name.encode()), parsed.source)


def _binds_in(owner: str, binding: Node, facts: FileFacts, owners: list[int], source: bytes) -> bool:
    """Whether a binding belongs to the symbol with the qualified name `owner`."""
    index = owners[line_of(binding)]
    if index == FILE or not owner:
        return index == FILE and not owner and binding.type == "variable_declarator"
    around = facts.symbols[index]
    if source.startswith(_OWN_MEMBER, binding.start_byte):
        return around.owner == owner
    if around.kind is NodeKind.TYPE or not owner.startswith(f"{around.name}."):
        return owner == around.name
    # The owner may be an object literal that has lost its name by becoming an argument.
    return _key_of_object_around(binding) in (None, owner.rpartition(".")[2].encode())


def _key_of_object_around(binding: Node) -> bytes | None:
    """Returns `size` for a member of the object in `size: {…}`."""
    pair = binding.parent and binding.parent.parent
    key = pair.child_by_field_name("key") if pair and pair.type == "pair" else None
    return key.text.strip(b"\"'") if key and key.text else None


def _new_symbol(name: str, binding: Node, source: bytes) -> Symbol:
    first_line = source[binding.start_byte : binding.end_byte].partition(b"\n")[0]
    signature = first_line.decode(errors="replace").strip().rstrip(" {(").removesuffix(" =>")
    lines = line_of(binding), last_line_of(binding)
    return Symbol(name, NodeKind.FUNCTION, *lines, signature=signature, private=True, promoted=True)
