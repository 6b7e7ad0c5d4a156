"""The stage that follows each watched repository's default branch, and makes the page of a landed commit."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta

from reviewd import forges
from reviewd.artifacts.index import index_of
from reviewd.atlas.building import build_atlas, find_period
from reviewd.atlas.history import BranchHistory, fetched_repositories
from reviewd.atlas.system import atlas_folder
from reviewd.atlas.worker import fill_in_background
from reviewd.errors import Cause, Failure, Misuse
from reviewd.forges.clone import Clone
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.records.change import Change, ChangeState, Repo
from reviewd.records.outcome import Fault, Stage
from reviewd.stages import rewrites
from reviewd.stages.context import StageContext
from reviewd.storage import locked

READ_AHEAD = timedelta(days=30)
"""Commits up to this age are summarised before anybody asks for them."""


def run(context: StageContext) -> None:
    """Fetches every branch before it summarises any, since the counts of commits need only the fetch."""
    end = context.begin(Stage.ATLAS)
    histories = [fetch(context, repo) for repo in watched_repositories(context)]
    fault = None
    for history in histories:
        try:
            summarise(context, history, context.clock() - READ_AHEAD)
            summarise(context, history, None)
        except Failure as failure:
            fault = fault or Fault.of(failure)
    # A failed fetch is stored with its branch, where health and the atlas find it. The stage has not failed.
    fetched = sum(not history.state.failure for history in histories)
    end(fault=fault, summary=f"Fetched {fetched} of {len(histories)} default branches")


def fetch(context: StageContext, repo: Repo) -> BranchHistory:
    """Brings a repository's history up to date. A failure is stored with it, for the atlas to show."""
    with locked(atlas_folder(context.home, repo) / "fetching"):
        history = BranchHistory(context.home, repo)
        last_rewrite = history.state.rewritten_at
        try:
            with closing(forges.serving(repo, context.settings.sources)) as forge:
                remote, revision = forge.default_branch(repo)
                history.fetch(remote, revision, context.clock())
        except Failure as failure:
            history.note_failure(str(failure), context.clock())
    if history.state.rewritten_at != last_rewrite:
        # A force-push changes no open change's head, so discovery does not see it.
        rewrites.queue_new_rounds(context, repo)
    return history


def summarise(context: StageContext, history: BranchHistory, since: datetime | None) -> None:
    """Summarises the commits of a period, unless another thread or process is at work on this repository."""
    with suppress(BlockingIOError), locked(atlas_folder(context.home, history.repo) / "summarising", wait=False):
        fill_in_background(history, find_period(history, context.clock(), since).commits, context.stopping)


def watched_repositories(context: StageContext) -> list[Repo]:
    return list({repo.key.casefold(): repo for repo in _named_by_sources(context)}.values())


def known_repositories(context: StageContext) -> list[Repo]:
    """Returns the watched repositories, and then the others that have a page or an atlas."""
    entries = sorted(index_of(context.home).entries().values(), key=lambda entry: entry.finished_at, reverse=True)
    repos: dict[str, Repo] = {}
    others = [*(entry.change.repo for entry in entries), *fetched_repositories(context.home)]
    for repo in [*watched_repositories(context), *others]:
        repos.setdefault(repo.key, repo)
    return list(repos.values())


def _named_by_sources(context: StageContext) -> Iterator[Repo]:
    """Yields a repository as the settings spell it and then, if discovery has seen it, as its forge does."""
    discovered: list[str] = []
    with suppress(Failure):
        discovered = list(context.queue.store.read().repos)
    for source in context.settings.sources:
        if source.path:
            with suppress(Failure):  # Discovery reports a clone that is gone.
                yield Clone.at(source.path).repo
            continue
        prefix = f"{source.host}/"
        names = [key.removeprefix(prefix) for key in discovered if key.startswith(prefix)]
        with closing(forges.connect_hosted(source)) as forge:
            yield from map(forge.repo, [*source.repos, *filter(source.names, names)])


def find_repository(context: StageContext, wanted: str) -> Repo | None:
    """Returns the known repository whose key is `wanted`, or ends with it."""
    without_scheme = wanted.casefold().rpartition("://")[2]
    ending = "/" + without_scheme.strip("/").removesuffix(".git")
    matches = [repo for repo in known_repositories(context) if f"/{repo.key.casefold()}".endswith(ending)]
    if len(matches) > 1:
        keys = ", ".join(repo.key for repo in matches)
        raise Misuse(f"Several repositories are called {wanted}.", fix=f"Name one in full: {keys}.")
    return matches[0] if matches else None


def make_page(context: StageContext, repo: Repo, commit_id: str) -> str:
    """Stores a page with the diagrams and the diff of a landed commit, and returns the name of its folder."""
    history = BranchHistory(context.home, repo)
    commit = history.find(commit_id)
    if commit is None:
        raise Misuse(f"The default branch of {repo.title} has no such commit.", cause=Cause.NOT_FOUND)
    if not commit.paths:
        reason = "the clone is shallow" if history.is_cut_at(commit) else "it changes no file"
        raise Misuse(f"Commit {commit.id[:10]} has no page: {reason}.")
    parent = commit.parents[0] if commit.parents else None
    change = Change(
        key=f"adhoc/{hashlib.sha256(f'{repo.key} {commit.id}'.encode()).hexdigest()[:12]}",
        repo=repo,
        title=commit.title or commit.id[:12],
        description=history.mirror.text("log", "-1", "--no-show-signature", "--format=%b", commit.id, "--"),
        author=commit.author,
        target=parent[:12] if parent else "",
        head=commit.id,
        fork_point=parent,
        state=ChangeState.MERGED,
        created_at=commit.at,
        updated_at=commit.at,
        closed_at=commit.at,
    )
    history.mirror.pin(change.key, commit.id)  # With that, the round fetches nothing.
    # Imported late, as `StageContext.rounds` is: `reviewd run` need not load the models' code.
    from reviewd.rounds.targets import AdHocChange

    origin = AdHocChange(change, ChangeRefs(Remote(repo.url), commit.id, parent or commit.id))
    context.rounds.map(change, origin, "It was opened from the atlas, after it had landed.")
    return context.artifacts[change.key].folder.name


def digest_lines(context: StageContext) -> tuple[list[str], bool]:
    """Returns a line for each repository with unread commits, and whether any of those came in the last day."""
    now = context.clock()
    lines = []
    has_news = False
    for repo in watched_repositories(context):
        try:
            history = BranchHistory(context.home, repo)
            if history.state.tip:  # After a night's sleep, the digest may be due before this stage has run.
                history = fetch(context, repo)
            atlas = build_atlas(history, find_period(history, now))
        except (Failure, OSError):
            lines.append(f"The atlas of {repo.title} could not be read.")
            continue
        if history.state.failure:
            lines.append(f"The atlas of {repo.title} is out of date: its default branch could not be fetched.")
        if atlas.unread:
            busiest = ", ".join(component.name for component in atlas.components[:3] if component.unread)
            commits = f"{len(atlas.unread):,} unread commit{'s' * (len(atlas.unread) > 1)}"
            lines.append(f"The atlas of {repo.title} has {commits}" + (f", most in {busiest}." if busiest else "."))
            has_news |= history.state.moved_at is not None and now - history.state.moved_at < timedelta(days=1)
    return lines, has_news
