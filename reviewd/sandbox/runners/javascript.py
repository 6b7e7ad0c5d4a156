"""Vitest and Jest, called directly or through a script in `package.json`."""

import re
import shlex
from pathlib import PurePosixPath

from reviewd.sandbox.runners.runner import Selection, SuiteRunner, as_arguments

_TEST_FILE = re.compile(r"(\.(test|spec)|(^|/)__tests__/.*)\.[cm]?[jt]sx?$")


class _JavaScriptRunner(SuiteRunner):
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
    can_select = True

    def is_test_file(self, path: str) -> bool:
        return bool(_TEST_FILE.search(path))

    def command(self, selection: Selection) -> str:
        # npm keeps the flags for itself unless they follow `--`.
        needs_separator = re.search(r"\bnpm ", self.line) and " -- " not in f"{self.line} "
        words = [f"{self.line} --" if needs_separator else self.line, *self._flags(selection)]
        if selection.only:
            titles = [re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", title) for title in selection.only.name.split(" > ")]
            words.append(shlex.quote(f"--testNamePattern=^ ?{' (> )?'.join(titles)}$"))
        return " ".join([*words, as_arguments([selection.only.path] if selection.only else selection.paths)])

    def proof_path(self, near: str) -> str:
        path = PurePosixPath(near)
        return str(path.with_name(f"proof.test{path.suffix if path.suffix in self.suffixes[:8] else '.js'}"))

    def _flags(self, selection: Selection) -> list[str]:
        raise NotImplementedError


class VitestRunner(_JavaScriptRunner):
    name = "Vitest"

    def _flags(self, selection: Selection) -> list[str]:
        flags = ["--run", "--no-cache", "--reporter=json", '--outputFile.json="$REVIEWD_REPORTS/tests.json"']
        if not selection.measure:
            return [*flags, "--coverage.enabled=false"]
        flags += ["--coverage.enabled=true", "--coverage.reportOnFailure=true", "--coverage.reporter=lcovonly"]
        flags.append('--coverage.reportsDirectory="$REVIEWD_REPORTS/coverage"')
        return flags + [shlex.quote(f"--coverage.include={_as_glob(path)}") for path in selection.measure]


class JestRunner(_JavaScriptRunner):
    name = "Jest"

    def _flags(self, selection: Selection) -> list[str]:
        flags = ["--json", '--outputFile="$REVIEWD_REPORTS/tests.json"', "--watchman=false"]
        flags.append(f"--coverage={'true' if selection.measure else 'false'}")
        if selection.measure:
            flags += ["--coverageReporters=lcovonly", '--coverageDirectory="$REVIEWD_REPORTS/coverage"']
            flags += [shlex.quote(f"--collectCoverageFrom={_as_glob(path)}") for path in selection.measure]
        # This flag also ends the list before it, which would otherwise take the paths that follow.
        return [*flags, "--runTestsByPath"] if selection.paths or selection.only else flags


def _as_glob(path: str) -> str:
    """Routers put brackets in file names, as in `app/[id]/page.tsx`."""
    return re.sub(r"[][(){}*?!]", r"\\\g<0>", path)
