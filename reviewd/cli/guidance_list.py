"""What `reviewd guidance list` prints. What needs an answer comes last, next to the prompt."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from reviewd.cli.terminal import say
from reviewd.guidance.editing import GuidanceFile
from reviewd.guidance.folder import LEARNED
from reviewd.guidance.overview import GuidanceOverview, OpenProposal
from reviewd.records.finding import Severity
from reviewd.records.proposal import DecisionCase, ProposalState

_PATTERNS_SHOWN = 3
_DIFF_COLORS = {"+": "green", "-": "red"}


def show(overview: GuidanceOverview) -> None:
    say(f"Files, in {overview.folder}", bold=True)
    width = max(len(entry.name) for entry in overview.files)
    for entry in overview.files:
        say(f"  {entry.name:{width}}  {', '.join(_facts(entry))}", color="red" if entry.problem else None)
    if not any(entry.own for entry in overview.files):
        say("  Make the standard your own with `reviewd guidance edit`, or `reviewd guidance import FILE`.")
    _part("Rules", [f"{each.kept:4} kept {each.dropped:4} dropped  {each.rule}" for each in overview.rules])
    _part(
        "History",
        [
            f"{each.id}  {each.at.astimezone():%Y-%m-%d %H:%M}  {each.author}: {each.reason}"
            f" ({', '.join(each.files)}){' [undone]' if each.undone else ''}"
            for each in overview.history
        ],
    )
    _part("Refused", [f"{each.kind} {each.rule or each.title}: {each.why}" for each in overview.refused])
    for each in overview.proposals:
        _proposal(each)


def _part(title: str, lines: list[str]) -> None:
    if lines:
        say(f"\n{title}", bold=True)
        _lines(lines)


def _lines(lines: Iterable[str]) -> None:
    for line in lines:
        say(indent(line, "  "))


def _facts(entry: GuidanceFile) -> Iterator[str]:
    yield "learned" if entry.name.startswith(f"{LEARNED}/") else "yours" if entry.own else "shipped"
    if not entry.front:
        yield f"faulty: {entry.problem}"
        return
    if not entry.in_force:
        yield "off"
    if entry.front.specialist:
        yield "specialist"
    if entry.front.cap is not Severity.BLOCKING:
        yield f"at most {entry.front.cap}"
    if paths := entry.front.paths:
        yield f"for {' '.join(paths[:_PATTERNS_SHOWN])}{' …' if paths[_PATTERNS_SHOWN:] else ''}"


def _proposal(shown: OpenProposal) -> None:
    proposal, draft = shown.proposal, shown.draft
    say(f"\nProposal {proposal.id} ({proposal.state}): {proposal.kind} {proposal.title}", bold=True)
    _lines(filter(None, [proposal.reason, proposal.why, proposal.critique and f"The critic: {proposal.critique}"]))
    for line in (draft.diff or proposal.text).splitlines():
        say(f"    {line}", color=_DIFF_COLORS.get(line[:1]))
    _lines(["Evidence:", *map(_case, proposal.evidence)])
    if others := [case for case in proposal.affected if case not in proposal.evidence]:
        _lines(["It would also have affected:", *map(_case, others)])
    if draft.stale:
        say(f"  {proposal.file} has changed since. The diff is against the file as it is now.", color="yellow")
    approve = f"reviewd guidance approve {proposal.id}{' --edit' if draft.stale else ''}"
    yes, no = ("Keep", "undo") if proposal.state is ProposalState.APPLIED else ("Accept", "turn down")
    say(f"  {yes}: {approve}; {no}: reviewd guidance reject {proposal.id}")


def _case(case: DecisionCase) -> str:
    response = case.response.replace("_", " ") + (f" ({case.reason})" if case.reason else "")
    note = f" “{' '.join(case.note.split())}”" if case.note else ""
    return f"  {case.label} {case.subject}, {response}: {case.title}{note}"
