"""Recognises the decorators and calls by which Python's frameworks make entry points."""

import re
from collections.abc import Iterable

from reviewd.changemap.facts import Import

_COMMAND = re.compile(r"""@[\w.]+\.(?:command|group)\b(?:\(\s*(?:name=)?["']([^"']+))?""")
_JOB = re.compile(r"@(?:[\w.]+\.)?(?:task|shared_task|periodic_task|scheduled_job|actor|job|cron)\b")
_TASK = re.compile(r"""@(?:[\w.]+\.)?task\b(?:\(\s*name=["']([^"']+))?""")
_TASK_RUNNERS = ("invoke", "fabric")
"""Their tasks are run from the command line."""
_TABLE = re.compile(r"""(?:Route|[\w.]+\.add_route)\(\s*r?["']([^"']*)["']""")

ROUTE_TABLES = frozenset({"Route", "add_route"})
"""As in Starlette, aiohttp and Falcon. `reviewd.contracts.routes` reads the routes of other frameworks."""


def decorated_entry(decorator: str, function: str, imports: Iterable[Import]) -> str | None:
    """Returns the entry point that a decorator makes of a function, if any."""
    command = _COMMAND.match(decorator)
    if (task := _TASK.match(decorator)) and any(one.specifier.partition(".")[0] in _TASK_RUNNERS for one in imports):
        command = task
    if command:
        return f"command {command[1] or function.replace('_', '-')}"
    return f"job {function}" if _JOB.match(decorator) else None


def listed_entry(call: str) -> str | None:
    """Returns the route that a row such as `Route("/refunds", refund)` gives its view."""
    row = _TABLE.match(call)
    return f"route /{row[1].lstrip('/')}" if row else None
