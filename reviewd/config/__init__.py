"""The settings: one file, `config.toml`, with one module here for each group of its tables."""

from reviewd.config.settings import Settings, load, parse

__all__ = ["Settings", "load", "parse"]
