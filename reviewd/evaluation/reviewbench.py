"""Implements ReviewBench's agent contract: a pull request is given in the environment, and findings go to a file."""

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
    """The environment variables that ReviewBench sets."""

    RB_BASE: str
    RB_HEAD: str
    RB_NWO: str
    RB_PR_NUMBER: int
    RB_OUT: Path
    RB_PR_JSON: Path | None = None
    RB_AGENT: str = "reviewd"


class _PullText(BaseModel):
    title: str | None = None
    body: str | None = None


class _Pull(Record):
    repo: str
    pr_number: int
    base: str
    head: str


class _OutputFinding(Record):
    file: str
    start_line: int
    end_line: int
    message: str
    producer: str


class ReviewBenchOutput(Record):
    """The content of the file `RB_OUT`."""

    pr: _Pull
    agent: str
    findings: list[_OutputFinding]


def read(environment: Mapping[str, str], clone: Clone) -> tuple[ReviewBenchInput, targets.AdHocChange]:
    """Returns ReviewBench's variables, and the change that they describe."""
    try:
        variables = ReviewBenchInput.model_validate(dict(environment))
        pull_text = (
            _PullText.model_validate_json(variables.RB_PR_JSON.read_bytes()) if variables.RB_PR_JSON else _PullText()
        )
    except ValidationError as error:
        names = ", ".join(str(next(iter(fault["loc"]), "RB_PR_JSON")) for fault in error.errors())
        raise Misuse(f"ReviewBench's variables are missing or wrong: {names}.") from None
    target = targets.between(clone, variables.RB_BASE, variables.RB_HEAD)
    change = target.change.but(title=pull_text.title or target.change.title, description=pull_text.body or "")
    return variables, targets.AdHocChange(change, target.where)


def answer(variables: ReviewBenchInput, review: Review, clone: Clone) -> ReviewBenchOutput:
    """Returns a review's findings in ReviewBench's format."""
    remap = Remap(clone, review.base, review.head)
    return ReviewBenchOutput(
        pr=_Pull(
            repo=f"https://github.com/{variables.RB_NWO}",
            pr_number=variables.RB_PR_NUMBER,
            base=variables.RB_BASE,
            head=variables.RB_HEAD,
        ),
        agent=variables.RB_AGENT,
        findings=[_convert_finding(finding, review, remap, variables.RB_AGENT) for finding in review.standing],
    )


def _convert_finding(finding: Finding, review: Review, remap: Remap, producer: str) -> _OutputFinding:
    """Converts a finding. ReviewBench counts lines at the head, so one on a removed line goes where that line was."""
    start, end = finding.line, finding.end_line or finding.line
    if finding.side is Side.OLD:
        old_path = next((file.old_path for file in review.files if file.path == finding.path), None)
        moved = remap.line(old_path or finding.path, finding.line)
        start = end = moved.line if moved else 1
    message = "\n\n".join(filter(None, (finding.title, finding.body, finding.fix and f"Fix: {finding.fix}")))
    return _OutputFinding(file=finding.path, start_line=start, end_line=end, message=message, producer=producer)
