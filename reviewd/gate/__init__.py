"""A local merge gate for one's own branches: a test pass and a verdict, each stored under one full commit id."""

from reviewd.gate.rulings import Gate, GateTestPass, Ruling

__all__ = ["Gate", "GateTestPass", "Ruling"]
