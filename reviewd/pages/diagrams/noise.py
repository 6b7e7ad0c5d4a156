"""Recognises the code that nearly every function uses, and that says nothing about a change."""

import re

from reviewd.records.changemap import CallSite, Node, NodeKind

SMALL_HELPER_LINES = 5

_LOGGING = re.compile(
    r"(?i:(^|[._])(s?log(ger|ging)?|console|tracing)([._(]|$))|Logger|(^|\.)(Metrics|Tracer|Span)\.|(^|\.)log[A-Z]"
)
_ERROR_VALUE = re.compile(r"(^|\.)[eE]rr[A-Z]\w*$|(^|\.)[A-Z]\w*(Error|Exception)(\.(__init__|constructor))?$")
_HELPER_PATH = re.compile(r"(?i)(^|[/_.-])(utils?|helpers?|constants?|decorators?|i18n|icons?|errors?|ui)([/_.-]|$)")
_BASIC_PACKAGE = re.compile(
    r"(fmt|errors|time|context|strings|strconv|bytes|slices|maps|math|typing|collections|itertools|logging|log|log/slog|clsx"
    r"|react|lucide-react|react-i18next|java\.(util|lang)\b.*|std\b.*)"
)


def is_noise(node: Node) -> bool:
    """Whether a node is part of a logger, or an error value."""
    return node.kind is not NodeKind.TABLE and bool(_LOGGING.search(node.name) or _ERROR_VALUE.search(node.name))


def is_helper(node: Node) -> bool:
    """Whether a node is very short, or lies among general utilities."""
    return node.end_line - node.line < SMALL_HELPER_LINES or bool(_HELPER_PATH.search(node.path))


def is_noisy_call(call: CallSite) -> bool:
    """Whether a call logs, makes an error value, or goes to the basic part of a standard library."""
    return bool(
        _LOGGING.search(call.name) or _ERROR_VALUE.search(call.name) or _BASIC_PACKAGE.fullmatch(call.package or "")
    )
