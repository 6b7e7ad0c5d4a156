"""Reads the reports of test runners: JUnit XML, Jest's and Go's JSON, LCOV, Cobertura and Go's coverage profile.

The change's code wrote them, so one that is malformed is passed over, and no path in one is opened.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree import ElementTree

from reviewd.records.runs import CaseOutcome

MAX_BLOCK_LINES = 10_000

_ASSERTION = re.compile(r"\A(assert\b|Failed: |(Error: )?expect\(|[\w.]*(Assert|ComparisonFailure))")
_RAISED_WHILE_LOADING = re.compile(r"(?m)^E   (assert\b|AssertionError)")
_JEST_OUTCOMES = {"passed": CaseOutcome.PASSED, "failed": CaseOutcome.FAILED}
_GO_OUTCOMES = {"pass": CaseOutcome.PASSED, "fail": CaseOutcome.FAILED, "skip": CaseOutcome.SKIPPED}
_GO_BLOCK = re.compile(r"(?m)^(.+):(\d{1,7})\.\d+,(\d{1,7})\.\d+ ([1-9]\d*) (\d{1,18})$")
_TERMINAL_COLOR = re.compile(r"\x1b\[[0-9;]*m")


class ReportedCase(NamedTuple):
    """One test in one run."""

    group: str
    """Its file, class or package, as the runner names it."""
    name: str
    """Empty if the whole group failed to load."""
    outcome: CaseOutcome
    message: str = ""
    by_assertion: bool = False


@dataclass
class ParsedReports:
    cases: list[ReportedCase] = field(default_factory=list)
    lines: dict[str, dict[int, bool]] = field(default_factory=lambda: defaultdict(dict))
    """For each file, as the runner names it: whether each line that has code was executed."""

    def add_line(self, path: str, line: int, was_run: bool) -> None:
        self.lines[path][line] = was_run or self.lines[path].get(line, False)


def parse(files: Mapping[str, bytes]) -> ParsedReports:
    """Tells each file's format by its content."""
    reports = ParsedReports()
    for content in files.values():
        text = content.decode("utf-8-sig", "replace").lstrip()
        with suppress(ElementTree.ParseError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            if text.startswith("<"):
                _read_xml(text, reports)
            elif text.startswith("mode:"):
                _read_go_profile(text, reports)
            elif text.startswith(("TN:", "SF:")):
                _read_lcov(text, reports)
            elif '"testResults":' in text and '"Action":' not in text[:200]:
                reports.cases += _jest_cases(text)
            else:
                reports.cases += _go_cases(text.splitlines())
    return reports


def _read_xml(text: str, reports: ParsedReports) -> None:
    if "<!ENTITY" in text:  # A few entities can expand to gigabytes.
        return
    root = ElementTree.fromstring(text)
    reports.cases += map(_junit_case, root.iter("testcase"))
    for source in root.iter("class"):
        for line in source.iterfind("lines/line"):
            reports.add_line(source.attrib["filename"], int(line.attrib["number"]), line.get("hits") != "0")


def _junit_case(case: ElementTree.Element) -> ReportedCase:
    group, name = case.get("classname", ""), case.get("name", "")
    for tag, outcome in (("failure", CaseOutcome.FAILED), ("error", CaseOutcome.ERROR)):
        if (fault := case.find(tag)) is None:
            continue
        summary, details = fault.get("message", ""), fault.text or ""
        if summary == "collection failure":  # pytest names the module as the test.
            return ReportedCase(name, "", outcome, details, bool(_RAISED_WHILE_LOADING.search(details)))
        by_assertion = tag == "failure" and any(map(_ASSERTION.search, (summary, fault.get("type", ""))))
        return ReportedCase(group, name, outcome, details or summary, by_assertion)
    return ReportedCase(group, name, CaseOutcome.PASSED if case.find("skipped") is None else CaseOutcome.SKIPPED)


def _jest_cases(text: str) -> Iterator[ReportedCase]:
    """Vitest writes this format too."""
    for file in json.loads(text)["testResults"]:
        path, tests = str(file["name"]), file["assertionResults"]
        for test in tests:
            name = " > ".join(filter(None, [*test["ancestorTitles"], test["title"]]))
            message = _TERMINAL_COLOR.sub("", "\n".join(test.get("failureMessages") or ()))
            outcome = _JEST_OUTCOMES.get(test["status"], CaseOutcome.SKIPPED)
            yield ReportedCase(path, name, outcome, message, bool(_ASSERTION.search(message)))
        if file["status"] == "failed" and all(test["status"] != "failed" for test in tests):
            yield ReportedCase(path, "", CaseOutcome.ERROR, str(file.get("message", "")))


def _go_cases(rows: Iterable[str]) -> Iterator[ReportedCase]:
    """A test with subtests is reported only if it fails and none of them does."""
    outcomes: dict[tuple[str, str], CaseOutcome] = {}
    printed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for event in (json.loads(row) for row in rows if row.startswith("{")):
        package = str(event.get("Package") or event["ImportPath"]).partition(" ")[0]
        key = (package, str(event.get("Test", "")))
        printed[key].append(str(event.get("Output", "")))
        if event["Action"] == "run":  # If no result follows, the test binary crashed.
            outcomes[key] = CaseOutcome.ERROR
        elif event["Action"] in _GO_OUTCOMES:
            outcomes[key] = _GO_OUTCOMES[event["Action"]]
    parents = {(package, name.rpartition("/")[0]) for package, name in outcomes if name}
    failed = [(package, name) for (package, name), outcome in outcomes.items() if name and outcome.is_failure]
    explained = {(package, name.rpartition("/")[0]) for package, name in failed}
    for key, outcome in outcomes.items():
        package, name = key
        if key in explained or ((key in parents or not name) and not outcome.is_failure):
            continue
        message = "".join(printed[key]) if outcome.is_failure else ""
        top_level_output = "".join(printed[package, name.partition("/")[0]])
        by_assertion = bool(name) and outcome is CaseOutcome.FAILED and "panic: " not in message + top_level_output
        yield ReportedCase(package, name, outcome if name else CaseOutcome.ERROR, message, by_assertion)


def _read_lcov(text: str, reports: ParsedReports) -> None:
    path = ""
    for row in text.splitlines():
        if row.startswith("SF:"):
            path = row.removeprefix("SF:")
            reports.lines.setdefault(path, {})
        elif row.startswith("DA:"):
            line, hits, *_ = row.removeprefix("DA:").split(",")
            reports.add_line(path, int(line), hits != "0")


def _read_go_profile(text: str, reports: ParsedReports) -> None:
    blocks: dict[tuple[str, int, int], bool] = {}
    for path, start, end, _, hits in _GO_BLOCK.findall(text):
        key = (path, int(start), min(int(end), int(start) + MAX_BLOCK_LINES))
        blocks[key] = hits != "0" or blocks.get(key, False)
    for (path, start, end), was_run in blocks.items():
        for line in range(start, end + 1):
            reports.add_line(path, line, was_run)
