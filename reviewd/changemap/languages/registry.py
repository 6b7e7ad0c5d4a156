"""Chooses a file's language by its suffix."""

from importlib import import_module
from pathlib import Path

from reviewd.changemap.language import Language

_SUFFIXES = {
    "c": ".c .h .cc .cpp .cxx .hh .hpp .hxx",
    "csharp": ".cs",
    "go": ".go",
    "java": ".java",
    "kotlin": ".kt",
    "php": ".php",
    "python": ".py .pyi",
    "ruby": ".rb .rake",
    "rust": ".rs",
    "swift": ".swift",
    "typescript": ".ts .tsx .mts .cts .js .jsx .mjs .cjs .vue .svelte",
}
_MODULES = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_loaded: dict[str, Language] = {}

UNPARSED_SUFFIXES = frozenset(
    {".astro", ".clj", ".cu", ".dart", ".erl", ".ex", ".exs", ".fs", ".groovy", ".hs", ".jl", ".lua", ".m", ".ml"}
    | {".mm", ".pl", ".pyx", ".r", ".razor", ".scala", ".vb", ".zig"}
)
"""The suffixes of source code for which there is no grammar."""


def suffix_of(path: str) -> str:
    """Returns a file's suffix in lower case, with its dot. It is called for every path, and `splitext` is slow."""
    stem, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot + ending.lower() if stem else ""


def language_of(path: str) -> Language | None:
    return language_of_suffix(suffix_of(path))


def language_of_suffix(suffix: str) -> Language | None:
    """Imports the language's module on first use, so that only the grammars of a repository's files are loaded."""
    if suffix not in _MODULES:
        return None
    module = _MODULES[suffix]
    if module not in _loaded:
        _loaded[module] = import_module(f"{__package__}.{module}").LANGUAGE
    return _loaded[module]


def is_code(path: str) -> bool:
    """Whether a file is source code, with or without a grammar."""
    suffix = suffix_of(path)
    return suffix in _MODULES or suffix in UNPARSED_SUFFIXES


def is_suffix_of(suffix: str, language: Language) -> bool:
    """Whether files with this suffix are in the language. It loads no other language's grammar."""
    return _loaded.get(_MODULES.get(suffix, "")) is language


def name_of(language: Language) -> str:
    return next(module for module, loaded in _loaded.items() if loaded is language)


def outlined_suffixes() -> set[str]:
    """Returns the suffixes of the outlined languages, without loading them: each has a query file with its name."""
    folder = Path(__file__).parent
    return {suffix for suffix, module in _MODULES.items() if (folder / f"{module}.scm").exists()}
