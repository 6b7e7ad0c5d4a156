"""Recognizes the use of a removed name that the language itself supplies, as when a change deletes a fallback."""

import builtins
import re
from posixpath import splitext

from reviewd.contracts.syntax import SourceText
from reviewd.records.contract import LeftBehind

_JAVASCRIPT = """
AbortController AbortSignal AggregateError ArrayBuffer BigInt Blob BroadcastChannel Buffer CustomEvent DOMException
DOMParser Event EventSource EventTarget File FileReader FormData Headers IntersectionObserver Map MessageChannel
MutationObserver Promise ReadableStream Request ResizeObserver Response Set Symbol TextDecoder TextEncoder
TransformStream URL URLSearchParams WeakMap WeakRef WeakSet WebSocket WritableStream atob btoa cancelAnimationFrame
cancelIdleCallback clearImmediate clearInterval clearTimeout console crypto decodeURIComponent encodeURIComponent fetch
getComputedStyle globalThis isFinite isNaN localStorage matchMedia navigator parseFloat parseInt performance process
queueMicrotask requestAnimationFrame requestIdleCallback sessionStorage setImmediate setInterval setTimeout
structuredClone __dirname __filename Awaited
Exclude Extract InstanceType NoInfer NonNullable Omit Parameters Partial Pick Readonly Record Required ReturnType
"""
_NAMES = {
    ".py": " ".join(dir(builtins)),
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte": _JAVASCRIPT,
    ".go": "any append cap clear close comparable copy delete error len make max min new panic print println recover",
    ".rs": "Box Default Err From FromIterator Into Iterator Ok Option Result String ToString TryFrom TryInto Vec drop",
    ".rb": "ArgumentError Data FrozenError KeyError NoMethodError NotImplementedError RuntimeError Set StandardError",
    ".java": "AutoCloseable IllegalArgumentException IllegalStateException Record RuntimeException StringBuilder",
}
_NAMES_BY_SUFFIX = {suffix: set(names.split()) for suffixes, names in _NAMES.items() for suffix in suffixes.split()}
_IMPORT = r"(?m)^[ \t]*(?:from \S+ import|import|export(?= \{)|(?:pub )?use)\b[^\n({=]*(?:[({][\w\s,:]*)?"
"""An import statement, up to any of its names."""


def is_builtin_name(place: LeftBehind) -> bool:
    return place.owner == place.name and place.name in _NAMES_BY_SUFFIX.get(splitext(place.path)[1], ())


def means_builtin(place: LeftBehind, source: SourceText) -> bool:
    """Whether a line has such a name by itself, and its file does not import it."""
    name = re.escape(place.name)
    line = b"".join(source.lines[place.line - 1 : place.line]).decode(errors="replace")
    is_qualified = re.search(rf"(?:\.|::){name}\b", line)
    is_imported = re.search(rf"{_IMPORT}\b{name}\b|\b{name}\b[\w\s,}}]*= require\(", source.text)
    return not is_qualified and not is_imported
