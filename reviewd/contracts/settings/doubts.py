"""Tells a variable that is not read from one that may be read under a computed name, or by an unknown helper."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from posixpath import splitext

from reviewd.contracts.calls import source_matches
from reviewd.contracts.doubts import Doubt, edited_lines, opposite
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.settings.reads import CODE_READS, COMPUTED_READS
from reviewd.contracts.syntax import SourceText
from reviewd.contracts.word_search import files_holding
from reviewd.records.diff import Side

_CONFIGURATION_SUFFIXES = (".ini", ".cfg", ".conf", ".toml", ".json", ".yaml", ".yml", ".properties")
_QUOTED_WORD = re.compile(r"""["'`]([^"'`\s]+)(?=["'`])""")
_WORDS_OF_READS = (
    "GetEnvironmentVariable",
    "getenv",
    "Getenv",
    "LookupEnv",
    "environ",
    "Environ",
    "env",
    "ENV",
    "AutomaticEnv",
    "envconfig",
)


class SettingDoubts:
    """Judges those of the variables in `names` of which the commit at `side` has no known read."""

    def __init__(self, index: ContractIndex, side: Side, names: Sequence[str]) -> None:
        self._index = index
        self._side = side
        self._names = names
        self._commit = index.commit(side)

    def about(self, name: str) -> Doubt | None:
        path = self._quoting_edits.get(name) or self._new_computed_read_of(name) or self._list_that_quotes(name)
        return Doubt(path, "it may read environment variables in a way that is not understood") if path else None

    @cached_property
    def _quoting_edits(self) -> dict[str, str]:
        """For each quoted word, the first file whose edit passes it to something that may be a helper."""
        paths: dict[str, str] = {}
        for line in edited_lines(self._index, self._side, set(CODE_READS.select(self._index.changed_paths))):
            for word in _QUOTED_WORD.findall(line.text):
                paths.setdefault(word, line.path)
        return paths

    def _new_computed_read_of(self, name: str) -> str | None:
        """Returns a file that reads computed names at this commit alone, if a changed file has this name as a key."""
        if not self._new_computed_reads:
            return None
        # The read may add a prefix and change the case, so `SHOP_DB_HOST` may be written `db_host` or `dbHost`.
        words = name.split("_")
        key = re.compile(rf"(?i)\b(?:{words[0]}_?)?{'[_.-]?'.join(words[1:] or words)}\b")
        configuration = [path for path in self._index.changed_paths if path.endswith(_CONFIGURATION_SUFFIXES)]
        paths = [*CODE_READS.select(self._index.changed_paths), *configuration]
        sources = self._commit.sources([path for path in paths if path in self._commit.snapshot.paths])
        return self._new_computed_reads[0] if any(key.search(source.text) for source in sources) else None

    def _list_that_quotes(self, name: str) -> str | None:
        """Returns a file that has the name as a string, if some code in its language reads computed names."""
        for source in self._quoting_files.get(name, ()):
            is_quoted = any("comment" not in match.node.type for match in source_matches(source, _quoted(name)))
            if is_quoted and splitext(source.path)[1] in self._suffixes_with_computed_reads:
                return source.path
        return None

    @cached_property
    def _quoting_files(self) -> dict[str, list[SourceText]]:
        """The files that have one of the names, by each word that they quote."""
        files = defaultdict(list)
        for source in self._commit.sources(files_holding(self._index, [CODE_READS], self._names, self._side)):
            for word in set(_QUOTED_WORD.findall(source.text)):
                files[word].append(source)
        return files

    @cached_property
    def _new_computed_reads(self) -> list[str]:
        """The changed files with a computed read that the other commit's changed files lack."""
        changed = self._index.changed_paths
        elsewhere = self._index.commit(opposite(self._side)).read(COMPUTED_READS, changed)
        known = Counter(read for reads in elsewhere.values() for read in reads)
        return [path for path, reads in self._commit.read(COMPUTED_READS, changed).items() if Counter(reads) - known]

    @cached_property
    def _suffixes_with_computed_reads(self) -> set[str]:
        paths = files_holding(self._index, [COMPUTED_READS], _WORDS_OF_READS, self._side)
        return {splitext(path)[1] for path in self._commit.read(COMPUTED_READS, paths)}


def _quoted(name: str) -> str:
    return rf"""["'`]{name}["'`]"""
