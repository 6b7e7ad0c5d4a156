"""pytest. Executed lines come from a tracer of ours, so the project needs no coverage package."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import PurePosixPath

from reviewd.git.tree import Tree
from reviewd.sandbox.archives import ArchivedFile
from reviewd.sandbox.runners.runner import CaseId, Selection, SuiteRunner, as_arguments

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_TAKES_NO_VALUE = re.compile(r"-[qvxsl]+|-r\w+|--.*=.*|[^-].*")
_FLAGS = '--rootdir=. --junitxml="$REVIEWD_REPORTS/junit.xml" --continue-on-collection-errors --maxfail=0 --tb=short'


class PytestRunner(SuiteRunner):
    name = "pytest"
    suffixes = (".py",)
    can_select = True
    nothing_to_run = 5

    def __init__(self, line: str, tree: Tree, copy: str) -> None:
        super().__init__(line, tree, copy)
        # With a folder in the line, pytest would run all of it besides the chosen tests.
        self._folders: list[str] = []
        before, word, arguments = line.rpartition("pytest ")
        kept = []
        words = arguments.split(" ") if word else []
        for previous, argument in zip(["pytest", *words], words, strict=False):
            folder = f"{argument.removeprefix('./').rstrip('/')}/"
            if _TAKES_NO_VALUE.fullmatch(previous) and any(path.startswith(folder) for path in tree.entries):
                self._folders.append(folder)
            elif argument != ".":
                kept.append(argument)
        self._line_without_folders = before + word + " ".join(kept) if word else line

    def is_test_file(self, path: str) -> bool:
        return bool(_TEST_FILE.search(path)) and path.startswith(tuple(self._folders) or "")

    def command(self, selection: Selection) -> str:
        chosen = [str(selection.only)] if selection.only else selection.paths
        line = self._line_without_folders if chosen else self.line
        line = re.sub(r"\bPYTHONPATH=", 'PYTHONPATH="$PYTHONPATH":', line)
        # The copy comes first, because an installed version of the project would be tested in its place.
        has_src = "src/__init__.py" not in self.tree.entries
        import_path = "$PWD/../tracer:" + ("$PWD/src:" if has_src else "") + "$PWD"
        return f'export PYTHONPATH="{import_path}"\n{line} {_FLAGS} {as_arguments(chosen)}'

    def files(self, selection: Selection) -> dict[str, ArchivedFile]:
        if not selection.measure:
            return {}
        modules = {f"{self.copy}/{path}": self._module_in_package(path) for path in selection.measure}
        return {
            "tracer/sitecustomize.py": ArchivedFile((files(__package__) / "tracer.py.txt").read_bytes()),
            "tracer/modules.json": ArchivedFile(json.dumps(modules).encode()),
        }

    def case_id(self, group: str, name: str, known_paths: Sequence[str]) -> CaseId:
        """JUnit has `tests.test_cart.TestTotal` where pytest's own ids have `tests/test_cart.py::TestTotal`."""
        if not group:  # A module that is skipped as a whole.
            group, name = name, ""
        parts = group.split(".")
        for length in range(len(parts), 0, -1):
            path = "/".join(parts[:length]) + ".py"
            if path in self.tree.entries or path in known_paths:
                return CaseId(path, "::".join(filter(None, [*parts[length:], name])))
        return CaseId(group, name)

    def proof_path(self, near: str) -> str:
        """Among the tests, where it can use their fixtures."""
        folders = [PurePosixPath(path).parent for path in self.tree.entries if self.is_test_file(path)]
        return str(min(folders, key=lambda folder: len(folder.parts), default=PurePosixPath()) / "test_proof.py")

    def _module_in_package(self, path: str) -> str | None:
        file = PurePosixPath(path)
        names = [] if file.stem == "__init__" else [file.stem]
        packages = 0
        for folder in file.parents:
            if f"{folder}/__init__.py" not in self.tree.entries:
                break
            names.insert(0, folder.name)
            packages += 1
        return ".".join(names) if packages else None
