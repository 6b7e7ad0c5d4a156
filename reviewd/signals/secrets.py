"""Masks secrets in any text, and raises those that a change brings."""

from collections.abc import Iterator

from reviewd.git.workspace import Workspace
from reviewd.records.change import Change
from reviewd.records.diff import Side
from reviewd.records.finding import Signal
from reviewd.signals.credentials import credentials
from reviewd.signals.names import SignalName
from reviewd.signals.private_keys import PRIVATE_KEY, private_keys
from reviewd.signals.tokens import Secret, tokens

MASK = "[REDACTED]"


def redact(path: str, text: str) -> str:
    """`text` with its secrets masked, and every line where it was. `path` is empty for text that is not a file."""
    parts, position = [], 0
    for secret in find(path, text):
        parts += [text[position : secret.start], MASK]
        position = secret.end
    return "".join([*parts, text[position:]])


def find(path: str, text: str) -> list[Secret]:
    """In order. Those that overlap become one, named by the most specific detector."""
    merged: list[Secret] = []
    for secret in sorted([*private_keys(text), *tokens(text), *credentials(path, text)], key=lambda each: each.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def in_description(change: Change) -> Iterator[Signal]:
    for part, text in (("title", change.title), ("description", change.description)):
        for kind in dict.fromkeys(secret.kind for secret in find("", text)):
            yield SignalName.SECRET.at(None, None, f"The {part} holds what looks like a secret ({kind}).")


def in_files(workspace: Workspace) -> Iterator[Signal]:
    """A secret that only moves, within a file or between two, is not this change's doing."""
    suspects = [
        file for file in workspace.files if any(line.mark == "+" and MASK in line.text for line in file.lines())
    ]
    if not suspects:
        return
    known = _known(workspace)
    contents = workspace.tree().read(file.path for file in suspects)
    for file in suspects:
        added, last_key_line = file.changed(Side.NEW), -1
        for line, kind, value in _located(file.path, contents[file.path]):
            if line in added and value not in known:
                if kind != PRIVATE_KEY or line > last_key_line + 1:
                    yield SignalName.SECRET.at(file.path, line, f"Adds what looks like a secret ({kind}).")
                last_key_line = line if kind == PRIVATE_KEY else last_key_line


def _known(workspace: Workspace) -> set[str]:
    """The secrets on the lines that the change removes."""
    paths = [
        file.path_on(Side.OLD)
        for file in workspace.files
        if any(line.mark == "-" and MASK in line.text for line in file.lines())
    ]
    contents = workspace.tree(Side.OLD).read(paths)
    return {value for path, content in contents.items() for _, _, value in _located(path, content)}


def _located(path: str, content: bytes) -> Iterator[tuple[int, str, str]]:
    """Each secret's line, kind and value."""
    text = content.decode("utf-8-sig", "replace")
    line, position = 1, 0
    for secret in find(path, text):
        line += text.count("\n", position, secret.start)
        position = secret.start
        yield line, secret.kind, text[secret.start : secret.end]
