"""Writes the head of a change as plain files, for the agent CLIs, which read code from a folder.

Those programs also load settings, hooks and instructions from that folder, and the files come from the change's author.
So any file that such a program would obey is left out, as are links and binaries.
"""

import errno
import re
import unicodedata
from collections.abc import Iterator, Mapping
from fnmatch import translate
from pathlib import Path

from reviewd.git.contents import MAX_NOTEBOOK_BYTES, BlobReader, size_limit
from reviewd.git.text import read_text
from reviewd.git.tree import SYMLINK
from reviewd.git.workspace import Workspace

BATCH_BYTES = 16 * 1024 * 1024

# The files and folders that an agent CLI would obey. They match at any depth, and are written in lower case.
_OBEYED = [
    # Settings, hooks, skills and servers.
    *(".agent", ".agents", ".claude", ".claude.json", ".claude-plugin", ".codex", ".codex-plugin", ".copilot"),
    *(".cursor", ".gemini", ".opencode", ".windsurf", ".lsp.json", ".mcp.json", ".vscode/mcp.json"),
    *(f".github/{name}" for name in ("agents", "chatmodes", "copilot", "extensions", "hooks", "instructions")),
    *(f".github/{name}" for name in ("lsp.json", "mcp.json", "plugin", "prompts", "skills")),
    # Instructions.
    *("agent.md", "agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md"),
    *("copilot-instructions.md", "*.instructions.md", ".clinerules", ".cursorrules", ".windsurfrules"),
    # What the programs' own tools load: git, their runtimes, and ripgrep, from which a change could hide its files.
    *(".git", ".env", ".env.local", ".envrc", "bunfig.toml", ".ignore", ".rgignore"),
]
_OBEYED_PATH = re.compile("|".join(translate(f"*/{name}/*") for name in _OBEYED))
_GIT_HEAD = re.compile(r"ref:|[0-9a-fA-F]{40}")
_UNFIT_NAME = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EILSEQ)


def export(workspace: Workspace, folder: Path) -> None:
    """Writes the head's text files, redacted, into a folder that is new or empty."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(errno.ENOTEMPTY, "An export needs an empty folder", str(folder))
    entries = workspace.tree().entries
    blobs = {path: entry.blob for path, entry in entries.items() if entry.mode != SYMLINK and _is_safe_to_export(path)}
    sizes = workspace.contents.sizes(blobs.values())
    sizes_by_path = {path: sizes[blob] for path, blob in blobs.items() if blob in sizes}
    for batch in _batches(sizes_by_path):
        # A new reader is used, because the workspace's own would keep every file in memory.
        contents = BlobReader(workspace.git).read((blobs[path] for path in batch), limit=MAX_NOTEBOOK_BYTES)
        for path in batch:
            shown = read_text(path, contents[blobs[path]], workspace.redact)
            if shown is None:
                continue
            text = "".join(f"{line}\n" for line in shown.lines)
            if not _makes_a_repository(path, text):
                _write(folder / path, text)


def _is_safe_to_export(path: str) -> bool:
    return {"", ".", ".."}.isdisjoint(path.split("/")) and not _OBEYED_PATH.match(_folded(path))


def _folded(path: str) -> str:
    """Returns the path between slashes, without case and invisible characters, which some file systems ignore."""
    visible = "".join(character for character in path if unicodedata.category(character) != "Cf")
    return f"/{unicodedata.normalize('NFKC', visible).casefold()}/"


def _makes_a_repository(path: str, text: str) -> bool:
    """Git takes a folder with such a `HEAD` for a bare repository, and runs the commands in its `config`."""
    return _folded(path).endswith("/head/") and bool(_GIT_HEAD.match(text))


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for path, size in sizes.items():
        if size <= size_limit(path):
            batch.append(path)
            total += size
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    yield batch


def _write(file: Path, text: str) -> None:
    """Skips a name that the file system cannot hold. Of two names that it treats as one, the first is kept."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode())
    except OSError as error:
        if error.errno not in _UNFIT_NAME:
            raise
