"""Runs a change's tests, the person's checks and the models' scripts, confined.

Start at `Sandbox` in `sandbox.py`, which runs one command, and go on to `evidence.py` and `proofs.py`, which use it.
"""
