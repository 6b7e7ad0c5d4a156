"""Finds symbols by a name as a person or a model would write it."""

from collections.abc import Iterator
from posixpath import dirname, splitext

from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Definition

_DECLARING = (
    b"\n",
    b") ",
    *(b"%b " % word for word in b"class def func fn function struct type interface const".split()),
)


def named(snapshot: Snapshot, name: str, budget: int) -> Iterator[Definition]:
    """`name` is a node's id, or a bare name after any of its types and modules. `budget` is in bytes to parse."""
    path, _, rest = name.strip().removesuffix("()").partition("::")
    if path not in snapshot.files:
        path, rest = "", f"{path}.{rest}".strip(".")
    qualified = rest.replace("::", ".")
    limit = snapshot.blobs.bytes_parsed + budget
    for file in [snapshot.files[path]] if path else _candidates(snapshot, qualified.split(".")):
        if snapshot.blobs.bytes_parsed < limit or snapshot.blobs.is_parsed(file):
            module = "" if path else _module(file)
            for number, symbol in enumerate(file.facts.symbols):
                if symbol.name == qualified or (module and f"{module}.{symbol.name}".endswith(f".{qualified}")):
                    yield Definition(file, number)


def _candidates(snapshot: Snapshot, words: list[str]) -> list[SourceFile]:
    """Those that look like declaring the name come first, because a common one is used in too many to parse."""
    holders = (file for language in snapshot.languages for file in snapshot.files_mentioning(language, words[-1]))
    files = [file for file in holders if words[-1] and all(word in file.path or file.mentions(word) for word in words)]
    signs = [start + words[-1].encode() for start in _DECLARING]
    contents = dict(zip(files, snapshot.blobs.contents([file.blob for file in files]), strict=True))
    return sorted(files, key=lambda file: (not any(sign in contents[file] for sign in signs), file.test))


def _module(file: SourceFile) -> str:
    module = dirname(file.path) if file.language.folder_modules else splitext(file.path)[0]
    return "." + module.removesuffix("/__init__").replace("/", ".")
