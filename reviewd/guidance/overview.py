"""The state of the guidance, as the terminal and the inbox show it."""

from reviewd.guidance.casebook import RuleTally, all_cases, tallies
from reviewd.guidance.editing import GuidanceEditor, GuidanceFile
from reviewd.guidance.history import GuidanceEdit
from reviewd.guidance.proposals import ProposalPreview, Proposals
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.proposal import Proposal, ProposalState

MAX_EDITS = 20
MAX_REFUSED = 5


class OpenProposal(Record):
    proposal: Proposal
    draft: ProposalPreview


class GuidanceOverview(Record):
    format: int = 1
    folder: str
    files: list[GuidanceFile]
    rules: list[RuleTally]
    history: list[GuidanceEdit]
    proposals: list[OpenProposal]
    """Those that wait, and the lessons that were applied and not yet acknowledged."""
    refused: list[Proposal]


def overview(home: Home) -> GuidanceOverview:
    library, proposals = GuidanceEditor(home), Proposals(home)
    files, every = library.entries(), proposals.all()
    faulty = {entry.name for entry in files if entry.problem}
    return GuidanceOverview(
        folder=str(library.folder),
        files=files,
        rules=tallies(all_cases(home)),
        history=library.history(MAX_EDITS),
        proposals=[
            OpenProposal(proposal=p, draft=proposals.draft(p)) for p in every if p.open and p.file not in faulty
        ],
        refused=[each for each in every if each.state is ProposalState.REFUSED][:MAX_REFUSED],
    )
