"""Java."""

from reviewd.changemap.languages.java.definition import LANGUAGE

__all__ = ["LANGUAGE"]
