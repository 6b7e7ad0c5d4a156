"""Turns the forbidden imports that a change adds into signals."""

from collections.abc import Iterator

from reviewd.records.finding import Signal
from reviewd.records.system import SystemMap
from reviewd.signals.names import SignalName


def for_boundaries(system: SystemMap | None) -> Iterator[Signal]:
    for crossing in system.crossings if system else ():
        message = f"Imports {crossing.imported}, but {crossing.source} never imports {crossing.target}."
        yield SignalName.BOUNDARY.at(crossing.path, crossing.line, f"{message} {crossing.because}".strip())
