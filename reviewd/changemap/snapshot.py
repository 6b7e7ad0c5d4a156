"""The source files of one commit, read and parsed only when something asks for them."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from posixpath import basename, dirname

from reviewd.changemap import parsing
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.facts import FILE, SHAPE, SYMBOL, Expr, FileFacts
from reviewd.changemap.language import Language, Layout
from reviewd.changemap.languages import language_of, suffix_of
from reviewd.changemap.parsing import Skim, word_of
from reviewd.changemap.paths import is_test, is_vendored
from reviewd.git.contents import BlobReader, is_binary
from reviewd.git.tree import SYMLINK, Tree, TreeEntry
from reviewd.records.changemap import NodeKind

FILE_COST = 500
"""What opening one more file costs, in bytes of source."""
_BATCH = 400
_READ_TOGETHER = 64


class ParsedBlobs:
    """What is known of each content. The two commits of a change share it, as they share most of their files."""

    def __init__(self, contents: BlobReader, cache: ParseCache) -> None:
        self._contents = contents
        self._cache = cache
        self._facts: dict[str, FileFacts] = {}
        self._outlines: dict[str, Skim] = {}
        self.bytes_parsed = 0
        """How much source has been turned into facts. Cached files count too, so that a change has only one map."""

    def contents(self, blobs: Sequence[str]) -> list[bytes]:
        """Empty for a binary file, and for one over the size limit."""
        found = self._contents.read(blobs)
        return [b"" if is_binary(content := found.get(blob, b"")) else content for blob in blobs]

    def is_parsed(self, file: "SourceFile") -> bool:
        return f"facts {file.key}" in self._facts

    def facts(self, file: "SourceFile") -> FileFacts:
        key = f"facts {file.key}"
        if key not in self._facts:
            self.bytes_parsed += self.skims([file])[0].size + FILE_COST
            if stored := self._cache.load([key]):
                self._facts[key] = parsing.unpacked(stored[key])
            else:
                self._facts[key] = parsing.parse(file.language, file.suffix, self._content(file))
                self._cache.add(key, parsing.packed(self._facts[key]))
        return self._facts[key]

    def skims(self, files: Sequence["SourceFile"]) -> list[Skim]:
        unknown = [file.key for file in files if file.key not in self._outlines]
        stored = self._cache.load(unknown) if unknown else {}
        self._outlines |= {key: Skim.unpacked(packed) for key, packed in stored.items()}
        missing = [file for file in files if file.key not in self._outlines]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            for file, content in zip(batch, self.contents([file.blob for file in batch]), strict=True):
                self._outlines[file.key] = parsing.outline(file.language, file.suffix, content, test=file.test)
                self._cache.add(file.key, self._outlines[file.key].packed())
        return [self._outlines[file.key] for file in files]

    def _content(self, file: "SourceFile") -> bytes:
        """Running git costs more than parsing most files, and those beside one are likely to be wanted next."""
        if file.blob not in self._contents:
            self.contents([each.blob for each in file.snapshot.beside(file)])
        return self.contents([file.blob])[0]


class SourceFile:
    """A source file in one commit."""

    def __init__(self, snapshot: "Snapshot", path: str, language: Language) -> None:
        self.snapshot = snapshot
        self.path = path
        self.language = language
        self.blob = snapshot.paths[path].blob
        self.suffix = suffix_of(path)
        self.test = is_test(path)
        self.key = self.blob + self.suffix + " test" * self.test

    @cached_property
    def facts(self) -> FileFacts:
        return self.snapshot.blobs.facts(self)

    @cached_property
    def types(self) -> Mapping[str, int]:
        return {symbol.name: index for index, symbol in enumerate(self.facts.symbols) if symbol.kind is NodeKind.TYPE}

    @property
    def layout(self) -> Layout:
        return self.snapshot.layout(self.language)

    def mentions(self, name: str) -> bool:
        """False only if the word is not in the file. It needs no parse."""
        outline = self.snapshot.skims(self.language).get(self)
        return outline is None or outline.mentions(word_of(name))

    def spelling(self, expr: Expr) -> Expr:
        """Comparable between commits, in which symbols and shapes have different numbers."""
        steps = (step for step in expr if not step.startswith(SHAPE))
        return tuple(self.facts.symbols[int(step[1:])].bare if step.startswith(SYMBOL) else step for step in steps)

    def symbol_at(self, line: int) -> int:
        """The index of the innermost symbol."""
        around = [
            (symbol.end_line - symbol.line, -index)
            for index, symbol in enumerate(self.facts.symbols)
            if symbol.line <= line <= symbol.end_line
        ]
        return -min(around)[1] if around else FILE


class Snapshot:
    def __init__(self, tree: Tree, blobs: ParsedBlobs) -> None:
        self.tree = tree
        self.blobs = blobs
        self._layouts: dict[Language, Layout] = {}
        self._outlines: dict[Language, dict[SourceFile, Skim]] = {}
        self._holding: dict[tuple[Language, str], list[SourceFile]] = {}

    @property
    def paths(self) -> Mapping[str, TreeEntry]:
        return self.tree.entries

    @cached_property
    def folders(self) -> Mapping[str, Sequence[str]]:
        folders: dict[str, list[str]] = {"": []}
        for path in self.paths:
            folder = outer = path.rpartition("/")[0]
            while outer not in folders:
                folders[outer], outer = [], dirname(outer)
            folders[folder].append(path)
        return folders

    @cached_property
    def files(self) -> Mapping[str, SourceFile]:
        """Those in a language that is followed."""
        languages = ((path, language_of(path)) for path, entry in self.paths.items() if entry.mode != SYMLINK)
        return {path: SourceFile(self, path, language) for path, language in languages if language}

    @cached_property
    def languages(self) -> list[Language]:
        return list(dict.fromkeys(file.language for file in self.files.values()))

    def texts_named(self, name: str) -> Mapping[str, str]:
        return self._texts(path for path in self.paths if basename(path) == name and not is_vendored(path))

    def text(self, path: str) -> str:
        return self._texts([path])[path] if path in self.paths else ""

    def layout(self, language: Language) -> Layout:
        if language not in self._layouts:
            self._layouts[language] = language.layout(self)
        return self._layouts[language]

    def skims(self, language: Language) -> Mapping[SourceFile, Skim]:
        if language not in self._outlines:
            files = [file for file in self.files.values() if file.language is language and not is_vendored(file.path)]
            self._outlines[language] = dict(zip(files, self.blobs.skims(files), strict=True))
        return self._outlines[language]

    def files_mentioning(self, language: Language, name: str) -> Sequence[SourceFile]:
        """The files of a language that have this word in them."""
        if (language, name) not in self._holding:
            word = word_of(name)
            found = [file for file, outline in self.skims(language).items() if outline.mentions(word)]
            self._holding[language, name] = found
        return self._holding[language, name]

    def beside(self, file: SourceFile) -> Sequence[SourceFile]:
        """A few dozen files around this one, in the order of their paths."""
        start = bisect_left(self._ordered, file.path) // _READ_TOGETHER * _READ_TOGETHER
        return [self.files[path] for path in self._ordered[start : start + _READ_TOGETHER]]

    @cached_property
    def _ordered(self) -> list[str]:
        return sorted(self.files)

    def _texts(self, paths: Iterable[str]) -> dict[str, str]:
        blobs = {path: self.paths[path].blob for path in paths}
        contents = self.blobs.contents(list(blobs.values()))
        return {path: content.decode("utf-8-sig", "replace") for path, content in zip(blobs, contents, strict=True)}
