"""Finds the sources to watch: those named on the command line, the current clone, and clones nearby."""

from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from reviewd import forges
from reviewd.config import Settings
from reviewd.config.sources import Source
from reviewd.config.started import StartupSources
from reviewd.errors import Cause, Failure, Misuse
from reviewd.forges.tokens import read_token
from reviewd.home import Home
from reviewd.records.change import ForgeKind
from reviewd.stages.discovery import skips

USUAL_FOLDERS = ("src", "code", "projects", "dev", "work", "repos")
MOST_OFFERED = 8


class SourceOffer(NamedTuple):
    """A source that `reviewd init` asks about."""

    source: Source
    watch_by_default: bool


def name_of(source: Source) -> str:
    """Returns the source's name as it is shown to the person."""
    with closing(forges.connect(source)) as forge:
        return f"the branches of {forge.name}" if source.path else forge.name


def covers(watched: Source, other: Source) -> bool:
    """Returns whether watching the first source already includes all of the other."""
    if watched.path or other.path:
        return name_of(watched) == name_of(other)
    return watched.host == other.host and all(map(watched.names, other.repos))


def is_watched(source: Source, settings: Settings) -> bool:
    return any(covers(watched, source) for watched in settings.sources)


def forecast(source: Source, settings: Settings) -> str:
    """Reads the source, and says how many changes are open and how many would be reviewed. Raises if it cannot."""
    with closing(forges.connect(source)) as forge:
        scan = forge.scan([])
    for failure in scan.failures.values():
        raise failure
    found, reviewed = skips.forecast(scan.changes, source, settings.discovery)
    return f"{found} open, {reviewed} to be reviewed now"


def for_startup(places: list[str], settings: Settings, previous: StartupSources) -> list[Source]:
    """Returns what `reviewd up` watches besides the sources in the settings.

    If neither the arguments nor the settings name any, that is the current clone, or else what it watched last time.
    """
    if places or settings.sources:
        by_name = {name_of(source): source for source in map(forges.source_for, places)}
        return [source for source in by_name.values() if not is_watched(source, settings)]
    try:
        return [forges.source_for(str(Path.cwd()))]
    except Misuse as error:
        if previous.sources:
            return previous.sources
        fix = "Run `reviewd up` in a clone, or name one: `reviewd up PATH_OR_URL`."
        raise Misuse(f"There is nothing to watch. {error.message}", fix=fix, cause=Cause.NOT_FOUND) from None


def for_first_settings(home: Home, added: Source) -> list[Source]:
    """Returns the sources of a new settings file: the added one, and those that `up` watched without a file.

    Once the file exists, `up` watches only what it names.
    """
    previous = StartupSources.read(home).sources
    return [added, *(source for source in previous if not covers(added, source))]


def offers(places: list[str]) -> list[SourceOffer]:
    """Returns the named places. With none: the current clone, clones nearby, and the review requests on GitHub."""
    by_name = {name_of(source): SourceOffer(source, True) for source in map(forges.source_for, places)}
    if places:
        return list(by_name.values())
    for folder in [Path.cwd(), *_clones_nearby()]:
        with suppress(Failure):
            source = forges.source_for(str(folder))
            by_name.setdefault(name_of(source), SourceOffer(source, folder == Path.cwd()))
    review_requests = Source(forge=ForgeKind.GITHUB)
    if read_token(review_requests).value:
        by_name[name_of(review_requests)] = SourceOffer(review_requests, False)
    return list(by_name.values())


def _clones_nearby() -> list[Path]:
    """Returns the most recently used clones in the current folder and in the usual ones."""
    folders = [Path.cwd(), *(Path.home() / name for name in USUAL_FOLDERS)]
    git_dirs = {path for folder in folders for path in folder.glob("*/.git") if path.is_dir()}
    newest_first = sorted(git_dirs, key=lambda path: path.stat().st_mtime, reverse=True)
    return [path.parent for path in newest_first[:MOST_OFFERED]]
