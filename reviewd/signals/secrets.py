"""Masks secrets in any text, and reports those that a change adds."""

from collections.abc import Iterator

from reviewd.git.text import decode
from reviewd.git.workspace import Workspace
from reviewd.records.change import Change
from reviewd.records.diff import FileDiff, Side
from reviewd.records.finding import Signal
from reviewd.signals.credentials import find_credentials
from reviewd.signals.names import SignalName
from reviewd.signals.private_keys import PRIVATE_KEY, find_private_keys
from reviewd.signals.tokens import Secret, find_tokens

MASK = "[REDACTED]"


def redact(path: str, text: str) -> str:
    """Returns `text` with its secrets masked and its line numbers unchanged. `path` is empty if it is not a file."""
    parts = []
    position = 0
    for secret in find(path, text):
        parts += [text[position : secret.start], MASK]
        position = secret.end
    return "".join([*parts, text[position:]])


def find(path: str, text: str) -> list[Secret]:
    """Returns the secrets in `text`, in order. Overlapping ones are merged, and named by the most specific detector."""
    merged: list[Secret] = []
    found = [*find_private_keys(text), *find_tokens(text), *find_credentials(path, text)]
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def in_description(change: Change) -> Iterator[Signal]:
    """Yields a signal for each kind of secret in the change's title or description."""
    for part, text in (("title", change.title), ("description", change.description)):
        for kind in dict.fromkeys(secret.kind for secret in find("", text)):
            yield SignalName.SECRET.at(None, None, f"The {part} holds what looks like a secret ({kind}).")


def in_files(workspace: Workspace) -> Iterator[Signal]:
    """Yields a signal for each added secret. One that only moves, within a file or between two, is not reported."""
    suspects = [file for file in workspace.files if _may_have_secret(file, "+")]
    if not suspects:
        return
    at_base = _secrets_at_base(workspace)
    contents = workspace.tree().read(file.path for file in suspects)
    for file in suspects:
        added = file.changed(Side.NEW)
        last_key_line = -1
        for line, kind, value in locate(file.path, contents.get(file.path, b"")):
            if (line in added or not file.is_verbatim) and value not in at_base:
                # A private key spans many lines, and gets one signal.
                if kind != PRIVATE_KEY or line > last_key_line + 1:
                    yield SignalName.SECRET.at(file.path, line, f"Adds what looks like a secret ({kind}).")
                if kind == PRIVATE_KEY:
                    last_key_line = line


def _may_have_secret(file: FileDiff, mark: str) -> bool:
    """A file that is not shown verbatim is always searched, because a notebook's outputs are not in its diff."""
    return not file.is_verbatim or any(line.mark == mark and MASK in line.text for line in file.lines())


def _secrets_at_base(workspace: Workspace) -> set[str]:
    """Returns the secrets in the base version of each file from which the change removes one."""
    paths = [file.path_on(Side.OLD) for file in workspace.files if _may_have_secret(file, "-")]
    contents = workspace.tree(Side.OLD).read(paths)
    return {value for path, content in contents.items() for _, _, value in locate(path, content)}


def locate(path: str, content: bytes) -> Iterator[tuple[int, str, str]]:
    """Yields each secret's line, kind and value."""
    text = decode(content).text
    line = 1
    position = 0
    for secret in find(path, text):
        line += text.count("\n", position, secret.start)
        position = secret.start
        yield line, secret.kind, text[secret.start : secret.end]
