"""The atlas screen: what has landed in a repository, and the forms that mark and regroup its components."""

import threading
from datetime import datetime, timedelta
from typing import Annotated

from pydantic import StringConstraints
from starlette.responses import RedirectResponse, Response

from reviewd.atlas.building import build_atlas, find_period, system_at_tip
from reviewd.atlas.changes import recent_changes
from reviewd.atlas.history import BranchHistory
from reviewd.atlas.overlaps import meetings
from reviewd.atlas.regrouping import Regrouping
from reviewd.atlas.seen import update_seen
from reviewd.errors import Cause, Misuse
from reviewd.git.tree import Tree
from reviewd.guidance.editing import GuidanceEditor
from reviewd.inbox.atlas_view import AtlasView
from reviewd.inbox.screen import Screen, ScreenRequest, Toast
from reviewd.records.base import Record
from reviewd.records.change import ForgeKind, Repo
from reviewd.records.outcome import Stage
from reviewd.stages import atlas as stage
from reviewd.stages.context import StageContext

PERIODS = (7, 30, 90)
FRESH = timedelta(minutes=2)
"""Opening the atlas starts a fetch from a forge if the last one is older than this."""

screen = Screen("Atlas", "/atlas", key="a")

CommitId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


class LookForm(Record):
    repo: str
    tip: CommitId
    """The tip that the page showed. What has landed since stays unread."""


class CatchUpForm(LookForm):
    component: str
    days: int | None = None
    undo: bool = False


class ComponentForm(Record):
    repo: str
    component: str
    name: str = ""
    """The new name, or that of the component to merge it into."""


@screen.get("/atlas")
def show_atlas(visit: ScreenRequest) -> Response:
    context = visit.context
    repos = stage.known_repositories(context)
    if not repos and not visit.query.get("repo"):
        return visit.render("atlas.html", view=None)
    repo = _find(repos, visit.query.get("repo") or repos[0].key)
    days = next((days for days in PERIODS if str(days) == visit.query.get("days")), None)
    since = _start_of(visit, days)

    # A local clone answers at once. A forge may not, so the page shows what is known and updates itself.
    history = stage.fetch(context, repo) if repo.forge is ForgeKind.LOCAL else BranchHistory(context.home, repo)
    atlas = build_atlas(history, find_period(history, visit.now, since))
    is_stale = not history.state.tried_at or abs(visit.now - history.state.tried_at) > FRESH
    fault = context.outcomes.summary(Stage.ATLAS).streak.fault
    is_reading = bool(atlas.tip) and not atlas.complete and not fault
    if is_stale or is_reading:
        _update_in_background(context, repo, since, should_fetch=is_stale)

    open_changes = recent_changes(context.home, repo.key)
    return visit.render(
        "atlas.html",
        view=AtlasView(atlas, visit.now),
        repos=sorted(repos, key=lambda known: known.key),
        days=days,
        periods=PERIODS,
        only=visit.query.get("component"),
        is_updating=is_stale or is_reading,
        fault=None if atlas.complete else fault,
        open_changes=open_changes,
        meetings=meetings(context.home, open_changes),
    )


@screen.get("/atlas/commit")
def show_commit(visit: ScreenRequest) -> Response:
    folder = stage.make_page(visit.context, _repo(visit, visit.query.get("repo", "")), visit.query.get("id", ""))
    return RedirectResponse(f"/reviews/{folder}", 303)


@screen.post("/atlas/looked", LookForm)
def note_look(visit: ScreenRequest, form: LookForm) -> Toast:
    update_seen(visit.context.home, _repo(visit, form.repo), lambda seen: seen.after_look(form.tip, visit.now))
    return Toast()


@screen.post("/atlas/caught-up", CatchUpForm)
def catch_up(visit: ScreenRequest, form: CatchUpForm) -> Toast:
    history = BranchHistory(visit.context.home, _repo(visit, form.repo))
    key = None
    if history.state.tip:
        # The period's commits are needed for a component that they have removed.
        commits = find_period(history, visit.now, _start_of(visit, form.days)).commits
        system = system_at_tip(history, Tree(history.mirror, history.state.tip), commits)
        key = system.components.key_named(form.component)
    if key is None:
        raise Misuse(f"There is no component {form.component} any longer.", cause=Cause.NOT_FOUND)
    marks = {key: None if form.undo else form.tip}
    update_seen(history.home, history.repo, lambda seen: seen.with_marks(marks))
    return Toast(message=f"{form.component} is {'no longer ' * form.undo}marked as caught up.")


@screen.post("/atlas/rename", ComponentForm)
def rename(visit: ScreenRequest, form: ComponentForm) -> Toast:
    _regrouping(visit, form).rename(form.component, form.name)
    return _saved(f"{form.component} is now called {form.name.strip()}.")


@screen.post("/atlas/merge", ComponentForm)
def merge(visit: ScreenRequest, form: ComponentForm) -> Toast:
    _regrouping(visit, form).merge(form.component, form.name)
    return _saved(f"{form.component} is now part of {form.name}.")


@screen.post("/atlas/split", ComponentForm)
def split(visit: ScreenRequest, form: ComponentForm) -> Toast:
    parts = _regrouping(visit, form).split(form.component)
    return _saved(f"{form.component} is now {len(parts)} components.")


def _regrouping(visit: ScreenRequest, form: ComponentForm) -> Regrouping:
    home = visit.context.home
    return Regrouping(BranchHistory(home, _repo(visit, form.repo)), GuidanceEditor(home, visit.context.clock))


def _saved(message: str) -> Toast:
    return Toast(message=f"{message} The guidance's history can undo that.")


def _update_in_background(context: StageContext, repo: Repo, since: datetime | None, *, should_fetch: bool) -> None:
    def update(context: StageContext) -> None:
        history = stage.fetch(context, repo) if should_fetch else BranchHistory(context.home, repo)
        stage.summarise(context, history, since)

    name = f"atlas of {repo.key}"
    if not any(thread.name == name for thread in threading.enumerate()):
        threading.Thread(target=context.attempt, args=(Stage.ATLAS, update), name=name, daemon=True).start()


def _start_of(visit: ScreenRequest, days: int | None) -> datetime | None:
    return visit.now - timedelta(days=days) if days in PERIODS else None


def _repo(visit: ScreenRequest, key: str) -> Repo:
    return _find(stage.known_repositories(visit.context), key)


def _find(repos: list[Repo], key: str) -> Repo:
    for repo in repos:
        if repo.key == key:
            return repo
    raise Misuse("That repository is not watched, and has no page.", cause=Cause.NOT_FOUND)
