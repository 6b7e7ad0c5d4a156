"""The output of `reviewd sandbox check`, and the offer of a sandbox in `reviewd init`."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from textwrap import indent

from reviewd import forges
from reviewd.cli.terminal import progress, say
from reviewd.config import Settings
from reviewd.config.sandbox import SandboxSettings
from reviewd.config.sources import Source
from reviewd.config.writing import sandbox_table
from reviewd.errors import Failure, Misuse
from reviewd.forges.clone import Clone
from reviewd.git.mirror import Mirror, Remote
from reviewd.git.tree import Tree
from reviewd.home import Home
from reviewd.onboarding.models import Confirm
from reviewd.records.change import Repo
from reviewd.sandbox.folders import clone_path
from reviewd.sandbox.proposing import propose
from reviewd.sandbox.sandbox import Sandbox
from reviewd.sandbox.session import default_branch, remote_location, settings_for
from reviewd.sandbox.trial import try_commands


def offer(sources: Sequence[Source], confirm: Confirm) -> list[SandboxSettings]:
    """Proposes commands for each watched repository that has a clone here. Returns those that the person accepts."""
    proposals = list(filter(None, map(_proposal, _clones_of(sources))))
    if proposals:
        say("Running changes", bold=True)
        say("  reviewd can run a change's tests in a sandbox, without your files or a network. Forks are not run.")
    accepted = []
    for proposal in proposals:
        say(indent(sandbox_table(proposal).strip(), "    "))
        if confirm("Add this to the settings?", False):
            accepted.append(proposal)
            say("    Try it with `reviewd sandbox check`.")
    return accepted


def check(home: Home, settings: Settings, path: Path | None) -> bool:
    """Returns whether the sandbox and every command work."""
    clone = Clone.at(path) if path else _clone_here()
    table = _table_of(clone, settings) if clone else None
    if table:
        return _check_one(home, settings, table, clone)
    if settings.sandbox and not path:
        results = [_check_one(home, settings, table, None) for table in settings.sandbox]
        return all(results)
    place = clone.repo.url if clone else "~/src/shop"
    proposal = (_proposal(clone) if clone else None) or SandboxSettings(repo=place, test="python -m pytest")
    fix = f"Add this to {home.settings}, with the commands that suit it:\n\n{sandbox_table(proposal)}"
    raise Misuse(f"No [[sandbox]] names {place if clone else 'a repository'}, so nothing is run.", fix=fix)


def _check_one(home: Home, settings: Settings, table: SandboxSettings, clone: Clone | None) -> bool:
    say(table.repo, bold=True)
    all_worked = True
    try:
        with closing(Sandbox(home, table)) as sandbox:
            passed = "a file outside it cannot be read or written, and loopback cannot be reached"
            say(f"  ✓ {sandbox.confiner.name}: {passed}", color="green")
            repo, remote = _repository(settings, table, clone)
            tree = default_branch(Mirror.of(home.repos, remote.url), repo, remote)
            progress(f"  Running the commands on the default branch, at {tree.commit[:10]}.")
            for step in try_commands(sandbox, tree):
                mark, color = ("✓", "green") if step.worked else ("✕", "red")
                say(f"  {mark} {step.name}: {step.detail}", color=color)
                if step.output:
                    say(indent(step.output, "      "))
                all_worked &= step.worked
    except Failure as failure:
        say(f"  ✕ {failure}", color="red")
        return False
    return all_worked


def _repository(settings: Settings, table: SandboxSettings, clone: Clone | None) -> tuple[Repo, Remote]:
    if path := clone_path(table):
        clone = Clone.at(path)
    if clone:
        return clone.repo, Remote(clone.repo.url)
    for source in (source for source in settings.sources if not source.path):
        with closing(forges.connect(source)) as forge:
            scan = forge.scan([])
            for change in scan.changes:
                if settings_for(change.repo, [table]):
                    return change.repo, forge.refs(change).remote
    fix = "Name a clone of it: `reviewd sandbox check PATH`."
    raise Failure(f"No source has a pull request of {table.repo}, so its commands were not tried.", fix=fix)


def _table_of(clone: Clone, settings: Settings) -> SandboxSettings | None:
    location = f"/{remote_location(clone)}"
    by_name = (table for table in settings.sandbox if location.endswith(f"/{table.repo.casefold()}"))
    return settings_for(clone.repo, settings.sandbox) or next(by_name, None)


def _clone_here() -> Clone | None:
    with suppress(Failure):
        return Clone.at(".")
    return None


def _clones_of(sources: Sequence[Source]) -> list[Clone]:
    clones = [Clone.at(source.path) for source in sources if source.path]
    here = _clone_here()
    hosted = {f"{source.host}/{name}".casefold() for source in sources for name in source.repos}
    return [here, *clones] if here and remote_location(here) in hosted else clones


def _proposal(clone: Clone) -> SandboxSettings | None:
    branch = clone.default_branch()
    return propose(clone.repo.url, Tree(clone, branch.commit)) if branch else None
