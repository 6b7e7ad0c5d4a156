"""What one pass has really been shown. A file counts as reviewed only if its whole diff is recorded here."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from reviewd.engine.prompt_diff import PromptDiff


class PassCoverage(BaseModel):
    model_config = ConfigDict(defer_build=True)

    shown: set[str] = set()
    """The changed files whose whole diff the pass has seen."""
    read: set[str] = set()
    """The files that it has opened with its tools."""
    diff_rows: dict[str, set[int]] = {}
    """The rows seen of each diff that it has fetched page by page, by the diff's heading."""
    head_lines: dict[str, set[int]] = {}
    """The lines at the head that it has read of each changed file."""
    broken_tools: dict[str, str] = {}
    """The error of each tool whose last call failed through no fault of the model."""

    def add_shown(self, diffs: Iterable[PromptDiff]) -> None:
        self.shown |= {diff.path for diff in diffs if diff.is_legible}
