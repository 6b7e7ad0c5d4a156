"""Python."""

from reviewd.changemap.languages.python.definition import LANGUAGE

__all__ = ["LANGUAGE"]
