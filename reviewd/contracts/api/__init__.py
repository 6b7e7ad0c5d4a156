"""Finds the public functions and types that a change adds, removes or alters."""
