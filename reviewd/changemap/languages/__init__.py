"""The languages whose calls are followed. `seam.py` says how to add one."""

from functools import cache
from importlib import import_module
from posixpath import splitext

from reviewd.changemap.language import Language

_SUFFIXES = {
    "go": ".go",
    "java": ".java",
    "python": ".py .pyi",
    "rust": ".rs",
    "typescript": ".ts .tsx .mts .cts .js .jsx .mjs .cjs",
}
_MODULES = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def suffix_of(path: str) -> str:
    return splitext(path)[1].lower()


def language_of(path: str) -> Language | None:
    module = _MODULES.get(suffix_of(path))
    return _load(module) if module else None


@cache
def _load(module: str) -> Language:
    language: Language = import_module(f"{__name__}.{module}").LANGUAGE
    return language
