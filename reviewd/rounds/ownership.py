"""Finds which of a change's files are the person's, for a source that has `paths` or `codeowners`."""

from collections.abc import Sequence
from contextlib import closing

from reviewd import forges
from reviewd.config.forge_profile import profile_of
from reviewd.config.sources import Source
from reviewd.errors import Cause, Failure, Misuse
from reviewd.git.diff import changed_pairs
from reviewd.git.workspace import Workspace
from reviewd.records.change import Repo
from reviewd.records.diff import Side
from reviewd.records.review import Review
from reviewd.rounds.codeowners import CodeOwners, owner_key
from reviewd.signals.patterns import Patterns

MAX_NAMED = 8


def limiting_source(repo: Repo, sources: Sequence[Source]) -> Source | None:
    """Returns the repository's source if it gives the person only a part of the repository."""
    if not any(source.is_limited for source in sources):
        return None
    source = forges.source_of(repo, sources)
    return source if source and source.is_limited else None


def owned_paths(source: Source, repo: Repo, workspace: Workspace) -> set[str] | None:
    """Returns the changed paths that are the person's, or None if nothing in the repository limits them.

    CODEOWNERS is read from the base, so that a change cannot take itself away from its reviewer. A file that is moved
    out of the person's part is theirs too.
    """
    code_owners = _code_owners(source, workspace)
    if not code_owners and not source.paths:
        return None
    names = set(map(owner_key, _own_names(source, repo))) if code_owners else set()
    patterns = Patterns(source.paths)

    def is_owned(path: str) -> bool:
        verdict = patterns.verdict(path)
        if verdict is not None:
            return verdict
        return bool(code_owners and names & code_owners.owners_of(path))

    rows = changed_pairs(workspace.git, workspace.base, workspace.head)
    return {row.new_path for row in rows if is_owned(row.new_path) or is_owned(row.old_path)}


def with_ownership(review: Review, sources: Sequence[Source], workspace: Workspace) -> Review:
    """Marks the person's files in a round, and names them in a note."""
    source = limiting_source(review.change.repo, sources)
    if not source:
        return review
    owned = owned_paths(source, review.change.repo, workspace)
    if owned is None:
        return review.but(notes=[*review.notes, "This repository has no CODEOWNERS, so all of it counts as yours."])
    files = [file.but(owned=file.path in owned) for file in review.files]
    return review.but(files=files, notes=[*review.notes, _note(sorted(owned), len(files))])


def _note(owned: list[str], total: int) -> str:
    if not owned:
        return "None of its files are yours."
    more = f", and {len(owned) - MAX_NAMED:,} more" if len(owned) > MAX_NAMED else ""
    return f"Your files, {len(owned):,} of {total:,}: {', '.join(owned[:MAX_NAMED])}{more}."


def _code_owners(source: Source, workspace: Workspace) -> CodeOwners | None:
    if not source.codeowners:
        return None
    profile = profile_of(source.forge)
    for path in profile.codeowners_paths:
        if path in workspace.tree(Side.OLD).entries:
            return CodeOwners(workspace.lines(path, Side.OLD) or (), uses_regex=profile.codeowners_uses_regex)
    return None


def _own_names(source: Source, repo: Repo) -> list[str]:
    if isinstance(source.codeowners, list):
        return source.codeowners
    with closing(forges.connect(source)) as forge:
        try:
            return forge.owner_names(repo)
        except Failure as failure:
            if failure.cause not in (Cause.BAD_TOKEN, Cause.REQUEST_REFUSED, Cause.NOT_FOUND):
                raise
            fix = 'Let the token read your organization, or list them: codeowners = ["@alice", "@acme/payments"].'
            raise Misuse(f"Your teams on {source.host} could not be read. {failure.message}", fix=fix) from None
