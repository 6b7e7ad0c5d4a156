"""The state of the guidance, as the terminal and the inbox show it."""

from reviewd.config import Settings
from reviewd.guidance.casebook import RuleTally, all_cases, tallies
from reviewd.guidance.editing import GuidanceEditor, GuidanceFile
from reviewd.guidance.history import GuidanceEdit
from reviewd.guidance.proposals import ProposalPreview, Proposals
from reviewd.guidance.reach import WatchedFiles
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.proposal import Proposal, ProposalState

MAX_EDITS = 20
MAX_REFUSED = 5


class OpenProposal(Record):
    """A proposal that awaits the person's answer, with its preview."""

    proposal: Proposal
    draft: ProposalPreview


class GuidanceOverview(Record):
    """Everything that `reviewd guidance list` and the inbox's guidance page show."""

    format: int = 1
    folder: str
    files: list[GuidanceFile]
    rules: list[RuleTally]
    repositories: list[str]
    """The keys of the watched ones."""
    history: list[GuidanceEdit]
    older_edits: int
    """How many edits `history` leaves out."""
    proposals: list[OpenProposal]
    """The waiting proposals, and the applied lessons that the person has not yet approved."""
    refused: list[Proposal]


def overview(home: Home, settings: Settings, *, whole_history: bool = False) -> GuidanceOverview:
    editor = GuidanceEditor(home)
    store = Proposals(home)
    watched = WatchedFiles(home, settings)
    files = [with_matches(file, watched) for file in editor.entries()]
    edits = editor.history()
    shown_edits = edits if whole_history else edits[:MAX_EDITS]
    proposals = store.all()
    faulty = {file.name for file in files if file.problem}
    unanswered = [proposal for proposal in proposals if proposal.open and proposal.file not in faulty]
    refused = [proposal for proposal in proposals if proposal.state is ProposalState.REFUSED]
    return GuidanceOverview(
        folder=str(editor.folder),
        files=files,
        rules=tallies(all_cases(home)),
        repositories=sorted(watched.repos),
        history=shown_edits,
        older_edits=len(edits) - len(shown_edits),
        proposals=[OpenProposal(proposal=proposal, draft=store.draft(proposal)) for proposal in unanswered],
        refused=refused[:MAX_REFUSED],
    )


def with_matches(file: GuidanceFile, watched: WatchedFiles) -> GuidanceFile:
    """Returns the file with the count of what its `paths` match."""
    if not (file.front and file.front.paths):
        return file
    return file.but(matches=watched.count(file.name, file.front.paths))
