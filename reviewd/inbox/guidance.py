"""The guidance pages: the files and their editor, the history of edits, and reflection's proposals."""

from starlette.responses import Response

from reviewd.guidance.editing import EditConflict, GuidanceEditor, version
from reviewd.guidance.overview import overview
from reviewd.guidance.proposals import Proposals
from reviewd.inbox.front import open_proposals
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.records import Record

screen = Screen("Guidance", "/guidance", key="g", count=lambda visit: len(open_proposals(visit)))


class IdForm(Record):
    """Names an edit or a proposal."""

    id: str


class ApprovalForm(IdForm):
    """Approves a proposal, optionally with the person's own version of the resulting file."""

    text: str | None = None
    based_on: str | None = None


class SaveForm(Record):
    """Saves a guidance file, unless it has changed since the version `based_on`."""

    name: str
    text: str | None = None
    """None removes the person's copy."""
    based_on: str
    reason: str = ""


@screen.get("/guidance")
def guidance(visit: ScreenRequest) -> Response:
    repos = sorted({row.change.repo.key for rows in visit.board.sections.values() for row in rows})
    return visit.render("guidance.html", overview=overview(visit.context.home), repos=repos)


@screen.get("/guidance/edit")
def editor(visit: ScreenRequest) -> Response:
    files = _editor(visit)
    name = files.name(visit.query.get("name", ""), visit.query.get("repo", ""))
    entry = next((file for file in files.entries() if file.name == name), None)
    text = files.read(name)
    return visit.render("editor.html", name=name, entry=entry, text=text or files.starter(name), version=version(text))


@screen.get("/guidance/edits/{id}")
def edit(visit: ScreenRequest) -> Response:
    files = _editor(visit)
    patch = files.diff(visit.path["id"])
    shown = next(entry for entry in files.history() if entry.id == visit.path["id"])
    return visit.render("edit.html", patch=patch, edit=shown)


@screen.post("/guidance/save", SaveForm)
def save(visit: ScreenRequest, form: SaveForm) -> Toast:
    files = _editor(visit)
    name = files.name(form.name)
    try:
        saved = files.save(name, form.text, based_on=form.based_on, reason=form.reason)
    except EditConflict as error:
        raise EditConflict(error.message, fix="Copy what you wrote, press Cancel, and open the file again.") from None
    if not saved:
        return Toast(message="Nothing was changed.", go="/guidance")
    done = f"Your {name} is removed" if form.text is None else f"{name} is saved"
    return Toast(message=f"{done}. That applies from the next review.", go="/guidance")


@screen.post("/guidance/undo", IdForm)
def undo(visit: ScreenRequest, form: IdForm) -> Toast:
    return Toast(message=f"Undone: {_editor(visit).undo(form.id).reason}")


@screen.post("/guidance/approve", ApprovalForm)
def approve(visit: ScreenRequest, form: ApprovalForm) -> Toast:
    proposal = _proposals(visit).approve(form.id, text=form.text, based_on=form.based_on)
    return Toast(message=f"“{proposal.title}” is {'now part of your guidance' if proposal.file else 'done'}.")


@screen.post("/guidance/reject", IdForm)
def reject(visit: ScreenRequest, form: IdForm) -> Toast:
    proposal = _proposals(visit).reject(form.id)
    return Toast(message=f"“{proposal.title}” is {'undone' if proposal.edit else 'rejected'}, and will not come back.")


def _editor(visit: ScreenRequest) -> GuidanceEditor:
    return GuidanceEditor(visit.context.home, visit.context.clock)


def _proposals(visit: ScreenRequest) -> Proposals:
    return Proposals(visit.context.home, visit.context.clock)
