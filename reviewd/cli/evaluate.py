"""`reviewd eval`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reviewd.cli.context import open_settings
from reviewd.cli.terminal import complain, progress, say, say_json
from reviewd.errors import Cancelled, Misuse, Pause
from reviewd.levels import Severity

if TYPE_CHECKING:
    from reviewd.config import Settings
    from reviewd.evaluation.cases import EvalCase
    from reviewd.evaluation.scores import Scores
    from reviewd.evaluation.scoring import Estimate
    from reviewd.home import Home

app = typer.Typer()

SetName = StrEnum("SetName", ["planted", "aacr", "decisions", "reviewbench"])


@app.command("eval")
def evaluate(
    which: Annotated[
        SetName, Argument(metavar="[SET]", case_sensitive=False, help="planted, aacr, decisions or reviewbench.")
    ] = SetName.planted,
    path: Annotated[Path | None, Option(help="For aacr, its checkout. For reviewbench, the repository.")] = None,
    clones: Annotated[
        Path | None, Option(help="For aacr: score only the repositories cloned here as OWNER/REPO.")
    ] = None,
    budget: Annotated[
        float, Option(min=0, help="Stop once this many USD are spent. 0 only prints the scores so far.")
    ] = 10,
    limit: Annotated[int | None, Option(min=1, help="Only the first so many cases.")] = None,
    compare: Annotated[
        bool, Option("--compare", help="Have the reviewer's own model critique each draft too.")
    ] = False,
    least: Annotated[
        Severity, Option(case_sensitive=False, help="The mildest finding that counts.")
    ] = Severity.SUGGESTION,
    name: Annotated[str, Option(help="Another name starts afresh: after editing your guidance, say.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score your own models and guidance on changes whose problems are known. Run it again to resume."""
    from reviewd import agents
    from reviewd.evaluation.scores import scores
    from reviewd.evaluation.trials import EvalRun

    home, settings = open_settings()
    if which is SetName.reviewbench:
        return _answer_reviewbench(home, settings, path or Path())
    cases = _cases(which, home, path, clones)[:limit]
    team = agents.team(settings)
    models = f"{team.reviewer.model.name} and {team.critic.model.name}"
    run = EvalRun(home, settings, team, f"{which} {name} {settings.review.depth} {compare} {models}")
    progress(f"{len(cases)} cases with {models}, for up to ${budget:.2f}. The results are kept in {run.folder}.")
    try:
        run.run_cases(
            cases if budget else (), budget, compare, lambda trial: progress(f"{trial.case}: {trial.error or 'done'}")
        )
    except Cancelled:
        complain(f"${run.spent():.2f} is spent. Run the same command again to go on.")
    except Pause as pause:
        complain(f"{pause} Run the same command again to go on.")
    result = scores(cases, run.trials(), least)
    if as_json:
        say_json(result.model_dump(mode="json"))
    else:
        _print(result)
    raise typer.Exit(0 if result.scored == result.cases and not result.failed else 1)


def _cases(which: str, home: "Home", path: Path | None, clones: Path | None) -> "list[EvalCase]":
    from reviewd.evaluation import aacr, decided, planted

    if which == SetName.planted:
        return planted.cases()
    if which == SetName.decisions:
        if cases := decided.cases(home):
            return cases
        raise Misuse("There is no past review on which you made a call.", fix="Make some in the inbox first.")
    if not path:
        raise Misuse("aacr needs --path.", fix="Name a checkout of alibaba/aacr-bench.")
    if cases := aacr.cases(path, clones):
        return cases
    raise Misuse(f"None of the set's repositories is in {clones or path}.", fix="Clone them as OWNER/REPO.")


def _answer_reviewbench(home: "Home", settings: "Settings", repo: Path) -> None:
    from reviewd import agents
    from reviewd.cli.reviewing import PROGRESS
    from reviewd.evaluation import reviewbench
    from reviewd.forges.clone import Clone
    from reviewd.rounds import RoundRunner

    clone = Clone.at(repo)
    asked, target = reviewbench.read(os.environ, clone)
    review = RoundRunner(home, settings).review(target.change, target, agents.team(settings), callbacks=PROGRESS)
    asked.RB_OUT.parent.mkdir(parents=True, exist_ok=True)
    asked.RB_OUT.write_text(reviewbench.answer(asked, review, clone).model_dump_json(indent=2), encoding="utf-8")
    progress(" ".join([f"Wrote {asked.RB_OUT}.", *review.gaps]))


def _print(result: "Scores") -> None:
    say(f"{result.scored} of {result.cases} cases: {result.partial} partial, {len(result.failed)} failed.", bold=True)
    say("In brackets: 95% intervals over pull requests.")
    for score in result.arms:
        say(f"\n{score.arm.capitalize()}", bold=True)
        for name, match in (("by place", score.by_place), ("and words", score.by_place_and_words)):
            gain = f"  against the draft {_format_estimate(match.f1_gain, '+.0%')}" if match.f1_gain else ""
            estimates = {"precision": match.precision, "recall": match.recall, "F1": match.f1}
            rates = "  ".join(f"{label} {_format_estimate(estimate)}" for label, estimate in estimates.items())
            say(f"  {name:9}  {rates}{gain}")
        say(f"  each case  USD {_format_estimate(score.usd, '.2f')}  seconds {_format_estimate(score.seconds, '.0f')}")
        say(f"  folded     {_format_estimate(score.folded)} of the findings")


def _format_estimate(estimate: "Estimate | None", form: str = ".0%") -> str:
    return f"{estimate.value:{form}} [{estimate.low:{form}}, {estimate.high:{form}}]" if estimate else "unknown"
