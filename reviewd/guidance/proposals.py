"""The proposals, and the person's answers to them: one file each, in `proposals/`."""

import difflib
import json

from pydantic import ValidationError

from reviewd.clock import Clock, now
from reviewd.errors import Cause, Failure, Misuse
from reviewd.guidance import rulefile
from reviewd.guidance.editing import EditConflict, GuidanceEditor, version
from reviewd.guidance.folder import LEARNED, GuidanceFolder
from reviewd.guidance.history import EditAuthor
from reviewd.guidance.markdown import with_section
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.proposal import Proposal, ProposalKind, ProposalState
from reviewd.storage import locked, write_atomically


class ProposalPreview(Record):
    """A proposal, laid over its file as that is now. For an applied lesson, `diff` is what it added."""

    text: str
    diff: str = ""
    version: str = ""
    """Of the file now. To approve a stale proposal, pass this back, once the person has seen `diff`."""
    stale: bool = False


class Proposals:
    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.folder = home.data / "proposals"
        self._library = GuidanceEditor(home, clock)

    def all(self) -> list[Proposal]:
        """Newest first. A lesson whose file is gone, by an undo or by hand, counts as rejected."""
        present = GuidanceFolder(self._library.folder).own
        proposals = (self._load(path.stem) for path in sorted(self.folder.glob("*.json")))
        settled = (
            each.but(state=ProposalState.REJECTED)
            if each.kind is ProposalKind.ADD and each.edit and each.file not in present
            else each
            for each in proposals
        )
        return sorted(settled, key=lambda each: each.at, reverse=True)

    def get(self, proposal_id: str) -> Proposal:
        if proposal := next((each for each in self.all() if each.id == proposal_id.strip().lower()), None):
            return proposal
        fix = "`reviewd guidance list` shows them."
        raise Misuse(f"There is no proposal {proposal_id}.", fix=fix, cause=Cause.NOT_FOUND)

    def draft(self, proposal: Proposal) -> ProposalPreview:
        """For a paragraph to share, the text is the paragraph, and there is no diff."""
        if not proposal.file:
            return ProposalPreview(text=proposal.text)
        current = self._library.read(proposal.file)
        draft = ProposalPreview(text=current, version=version(current))
        if proposal.state is not ProposalState.WAITING:
            return draft.but(diff=_diff(proposal.file, "", current)) if proposal.open else draft
        text = _lesson_file(proposal) if proposal.kind is ProposalKind.ADD else _rewritten(proposal, current)
        return draft.but(text=text, diff=_diff(proposal.file, current, text), stale=draft.version != proposal.version)

    def add(self, proposal: Proposal) -> Proposal:
        """Store what reflection has found. One in the state `applied` is put in force, if it is a new lesson."""
        with locked(self.folder):
            if proposal.state is not ProposalState.APPLIED:
                return self._store(proposal)
            waiting = self._store(proposal.but(state=ProposalState.WAITING))
            if proposal.kind is not ProposalKind.ADD or not (proposal.file or "").startswith(f"{LEARNED}/"):
                return waiting
            return self._apply(proposal, _lesson_file(proposal), version(""), EditAuthor.REFLECTION)

    def approve(self, proposal_id: str, *, text: str | None = None, based_on: str | None = None) -> Proposal:
        """Apply it, or keep one that is applied. `text` is the person's edit of the whole draft.

        Raises `EditConflict` if its file is neither as it was when this was proposed, nor the version `based_on`.
        """
        with locked(self.folder):
            proposal = self._open(proposal_id)
            approved = proposal.but(state=ProposalState.APPROVED)
            if not proposal.file or (proposal.state is ProposalState.APPLIED and text is None):
                return self._store(approved.but(text=text or proposal.text))
            draft = self.draft(proposal)
            if draft.stale and based_on != draft.version:
                message = f"{proposal.file} has changed since proposal {proposal.id} was made."
                raise EditConflict(message, fix="Look at the proposal again, and approve it with an edit or reject it.")
            return self._apply(
                approved, draft.text if text is None else text, based_on or draft.version, EditAuthor.PERSON
            )

    def reject(self, proposal_id: str) -> Proposal:
        """Turn it down, or undo one that is applied. It is not proposed again."""
        with locked(self.folder):
            proposal = self._open(proposal_id)
            if proposal.edit:
                self._library.undo(proposal.edit)
            return self._store(proposal.but(state=ProposalState.REJECTED))

    def _apply(self, proposal: Proposal, text: str, based_on: str, author: EditAuthor) -> Proposal:
        reason = f"{proposal.kind.capitalize()} “{proposal.title}” (proposal {proposal.id})"
        edit = self._library.save(proposal.file or "", text, based_on=based_on, reason=reason, author=author)
        return self._store(proposal.but(edit=edit.id) if edit else proposal)

    def _open(self, proposal_id: str) -> Proposal:
        if not (proposal := self.get(proposal_id)).open:
            raise Failure(f"Proposal {proposal.id} was already {proposal.state}.")
        return proposal

    def _store(self, proposal: Proposal) -> Proposal:
        write_atomically(self.folder / f"{proposal.id}.json", proposal.model_dump_json(indent=1))
        return proposal

    def _load(self, proposal_id: str) -> Proposal:
        path = self.folder / f"{proposal_id}.json"
        try:
            return Proposal.model_validate_json(path.read_bytes())
        except ValidationError:
            raise Failure(f"{path} is damaged.", fix="Restore it, or delete it.", cause=Cause.DAMAGED) from None


def _lesson_file(proposal: Proposal) -> str:
    """A lesson can warn. Only the person's own edit lets it block."""
    paths = f"paths: {json.dumps(proposal.paths, ensure_ascii=False)}\n" if proposal.paths else ""
    return f"---\n{paths}cap: warning\n---\n## {proposal.title}\n\n{proposal.text}\n"


def _rewritten(proposal: Proposal, current: str) -> str:
    """The file with the rule reworded or removed; unchanged if the rule is no longer in it."""
    name, _, heading = (proposal.rule or "").partition(" § ")
    _, body = rulefile.split(name, current)
    wording = proposal.text if proposal.kind is ProposalKind.REWORD else None
    new = with_section(body, heading, wording) if heading else f"\n{wording or ''}\n"
    return current.removesuffix(body) + new


def _diff(name: str, before: str, after: str) -> str:
    return "\n".join(difflib.unified_diff(before.splitlines(), after.splitlines(), name, name, lineterm=""))
