"""Models behind an API: one tool loop, and a thin adapter for each API format."""
