"""`go test`, which runs whole packages."""

import re
import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from reviewd.sandbox.runners.runner import Selection, SuiteRunner, as_arguments

_PACKAGE_PATTERN = re.compile(r"(?<= )\.(/\S*)?(?= |$)")


class GoRunner(SuiteRunner):
    name = "go test"
    suffixes = (".go",)
    can_select = True

    @cached_property
    def warm_up(self) -> str:  # type: ignore[override]
        """Compiles the tests and the standard library that they use, without running them."""
        return f"{_PACKAGE_PATTERN.sub('', self.line)} -cover -exec=true ./..."

    def is_test_file(self, path: str) -> bool:
        return path.endswith("_test.go")

    def command(self, selection: Selection) -> str:
        packages = [selection.only.path] if selection.only else self._packages(selection.paths)
        words = [_PACKAGE_PATTERN.sub("", self.line), "-json", "-count=1"]
        if selection.only:
            levels = [f"^{re.escape(name)}$" for name in selection.only.name.split("/")]
            words.append(shlex.quote(f"-run={'/'.join(levels)}"))
        elif selection.names:
            words.append(shlex.quote(f"-run=^({'|'.join(selection.names)})$"))
        if selection.measure:
            measured = ",".join(f"./{package}" for package in self._packages(selection.measure))
            words += [shlex.quote(f"-coverpkg={measured}"), '-coverprofile="$REVIEWD_REPORTS/coverage.txt"']
        return " ".join([*words, as_arguments(packages or ["..."]), '>"$REVIEWD_REPORTS/tests.json"'])

    def source_path(self, reported: str) -> str:
        return f"{reported}/".removeprefix(f"{self._module}/").rstrip("/") or "."

    def unit_of(self, path: str) -> str:
        return str(PurePosixPath(path).parent)

    def _packages(self, paths: Iterable[str]) -> list[str]:
        return sorted(set(map(self.unit_of, paths)))

    @cached_property
    def _module(self) -> str:
        declared = re.search(rb'(?m)^module\s+"?([^\s"]+)', self.tree.read(["go.mod"]).get("go.mod", b""))
        return declared[1].decode(errors="replace") if declared else ""
