"""Prints a round as a summary, JSON or Markdown, and writes the files of `--output` and `--log`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import typer

from reviewd.cli.terminal import say, say_document, say_json
from reviewd.errors import Cause, Misuse
from reviewd.outcomes.role_log import append_roles
from reviewd.pages import markdown
from reviewd.pages.labels import TALK_INSTEAD, cost, label, notices
from reviewd.pages.run_results import ResultTone, run_results, subjects
from reviewd.records.finding import Finding, Severity, Signal
from reviewd.records.left_behind import by_file
from reviewd.records.review import Review, ReviewStatus
from reviewd.records.runs import Runs
from reviewd.records.state import ReviewState
from reviewd.signals.names import SignalName

_COLORS = {Severity.BLOCKING: "red", Severity.WARNING: "yellow", Severity.SUGGESTION: None}


@dataclass(frozen=True)
class OutputOptions:
    """The flags that say how a round is printed, and where it is copied to."""

    as_json: bool = False
    as_markdown: bool = False
    open_page: bool = False
    output: Path | None = None
    log: Path | None = None

    def __post_init__(self) -> None:
        """Checks that the outputs can be written, before anything is spent."""
        if self.as_json and self.as_markdown:
            raise Misuse("Only one of --json and --markdown can be printed.", fix="--output writes both.")
        try:
            if self.output:
                self.output.mkdir(parents=True, exist_ok=True)
            if self.log:
                self.log.parent.mkdir(parents=True, exist_ok=True)
                self.log.open("a").close()
        except OSError as error:
            raise Misuse(f"{error.filename} cannot be written: {error.strerror}.") from None

    def deliver(self, review: Review, state: ReviewState | None = None) -> None:
        if self.output:
            shutil.copyfile(review.page, self.output / "index.html")
            (self.output / "review.json").write_text(review.model_dump_json(indent=2), encoding="utf-8")
            (self.output / "review.md").write_text(markdown.render(review), encoding="utf-8")
        if self.as_json:
            say_json(review.model_dump(mode="json"))
        elif self.as_markdown:
            say_document(markdown.render(review))
        else:
            summarise(review, state)
        if self.open_page:
            typer.launch(Path(review.page).as_uri())

    def log_roles(self, review: Review, cause: Cause | None = None) -> None:
        if self.log:
            append_roles(self.log, review, cause)


def summarise(review: Review, state: ReviewState | None) -> None:
    """Prints the round for a person to read."""
    added = sum(file.added for file in review.files)
    removed = sum(file.removed for file in review.files)
    files = f"{len(review.files)} file{'s' * (len(review.files) != 1)}"
    say(review.change.title, bold=True)
    say(f"{review.key} · round {review.round} · {review.base[:10]}...{review.head[:10]} · {files}, +{added} −{removed}")
    if review.status is not ReviewStatus.COMPLETE:
        say(f"\n{label(review.status)}. {' '.join(review.gaps)}", color="yellow")
    for file in by_file(review.left_behind):
        say(f"\nLeft behind: {file.path} {file.problem} ({file.line_numbers}).", color="red")
        for place in file.shown:
            say(f"    {place.line}: {place.text}")
    for paragraph in filter(None, [*notices(review), review.purpose, review.fit and review.fit.question]):
        say(f"\n{paragraph}")
    if review.runs:
        _runs(review.runs)
    if signals := [signal for signal in review.signals if signal.check != SignalName.LEFT_BEHIND]:
        say("\nMachine checks:\n" + "\n".join(map(_signal, signals)))
    if review.earlier:
        say(f"\nEarlier: {', '.join(f'{each.id} {each.verdict}' for each in review.earlier)}")
    for finding in state.findings if state else review.standing:
        _finding(finding)
    if review.recommendation:
        say(f"\nRecommendation: {review.recommendation.replace('_', ' ')}. {review.rationale}", bold=True)
        if review.talk_instead:
            say(TALK_INSTEAD)
        reviewed = sum(not file.skipped for file in review.files)
        say(f"{reviewed} of {files} reviewed · {len(review.set_aside)} set aside · {cost(review.usage)}")
    say(f"\n{review.page}")


def _runs(runs: Runs) -> None:
    say("\nWhen it was run:")
    for result in run_results(runs):
        say(f"    {result.text}", color={ResultTone.BAD: "red", ResultTone.DOUBT: "yellow"}.get(result.tone))
        for subject in subjects(result):
            say(f"        {subject}")


def _signal(signal: Signal) -> str:
    place = f"{signal.path}:{signal.line}" if signal.line and signal.path else signal.path or "description"
    line = f"    {place}  {signal.message}"
    if signal.justification:
        line += " Justified." if signal.justification.justified else " Not justified."
    return line


def _finding(finding: Finding) -> None:
    grade = f", {finding.grade}" if finding.grade else ""
    if finding.proof and finding.proof.reproduced:
        grade += ", reproduced"
    say(f"\n{finding.id}  {finding.severity}{grade}  {finding.path}:{finding.line}", color=_COLORS[finding.severity])
    say(f"    {finding.title}", bold=True)
    if finding.not_worth_sending:
        say("    True, but not worth sending, says the critic.")
    if not finding.folded:
        assumption = f"Assumes: {finding.assumption}" if finding.assumption else ""
        fix = f"Fix: {finding.fix}" if finding.fix else ""
        for line in [*finding.body.splitlines(), *assumption.splitlines(), *fix.splitlines()]:
            say(f"    {line}")
