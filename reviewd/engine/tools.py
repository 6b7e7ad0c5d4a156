"""The read-only tools of one pass, which also keep count of what that pass has really been shown."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from reviewd.agents.interface import Tool
from reviewd.config.section import AnyCase
from reviewd.engine.answers import ModelAnswer
from reviewd.engine.brief import Brief
from reviewd.engine.prompt_diff import PromptDiff, describe, numbered, one_line
from reviewd.errors import Failure
from reviewd.git.export import export
from reviewd.git.workspace import Workspace
from reviewd.records.diff import Side

EXPORTED = ".reviewd"
MAX_MATCHES = 80

_Side = Annotated[Side, AnyCase, Field(description="`new` for the head, `old` for the base.")]
_Repo = Annotated[str, Field(description="Empty, or the name of a related repository.")]
_Start = Annotated[int, Field(description="1, or where the last page told you to go on.")]


class DiffArguments(ModelAnswer):
    path: str = Field("", description="Empty to list every changed file.")
    start: _Start = 1
    whole_change: bool = Field(False, description="In a re-review: against the base, not since the last review.")


class ReadArguments(ModelAnswer):
    path: str
    start: int = Field(1, description="The first line.")
    count: int = Field(200, description="How many lines. About 200 is usual.")
    side: _Side = Side.NEW
    repo: _Repo = ""


class ListArguments(ModelAnswer):
    folder: str = Field("", description="Empty for the root.")
    start: _Start = 1
    repo: _Repo = ""


class SearchArguments(ModelAnswer):
    pattern: str = Field(description="A POSIX extended regular expression: [0-9] and not \\d.")
    glob: str = Field("", description="Empty, a folder, or a pattern such as `*.py`.")
    side: _Side = Side.NEW
    repo: _Repo = ""


class PathArguments(ModelAnswer):
    path: str


class NameArguments(ModelAnswer):
    name: str = Field(description="`refund`, `Gateway.refund`, or an id from the map.")


class ReadTools:
    def __init__(self, brief: Brief, page_size: int) -> None:
        self.brief = brief
        self.page_size = page_size
        self.shown: set[str] = set()
        self.read: set[str] = set()
        self._rows_seen: dict[tuple[str, bool], set[int]] = defaultdict(set)
        self._lines_seen: dict[str, set[int]] = defaultdict(set)

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("diff", "The numbered diff of one changed file.", DiffArguments, self._diff),
            Tool("read", "Lines of any file, at the head or at the base.", ReadArguments, self._read),
            Tool("list", "The files and folders in a folder, at the head.", ListArguments, self._list),
            Tool("search", "Lines that match a pattern, in the whole repository.", SearchArguments, self._search),
            Tool("history", "The latest commits that touched a file or folder.", PathArguments, self._history),
            Tool("definition", "Where a function or type is defined, with its code.", NameArguments, self._definition),
            Tool("callers", "The calls that resolve to a function or type.", NameArguments, self._callers),
        ]

    def saw(self, portions: Iterable[PromptDiff]) -> None:
        self.shown |= {portion.path for portion in portions if portion.legible}

    def bookmark(self) -> Callable[[], None]:
        """A way to take back what is counted from now on. No tool runs after that, so part-read files can stay."""
        shown, read = set(self.shown), set(self.read)

        def take_back() -> None:
            self.shown, self.read = shown, read

        return take_back

    def export(self, folder: Path) -> None:
        """For an agent with tools of its own: the head, and beside it what `diff` and the old side would give."""
        workspace, ours = self.brief.workspace, folder / EXPORTED
        export(workspace, folder)
        shutil.rmtree(ours, ignore_errors=True)
        ours.unlink(missing_ok=True)
        workspace.load((file.path_on(Side.OLD) for file in workspace.files), Side.OLD)
        texts = {_exported("base", file.path): workspace.lines(file.path, Side.OLD) for file in workspace.files}
        texts |= {_exported("diff", path): portion.rows for path, portion in self.brief.portions.items()}
        for name, rows in texts.items():
            if rows is not None:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")

    def saw_exported(self, whole: Collection[str], in_part: Collection[str]) -> None:
        self.saw(portion for path, portion in self.brief.portions.items() if _exported("diff", path) in whole)
        self.read |= {path for path in (*whole, *in_part) if not path.startswith(f"{EXPORTED}/")}

    def _diff(self, arguments: DiffArguments) -> str:
        if not arguments.path:
            return self._page([describe(file) for file in self.brief.workspace.files], arguments.start)[0]
        path = self.brief.path_named(arguments.path)
        portion, file = self.brief.portions.get(path), self.brief.workspace.file(path)
        if file and (arguments.whole_change or not portion):
            portion = self.brief.whole(file)
        if not portion:
            raise Failure(f"The change does not touch {path}.", fix="Use `read` to see it.")
        text, rows = self._page(portion.rows, arguments.start)
        seen = self._rows_seen[portion.path, arguments.whole_change]
        seen.update(rows)
        if len(seen) == len(portion.rows):
            self.saw([portion])
        return f"{portion.heading}\n{text}"

    def _read(self, arguments: ReadArguments) -> str:
        path, start = self.brief.path_named(arguments.path), max(arguments.start, 1)
        lines = self._workspace(arguments.repo).lines(path, arguments.side)
        if lines is None:
            raise Failure(f"There is no text file {path} on that side.", fix="Use `list` or `search` to find it.")
        wanted = lines[start - 1 : start - 1 + max(arguments.count, 1)]
        rows = _fitting([numbered(n, " ", text) for n, text in enumerate(wanted, start)], self.page_size)
        self.read.add(f"{arguments.repo}:{path}" if arguments.repo else path)
        if arguments.side is Side.NEW and not arguments.repo:
            self._saw_lines(path, range(start, start + len(rows)))
        return "\n".join([f"{one_line(path)} has {len(lines)} lines.", *rows])

    def _saw_lines(self, path: str, lines: range) -> None:
        """Where a change only adds, reading those lines is as good as reading its diff."""
        self._lines_seen[path].update(lines)
        file, portion = self.brief.workspace.file(path), self.brief.portions.get(path)
        if file and portion and not file.removed and file.changed(Side.NEW) <= self._lines_seen[path]:
            self.saw([portion])

    def _list(self, arguments: ListArguments) -> str:
        folder = arguments.folder.removeprefix("./").strip("/")
        prefix = "" if folder in ("", ".") else f"{folder}/"
        inside = (
            p.removeprefix(prefix) for p in self._workspace(arguments.repo).tree().entries if p.startswith(prefix)
        )
        if not (names := sorted({one_line("".join(path.partition("/")[:2])) for path in inside})):
            raise Failure(f"There is no folder {folder} at the head.")
        return self._page(names, arguments.start)[0]

    def _search(self, arguments: SearchArguments) -> str:
        workspace = self._workspace(arguments.repo)
        matches = workspace.search(_argument(arguments.pattern), _argument(arguments.glob), arguments.side, MAX_MATCHES)
        rows = [f"{one_line(match.path)}:{match.line}: {match.text.strip()[:240]}" for match in matches]
        return self._first(rows, more=len(rows) == MAX_MATCHES) or "No line matches."

    def _history(self, arguments: PathArguments) -> str:
        commits = self.brief.workspace.history(_argument(self.brief.path_named(arguments.path)))
        return self._first(commits) or "No commit has touched that path."

    def _definition(self, arguments: NameArguments) -> str:
        nodes = self.brief.index.definitions(_argument(arguments.name))
        if len(nodes) == 1:
            (node,) = nodes
            code = self._read(ReadArguments(path=node.path, start=node.line, count=node.end_line - node.line + 1))
            return f"{one_line(node.id)}\n{code}"
        rows = [one_line(f"{node.id} (line {node.line})") for node in nodes]
        return self._first(rows) or "The index has no such definition. It may be in a dependency; try `search`."

    def _callers(self, arguments: NameArguments) -> str:
        workspace = self.brief.workspace
        edges = self.brief.index.callers(_argument(arguments.name))
        workspace.load({edge.path for edge in edges[:MAX_MATCHES]})
        rows = []
        for edge in edges[:MAX_MATCHES]:
            code = "".join((workspace.lines(edge.path) or [])[edge.line - 1 : edge.line]).strip()
            rows.append(one_line(f"{edge.source} (line {edge.line}): {code[:240]}"))
        caveat = "Dynamic calls, and those on a receiver of unknown type, are not listed: `search` finds them."
        return f"{self._first(rows, more=len(edges) > MAX_MATCHES) or 'No call resolves to it.'}\n{caveat}"

    def _workspace(self, repo: str) -> Workspace:
        if repo and repo not in self.brief.related:
            raise Failure(f"There is no related repository {repo}.", fix="Leave `repo` empty for this one.")
        return self.brief.related[repo] if repo else self.brief.workspace

    def _page(self, rows: Sequence[str], start: int) -> tuple[str, range]:
        """As many rows as fit in one answer, and which those are."""
        first = max(start, 1) - 1
        page = _fitting(rows[first:], self.page_size)
        end = first + len(page)
        more = [f"[{len(rows) - end} more rows: go on with start={end + 1}]"] if end < len(rows) else []
        return "\n".join(page + more), range(first, end)

    def _first(self, rows: Sequence[str], *, more: bool = False) -> str:
        page = _fitting(rows, self.page_size)
        return "\n".join([*page, "[There are more: ask for less.]"] if more or len(page) < len(rows) else page)


def _exported(kind: str, path: str) -> str:
    """One flat name of a length that any disk takes: it cannot lead elsewhere, or be taken for a program's settings."""
    name = path.replace("/", "__").encode()[-200:].decode(errors="ignore")
    return f"{EXPORTED}/{kind}/{name}.txt"


def _fitting(rows: Sequence[str], room: int) -> list[str]:
    for count, row in enumerate(rows):
        room -= len(row) + 1
        if room < 0 and count:
            return list(rows[:count])
    return list(rows)


def _argument(text: str) -> str:
    """Text from a model that is about to become one argument of git."""
    if "\0" in text or len(text) > 1000:
        raise Failure("That argument is too long, or holds a NUL.")
    return text
