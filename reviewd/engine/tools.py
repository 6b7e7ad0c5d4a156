"""The read-only tools of one pass. They also record what that pass has really been shown."""

import shutil
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from reviewd.agents.interface import A, Tool
from reviewd.agents.prompting import one_line
from reviewd.config.section import AnyCase
from reviewd.engine.answers import ModelAnswer
from reviewd.engine.brief import Brief
from reviewd.engine.coverage import PassCoverage
from reviewd.engine.prompt_diff import describe, numbered
from reviewd.engine.quotes import git_argument
from reviewd.engine.sandbox_tools import SandboxTools
from reviewd.errors import Cause, Failure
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
    """The tools with which a model reads the change and the repository."""

    def __init__(self, brief: Brief, page_size: int) -> None:
        self.brief = brief
        self.page_size = page_size
        self.coverage = PassCoverage()

    def tools(self) -> list[Tool[Any]]:
        tool = self._tool
        in_sandbox = SandboxTools(self.brief.sandbox).tools() if self.brief.sandbox else []
        return [
            tool("diff", "The numbered diff of one changed file.", DiffArguments, self._diff),
            tool("read", "Lines of any file, at the head or at the base.", ReadArguments, self._read),
            tool("list", "The files and folders in a folder, at the head.", ListArguments, self._list),
            tool("search", "Lines that match a pattern, in the whole repository.", SearchArguments, self._search),
            tool("history", "The latest commits that touched a file or folder.", PathArguments, self._history),
            tool("definition", "Where a function or type is defined, with its code.", NameArguments, self._definition),
            tool("callers", "The calls that resolve to a function or type.", NameArguments, self._callers),
            *in_sandbox,
        ]

    def mark_coverage(self) -> Callable[[], None]:
        """Returns a function that un-counts what is shown from now on. No tool runs after that, so rows can stay."""
        shown = set(self.coverage.shown)
        read = set(self.coverage.read)

        def uncount() -> None:
            self.coverage.shown = shown
            self.coverage.read = read

        return uncount

    def export(self, folder: Path) -> None:
        """Writes the head into a folder, with the diffs and the old files, for an agent with tools of its own."""
        workspace = self.brief.workspace
        export(workspace, folder)
        # The change itself may have a file or folder of this name.
        shutil.rmtree(folder / EXPORTED, ignore_errors=True)
        (folder / EXPORTED).unlink(missing_ok=True)
        workspace.load((file.path_on(Side.OLD) for file in workspace.files), Side.OLD)
        texts = {_exported_name("base", file.path): workspace.lines(file.path, Side.OLD) for file in workspace.files}
        texts |= {_exported_name("diff", path): diff.rows for path, diff in self.brief.diffs.items()}
        for name, rows in texts.items():
            if rows is not None:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text("".join(f"{row}\n" for row in rows), encoding="utf-8")

    def count_exported(self, whole: Collection[str], in_part: Collection[str]) -> None:
        """Records which files of the export an agent has read with its own tools."""
        diffs = self.brief.diffs.items()
        self.coverage.add_shown(diff for path, diff in diffs if _exported_name("diff", path) in whole)
        self.coverage.read |= {path for path in (*whole, *in_part) if not path.startswith(f"{EXPORTED}/")}

    def _tool(self, name: str, description: str, arguments: type[A], run: Callable[[A], str]) -> Tool[A]:
        """Returns a tool that counts as broken from a failure of git until its next success."""

        def run_and_track(given: A) -> str:
            try:
                result = run(given)
            except Failure as failure:
                if failure.cause in (Cause.GIT, Cause.TIMEOUT, Cause.DAMAGED):
                    self.coverage.broken_tools[name] = str(failure)
                raise
            self.coverage.broken_tools.pop(name, None)
            return result

        return Tool(name, description, arguments, run_and_track)

    def _diff(self, arguments: DiffArguments) -> str:
        if not arguments.path:
            return self._page([describe(file) for file in self.brief.workspace.files], arguments.start)[0]
        path = self.brief.path_named(arguments.path)
        diff = self.brief.diffs.get(path)
        file = self.brief.workspace.file(path)
        if file and (arguments.whole_change or not diff):
            diff = self.brief.whole_diff(file)
        if not diff:
            raise Failure(f"The change does not touch {path}.", fix="Use `read` to see it.")
        text, rows = self._page(diff.rows, arguments.start)
        seen = self.coverage.diff_rows.setdefault(diff.heading, set())
        seen.update(rows)
        if len(seen) == len(diff.rows):
            self.coverage.add_shown([diff])
        return f"{diff.heading}\n{text}"

    def _read(self, arguments: ReadArguments) -> str:
        path = self.brief.path_named(arguments.path)
        start = max(arguments.start, 1)
        lines = self._workspace(arguments.repo).lines(path, arguments.side)
        if lines is None:
            raise Failure(f"There is no text file {path} on that side.", fix="Use `list` or `search` to find it.")
        wanted = lines[start - 1 : start - 1 + max(arguments.count, 1)]
        rows = _fitting([numbered(number, " ", text) for number, text in enumerate(wanted, start)], self.page_size)
        self.coverage.read.add(f"{arguments.repo}:{path}" if arguments.repo else path)
        if arguments.side is Side.NEW and not arguments.repo:
            self._count_head_lines(path, range(start, start + len(rows)))
        return "\n".join([f"{one_line(path)} has {len(lines)} lines.", *rows])

    def _count_head_lines(self, path: str, lines: range) -> None:
        """Where a change only adds lines, reading those lines is as good as reading its diff."""
        file = self.brief.workspace.file(path)
        diff = self.brief.diffs.get(path)
        if file and diff and not file.removed:
            seen = self.coverage.head_lines.setdefault(path, set())
            seen.update(lines)
            if file.changed(Side.NEW) <= seen:
                self.coverage.add_shown([diff])

    def _list(self, arguments: ListArguments) -> str:
        folder = arguments.folder.removeprefix("./").strip("/")
        prefix = "" if folder in ("", ".") else f"{folder}/"
        paths = self._workspace(arguments.repo).tree().entries
        inside = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
        names = {one_line(first + slash) for first, slash, _ in (path.partition("/") for path in inside)}
        if not names:
            raise Failure(f"There is no folder {folder} at the head.")
        return self._page(sorted(names), arguments.start)[0]

    def _search(self, arguments: SearchArguments) -> str:
        workspace = self._workspace(arguments.repo)
        pattern = git_argument(arguments.pattern)
        try:
            matches = workspace.search(pattern, git_argument(arguments.glob), arguments.side, MAX_MATCHES)
        except Failure as failure:
            # If a plain search works, the model's arguments were at fault, and the tool is not broken.
            workspace.search("a word that is in no file", limit=1)
            raise Failure(failure.message, fix="Check the pattern and the glob.") from None
        rows = [f"{one_line(match.path)}:{match.line}: {match.text.strip()[:240]}" for match in matches]
        return self._first_page(rows, more=len(rows) == MAX_MATCHES) or "No line matches."

    def _history(self, arguments: PathArguments) -> str:
        path = git_argument(self.brief.path_named(arguments.path))
        if path.startswith("/") or ".." in path.split("/"):
            raise Failure("Give a path from the root of the repository.")
        commits = self.brief.workspace.history(path)
        return self._first_page(commits) or "No commit has touched that path."

    def _definition(self, arguments: NameArguments) -> str:
        nodes = self.brief.index.definitions(git_argument(arguments.name))
        if len(nodes) == 1:
            (node,) = nodes
            code = self._read(ReadArguments(path=node.path, start=node.line, count=node.end_line - node.line + 1))
            return f"{one_line(node.id)}\n{code}"
        rows = [one_line(f"{node.id} (line {node.line})") for node in nodes]
        return self._first_page(rows) or "The index has no such definition. It may be in a dependency; try `search`."

    def _callers(self, arguments: NameArguments) -> str:
        workspace = self.brief.workspace
        edges = self.brief.index.callers(git_argument(arguments.name))
        workspace.load({edge.path for edge in edges[:MAX_MATCHES]})
        rows = []
        for edge in edges[:MAX_MATCHES]:
            code = "".join((workspace.lines(edge.path) or [])[edge.line - 1 : edge.line]).strip()
            rows.append(one_line(f"{edge.source} (line {edge.line}): {code[:240]}"))
        caveat = "Dynamic calls, and those on a receiver of unknown type, are not listed: `search` finds them."
        return f"{self._first_page(rows, more=len(edges) > MAX_MATCHES) or 'No call resolves to it.'}\n{caveat}"

    def _workspace(self, repo: str) -> Workspace:
        if repo and repo not in self.brief.related:
            raise Failure(f"There is no related repository {repo}.", fix="Leave `repo` empty for this one.")
        return self.brief.related[repo] if repo else self.brief.workspace

    def _page(self, rows: Sequence[str], start: int) -> tuple[str, range]:
        """Returns as many rows from `start` on as fit in one answer, and their indexes."""
        first = max(start, 1) - 1
        page = _fitting(rows[first:], self.page_size)
        end = first + len(page)
        more = [f"[{len(rows) - end} more rows: go on with start={end + 1}]"] if end < len(rows) else []
        return "\n".join(page + more), range(first, end)

    def _first_page(self, rows: Sequence[str], *, more: bool = False) -> str:
        page = _fitting(rows, self.page_size)
        return "\n".join([*page, "[There are more: ask for less.]"] if more or len(page) < len(rows) else page)


def _exported_name(kind: str, path: str) -> str:
    """Returns a flat, short file name, which cannot lead elsewhere or be taken for a program's settings."""
    name = path.replace("/", "__").encode()[-200:].decode(errors="ignore")
    return f"{EXPORTED}/{kind}/{name}.txt"


def _fitting(rows: Sequence[str], room: int) -> list[str]:
    """Returns the first rows that fit in `room` characters, and at least one."""
    for count, row in enumerate(rows):
        room -= len(row) + 1
        if room < 0 and count:
            return list(rows[:count])
    return list(rows)
