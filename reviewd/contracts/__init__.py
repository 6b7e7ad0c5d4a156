"""Finds the routes, tables, settings and packages that a change adds, removes or alters."""

from reviewd.contracts.extraction import find_contracts, map_with_contracts
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.finder import LeftBehindResult, find_left_behind

__all__ = ["ContractIndex", "LeftBehindResult", "find_contracts", "find_left_behind", "map_with_contracts"]
