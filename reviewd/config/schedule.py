"""The table `[discovery]`: when the sources are read, and which changes are skipped."""

from datetime import timedelta

from pydantic import Field, field_validator

from reviewd.config.section import Duration, SettingsTable


class DiscoverySettings(SettingsTable):
    every: Duration = timedelta(minutes=30)
    """How often the sources are read and the queue is swept. At least `"1s"`."""
    settle: Duration = timedelta(minutes=5)
    """How long a pushed head must rest before a re-review. `"0s"` is allowed."""
    backlog: int = Field(10, ge=0)
    """How many of the changes that are open at the first sight of a repository are reviewed unasked, newest first."""
    skip_drafts: bool = True
    """Leave a draft alone until it is marked as ready."""
    skip_bots: bool | None = None
    """Unless this is set, known dependency and release bots get a page and no review, and coding agents are reviewed.
    `true` leaves every bot's changes alone, and `false` reviews them all."""
    skip_authors: list[str] = []
    """Authors whose changes get a page and no review, such as `"docs-sync[bot]"` or `"ci-*"`, in any letter case."""
    skip_branches: list[str] = []
    """Patterns of source branches to leave alone, such as `"release/*"`, in any letter case."""
    skip_labels: list[str] = []
    """Labels of changes to leave alone, in any letter case."""

    @field_validator("every")
    @classmethod
    def _not_a_busy_loop(cls, every: timedelta) -> timedelta:
        if every < timedelta(seconds=1):
            raise ValueError('the shortest interval is "1s"')
        return every
