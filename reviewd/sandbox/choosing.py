"""Chooses the tests to run: those that the change touches, and those that reach its code."""

import re
from pathlib import PurePosixPath

from reviewd.changemap.paths import is_test, is_vendored, nearness
from reviewd.git.workspace import Workspace
from reviewd.records.changemap import ChangeMap, Mark
from reviewd.records.diff import FileStatus
from reviewd.sandbox.runners.runner import SuiteRunner

MAX_FILES = 100
MAX_NAMES = 60
MAX_MENTIONS = 20
"""A name that more test files than this mention is too common to say that they reach the change."""


def changed_sources(workspace: Workspace, runner: SuiteRunner) -> list[str]:
    """Returns the changed files at the head that the runner can execute, other than tests."""
    paths = [file.path for file in workspace.files if file.status is not FileStatus.DELETED and not file.opaque]
    return [path for path in paths if path.endswith(runner.suffixes) and not (is_test(path) or is_vendored(path))]


def chosen_tests(workspace: Workspace, graph: ChangeMap, runner: SuiteRunner) -> list[str]:
    """Returns test files at the head, the most relevant first."""
    tests = [path for path in workspace.tree().entries if is_test(path) and runner.is_test_file(path)]
    tests = [path for path in tests if not is_vendored(path)]
    known = set(tests)
    sources = changed_sources(workspace, runner)
    touched = [file.path for file in workspace.files]
    on_map = [node.path for node in graph.nodes if node.test and not node.repo]
    stems = {PurePosixPath(path).stem for path in sources}
    packages = set(map(runner.unit_of, sources))
    beside = [path for path in tests if _subject_of(path) in stems or runner.unit_of(path) in packages]
    # A test may reach the code by a way that the map cannot follow, such as a fixture.
    mentioning = sorted(
        _mentioning_changed_names(workspace, graph, tests),
        key=lambda path: (-max((nearness(path, source) for source in sources), default=0), path),
    )
    shared_folders = tuple(path.removesuffix("conftest.py") for path in touched if path.endswith("conftest.py"))
    sharing = [path for path in tests if path.startswith(shared_folders)]
    ordered = dict.fromkeys([*touched, *on_map, *beside, *mentioning, *sharing])
    return [path for path in ordered if path in known]


def _subject_of(test_path: str) -> str:
    return re.sub(r"^test_|[._](test|spec)$", "", PurePosixPath(test_path).stem)


def _mentioning_changed_names(workspace: Workspace, graph: ChangeMap, tests: list[str]) -> set[str]:
    changed = [node for node in graph.nodes if node.change is not Mark.UNCHANGED and not node.test]
    names = {name for node in changed if node.id != node.path for name in node.name.split(".") if name.isidentifier()}
    contents = workspace.tree().read(tests) if names else {}
    found: set[str] = set()
    for name in sorted(names)[:MAX_NAMES]:
        word = re.compile(rb"\b%s\b" % name.encode())
        paths = [path for path, content in contents.items() if name.encode() in content and word.search(content)]
        found.update(paths if len(paths) <= MAX_MENTIONS else ())
    return found
