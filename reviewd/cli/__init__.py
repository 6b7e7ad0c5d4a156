"""The command line. A command parses its arguments, calls a lower layer, and prints the result."""

from reviewd.cli.entry import app, main

__all__ = ["app", "main"]
