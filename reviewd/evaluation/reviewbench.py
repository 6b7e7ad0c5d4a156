"""ReviewBench's contract for an agent: one pull request in through the environment, one file of findings out."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from reviewd.errors import Misuse
from reviewd.forges.clone import Clone
from reviewd.git.remap import Remap
from reviewd.records import Record
from reviewd.records.diff import Side
from reviewd.records.finding import Finding
from reviewd.records.review import Review
from reviewd.rounds import targets


class ReviewBenchInput(BaseModel):
    RB_BASE: str
    RB_HEAD: str
    RB_NWO: str
    RB_PR_NUMBER: int
    RB_OUT: Path
    RB_PR_JSON: Path | None = None
    RB_AGENT: str = "reviewd"


class _Described(BaseModel):
    title: str | None = None
    body: str | None = None


class _Pull(Record):
    repo: str
    pr_number: int
    base: str
    head: str


class _Found(Record):
    file: str
    start_line: int
    end_line: int
    message: str
    producer: str


class ReviewBenchOutput(Record):
    pr: _Pull
    agent: str
    findings: list[_Found]


def read(environment: Mapping[str, str], clone: Clone) -> tuple[ReviewBenchInput, targets.AdHocChange]:
    try:
        asked = ReviewBenchInput.model_validate(dict(environment))
        said = _Described.model_validate_json(asked.RB_PR_JSON.read_bytes()) if asked.RB_PR_JSON else _Described()
    except ValidationError as error:
        names = ", ".join(str(next(iter(fault["loc"]), "RB_PR_JSON")) for fault in error.errors())
        raise Misuse(f"ReviewBench's variables are missing or wrong: {names}.") from None
    target = targets.between(clone, asked.RB_BASE, asked.RB_HEAD)
    change = target.change.but(title=said.title or target.change.title, description=said.body or "")
    return asked, targets.AdHocChange(change, target.where)


def answer(asked: ReviewBenchInput, review: Review, clone: Clone) -> ReviewBenchOutput:
    remap = Remap(clone, review.base, review.head)
    return ReviewBenchOutput(
        pr=_Pull(
            repo=f"https://github.com/{asked.RB_NWO}",
            pr_number=asked.RB_PR_NUMBER,
            base=asked.RB_BASE,
            head=asked.RB_HEAD,
        ),
        agent=asked.RB_AGENT,
        findings=[_found(each, review, remap, asked.RB_AGENT) for each in review.standing],
    )


def _found(finding: Finding, review: Review, remap: Remap, producer: str) -> _Found:
    """Its lines are those of the head, so a finding on a removed line goes where that line was."""
    start, end = finding.line, finding.end_line or finding.line
    if finding.side is Side.OLD:
        old_path = next((file.old_path for file in review.files if file.path == finding.path), None)
        start = end = moved.line if (moved := remap.line(old_path or finding.path, finding.line)) else 1
    message = "\n\n".join(filter(None, (finding.title, finding.body, finding.fix and f"Fix: {finding.fix}")))
    return _Found(file=finding.path, start_line=start, end_line=end, message=message, producer=producer)
