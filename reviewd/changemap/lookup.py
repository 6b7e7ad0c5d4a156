"""Finds symbols by a name as a person or a model would write it."""

from collections.abc import Iterator
from posixpath import dirname, splitext

from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition

_KEYWORDS = b"class def func fn fun function struct type interface const".split()
_BEFORE_DECLARED_NAME = (b"\n", b") ", *(keyword + b" " for keyword in _KEYWORDS))


def find_definitions(snapshot: Snapshot, name: str, budget: int) -> Iterator[Definition]:
    """Yields the symbols with a name: a node's id, or a bare name after any of its types and modules.

    `budget` is the number of bytes of source that may be parsed.
    """
    name = name.strip().removesuffix("()")
    path, _, in_file = name.partition("::")
    is_id = path in snapshot.files
    qualified = (in_file if is_id else name).replace("::", ".").strip(".")
    files = [snapshot.files[path]] if is_id else _candidates(snapshot, qualified.split("."))
    limit = snapshot.blobs.bytes_parsed + budget
    for file in files:
        if snapshot.blobs.bytes_parsed >= limit and not snapshot.blobs.is_parsed(file):
            continue
        module = _dotted_module(file)
        for number, symbol in enumerate(file.facts.symbols):
            ends_alike = not is_id and f".{module}.{symbol.name}".endswith(f".{qualified}")
            if symbol.name == qualified or ends_alike:
                yield Definition(file, number)


def _candidates(snapshot: Snapshot, words: list[str]) -> list[SourceFile]:
    """Returns the files with all the words. Those that seem to declare the last come first, since it may be common."""
    bare = words[-1]
    if not bare:
        return []
    mentioning = (file for language in snapshot.languages for file in snapshot.files_mentioning(language, bare))
    files = [file for file in mentioning if all(word in file.path or file.mentions(word) for word in words)]
    contents = dict(zip(files, snapshot.blobs.contents([file.blob for file in files]), strict=True))
    declarations = [start + bare.encode() for start in _BEFORE_DECLARED_NAME]

    def rank(file: SourceFile) -> tuple[bool, bool]:
        seems_to_declare = any(declaration in contents[file] for declaration in declarations)
        return not seems_to_declare, file.test

    return sorted(files, key=rank)


def _dotted_module(file: SourceFile) -> str:
    module = dirname(file.path) if file.language.folder_modules else splitext(file.path)[0]
    return module.removesuffix("/__init__").replace("/", ".")
