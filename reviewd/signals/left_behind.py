"""Turns the lines that a change leaves behind into signals."""

from collections.abc import Iterable

from reviewd.records.contract import LeftBehind
from reviewd.records.finding import Signal
from reviewd.records.left_behind import by_file
from reviewd.signals.names import SignalName


def for_left_behind(places: Iterable[LeftBehind]) -> list[Signal]:
    """Returns one signal for each old name in each file."""
    return [
        SignalName.LEFT_BEHIND.at(file.path, file.first.line, f"This file {file.problem} ({file.line_numbers}).")
        for file in by_file(places)
    ]
