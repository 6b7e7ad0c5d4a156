"""Go."""

from reviewd.changemap.languages.go.definition import LANGUAGE

__all__ = ["LANGUAGE"]
