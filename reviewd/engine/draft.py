"""The review while it is being made, as it passes from the drafters to the critic and then into the record."""

from reviewd.records import Record
from reviewd.records.changemap import ChangeMap
from reviewd.records.finding import EarlierFinding, Finding, Fit, SetAside, Signal
from reviewd.records.review import Captions, Chapter
from reviewd.records.steps import LogicStep


class DraftReview(Record):
    """The checked results of the passes so far. The person never sees it before the critic has."""

    map: ChangeMap
    signals: list[Signal]
    purpose: str = ""
    captions: Captions = Captions()
    chapters: list[Chapter] = []
    flow: list[str] = []
    steps: list[LogicStep] = []
    fit: Fit | None = None
    findings: list[Finding] = []
    earlier: list[EarlierFinding] = []
    set_aside: list[SetAside] = []
    case_for_merging: str = ""
    case_against_merging: str = ""
    gaps: list[str] = []
    notes: list[str] = []
