"""Decides whether every use of a name was understood. Claims such as "no test calls it" are made only then."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from reviewd.changemap.facts import EXPORTS, FILE, Site
from reviewd.changemap.languages.registry import UNPARSED_SUFFIXES, outlined_suffixes
from reviewd.changemap.resolver import Resolver
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.syntax import MARKUP_SUFFIXES
from reviewd.changemap.values import Definition

_TEMPLATE_SUFFIXES = (
    ".html .htm .jinja .jinja2 .j2 .erb .haml .slim .ejs .hbs .pug .twig .tmpl .gohtml .jsp .cshtml .mdx"
)
_SETTINGS_SUFFIXES = ".toml .cfg .ini .yaml .yml .xml"
_MAX_FILES = 60
"""A name that more files mention is taken as not understood."""
_MAX_NAMES = 200

_NAME = re.compile(r"#?[\w$]+!?")
_MEMBER_OR_STRING = re.compile(rb"""(?:\.|::|(["'`]))(#?[\w$\x80-\xff]+)""")
_COMMENT_LINE = re.compile(rb"\s*(# |//|/\*|\* )")
_REGISTERING_DECORATOR = re.compile(
    rb"""(?x) \s* (?: (?: public | protected | private | static | export | @Override ) \s+ )*
    (?: @ | \#\[ ) (?! (?: staticmethod | classmethod | property | cached_property | dataclass | Override | Deprecated
                         | SuppressWarnings | inline | must_use | allow | cfg | derive ) \b )"""
)
_DECLARATION_LINE = re.compile(rb"\s*[^\s#/*]")


class Certainty:
    """Answers for one commit."""

    def __init__(self, snapshot: Snapshot, resolver: Resolver) -> None:
        self._snapshot = snapshot
        self._resolver = resolver
        self._in_unread_files: dict[str, bool] = {}
        self._sites: dict[SourceFile, dict[str, list[Site]]] = {}
        self._members: dict[SourceFile, dict[bytes, list[tuple[int, bool]]]] = {}
        self._is_dynamic: dict[SourceFile, bool] = {}

    def fully_traced(self, symbols: Iterable[tuple[Definition, Sequence[str]]]) -> set[str]:
        """Takes symbols with the names that they go by, and returns the ids of those whose every use was resolved."""
        passed = [(symbol, names) for symbol, names in symbols if self._is_traced_in_own_language(symbol, names)]
        self._search_unread_files({name for _, names in passed for name in names})
        return {symbol.id for symbol, names in passed if not any(self._in_unread_files[name] for name in names)}

    def understands_files_with(self, removed: Definition) -> bool:
        """Whether every source file that has a removed symbol's name is plain code of a resolved language."""
        name = removed.symbol.bare
        language = removed.file.language
        files = self._snapshot.files_mentioning(language, name)
        former_home = self._snapshot.files.get(removed.file.path)
        files = [*files, former_home] if former_home else files
        return not language.outlined and self._are_understood(files)

    def may_be_called_by_framework(self, definition: Definition) -> bool:
        """Whether a decorator or a library's base class may run a symbol, whoever else calls it."""
        symbol = definition.symbol
        facts = definition.file.facts
        implements_trait = symbol.owner in facts.extensions and bool(facts.bases.get(symbol.owner))
        if implements_trait or _is_registered(definition):
            return True
        owner = self._resolver.owner(definition)
        if owner is None:
            return False
        if symbol.bare in definition.file.language.constructors and _is_registered(owner):
            return True
        return not symbol.private and self._resolver.has_unknown_base(owner)

    def may_run_unnamed(self, definition: Definition) -> bool:
        """Whether a symbol that has no caller may still be in use: by the language, or through its type."""
        symbol = definition.symbol
        if symbol.private or symbol.bare in definition.file.language.implicit_methods:
            return True
        if definition.file.suffix == ".go" and symbol.owner and symbol.bare[:1].isupper():
            return True  # It may satisfy a library's interface.
        owner = self._resolver.owner(definition)
        if owner is None:
            return False
        ancestors = self._resolver.lineage(owner)
        return _is_registered(owner) or any(self._has_dynamic_code(ancestor.file) for ancestor in ancestors)

    def _is_traced_in_own_language(self, definition: Definition, names: Sequence[str]) -> bool:
        home = definition.file
        bare = definition.symbol.bare
        is_special = bare.startswith("__") and bare.endswith("__") and bare not in home.language.constructors
        if home.language.outlined or is_special or not _NAME.fullmatch(bare):
            return False
        # A symbol without names is local to a function.
        uses = [(home, name) for name in names or [bare]]
        uses += [(file, name) for name in names for file in self._snapshot.files_mentioning(home.language, name)]
        if not self._are_understood({file for file, _ in uses}):
            return False
        return all(self._resolves_every_use(file, name) for file, name in dict.fromkeys(uses))

    def _are_understood(self, files: Collection[SourceFile]) -> bool:
        if len(files) > _MAX_FILES or any(file.suffix in MARKUP_SUFFIXES for file in files):
            return False
        self._snapshot.blobs.contents([file.blob for file in files])  # Reads them all with one run of git.
        return not any(self._has_dynamic_code(file) or file.facts.broken for file in files)

    def _has_dynamic_code(self, file: SourceFile) -> bool:
        if file not in self._is_dynamic:
            pattern = file.language.dynamic
            self._is_dynamic[file] = bool(pattern and pattern.search(self._snapshot.blobs.content(file)))
        return self._is_dynamic[file]

    def _resolves_every_use(self, file: SourceFile, name: str) -> bool:
        """Whether each line with the name declares it, imports it, or lies in a symbol whose uses of it resolve."""
        resolved_in = set()
        for site in self._sites_naming(file, name):
            steps_to_name = site.expr.index(name) + 1
            if len(self._resolver.trace(file, site.expr)) < steps_to_name:
                return False
            resolved_in.add(site.symbol)

        for line, is_quoted in self._member_uses(file).get(name.encode(), ()):
            index = file.symbol_at(line)
            if is_quoted or (index not in resolved_in and not _declares_or_imports(file, index, name, line)):
                return False
        return True

    def _member_uses(self, file: SourceFile) -> dict[bytes, list[tuple[int, bool]]]:
        """Returns the lines on which each word follows a dot or a quote, and whether it is a quote.

        There a word may name a member of an unknown object, which no site records.
        """
        if file not in self._members:
            uses: dict[bytes, list[tuple[int, bool]]] = {}
            for number, line in enumerate(file.lines, 1):
                if not _COMMENT_LINE.match(line):
                    for quote, word in _MEMBER_OR_STRING.findall(line):
                        uses.setdefault(word, []).append((number, bool(quote)))
            self._members[file] = uses
        return self._members[file]

    def _sites_naming(self, file: SourceFile, name: str) -> Sequence[Site]:
        if file not in self._sites:
            self._sites[file] = {}
            for site in file.facts.sites:
                for step in site.expr:
                    self._sites[file].setdefault(step, []).append(site)
        return self._sites[file].get(name, ())

    def _search_unread_files(self, names: set[str]) -> None:
        """Notes which of the names occur in templates, settings, or code whose calls are not all followed."""
        names -= self._in_unread_files.keys()
        if not names or not self._unread_patterns or len(names) > _MAX_NAMES:
            self._in_unread_files |= dict.fromkeys(names, bool(self._unread_patterns))
            return
        tree = self._snapshot.tree
        flags = ("-I", "-h", "-o", "-w", "-F", "--no-color", "--no-line-number", "--no-column", "-f", "-")
        wanted = "\n".join(sorted(names)).encode()
        output = tree.git.run("grep", *flags, tree.commit, "--", *self._unread_patterns, stdin=wanted, ok=(0, 1))
        found = set(output.decode(errors="replace").split())
        self._in_unread_files |= {name: name in found for name in names}

    @cached_property
    def _unread_patterns(self) -> list[str]:
        """Git's patterns for the kinds of file in this commit that may use a name where the map cannot see it."""
        others = {*_TEMPLATE_SUFFIXES.split(), *_SETTINGS_SUFFIXES.split(), *MARKUP_SUFFIXES}
        suffixes = (others | UNPARSED_SUFFIXES | outlined_suffixes()) & self._snapshot.paths_by_suffix.keys()
        return [f":(top)*{suffix}" for suffix in sorted(suffixes)]


def _is_registered(definition: Definition) -> bool:
    """Whether a decorator, an annotation or an attribute before a symbol's name may hand it to a framework."""
    symbol = definition.symbol
    for line in definition.file.lines[symbol.line - 1 : symbol.end_line]:
        if _REGISTERING_DECORATOR.match(line):
            return True
        if _DECLARATION_LINE.match(line) and symbol.bare.encode() in line:
            break
    return False


def _declares_or_imports(file: SourceFile, index: int, name: str, line: int) -> bool:
    """Whether the name at this line belongs to a declaration such as `exports.name = …`, or to an import."""
    if index == FILE:
        imported = any(statement.line == line for statement in file.facts.imports)
        return imported or name in file.facts.members.get(EXPORTS, {})
    symbol = file.facts.symbols[index]
    return symbol.bare == name and symbol.line == line
