"""Skims a file for its words and imports. That is far cheaper than parsing it, and shows which files to parse."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from reviewd.changemap import parsing
from reviewd.changemap.facts import Import
from reviewd.changemap.language import Language
from reviewd.changemap.syntax import MARKUP_SUFFIXES, code_in

_WORDS_ONLY = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_$" else 32 for byte in range(256))


class Skim(NamedTuple):
    """What is known of a source file without parsing it."""

    size: int
    words: dict[int, bytes]
    """The distinct words of each length, between spaces: a search reads few of them, and matches only whole ones."""
    imports: list[Import]
    namespace: str
    declared: bytes | None = None
    """Between spaces, words that include all its top-level names. None in a language that has no pattern for them."""

    def mentions(self, word: bytes) -> bool:
        return word in self.words.get(len(word), b"")

    def may_declare(self, word: bytes) -> bool:
        return self.mentions(word) if self.declared is None else b" %s " % word in self.declared

    def pack(self) -> Any:
        return self.size, self.words, [tuple(imported) for imported in self.imports], self.namespace, self.declared

    @classmethod
    def unpack(cls, packed: Any) -> "Skim":
        size, words, imports, namespace, declared = packed
        return cls(size, words, list(map(Import._make, imports)), namespace, declared)


@lru_cache(4096)
def word_of(name: str) -> bytes:
    """Returns the word that a skim must have if its file contains this name: the name's longest."""
    return max(name.encode().translate(_WORDS_ONLY).split(), key=len, default=b"")


def skim(language: Language, suffix: str, content: bytes, *, test: bool) -> Skim:
    """Skims a file. A test's imports are skipped: they make no dependency, and tests are half of a repository."""
    code = code_in(suffix, content)
    statements, searchable, full_names = (b"", code, {}) if test else _split_imports(language, code)
    if suffix in MARKUP_SUFFIXES:
        searchable = content  # The template uses names too.
    distinct = sorted(set(searchable.translate(_WORDS_ONLY).split()), key=len)
    words = {length: b" ".join(group) for length, group in groupby(distinct, len)}
    imports: list[Import] = []
    namespace = ""
    if statements.strip():
        facts = parsing.parse(language, suffix, language.preamble + statements)
        imports, namespace = facts.imports, facts.namespace
    implied = language.implied_imports([Import(name, line) for name, line in full_names.items()], imports, code)
    return Skim(len(content), words, [*imports, *implied], namespace, _declared_words(language, code))


def _declared_words(language: Language, code: bytes) -> bytes | None:
    if language.declarations is None:
        return None
    text = b" ".join(language.declarations.findall(code))
    return b" %s " % b" ".join(set(text.translate(_WORDS_ONLY).split()))


def words_in_any(skims: Iterable[Skim]) -> dict[int, bytes]:
    """Returns the words of several files, in the form that a skim has for one."""
    words: dict[int, list[bytes]] = {}
    for skimmed in skims:
        for length, joined in skimmed.words.items():
            words.setdefault(length, []).append(joined)
    return {length: b" ".join(set(b" ".join(parts).split())) for length, parts in words.items()}


def _split_imports(language: Language, source: bytes) -> tuple[bytes, bytes, dict[str, int]]:
    """Returns the import statements at their line numbers, the source without its prose, and each full name's line."""
    # The line feed in front lets a pattern start with one, which is much faster than `^`.
    source = b"\n" + source
    statements: list[bytes] = []
    code = []
    after_statement = 1
    after_prose = 0
    full_names: dict[str, int] = {}
    line = 0
    after_name = 0
    for match in language.skim.finditer(source):
        if match.lastgroup == "prose":
            code.append(source[after_prose : match.start()])
            after_prose = match.end()
        elif match.lastgroup == "full_name":
            line += source.count(b"\n", after_name, match.end())
            after_name = match.end()
            full_names.setdefault(match["full_name"].decode(), line)
        elif match.lastgroup and (statement := match["keep"]):
            separator = b"\n" * source.count(b"\n", after_statement, match.start("keep"))
            if statements and not separator:
                separator = b";"
            statements += [separator, statement]
            after_statement = match.end("keep")
    code.append(source[after_prose:])
    return b"".join(statements) + b"\n", b" ".join(code), full_names
