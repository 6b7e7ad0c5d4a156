"""Copies Markdown files into the guidance."""

from collections.abc import Iterator
from pathlib import Path

from reviewd.errors import Misuse
from reviewd.guidance import folder, rulefile
from reviewd.guidance.editing import GuidanceEditor, version
from reviewd.guidance.history import GuidanceEdit


def import_files(
    editor: GuidanceEditor, files: list[Path], *, name: str, repo: str, reason: str, replace: bool
) -> Iterator[tuple[str, GuidanceEdit | None]]:
    """Saves each file, and yields its name in the guidance with its edit, or with None if nothing changed.

    All files are checked before the first is saved. The shipped standard may be replaced without `replace`.
    """
    paths = {editor.name(name or path.stem, repo): path for path in files}
    if len(paths) < len(files):
        raise Misuse("Several of these files would get the same name.", fix="Import them one at a time, with --as.")
    texts = {target: folder.read(path) for target, path in paths.items()}
    taken = {entry.name for entry in editor.entries() if entry.own or entry.name != folder.STANDARD}
    for target, text in texts.items():
        rulefile.parse(str(paths[target]), text)
        if target in taken and not replace and editor.read(target) != text:
            raise Misuse(f"There already is a {target}.", fix="Add --replace, or choose another name with --as.")
    for target, text in texts.items():
        based_on = version(editor.read(target))
        yield target, editor.save(target, text, based_on=based_on, reason=reason or f"Import {paths[target].name}")
