"""Works out which change the arguments of `reviewd review` mean, and whether its stored review will do."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from reviewd import forges
from reviewd.config import Settings
from reviewd.errors import Cause, Misuse
from reviewd.forges.clone import BranchBase, Clone
from reviewd.home import Home
from reviewd.records.change import Change
from reviewd.records.review import Depth, Review
from reviewd.rounds import targets
from reviewd.rounds.analysis import covers
from reviewd.rounds.fetching import ChangeOrigin

AskForBase = Callable[[list[BranchBase]], BranchBase]
"""Asks the person which of several branches the current one is based on."""


@contextmanager
def open_change(
    home: Home,
    settings: Settings,
    name: str | None,
    repo: Path,
    ask: AskForBase,
    *,
    everything: bool,
    uncommitted: bool,
) -> Iterator[tuple[Change, ChangeOrigin]]:
    """Yields the change that `name` stands for, and where it is fetched from."""
    if name and name.startswith(("http://", "https://")):
        if everything or uncommitted:
            raise Misuse("--all and --uncommitted are for a clone, not for a pull request's address.")
        forge, change = forges.locate(name, settings.sources)
        with closing(forge):
            yield change, forge
        return
    clone = Clone.at(repo)
    if everything:
        target = targets.everything(clone, name or "HEAD")
    else:
        target = change_in_clone(clone, name, ask, uncommitted=uncommitted)
    if uncommitted:
        if target.change.head != clone.commit("HEAD"):
            raise Misuse("--uncommitted goes on top of the commit that is checked out.", fix="Name only the base.")
        target = targets.with_uncommitted(target, clone, home)
    yield target.change, target


def change_in_clone(
    clone: Clone, name: str | None, ask: AskForBase, *, uncommitted: bool = False
) -> targets.AdHocChange:
    """Returns the named range of commits. Without a name: the range that CI names, or this branch against its base."""
    if name := name or targets.ci_target():
        base, _, head = name.replace("...", "..", 1).partition("..")
        return targets.between(clone, base or "HEAD", head or "HEAD")
    if bases := clone.bases(targets.commit_of(clone, "HEAD"), clone.current_branch()):
        return targets.branch(clone, bases[0] if len(bases) == 1 else ask(bases))
    if uncommitted:
        return targets.between(clone, "HEAD~0", "HEAD")
    if targets.is_shallow(clone):
        return targets.from_origin(clone, "HEAD", "HEAD")
    fix = "Name a base, such as HEAD~1, or use --uncommitted or --all."
    raise Misuse("There is nothing to review: no branch is behind this one.", fix=fix, cause=Cause.GIT)


def needs_deeper_review(latest: Review | None, change: Change, wanted: Depth | None) -> bool:
    """Returns whether this head has been reviewed, but at a lesser depth than is wanted."""
    if not (wanted and latest and latest.reviewed and covers(latest, change)):
        return False
    return list(Depth).index(latest.depth) < list(Depth).index(wanted)
