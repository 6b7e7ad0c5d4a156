"""Renders lines of code as HTML, with their syntax, their edited words and their invisible characters marked."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from html import escape
from itertools import accumulate, chain, repeat
from os.path import commonprefix
from pathlib import PurePosixPath

from markupsafe import Markup
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String
from rapidfuzz.distance import LCSseq

from reviewd.pages.text import UNSEEN_IN_CODE, number_of

BUDGET = 200_000
"""How many characters of a page that is a file, or of one file in the inbox, get their syntax marked."""
MAX_RUN = 30_000
"""The same for one hunk. Some lexers take quadratic time on unusual text."""
MAX_LINE = 400
MIN_SHARED = 0.4
"""Edited words are marked only if two lines share this much of the shorter one."""

Span = tuple[str, str]
"""A CSS class, or none, and the text that has it."""
Stretch = tuple[int, int]
"""A start and an end within a line."""

# Named here because Pygments' own search by file name takes longer than the rest of a page.
_LANGUAGES = {
    "bash": ".sh .bash .zsh",
    "c": ".c .h",
    "cpp": ".cc .cpp .cxx .hh .hpp",
    "csharp": ".cs",
    "css": ".css",
    "dart": ".dart",
    "docker": "dockerfile .dockerfile",
    "elixir": ".ex .exs",
    "go": ".go",
    "groovy": ".gradle .groovy",
    "html": ".html .htm .vue .svelte",
    "ini": ".ini .cfg .properties",
    "java": ".java",
    "javascript": ".js .jsx .mjs .cjs",
    "json": ".json",
    "kotlin": ".kt .kts",
    "lua": ".lua",
    "make": "makefile .mk",
    "php": ".php",
    "protobuf": ".proto",
    "python": ".py .pyi",
    "ruby": ".rb .rake gemfile",
    "rust": ".rs",
    "scala": ".scala",
    "scss": ".scss",
    "sql": ".sql",
    "swift": ".swift",
    "toml": ".toml",
    "typescript": ".ts .tsx .mts .cts",
    "xml": ".xml .svg",
    "yaml": ".yml .yaml",
}
_BY_ENDING = {ending: language for language, endings in _LANGUAGES.items() for ending in endings.split()}
_CLASSES = {
    String.Doc: "c",
    Comment.Preproc: "k",
    Comment: "c",
    String: "s",
    Number: "n",
    Keyword.Constant: "n",
    Keyword: "k",
    Operator.Word: "k",
    Name.Function: "f",
    Name.Class: "f",
    Name.Decorator: "f",
    Name.Tag: "n",
    Generic.Heading: "f",
}
_WORD = re.compile(r"\A\s+|\w+|\S")
_WORD_OR_SPACE = re.compile(r"\w+|\s+|.", re.DOTALL)


class Highlighter:
    """Marks the syntax of the code that it is given, until `budget` characters are used up."""

    def __init__(self, budget: int = BUDGET) -> None:
        self._budget = budget

    def spans(self, path: str, lines: Sequence[str], *, from_top: bool) -> list[list[Span]]:
        """Returns the spans of each of some consecutive lines. `from_top` says that they start the file."""
        file = PurePosixPath(path.lower())
        language = _BY_ENDING.get(file.suffix or file.name)
        room = min(self._budget, MAX_RUN) if language else 0
        rows = [f"{line}\n" if len(line) <= MAX_LINE else "\n" for line in lines[:room]]
        fitting_rows = bisect(list(accumulate(map(len, rows))), room)
        text = "".join(rows[:fitting_rows])
        self._budget -= len(text)
        lexed: list[list[Span]] = []
        if language and text:
            opening = "" if from_top else _opening(language, text)
            lexed = list(_lex(_lexer(language), opening + text))[opening.count("\n") :]
        # A line that the lexer did not get, or has altered, is shown plain.
        pairs = zip(lines, chain(lexed, repeat([])), strict=False)
        return [spans if "".join(part for _, part in spans) == line else [("", line)] for line, spans in pairs]


def edited_words(line: str, other: str) -> list[Stretch]:
    """Returns the stretches of a line that a similar line does not have. Lines with little in common get none."""
    if max(len(line), len(other)) > MAX_LINE:
        return []
    # Of the indentation, only what the other line lacks is marked.
    shared_indent = len(commonprefix([line.removesuffix(line.lstrip()), other]))  # noqa: RUF071 (not a path)
    # Spaces are alike everywhere, and would be matched in place of words. They count only if nothing else differs.
    pattern = _WORD_OR_SPACE if "".join(line.split()) == "".join(other.split()) else _WORD
    words = list(pattern.finditer(line[shared_indent:]))
    stretches: list[Stretch] = []
    for step in LCSseq.editops([word[0] for word in words], pattern.findall(other[shared_indent:])):
        if step.tag != "delete":
            continue
        start, end = (shared_indent + position for position in words[step.src_pos].span())
        # Two edits with only a space or a sign between them read better as one.
        if stretches and len(line[stretches[-1][1] : start].strip()) <= 1:
            start = stretches.pop()[0]
        stretches.append((start, end))
    shared = len(line.strip()) - sum(len(line[start:end].strip()) for start, end in stretches)
    is_similar = shared > min(len(line.strip()), len(other.strip())) * MIN_SHARED
    return stretches if is_similar else []


def to_html(spans: Sequence[Span], edited: Sequence[Stretch] = ()) -> Markup:
    """Returns the HTML of one line, with each edited stretch in a `mark` element."""
    if not edited:
        return Markup(_joined(spans))
    parts = []
    position = 0
    for start, end in edited:
        parts.append(f"{_joined(_cut(spans, position, start))}<mark>{_joined(_cut(spans, start, end))}</mark>")
        position = end
    return Markup("".join(parts) + _joined(_cut(spans, position, MAX_LINE)))


def _cut(spans: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    """Yields the parts of the spans that lie between two positions in their line."""
    position = 0
    for kind, text in spans:
        if part := text[max(start - position, 0) : max(end - position, 0)]:
            yield kind, part
        position += len(text)


def _joined(spans: Iterable[Span]) -> str:
    html = "".join(f'<i class="{kind}">{escape(text)}</i>' if kind else escape(text) for kind, text in spans)
    return UNSEEN_IN_CODE.sub(lambda match: f'<i class="unseen">{number_of(match[0])}</i>', html)


def _opening(language: str, text: str) -> str:
    """Returns what opens the docstring or comment that a hunk starts in. Without it, code and prose swap colours."""
    if language != "python":
        return "/*\n" if re.match(r"\s*\*[\s/]", text) and "*/" in text else ""
    before, quotes, after = text.partition('"""')
    if not before.strip():
        return '"""\n' if quotes and after.startswith("\n") and text.count(quotes) % 2 else ""
    closes = quotes and after.startswith("\n") and not re.search(r"[:=(,\[]\s*[a-zA-Z]{0,2}\Z", before[-200:])
    return '"""\n' if closes else ""


def _lex(lexer: Lexer, text: str) -> Iterator[list[Span]]:
    """Yields the spans of each line."""
    line: list[Span] = []
    for _, token, value in lexer.get_tokens_unprocessed(text):
        kind = _class(token)
        for index, part in enumerate(value.split("\n")):
            if index:
                yield line
                line = []
            if line and line[-1][0] == kind:
                line[-1] = kind, line[-1][1] + part
            elif part:
                line.append((kind, part))


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, startinline=True)


@cache
def _class(token: tuple[str, ...]) -> str:
    return next((name for kind, name in _CLASSES.items() if token[: len(kind)] == kind), "")
