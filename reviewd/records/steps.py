"""The reviewer's account of what the code did before a change and does after it."""

from reviewd.records.base import Record
from reviewd.records.finding import Critique, Evidence, Grade


class LogicStep(Record):
    """One step in plain words. The side of its quote says whether it is a step before or after the change."""

    id: str
    """`B1`, `B2`, … before, and `A1`, `A2`, … after."""
    text: str
    evidence: Evidence
    grade: Grade | None = None
    critique: Critique | None = None
