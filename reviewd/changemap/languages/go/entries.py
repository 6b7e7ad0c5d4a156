"""Recognises the calls and literals by which Go's routers and command libraries make entry points."""

import re

_VERBS = {"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"}
_ANY_VERB = {"HANDLE", "HANDLEFUNC", "ANY", "ALL"}
_PATTERN = re.compile(r"(?:([A-Z]+) +)?(/\S*)")
_SERVER = re.compile(r"(?i)(r|e|g|m|v\d+|api|app|.*(router?s?|mux|group|engine|server))")

COMMAND_NAMES = ("Use", "Name")
COMMAND_RUNNERS = ("Run", "RunE", "Action")


def route_entry(receiver: str, method: str, pattern: str, *, inline: bool) -> str | None:
    """Returns the route of `receiver.method("pattern", …, handler)`. Only names tell it from a client's `Get`."""
    verb = method.upper()
    route = _PATTERN.fullmatch(pattern)
    if route and verb in _ANY_VERB:
        return f"{route[1] or 'route'} {route[2]}"
    serves = inline or method.isupper() or _SERVER.fullmatch(receiver)
    return f"{verb} {route[2]}" if route and serves and verb in _VERBS else None


def named_entry(package: str, function: str, *, method: bool) -> str | None:
    if method:
        return "HTTP handler" if function == "ServeHTTP" else None
    return function if function == "init" or function == package == "main" else None
