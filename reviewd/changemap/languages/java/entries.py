"""Recognises the annotations by which Java's frameworks make entry points. Spring's routes are contracts."""

import re
from collections.abc import Mapping

Annotations = Mapping[str, str]
"""Each annotation's name, and the text of its arguments."""

_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_CLIENTS = {"FeignClient", "RegisterRestClient"}
_LISTENER = re.compile(r"(Kafka|Rabbit|Jms|Sqs|Stream|Event|TransactionalEvent)Listener|Subscribe|Incoming")
_PATH = re.compile(r'(?:^\(|\b(?:value|path)\s*=)[\s{]*(?:"([^"]*)"|([\w.]++)(?!\s*=))')
_TOPIC = re.compile(r'(?:^\(|\b(?:value|topics|queues|destination)\s*=)[\s{]*"([^"]+)"')


def entry_of(method: Annotations, owner: Annotations) -> str | None:
    for name, arguments in method.items():
        if name in _VERBS:
            return _jax_rs_route(name, method, owner)
        if name in ("Scheduled", "Schedule"):
            return "scheduled job"
        if _LISTENER.fullmatch(name):
            return " ".join(["listener", *_TOPIC.findall(arguments)[:1]])
    return None


def _jax_rs_route(verb: str, method: Annotations, owner: Annotations) -> str | None:
    """Clients are declared with the same annotations, and Retrofit's with an argument."""
    if not _CLIENTS.isdisjoint(owner) or method[verb]:
        return None
    pieces = (owner.get("Path"), method.get("Path"))
    paths = (found[1] or found[2] or "" for piece in pieces if (found := _PATH.search(piece or "")))
    return f"{verb} /" + "/".join(filter(None, (path.strip("/") for path in paths)))
