"""Prints reference.md from the commands' help and the settings' docstrings. `make lint` fails if it is stale."""

import ast
import inspect
import json
from collections.abc import Iterator
from datetime import time, timedelta
from enum import Enum
from itertools import pairwise
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo
from typer.main import get_command

from reviewd.cli import app
from reviewd.config import Settings
from reviewd.config.section import SettingsTable

HEAD = """\
# Commands and settings

<!-- Written by `make reference`. -->

Results go to stdout and progress to stderr. `reviewd --version` prints the version.

| Exit code | Meaning |
|---|---|
| 0 | Done |
| 1 | Failed, incomplete or refused |
| 2 | Bad usage or settings; nothing was spent |
| 3 | A finding at or above `--fail-on` |

## Commands
"""

SETTINGS = """\
## Settings

`config.toml` is in `$REVIEWD_HOME`, or else in `~/.config/reviewd` (on macOS, `~/Library/Application Support/reviewd`).
Every setting is optional unless it is marked as required, and a misspelt one is an error. A duration is a number with
a unit: `"30s"`, `"5m"`, `"2h"`, `"1d"`. The file holds the names of variables, and never a token or a key.
"""


def row(*cells: str) -> str:
    return f"| {' | '.join(' '.join(cell.split()).replace('|', chr(92) + '|') for cell in cells)} |"


def commands(command: Any, path: str) -> Iterator[str]:
    group = getattr(command, "commands", {})
    if not group or (command.invoke_without_command and command.callback):
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        usage = [
            each.metavar or (each.name.upper() if each.required else f"[{each.name.upper()}]") for each in arguments
        ]
        yield from (f"### `{' '.join([path, *usage])}`", "", inspect.cleandoc(command.help or ""), "")
        if described := [each for each in command.params if each.help and not each.hidden]:
            yield from ("| | |", "|---|---|", *map(parameter, described), "")
    for name, each in group.items():
        if not each.hidden:
            yield from commands(each, f"{path} {name}")


def parameter(each: Any) -> str:
    if each.param_type_name == "argument":
        return row(f"`{each.name.upper()}`", each.help)
    kind = each.type_descriptor.annotation
    choices = "|".join(kind) if isinstance(kind, type) and issubclass(kind, Enum) else each.name.upper()
    value = "" if each.is_flag else f" {choices}"
    default = "" if each.is_flag or not isinstance(each.default, int | float | Enum) else f" Default: {each.default}."
    return row(f"`{', '.join(each.opts)}{value}`", each.help + default)


def docstrings(section: type[SettingsTable]) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(section)).body
    return {
        field.target.id: text.value.value
        for field, text in pairwise(definition.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def table_of(field: FieldInfo) -> type[SettingsTable] | None:
    kinds = (*get_args(field.annotation), field.annotation)
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, SettingsTable)), None)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, timedelta):
        units = {"d": 86400, "h": 3600, "m": 60, "s": 1}
        value = next(
            f"{value.total_seconds() // n:.0f}{unit}" for unit, n in units.items() if not value.total_seconds() % n
        )
    if isinstance(value, time):
        value = f"{value:%H:%M}"
    return "" if value in (None, [], {}) or isinstance(value, SettingsTable) else f"`{json.dumps(value)}`"


def settings(section: type[SettingsTable], heading: str, path: str, seen: dict[type, str]) -> Iterator[str]:
    if section in seen:
        yield from (f"### {heading}", "", f"As {seen[section]}.", "")
        return
    seen[section] = heading
    texts, fields = docstrings(section), section.model_fields.items()
    if plain := [row(f"`{name}`", default(f), texts.get(name, "")) for name, f in fields if not table_of(f)]:
        yield from (f"### {heading}", "", "| Setting | Default | |", "|---|---|---|", *plain, "")
    for name, field in fields:
        if inner := table_of(field):
            brackets = 2 if get_origin(field.annotation) is list else 1
            yield from settings(inner, f"`{'[' * brackets}{path}{name}{']' * brackets}`", f"{path}{name}.", seen)


if __name__ == "__main__":
    lines = [HEAD, *commands(get_command(app), "reviewd"), SETTINGS, *settings(Settings, "Above any table", "", {})]
    print("\n".join(lines).strip())
