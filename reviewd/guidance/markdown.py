"""The sections of a Markdown text."""

from itertools import pairwise
from typing import NamedTuple


class MarkdownSection(NamedTuple):
    """Lines count from 0. A section ends at the next heading of any level."""

    heading: str
    start: int
    text_start: int
    end: int


def sections(text: str) -> list[MarkdownSection]:
    from markdown_it import MarkdownIt

    # On keyboards where `#` needs the Option key, the space after it often comes out as a no-break space.
    tokens = MarkdownIt().disable("inline").parse(text.replace("\u00a0", " "))
    found = [
        (" ".join(inline.content.split()), opening.map[0], opening.map[1])
        for opening, inline in pairwise(tokens)
        if opening.type == "heading_open" and opening.level == 0 and opening.map and inline.content
    ]
    last = ("", text.count("\n") + 1, 0)
    return [MarkdownSection(*this, end=following[1]) for this, following in pairwise([*found, last])]


def headings(text: str) -> list[str]:
    return list(dict.fromkeys(section.heading for section in sections(text)))


def with_section(text: str, heading: str, wording: str | None) -> str:
    """The text with one section reworded, or with None removed. Unchanged if there is no such section."""
    if not (section := next((each for each in sections(text) if each.heading == heading), None)):
        return text
    lines = text.split("\n")
    lines[section.start : section.end] = (
        [] if wording is None else [*lines[section.start : section.text_start], "", wording, ""]
    )
    return "\n".join(lines).rstrip("\n") + "\n"
