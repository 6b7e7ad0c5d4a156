"""Typed values: what the layers hand to each other, and what is stored."""

from reviewd.records.base import Record

__all__ = ["Record"]
