"""The source files of one commit, read and parsed only when something asks for them."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from posixpath import dirname
from typing import TypeVar

from reviewd.changemap import parsing
from reviewd.changemap.batches import Batch, BatchResults, in_batches
from reviewd.changemap.cache import ParseCache
from reviewd.changemap.fact_lookup import FactLookup
from reviewd.changemap.facts import SHAPE, SYMBOL, Expr, FileFacts
from reviewd.changemap.language import Language, Layout
from reviewd.changemap.languages import language_of, suffix_of
from reviewd.changemap.languages.registry import is_suffix_of, language_of_suffix, name_of
from reviewd.changemap.paths import is_mock_package, is_test, is_vendored
from reviewd.changemap.skims import Skim, skim, word_of, words_in_any
from reviewd.changemap.syntax import KeptTrees, code_in
from reviewd.git.contents import BlobReader
from reviewd.git.text import as_utf8
from reviewd.git.tree import SYMLINK, Tree, TreeEntries
from reviewd.records.changemap import NodeKind

Result = TypeVar("Result")

FILE_COST = 500
"""What opening one more file costs, in bytes of source."""
_SKIMMED_TOGETHER = 400
_READ_TOGETHER = 64


class ParsedBlobs:
    """The skims and facts of file contents. Both commits of a change use one, as they share most of their files."""

    def __init__(self, contents: BlobReader, cache: ParseCache) -> None:
        self._contents = contents
        self._cache = cache
        self._facts: dict[str, FileFacts] = {}
        self._skims: dict[str, Skim] = {}
        self._expected: list[SourceFile] = []
        self.trees = KeptTrees()
        self.by_batch = BatchResults(cache)
        self.bytes_parsed = 0
        """How much source has been turned into facts. Cached files count too, so that a change has only one map."""

    def contents(self, blobs: Sequence[str]) -> list[bytes]:
        """Returns each blob's text in UTF-8. It is empty for a binary file, and for one over the size limit."""
        found = self._contents.read(blobs)
        return [as_utf8(found.get(blob, b"")) for blob in blobs]

    def is_parsed(self, file: "SourceFile") -> bool:
        return f"facts {file.key}" in self._facts

    def facts(self, file: "SourceFile", promoted: Collection[str] = ()) -> FileFacts:
        key = " ".join(["facts", file.key, *sorted(promoted)])
        if key in self._facts:
            return self._facts[key]
        if not promoted:
            self.bytes_parsed += file.skim.size + FILE_COST
        if stored := self._cache.load([key]):
            facts = parsing.unpack_facts(stored[key])
        else:
            code = code_in(file.suffix, self.content(file))
            facts = parsing.parse(file.language, file.suffix, code, promoted, self.trees)
            self._cache.add(key, parsing.pack_facts(facts))
        self._facts[key] = facts
        return facts

    def skims(self, files: Sequence["SourceFile"]) -> list[Skim]:
        if unloaded := [file.key for file in files if file.key not in self._skims]:
            stored = self._cache.load(unloaded)
            self._skims |= {key: Skim.unpack(packed) for key, packed in stored.items()}
        missing = [file for file in files if file.key not in self._skims]
        for start in range(0, len(missing), _SKIMMED_TOGETHER):
            batch = missing[start : start + _SKIMMED_TOGETHER]
            for file, content in zip(batch, self.contents([file.blob for file in batch]), strict=True):
                self._skims[file.key] = skim(file.language, file.suffix, content, test=not file.has_dependencies)
                self._cache.add(file.key, self._skims[file.key].pack())
        return [self._skims[file.key] for file in files]

    def expect(self, files: Iterable["SourceFile"]) -> None:
        """Notes which files will probably be parsed next, and in which order."""
        self._expected = list(files)

    def content(self, file: "SourceFile") -> bytes:
        """Reads a file together with those that are likely to be next: running git costs more than parsing."""
        if file.blob not in self._contents:
            self.contents(self._expected_from(file) or file.snapshot.blobs_near(file))
        return self.contents([file.blob])[0]

    def _expected_from(self, file: "SourceFile") -> list[str]:
        if file not in self._expected:
            return []
        following = self._expected[self._expected.index(file) :]
        return [other.blob for other in following[:_READ_TOGETHER] if not self.is_parsed(other)]


class SourceFile:
    """A file of one commit, in a language that has a grammar."""

    def __init__(self, snapshot: "Snapshot", path: str, language: Language) -> None:
        self.snapshot = snapshot
        self.path = path
        self.language = language
        self.blob = snapshot.paths[path].blob
        self.suffix = suffix_of(path)
        self.test = is_test(path)
        self.has_dependencies = not self.test or is_mock_package(path)
        self.key = self.blob + self.suffix + ("" if self.has_dependencies else " test")

    @cached_property
    def facts(self) -> FileFacts:
        return self.snapshot.blobs.facts(self)

    def promote(self, names: Collection[str]) -> None:
        """Reads the file again, making symbols of the fields and locals with these qualified names."""
        self.facts = self.snapshot.blobs.facts(self, names)
        self.__dict__.pop("lookup", None)

    @cached_property
    def types(self) -> Mapping[str, int]:
        """The index of each type among the symbols, by its qualified name."""
        return {symbol.name: index for index, symbol in enumerate(self.facts.symbols) if symbol.kind is NodeKind.TYPE}

    @property
    def layout(self) -> Layout:
        return self.snapshot.layout(self.language)

    @cached_property
    def skim(self) -> Skim:
        return self.snapshot.blobs.skims([self])[0]

    def mentions(self, name: str) -> bool:
        """Whether the name may occur in the file's code. It needs no parse."""
        return self.skim.mentions(word_of(name))

    def may_declare(self, name: str) -> bool:
        """Whether the name may be one of the file's top-level names. It needs no parse."""
        return self.skim.may_declare(word_of(name))

    def spelling(self, expr: Expr) -> Expr:
        """Returns an expression in a form that can be compared between commits, whose symbols are numbered apart."""
        steps = (step for step in expr if not step.startswith(SHAPE))
        return tuple(self.facts.symbols[int(step[1:])].bare if step.startswith(SYMBOL) else step for step in steps)

    def symbol_at(self, line: int) -> int:
        """Returns the index of the innermost symbol at a line, or FILE."""
        return self.lookup.symbol_at(line)

    @cached_property
    def lookup(self) -> FactLookup:
        return FactLookup(self.facts)

    @cached_property
    def lines(self) -> Sequence[bytes]:
        """Its lines in UTF-8, unredacted."""
        return self.snapshot.blobs.content(self).split(b"\n")


class SourceFiles(Mapping[str, SourceFile]):
    """A commit's source files by path. Each is created on first use, since a map needs few of them."""

    def __init__(self, snapshot: "Snapshot") -> None:
        self._snapshot = snapshot
        self._created: dict[str, SourceFile] = {}

    def __getitem__(self, path: str) -> SourceFile:
        if path not in self._created:
            language = language_of(path)
            if language is None or self._snapshot.paths[path].mode == SYMLINK:
                raise KeyError(path)
            self._created[path] = SourceFile(self._snapshot, path, language)
        return self._created[path]

    def __iter__(self) -> Iterator[str]:
        return (path for path in self._snapshot.paths if path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Snapshot:
    """One commit."""

    def __init__(self, tree: Tree, blobs: ParsedBlobs) -> None:
        self.tree = tree
        self.blobs = blobs
        self.files = SourceFiles(self)
        self._layouts: dict[Language, Layout] = {}
        self._batches: dict[Language, list[Batch]] = {}
        self._words: dict[Language, list[dict[int, bytes]]] = {}
        self._skims: dict[str, dict[SourceFile, Skim]] = {}
        self._namespaces: dict[Language, dict[str, list[str]]] = {}
        self._mentioning: dict[tuple[Language, str], list[SourceFile]] = {}

    @property
    def paths(self) -> TreeEntries:
        return self.tree.entries

    @cached_property
    def folders(self) -> Mapping[str, Sequence[str]]:
        """Every folder ("" is the root), with the paths of the files directly in it."""
        folders: dict[str, list[str]] = {"": []}
        for path in self.paths:
            folder = outer = path.rpartition("/")[0]
            while outer not in folders:
                folders[outer] = []
                outer = dirname(outer)
            folders[folder].append(path)
        return folders

    @cached_property
    def batches(self) -> list[Batch]:
        """All the files, in batches whose keys stand for their paths and contents."""
        return in_batches(list(self.paths.rows), list(self.paths.rows.values()))

    @cached_property
    def paths_by_suffix(self) -> Mapping[str, Sequence[str]]:
        """The repository's own files: neither links nor vendored code."""
        paths: dict[str, list[str]] = {}
        for in_batch in self._suffixes_by_batch:
            for suffix, own_paths in in_batch.items():
                paths.setdefault(suffix, []).extend(own_paths)
        return paths

    @cached_property
    def languages(self) -> list[Language]:
        languages = (language_of_suffix(suffix) for suffix in self.paths_by_suffix)
        return list(dict.fromkeys(language for language in languages if language))

    def texts_named(self, name: str) -> Mapping[str, str]:
        """Returns the path and text of each file with this name, such as `go.mod`."""
        paths = self.paths_by_suffix.get(suffix_of(name), ())
        return self._texts(path for path in paths if path.rpartition("/")[2] == name)

    def text(self, path: str) -> str:
        """Returns a file's text, unredacted, or an empty string if there is no such file."""
        return self._texts([path])[path] if path in self.paths else ""

    def layout(self, language: Language) -> Layout:
        if language not in self._layouts:
            self._layouts[language] = language.layout(self, language)
        return self._layouts[language]

    def skims(self, language: Language) -> Mapping[SourceFile, Skim]:
        """Returns the skim of every file in a language. Its cost follows the size of the repository."""
        by_batch = self._skims_in(self._batches_in(language))
        return {file: skimmed for skims in by_batch for file, skimmed in skims.items()}

    def load_skims(self, files: Sequence[SourceFile]) -> None:
        """Loads these files' skims at once, and not file by file."""
        for language in dict.fromkeys(file.language for file in files):
            self._words_in(language)  # With an empty cache, this reads all the files with few git processes.
        self.blobs.skims(files)

    def summaries(
        self,
        name: str,
        language: Language,
        summarise: Callable[[Mapping[SourceFile, Skim]], Result],
        contexts: Sequence[str] = (),
    ) -> list[Result]:
        """Returns a cached result for each batch of a language's files. See `BatchResults.get` for `name`.

        `contexts` may have a digest for each batch, of what else its result depends on.
        """
        batches = self._batches_in(language)
        return self.blobs.by_batch.get(name, batches, lambda some: map(summarise, self._skims_in(some)), contexts)

    def namespaces(self, language: Language) -> Mapping[str, Sequence[str]]:
        """Returns the paths of the files that declare each namespace. Tests are left out."""
        if language not in self._namespaces:
            paths: dict[str, list[str]] = {}
            for declared in self.summaries("namespaces", language, _namespaces_by_path):
                for path, namespace in declared.items():
                    paths.setdefault(namespace, []).append(path)
            self._namespaces[language] = paths
        return self._namespaces[language]

    def files_mentioning(self, language: Language, name: str) -> Sequence[SourceFile]:
        """Returns the files of a language in whose code this name may occur."""
        if (language, name) not in self._mentioning:
            word = word_of(name)
            length = len(word)
            indexed = zip(self._batches_in(language), self._words_in(language), strict=True)
            batches = [batch for batch, words in indexed if word in words.get(length, b"")]
            # This is `Skim.mentions`, written out: it runs for many files, and the call would double its cost.
            self._mentioning[language, name] = [
                file
                for skims in self._skims_in(batches)
                for file, skimmed in skims.items()
                if word in skimmed.words.get(length, b"")
            ]
        return self._mentioning[language, name]

    def blobs_near(self, file: SourceFile) -> list[str]:
        """Returns the blobs of a few dozen files around this one, in the order of their paths."""
        paths = self.paths_by_suffix.get(file.suffix, [])
        start = bisect_left(paths, file.path) // _READ_TOGETHER * _READ_TOGETHER
        return [self.paths[path].blob for path in paths[start : start + _READ_TOGETHER]]

    @cached_property
    def _suffixes_by_batch(self) -> list[dict[str, list[str]]]:
        return self.blobs.by_batch.get("suffixes", self.batches, lambda batches: map(self._own_by_suffix, batches))

    def _own_by_suffix(self, batch: Batch) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in batch.paths:
            if self.paths[path].mode != SYMLINK and not is_vendored(path):
                paths.setdefault(suffix_of(path), []).append(path)
        return paths

    def _batches_in(self, language: Language) -> list[Batch]:
        """Returns the batches that have the repository's own files in a language, each with only those."""
        if language not in self._batches:
            suffixes = [suffix for suffix in self.paths_by_suffix if is_suffix_of(suffix, language)]
            self._batches[language] = [
                Batch(f"{batch.key} {name_of(language)}", paths)
                for batch, by_suffix in zip(self.batches, self._suffixes_by_batch, strict=True)
                if (paths := sorted(path for suffix in suffixes for path in by_suffix.get(suffix, ())))
            ]
        return self._batches[language]

    def _words_in(self, language: Language) -> list[dict[int, bytes]]:
        if language not in self._words:
            self._words[language] = self.summaries("words", language, lambda skims: words_in_any(skims.values()))
        return self._words[language]

    def _skims_in(self, batches: Sequence[Batch]) -> list[dict[SourceFile, Skim]]:
        unloaded = {
            batch.key: [self.files[path] for path in batch.paths] for batch in batches if batch.key not in self._skims
        }
        self.blobs.skims([file for files in unloaded.values() for file in files])
        for key, files in unloaded.items():
            self._skims[key] = dict(zip(files, self.blobs.skims(files), strict=True))
        return [self._skims[batch.key] for batch in batches]

    def _texts(self, paths: Iterable[str]) -> dict[str, str]:
        blobs = {path: self.paths[path].blob for path in paths}
        contents = self.blobs.contents(list(blobs.values()))
        return {path: content.decode("utf-8-sig", "replace") for path, content in zip(blobs, contents, strict=True)}


def _namespaces_by_path(skims: Mapping[SourceFile, Skim]) -> dict[str, str]:
    return {file.path: skimmed.namespace for file, skimmed in skims.items() if skimmed.namespace}
