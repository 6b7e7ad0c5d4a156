"""What a language supplies. To add one, put a module with a `LANGUAGE` in `languages/`, and list its suffixes there.

A language does two things, and `resolver.py` does the rest for all of them:

- Its `SyntaxReader` walks one file's syntax tree and records `facts.py`. It sees no other file, so results are cached.
- Its `Layout` says which files an import leads to, in one commit.

How the usual constructs are written down:

| Construct | In the reader |
|---|---|
| `from m import a as b`, `use m::a as b` | `bind("b", (self.imports("m", node), "a"))`; a re-export is the same |
| `import * as m`, Go's `import "x/m"` | `bind("m", (self.imports(…),))` |
| `use m::*`, `import static T.*` | `wildcard(expr)`, of a module or a type |
| Names of the same package (Go, Java) | `wildcard((MODULE + ".",))`, with a layout that takes "." for the folder |
| `export`, where not every name is | `give((SHAPE + EXPORTS,), name, expr)`; for `default`, see `Layout.mention` |
| An object, a tuple, a union | `shape(…)`, then `give` |
| A parameter or local | `bind(name, then(type, INSTANCE))`; bind it to UNKNOWN if need be, so that it shadows |
| A field | `field(name, then(type, INSTANCE))` |
| `this`, `super` | `then(self.scope.type, INSTANCE)`, `then(self.scope.type, INSTANCE, SUPER)` |
| A bare name that may be a member (Java) | `self.scope.locals.get(name, self.within(name))` |
| `extends`, `implements`, Go's embedding | `inherit(expr, node)`, inside the type |
| `func (t T) m()`, `impl Trait for T` | `with extending("T", expr)`: `define`, `inherit`; see `Layout.may_extend` |
| Overloads | `define(…, arity=(2, 2))` each, and `call(callee, node, arguments=2)` |
| `List<T>`, `Option<T>`; a loop, an index, `?` | `then(t, INSTANCE, MANY)`; `then(value, ITEM)` |
| `Promise<T>`, `*T`, `Box<T>`, `T or null` | Just `T` |
| `router.get("/x", handler)` | `refer(handler, node, entry="GET /x")` |

Whatever is not evident is UNKNOWN, and gives no edge.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from posixpath import dirname
from typing import Protocol

from reviewd.changemap.reader import SyntaxReader


class Files(Protocol):
    """One commit, as a layout sees it."""

    @property
    def paths(self) -> Mapping[str, object]:
        """Every file, of any language or none."""

    @property
    def folders(self) -> Mapping[str, Sequence[str]]:
        """Every folder ("" is the root), with the paths of the files directly in it."""

    def texts_named(self, name: str) -> Mapping[str, str]:
        """The path and text of each file with this name, such as `go.mod`."""

    def text(self, path: str) -> str:
        """Empty if there is no such file."""


class Layout:
    """How one language's modules lie in one commit. A module is known by the path of its file or its folder."""

    def __init__(self, files: Files) -> None:
        self.files = files

    def module(self, specifier: str, importer: str) -> str | None:
        """The module that an import in the file `importer` means; None if it is not in this repository.

        `importer` is empty for a file in another repository, which can only use this one's published names.
        """
        raise NotImplementedError

    def submodule(self, module: str, name: str) -> str | None:
        """The module that `module.name` means, where the module's own files do not declare that name."""
        return None

    def sources(self, module: str, name: str) -> Sequence[str]:
        """The files that may declare a module's `name`. Of several, only those that hold the word are parsed."""
        return self.files.folders.get(module, (module,))

    def facades(self, path: str) -> Sequence[str]:
        """The modules whose names are the public API, as far as the symbols of this file go."""
        return ()

    def mention(self, path: str, name: str) -> str:
        """A word that every file holds which uses what `path` offers as `name`."""
        return name

    def may_extend(self, path: str, other: str) -> bool:
        """Whether the file `other` can add methods to a type that is declared in `path`."""
        return False


@dataclass(frozen=True, eq=False)
class Language:
    grammar: Callable[[str], object]
    """From a file's suffix to its tree-sitter grammar."""
    reader: type[SyntaxReader]
    layout: type[Layout]
    skim: re.Pattern[bytes]
    """Finds imports quickly, so that the components of a large repository need no full parse.

    What its group `keep` matches is read as if it were the whole file. Let other branches match comments and strings.
    Start each branch with a literal character, which lets `re` skip ahead.
    If one ends in a group `prose`, the words in its match do not make the file a candidate in the search for callers.
    """
    respell: Callable[[bytes], bytes] = bytes
    """Rewrites, line for line, valid code that the grammar cannot read. It is tried on a file with syntax errors."""
    constructors: tuple[str, ...] = ()
    """The members that run when a type is called."""
    call_member: str | None = None
    """The member that runs when an instance is called."""
    item_methods: frozenset[str] = frozenset()
    """The methods of a wrapper (MANY) that return what it holds: `pop`, `unwrap`."""
    same_methods: frozenset[str] = frozenset()
    """Those that return another wrapper of the same: `copy`, `iter`."""
    given_methods: frozenset[str] = frozenset()
    """Those that a type may have without declaring them: `toString`, a derived `default`."""
    shallowest_first: bool = False
    """A member is sought in all the direct bases before any of theirs."""
    folder_modules: bool = False
    """A folder is the smallest unit, so a single file is never a component."""


def parents(path: str) -> list[str]:
    """The folders around a path, from the nearest to the root."""
    folders = []
    while path := dirname(path).rstrip("/"):
        folders.append(path)
    return [*folders, ""]
