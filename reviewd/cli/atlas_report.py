"""Brings a repository's atlas up to date, and prints or opens it."""

import re
import time
from datetime import datetime, timedelta
from urllib.parse import urlencode, urlsplit

import typer

from reviewd.atlas.building import build_atlas, find_period
from reviewd.atlas.report import AtlasComponent
from reviewd.atlas.seen import update_seen
from reviewd.atlas.summaries import Summaries
from reviewd.atlas.worker import fill
from reviewd.cli.context import open_settings
from reviewd.cli.terminal import progress, say, say_json
from reviewd.errors import Cause, Failure, Misuse
from reviewd.forges.clone import Clone, expanded
from reviewd.inbox.access import InboxSecret
from reviewd.inbox.atlas import PERIODS
from reviewd.inbox.atlas_view import AtlasView
from reviewd.outcomes.heartbeat import Heartbeat
from reviewd.pages.words import count
from reviewd.records.change import Repo
from reviewd.records.changemap import Mark
from reviewd.stages import atlas as stage
from reviewd.stages.context import StageContext
from reviewd.storage import slug, write_atomically

READING_SECONDS = 4
"""Without `--wait`, no further commit is summarised after this long."""
MOST_CONTRACTS = 8
MOST_COMMITS = 5

_SPAN = re.compile(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?|)")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "": timedelta(days=1), "w": timedelta(weeks=1)}


def show_atlas(wanted: str | None, since: str | None, *, as_json: bool, open_page: bool, wait: bool) -> None:
    context = StageContext(*open_settings())
    now = context.clock()
    start = _parse_since(since, now) if since else None
    history = stage.fetch(context, _choose_repository(context, wanted))
    if history.state.failure and not history.state.tip:
        raise Failure(f"The default branch of {history.repo.title} could not be fetched. {history.state.failure}")

    period = find_period(history, now, start)
    if wait and len(missing := Summaries(history).missing(period.commits)) > MOST_COMMITS:
        progress(f"Reading {count(len(missing), 'commit')}. Each is read only once.")
    deadline = time.monotonic() + READING_SECONDS
    fill(history, period.commits, should_stop=lambda: not wait and time.monotonic() > deadline)
    view = AtlasView(build_atlas(history, period), now)

    if as_json:
        say_json(view.atlas.model_dump(mode="json"))
    else:
        _print(view)
        if (tip := view.atlas.tip) and not start:
            update_seen(context.home, history.repo, lambda seen: seen.after_look(tip, now))
    if open_page:
        typer.launch(_address(context, view, start))


def _parse_since(text: str, now: datetime) -> datetime:
    if match := _SPAN.fullmatch(text.strip().lower()):
        return now - int(match[1]) * _UNITS[match[2][:1]]
    try:
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise Misuse(
            f"--since cannot be {text}.", fix="Give a span such as 7d, 2w or 12h, or a date such as 2026-01-31."
        ) from None


def _choose_repository(context: StageContext, wanted: str | None) -> Repo:
    if wanted and expanded(wanted).is_dir():
        return Clone.at(wanted).repo
    if wanted:
        if repo := stage.find_repository(context, wanted):
            return repo
        fix = "Give a clone's path, or watch the repository first with `reviewd add URL`."
        raise Misuse(f"{wanted} is neither a folder nor a watched repository.", fix=fix, cause=Cause.NOT_FOUND)
    try:
        return Clone.at(".").repo
    except Misuse:
        watched = stage.watched_repositories(context)
        if len(watched) == 1:
            return watched[0]
        choices = "".join(f", or {repo.key}" for repo in watched)
        raise Misuse("This folder is not in a git repository.", fix=f"Name a clone's path{choices}.") from None


def _address(context: StageContext, view: AtlasView, start: datetime | None) -> str:
    """Returns the atlas in the running inbox if that offers the period, and otherwise a file that is written for it."""
    days = next((days for days in PERIODS if start == view.now - timedelta(days=days)), None)
    secret = InboxSecret.read(context.home)
    if secret and Heartbeat(context.home).running() and (days or not start):
        link = urlsplit(secret.single_use_link())
        query = urlencode({"repo": view.atlas.repo.key, "days": days or ""})
        return link._replace(path="/atlas", query=f"{query}&{link.query}").geturl()
    path = context.home.cache / f"atlas-{slug(view.atlas.repo.key)}.html"
    write_atomically(path, view.as_file())
    return path.as_uri()


def _print(view: AtlasView) -> None:
    atlas = view.atlas
    say(f"{atlas.repo.title}: {view.headline}", bold=True)
    for notice in filter(None, [*atlas.notices, view.not_examined]):
        say(notice, color="yellow")
    if atlas.tip and not atlas.complete:
        say("--wait reads the rest now. `reviewd up` does so in the background.", color="yellow")
    for trend in atlas.boundaries:
        color = "red" if trend.counts[-1] > trend.counts[0] else None
        say(f"Boundary: {trend.source} never imports {trend.target}: {view.describe_trend(trend)}.", color=color)
    for component in atlas.changed_components:
        _print_component(view, component)


def _print_component(view: AtlasView, component: AtlasComponent) -> None:
    say(f"\n{component.name}: {count(len(component.commits), 'commit')}, {len(component.unread):,} unread", bold=True)
    for commit, crossing in view.atlas.crossings_of(component.name):
        say(f"    boundary: {crossing.path}:{crossing.line} imports {crossing.target} ({commit.id[:7]})", color="red")
    for commit, link in view.atlas.dependencies_of(component.name):
        verb = "now imports" if link.change is Mark.ADDED else "no longer imports"
        say(f"    {verb} {link.target}{', on a cycle' * link.new_cycle} ({commit.id[:7]})")
    for landed in component.contracts[:MOST_CONTRACTS]:
        say(f"    {landed.contract.kind} {landed.contract.change}: {landed.contract.name} ({landed.commit[:7]})")
    if others := component.contracts[MOST_CONTRACTS:]:
        say(f"    and {count(len(others), 'more contract')}")
    unread_first = sorted(component.commits, key=lambda commit_id: commit_id not in component.unread)
    for commit_id in unread_first[:MOST_COMMITS]:
        say(f"  {'*' if commit_id in component.unread else ' '} {commit_id[:7]} {view.commits[commit_id].title}")
    if other_commits := unread_first[MOST_COMMITS:]:
        say(f"    and {count(len(other_commits), 'more commit')}")
