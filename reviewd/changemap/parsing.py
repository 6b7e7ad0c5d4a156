"""From a file's bytes to its facts, or to its outline; and both to and from the plain values that the cache holds."""

import codecs
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from reviewd.changemap.facts import FileFacts, Import, Site, Symbol
from reviewd.changemap.language import Language
from reviewd.changemap.syntax import parse_tree
from reviewd.records.changemap import EdgeKind, NodeKind

_WORDS_ONLY = bytes(byte if byte > 127 or chr(byte).isalnum() or chr(byte) in "_$" else 32 for byte in range(256))
_NODE_KINDS = {kind.value: kind for kind in NodeKind}
_EDGE_KINDS = {kind.value: kind for kind in EdgeKind}


class Skim(NamedTuple):
    """What is known of every source file. It is far cheaper than facts, and says which files are worth parsing."""

    size: int
    words: dict[int, bytes]
    """The distinct words of each length, between spaces: a search reads few of them, and matches only whole ones."""
    imports: list[Import]

    def mentions(self, word: bytes) -> bool:
        return word in self.words.get(len(word), b"")

    def packed(self) -> Any:
        return self.size, self.words, [tuple(each) for each in self.imports]

    @classmethod
    def unpacked(cls, packed: Any) -> "Skim":
        size, words, imports = packed
        return cls(size, words, list(map(Import._make, imports)))


@lru_cache(4096)
def word_of(name: str) -> bytes:
    """What an outline holds if its file has this name in it."""
    return max(name.encode().translate(_WORDS_ONLY).split(), key=len, default=b"")


def parse(language: Language, suffix: str, content: bytes) -> FileFacts:
    tree = parse_tree(language, suffix, content)
    return language.reader(tree.source).read(tree.root)


def outline(language: Language, suffix: str, content: bytes, *, test: bool) -> Skim:
    """A test's imports are not sought: they are no dependencies, and tests are half of a repository."""
    source = content.removeprefix(codecs.BOM_UTF8)
    statements, code = (b"", source) if test else _skim(language, source)
    distinct = sorted(set(code.translate(_WORDS_ONLY).split()), key=len)
    words = {length: b" ".join(alike) for length, alike in groupby(distinct, len)}
    return Skim(len(content), words, parse(language, suffix, statements).imports if statements.strip() else [])


def _skim(language: Language, source: bytes) -> tuple[bytes, bytes]:
    """The import statements, each on its own line still; and the source without its prose."""
    # The line feed in front lets a pattern start with one, which is much faster than `^`.
    source = b"\n" + source
    statements: list[bytes] = []
    code = []
    after_statement, after_prose = 1, 0
    for match in language.skim.finditer(source):
        if match.lastgroup == "prose":
            code.append(source[after_prose : match.start()])
            after_prose = match.end()
        elif match.lastgroup and (statement := match["keep"]):
            gap = b"\n" * source.count(b"\n", after_statement, match.start("keep"))
            statements += [gap or (b";" if statements else b""), statement]
            after_statement = match.end("keep")
    return b"".join([*statements, b"\n"]), b" ".join([*code, source[after_prose:]])


def packed(facts: FileFacts) -> Any:
    symbols = [(name, kind.value, *rest) for name, kind, *rest in facts.symbols]
    sites = [(symbol, kind.value, expr, line, entry) for symbol, kind, expr, line, entry in facts.sites]
    return symbols, sites, [tuple(each) for each in facts.imports], *facts[3:]


def unpacked(plain: Any) -> FileFacts:
    symbols, sites, imports, *others = plain
    return FileFacts(
        [Symbol(name, _NODE_KINDS[kind], *rest) for name, kind, *rest in symbols],
        [Site(symbol, _EDGE_KINDS[kind], expr, line, entry) for symbol, kind, expr, line, entry in sites],
        list(map(Import._make, imports)),
        *others,
    )
