"""Builds the health report from stored outcomes. A recent run proves nothing, and no evidence means `unknown`."""

from reviewd.healthcheck.checks import obstacle, report

__all__ = ["obstacle", "report"]
