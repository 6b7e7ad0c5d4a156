"""A local merge gate for one's own branches. It stores a test pass and a review verdict for each commit."""

from reviewd.gate.results import GateTestPass, Ruling
from reviewd.gate.rulings import Gate

__all__ = ["Gate", "GateTestPass", "Ruling"]
