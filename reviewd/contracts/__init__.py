"""Finds the routes, tables, settings and packages that a change adds, removes or alters."""

from reviewd.contracts.extraction import find_contracts, link_contracts
from reviewd.contracts.index import ContractIndex

__all__ = ["ContractIndex", "find_contracts", "link_contracts"]
