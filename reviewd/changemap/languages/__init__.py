"""The languages that the map reads. `language.py` says how to add one."""

from reviewd.changemap.languages.registry import is_code, language_of, suffix_of

__all__ = ["is_code", "language_of", "suffix_of"]
