"""Recognises the calls and decorators by which JavaScript's frameworks make entry points."""

import re

_VERBS = "get|post|put|patch|delete|head|options|all"
_FIRST = r"""\(\s*["'`]([^"'`]*)["'`]"""
_CLIENT = re.compile(r"(?i)^(\$|jquery)$|axios|client|request|agent|https?$|fetch|cache")
_SERVER = re.compile(r"(?i)app|rout|server|fastify")
_EMITTER = re.compile(r"(?i)(socket|ipcMain)$")
_CHAINED_ROUTE = re.compile(rf"\.route{_FIRST}\s*\)")
_CHAINED_COMMAND = re.compile(r"""[.\s][cC]ommand\(\s*["'`]([\w:.-]+)""")
_DECORATOR = re.compile(rf"@(\w+)(?:{_FIRST})?")
_DECORATED = {
    **dict.fromkeys(("Cron", "Interval", "Process"), "job"),
    **dict.fromkeys(("OnEvent", "EventPattern", "MessagePattern", "SubscribeMessage"), "event"),
    "Command": "command",
    "Query": "query",
    "Mutation": "mutation",
}

REGISTRARS = frozenset({*_VERBS.split("|"), "action", "command", "registerCommand", "on", "handle"})
"""The methods that may make an entry point of their last argument."""


def registered_entry(receiver: str, method: str, label: str | None, *, inline: bool) -> str | None:
    """Returns the entry point of `receiver.method("label", …, handler)`. Only names tell it from a client's call."""
    if method == "action":
        commands = _CHAINED_COMMAND.findall(receiver)
        return f"command {commands[-1]}" if commands else None
    if method in ("command", "registerCommand"):
        return f"command {label.partition(' ')[0]}" if label else None
    head = receiver.partition("(")[0].strip()
    if method in ("on", "handle"):
        return f"event {label}" if label and _EMITTER.search(head) else None
    path = label or next(reversed(_CHAINED_ROUTE.findall(receiver)), "")
    serves = not _CLIENT.search(head) if inline else _SERVER.search(head)
    return f"{method.upper()} {path}" if serves and path.startswith(("/", "*")) else None


def decorated_entry(decorators: list[str], method: str) -> str | None:
    for mark in filter(None, map(_DECORATOR.match, decorators)):
        name, label = mark.groups("")
        if kind := _DECORATED.get(name):
            return f"{kind} {label if label and kind != 'job' else method}"
    return None


def named_entry(function: str) -> str | None:
    """Returns the entry point of a top-level function. File-based routers call the export named after the verb."""
    if function.isupper() and function.lower() in _VERBS.split("|"):
        return f"{function} route"
    return "main" if function == "main" else None
