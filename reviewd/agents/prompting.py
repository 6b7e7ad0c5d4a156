"""Renders the prompts of the engine, the operator and reflection from Jinja templates."""

from collections.abc import Callable, Mapping
from pathlib import Path

import jinja2


def quoted(text: str, limit: int = 1500) -> str:
    """Returns untrusted text as a block quote, so that none of its lines can pass for one of the prompt's own."""
    text = text.strip()
    lines = text[:limit].splitlines()
    if len(text) > limit:
        lines.append("[cut]")
    return "\n".join(f"> {line}".rstrip() for line in lines)


def one_line(text: str) -> str:
    """Escapes line breaks and other unprintable characters, so that a name cannot start a line of its own."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


class PromptTemplates:
    """The `*.md.jinja` files of one folder. An undefined variable is an error.

    Every template has the filters `quoted` and `one_line`.
    """

    def __init__(self, folder: Path, filters: Mapping[str, Callable[..., object]] | None = None) -> None:
        self._environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(folder),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._environment.filters |= {"quoted": quoted, "one_line": one_line, **(filters or {})}

    def render(self, name: str, /, **values: object) -> str:
        return self._environment.get_template(f"{name}.md.jinja").render(values).strip()
