"""Recognises the decorators and calls by which Python's frameworks make entry points."""

import re

_VERBS = "get|post|put|patch|delete|head|options|websocket"
_ROUTE = re.compile(rf"""@[\w.]+\.(?:({_VERBS})|route|api_route)\(\s*(?:\w+=)?[rf]?["'](/[^"']*|)["']""")
_METHODS = re.compile(r"methods\s*=\s*[\[({]([^\])}]*)")
_COMMAND = re.compile(r"""@[\w.]+\.(?:command|group)\b(?:\(\s*(?:name=)?["']([^"']+))?""")
_JOB = re.compile(r"@(?:[\w.]+\.)?(?:task|shared_task|periodic_task|scheduled_job|actor|job|cron)\b")
_TABLE = re.compile(r"""(?:path|re_path|url|Route|[\w.]+\.add_(?:url_rule|route|api_route))\(\s*r?["']([^"']*)["']""")

ROUTE_TABLES = frozenset({"path", "re_path", "url", "Route", "add_url_rule", "add_route", "add_api_route"})


def decorated_entry(decorator: str, function: str) -> str | None:
    """Returns the entry point that a decorator makes of a function, if any."""
    if route := _ROUTE.match(decorator):
        listed = _METHODS.search(decorator)
        verbs = route[1] or "|".join(re.findall(r"\w+", listed[1]) if listed else ["GET"])
        return f"{verbs.upper()} {route[2] or '/'}"
    if command := _COMMAND.match(decorator):
        return f"command {command[1] or function.replace('_', '-')}"
    return f"job {function}" if _JOB.match(decorator) else None


def listed_entry(call: str) -> str | None:
    """Returns the route that a row such as `path("refunds/", views.refund)` gives its view."""
    row = _TABLE.match(call)
    return f"route /{row[1].lstrip('^/').rstrip('$')}" if row else None
