"""Matches paths against `.gitignore`-style patterns."""

from collections.abc import Iterable


class Patterns:
    """A list of patterns, matched in any letter case. The last one that matches a path decides."""

    def __init__(self, patterns: Iterable[str]) -> None:
        # Imported here: it takes about 15 ms, which callers that only redact need not pay.
        from pathspec import PathSpec

        self._spec = PathSpec.from_lines("gitignore", [pattern.lower() for pattern in patterns], backend="simple")

    def verdict(self, path: str) -> bool | None:
        """Returns True if the path is included, False if a negation excludes it, and None if no pattern matches."""
        return self._spec.check_file(path.lower()).include

    def __contains__(self, path: str) -> bool:
        return bool(self.verdict(path))
