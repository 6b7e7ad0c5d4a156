"""The head of a change as plain files, for programs that read code from a folder.

Such a program also obeys what it finds there, and the files are a stranger's. So they are only ever text to be read.
"""

import errno
import re
import unicodedata
from collections.abc import Iterator, Mapping
from fnmatch import translate
from pathlib import Path

from reviewd.git.contents import MAX_FILE_BYTES, BlobReader, is_binary
from reviewd.git.tree import SYMLINK
from reviewd.git.workspace import Workspace

BATCH_BYTES = 16 * 1024 * 1024

# Files and folders, at any depth, in lower case.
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
    """Write the head's text files, redacted, into a folder that is new or empty."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise FileExistsError(errno.ENOTEMPTY, "An export needs an empty folder", str(folder))
    entries = workspace.tree().entries
    blobs = {path: entry.blob for path, entry in entries.items() if entry.mode != SYMLINK and _is_inert(path)}
    sizes = workspace.contents.sizes(blobs.values())
    for batch in _batches({path: sizes[blob] for path, blob in blobs.items() if blob in sizes}):
        contents = BlobReader(workspace.git).read(blobs[path] for path in batch)  # The workspace's own would keep them.
        for path in batch:
            if is_binary(content := contents[blobs[path]]):
                continue
            text = "".join(f"{line}\n" for line in workspace.decode(path, content))
            if not _makes_a_repository(path, text):
                _write(folder / path, text)


def _is_inert(path: str) -> bool:
    return {"", ".", ".."}.isdisjoint(path.split("/")) and not _OBEYED_PATH.match(_folded(path))


def _folded(path: str) -> str:
    """Between slashes, and as the least exacting disk reads it: some ignore case and invisible marks."""
    visible = "".join(character for character in path if unicodedata.category(character) != "Cf")
    return f"/{unicodedata.normalize('NFKC', visible).casefold()}/"


def _makes_a_repository(path: str, text: str) -> bool:
    """Git takes a folder with such a `HEAD` for a bare repository, and runs the commands in its `config`."""
    return _folded(path).endswith("/head/") and bool(_GIT_HEAD.match(text))


def _batches(sizes: Mapping[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for path, size in sizes.items():
        if size <= MAX_FILE_BYTES:
            batch.append(path)
            total += size
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    yield batch


def _write(file: Path, text: str) -> None:
    """Only the disk knows which names it can hold and tell apart. Of two that collide, the first stays."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as stream:
            stream.write(text.encode())
    except OSError as error:
        if error.errno not in _UNFIT_NAME:
            raise
