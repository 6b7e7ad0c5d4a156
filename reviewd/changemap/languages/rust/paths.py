"""Reads Rust's paths, and the `use` declarations that shorten them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.facts import MODULE, SHAPE, Expr, Import, then
from reviewd.changemap.reader import SyntaxReader, child_nodes, first_child

INLINE = "inline modules"
"""The local that holds the qualified names of the inline modules around, from the outermost."""
MACROS = "#macro_use"
"""The member of a crate's root that has the macros of its `#[macro_use]` modules."""
_INLINE_MODULE = re.compile(rb"\bmod (?!tests?\b)\w+ \{")
_TOP_LEVEL_USE = re.compile(r"(?m)^(?:pub(?:\([^)]*\))? )?use\s([^;]++);")
_USE_TOKEN = re.compile(r"//.*|[{},*]|\w+")


def used_names(code: str) -> dict[str, str]:
    """Returns the path that each name from a file's unindented `use` declarations stands for."""
    paths = {}
    for tree in _TOP_LEVEL_USE.findall(code):
        prefixes: list[list[str]] = [[]]
        words: list[str] = []
        for token in [*_USE_TOKEN.findall(tree), ","]:
            if token == "{":
                prefixes.append(prefixes[-1] + words)
                words = []
            elif token in ("}", ","):
                if words:
                    whole = prefixes[-1] + [word for word in words if word != "self"]
                    path = whole[: whole.index("as")] if "as" in whole else whole
                    paths["".join(whole[-1:])] = "::".join(path)
                words = []
                if token == "}" and len(prefixes) > 1:
                    prefixes.pop()
            elif not token.startswith("//"):
                words.append(token)
    return paths


def implied_imports(paths: list[Import], stated: list[Import], code: bytes) -> list[Import]:
    """Returns an import for each module that a file reaches by a path, such as `db::open()`, and not by a `use`."""
    used = {each.specifier.rpartition("::")[2]: each.specifier for each in stated if not each.names}
    # In an inline module, `super` means the file itself.
    has_inline_module = bool(_INLINE_MODULE.search(code))
    known = set(used.values())
    implied = []
    for path in paths:
        first, *rest = path.specifier.split("::")
        module = "::".join([used.get(first, first), *rest[:-1]])
        if module not in known and not (first == "super" and has_inline_module):
            known.add(module)
            implied.append(path._replace(specifier=module))
    return implied


def as_module(name: str) -> str:
    """Returns a module's key, which differs from that of a function with its name. A type keeps its name."""
    return name if name[:1].isupper() else f"{name}::"


class PathReader(SyntaxReader):
    """The part of Rust's reader that evaluates paths."""

    @property
    def inline(self) -> tuple[str, ...]:
        return self.scope.locals.get(INLINE, ())

    def lookup(self, name: str) -> Expr:
        if name == "Self":
            return self.scope.type
        return self.scope.locals.get(name, (SHAPE + self.inline[-1], name) if self.inline else (name,))

    def segments(self, node: Node | None) -> list[str]:
        """Returns the names in a path, without type arguments. For `<T as Trait>` they are the trait's."""
        if node is None:
            return []
        if node.type.startswith("scoped_"):
            return [*self.segments(node.child_by_field_name("path")), self.text(node.child_by_field_name("name"))]
        if node.type.startswith("generic_"):
            return self.segments(node.child(0))
        if node.type == "bracketed_type":
            inner = node.child(1)
            return self.segments(inner and (inner.child_by_field_name("alias") or inner))
        return [self.text(node)]

    def path(self, node: Node | None) -> Expr:
        *outer, last = self.segments(node) or [""]
        if not outer:
            return self.lookup(last)
        owner = self._along(outer)
        if outer[0].islower() and outer[0] not in ("crate", "self", "super"):
            owner = then(self._module_or_crate(outer[0]), *map(as_module, outer[1:]))
        return then(owner, last)

    def _module_or_crate(self, name: str) -> Expr:
        return self._first_of(name, self.lookup(as_module(name)), (MODULE + name,))

    def macro(self, name: str) -> Expr:
        """Returns the macro with this name: one of this file, or one that the crate's root makes known everywhere."""
        return self._first_of(name, (name,), (MODULE + "crate", MACROS, name))

    def _first_of(self, name: str, *meanings: Expr) -> Expr:
        """Returns the first of the meanings that resolves."""
        choice = (f"{SHAPE}{self.scope.prefix}::",)
        for meaning in meanings:
            self.add_member(choice, name, meaning)
        return then(choice, name)

    def _along(self, names: list[str]) -> Expr:
        """Returns the module or the type at the end of these names."""
        names = names[1:] if names[:1] == ["self"] else names
        climbs = names.count("super")
        rest = map(as_module, names[climbs:])
        if names[:1] == ["crate"]:
            return (MODULE + "crate", *map(as_module, names[1:]))
        if names and not climbs:
            return then(self.lookup(next(rest)), *rest)
        if climbs < len(self.inline):
            return (SHAPE + self.inline[-1 - climbs], *rest)
        return (MODULE + "::".join(["self", *["super"] * (climbs - len(self.inline))]), *rest)

    def on_use_declaration(self, node: Node) -> None:
        for names, alias in self._used(node.child_by_field_name("argument"), []):
            self.add_import("::".join(names), node, ("*",) if alias == "*" else ())
            if names[0].islower() and names[0] not in ("crate", "self", "super"):
                self._may_be_crate(names[0])
            if alias == "*":
                self.add_base((SHAPE + "".join(self.inline[-1:]),), self._along(names))
                continue
            if as_module(alias) != alias and alias != names[0]:
                self.bind(as_module(alias), self._along(names))
            if names[1:] or alias != names[0]:
                self.bind(alias, then(self._along(names[:-1]), names[-1]))

    def _may_be_crate(self, name: str) -> None:
        """Adds the crate with this name as its last meaning, after those that the module itself gives it."""
        module = (SHAPE + "".join(self.inline[-1:]),)
        self.defer(lambda: self.add_member(module, as_module(name), (MODULE + name,)))

    def _used(self, node: Node | None, outer: list[str]) -> Iterator[tuple[list[str], str]]:
        """Yields each whole path in a `use` tree, with the name that it gets."""
        if node is None:
            return
        if node.type == "use_list":
            for child in child_nodes(node):
                yield from self._used(child, outer)
        elif node.type == "scoped_use_list":
            yield from self._used(node.children[-1], outer + self.segments(node.child_by_field_name("path")))
        elif node.type == "use_wildcard":
            yield outer + self.segments(first_child(node)) or ["self"], "*"
        else:
            own = self.segments(node.child(0) if node.type == "use_as_clause" else node)
            names = outer if outer and own == ["self"] else outer + own
            yield names, self.text(node.child_by_field_name("alias")) or names[-1]

    def on_extern_crate_declaration(self, node: Node) -> None:
        name = self.text(node.child_by_field_name("name"))
        alias = self.text(node.child_by_field_name("alias")) or name
        self.bind(as_module(alias), (self.add_import("crate" if name == "self" else name, node),))
