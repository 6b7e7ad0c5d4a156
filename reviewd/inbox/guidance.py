"""The guidance pages: the files and their editor, the history of edits, and reflection's proposals."""

from urllib.parse import urlencode

from starlette.responses import Response

from reviewd.guidance import reach
from reviewd.guidance.editing import EditConflict, GuidanceEditor, GuidanceFile, UndoConflict, version
from reviewd.guidance.overview import overview, with_matches
from reviewd.guidance.proposals import Proposals, describe_approval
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
    context = visit.context
    shown = overview(context.home, context.settings, whole_history="history" in visit.query)
    return visit.render("guidance.html", overview=shown, matched=reach.in_words)


@screen.get("/guidance/edit")
def editor(visit: ScreenRequest) -> Response:
    """With `undo`, that edit is shown above the file, for the person to take back by hand."""
    files = _editor(visit)
    name = files.name(visit.query.get("name", ""), visit.query.get("repo", ""))
    text = files.read(name)
    return visit.render(
        "editor.html",
        name=name,
        entry=_entry(visit, name),
        text=text or files.starter(name),
        version=version(text),
        to_undo=files.diff(visit.query["undo"]) if "undo" in visit.query else None,
        matched=reach.in_words,
    )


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
    except EditConflict:
        if form.text is None:
            raise
        return _ask_to_merge(visit, name)
    if not saved:
        return Toast(message="Nothing was changed.", go="/guidance")
    if form.text is None:
        return Toast(message=f"Your {name} is removed. That applies from the next review.", go="/guidance")
    entry = _entry(visit, name)
    matches = entry.matches if entry else None
    matched = "" if matches is None else f", and {reach.in_words(matches)}"
    message = f"{name} is saved{matched}. That applies from the next review."
    return Toast(message=message, warning=matches == 0, go="/guidance")


@screen.post("/guidance/undo", IdForm)
def undo(visit: ScreenRequest, form: IdForm) -> Toast:
    try:
        return Toast(message=f"Undone: {_editor(visit).undo(form.id).reason}")
    except UndoConflict as conflict:
        return _ask_to_undo_by_hand(conflict)


@screen.post("/guidance/approve", ApprovalForm)
def approve(visit: ScreenRequest, form: ApprovalForm) -> Toast:
    proposals = _proposals(visit)
    try:
        approved = proposals.approve(form.id, text=form.text, based_on=form.based_on)
    except EditConflict as error:
        if form.text is None:
            raise EditConflict(error.message, fix="Its card now shows the new result: approve it again.") from None
        return _ask_to_merge(visit, proposals.get(form.id).file or "")
    return Toast(message=describe_approval(approved))


@screen.post("/guidance/reject", IdForm)
def reject(visit: ScreenRequest, form: IdForm) -> Toast:
    try:
        proposal = _proposals(visit).reject(form.id)
    except UndoConflict as conflict:
        return _ask_to_undo_by_hand(conflict)
    return Toast(message=f"“{proposal.title}” is {'undone' if proposal.edit else 'rejected'}, and will not come back.")


def _ask_to_merge(visit: ScreenRequest, name: str) -> Toast:
    """Refuses a save, and hands the form the file's present text to show beside the person's."""
    current = _editor(visit).read(name)
    return Toast(
        message=f"{name} has changed since you opened it. Both versions are shown: merge them, and save again.",
        resend_with={"theirs": current or "(The file is empty, or has been removed.)", "based_on": version(current)},
    )


def _ask_to_undo_by_hand(conflict: UndoConflict) -> Toast:
    query = urlencode({"name": conflict.edit.files[0], "undo": conflict.edit.id})
    return Toast(message=conflict.message, warning=True, go=f"/guidance/edit?{query}")


def _entry(visit: ScreenRequest, name: str) -> GuidanceFile | None:
    entry = next((file for file in _editor(visit).entries() if file.name == name), None)
    return with_matches(entry, reach.WatchedFiles(visit.context.home, visit.context.settings)) if entry else None


def _editor(visit: ScreenRequest) -> GuidanceEditor:
    return GuidanceEditor(visit.context.home, visit.context.clock)


def _proposals(visit: ScreenRequest) -> Proposals:
    return Proposals(visit.context.home, visit.context.clock)
