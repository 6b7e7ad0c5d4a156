"""Turns a file's bytes into the lines that models and people are shown."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from reviewd.git import notebooks
from reviewd.git.contents import MAX_FILE_BYTES, is_binary, is_wide

Redact = Callable[[str, str], str]
"""Takes a file's path and text, and returns the text with its secrets masked and its line numbers unchanged."""

UTF8 = "UTF-8"
# Offering only the encodings that source files are commonly saved in makes the guess much better on short texts.
_ENCODINGS = ("utf-16", "utf-32", "gb18030", "cp932", "euc_jp", "cp949", "big5", "cp1252", "cp1251", "cp1250")

_PLACEHOLDERS = {
    "stored in Git LFS": rb"version https://git-lfs\.github\.com/spec/v1\s+(ext-\S+ \S+\s+)*oid \S+\s+size \d+\s*",
    "stored in git-annex": rb"(/|(\.\./)*\.git/)annex/objects/\S+\s*",
    "encrypted": rb"\$ANSIBLE_VAULT;\S+\s[0-9a-f\s]*",
}


class DecodedText(NamedTuple):
    text: str
    encoding: str


@dataclass(frozen=True)
class FileText:
    """A text file as it is shown, with its secrets masked. Line numbers are those of the file."""

    lines: list[str]
    """Without their line endings. A line that is hidden is empty."""
    decoded: DecodedText
    """The whole file, unmasked. It must never be shown."""
    notebook: notebooks.Notebook | None = None

    @property
    def is_verbatim(self) -> bool:
        """Whether the shown lines are the file's own bytes, as git sees them, apart from masks."""
        return self.decoded.encoding == UTF8 and not self.notebook

    def comparable_lines(self) -> dict[int, str]:
        """Returns the unmasked text of each line that is not hidden, by its number."""
        return self.notebook.lines if self.notebook else dict(enumerate(split_lines(self.decoded.text), 1))


def decode(content: bytes) -> DecodedText:
    """Decodes a text file. Bytes that do not fit the encoding are escaped, so that different lines stay different."""
    try:
        return DecodedText(content.decode("utf-8-sig"), UTF8)
    except UnicodeDecodeError:
        import chardet  # Imported late: it takes 0.2 s, and few changes need it.

    # Lines of plain ASCII say nothing about the encoding, and would outweigh those that do.
    telling_lines = b"\n".join(line for line in content.split(b"\n") if not line.isascii())
    sample = content if is_wide(content) else telling_lines
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "Windows-1252"
    return DecodedText(content.decode(encoding, "backslashreplace"), encoding)


def as_utf8(content: bytes) -> bytes:
    """Returns a file's content for a parser: in UTF-8, or empty if it is binary."""
    if is_binary(content):
        return b""
    if content.isascii():
        return content
    decoded = decode(content)
    return content if decoded.encoding == UTF8 else decoded.text.encode()


def read_text(path: str, content: bytes, redact: Redact) -> FileText | None:
    """Returns None for a binary file, and for one that is too large to show."""
    if is_binary(content):
        return None
    decoded = decode(content)
    if path.endswith(".ipynb") and (notebook := notebooks.parse(split_lines(decoded.text))):
        shown = "".join(f"{notebook.lines.get(number, '')}\n" for number in range(1, notebook.line_count + 1))
        return FileText(split_lines(redact(path, shown)), decoded, notebook) if len(shown) <= MAX_FILE_BYTES else None
    if len(content) > MAX_FILE_BYTES:
        return None
    # A file that holds only a byte-order mark has one line for git.
    lines = split_lines(redact(path, decoded.text)) or ([""] if content else [])
    return FileText(lines, decoded)


def split_lines(text: str) -> list[str]:
    """Splits at line feeds and nowhere else, as git does, and drops the line endings."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def placeholder_kind(content: bytes) -> str | None:
    """Says where the real content is, if the whole file only stands in for it."""
    return next((kind for kind, pattern in _PLACEHOLDERS.items() if re.fullmatch(pattern, content)), None)
