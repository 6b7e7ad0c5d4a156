"""What all test runners have in common, which is also the support for a runner that reviewd does not know."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewd.git.tree import Tree
from reviewd.sandbox.archives import ArchivedFile


class CaseId(NamedTuple):
    path: str
    """The test's file, or for Go its package's folder. For an unknown runner, its class as the report names it."""
    name: str
    """Empty for a file that failed to load."""

    def __str__(self) -> str:
        return "::".join(filter(None, self))


@dataclass(frozen=True)
class Selection:
    """What one run is to do."""

    paths: Sequence[str] = ()
    """The test files to run. With none, all tests are run."""
    only: CaseId | None = None
    """One test, in place of `paths`."""
    measure: Sequence[str] = ()
    """The files whose executed lines are wanted."""
    names: Sequence[str] = ()
    """The test functions in `paths`, for a runner that cannot choose by file."""


class SuiteRunner:
    """Runs the `test` line as it is. It finds the chosen files in `$REVIEWD_TESTS`, and writes standard reports."""

    name = "the test command"
    suffixes: tuple[str, ...] = ("",)
    """Those of the source files that it can run."""
    can_select = False
    """Whether it can run one test by itself."""
    warm_up = ""
    """A command that fills the build cache."""
    nothing_to_run = 0
    """Its exit code for a file without tests."""

    def __init__(self, line: str, tree: Tree, copy: str) -> None:
        """`copy` is where the sandbox has the repository's files."""
        self.line = line
        self.tree = tree
        self.copy = copy

    def is_test_file(self, path: str) -> bool:
        """Returns whether a file among the tests has tests of its own, and is no helper or fixture."""
        return path.endswith(self.suffixes)

    def command(self, selection: Selection) -> str:
        return f"export REVIEWD_TESTS={shlex.quote(' '.join(selection.paths))}\n{self.line}"

    def files(self, selection: Selection) -> dict[str, ArchivedFile]:
        """Returns the files that the command needs, by their place in the sandbox's root."""
        return {}

    def case_id(self, group: str, name: str, known_paths: Sequence[str]) -> CaseId:
        return CaseId(self.source_path(group), name)

    def source_path(self, reported: str) -> str:
        """Returns a path in a report as a path in the repository. One outside it stays absolute."""
        return reported.removeprefix(f"{self.copy}/").removeprefix("./")

    def unit_of(self, path: str) -> str:
        """Returns the `CaseId.path` of the tests in a file."""
        return path

    def proof_path(self, near: str) -> str:
        """Returns where to put a proof about the file `near`, if the model names no place."""
        path = PurePosixPath(near)
        return str(path.with_name(f"reviewd_proof_test{path.suffix}"))


def as_arguments(paths: Sequence[str]) -> str:
    """Quotes paths for the shell. With `./` in front, none can be taken for an option."""
    return shlex.join(f"./{path}" for path in paths)
