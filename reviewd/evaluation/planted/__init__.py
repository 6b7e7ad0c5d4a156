"""The shipped set: small changes that were written for it, most with one planted bug. Its labels are model-labelled."""

from reviewd.evaluation.planted.loading import cases

__all__ = ["cases"]
