"""Makes a model's Markdown safe to post under the person's name."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from reviewd.records.wording import trim_blank_lines

ZERO_WIDTH_SPACE = "\u200b"
"""With one inside it, a name or a command reads the same, and no forge or bot acts on it."""
_TAG = "\ue000"
"""A private-use character that marks positions while a text is parsed."""
_ACTIVE = re.compile(
    r"(?P<mention>(?<![A-Za-z0-9])@\w[\w/-]*|@<)"
    r"|(?P<command>^[ \t]*/[A-Za-z][\w-]*(?=[ \t]|$))"
    r"|(?P<markup><(?=[A-Za-z!/?])|!(?=\[)|&(?=#\w+;|commat;))",
    re.MULTILINE,
)
"""Matches what a forge or a bot would act on: a mention, a slash command, HTML, an image or an encoded character."""
_ENTITIES = {"<": "&lt;", "!": "&#33;", "&": "&amp;"}
"""These are shown as the character itself, so text that is copied from the forge is exact."""


def defuse(text: str, model_wrote: str | None = None) -> str:
    """Returns `text` with no mention, slash command, HTML or image, and no code block left open. Code is unchanged.

    For a text that the person has edited, pass what the model wrote: whatever they added themselves stays active.
    """
    text = re.sub(r"\r\n?", "\n", text).replace(_TAG, "")
    # A model's text must not start indented: after a list it would be prose, although it parses as code alone.
    starts_as_typed = model_wrote is not None and not _ACTIVE.search(model_wrote)
    text = close_fence(trim_blank_lines(text) if starts_as_typed else text.strip())
    from_model = {match[0].strip() for match in _ACTIVE.finditer(text if model_wrote is None else model_wrote)}
    positions_in_code = _positions_in_code(text)

    def escape(match: re.Match[str]) -> str:
        # Bots read commands, and Azure DevOps its `@<id>`, from the raw text, so those are escaped in code too.
        is_harmless_code = match.start() in positions_in_code and not match["command"] and match[0] != "@<"
        if is_harmless_code or match[0].strip() not in from_model:
            return match[0]
        if match["command"]:
            return match[0].replace("/", f"{ZERO_WIDTH_SPACE}/")
        if match["markup"]:
            return _ENTITIES[match[0]]
        return re.sub("[@<]", rf"\g<0>{ZERO_WIDTH_SPACE}", match[0])

    return _ACTIVE.sub(escape, text)


def code(text: str) -> str:
    """Returns `text` as one inline code span, whatever characters it has."""
    flat = "".join(char if char.isprintable() else " " for char in text)
    ticks = "`" * (1 + _longest_backtick_run(flat))
    return f"{ticks} {flat} {ticks}" if "`" in flat else f"`{flat}`"


def code_block(text: str, tag: str = "") -> str:
    """Returns `text` as one fenced code block, whatever characters it has."""
    fence = "`" * max(3, 1 + _longest_backtick_run(text))
    return "\n".join(filter(None, [fence + tag, text, fence]))


def close_fence(text: str) -> str:
    """Closes a code block that is left open. It would take in what follows, and turn the next text's code to prose."""
    last = _parse(f"{text}\n\n{_TAG}")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _parse(text: str) -> list[Token]:
    """Uses a new parser each time: a parser compiles its rules on first use, which is not safe among threads."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").parse(text)


def _positions_in_code(text: str) -> set[int]:
    """Returns the start of each match of `_ACTIVE` that is in code. Each is tagged with its position, then parsed."""
    tagged = _ACTIVE.sub(lambda match: f"{match[0]}{_TAG}{match.start()}{_TAG}", text)
    return {int(position) for piece in _code_pieces(_parse(tagged)) for position in piece.split(_TAG)[1::2]}


def _code_pieces(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("fence", "code_block", "code_inline"):
            yield token.content
        # Where HTML is allowed, a tag that starts a line ends the paragraph, even from within a code span.
        elif not re.search(r"\n\s*<", token.content):
            yield from _code_pieces(token.children or [])
