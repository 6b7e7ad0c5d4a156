"""Masks and bounds a change's linked issues and CI logs, before a model or a record gets any of them."""

import re

from reviewd.records.background import Background, FailingCheck, LinkedIssue
from reviewd.signals import redact

MAX_NAME_CHARS = 200
MAX_ISSUE_CHARS = 3_500
MAX_LOG_LINES = 60
MAX_LOG_LINE_CHARS = 400
MAX_LOG_CHARS = 4_000

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_TIMESTAMP = re.compile(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ")
_ERROR_MARK = "##[error]"


def prepare(background: Background) -> Background:
    """Every text is masked before it is cut, since half of a secret would not be recognised."""
    return background.but(
        issues=[_prepare_issue(issue) for issue in background.issues],
        failing_checks=[_prepare_check(check) for check in background.failing_checks],
    )


def _prepare_issue(issue: LinkedIssue) -> LinkedIssue:
    body = redact("", issue.body)
    if len(body) > MAX_ISSUE_CHARS:
        body = f"{body[:MAX_ISSUE_CHARS]}\n[cut]"
    return issue.but(title=_short_name(issue.title), url=_web_address(issue.url), body=body)


def _prepare_check(check: FailingCheck) -> FailingCheck:
    return FailingCheck(name=_short_name(check.name), url=_web_address(check.url), log=_end_of_log(check.log))


def _end_of_log(log: str) -> str:
    lines = redact("", _TIMESTAMP.sub("", _TERMINAL_CODE.sub("", log))).splitlines()
    # GitHub and Azure mark the step that failed. After it there is only their cleaning up.
    marked = [number for number, line in enumerate(lines, 1) if line.startswith(_ERROR_MARK)]
    lines = lines[: max(marked, default=len(lines))]
    last_lines = [line[:MAX_LOG_LINE_CHARS] for line in lines if line.strip()][-MAX_LOG_LINES:]
    return "\n".join(last_lines)[-MAX_LOG_CHARS:]


def _short_name(text: str) -> str:
    return " ".join(redact("", text).split())[:MAX_NAME_CHARS]


def _web_address(url: str) -> str:
    """Anybody who can post a status chooses its link, which a page will show."""
    is_safe = re.fullmatch(r"https?://[!-~]{1,2000}", url) and redact("", url) == url
    return url if is_safe else ""
