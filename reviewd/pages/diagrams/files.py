"""A change at the level of files and folders, for where there are no symbols or dependencies to draw."""

from collections.abc import Sequence
from posixpath import basename, commonpath, dirname

from reviewd.pages.diagrams.folding import Fold, at_most, grouped
from reviewd.pages.diagrams.graph import common_mark, edits
from reviewd.pages.diagrams.picture import Arrow, Box, BoxShape, Picture
from reviewd.pages.diagrams.turns import alternating
from reviewd.pages.words import code, count, names, size
from reviewd.records.changemap import Mark, Node, NodeKind

MAX_FOLDERS = 4
MAX_FILES = 7


def as_files(touched: Sequence[Node]) -> list[Node]:
    """One node for each changed file, the most edited first."""
    return [_whole(file) for file in grouped(touched, lambda node: node.path)]


def folders(files: Sequence[Node]) -> list[Fold]:
    """The folders that hold them or, if those are too many, the first ones below where their paths part."""
    found = grouped(files, lambda file: f"{dirname(file.path)}/")
    if len(found) > MAX_FOLDERS:
        depth = len(root.split("/")) if (root := commonpath([dirname(file.path) for file in files])) else 0
        found = grouped(files, lambda file: "/".join(dirname(file.path).split("/")[: depth + 1]) + "/")
    return at_most(found, MAX_FOLDERS)


def tree(files: Sequence[Node]) -> Picture:
    found = folders(files)
    turns = alternating(*([each.name] * len(each.members) for each in found))[:MAX_FILES]
    boxes, arrows = [], []
    for folder in found:
        parent = Box(
            f"folder:{folder.name}", folder.name or "elsewhere", shape=BoxShape.COMPONENT, code=folder.members[0]
        )
        children = file_boxes(folder.members, turns.count(folder.name), under=folder.name)
        boxes += [parent, *children]
        arrows += [Arrow(parent.id, child.id, holds=True) for child in children]
    return Picture(boxes, arrows)


def file_boxes(files: Sequence[Node], room: int, under: str = "") -> list[Box]:
    """A box each. If there is no room for that, the last stands for the rest."""
    shown = files if len(files) <= room else files[: room - 1]
    boxes = [_file_box(file, under) for file in shown]
    if rest := files[len(shown) :]:
        label = count(len(rest), "more file" if shown else "file")
        boxes.append(Box(f"rest:{under}", label, _mark(rest), BoxShape.FOLDED, below=size(*edits(rest)), code=rest[0]))
    return boxes


def folder_box(folder: Fold, under: str) -> Box:
    files, label = folder.members, folder.name.removeprefix(f"{under}/") or folder.name or "elsewhere"
    below = f"{count(len(files), 'file')} {size(*edits(files))}".strip()
    return Box(f"folder:{folder.name}", label, Mark.CHANGED, BoxShape.FOLDED, below=below, code=files[0])


def summary(files: Sequence[Node]) -> str:
    if len(files) == 1:
        return f"{code(files[0].path)} alone"
    return f"{len(files):,} files in {names((f'{dirname(file.path)}/' for file in files), 2, 'folder')}"


def _whole(file: Fold) -> Node:
    added, removed = edits(file.members)
    mark = _mark([node for node in file.members if node.kind is NodeKind.FILE])
    first = min(file.members, key=lambda node: node.line)
    return first.but(id=file.name, name=file.name, kind=NodeKind.FILE, change=mark, added=added, removed=removed)


def _file_box(file: Node, under: str) -> Box:
    below = f"{dirname(file.path.removeprefix(under))} {size(file.added, file.removed)}".strip()
    return Box(f"file:{file.id}", basename(file.path), file.change, BoxShape.FILE, below=below, code=file)


def _mark(files: Sequence[Node]) -> Mark:
    return common_mark((file.change for file in files), Mark.CHANGED)
