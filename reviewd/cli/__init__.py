"""The command line: parse, call, print."""

from reviewd.cli.entry import app, main

__all__ = ["app", "main"]
