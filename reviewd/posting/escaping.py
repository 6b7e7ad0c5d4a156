"""Makes a model's Markdown safe to post under the person's name."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_BREAK = "\u200b"
"""A space of no width: the text reads the same, and no forge or bot takes it for a name or a command."""
_TAG = "\ue000"
_LIVE = re.compile(
    r"(?P<mention>(?<![A-Za-z0-9])@\w[\w/-]*|@<)"
    r"|(?P<command>^[ \t]*/[A-Za-z][\w-]*(?=[ \t]|$))"
    r"|(?P<markup><(?=[A-Za-z!/?])|!(?=\[)|&(?=#\w+;|commat;))",
    re.MULTILINE,
)


def defuse(text: str, model_wrote: str | None = None) -> str:
    """`text` with no mention, slash command, HTML or image, and no code block left open. Code stays fit to copy.

    For a text that the person has worked on, give what the model wrote: whatever they put in themselves stays live.
    """
    text = _closed(re.sub(r"\r\n?", "\n", text).replace(_TAG, "").strip())
    from_model = {match[0].strip() for match in _LIVE.finditer(text if model_wrote is None else model_wrote)}
    in_code = _in_code(text)

    def disarmed(match: re.Match[str]) -> str:
        # Bots read commands, and Azure DevOps its `@<id>`, from the raw text: code does not shield those.
        shielded = match.start() in in_code and not match["command"] and match[0] != "@<"
        if shielded or match[0].strip() not in from_model:
            return match[0]
        if match["command"]:
            return match[0].replace("/", f"{_BREAK}/")
        return re.sub("[@<!&]", rf"\g<0>{_BREAK}", match[0])

    return _LIVE.sub(disarmed, text)


def code(text: str) -> str:
    """An inline code span, whatever `text` holds."""
    flat = "".join(char if char.isprintable() else " " for char in text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", flat)), default=0))
    return f"{ticks} {flat} {ticks}" if "`" in flat else f"`{flat}`"


def _parse(text: str) -> list[Token]:
    """With a parser of its own: one compiles its rules on first use, which is not safe among threads."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)


def _closed(text: str) -> str:
    """An open fence would swallow what follows it, and turn the next text's code into prose."""
    last = _parse(f"{text}\n\n{_TAG}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _in_code(text: str) -> set[int]:
    """Where a match of `_LIVE` lies in code. Each is tagged with its place, and the parser is left to judge."""
    tagged = _LIVE.sub(lambda match: f"{match[0]}{_TAG}{match.start()}{_TAG}", text)
    return {int(place) for piece in _code(_parse(tagged)) for place in piece.split(_TAG)[1::2]}


def _code(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield token.content
        # Where HTML is allowed, a tag that starts a line ends the paragraph, even from within a code span.
        elif not re.search(r"\n\s*<", token.content):
            yield from _code(token.children or [])
