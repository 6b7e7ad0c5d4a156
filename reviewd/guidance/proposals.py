"""Stores reflection's proposals, one file each in `proposals/`, and applies the person's answers."""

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
    """A proposal's file as it would be after approval. For an applied lesson, `diff` shows what it added."""

    text: str
    diff: str = ""
    version: str = ""
    """The file's current version. To approve a stale proposal, pass this back once the person has seen `diff`."""
    stale: bool = False


class Proposals:
    """The stored proposals."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self.folder = home.data / "proposals"
        self._editor = GuidanceEditor(home, clock)

    def all(self) -> list[Proposal]:
        """Returns all proposals, newest first.

        A lesson whose file was removed, by undo or by hand, counts as rejected.
        """
        present = GuidanceFolder(self._editor.folder).own
        proposals = []
        for path in sorted(self.folder.glob("*.json")):
            proposal = self._load(path.stem)
            was_removed = proposal.kind is ProposalKind.ADD and proposal.edit and proposal.file not in present
            proposals.append(proposal.but(state=ProposalState.REJECTED) if was_removed else proposal)
        return sorted(proposals, key=lambda proposal: proposal.at, reverse=True)

    def get(self, proposal_id: str) -> Proposal:
        for proposal in self.all():
            if proposal.id == proposal_id.strip().lower():
                return proposal
        fix = "`reviewd guidance list` shows them."
        raise Misuse(f"There is no proposal {proposal_id}.", fix=fix, cause=Cause.NOT_FOUND)

    def draft(self, proposal: Proposal) -> ProposalPreview:
        """Returns the preview of a proposal. For a paragraph to share, that is the paragraph, with no diff."""
        if not proposal.file:
            return ProposalPreview(text=proposal.text)
        current = self._editor.read(proposal.file)
        draft = ProposalPreview(text=current, version=version(current))
        if proposal.state is not ProposalState.WAITING:
            return draft.but(diff=_diff(proposal.file, "", current)) if proposal.open else draft
        text = _lesson_file(proposal) if proposal.kind is ProposalKind.ADD else _rewritten(proposal, current)
        return draft.but(text=text, diff=_diff(proposal.file, current, text), stale=draft.version != proposal.version)

    def add(self, proposal: Proposal) -> Proposal:
        """Stores a proposal. One in the state `applied` is written to the guidance, but only if it is a new lesson."""
        with locked(self.folder):
            if proposal.state is not ProposalState.APPLIED:
                return self._store(proposal)
            waiting = self._store(proposal.but(state=ProposalState.WAITING))
            if proposal.kind is not ProposalKind.ADD or not (proposal.file or "").startswith(f"{LEARNED}/"):
                return waiting
            return self._apply(proposal, _lesson_file(proposal), version(""), EditAuthor.REFLECTION)

    def approve(self, proposal_id: str, *, text: str | None = None, based_on: str | None = None) -> Proposal:
        """Applies a proposal, or keeps one that is applied. `text` is the person's edit of the whole file.

        Raises `EditConflict` if its file is neither as it was when this was proposed, nor the version `based_on`.
        """
        with locked(self.folder):
            proposal = self._get_open(proposal_id)
            approved = proposal.but(state=ProposalState.APPROVED)
            if not proposal.file or (proposal.state is ProposalState.APPLIED and text is None):
                return self._store(approved.but(text=text or proposal.text))
            draft = self.draft(proposal)
            if draft.stale and based_on != draft.version:
                message = f"{proposal.file} has changed since proposal {proposal.id} was made."
                raise EditConflict(message, fix=f"Check the result: `reviewd guidance approve {proposal.id} --edit`.")
            return self._apply(
                approved, draft.text if text is None else text, based_on or draft.version, EditAuthor.PERSON
            )

    def reject(self, proposal_id: str) -> Proposal:
        """Rejects a proposal, undoing it if it was applied. It is not proposed again."""
        with locked(self.folder):
            proposal = self._get_open(proposal_id)
            if proposal.edit:
                self._editor.undo(proposal.edit)
            return self._store(proposal.but(state=ProposalState.REJECTED))

    def _apply(self, proposal: Proposal, text: str, based_on: str, author: EditAuthor) -> Proposal:
        reason = f"{proposal.kind.capitalize()} “{proposal.title}” (proposal {proposal.id})"
        edit = self._editor.save(proposal.file or "", text, based_on=based_on, reason=reason, author=author)
        return self._store(proposal.but(edit=edit.id) if edit else proposal)

    def _get_open(self, proposal_id: str) -> Proposal:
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


def describe_approval(proposal: Proposal) -> str:
    """Returns the sentence that tells the person what approving has done."""
    outcomes = {
        ProposalKind.ADD: "is now part of your guidance",
        ProposalKind.REWORD: "is reworded",
        ProposalKind.REMOVE: "is retired",
    }
    if not proposal.file:
        return f"“{proposal.title}” is done."
    subject = proposal.title if proposal.kind is ProposalKind.ADD else proposal.rule
    return f"“{subject}” {outcomes[proposal.kind]}. That applies from the next review."


def _lesson_file(proposal: Proposal) -> str:
    """Returns a lesson as a rule file. It is capped at warning, which only the person's own edit can raise."""
    paths = f"paths: {json.dumps(proposal.paths, ensure_ascii=False)}\n" if proposal.paths else ""
    return f"---\n{paths}cap: warning\n---\n## {proposal.title}\n\n{proposal.text}\n"


def _rewritten(proposal: Proposal, current: str) -> str:
    """Returns the file with the rule reworded or removed, or unchanged if it does not have the rule."""
    name, _, heading = (proposal.rule or "").partition(" § ")
    _, body = rulefile.split(name, current)
    wording = proposal.text if proposal.kind is ProposalKind.REWORD else None
    new = with_section(body, heading, wording) if heading else f"\n{wording or ''}\n"
    return current.removesuffix(body) + new


def _diff(name: str, before: str, after: str) -> str:
    return "\n".join(difflib.unified_diff(before.splitlines(), after.splitlines(), name, name, lineterm=""))
