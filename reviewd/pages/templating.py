"""Sets up Jinja: undefined names are errors, and every value that is not `Markup` is escaped."""

import base64
import hashlib
import zlib
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from reviewd.pages import labels, prose, text, words
from reviewd.pages.agent_task import agent_task
from reviewd.pages.folding import blocks_of, row_classes
from reviewd.pages.run_results import line_range, run_results
from reviewd.records.left_behind import by_file


class Asset(NamedTuple):
    """The style sheet or the script of a page."""

    text: Markup
    digest: str
    """The hash of the text, in the form that a content security policy takes."""


class _TemplateCache(FileSystemBytecodeCache):
    """Stores compiled templates, since compiling takes longer than rendering. The folder may be deleted at any time."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def asset(name: str) -> Asset:
    """Returns `page.css` or `page.js`: every file of that type in the `static` folder, the named one first."""
    static_files = [file for file in (files(__package__) / "static").iterdir() if file.name.endswith(Path(name).suffix)]
    static_files.sort(key=lambda file: (file.name != name, file.name))
    content = "\n".join(file.read_text(encoding="utf-8") for file in static_files)
    digest = base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()
    return Asset(Markup(content), f"sha256-{digest}")


@cache
def environment(*packages: str, compiled: Path | None = None) -> Environment:
    """Returns the environment. Each named package's templates come before ours, so it can replace `slots.html`."""
    loader = ChoiceLoader([PackageLoader(package) for package in (*packages, "reviewd.pages")])
    jinja = Environment(
        loader=loader,
        bytecode_cache=_TemplateCache(str(compiled), "template-%s") if compiled else None,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_legible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants takes a fifth of the time of compiling, and these templates have few.
    )
    jinja.filters |= {"prose": prose.block, "inline": prose.inline, "ticked": prose.ticked, "plain": text.plain}
    jinja.filters |= {"label": labels.label, "cost": labels.cost, "counted": words.count}
    jinja.filters |= {"by_file": by_file, "name_parts": words.name_parts, "path_parts": words.path_parts}
    jinja.globals["agent_task"] = agent_task
    jinja.globals |= {"blocks_of": blocks_of, "row_classes": row_classes}
    jinja.globals |= {"run_results": run_results, "line_range": line_range}
    jinja.filters["checksum"] = _checksum
    jinja.tests["web"] = prose.is_web
    jinja.globals |= {"asset": asset}
    jinja.globals |= {"notices": labels.notices, "TALK_INSTEAD": labels.TALK_INSTEAD}
    return jinja


def _checksum(html: str) -> int:
    """Returns a number that changes with the HTML, so that a live update can skip an element that is the same."""
    return zlib.crc32(html.encode(errors="replace"))


def _legible(value: object) -> object:
    """Shows invisible characters in all that a template prints. `| e` keeps a value exact, for a data attribute."""
    return text.legible(value) if type(value) is str else value
