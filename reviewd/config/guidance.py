"""The tables `[guidance]` and `[reflection]`."""

from datetime import timedelta

from reviewd.config.section import Duration, SettingsTable


class GuidanceSettings(SettingsTable):
    repository_files: bool = True
    """Read `REVIEW.md`, `AGENTS.md` and `CLAUDE.md` from the base commit."""


class ReflectionSettings(SettingsTable):
    every: Duration = timedelta(days=2)
    """How often reflection reads your corrections."""
    approve_additions: bool = False
    """Make every lesson wait for your approval, even one that only asks for more care."""
