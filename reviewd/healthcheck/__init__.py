"""Health: outcomes in, a report out. That something ran recently proves nothing, and no evidence is `unknown`."""

from reviewd.healthcheck.checks import obstacle, report

__all__ = ["obstacle", "report"]
