"""Rust."""

from reviewd.changemap.languages.rust.definition import LANGUAGE

__all__ = ["LANGUAGE"]
