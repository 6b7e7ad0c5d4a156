"""Opens a text in the person's editor."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviewd.cli.terminal import interactive
from reviewd.errors import Failure, Misuse
from reviewd.guidance.folder import read


@contextmanager
def edited(text: str) -> Iterator[str]:
    """Yields the text as it was saved. If the block raises a `Failure`, the file is kept and the message names it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not interactive():
        raise Misuse("There is no terminal to edit in.", fix="Set EDITOR, or use `reviewd guidance import FILE`.")
    editor = editor or "vi"
    path = Path(tempfile.mkdtemp(prefix="reviewd-"), "guidance.md")
    path.write_text(text, encoding="utf-8")
    try:
        # Through the shell, as git does it, since the variable may hold arguments.
        if subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path], check=False).returncode:
            raise Failure(f"The editor ({editor}) failed, so nothing was saved.", fix="Set EDITOR to choose another.")
        yield read(path)
    except Failure as error:
        raise type(error)(str(error), fix=f"Your text is in {path}.", cause=error.cause) from None
    shutil.rmtree(path.parent)
