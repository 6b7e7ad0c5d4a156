"""Finds and replaces the sections of a Markdown text."""

from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt


class MarkdownSection(NamedTuple):
    """A heading and its line numbers, counted from 0. A section ends at the next heading of any level."""

    heading: str
    start: int
    text_start: int
    end: int


def sections(text: str) -> list[MarkdownSection]:
    """Returns the sections in order. Headings inside lists and quotations do not count."""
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
    """Returns the text with one section reworded, or removed if `wording` is None.

    An unknown heading changes nothing.
    """
    section = next((section for section in sections(text) if section.heading == heading), None)
    if section is None:
        return text
    lines = text.split("\n")
    lines[section.start : section.end] = (
        [] if wording is None else [*lines[section.start : section.text_start], "", wording, ""]
    )
    return "\n".join(lines).rstrip("\n") + "\n"
