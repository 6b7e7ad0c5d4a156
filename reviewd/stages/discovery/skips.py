"""Decides which changes are not reviewed automatically, and gives the reason."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from reviewd.config.schedule import DiscoverySettings
from reviewd.config.sources import Source, SourceScope, Trigger
from reviewd.forges.memory import stamp_of
from reviewd.queue import moves
from reviewd.records.change import Change, ChangeState
from reviewd.records.item import QueueItem, Skip

MANUAL = Skip(reason='Its source has trigger = "manual"', mapped=True)
NOT_MINE = Skip(reason='Not asked of you, and its source has scope = "mine"', mapped=True)
NOT_OWNED = Skip(reason="It touches none of your files, by its source's paths or codeowners", mapped=True)
ROUTINE_BOT = Skip(reason="Opened by a dependency or release bot", mapped=True)
BACKLOG = Skip(reason="Already open when reviewd first saw its repository, and beyond the backlog", mapped=True)

# Coding agents are bots too, and their changes need a review most of all. So only these are skipped by default.
_ROUTINE_BOTS = re.compile(
    r"(self-hosted-)?(dependabot(-preview)?|renovate|greenkeeper|depfu|snyk|pyup|scala-steward|pre-commit-ci"
    r"|release-please|release-plz|semantic-release|changeset)([-_ ]?bot)?"
)
_ROUTINE_BRANCHES = ("dependabot/", "renovate/", "release-please--", "release-plz-", "changeset-release/")
"""They identify such a bot if it runs under a general account, such as `github-actions` or a project's token."""


def with_skip(item: QueueItem, source: Source | None, settings: DiscoverySettings) -> QueueItem:
    """Returns the item with the skip that the settings give it. `source` is None for a change from outside them."""
    once = source is not None and source.trigger is Trigger.ONCE
    skip = _skip_without_page(item, settings) or _skip_by_author(item.change, settings) or _skip_with_page(item, source)
    return item if (item.once, item.skip) == (once, skip) else item.but(once=once, skip=skip)


def beyond_backlog(items: Iterable[QueueItem], settings: DiscoverySettings) -> list[QueueItem]:
    """Returns those items of a new repository that are neither requested from the person nor among the newest."""
    newest = sorted(items, key=lambda item: (item.change.updated_at, item.change.number or 0), reverse=True)
    older = [item for item in newest if not item.skip][settings.backlog :]
    return [item for item in older if not (item.asked or item.added or item.reviewed)]


def forecast(changes: Iterable[Change], source: Source, settings: DiscoverySettings) -> tuple[int, int]:
    """Returns how many of a new repository's changes are open, and how many of those would be reviewed."""
    found = (moves.found(change, change.updated_at) for change in changes if change.state is ChangeState.OPEN)
    items = [with_skip(item, source, settings) for item in found]
    return len(items), sum(not item.skip for item in items) - len(beyond_backlog(items, settings))


def concerns_person(item: QueueItem) -> bool:
    """Whether the person is asked to review the change, has added it, or has reviewed it."""
    return bool(item.asked or item.added or item.reviewed or item.change.reviewed_by_person)


def ownership_stamp(item: QueueItem, source: Source) -> str:
    """Differs after a push or an edit of the settings, when the change's files must be looked at again."""
    return stamp_of(item.change.head, item.change.target, source.model_dump_json(include={"paths", "codeowners"}))


def _skip_without_page(item: QueueItem, settings: DiscoverySettings) -> Skip | None:
    change = item.change
    labels = {label.casefold() for label in settings.skip_labels}
    if change.draft and settings.skip_drafts:
        return Skip(reason="A draft")
    if change.by_bot and settings.skip_bots is True:
        return Skip(reason="Opened by a bot")
    for pattern in settings.skip_branches:
        if fnmatchcase(change.branch.casefold(), pattern.casefold()):
            return Skip(reason=f"Its branch matches {pattern} in discovery.skip_branches")
    for label in change.labels:
        if label.casefold() in labels:
            return Skip(reason=f"Its label {label} is in discovery.skip_labels")
    return None


def _skip_by_author(change: Change, settings: DiscoverySettings) -> Skip | None:
    author = _plain_login(change.author)
    for pattern in settings.skip_authors:
        is_for_any_bot = pattern.casefold() == "*[bot]"
        if change.by_bot if is_for_any_bot else fnmatchcase(author, _plain_login(pattern)):
            return Skip(reason=f"Its author matches {pattern} in discovery.skip_authors", mapped=True)
    is_routine = _ROUTINE_BOTS.fullmatch(author) or (change.by_bot and change.branch.startswith(_ROUTINE_BRANCHES))
    return ROUTINE_BOT if is_routine and settings.skip_bots is None else None


def _plain_login(name: str) -> str:
    """GitHub shows an app as `name[bot]` or `app/name`, and its GraphQL API gives just `name`."""
    return name.casefold().removeprefix("@").removeprefix("app/").removesuffix("[bot]")


def _skip_with_page(item: QueueItem, source: Source | None) -> Skip | None:
    mine = concerns_person(item)
    if source and source.trigger is Trigger.MANUAL:
        return MANUAL
    if source and source.scope is SourceScope.MINE and not mine:
        return NOT_MINE
    if source and item.not_owned and item.not_owned == ownership_stamp(item, source) and not mine:
        return NOT_OWNED
    return BACKLOG if item.backlog else None
