"""Prints `reviewd guidance list`. The proposals come last, next to the prompt, because they need an answer."""

from collections.abc import Iterable, Iterator
from textwrap import indent

from reviewd.cli.terminal import say
from reviewd.guidance import reach
from reviewd.guidance.editing import GuidanceFile
from reviewd.guidance.folder import LEARNED
from reviewd.guidance.history import GuidanceEdit
from reviewd.guidance.overview import GuidanceOverview, OpenProposal
from reviewd.records.finding import Severity
from reviewd.records.proposal import DecisionCase, ProposalState

_PATTERNS_SHOWN = 3
_DIFF_COLORS = {"+": "green", "-": "red"}


def show(overview: GuidanceOverview) -> None:
    say(f"Files, in {overview.folder}", bold=True)
    width = max(len(entry.name) for entry in overview.files)
    for entry in overview.files:
        say(f"  {entry.name:{width}}  {', '.join(_file_labels(entry))}", color="red" if entry.problem else None)
    if not any(entry.own for entry in overview.files):
        say("  Make the standard your own with `reviewd guidance edit`, or `reviewd guidance import FILE`.")
    _print_section("Rules", [f"{rule.kept:4} kept {rule.dropped:4} dropped  {rule.rule}" for rule in overview.rules])
    _print_section("History", [_edit_line(edit) for edit in overview.history])
    if overview.older_edits:
        say(f"  And {overview.older_edits} earlier: `reviewd guidance list --history`")
    refusals = [f"{refused.kind} {refused.rule or refused.title}: {refused.why}" for refused in overview.refused]
    _print_section("Refused", refusals)
    for proposal in overview.proposals:
        _print_proposal(proposal)


def _edit_line(edit: GuidanceEdit) -> str:
    when = f"{edit.at.astimezone():%Y-%m-%d %H:%M}"
    undone = " [undone]" if edit.undone else ""
    return f"{edit.id}  {when}  {edit.author}: {edit.reason} ({', '.join(edit.files)}){undone}"


def _print_section(title: str, lines: list[str]) -> None:
    if lines:
        say(f"\n{title}", bold=True)
        _print_indented(lines)


def _print_indented(lines: Iterable[str]) -> None:
    for line in lines:
        say(indent(line, "  "))


def _file_labels(entry: GuidanceFile) -> Iterator[str]:
    if entry.name.startswith(f"{LEARNED}/"):
        yield "learned"
    else:
        yield "yours" if entry.own else "shipped"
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
    if entry.matches is not None:
        yield reach.in_words(entry.matches)


def _print_proposal(shown: OpenProposal) -> None:
    proposal = shown.proposal
    draft = shown.draft
    say(f"\nProposal {proposal.id} ({proposal.state}): {proposal.kind} {proposal.title}", bold=True)
    _print_indented(
        filter(None, [proposal.reason, proposal.why, proposal.critique and f"The critic: {proposal.critique}"])
    )
    for line in (draft.diff or proposal.text).splitlines():
        say(f"    {line}", color=_DIFF_COLORS.get(line[:1]))
    _print_indented(["Evidence:", *map(_case_line, proposal.evidence)])
    if others := [case for case in proposal.affected if case not in proposal.evidence]:
        _print_indented(["It would also have affected:", *map(_case_line, others)])
    if draft.stale:
        say(f"  {proposal.file} has changed since. The diff is against the file as it is now.", color="yellow")
    approve = f"reviewd guidance approve {proposal.id}{' --edit' if draft.stale else ''}"
    yes, no = ("Keep", "undo") if proposal.state is ProposalState.APPLIED else ("Accept", "turn down")
    say(f"  {yes}: {approve}; {no}: reviewd guidance reject {proposal.id}")


def _case_line(case: DecisionCase) -> str:
    response = case.response.replace("_", " ") + (f" ({case.reason})" if case.reason else "")
    note = f" “{' '.join(case.note.split())}”" if case.note else ""
    return f"  {case.label} {case.subject}, {response}: {case.title}{note}"
