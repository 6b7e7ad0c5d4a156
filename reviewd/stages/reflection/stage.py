"""Reflection: learns from the corrections that the person has made more than once.

Models draft and critique the lessons. Code picks the evidence, checks every lesson against it, chooses the file, and
decides what has to wait for the person.
"""

from collections import Counter

from reviewd import agents
from reviewd.clock import Clock, now
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.guidance.casebook import all_cases
from reviewd.guidance.proposals import Proposals
from reviewd.home import Home
from reviewd.outcomes.spend import Ledger
from reviewd.records.outcome import Fault, Outcome, Stage
from reviewd.records.proposal import Proposal, ProposalState
from reviewd.stages.reflection import evidence
from reviewd.stages.reflection.asking import ReflectionModels
from reviewd.stages.reflection.authors import AuthorText
from reviewd.stages.reflection.judging import judge
from reviewd.stages.reflection.past import ReflectionInput
from reviewd.stages.reflection.retiring import retirements
from reviewd.stages.reflection.vetting import LessonChecks
from reviewd.storage import locked

_FOLDER = "reflection"
"""The folder in the home that is locked during a run, and holds the list of seen cases."""


def run(home: Home, settings: Settings, clock: Clock = now) -> Outcome:
    """Runs reflection once, and returns its outcome."""
    started = clock()
    proposals = Proposals(home, clock)
    made: list[Proposal] = []
    fault = None
    try:
        with locked(home.data / _FOLDER):
            past = ReflectionInput.of(home, all_cases(home), proposals.all(), started)
            made += map(proposals.add, retirements(past))
            made += _learn(home, settings, clock, past.with_proposals(made))
    except (Failure, OSError) as error:
        fault = Fault.of(error)
    seconds = (clock() - started).total_seconds()
    summary = "" if fault and not made else _summary(made)
    return Outcome(stage=Stage.REFLECTION, at=clock(), seconds=seconds, fault=fault, summary=summary)


def _learn(home: Home, settings: Settings, clock: Clock, past: ReflectionInput) -> list[Proposal]:
    """Drafts, checks and stores lessons. Cases are marked as seen last, so a failed run leaves them for the next."""
    proposals = Proposals(home, clock)
    authors = AuthorText(home)
    seen = home.data / _FOLDER / "seen.json"
    if not (cases := evidence.cases_to_show(past, evidence.seen_in(seen))):
        return []
    models = ReflectionModels(agents.team(settings, clock), Ledger(home, clock), settings.budget)
    shown = {f"C{number}": case for number, case in enumerate(cases[: models.max_cases], 1)}
    masked = {name: authors.masked(case) for name, case in shown.items()}
    vetted = LessonChecks(past, shown, authors).check_all(models.draft(past, masked))
    candidates = [proposal for proposal in vetted if proposal.state is not ProposalState.REFUSED]
    appraisals = models.critique(past, masked, candidates)
    made = [proposals.add(judge(proposal, appraisals.get(proposal.id), settings.reflection)) for proposal in vetted]
    evidence.mark_seen(seen, shown.values(), past)
    return made


def _summary(made: list[Proposal]) -> str:
    counts = Counter(proposal.state for proposal in made)
    words = {
        ProposalState.APPLIED: "applied",
        ProposalState.WAITING: "waiting for you",
        ProposalState.REFUSED: "refused",
    }
    tally = ", ".join(f"{counts[state]} {word}" for state, word in words.items() if counts[state])
    refusals = dict.fromkeys(proposal.why for proposal in made if proposal.state is ProposalState.REFUSED)
    return " ".join([f"Proposals: {tally}.", *refusals]) if made else "Nothing new to learn."
