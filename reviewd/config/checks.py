"""The table `[checks]`: which paths are skipped, and which are risky."""

import re
from typing import Annotated

from pydantic import AfterValidator

from reviewd.config.section import SettingsTable


def _valid_pattern(pattern: str) -> str:
    from pathspec import PathSpec  # Imported late: most settings have no patterns.

    try:
        PathSpec.from_lines("gitignore", [pattern], backend="simple")
    except (ValueError, re.error):
        raise ValueError('write a pattern as in .gitignore, such as "dist/" or "!*.svg"') from None
    return pattern


Pattern = Annotated[str, AfterValidator(_valid_pattern)]


class CheckSettings(SettingsTable):
    skip: list[Pattern] = []
    """Patterns, as in `.gitignore`, of files that are listed and not reviewed. They follow the built-in ones, so
    `!*.svg` has those files reviewed again."""
    risky: list[Pattern] = []
    """Patterns, as in `.gitignore`, of paths that get a second review. They follow the built-in ones, so
    `!migrations/` takes those out."""
