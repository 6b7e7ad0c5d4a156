"""Prints results to stdout and progress to stderr. Control characters in titles or model output are escaped."""

import json
import re
import sys

import typer

from reviewd.advice import with_runnable_command

_CONTROLLING = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replaces control characters, escape sequences and direction overrides with visible escapes."""
    return "".join(c if c.isprintable() or c in "\n\t" else c.encode("unicode_escape").decode() for c in text)


def say(text: str = "", *, color: str | None = None, bold: bool = False) -> None:
    typer.secho(printable(with_runnable_command(text)), fg=color, bold=bold or None)


def say_document(text: str) -> None:
    """Prints Markdown that is to be copied or saved. It escapes only what could control a terminal or reorder text."""
    typer.echo(_CONTROLLING.sub(lambda match: printable(match[0]), text))


def progress(text: str) -> None:
    typer.secho(printable(with_runnable_command(text)), dim=True, err=True)


def complain(text: str) -> None:
    typer.secho(f"reviewd: {printable(with_runnable_command(text))}", fg="red", err=True)


def say_json(value: object) -> None:
    """Prints plain data, such as a record's `model_dump(mode="json")`."""
    typer.echo(json.dumps(value, indent=2))


def interactive() -> bool:
    """Returns whether there is a terminal in which to ask the person a question."""
    return sys.stdin.isatty() and sys.stderr.isatty()
