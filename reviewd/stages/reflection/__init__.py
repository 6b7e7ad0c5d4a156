"""Reflection: learns from the corrections that the person has made more than once."""

from reviewd.stages.reflection.stage import run

__all__ = ["run"]
