"""What a language supplies. To add one, put a module with a `LANGUAGE` in `languages/`, and list its suffixes there.

A language does two things, and `resolver.py` does the rest for all of them:

- Its `SyntaxReader` walks one file's syntax tree and records `facts.py`. It sees no other file, so results are cached.
- Its `Layout` says which files an import leads to, in one commit.

An *outlined* language has a query file in place of a reader of its own: see `outlines.py`. A *resolved* language's
reader also follows the types of locals, fields and results. It records the usual constructs like this:

| Construct | In the reader |
|---|---|
| `from m import a as b`, `use m::a as b` | `bind("b", (self.add_import("m", node), "a"))`; a re-export is the same |
| `import * as m`, Go's `import "x/m"` | `bind("m", (self.add_import(…),))` |
| `use m::*`, `import static T.*` | `add_wildcard(expr)`, of a module or a type |
| Names of the same package (Go, Java) | `add_wildcard((MODULE + ".",))`, with a layout that takes "." for the folder |
| `export`, where not every name is | `add_member((SHAPE + EXPORTS,), name, expr)`; for `default`, `Layout.mention` |
| An object, a tuple, a union | `new_shape(…)`, then `add_member` |
| A parameter or local | `bind(name, then(type, INSTANCE))`; bind it to UNKNOWN if need be, so that it shadows |
| A field | `add_field(name, then(type, INSTANCE))` |
| `this`, `super` | `then(self.scope.type, INSTANCE)`, `then(self.scope.type, INSTANCE, SUPER)` |
| A bare name that may be a member (Java) | `self.scope.locals.get(name, self.within(name))` |
| `extends`, `implements`, Go's embedding | `add_supertype(expr, node)`, inside the type |
| `func (t T) m()`, `impl Trait for T` | `with extending("T", expr)`: `define`; see `Layout.may_extend` |
| Overloads | `define(…, arity=(2, 2))` each, and `add_call(callee, node, arguments=2)` |
| `List<T>`, `Option<T>`; a loop, an index, `?` | `then(t, INSTANCE, MANY)`; `then(value, ITEM)` |
| `Promise<T>`, `*T`, `Box<T>`, `T or null` | Just `T` |
| `router.get("/x", handler)` | `add_reference(handler, node, entry="GET /x")` |

Whatever is not evident is UNKNOWN, and gives no edge.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from reviewd.changemap.facts import Import
from reviewd.changemap.reader import SyntaxReader


class Files(Protocol):
    """The files of one commit, as a layout sees them."""

    @property
    def paths(self) -> Mapping[str, object]:
        """Every file, of any language or none."""

    @property
    def folders(self) -> Mapping[str, Sequence[str]]:
        """Every folder ("" is the root), with the paths of the files directly in it."""

    def texts_named(self, name: str) -> Mapping[str, str]:
        """Returns the path and text of each file with this name, such as `go.mod`."""

    def text(self, path: str) -> str:
        """Returns a file's text, or an empty string if there is no such file."""

    def namespaces(self, language: "Language") -> Mapping[str, Sequence[str]]:
        """Returns the paths of the files that declare each namespace. Tests are left out."""


class Layout:
    """Finds one language's modules in one commit. A module is usually known by the path of its file or its folder."""

    def __init__(self, files: Files, language: "Language") -> None:
        self.files = files
        self.language = language

    def module(self, specifier: str, importer: str) -> str | None:
        """Returns the module that an import in the file `importer` means, or None if it is not in this repository.

        `importer` is empty for a file in another repository, which can only use this one's published names.
        """
        raise NotImplementedError

    def submodule(self, module: str, name: str) -> str | None:
        """Returns the module that `module.name` means, where the module's own files do not declare that name."""
        return None

    def imported_paths(self, imported: Import, importer: str) -> Sequence[str]:
        """Returns the files or folders of this repository that an import makes `importer` depend on."""
        module = self.module(imported.specifier, importer)
        if module is None:
            return []
        return [self.submodule(module, name) or module for name in imported.names] or [module]

    def may_be_unresolved(self, imported: Import, importer: str) -> bool:
        """Whether an import that leads to no path may still mean a file here, as one through an unknown alias does."""
        return False

    def usable_unimported(self, imported: Import, importer: str) -> Sequence[str]:
        """Returns the files that an import leads to and that code can also use without it, unseen by the skim."""
        return ()

    def sources(self, module: str, name: str) -> Sequence[str]:
        """Returns the files that may declare a module's `name`. Of several, only those with that word are parsed."""
        return self.files.folders.get(module, (module,))

    def public_modules(self, path: str) -> Sequence[str]:
        """Returns the modules through which the symbols of this file may be part of the public API."""
        return ()

    def mention(self, path: str, name: str) -> str:
        """Returns a word that must occur in every file that uses what `path` exports as `name`."""
        return name

    def may_extend(self, path: str, other: str) -> bool:
        """Whether the file `other` can add methods to a type that is declared in `path`."""
        return False


@dataclass(frozen=True, eq=False)
class Language:
    """The grammar, reader, layout and rules of one language."""

    grammar: Callable[[str], object]
    """Returns the tree-sitter grammar for a file's suffix."""
    reader: type[SyntaxReader]
    layout: type[Layout]
    skim: re.Pattern[bytes]
    """Finds imports quickly, so that the components of a large repository need no full parse.

    What its group `keep` matches is read as if it were the whole file. Let other branches match comments and strings.
    Start each branch with a literal character, which lets `re` skip ahead.
    If one ends in a group `prose`, the words in its match do not make the file a candidate in the search for callers.
    What a group `full_name` matches, such as `com.shop.Cart` in an expression, counts as an import of that name.
    """
    implied_imports: Callable[[list[Import], list[Import], bytes], list[Import]] = lambda names, stated, code: names
    """Takes a file's full names, its stated imports and its code, and returns the imports that the names stand for."""
    declarations: re.Pattern[bytes] | None = None
    """Finds text with every name that a file declares at its top, so that a look-up parses few of a module's files."""
    outlined: bool = False
    """Its reader follows no types, so it finds only some of the calls."""
    layout_files: tuple[str, ...] = ()
    """The endings of the paths of the only files whose presence or content can redirect other files' imports.

    If there are none, any file is taken to be able to.
    """
    imports_spell_targets: bool = False
    """Apart from `layout_files`, only a file or folder whose name an import spells can alter where it leads."""
    preamble: bytes = b""
    """What has to stand before the statements that `skim` keeps, for them to be read as code."""
    respell: Callable[[bytes], bytes] = bytes
    """Rewrites, line for line, valid code that the grammar cannot read. It is tried on a file with syntax errors."""
    dynamic: re.Pattern[bytes] | None = None
    """Finds code that can define or use a name without spelling it, such as a proxy or a computed key."""
    bindings: frozenset[str] = frozenset()
    """The types of the syntax nodes that name a field or a local. See `promotion.py`."""
    constructors: tuple[str, ...] = ()
    """The members that run when a type is called."""
    call_member: str | None = None
    """The member that runs when an instance is called."""
    item_methods: frozenset[str] = frozenset()
    """The methods of a wrapper (MANY) that return what it holds: `pop`, `unwrap`."""
    wrapper_methods: frozenset[str] = frozenset()
    """The methods of a wrapper that return another wrapper of the same items: `copy`, `iter`."""
    implicit_methods: frozenset[str] = frozenset()
    """The methods that a type may have without declaring them: `toString`, a derived `default`."""
    shallowest_first: bool = False
    """A member is sought in all the direct bases before any of theirs."""
    folder_modules: bool = False
    """A folder is the smallest unit, so a single file is never a component."""


def parents(path: str) -> list[str]:
    """Returns the folders around a path, from the nearest to the root."""
    folders = []
    while path := path.rpartition("/")[0].rstrip("/"):
        folders.append(path)
    return [*folders, ""]
