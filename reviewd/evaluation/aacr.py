"""Loads AACR-Bench (github.com/alibaba/aacr-bench) from a copy on disk. Its authors' engineers labelled it."""

from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from reviewd.errors import Misuse
from reviewd.evaluation.cases import EvalCase, ExpectedFinding, LabelLocation, target
from reviewd.records.change import Change, ForgeKind, Repo
from reviewd.records.diff import Side

_FILE = "positive_samples.json"
_SHA = r"^[0-9a-f]{40}$"
_UNDATED = datetime.fromtimestamp(0, UTC)


class _Comment(BaseModel):
    note: str
    path: str
    side: str = "right"
    from_line: int
    to_line: int


class _Sample(BaseModel):
    url: str = Field(alias="githubPrUrl", pattern=r"^https://github\.com/\w[\w.-]*/[\w.-]+/pull/\d+$")
    source_commit: str = Field(pattern=_SHA)
    target_commit: str = Field(pattern=_SHA)
    comments: list[_Comment]


def cases(path: Path, clones: Path | None) -> list[EvalCase]:
    """Returns the cases.

    `path` is the checkout, its `dataset` folder or the file. Code comes from `clones/OWNER/REPO`, or else from
    GitHub.
    """
    candidates = (path / "dataset" / _FILE, path / _FILE, path)
    file = next((candidate for candidate in candidates if candidate.is_file()), None)
    if file is None:
        raise Misuse(f"There is no {_FILE} in {path}.", fix="Name a checkout of alibaba/aacr-bench.")
    try:
        samples = TypeAdapter(list[_Sample]).validate_json(file.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "the top"
        raise Misuse(f"{file} is not in AACR-Bench's format: at {where}, {fault['msg']}.") from None
    return [case for sample in samples if (case := _case(sample, clones))]


def _case(sample: _Sample, clones: Path | None) -> EvalCase | None:
    name, _, number = sample.url.removeprefix("https://github.com/").partition("/pull/")
    if clones and not (clones / name).is_dir():
        return None
    url = str((clones / name).resolve()) if clones else f"https://github.com/{name}.git"
    change = Change(
        key=sample.url,
        repo=Repo(forge=ForgeKind.GITHUB, host="github.com", name=name, url=url),
        number=int(number),
        title="(The data set has no title or description.)",
        target="its target",
        head=sample.target_commit,
        fork_point=sample.source_commit,
        created_at=_UNDATED,
        updated_at=_UNDATED,
    )
    return EvalCase(
        f"{name}#{number}", [_label(comment) for comment in sample.comments], lambda folder: [target(change)]
    )


def _label(comment: _Comment) -> ExpectedFinding:
    start, end = sorted((comment.from_line, comment.to_line))
    side = Side.OLD if comment.side.lower() == "left" else Side.NEW
    return ExpectedFinding(
        places=[LabelLocation(path=comment.path, side=side, start=start, end=end)], text=comment.note
    )
