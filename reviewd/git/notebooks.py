"""Shows a Jupyter notebook as the source of its cells, without the outputs and the bookkeeping of the last run.

Every shown line keeps its number in the file, so comments, blame and the forge's own diff still agree with it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_KEY = re.compile(r'(?P<indent>\s*)"(?P<name>\w+)": ?(?P<value>.*?),?')
_PUNCTUATION = re.compile(r'\s*("\w+": ?)?[\[\]{},\s]*')
# What a run or an editor rewrites by itself. The cell's type is shown in the heading of its source.
_HIDDEN_KEYS = {"outputs", "execution_count", "id", "attachments", "cell_type"}
_HIDDEN_KEYS |= {"execution", "ExecuteTime", "executionInfo", "outputId", "colab", "widgets"}


@dataclass(frozen=True)
class Notebook:
    lines: dict[int, str]
    """The text of each line that is shown, by its number in the file."""
    line_count: int
    outputs: Counter[str]
    """Each output and attachment as JSON, with how often it occurs."""


def parse(file_lines: list[str]) -> Notebook | None:
    """Returns None unless the lines are a notebook in Jupyter's own layout, with one key or source line on a line."""
    try:
        cells = json.loads("\n".join(file_lines))["cells"]
        return Notebook(dict(_shown_lines(file_lines, cells)), len(file_lines), Counter(_outputs(cells)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def count_changed_outputs(old: Notebook | None, new: Notebook | None) -> int:
    old_outputs = old.outputs if old else Counter[str]()
    new_outputs = new.outputs if new else Counter[str]()
    return max((new_outputs - old_outputs).total(), (old_outputs - new_outputs).total())


def _shown_lines(file_lines: list[str], cells: list[dict[str, Any]]) -> Iterator[tuple[int, str]]:
    """Raises `ValueError` unless every cell's source was found, so that no layout can hide code among the outputs."""
    unseen_cells = cells[::-1]
    number = 0
    while number < len(file_lines):
        line = file_lines[number]
        number += 1
        key = _KEY.fullmatch(line)
        if key and key["name"] in _HIDDEN_KEYS:
            number = _last_line_of_value(file_lines, number, key)
        elif key and key["name"] == "source" and unseen_cells:
            cell = unseen_cells.pop()
            last = _last_line_of_value(file_lines, number, key)
            yield from enumerate(_cell_lines(cell, key["value"], file_lines[number:last]), number)
            number = last
        elif not _PUNCTUATION.fullmatch(line):
            yield number, line.strip().removesuffix(",")
    if unseen_cells:
        raise ValueError("a cell's source is not on lines of its own")


def _last_line_of_value(file_lines: list[str], number: int, key: re.Match[str]) -> int:
    """Returns the number of the line that closes the value which starts on line `number`."""
    if key["value"] not in ("[", "{"):
        return number
    closers = (f"{key['indent']}]", f"{key['indent']}}}")
    while not file_lines[number].startswith(closers):
        number += 1
    return number + 1


def _cell_lines(cell: dict[str, Any], first_value: str, further_lines: list[str]) -> list[str]:
    """Returns a heading for the line with the key `source`, and then the unescaped text of each line of the source."""
    source = cell["source"]
    if json.loads("".join([first_value, *further_lines]).removesuffix(",")) != source:
        raise ValueError("this is not the cell's source")
    heading = f"# %% [{_on_one_line(cell['cell_type'])}]"
    if not further_lines:
        return [f"{heading} {_on_one_line(''.join(source))}".rstrip()]
    if len(further_lines) != len(source) + 1:
        raise ValueError("the source does not have one string on each line")
    return [heading, *map(_on_one_line, source)]


def _on_one_line(text: str) -> str:
    # JSON can hold half a surrogate pair, which could not be stored.
    storable = text.encode(errors="backslashreplace").decode()
    return storable.removesuffix("\n").removesuffix("\r").replace("\n", "\\n")


def _outputs(cells: list[dict[str, Any]]) -> Iterator[str]:
    for cell in cells:
        for output in (*cell.get("outputs", ()), *(cell.get("attachments") or {}).values()):
            yield json.dumps({**output, "execution_count": None}, sort_keys=True)
