"""The prompts, as Jinja files in this folder. An undefined variable is an error."""

from reviewd.engine.prompts.rendering import render

__all__ = ["render"]
